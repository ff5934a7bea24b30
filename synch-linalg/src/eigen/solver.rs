//! The iteration: directions, a product, and a Ritz step.

use std::iter::repeat_n;
use std::ops::ControlFlow;

use super::basis::Basis;
use super::chebyshev::{self, Bulk};
use super::convergence::Convergence;
use super::operator::{Eigenspace, Moments, Operator};
use super::terms::{Recurrence, Terms};
use super::{ritz, whole};
use crate::{Field, Precision, Scratch, Tuning, vector};

/// Ritz steps that keep no vectors beyond the wanted ones. A clear gap seldom takes more.
const UNGUARDED: usize = 3;
/// Ritz steps after which the values are near enough to judge a preconditioner by.
const SETTLED: usize = 4;
/// A first step can only guess the gap. So small a residual bears the guess out, unless the start
/// was invariant by chance.
const FIRST_STEP_ERROR: f64 = 1e-5;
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
        let error = iteration.error;
        let mut goal = Goal {
            tolerance,
            pause: pause.min(max_iterations),
            max_iterations,
            observe,
            products: 0,
            error,
            stopped: false,
        };
        let converged = iteration.run(operator, &mut goal)?;
        (iteration.error, iteration.products) = (goal.error, iteration.products + goal.products);
        let values = iteration.convergence.values.clone();
        let step = iteration.last_step();
        let lengths =
            values.iter().map(|value| step.map_or(0.0, |(shift, _)| 1.0 / (value - shift)));
        Some(Eigenspace {
            vectors: iteration.basis.vectors(&lengths.collect::<Vec<_>>()),
            values,
            iterations: goal.products,
            error: goal.error / iteration.last_gain(),
            seen_error: goal.error,
            gap: iteration.convergence.gap(),
            norm: iteration.convergence.norm,
            converged,
        })
    }
}

/// One call's goal, and how far it has come.
struct Goal<'a> {
    tolerance: f64,
    pause: usize,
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
    rough_start: bool,
    moments: Option<Moments>,
    max_degree: usize,
    /// The most that a last step is counted on for.
    unseen_gain: f64,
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
    fn new(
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
            let precision = if exact {
                Precision::Double
            } else {
                self.convergence.precision_for(goal.tolerance)
            };
            let (gram, product_error) = self.basis.extend(operator, precision);
            let preference = if preconditioned { 0.0 } else { self.convergence.preference() };
            let guards = if self.steps < UNGUARDED { 0 } else { self.count };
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
        // The residual over the gap overstates the angle by `distance / (distance − 1)`.
        let gain = &|distance: f64| {
            let overstated = (distance / (distance - 1.0)).min(2.0);
            overstated / (tolerance * distance.min(unseen_gain))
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
