//! Products of tall real matrices, one tile of rows at a time.

use pulp::{Arch, Simd, WithSimd};

use crate::{block, vectorised, with_size};

/// Rows in a tile: all the columns of one then stay in the first-level cache.
pub(super) const TILE: usize = 128;

/// One column of a tile.
pub(super) type TileColumn = [f64; TILE];

/// Runs `$block::<S, A, B>(…)` with the group sizes, each 1 to 3, as constants.
macro_rules! in_groups {
    ($a:expr, $b:expr, $block:ident $arguments:tt) => {
        match ($a, $b) {
            (1, 1) => $block::<S, 1, 1> $arguments,
            (1, 2) => $block::<S, 1, 2> $arguments,
            (1, _) => $block::<S, 1, 3> $arguments,
            (2, 1) => $block::<S, 2, 1> $arguments,
            (2, 2) => $block::<S, 2, 2> $arguments,
            (2, _) => $block::<S, 2, 3> $arguments,
            (_, 1) => $block::<S, 3, 1> $arguments,
            (_, 2) => $block::<S, 3, 2> $arguments,
            (_, _) => $block::<S, 3, 3> $arguments,
        }
    };
}

/// `out += aᵀb`, by rows. With a `band`, entries further than that above the diagonal may be
/// skipped.
pub(super) fn add_gram(a: &[TileColumn], b: &[TileColumn], band: usize, out: &mut [f64]) {
    struct Gram<'a>(&'a [TileColumn], &'a [TileColumn], usize, &'a mut [f64]);
    impl WithSimd for Gram<'_> {
        type Output = ();
        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) {
            let Gram(a, b, band, out) = self;
            for (i, left) in a.chunks(3).enumerate() {
                let needed = (3 * i + left.len() + band).div_ceil(3);
                for (j, right) in b.chunks(3).enumerate().take(needed) {
                    let out = &mut out[3 * (i * b.len() + j)..];
                    in_groups!(left.len(), right.len(), dots(simd, left, right, b.len(), out));
                }
            }
        }
    }
    Arch::new().dispatch(Gram(a, b, band, out));
}

#[inline(always)]
fn dots<S: Simd, const A: usize, const B: usize>(
    simd: S,
    a: &[TileColumn],
    b: &[TileColumn],
    stride: usize,
    out: &mut [f64],
) {
    let (a, b) = (&a[..A], &b[..B]);
    let mut sums = [[simd.splat_f64s(0.0); B]; A];
    for place in 0..TILE / S::F64_LANES {
        for i in 0..A {
            for j in 0..B {
                let (a, b) = (S::as_simd_f64s(&a[i]).0[place], S::as_simd_f64s(&b[j]).0[place]);
                sums[i][j] = simd.mul_add_e_f64s(a, b, sums[i][j]);
            }
        }
    }
    for i in 0..A {
        for j in 0..B {
            out[i * stride + j] += simd.reduce_sum_f64s(sums[i][j]);
        }
    }
}

/// `out = a·factors`, with `factors` by rows.
pub(super) fn multiply(a: &[TileColumn], factors: &[f64], out: &mut [TileColumn]) {
    struct Product<'a>(&'a [TileColumn], &'a [f64], &'a mut [TileColumn]);
    impl WithSimd for Product<'_> {
        type Output = ();
        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) {
            let Product(a, factors, out) = self;
            let stride = out.len();
            for (j, out) in out.chunks_mut(3).enumerate() {
                let factors = &factors[3 * j..];
                match out.len() {
                    1 => sums::<S, 1>(simd, a, factors, stride, out),
                    2 => sums::<S, 2>(simd, a, factors, stride, out),
                    _ => sums::<S, 3>(simd, a, factors, stride, out),
                }
            }
        }
    }
    Arch::new().dispatch(Product(a, factors, out));
}

#[inline(always)]
fn sums<S: Simd, const B: usize>(
    simd: S,
    a: &[TileColumn],
    factors: &[f64],
    stride: usize,
    out: &mut [TileColumn],
) {
    const UNROLL: usize = 4;
    let out = &mut out[..B];
    for place in (0..TILE / S::F64_LANES).step_by(UNROLL) {
        let mut sums = [[simd.splat_f64s(0.0); UNROLL]; B];
        for (column, factors) in a.iter().zip(factors.chunks(stride)) {
            let column = &S::as_simd_f64s(column).0[place..place + UNROLL];
            let factors: [_; B] = std::array::from_fn(|j| simd.splat_f64s(factors[..B][j]));
            // One entry at a time, so that sixteen registers are enough.
            for (k, &entry) in column.iter().enumerate() {
                for j in 0..B {
                    sums[j][k] = simd.mul_add_e_f64s(entry, factors[j], sums[j][k]);
                }
            }
        }
        for j in 0..B {
            S::as_mut_simd_f64s(&mut out[j]).0[place..place + UNROLL].copy_from_slice(&sums[j]);
        }
    }
}

/// Copies up to a tile of rows into `columns`, and fills the rest with zeros.
pub(super) fn load(rows: &[f64], columns: &mut [TileColumn]) {
    let width = columns.len();
    if rows.len() < TILE * width {
        columns.fill([0.0; TILE]);
    }
    with_size!(width, W => vectorised!({
        let width = block::size::<W>(width);
        for (j, column) in columns[..width].iter_mut().enumerate() {
            column.iter_mut().zip(rows.chunks_exact(width)).for_each(|(to, row)| *to = row[j]);
        }
    }));
}

/// Copies `columns` into up to a tile of rows.
pub(super) fn store(columns: &[TileColumn], rows: &mut [f64]) {
    let width = columns.len();
    with_size!(width, W => vectorised!({
        let width = block::size::<W>(width);
        let columns = &columns[..width];
        for (place, row) in (0..TILE).zip(rows.chunks_exact_mut(width)) {
            (0..width).for_each(|j| row[j] = columns[j][place]);
        }
    }));
}
