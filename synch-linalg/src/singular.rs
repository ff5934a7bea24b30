//! Blocks that leave some directions out.

use crate::{Field, block};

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
    let [mut gram, mut root] = [(); 2].map(|()| vec![T::ZERO; d * d]);
    let size = block::largest_part(entries);
    let entries: Vec<T> = entries.iter().map(|&entry| entry / size).collect();
    block::adjoint_mul([d; 3], &entries, &entries, &mut gram);
    let inverse = block::inverse_root(d, &mut gram, &mut root).map(|()| block::norm_squared(&root));
    inverse.is_none_or(|inverse| inverse * block::norm_squared(&entries) > SINGULAR)
}
