//! The spectral estimators and perturbation bounds of groupsynch.

mod accuracy;
pub mod bounds;
mod check;
mod eigenspace;
mod estimator;
mod instance;
mod normaliser;
mod operator;
mod rounding;
mod search;
mod spectral_matrix;
mod subspaces;

pub use eigenspace::Eigenspace;
pub use estimator::{Spectral, loose_start, precise_start};
pub use instance::{bound, first_order};
pub use normaliser::Normaliser;
pub use operator::{Operator, operator};
pub use rounding::{project, round, round_eigenvectors};
