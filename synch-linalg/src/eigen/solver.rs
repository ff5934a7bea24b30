//! The iteration: directions, a product, and a Ritz step.

use std::ops::ControlFlow;

use super::basis::Basis;
use super::chebyshev::{Bulk, Recurrence};
use super::progress::{MAX_SPREAD, Progress};
use super::{Eigenspace, Operator, ritz, whole};
use crate::{Buffer, Field, Precision, vector};

/// Operators up to this size are decomposed whole.
const DENSE_SIZE: usize = 24;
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
    /// A search for `count` vectors, from `start` as in a [`Search`](super::Search).
    pub fn new(operator: &dyn Operator<T>, count: usize, start: Option<&[T]>) -> Self {
        let (size, count) = (operator.size(), count.min(operator.size()));
        let iterative = size > DENSE_SIZE.max(4 * count) && count > 0;
        let start = start.filter(|start| start.len() == size * count);
        Self { count, iteration: iterative.then(|| Iteration::new(operator, count, start)) }
    }

    /// Goes on to `tolerance`, in about `max_iterations` more products at most. See
    /// [`top_eigenspace`](super::top_eigenspace).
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
        let mut run =
            Run { tolerance, max_iterations, observe, products: 0, error, stopped: false };
        let converged = iteration.run(operator, &mut run)?;
        (iteration.error, iteration.products) = (run.error, iteration.products + run.products);
        Some(Eigenspace {
            values: iteration.progress.values.clone(),
            vectors: iteration.basis.vectors(),
            iterations: run.products,
            error: run.error,
            converged,
        })
    }
}

/// One call's goal, and how far it has come.
struct Run<'a> {
    tolerance: f64,
    max_iterations: usize,
    observe: &'a mut dyn FnMut(usize, f64) -> ControlFlow<()>,
    products: usize,
    error: f64,
    stopped: bool,
}

impl Run<'_> {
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
    progress: Progress,
    random_start: bool,
    /// Whether rough products have been given up.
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
    fn new(operator: &dyn Operator<T>, count: usize, start: Option<&[T]>) -> Self {
        let mut basis = Basis::new(operator.size(), count);
        match start {
            Some(start) => basis.input().0.copy_from_slice(start),
            None => vector::fill_random(0, basis.input().0),
        }
        let progress = Progress::new(operator.scale());
        Self {
            count,
            basis,
            progress,
            random_start: start.is_none(),
            exact: false,
            steps: 0,
            streak: 0,
            error: 1.0,
            products: 0,
            spares: [None, None],
        }
    }

    /// Says whether it converged.
    fn run(&mut self, operator: &mut dyn Operator<T>, run: &mut Run<'_>) -> Option<bool> {
        self.refresh_if_drifted(operator, run.tolerance);
        let (first_step, mut was_at_floor) = (self.steps.max(1), false);
        loop {
            let known =
                if self.steps < SETTLED { f64::INFINITY } else { self.progress.last_wanted() };
            let pole = operator.pole(known);
            let preconditioned = pole.is_some();
            self.streak = if preconditioned && self.steps > 0 { self.streak + 1 } else { 0 };
            self.exact |= self.progress.has_outgrown_roughness();
            // The small gap that calls for a preconditioner is lost in rough products.
            let exact = self.exact || preconditioned;
            if exact && self.progress.is_rough() {
                self.basis.forget_last_step();
                self.progress.refreshed(self.basis.refresh(operator));
                self.progress.leave_roughness();
            }
            match (self.steps, preconditioned) {
                (0, false) if self.random_start => self.filter_start(operator, run),
                (0, _) => {}
                (_, true) => {
                    operator.precondition(self.count, self.basis.input().0);
                    self.basis.orthonormalise_input();
                }
                (_, false) => self.filter_residuals(operator, run, self.steps == first_step),
            }
            let precision = if exact { Precision::Double } else { Precision::Single };
            let (gram, roughness) = self.basis.extend(operator, precision);
            let preference = if preconditioned { 0.0 } else { self.progress.preference() };
            let ritz = ritz::rayleigh_ritz(&gram, self.count, preference)?;
            let residual = self.basis.rotate(&ritz);
            self.progress.record(ritz, roughness, residual);
            self.refresh_if_drifted(operator, run.tolerance);
            self.steps += 1;
            let (error, at_floor) = self.progress.error(pole);
            run.error = error;
            let converged = match self.steps {
                1 => !preconditioned && !at_floor && error <= run.tolerance.min(FIRST_STEP_ERROR),
                // It takes two steps to tell how fast they shrink.
                _ => self.streak != 1 && (error <= run.tolerance || (at_floor && was_at_floor)),
            };
            // Only a step taken at the floor shows how large an error that leaves.
            was_at_floor |= at_floor;
            if run.count_product().is_break() || converged || run.products >= run.max_iterations {
                return Some(converged);
            }
        }
    }

    fn refresh_if_drifted(&mut self, operator: &mut dyn Operator<T>, tolerance: f64) {
        if self.progress.has_drifted(tolerance) {
            self.progress.refreshed(self.basis.refresh(operator));
        }
    }

    fn filter_start(&mut self, operator: &mut dyn Operator<T>, run: &mut Run<'_>) {
        let most = run.spare_products();
        if most == 0 {
            return;
        }
        let gain =
            (1.5 / run.tolerance).min(if self.count == 1 { f64::INFINITY } else { MAX_SPREAD });
        let ((x, image), tick) = (self.basis.input(), &mut || run.count_product());
        let (columns, spares) = (self.count, &mut self.spares);
        let precision = if self.exact { Precision::Double } else { Precision::Half };
        let recurrence = Recurrence { operator, precision, columns, image, spares, tick };
        self.progress.bulk = Some(recurrence.filter_start(x, gain, most));
        if self.count > 1 && !self.basis.orthonormalise_input() {
            vector::fill_random(0, self.basis.input().0);
        }
    }

    /// A run's `first` polynomial is often its last, so it may have any degree.
    fn filter_residuals(&mut self, operator: &mut dyn Operator<T>, run: &mut Run<'_>, first: bool) {
        self.progress.bulk.get_or_insert_with(|| Bulk::probe(operator));
        let plan = self.progress.polynomial(run.tolerance, self.products + run.products, !first);
        let mut skewed = self.basis.is_skewed();
        if let Some((damped, degree @ 2..)) = plan {
            let degree = degree.min(run.spare_products() + 1);
            let ((residuals, image), tick) = (self.basis.input(), &mut || run.count_product());
            let (columns, spares) = (self.count, &mut self.spares);
            let precision = if self.exact { Precision::Double } else { Precision::Half };
            let recurrence = Recurrence { operator, precision, columns, image, spares, tick };
            recurrence.filter_residuals(residuals, &self.progress.values, damped, degree);
            skewed = true;
        }
        if skewed {
            self.basis.orthonormalise_input();
        }
    }
}
