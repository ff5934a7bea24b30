//! GPM, the certified MLE and the SDP for groupsynch.

mod certificate;
mod clusters;
mod dual;
mod finite;
mod geometry;
mod gpm;
mod mle;
mod moves;
mod newton;
mod point;
mod preconditioner;
mod scaled;
mod sdp;
mod start;
mod tall;

pub use certificate::certify;
pub use gpm::Gpm;
pub use mle::Mle;
pub use sdp::Sdp;
pub use start::{RandomStart, Started};
