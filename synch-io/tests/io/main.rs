//! The readers and writers, against values worked out by hand.

#[cfg(feature = "colmap")]
mod colmap;
mod common_lines;
mod fuzz;
mod gravity;
mod information;
mod matches;
mod matrices;
mod open3d;
mod pose_graphs;
mod poses;
mod support;
mod tables;
mod writing;
