//! Block matrices, eigenspaces and factorisations for groupsynch. Knows no groups.
//!
//! A *block* is a small matrix stored by rows in a slice; many blocks lie end to end.

pub mod block;
mod buffer;
mod cache;
mod cholesky;
mod components;
pub mod dense;
pub mod eigen;
mod field;
mod forest;
mod graph;
mod laplacian;
mod matrix;
pub mod parallel;
mod polar;
mod shared;
pub mod vector;

pub use buffer::Buffer;
pub use cholesky::{Cholesky, Elimination};
pub use components::{Components, DisjointSets};
pub use faer;
pub use field::{Field, c64};
pub use forest::Forest;
pub use graph::{Graph, Levels, Route};
pub use laplacian::{InverseDiagonal, Network, Wiring};
pub use matrix::{BlockMatrix, Precision, Scratch, residuals};
pub use polar::{nearest_rotation, nearest_rotations, polar_factor, polar_factors};
pub use shared::Shared;
