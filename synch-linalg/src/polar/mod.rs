//! The polar decomposition `X = U·|X|` of many small blocks.
//!
//! Sizes 1 and 2 have closed forms. Larger blocks are taken one to a SIMD lane, and the few that
//! are too ill-conditioned for that go through a singular value decomposition.

mod absolute;
mod by_svd;
mod closed_form;
mod invariants;
mod lanes;
mod newton_schulz;
mod rank_one;
mod sums;
#[cfg(test)]
mod tests;

use bytemuck::cast_slice_mut;
use faer::{Mat, MatRef};

pub(crate) use absolute::add_absolute_values;

use self::by_svd::{Onto, round_by_svd};
use crate::{Field, c64};

/// The unitary matrix nearest to a square one: `UVᴴ` from its singular value decomposition.
///
/// Any finite scale is fine. A zero or non-finite matrix gives the identity.
pub fn polar_factor<T: Field>(matrix: MatRef<'_, T>) -> Mat<T> {
    on_matrix(matrix, polar_factors)
}

/// The unitary matrix of determinant one nearest to a real square matrix.
pub fn nearest_rotation(matrix: MatRef<'_, f64>) -> Mat<f64> {
    on_matrix(matrix, nearest_rotations)
}

#[inline(always)]
fn on_matrix<T: Field>(matrix: MatRef<'_, T>, round: fn(usize, &mut [T])) -> Mat<T> {
    let d = matrix.nrows();
    crate::with_size!(d => {
        let (mut on_stack, mut on_heap) = ([T::ZERO; 16], Vec::new());
        let entries = on_stack.get_mut(..d * d).unwrap_or_else(|| {
            on_heap.resize(d * d, T::ZERO);
            &mut on_heap
        });
        entries.iter_mut().enumerate().for_each(|(k, entry)| *entry = matrix[(k / d, k % d)]);
        round(d, entries);
        Mat::from_fn(d, d, |row, column| entries[row * d + column])
    })
}

/// Replaces each d×d block by its [`polar_factor`].
pub fn polar_factors<T: Field>(d: usize, blocks: &mut [T]) {
    if T::IS_COMPLEX {
        round_complex(d, cast_slice_mut(blocks));
    } else {
        round_real(d, cast_slice_mut(blocks), Onto::Unitaries);
    }
}

/// Replaces each d×d block by its [`nearest_rotation`].
pub fn nearest_rotations(d: usize, blocks: &mut [f64]) {
    round_real(d, blocks, Onto::Rotations);
}

// The two entry points are not generic, so that the kernels are compiled in this crate alone.
fn round_real(d: usize, blocks: &mut [f64], onto: Onto) {
    match (d, onto) {
        (1, Onto::Rotations) => blocks.fill(1.0),
        (2, Onto::Rotations) => blocks.as_chunks_mut().0.iter_mut().for_each(closed_form::rotation),
        (3, _) => invariants::round(blocks.as_chunks_mut().0, onto),
        _ => round(d, blocks, onto),
    }
}

fn round_complex(d: usize, blocks: &mut [c64]) {
    round(d, blocks, Onto::Unitaries);
}

fn round<T: Field>(d: usize, blocks: &mut [T], onto: Onto) {
    match d {
        0 => {}
        1 => blocks.iter_mut().for_each(|entry| *entry = closed_form::phase(*entry)),
        2 => blocks.as_chunks_mut().0.iter_mut().for_each(closed_form::polar_factor),
        3..=newton_schulz::MAX_SIZE => newton_schulz::round(d, blocks, onto),
        _ => blocks.chunks_exact_mut(d * d).for_each(|entries| round_by_svd(d, entries, onto)),
    }
}
