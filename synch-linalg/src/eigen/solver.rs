//! The iteration: directions, a product, and a Ritz step.

use std::ops::ControlFlow;

use super::basis::Basis;
use super::chebyshev::{Bulk, Recurrence};
use super::convergence::{Convergence, MAX_SPREAD};
use super::operator::{Eigenspace, Operator};
use super::{ritz, whole};
use crate::{Buffer, Field, Precision, Tuning, vector};

/// Ritz steps after which the values are near enough to judge a preconditioner by.
const SETTLED: usize = 4;
/// A first step can only guess the gap. So small a residual bears the guess out, unless the start
/// was invariant by chance.
const FIRST_STEP_ERROR: f64 = 1e-5;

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

    /// Goes on until the angle to the eigenspace is below `tolerance`, in about `max_iterations`
    /// more products at most. `observe` gets each product's number and the latest error, and may
    /// stop the search.
    ///
    /// `None` if a product was not finite, or the start was not independent.
    #[inline(never)]
    pub fn run(
        &mut self,
        operator: &mut dyn Operator<T>,
        tolerance: f64,
        max_iterations: usize,
        observe: &mut dyn FnMut(usize, f64) -> ControlFlow<()>,
    ) -> Option<Eigenspace<T>> {
        let Some(iteration) = &mut self.iteration else {
            return whole::decompose(operator, self.count);
        };
        let error = iteration.error;
        let mut goal =
            Goal { tolerance, max_iterations, observe, products: 0, error, stopped: false };
        let converged = iteration.run(operator, &mut goal)?;
        (iteration.error, iteration.products) = (goal.error, iteration.products + goal.products);
        Some(Eigenspace {
            values: iteration.convergence.values.clone(),
            vectors: iteration.basis.vectors(),
            iterations: goal.products,
            error: goal.error,
            gap: iteration.convergence.gap(),
            norm: iteration.convergence.norm,
            converged,
        })
    }
}

/// One call's goal, and how far it has come.
struct Goal<'a> {
    tolerance: f64,
    max_iterations: usize,
    observe: &'a mut dyn FnMut(usize, f64) -> ControlFlow<()>,
    products: usize,
    error: f64,
    stopped: bool,
}

impl Goal<'_> {
    fn count_product(&mut self) -> ControlFlow<()> {
        self.products += 1;
        self.stopped = self.stopped || (self.observe)(self.products, self.error).is_break();
        if self.stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// Products that a polynomial may take before the one of its Ritz step.
    fn spare_products(&self) -> usize {
        self.max_iterations.saturating_sub(self.products + 1)
    }
}

struct Iteration<T> {
    count: usize,
    basis: Basis<T>,
    convergence: Convergence,
    random_start: bool,
    max_degree: usize,
    /// Whether low precision products have been given up.
    exact: bool,
    steps: usize,
    /// The latest steps in a row that were preconditioned.
    streak: usize,
    /// As the last run left them.
    error: f64,
    products: usize,
    spares: [Option<Buffer<T>>; 2],
}

impl<T: Field> Iteration<T> {
    fn new(
        operator: &dyn Operator<T>,
        count: usize,
        start: Option<&[T]>,
        max_degree: usize,
    ) -> Self {
        let mut basis = Basis::new(operator.size(), count);
        match start {
            Some(start) => basis.input().0.copy_from_slice(start),
            None => vector::fill_random(0, basis.input().0),
        }
        let convergence = Convergence::new(operator.scale());
        Self {
            count,
            basis,
            convergence,
            random_start: start.is_none(),
            max_degree,
            exact: false,
            steps: 0,
            streak: 0,
            error: 1.0,
            products: 0,
            spares: [None, None],
        }
    }

    /// Says whether it converged.
    fn run(&mut self, operator: &mut dyn Operator<T>, goal: &mut Goal<'_>) -> Option<bool> {
        self.refresh_if_drifted(operator, goal.tolerance);
        let (first_step, mut was_at_floor) = (self.steps.max(1), false);
        loop {
            let known =
                if self.steps < SETTLED { f64::INFINITY } else { self.convergence.last_wanted() };
            let preconditioned = operator.preconditions(known);
            self.streak = if preconditioned && self.steps > 0 { self.streak + 1 } else { 0 };
            self.exact |= self.convergence.has_outgrown_low_precision();
            // The small gap that calls for a preconditioner is lost in low precision products.
            let exact = self.exact || preconditioned;
            if exact && self.convergence.is_inexact() {
                self.basis.forget_last_step();
                self.convergence.refreshed(self.basis.refresh(operator));
                self.convergence.leave_low_precision();
            }
            match (self.steps, preconditioned) {
                (0, false) if self.random_start => self.filter_start(operator, goal),
                (0, _) => {}
                (_, true) => {
                    operator.precondition(self.count, self.basis.input().0);
                    self.basis.orthonormalise_input();
                }
                (_, false) => self.filter_residuals(operator, goal, self.steps == first_step),
            }
            let precision = if exact { Precision::Double } else { Precision::Single };
            let (gram, product_error) = self.basis.extend(operator, precision);
            let preference = if preconditioned { 0.0 } else { self.convergence.preference() };
            let ritz = ritz::rayleigh_ritz(&gram, self.count, preference)?;
            let residual = self.basis.rotate(&ritz);
            self.convergence.record(ritz, product_error, residual);
            self.refresh_if_drifted(operator, goal.tolerance);
            self.steps += 1;
            let (error, at_floor) = self.convergence.error(preconditioned);
            goal.error = error;
            let converged = match self.steps {
                1 => !preconditioned && !at_floor && error <= goal.tolerance.min(FIRST_STEP_ERROR),
                // It takes two steps to tell how fast they shrink.
                _ => self.streak != 1 && (error <= goal.tolerance || (at_floor && was_at_floor)),
            };
            // Only a step taken at the floor shows how large an error that leaves.
            was_at_floor |= at_floor;
            if goal.count_product().is_break() || converged || goal.products >= goal.max_iterations
            {
                return Some(converged);
            }
        }
    }

    fn refresh_if_drifted(&mut self, operator: &mut dyn Operator<T>, tolerance: f64) {
        if self.convergence.has_drifted(tolerance) {
            self.convergence.refreshed(self.basis.refresh(operator));
        }
    }

    fn filter_start(&mut self, operator: &mut dyn Operator<T>, goal: &mut Goal<'_>) {
        let most = goal.spare_products();
        if most == 0 || self.max_degree < 2 {
            return;
        }
        let gain =
            (1.5 / goal.tolerance).min(if self.count == 1 { f64::INFINITY } else { MAX_SPREAD });
        let ((x, image), tick) = (self.basis.input(), &mut || goal.count_product());
        let (columns, spares) = (self.count, &mut self.spares);
        let precision = if self.exact { Precision::Double } else { Precision::Half };
        let recurrence = Recurrence { operator, precision, columns, image, spares, tick };
        self.convergence.bulk = Some(recurrence.filter_start(x, gain, most));
        if self.count > 1 && !self.basis.orthonormalise_input() {
            vector::fill_random(0, self.basis.input().0);
        }
    }

    /// A run's `first` polynomial is often its last, so it may have any degree.
    fn filter_residuals(
        &mut self,
        operator: &mut dyn Operator<T>,
        goal: &mut Goal<'_>,
        first: bool,
    ) {
        self.convergence.bulk.get_or_insert_with(|| Bulk::probe(operator));
        let plan = self.convergence.polynomial(
            goal.tolerance,
            self.products + goal.products,
            !first,
            self.max_degree,
        );
        let mut skewed = self.basis.is_skewed();
        if let Some((damped, degree @ 2..)) = plan {
            let degree = degree.min(goal.spare_products() + 1);
            let ((residuals, image), tick) = (self.basis.input(), &mut || goal.count_product());
            let (columns, spares) = (self.count, &mut self.spares);
            let precision = if self.exact { Precision::Double } else { Precision::Half };
            let recurrence = Recurrence { operator, precision, columns, image, spares, tick };
            recurrence.filter_residuals(residuals, &self.convergence.values, damped, degree);
            skewed = true;
        }
        if skewed {
            self.basis.orthonormalise_input();
        }
    }
}
