//! The top eigenspace of a Hermitian operator, by LOBPCG.
//!
//! A block method, so repeated eigenvalues are found; and it maximises, so large negative ones
//! are no distraction. An operator without a preconditioner gets a polynomial of itself.
//! Knyazev, "Toward the optimal preconditioned eigensolver" (2001).

mod basis;
mod chebyshev;
mod convergence;
mod iteration;
mod kernels;
mod operator;
mod ritz;
mod solver;
mod terms;
mod whole;

pub use self::operator::{Eigenspace, Moments, Operator, ROUNDING_FLOOR};
pub use self::solver::Eigensolver;
