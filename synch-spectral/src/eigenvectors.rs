//! The top eigenvectors of a part's matrix, plain or normalised.

use synch_linalg::eigen::{Eigensolver, Eigenspace};
use synch_linalg::{BlockMatrix, Field, Route};
use synch_traits::Error;
use synch_traits::engine::Progress;

use crate::operator::Shifted;

/// A search that can be taken further.
pub(crate) struct Eigenvectors<'a, T> {
    operator: Shifted<'a, T>,
    routes: Box<dyn Iterator<Item = Route<'a>> + 'a>,
    /// The search on the route in use, and the iterations at which to leave that.
    solver: Option<(Eigensolver<T>, usize)>,
    pub(crate) iterations: usize,
    space: Option<Eigenspace<T>>,
}

impl<'a, T: Field> Eigenvectors<'a, T> {
    pub(crate) fn new(matrix: &'a BlockMatrix<T>, plain: bool) -> Self {
        // The plain form's eigenvalues are seldom near enough to their bound for a factor to help.
        let routes = Box::new(plain.then_some(Route::FIRST_TRY).into_iter().chain(matrix.routes()));
        Self {
            operator: Shifted::new(matrix, plain),
            routes,
            solver: None,
            iterations: 0,
            space: None,
        }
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
            let (mut solver, end) = self.solver.take().unwrap_or_else(|| self.take_route());
            let pause = self.operator.factor_cost(self.last_value());
            let most = end.min(limit).saturating_sub(self.iterations).min(pause);
            self.space = None;
            let found = progress.watch("spectral", |observe| {
                solver.run(&mut self.operator, tolerance, most, observe)
            })?;
            let space = found.ok_or_else(|| self.operator.out_of_range())?;
            self.iterations += space.iterations;
            if space.converged || self.iterations >= limit {
                self.solver = Some((solver, end));
                return Ok(self.space.insert(space));
            }
            if self.iterations < end {
                self.operator.move_pole(&space.values);
                self.solver = Some((solver, end));
            } else if !self.operator.is_near_pole(space.values[space.values.len() - 1]) {
                // No other route would do better, unless the values come near after all.
                self.solver = Some((solver, 2 * self.iterations));
            }
            self.space = Some(space);
        }
    }

    /// The least wanted Ritz value; infinite before the first step on a route.
    fn last_value(&self) -> f64 {
        self.space.as_ref().and_then(|space| space.values.last().copied()).unwrap_or(f64::INFINITY)
    }

    /// Sets up the next route, from the vectors found so far.
    fn take_route(&mut self) -> (Eigensolver<T>, usize) {
        let route = self.routes.next();
        if let Some(elimination) = route.and_then(|route| route.elimination) {
            self.operator.factorise(elimination, self.last_value());
        }
        let start = self.space.take().map(|space| space.vectors);
        let solver = Eigensolver::new(&self.operator, self.operator.matrix.dim(), start.as_deref());
        (solver, route.map_or(usize::MAX, |route| route.patience.saturating_add(self.iterations)))
    }

    /// The blocks to round: those of `D^-½·V`.
    pub(crate) fn blocks(&self) -> Vec<T> {
        self.operator.blocks(self.space.as_ref().map_or(&[], |space| &space.vectors))
    }
}
