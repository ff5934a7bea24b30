//! A search for eigenvectors, as its caller sees it.

use std::ops::ControlFlow;

use super::iteration::{Goal, Iteration};
use super::operator::{Eigenspace, Moments, Operator};
use super::whole;
use crate::{Field, Tuning};

/// The most that a last step is counted on to gain.
const MAX_UNSEEN_GAIN: f64 = 8.0;

/// A search for the top eigenspace of one operator, which can be taken further.
pub struct Eigensolver<T> {
    count: usize,
    /// `None` where the operator is decomposed whole.
    iteration: Option<Iteration<T>>,
}

impl<T: Field> Eigensolver<T> {
    /// A search for `count` vectors, from one up to the operator's size. `start` has that many
    /// independent columns; without it they are seeded random ones.
    pub fn new(
        operator: &dyn Operator<T>,
        count: usize,
        start: Option<&[T]>,
        tuning: &Tuning,
    ) -> Self {
        let iterative = operator.size() > tuning.dense_rows.max(4 * count);
        let iteration = || Iteration::new(operator, count, start, tuning.polynomial_degree);
        Self { count, iteration: iterative.then(iteration) }
    }

    /// Says that the start is only rough, and is to be filtered as a random one is. Unlike that, it
    /// cannot show the `moments` of the eigenvalues.
    pub fn take_start_as_rough(&mut self, moments: Moments) {
        if let Some(iteration) = &mut self.iteration {
            (iteration.rough_start, iteration.moments) = (true, Some(moments));
        }
    }

    /// For a caller who checks the result with an exact product: lets a search end with a step whose
    /// effect it does not see, and count on that step for a factor of up to `gain`.
    pub fn allow_last_step(&mut self, gain: f64) {
        if let Some(iteration) = &mut self.iteration {
            iteration.unseen_gain = gain.min(MAX_UNSEEN_GAIN);
        }
    }

    /// Goes on until the angle to the eigenspace is below `tolerance`, in about `max_iterations`
    /// more products at most. `observe` gets each product's number and the latest error, and may
    /// stop the search.
    ///
    /// `None` if a product was not finite, or the start was not independent.
    pub fn run(
        &mut self,
        operator: &mut dyn Operator<T>,
        tolerance: f64,
        max_iterations: usize,
        observe: &mut dyn FnMut(usize, f64) -> ControlFlow<()>,
    ) -> Option<Eigenspace<T>> {
        self.run_until(max_iterations, operator, tolerance, max_iterations, observe)
    }

    /// As [`run`](Self::run), but ends with the step that takes product number `pause`.
    #[inline(never)]
    pub fn run_until(
        &mut self,
        pause: usize,
        operator: &mut dyn Operator<T>,
        tolerance: f64,
        max_iterations: usize,
        observe: &mut dyn FnMut(usize, f64) -> ControlFlow<()>,
    ) -> Option<Eigenspace<T>> {
        let Some(iteration) = &mut self.iteration else {
            return whole::decompose(operator, self.count);
        };
        iteration.search(operator, Goal::new(tolerance, [pause, max_iterations], observe))
    }
}
