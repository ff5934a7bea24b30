//! The spectral estimators and perturbation bounds of groupsynch.

mod accuracy;
pub mod bounds;
mod check;
mod estimator;
mod normaliser;
mod operator;
mod rounding;
mod search;
mod subspaces;

pub use estimator::{Spectral, loose_start, precise_start};
pub use normaliser::Normaliser;
pub use rounding::round_eigenvectors;
