//! The top eigenvectors of a part's matrix, plain or normalised.

use synch_linalg::eigen::{Eigenspace, Operator, Search, top_eigenspace};
use synch_linalg::{BlockMatrix, Buffer, Cholesky, Field, Scratch, vector};
use synch_traits::Error;
use synch_traits::engine::Progress;

use crate::Normaliser;

/// A search that can be taken further.
pub(crate) struct Eigenvectors<'a, T> {
    operator: Shifted<'a, T>,
    plain: bool,
    /// How many of the matrix's routes proved too slow, and the patience of the one in use.
    abandoned: usize,
    patience: Option<usize>,
    pub(crate) iterations: usize,
    pub(crate) space: Option<Eigenspace<T>>,
}

impl<'a, T: Field> Eigenvectors<'a, T> {
    pub(crate) fn new(matrix: &'a BlockMatrix<T>, plain: bool) -> Self {
        let operator = Shifted {
            matrix,
            normaliser: (!plain).then(|| Normaliser::new(matrix)),
            norm: vector::largest(matrix.degrees()) * matrix.entry_scale(),
            factor: None,
            scratch: Scratch::default(),
            spare: None,
        };
        Self { operator, plain, abandoned: 0, patience: None, iterations: 0, space: None }
    }

    /// Iterates until the angle to the eigenspace is below `tolerance`, or `limit` iterations
    /// have been taken in all.
    pub(crate) fn refine(
        &mut self,
        tolerance: f64,
        limit: usize,
        progress: Progress<'_>,
    ) -> Result<&Eigenspace<T>, Error> {
        loop {
            let patience = self.patience.unwrap_or_else(|| self.take_route());
            let start = self.space.take().map(|space| space.vectors);
            let search = Search {
                count: self.operator.matrix.dim(),
                tolerance,
                max_iterations: patience.min(limit.saturating_sub(self.iterations)),
                start: start.as_deref(),
            };
            let found = progress
                .watch("spectral", |observe| top_eigenspace(&mut self.operator, search, observe))?;
            let space = found.ok_or_else(|| {
                Error::parameter(
                    "the range of the measurements",
                    self.operator.norm,
                    "within that of floating point",
                )
            })?;
            self.iterations += space.iterations;
            if space.converged || self.iterations >= limit {
                return Ok(self.space.insert(space));
            }
            (self.space, self.patience, self.abandoned) = (Some(space), None, self.abandoned + 1);
        }
    }

    /// Sets up the next route, and returns its patience.
    fn take_route(&mut self) -> usize {
        let (matrix, operator) = (self.operator.matrix, &mut self.operator);
        let route = matrix.routes().nth(self.abandoned);
        if let Some(elimination) = route.and_then(|route| route.elimination) {
            if self.plain {
                operator.normaliser = Some(Normaliser::uniform(matrix));
            }
            operator.factor = operator
                .normaliser
                .as_ref()
                .and_then(|own| own.factorise(matrix, elimination, 0.0));
        }
        *self.patience.insert(route.map_or(usize::MAX, |route| route.patience))
    }

    /// The blocks to round: those of `D^-½·V`.
    pub(crate) fn blocks(&self) -> Vec<T> {
        let vectors = self.space.as_ref().map_or(&[][..], |space| &space.vectors);
        let mut blocks = vectors.to_vec();
        if let Some(normaliser) = &self.operator.normaliser {
            normaliser.expand(vectors, &mut blocks);
        }
        blocks
    }
}

/// `L⁻¹·X·L⁻ᴴ − I`, or else `X`, over `norm` where squares would overflow. The
/// shift keeps the digits of eigenvalues just below one.
struct Shifted<'a, T> {
    matrix: &'a BlockMatrix<T>,
    normaliser: Option<Normaliser<T>>,
    norm: f64,
    factor: Option<Cholesky<'a, T>>,
    scratch: Scratch,
    spare: Option<Buffer<T>>,
}

fn spare<T: Field>(spare: &mut Option<Buffer<T>>, length: usize) -> &mut [T] {
    spare.take_if(|buffer| buffer.len() != length);
    spare.get_or_insert_with(|| Buffer::zeros(length))
}

impl<T: Field> Shifted<'_, T> {
    fn multiply(&mut self, exact: bool, columns: usize, x: &[T], y: &mut [T]) -> f64 {
        let Self { matrix, scratch, .. } = self;
        let mut product = |x: &[T], y: &mut [T]| {
            if exact {
                matrix.multiply(columns, x, y);
                return 0.0;
            }
            matrix.multiply_roughly(columns, x, y, scratch)
        };
        let Some(normaliser) = &self.normaliser else {
            let roughness = product(x, y);
            if !(1e-30..1e30).contains(&self.norm) {
                vector::combine(0.0, x, self.norm.recip(), y);
            }
            return roughness;
        };
        let image = spare(&mut self.spare, x.len());
        normaliser.expand(x, y);
        let roughness = product(y, image);
        normaliser.reduce(image, Some(x), y);
        roughness
    }
}

impl<T: Field> Operator<T> for Shifted<'_, T> {
    fn size(&self) -> usize {
        self.matrix.nodes() * self.matrix.dim()
    }

    fn apply(&mut self, columns: usize, x: &[T], y: &mut [T]) {
        self.multiply(true, columns, x, y);
    }

    fn apply_roughly(&mut self, columns: usize, x: &[T], y: &mut [T]) -> f64 {
        // The small gap of a thin graph is lost in single precision.
        self.multiply(self.factor.is_some(), columns, x, y)
    }

    /// `Lᴴ·(D − X)⁻¹·L`, with `L = D·L⁻ᴴ`.
    fn precondition(&mut self, columns: usize, residuals: &mut [T]) -> bool {
        let (Some(factor), Some(normaliser)) = (&self.factor, &self.normaliser) else {
            return false;
        };
        let spare = spare(&mut self.spare, residuals.len());
        normaliser.expand(residuals, spare);
        normaliser.multiply(spare, residuals);
        factor.solve(columns, residuals);
        normaliser.multiply(residuals, spare);
        normaliser.reduce(spare, None, residuals);
        true
    }

    fn scale(&self) -> f64 {
        if self.normaliser.is_some() { 1.0 } else { 0.0 }
    }
}
