//! What the built-in estimators are written against: a problem cut into independent parts.
//!
//! Measurements are split by connected component and by the factors of the group, and each piece
//! is put in its smallest form. A [`Method`] solves one such [`Part`], and a [`Job`] runs it on
//! all. Estimators written elsewhere need none of this.

mod factor;
mod job;
mod method;
mod problem;
mod structure;

pub(crate) use factor::EitherGroup;
pub use job::Job;
pub use method::{Method, Part, Progress, Solution};
pub use problem::ComponentGraph;
pub(crate) use problem::{Problem, Source};
pub use structure::{Kind, invariant_subspaces};
