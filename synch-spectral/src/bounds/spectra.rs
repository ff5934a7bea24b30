//! The eigenvalues, eigenvectors and norms that the bounds need: by dense decompositions for
//! small matrices, and by products for the rest.

use std::ops::ControlFlow;

use synch_linalg::eigen::{Eigensolver, Eigenspace, Operator};
use synch_linalg::{Field, Precision, Tuning, block, dense, tall};
use synch_traits::Error;

use super::formulas::ROUNDING;
use super::lanczos::{self, Extremes};
use super::{BoundError, Hermitian, Spectrum, Unmet};

/// Up to this many rows, a dense decomposition is the quicker way.
const DENSE_SIZE: usize = 200;

/// Up to this many rows, it is still affordable where products do not converge.
const RESCUE_SIZE: usize = 2000;

/// Copies of the eigenvectors that a check holds at once.
pub const VECTOR_COPIES: usize = 16;

/// A matrix times the power of two that brings the largest entry of its pair near one, so that
/// squares neither overflow nor vanish.
#[derive(Clone, Copy)]
pub(super) struct Rescaled<'a, T> {
    matrix: &'a Hermitian<T>,
    pub(super) factor: f64,
}

impl<T: Field> Operator<T> for Rescaled<'_, T> {
    fn size(&self) -> usize {
        self.matrix.size()
    }

    fn apply(&mut self, _: Precision, columns: usize, x: &[T], y: &mut [T]) -> f64 {
        self.multiply(columns, x, y);
        0.0
    }
}

impl<'a, T: Field> Rescaled<'a, T> {
    fn multiply(self, columns: usize, x: &[T], y: &mut [T]) {
        self.matrix.multiply(columns, x, y);
        y.iter_mut().for_each(|entry| *entry *= self.factor);
    }

    pub(super) fn pair(
        y: &'a Hermitian<T>,
        y_star: &'a Hermitian<T>,
        dim: usize,
    ) -> Result<[Self; 2], Error> {
        Error::check_memory(VECTOR_COPIES * y.size() * dim * size_of::<T>())?;
        let largest = y.largest_entry().max(y_star.largest_entry());
        let factor = (-largest.log2().floor()).min(1000.0).exp2();
        Ok([y, y_star].map(|matrix| Self { matrix, factor }))
    }

    pub(super) fn times(self, vectors: &[T]) -> Vec<T> {
        let mut product = vec![T::ZERO; vectors.len()];
        self.multiply(vectors.len() / self.size(), vectors, &mut product);
        product
    }

    pub(super) fn top(mut self, dim: usize) -> Result<Top<T>, BoundError> {
        let size = self.size();
        let go_on = &mut |_, _| ControlFlow::Continue(());
        let search = || {
            Eigensolver::new(&self, dim, None, &Tuning::default())
                .run(&mut self, ROUNDING, 10_000, go_on)
        };
        let found = (size > DENSE_SIZE).then(search).flatten();
        match found {
            Some(Eigenspace { values, vectors, converged, .. })
                if converged || size > RESCUE_SIZE =>
            {
                Ok(Top { values, vectors, converged })
            }
            None if size > RESCUE_SIZE => Err(BoundError::NotConverged),
            _ => {
                let dense::Eigen { values, vectors } = decompose(size, &self.to_dense())?;
                let vectors = vectors.chunks_exact(size).flat_map(|row| &row[..dim]).copied();
                Ok(Top { values, vectors: vectors.collect(), converged: true })
            }
        }
    }

    /// The ends of the spectrum of `self − other`.
    pub(super) fn difference(self, other: Self) -> Result<Extremes, BoundError> {
        let size = self.size();
        if size <= DENSE_SIZE {
            let mut difference = self.to_dense();
            block::add_scaled(-1.0, &other.to_dense(), &mut difference);
            return Ok(ends(&decompose(size, &difference)?.values));
        }
        let mut subtracted = vec![T::ZERO; size];
        let multiply = &mut |x: &[T], y: &mut [T]| {
            self.multiply(1, x, y);
            other.multiply(1, x, &mut subtracted);
            block::add_scaled(-1.0, &subtracted, y);
        };
        Ok(lanczos::extremes(size, multiply, &|_| ()))
    }

    /// `M = VᴴAV` and `‖AV − VM‖₂`, which is zero for an invariant subspace.
    pub(super) fn residual(self, dim: usize, basis: &[T]) -> Result<(Vec<T>, f64), BoundError> {
        let mut product = self.times(basis);
        let inside = tall::split(dim, basis, &mut product);
        Ok((inside, tall::norm(dim, &product).ok_or(BoundError::NotConverged)?))
    }

    fn to_dense(self) -> Vec<T> {
        self.times(&block::identities(self.size(), 1))
    }
}

/// The top eigenvectors, with their eigenvalues; with all eigenvalues if those came free.
pub(super) struct Top<T> {
    values: Vec<f64>,
    pub(super) vectors: Vec<T>,
    pub(super) converged: bool,
}

/// `V*` and the eigenvalues of `Y*`.
pub(super) struct Unperturbed<T> {
    dim: usize,
    pub(super) vectors: Vec<T>,
    pub(super) spectrum: Spectrum,
    pub(super) converged: bool,
}

impl<T: Field> Unperturbed<T> {
    pub(super) fn new(y_star: Rescaled<'_, T>, dim: usize) -> Result<Self, BoundError> {
        let Top { values, vectors, converged } = y_star.top(dim)?;
        let rest = if values.len() > dim {
            ends(&values[dim..])
        } else {
            let deflate = |x: &mut [T]| drop(tall::split(dim, &vectors, x));
            lanczos::extremes(y_star.size(), &mut |x, y| y_star.multiply(1, x, y), &deflate)
        };
        let (first, last_wanted) = (values[0], values[dim - 1]);
        let next = rest.largest.min(last_wanted);
        let spectrum = Spectrum { first, last_wanted, next, least: rest.least.min(next) };
        Ok(Self { dim, vectors, spectrum, converged: converged && rest.converged })
    }

    pub(super) fn first_order(&self, y: Rescaled<'_, T>) -> Result<Vec<T>, Unmet> {
        self.spectrum.positive_gap()?;
        let negligible = ROUNDING * y.matrix.largest_entry() * y.factor;
        tall::orthonormalise(self.dim, y.times(&self.vectors), negligible).ok_or(Unmet::Singular)
    }
}

pub(super) fn decompose<T: Field>(
    size: usize,
    matrix: &[T],
) -> Result<dense::Eigen<T>, BoundError> {
    dense::eigen(size, matrix).ok_or(BoundError::NotConverged)
}

fn ends(values: &[f64]) -> Extremes {
    Extremes { largest: values[0], least: values[values.len() - 1], converged: true }
}
