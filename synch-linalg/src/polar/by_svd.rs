//! The slow, sure way, for blocks too large or too ill-conditioned for any other.

use std::ops::RangeInclusive;

use crate::{Field, block, dense};

/// Squared norms whose own squares are far from overflow and underflow.
pub(super) const SAFE_SQUARES: RangeInclusive<f64> = 1e-120..=1e120;

/// The set that blocks are rounded onto.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Onto {
    Unitaries,
    Rotations,
}

/// The decomposition of a block over its largest part, and that part. `None` if the block is zero
/// or not finite.
pub(super) fn scaled_svd<T: Field>(d: usize, entries: &[T]) -> Option<(dense::Svd<T>, f64)> {
    let scale = block::largest_part(entries);
    let scaled: Vec<T> = entries.iter().map(|&entry| entry / scale).collect();
    Some((dense::svd(d, d, &scaled)?, scale))
}

#[cold]
pub(super) fn round_by_svd<T: Field>(d: usize, entries: &mut [T], onto: Onto) {
    let Some((mut svd, _)) = scaled_svd(d, entries) else {
        return block::set_identity(d, entries);
    };
    if onto == Onto::Rotations && reflects(d, &svd.left) != reflects(d, &svd.right) {
        svd.left.iter_mut().skip(d - 1).step_by(d).for_each(|entry| *entry = -*entry);
    }
    block::mul_adjoint([d; 3], &svd.left, &svd.right, entries);
}

pub(super) fn reflects<T: Field>(d: usize, orthogonal: &[T]) -> bool {
    block::determinant(d, orthogonal).re() < 0.0
}
