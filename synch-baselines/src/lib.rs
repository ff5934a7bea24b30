//! GPM, the certified MLE and the SDP for groupsynch.

mod certificate;
mod descent;
mod finite;
mod gpm;
mod iterative;
mod mle;
mod moves;
pub mod newton;
mod point;
mod sdp;
mod stacked;
mod start;

pub use certificate::{PROOF_SHIFT, certify, least_shift};
pub use finite::without_walls;
pub use gpm::Gpm;
pub use mle::Mle;
pub use sdp::Sdp;
pub use stacked::{DenseMethod, DenseSolution, Reals, Stack, solve_densely};
pub use start::{RandomStart, Started};
