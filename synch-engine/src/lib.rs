//! From measurements to connected, reduced problems and back, for groupsynch.
//!
//! Measurements are split by connected component and by the factors of the group, and each piece
//! is put in its smallest form. A [`Solver`] solves one such [`Problem`], and [`estimate`] runs it
//! on all. Estimators written elsewhere need none of this.

mod algebra;
mod clusters;
mod factor;
mod job;
mod multilevel;
mod preconditioner;
mod problem;
mod reduction;
mod solver;
mod unitaries;

pub use algebra::Algebra;
pub use clusters::{Clusters, has_loose_cluster};
pub use job::{Job, estimate};
pub use multilevel::{along, coarse_to_fine, multilevel_start};
pub use preconditioner::{Gauge, Preconditioner};
pub use problem::Problem;
pub use reduction::{
    ComponentGraph, ComponentMatrix, component_graphs, component_matrices, prepare,
};
pub use solver::{Outcome, Solver};
pub use unitaries::unitaries;
