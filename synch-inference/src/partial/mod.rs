//! What can be believed of partial measurements, in any group.
//!
//! Such a block need not be near the group, so its residual is no measure of noise. What counts is
//! its *excess* over its own best element, which to second order is `δᵀHδ` for an error `δ` in the
//! Lie algebra. `H` is the edge's *information*, and its rank the number of things that it measures.

mod annealing;
mod crowding;
mod errors;
mod exchange;
mod freedom;
mod hearing;
mod information;
mod lattice;

pub(crate) use annealing::{anneal, is_redundant};
pub use crowding::overcrowded;
pub(crate) use errors::standard_errors;
pub use exchange::{Suspicion, exchange_outliers};
pub use freedom::unpinned_nodes;
pub use hearing::{Hearing, hear, noise_variance};
