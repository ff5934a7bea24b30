//! The top eigenspace of a Hermitian operator, by LOBPCG.
//!
//! A block method, so repeated eigenvalues are found; and it maximises, so large negative ones
//! are no distraction. An operator without a preconditioner gets a polynomial of itself.
//! Knyazev, "Toward the optimal preconditioned eigensolver" (2001).

mod basis;
mod chebyshev;
mod kernels;
mod progress;
mod ritz;
mod solver;
mod whole;

use std::ops::ControlFlow;

pub use self::solver::Eigensolver;
use crate::{Field, Precision};

/// The residual, relative to the operator's norm, that rounding alone can leave.
const ROUNDING_FLOOR: f64 = 16.0 * f64::EPSILON;

/// A Hermitian matrix known by its products. Blocks of vectors are `size × columns`, by rows.
pub trait Operator<T: Field> {
    /// The number of rows.
    fn size(&self) -> usize;

    /// `y ≈ A·x`, to at least the given precision. Returns the error relative to the norms of `A`
    /// and `x`, or zero for double precision.
    fn apply(&mut self, precision: Precision, columns: usize, x: &[T], y: &mut [T]) -> f64;

    /// The `σ` of a [preconditioner](Self::precondition) that helps with eigenvalues of about
    /// `value`, which is infinite while they are unknown. The further `σ` lies above them, the less
    /// a small step is trusted.
    fn pole(&self, _value: f64) -> Option<f64> {
        None
    }

    /// Multiplies by a positive definite approximation of `(σ − A)⁻¹`.
    fn precondition(&mut self, _columns: usize, _residuals: &mut [T]) {}

    /// The size of the terms that a product adds up, where Ritz values would understate it.
    fn scale(&self) -> f64 {
        0.0
    }
}

/// What to look for, and for how long.
#[derive(Clone, Copy, Debug)]
pub struct Search<'a, T> {
    /// The number of eigenvectors; at most the operator's size is returned.
    pub count: usize,
    /// The angle to the true eigenspace at which to stop.
    pub tolerance: f64,
    /// The most products.
    pub max_iterations: usize,
    /// Independent starting vectors, `size × count` by rows; else seeded random ones.
    pub start: Option<&'a [T]>,
}

impl<T> Search<'_, T> {
    /// `count` eigenvectors to an angle of 1e-10, from a random start.
    pub fn new(count: usize) -> Self {
        Self { count, tolerance: 1e-10, max_iterations: 10_000, start: None }
    }
}

/// The largest eigenvalues and their vectors.
#[derive(Clone, Debug)]
pub struct Eigenspace<T> {
    /// Largest first.
    pub values: Vec<f64>,
    /// Orthonormal columns, `size × count` by rows.
    pub vectors: Vec<T>,
    /// The number of products taken.
    pub iterations: usize,
    /// An estimate of the angle to an invariant subspace.
    pub error: f64,
    /// Whether the tolerance, or the limit that rounding sets, was reached.
    pub converged: bool,
}

/// Finds the top eigenspace. `observe` gets each product's number and the latest error, and may stop the search.
///
/// `None` if a product was not finite, or the start was not independent.
pub fn top_eigenspace<T: Field>(
    operator: &mut dyn Operator<T>,
    search: Search<'_, T>,
    observe: &mut dyn FnMut(usize, f64) -> ControlFlow<()>,
) -> Option<Eigenspace<T>> {
    let Search { count, tolerance, max_iterations, start } = search;
    Eigensolver::new(operator, count, start).run(operator, tolerance, max_iterations, observe)
}
