//! The spectral estimators and perturbation bounds of groupsynch.

pub mod bounds;
mod eigenvectors;
mod estimator;
mod normaliser;
mod operator;
mod rounding;
mod subspaces;

pub use estimator::Spectral;
pub use normaliser::Normaliser;
pub use rounding::round_eigenvectors;
