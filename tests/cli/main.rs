//! The `groupsynch` command, run as a user runs it.

#![cfg(feature = "cli")]

mod diagnostics;
mod docs;
mod files;
mod partial;
mod pose_graphs;
mod poses;
mod public_data;
mod scene;
mod solve;
mod studies;
mod support;
mod trust;
