//! Perturbation bounds for the top eigenspace of a Hermitian matrix, checked on real matrices.
//!
//! `Y` is a perturbation of `Y*`, whose eigenvalues are `μ₁ ≥ … ≥ μₙ`, and `ε = ‖Y − Y*‖₂`. `V`
//! and `V*` are their top `d` eigenvectors. The paper's point is that `V` lies far nearer to its
//! [first-order approximation](first_order_approximation) `YV*` than to `V*`.
//!
//! ```
//! use synch_spectral::bounds::{self, Hermitian};
//!
//! let y_star = Hermitian::from_dense(2, &[100.0, 0.0, 0.0, 0.0])?;
//! let y = Hermitian::from_dense(2, &[99.4, 0.8, 0.8, 0.6])?;
//! let report = bounds::check(&y, &y_star, 1)?;
//! assert_eq!(report.lemma.holds(), Some(true));
//! assert!(report.lemma.value() < report.davis_kahan.value());
//! # Ok::<(), bounds::BoundError>(())
//! ```

mod bound;
mod error;
mod formulas;
mod hermitian;
mod lanczos;
mod report;
mod spectra;

use synch_linalg::Field;
use synch_traits::limits::MAX_DIM;
use synch_traits::{CompactGroup, Error, Measurements};

pub use self::bound::{Bound, Unmet};
pub use self::error::BoundError;
pub use self::formulas::{LemmaTerms, Spectrum};
pub use self::hermitian::Hermitian;
pub use self::report::Report;
pub use self::spectra::VECTOR_COPIES;
use self::spectra::{Rescaled, Unperturbed};

/// Evaluates every bound for the top `dim` eigenvectors, beside the quantity that it bounds.
///
/// Matrices of more than a few hundred rows are reached through products alone, in memory
/// proportional to their entries. A zero gap is no error: the report says that no bound applies.
pub fn check<T: Field>(
    y: &Hermitian<T>,
    y_star: &Hermitian<T>,
    dim: usize,
) -> Result<Report, BoundError> {
    let [y, y_star] = scaled_pair(y, y_star, dim)?;
    Report::new(y, y_star, dim)
}

/// [`check`] for the paper's matrices: `Y` is the matrix of `measured`, and `Y*` that of
/// `noiseless`, which a model's instance provides.
pub fn check_measurements<G: CompactGroup>(
    measured: &Measurements<G>,
    noiseless: &Measurements<G>,
) -> Result<Report, BoundError> {
    let [y, y_star] = [measured, noiseless].map(Hermitian::from_measurements);
    check(&y, &y_star, measured.group().dim())
}

/// `Yv*/‖Yv*‖`; for several vectors, the orthonormal basis nearest to `YV*`. It has `dim`
/// columns and is stored by rows.
///
/// # Errors
/// [`BoundError::Undefined`] if `Y*` has no gap below its top `dim` eigenvalues, or `YV*` is
/// singular.
pub fn first_order_approximation<T: Field>(
    y: &Hermitian<T>,
    y_star: &Hermitian<T>,
    dim: usize,
) -> Result<Vec<T>, BoundError> {
    let [y, y_star] = scaled_pair(y, y_star, dim)?;
    let reference = Unperturbed::new(y_star, dim)?;
    if !reference.converged {
        return Err(BoundError::NotConverged);
    }
    reference.first_order(y).map_err(BoundError::Undefined)
}

fn scaled_pair<'a, T: Field>(
    y: &'a Hermitian<T>,
    y_star: &'a Hermitian<T>,
    dim: usize,
) -> Result<[Rescaled<'a, T>; 2], Error> {
    Error::check_size("rows in the reference matrix", y_star.size(), y.size())?;
    if dim == 0 || dim >= y.size() {
        let expected = "at least 1, and less than the size of the matrices";
        return Err(Error::parameter("the number of eigenvectors", dim, expected));
    }
    Error::check_limit("eigenvectors", dim as u128, MAX_DIM)?;
    Rescaled::pair(y, y_star, dim)
}
