//! Cameras that are fixed to each other.

/// Which images were taken together, and how their cameras sit on the rig. An image's
/// camera-from-world rotation is its sensor-from-rig times its frame's rig-from-world.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RigTable {
    /// Each node's frame, numbered from 0 without gaps.
    pub frames: Vec<u32>,
    /// Each node's sensor-from-rig rotation: nine numbers, by rows.
    pub sensor_from_rig: Vec<f64>,
}
