//! The sizes of measurements and of errors, in terms that suit every group.

use synch_linalg::{Field, block};
use synch_traits::{CompactGroup, Measurements};

/// The root mean square of a d×d block's singular values, which is one for an element.
#[inline(always)]
pub(crate) fn size_of_block<T: Field>(d: usize, block: &[T]) -> f64 {
    (block::norm_squared(block) / d as f64).sqrt().max(1e-150)
}

/// The weighted mean size of the measurements.
pub(crate) fn amplitude<G: CompactGroup>(data: &Measurements<G>) -> f64 {
    let d = data.group().dim();
    let sizes =
        data.active_edges().map(|(edge, _, weight)| weight * size_of_block(d, data.block(edge)));
    sizes.sum::<f64>() / data.active_edges().map(|(.., weight)| weight).sum::<f64>()
}

/// The squared distance between two d×d elements that lie so many degrees apart.
pub(crate) fn squared_distance(d: usize, degrees: f64) -> f64 {
    degrees.to_radians().powi(2) * d.min(2) as f64
}
