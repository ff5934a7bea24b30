//! What can go wrong in checking a bound.

use synch_traits::Error;

use super::Unmet;

/// An error from building a [`Hermitian`](super::Hermitian) matrix or checking a pair of them.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum BoundError {
    #[error(
        "the matrix is not Hermitian: entry ({row}, {column}), counting from 0, is {distance:.3e} \
         away from the conjugate of entry ({column}, {row})"
    )]
    NotHermitian { row: usize, column: usize, distance: f64 },
    #[error(
        "entry ({row}, {column}), counting from 0, has size {size:e}; entries must be finite and \
         at most 1e100 in size"
    )]
    InvalidEntry { row: usize, column: usize, size: f64 },
    #[error("entry ({row}, {column}), counting from 0, lies outside a matrix of {size} rows")]
    OutOfRange { row: usize, column: usize, size: usize },
    #[error("the first-order approximation is undefined: {0}")]
    Undefined(Unmet),
    #[error("the eigenvectors did not converge")]
    NotConverged,
    /// A size, a parameter or a limit.
    #[error(transparent)]
    Input(#[from] Error),
}
