//! Outlier rejection and anchors.

mod anchors;
mod messy;
mod pose_graphs;
mod rejection;
mod scene;
