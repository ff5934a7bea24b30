//! Arithmetic on small matrices stored by rows.
//!
//! Every function is inlined, so that a size known to the caller unrolls its loops; see
//! [`with_size!`](crate::with_size). Slices must have the lengths that the sizes imply.

use faer::{MatMut, MatRef};

use crate::{Field, dense};

/// Multiply-adds from which a product is worth a call to a dense kernel.
const WORTH_A_CALL: usize = 400;

/// Evaluates the body with the size variable replaced by a constant where it is 1 to 4.
///
/// The constant survives into closures through the second form, `with_size!(d, D => …)`, where
/// `D` is the size, or 0 for any other; [`block::size`](crate::block::size) resolves it.
#[macro_export]
macro_rules! with_size {
    ($size:expr, $D:ident => $body:expr) => {
        $crate::with_size!(@arms $size, $D, $body, 1 2 3 4)
    };
    ($size:ident => $body:expr) => {
        $crate::with_size!($size, SIZE => {
            let $size = $crate::block::size::<SIZE>($size);
            $body
        })
    };
    (@arms $size:expr, $D:ident, $body:expr, $($fixed:literal)*) => {
        match $size {
            $($fixed => {
                const $D: usize = $fixed;
                $body
            })*
            _ => {
                const $D: usize = 0;
                $body
            }
        }
    };
}

/// `D`, or the run-time size where `D` is 0.
#[inline(always)]
pub const fn size<const D: usize>(run_time: usize) -> usize {
    if D == 0 { run_time } else { D }
}

/// Block number `index` among blocks of `length` entries.
#[inline(always)]
pub fn at<T>(blocks: &[T], length: usize, index: usize) -> &[T] {
    &blocks[index * length..][..length]
}

/// Block number `index` among blocks of `length` entries.
#[inline(always)]
pub fn at_mut<T>(blocks: &mut [T], length: usize, index: usize) -> &mut [T] {
    &mut blocks[index * length..][..length]
}

/// A square block as a matrix.
#[inline(always)]
pub fn view<T>(d: usize, block: &[T]) -> MatRef<'_, T> {
    MatRef::from_row_major_slice(block, d, d)
}

/// A square block as a mutable matrix.
#[inline(always)]
pub fn view_mut<T>(d: usize, block: &mut [T]) -> MatMut<'_, T> {
    MatMut::from_row_major_slice_mut(block, d, d)
}

/// The entries of a matrix, by rows.
#[inline]
pub fn from_matrix<T: Field>(matrix: MatRef<'_, T>) -> Vec<T> {
    let mut entries = Vec::with_capacity(matrix.nrows() * matrix.ncols());
    for row in 0..matrix.nrows() {
        entries.extend((0..matrix.ncols()).map(|column| matrix[(row, column)]));
    }
    entries
}

/// `count` identity blocks.
pub fn identities<T: Field>(d: usize, count: usize) -> Vec<T> {
    let mut identity = vec![T::ZERO; d * d];
    set_identity(d, &mut identity);
    identity.repeat(count)
}

/// Overwrites a square block with the identity.
#[inline(always)]
pub fn set_identity<T: Field>(d: usize, block: &mut [T]) {
    block.fill(T::ZERO);
    block.iter_mut().step_by(d + 1).for_each(|entry| *entry = T::ONE);
}

/// The dimension of the group of unitary d×d matrices.
pub const fn unitary_freedom<T: Field>(d: usize) -> usize {
    if T::IS_COMPLEX { d * d } else { d * d.saturating_sub(1) / 2 }
}

/// An orthonormal basis of the skew-Hermitian d×d matrices by its nonzero reals, as `(matrix, place
/// among the block's reals, value)`.
pub fn skew_hermitian_terms<T: Field>(d: usize) -> Vec<(usize, usize, f64)> {
    let (mut terms, half) = (Vec::new(), std::f64::consts::FRAC_1_SQRT_2);
    let reals = (0..d * d * T::PARTS).map(|k| (k / T::PARTS / d, k / T::PARTS % d, k % T::PARTS));
    let free = reals.filter(|&(i, j, part)| j < i || (j == i && part == 1));
    for (matrix, (i, j, part)) in free.enumerate() {
        let [below, above] = [i * d + j, j * d + i].map(|entry| entry * T::PARTS + part);
        match j < i {
            true => terms.extend([(matrix, below, half), (matrix, above, [-half, half][part])]),
            false => terms.push((matrix, below, 1.0)),
        }
    }
    terms
}

/// `out = aᴴ`, for a square block.
#[inline(always)]
pub fn adjoint<T: Field>(d: usize, a: &[T], out: &mut [T]) {
    for i in 0..d {
        for j in 0..d {
            out[i * d + j] = a[j * d + i].conjugate();
        }
    }
}

#[inline(always)]
fn product<T: Field>(
    [rows, inner, columns]: [usize; 3],
    a: impl Fn(usize, usize) -> T,
    b: impl Fn(usize, usize) -> T,
    out: &mut [T],
) {
    let out = &mut out[..rows * columns];
    for i in 0..rows {
        for j in 0..columns {
            let mut sum = a(i, 0) * b(0, j);
            for k in 1..inner {
                sum += a(i, k) * b(k, j);
            }
            out[i * columns + j] = sum;
        }
    }
}

/// `out = a·b`, where `shape` is the rows of `out`, the summed size and the columns of `out`.
#[inline(always)]
pub fn mul<T: Field>(shape: [usize; 3], a: &[T], b: &[T], out: &mut [T]) {
    let [rows, inner, columns] = shape;
    let (a, b) = (&a[..rows * inner], &b[..inner * columns]);
    if rows * inner * columns >= WORTH_A_CALL {
        return dense::mul(shape, a, false, b, &mut out[..rows * columns]);
    }
    product(shape, |i, k| a[i * inner + k], |k, j| b[k * columns + j], out);
}

/// `out = a·bᴴ`, with `shape` as in [`mul`].
#[inline(always)]
pub fn mul_adjoint<T: Field>(shape: [usize; 3], a: &[T], b: &[T], out: &mut [T]) {
    let [rows, inner, columns] = shape;
    let (a, b) = (&a[..rows * inner], &b[..inner * columns]);
    if rows * inner * columns >= WORTH_A_CALL {
        return dense::mul_adjoint(shape, a, b, &mut out[..rows * columns]);
    }
    product(shape, |i, k| a[i * inner + k], |k, j| b[j * inner + k].conjugate(), out);
}

/// `out = aᴴ·b`, with `shape` as in [`mul`].
#[inline(always)]
pub fn adjoint_mul<T: Field>(shape: [usize; 3], a: &[T], b: &[T], out: &mut [T]) {
    let [rows, inner, columns] = shape;
    let (a, b) = (&a[..rows * inner], &b[..inner * columns]);
    if rows * inner * columns >= WORTH_A_CALL {
        return dense::mul(shape, a, true, b, &mut out[..rows * columns]);
    }
    product(shape, |i, k| a[k * rows + i].conjugate(), |k, j| b[k * columns + j], out);
}

/// As [`mul`], by adding up rows of `b`, which is quicker where they are long.
#[inline(always)]
pub fn mul_rows<T: Field>([rows, inner, columns]: [usize; 3], a: &[T], b: &[T], out: &mut [T]) {
    out.fill(T::ZERO);
    add_product([rows, inner, columns], |i, k| a[i * inner + k], b, out);
}

/// `out += a·b`, with `a` given by its entries and `shape` as in [`mul`].
#[inline(always)]
pub fn add_product<T: Field>(
    [rows, inner, columns]: [usize; 3],
    a: impl Fn(usize, usize) -> T,
    b: &[T],
    out: &mut [T],
) {
    let (b, out) = (&b[..inner * columns], &mut out[..rows * columns]);
    for i in 0..rows {
        let out = at_mut(out, columns, i);
        for k in 0..inner {
            let factor = a(i, k);
            out.iter_mut().zip(at(b, columns, k)).for_each(|(out, &b)| *out += factor * b);
        }
    }
}

/// `out += factor·a`.
#[inline(always)]
pub fn add_scaled<T: Field>(factor: f64, a: &[T], out: &mut [T]) {
    out.iter_mut().zip(a).for_each(|(out, &a)| *out += a * factor);
}

/// The real inner product `Re tr(aᴴb)`.
#[inline(always)]
pub fn inner<T: Field>(a: &[T], b: &[T]) -> f64 {
    a.iter().zip(b).map(|(&a, &b)| a.real_dot(b)).sum()
}

/// The squared Frobenius norm.
#[inline(always)]
pub fn norm_squared<T: Field>(a: &[T]) -> f64 {
    inner(a, a)
}

/// The squared Frobenius distance.
#[inline(always)]
pub fn distance_squared<T: Field>(a: &[T], b: &[T]) -> f64 {
    a.iter().zip(b).map(|(&a, &b)| (a - b).modulus_squared()).sum()
}

/// The largest size of a real or imaginary part; ignores NaN.
#[inline(always)]
pub fn largest_part<T: Field>(a: &[T]) -> f64 {
    a.iter().fold(0.0, |largest, entry| entry.re().abs().max(entry.im().abs()).max(largest))
}

/// Writes `L⁻¹` for `a = L·Lᴴ`, by eliminating on `[a | I]`, which spoils `a`. `None` unless `a`
/// is positive definite.
#[inline(always)]
pub fn inverse_root<T: Field>(d: usize, a: &mut [T], inverse: &mut [T]) -> Option<()> {
    let (a, inverse) = (&mut a[..d * d], &mut inverse[..d * d]);
    set_identity(d, inverse);
    for k in 0..d {
        let factor = Some(a[k * d + k].re()).filter(|&pivot| pivot > 0.0)?.sqrt().recip();
        for j in k * d..(k + 1) * d {
            a[j] *= factor;
            inverse[j] *= factor;
        }
        for i in k + 1..d {
            let multiple = a[k * d + i].conjugate();
            for j in 0..d {
                let (above, inverse_above) = (a[k * d + j], inverse[k * d + j]);
                a[i * d + j] -= multiple * above;
                inverse[i * d + j] -= multiple * inverse_above;
            }
        }
    }
    Some(())
}

/// Adds `value` to the diagonal of a square block.
#[inline(always)]
pub fn shift<T: Field>(d: usize, value: f64, a: &mut [T]) {
    a.iter_mut().step_by(d + 1).for_each(|entry| *entry += T::from_real(value));
}

/// The real part of the trace.
#[inline(always)]
pub fn trace<T: Field>(d: usize, a: &[T]) -> f64 {
    a.iter().step_by(d + 1).map(|entry| entry.re()).sum()
}

/// The determinant, by elimination with row pivoting beyond size 3.
#[inline]
pub fn determinant<T: Field>(d: usize, a: &[T]) -> T {
    match d {
        1 => a[0],
        2 => a[0] * a[3] - a[1] * a[2],
        3 => {
            a[0] * (a[4] * a[8] - a[5] * a[7]) - a[1] * (a[3] * a[8] - a[5] * a[6])
                + a[2] * (a[3] * a[7] - a[4] * a[6])
        }
        _ => eliminate(d, a.to_vec()),
    }
}

fn eliminate<T: Field>(d: usize, mut a: Vec<T>) -> T {
    let mut determinant = T::ONE;
    for k in 0..d {
        let size = |row: &usize| a[row * d + k].modulus_squared();
        let pivot_row = (k..d).max_by(|x, y| size(x).total_cmp(&size(y))).unwrap_or(k);
        if pivot_row != k {
            (k..d).for_each(|column| a.swap(k * d + column, pivot_row * d + column));
            determinant = -determinant;
        }
        let pivot = a[k * d + k];
        if pivot == T::ZERO {
            return T::ZERO;
        }
        determinant *= pivot;
        for row in k + 1..d {
            let factor = a[row * d + k] / pivot;
            for column in k + 1..d {
                let above = a[k * d + column];
                a[row * d + column] -= factor * above;
            }
        }
    }
    determinant
}
