//! Block matrices, eigenspaces and factorisations for groupsynch. Knows no groups.
//!
//! A *block* is a small matrix stored by rows in a slice; many blocks lie end to end.

mod ball;
pub mod block;
mod buckets;
mod buffer;
mod cache;
mod cholesky;
mod components;
pub mod dense;
mod edge_sums;
pub mod eigen;
mod field;
pub mod forest;
mod laplacian;
mod matrix;
mod padded;
pub mod parallel;
mod polar;
mod registers;
mod route;
mod shared;
mod singular;
pub mod tall;
mod topology;
mod tuning;
pub mod vector;

pub use buckets::Buckets;
pub use buffer::Buffer;
pub use cholesky::{Cholesky, InverseBlocks};
pub use components::{Components, DisjointSets};
pub use faer;
pub use field::{Field, c64};
pub use laplacian::{InverseDiagonal, LaplacianSolver, Network, Wiring};
pub use matrix::{BlockMatrix, NodeFactors, SingleProduct, residuals};
pub use padded::Scratch;
pub use polar::{nearest_rotation, nearest_rotations, polar_factor, polar_factors};
pub use route::price_of_exact_factor;
pub use shared::Shared;
pub use singular::{are_often_singular, inverse_size};
pub use topology::{Levels, Topology};
pub use tuning::{Precision, Route, Tuning};
