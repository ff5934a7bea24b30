//! The iteration: directions, a product, and a Ritz step.

use std::iter::repeat_n;
use std::ops::ControlFlow;

use super::basis::Basis;
use super::chebyshev::{self, Bulk};
use super::convergence::{Convergence, MAX_SPREAD};
use super::operator::{Eigenspace, Moments, Operator};
use super::ritz;
use super::terms::{Recurrence, Terms};
use crate::{Field, Precision, Scratch, vector};

/// Ritz steps that keep no vectors beyond the wanted ones. A clear gap seldom takes more.
const UNGUARDED: usize = 3;
/// Ritz steps after which the values are near enough to judge a preconditioner by.
const SETTLED: usize = 4;
/// A first step can only guess the gap. So small a residual bears the guess out, unless the start
/// was invariant by chance.
const FIRST_STEP_ERROR: f64 = 1e-5;

/// One call's goal, and how far it has come.
pub(super) struct Goal<'a> {
    tolerance: f64,
    pause: usize,
    max_iterations: usize,
    observe: &'a mut dyn FnMut(usize, f64) -> ControlFlow<()>,
    products: usize,
    error: f64,
    stopped: bool,
}

impl<'a> Goal<'a> {
    pub(super) fn new(
        tolerance: f64,
        [pause, max_iterations]: [usize; 2],
        observe: &'a mut dyn FnMut(usize, f64) -> ControlFlow<()>,
    ) -> Self {
        let pause = pause.min(max_iterations);
        Self { tolerance, pause, max_iterations, observe, products: 0, error: 1.0, stopped: false }
    }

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

pub(super) struct Iteration<T> {
    count: usize,
    basis: Basis<T>,
    convergence: Convergence,
    pub rough_start: bool,
    pub moments: Option<Moments>,
    max_degree: usize,
    /// The most that a last step is counted on for.
    pub unseen_gain: f64,
    /// Whether low precision products have been given up.
    exact: bool,
    steps: usize,
    /// The latest steps in a row that were preconditioned.
    streak: usize,
    /// As the last run left them.
    error: f64,
    products: usize,
    memory: Scratch,
}

impl<T: Field> Iteration<T> {
    pub(super) fn new(
        operator: &dyn Operator<T>,
        count: usize,
        start: Option<&[T]>,
        max_degree: usize,
    ) -> Self {
        let mut basis = Basis::new(operator.size(), count);
        match start {
            Some(start) => basis.input().copy_from_slice(start),
            None => vector::fill_random(0, basis.input()),
        }
        let convergence = Convergence::new(operator.scale());
        Self {
            count,
            basis,
            convergence,
            rough_start: start.is_none(),
            moments: None,
            max_degree,
            unseen_gain: 1.0,
            exact: false,
            steps: 0,
            streak: 0,
            error: 1.0,
            products: 0,
            memory: Scratch::default(),
        }
    }

    pub(super) fn search(
        &mut self,
        operator: &mut dyn Operator<T>,
        mut goal: Goal<'_>,
    ) -> Option<Eigenspace<T>> {
        goal.error = self.error;
        let converged = self.run(operator, &mut goal)?;
        (self.error, self.products) = (goal.error, self.products + goal.products);
        let (values, step) = (self.convergence.values.clone(), self.last_step());
        let length = |value| step.map_or(0.0, |(shift, _)| 1.0 / (value - shift));
        Some(Eigenspace {
            vectors: self.basis.vectors(&Vec::from_iter(values.iter().map(length))),
            values,
            iterations: goal.products,
            error: goal.error / self.last_gain(),
            seen_error: goal.error,
            gap: self.convergence.gap(),
            norm: self.convergence.norm,
            converged,
        })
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
                self.basis.restart();
                self.convergence.refreshed(self.basis.refresh(operator));
                self.convergence.leave_low_precision();
            }
            match (self.steps, preconditioned) {
                (0, false) if self.rough_start => self.filter_start(operator, goal),
                (0, _) => {}
                (_, true) => {
                    operator.precondition(self.count, self.basis.input());
                    self.basis.orthonormalise_input();
                }
                (_, false) => self.filter_residuals(operator, goal, self.steps == first_step),
            }
            let precision = if exact { Precision::Double } else { Precision::Single };
            let (gram, product_error) = self.basis.extend(operator, precision);
            let preference = if preconditioned { 0.0 } else { self.convergence.preference() };
            // Under a preconditioner the Ritz steps are most of the work, the more so with many columns.
            let unguarded = if preconditioned { UNGUARDED.max(self.count) } else { UNGUARDED };
            let guards = if self.steps < unguarded { 0 } else { self.count };
            let ritz = ritz::rayleigh_ritz(&gram, [self.count, guards], preference)?;
            let residual = self.basis.rotate(&ritz);
            self.convergence.record(ritz, product_error, residual);
            self.refresh_if_drifted(operator, goal.tolerance);
            self.steps += 1;
            let (error, at_floor) = self.convergence.error(preconditioned);
            goal.error = error;
            let tolerance = goal.tolerance * self.last_gain();
            let converged = match self.steps {
                1 => !preconditioned && !at_floor && error <= tolerance.min(FIRST_STEP_ERROR),
                // It takes two steps to tell how fast they shrink.
                _ => self.streak != 1 && (error <= tolerance || (at_floor && was_at_floor)),
            };
            // Only a step taken at the floor shows how large an error that leaves.
            was_at_floor |= at_floor;
            if goal.count_product().is_break() || converged || goal.products >= goal.pause {
                return Some(converged);
            }
        }
    }

    fn last_step(&self) -> Option<(f64, f64)> {
        self.convergence.power_step(self.unseen_gain)
    }

    fn last_gain(&self) -> f64 {
        self.last_step().map_or(1.0, |(_, gain)| gain)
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
        // The errors of all columns count, and the weakest has grown less than the mean.
        let (tolerance, unseen_gain) = (goal.tolerance / self.count as f64, self.unseen_gain);
        // Random columns may all turn towards one eigenvector.
        let limit =
            if self.count > 1 && self.moments.is_none() { MAX_SPREAD } else { f64::INFINITY };
        // The residual over the gap overstates the angle by `distance / (distance − 1)`.
        let gain = &|distance: f64| {
            let overstated = (distance / (distance - 1.0)).min(2.0);
            (overstated / (tolerance * distance.min(unseen_gain))).min(limit)
        };
        let known = (operator.size(), self.moments);
        let mut bulk = None;
        self.filter_input(operator, &mut |terms| {
            let tick = &mut || goal.count_product();
            bulk = Some(chebyshev::filter_start(terms, known, gain, most, tick));
        });
        self.convergence.bulk = bulk;
        if self.count > 1 && !self.basis.orthonormalise_input() {
            vector::fill_random(0, self.basis.input());
        }
    }

    fn filter_input(
        &mut self,
        operator: &mut dyn Operator<T>,
        work: &mut dyn FnMut(&mut dyn Terms),
    ) {
        // A narrow gap calls for exact Ritz values, but no polynomial is sharp enough to see it.
        let precision = match self.exact {
            false => Precision::Half,
            true if self.convergence.was_misled() => Precision::Double,
            true => Precision::Single,
        };
        let (columns, memory) = (self.count, &mut self.memory);
        Recurrence { operator, precision, columns, memory }.run(self.basis.input(), work);
    }

    /// A run's `first` polynomial is often its last, so it may have any degree.
    fn filter_residuals(
        &mut self,
        operator: &mut dyn Operator<T>,
        goal: &mut Goal<'_>,
        first: bool,
    ) {
        if self.convergence.bulk.is_none() {
            let mut random = vec![T::ZERO; operator.size()];
            vector::fill_random(1, &mut random);
            let (precision, memory) = (Precision::Half, &mut self.memory);
            Recurrence { operator, precision, columns: 1, memory }.run(&mut random, &mut |terms| {
                self.convergence.bulk = Some(Bulk::probe(terms, None).0)
            });
        }
        let plan = self.convergence.polynomial(
            goal.tolerance * self.last_gain(),
            self.products + goal.products,
            !first,
            self.max_degree,
        );
        let mut skewed = self.basis.is_skewed();
        if let Some((damped, degree @ 2..)) = plan {
            let degree = degree.min(goal.spare_products() + 1);
            let values = &self.convergence.values;
            let values: Vec<f64> =
                values.iter().flat_map(|&value| repeat_n(value, T::PARTS)).collect();
            self.filter_input(operator, &mut |terms| {
                let tick = &mut || goal.count_product();
                chebyshev::filter_residuals(terms, &values, damped, degree, tick);
            });
            skewed = true;
        }
        if skewed {
            self.basis.orthonormalise_input();
        }
    }
}
