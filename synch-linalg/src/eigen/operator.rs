//! What the eigensolver takes, and what it returns.

use crate::{Field, Precision, SingleProduct};

/// The residual, relative to the operator's norm, that rounding alone can leave.
pub const ROUNDING_FLOOR: f64 = 16.0 * f64::EPSILON;

/// A Hermitian matrix known by its products. Blocks of vectors are `size × columns`, by rows.
pub trait Operator<T: Field> {
    /// The number of rows.
    fn size(&self) -> usize;

    /// `y ≈ A·x`, to at least the given precision. Returns the error relative to the norms of `A`
    /// and `x`, or zero for double precision.
    fn apply(&mut self, precision: Precision, columns: usize, x: &[T], y: &mut [T]) -> f64;

    /// The same operator on vectors that stay in single precision, if it has such a form that is as
    /// precise as asked.
    fn in_single_precision(&mut self, _: Precision, _columns: usize) -> Option<SingleProduct<'_>> {
        None
    }

    /// Whether there is a [preconditioner](Self::precondition) that helps with eigenvalues of about
    /// `value`, which is infinite while they are unknown.
    fn preconditions(&self, _value: f64) -> bool {
        false
    }

    /// Multiplies by a positive definite approximation of `(σ − A)⁻¹`, for a shift `σ` just above
    /// the spectrum.
    fn precondition(&mut self, _columns: usize, _residuals: &mut [T]) {}

    /// The size of the terms that a product adds up, where Ritz values would understate it.
    fn scale(&self) -> f64 {
        0.0
    }
}

/// Of all the eigenvalues of an operator, roughly.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Moments {
    pub mean: f64,
    pub variance: f64,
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
    /// The same before any [last step](super::Eigensolver::allow_last_step).
    pub seen_error: f64,
    /// An estimate of the distance to the next eigenvalue.
    pub gap: f64,
    /// An estimate of the operator's norm.
    pub norm: f64,
    /// Whether the tolerance, or the limit that rounding sets, was reached.
    pub converged: bool,
}
