//! The readers and writers, against values worked out by hand.

#[cfg(feature = "colmap")]
mod colmap;
mod fuzz;
mod matrices;
mod pose_graphs;
mod support;
mod tables;
mod writing;
