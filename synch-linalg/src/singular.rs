//! Blocks that leave some directions out.

use crate::{Field, block, with_size};

/// The most blocks that are looked at, and one in how many of them must be singular.
const SAMPLE: [usize; 2] = [64, 16];
/// The squared condition number of a block that is singular but for being printed to six digits.
const SINGULAR: f64 = 1e11;

/// Whether a fair share of these d×d blocks is singular, and not zero.
pub fn are_often_singular<T: Field>(d: usize, blocks: &[T]) -> bool {
    let count = ((1 << 18) / d.pow(3)).clamp(8, SAMPLE[0]);
    let sample = blocks.chunks_exact(d * d).step_by((blocks.len() / (d * d) / count) | 1);
    let sample = sample.filter(|entries| entries.iter().any(|&entry| entry != T::ZERO));
    d > 1
        && sample.clone().filter(|entries| is_singular(d, entries)).count() * SAMPLE[1]
            >= sample.count().max(1)
}

fn is_singular<T: Field>(d: usize, entries: &[T]) -> bool {
    // This saves matches a factorisation.
    let filled =
        entries.chunks_exact(d).map(|row| row.iter().filter(|&&entry| entry != T::ZERO).count());
    if filled.clone().all(|count| count <= 1) {
        return filled.sum::<usize>() < d;
    }
    let size = block::largest_part(entries);
    let entries: Vec<T> = entries.iter().map(|&entry| entry / size).collect();
    inverse_size(d, &entries) * block::norm_squared(&entries) > SINGULAR
}

/// `‖B⁻¹‖²_F`: infinite where `B` is singular to about seven digits.
#[inline]
pub fn inverse_size<T: Field>(d: usize, entries: &[T]) -> f64 {
    let size = match d {
        1 => return entries[0].modulus_squared().recip(),
        3 => by_cofactors(entries).or_else(|| by_elimination::<T, 3>(d, entries)),
        _ => with_size!(d, D => by_elimination::<T, D>(d, entries)),
    };
    size.filter(|size| size * block::norm_squared(entries) < 1e14).unwrap_or(f64::INFINITY)
}

/// `None` where the determinant may be mostly rounding, as the cofactors too are at rank one.
#[inline(always)]
fn by_cofactors<T: Field>(entries: &[T]) -> Option<f64> {
    let entries = &entries[..9];
    let at = |row: usize, column: usize| entries[row % 3 * 3 + column % 3];
    let cofactor = |r: usize, c: usize| {
        at(r + 1, c + 1) * at(r + 2, c + 2) - at(r + 1, c + 2) * at(r + 2, c + 1)
    };
    let cofactors: [T; 9] = std::array::from_fn(|k| cofactor(k / 3, k % 3));
    let determinant: T = (0..3).map(|column| entries[column] * cofactors[column]).sum();
    let square = determinant.modulus_squared();
    (square > 1e-16 * block::norm_squared(entries).powi(3))
        .then(|| block::norm_squared(&cofactors) / square)
}

#[inline(always)]
fn by_elimination<T: Field, const D: usize>(d: usize, entries: &[T]) -> Option<f64> {
    let d = block::size::<D>(d);
    let mut fixed = [[[T::ZERO; D]; D]; 2];
    let mut sized = vec![T::ZERO; if D == 0 { 2 * d * d } else { 0 }];
    let spare = if D == 0 { &mut sized[..] } else { fixed.as_flattened_mut().as_flattened_mut() };
    let (gram, root) = spare.split_at_mut(d * d);
    block::adjoint_mul([d; 3], entries, entries, gram);
    block::inverse_root(d, gram, root).map(|()| block::norm_squared(root))
}
