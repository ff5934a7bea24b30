//! Problems that reduce to rotations, for groupsynch.

mod poses;

pub use poses::{Held, Marks, PoseErrors, PoseEstimate, PoseGraph, PoseStopping, Poses};
