//! Outlier rejection and anchors.

mod anchors;
mod pose_graphs;
mod rejection;
