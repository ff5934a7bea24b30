//! What the MLE does for a finite group, which has no smooth steps.
//!
//! On a thin graph no single node can undo a wall between two regions that each fit well within
//! themselves. So [`move_regions`] builds assignments by [`merging`] clusters, and keeps the best
//! regions of each by [`fusion`]. All know the group only by its projection, and never list it.

mod chains;
mod descent;
mod fit;
mod fusion;
mod mending;
mod merging;
mod rounds;
mod shaking;
mod walls;

pub(crate) use descent::descend;
pub(crate) use fit::fits_better;
pub use mending::without_walls;
pub(crate) use rounds::{Patience, move_regions};
pub(crate) use walls::Walls;
