//! Arithmetic on long arrays, with threads and SIMD.

use bytemuck::{cast_slice, cast_slice_mut, zeroed_vec};
use pulp::{Arch, Simd, WithSimd};
use rand::{RngExt, SeedableRng};

use crate::field::with_field;
use crate::parallel::{self, LIGHT_PIECE};
use crate::{Field, block, dense, vectorised, with_size};

/// Independent partial results, so that a loop is not bound by the latency of one.
const LANES: usize = 32;

/// The real inner product `Re aᴴb`.
pub fn dot<T: Field>(a: &[T], b: &[T]) -> f64 {
    dot_parts(cast_slice(a), cast_slice(b))
}

/// The largest size of a real or imaginary part; infinite if any is NaN.
pub fn largest<T: Field>(a: &[T]) -> f64 {
    largest_part(cast_slice(a))
}

fn largest_part(a: &[f64]) -> f64 {
    parallel::map(a.chunks(LIGHT_PIECE), |a| Sizes::of(a).largest).into_iter().fold(0.0, f64::max)
}

/// What one pass, on one thread, finds of the sizes of some reals.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Sizes {
    pub least: f64,
    /// Infinite if any is NaN.
    pub largest: f64,
    pub squared_norm: f64,
}

impl Sizes {
    /// The sizes of these `reals`.
    pub fn of(reals: &[f64]) -> Self {
        struct Scan<'a>(&'a [f64]);
        impl WithSimd for Scan<'_> {
            type Output = Sizes;
            #[inline(always)]
            fn with_simd<S: Simd>(self, simd: S) -> Sizes {
                let registers = S::as_simd_f64s(self.0).0.as_chunks::<4>().0;
                let [mut least, mut largest, mut sums] =
                    [f64::INFINITY, 0.0, 0.0].map(|start| [simd.splat_f64s(start); 4]);
                for four in registers {
                    for (k, &real) in four.iter().enumerate() {
                        let size = simd.abs_f64s(real);
                        least[k] = simd.min_f64s(size, least[k]);
                        largest[k] = simd.max_f64s(size, largest[k]);
                        sums[k] = simd.mul_add_e_f64s(size, size, sums[k]);
                    }
                }
                let rest = &self.0[4 * S::F64_LANES * registers.len()..];
                let sizes =
                    |lanes| cast_slice::<_, f64>(lanes).iter().chain(rest).map(|real| real.abs());
                let squared_norm =
                    cast_slice(&sums).iter().sum::<f64>() + block::norm_squared(rest);
                let top = if squared_norm.is_nan() { f64::INFINITY } else { 0.0 };
                Sizes {
                    least: sizes(&least[..]).fold(f64::INFINITY, f64::min),
                    largest: sizes(&largest[..]).fold(top, f64::max),
                    squared_norm,
                }
            }
        }
        Arch::new().dispatch(Scan(reals))
    }
}

fn dot_parts(a: &[f64], b: &[f64]) -> f64 {
    let pieces = a.chunks(LIGHT_PIECE).zip(b.chunks(LIGHT_PIECE));
    parallel::map(pieces, |(a, b)| vectorised!(dot_piece(a, b))).iter().sum()
}

#[inline(always)]
fn dot_piece(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

/// A copy made on several threads, since new memory is slow to touch for the first time.
pub fn copy_of<T: Field>(x: &[T]) -> Vec<T> {
    let mut copy = zeroed_vec(x.len());
    parallel::map_items(&mut copy, 1, |first, to| to.copy_from_slice(&x[first..][..to.len()]));
    copy
}

/// `y = a·x + b·y`.
pub fn combine<T: Field>(a: f64, x: &[T], b: f64, y: &mut [T]) {
    combine_parts(a, cast_slice(x), b, cast_slice_mut(y));
}

fn combine_parts(a: f64, x: &[f64], b: f64, y: &mut [f64]) {
    parallel::map(x.chunks(LIGHT_PIECE).zip(y.chunks_mut(LIGHT_PIECE)), |(x, y)| {
        vectorised!(y.iter_mut().zip(x).for_each(|(y, x)| *y = a * x + b * *y));
    });
}

/// Cuts `x` into one equal share for each of `values`, and multiplies each by `factor(value)`.
pub fn scale_shares<T: Field>(values: &[f64], factor: impl Fn(f64) -> f64 + Sync, x: &mut [T]) {
    let length = x.len() / values.len();
    parallel::map_items(x, length, |first, x| {
        with_size!(length => {
            for (share, &value) in x.chunks_exact_mut(length).zip(&values[first..]) {
                let factor = factor(value);
                share.iter_mut().for_each(|entry| *entry *= factor);
            }
        });
    });
}

/// `y_j = a_j·x_j`, or `a_jᴴ·x_j`, for square blocks `a_j` of size `d` and blocks `x_j` as tall;
/// less `minus_j` if that is given.
pub fn multiply_blocks<T: Field>(
    d: usize,
    a: &[T],
    adjoint: bool,
    x: &[T],
    minus: Option<&[T]>,
    y: &mut [T],
) {
    let columns = x.len() / (a.len() / d);
    parallel::map_items(y, d * columns, |first, y| {
        let (a, start) = (&a[first * d * d..], first * d * columns);
        multiply_each(d, columns, a, adjoint, &x[start..], y);
        if let Some(minus) = minus {
            block::add_scaled(-1.0, &minus[start..], y);
        }
    });
}

/// As [`multiply_blocks`] on one thread, for as many `d × columns` blocks as `y` holds.
pub fn multiply_each<T: Field>(
    d: usize,
    columns: usize,
    a: &[T],
    adjoint: bool,
    x: &[T],
    y: &mut [T],
) {
    multiply_parts(
        T::IS_COMPLEX,
        [d, columns],
        cast_slice(a),
        adjoint,
        cast_slice(x),
        cast_slice_mut(y),
    );
}

// Not vectorised: the compiler would gather across blocks, which is slower.
fn multiply_parts(
    complex: bool,
    sizes: [usize; 2],
    a: &[f64],
    adjoint: bool,
    x: &[f64],
    y: &mut [f64],
) {
    with_field!(complex, T => {
        let (a, x, y) = (cast_slice(a), cast_slice(x), cast_slice_mut(y));
        match sizes {
            [3, 1] => multiply_piece::<T, 3, 1>(sizes, a, adjoint, x, y),
            [5, 5] if !T::IS_COMPLEX => multiply_piece::<T, 5, 5>(sizes, a, adjoint, x, y),
            [d, columns] => with_size!(if columns == d { d } else { 0 }, D => {
                multiply_piece::<T, D, D>(sizes, a, adjoint, x, y);
            }),
        }
    });
}

#[inline(always)]
fn multiply_piece<T: Field, const D: usize, const K: usize>(
    sizes: [usize; 2],
    a: &[T],
    adjoint: bool,
    x: &[T],
    y: &mut [T],
) {
    let (d, k) = (block::size::<D>(sizes[0]), block::size::<K>(sizes[1]));
    for ((a, x), y) in
        a.chunks_exact(d * d).zip(x.chunks_exact(d * k)).zip(y.chunks_exact_mut(d * k))
    {
        if D == 0 && d * k > 16 {
            dense::mul([d, d, k], a, adjoint, x, y);
        } else if adjoint {
            block::adjoint_mul([d, d, k], a, x, y);
        } else {
            block::mul([d, d, k], a, x, y);
        }
    }
}

/// Fills `out` with reproducible numbers, uniform on [−1, 1].
pub fn fill_random<T: Field>(seed: u64, out: &mut [T]) {
    with_random(seed, cast_slice_mut(out), |_, random| random);
}

/// Adds `size` times those numbers to `out`.
pub fn add_random<T: Field>(seed: u64, size: f64, out: &mut [T]) {
    with_random(seed, cast_slice_mut(out), |entry, random| entry + size * random);
}

fn with_random(seed: u64, out: &mut [f64], join: impl Fn(f64, f64) -> f64 + Sync) {
    parallel::map_items(out, 1, |first, piece| {
        let stream = seed.rotate_left(32) ^ first as u64;
        let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(stream);
        piece.iter_mut().for_each(|entry| *entry = join(*entry, 2.0 * rng.random::<f64>() - 1.0));
    });
}
