//! Whole poses, in SE(2) and SE(3).
//!
//! Positions enter the cost quadratically, so eliminating them leaves a problem over rotations for
//! Newton's method.

mod certificate;
mod descent;
mod errors;
mod estimate;
mod graph;
mod information;
mod motion;
mod outliers;
mod positions;
mod set;
mod truss;

pub use errors::PoseErrors;
pub use estimate::{PoseEstimate, PoseStopping};
pub use graph::PoseGraph;
pub use outliers::Marks;
pub use set::{Held, Poses};
