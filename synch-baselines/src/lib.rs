//! GPM, the certified MLE, the SDP and outlier rejection for groupsynch.

mod anchors;
mod certificate;
mod clusters;
mod dual;
mod geometry;
mod gpm;
mod mle;
mod moves;
mod newton;
mod outliers;
mod point;
mod preconditioner;
mod scaled;
mod sdp;
mod shift;
mod start;
mod tall;

pub use anchors::Anchored;
pub use certificate::certify;
pub use gpm::Gpm;
pub use mle::Mle;
pub use outliers::RejectOutliers;
pub use sdp::Sdp;
pub use start::{RandomStart, Started};
