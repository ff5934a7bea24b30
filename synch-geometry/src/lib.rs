//! Problems that reduce to rotations, for groupsynch.

mod cameras;
mod common_lines;
mod poses;
mod quantile;

pub use cameras::{Anchors, Averaged, CameraRequest, Cameras, Gravity, Rigs};
pub use common_lines::mirrored;
pub use poses::{Held, Marks, PoseErrors, PoseEstimate, PoseGraph, PoseStopping, Poses};
