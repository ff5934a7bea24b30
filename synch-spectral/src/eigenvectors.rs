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
    solver: Option<Eigensolver<T>>,
    /// The iterations at which to leave the route in use.
    route_end: usize,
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
            route_end: 0,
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
            if self.iterations >= self.route_end {
                self.change_route();
            }
            let pause = self.operator.factor_cost(self.last_value());
            let most = self.route_end.min(limit).saturating_sub(self.iterations).min(pause);
            let (operator, start) = (&mut self.operator, self.space.take().map(|own| own.vectors));
            let solver = self.solver.get_or_insert_with(|| {
                Eigensolver::new(operator, operator.matrix.dim(), start.as_deref())
            });
            drop(start);
            let found = progress
                .watch("spectral", |observe| solver.run(operator, tolerance, most, observe))?;
            let space = found.ok_or_else(|| operator.out_of_range())?;
            self.iterations += space.iterations;
            if space.converged || self.iterations >= limit {
                return Ok(self.space.insert(space));
            }
            operator.move_pole(&space.values);
            self.space = Some(space);
        }
    }

    /// The least wanted Ritz value; infinite while it is unknown.
    fn last_value(&self) -> f64 {
        self.space.as_ref().and_then(|space| space.values.last().copied()).unwrap_or(f64::INFINITY)
    }

    fn change_route(&mut self) {
        let value = self.last_value();
        if !self.operator.is_near_pole(value) {
            // No other route would do better, unless the values come near after all.
            self.route_end = 2 * self.iterations;
            return;
        }
        let route = self.routes.next();
        self.route_end =
            route.map_or(usize::MAX, |own| own.patience.saturating_add(self.iterations));
        let elimination = route.and_then(|route| route.elimination);
        if elimination.is_some_and(|own| self.operator.factorise(own, value)) {
            self.solver = None;
            self.space.iter_mut().for_each(|space| space.values.clear());
        }
    }

    /// The blocks to round: those of `D^-½·V`.
    pub(crate) fn blocks(&self) -> Vec<T> {
        self.operator.blocks(self.space.as_ref().map_or(&[], |space| &space.vectors))
    }
}
