//! A graph's Laplacian: its factors, solutions and inverse.

mod approximate;
mod batch;
mod factor;
mod inverse_diagonal;
mod network;
mod operator;
mod sampler;
mod selected_inverse;
mod solver;

pub use self::network::{Network, Wiring};
pub use self::sampler::InverseDiagonal;
pub use self::solver::LaplacianSolver;
