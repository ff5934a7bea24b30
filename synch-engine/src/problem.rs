//! One connected problem during one run.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use synch_linalg::{BlockMatrix, Field, Route, vector};
use synch_traits::{AnyGroup, CompactGroup, Error, Observer, Step};

use crate::unitaries::unitaries;

/// A connected problem of at least two nodes, whose group is no product of others.
pub struct Problem<'a, T: Field> {
    /// The group.
    pub group: AnyGroup<T>,
    /// The measurements `X`, with the largest weight one.
    pub matrix: Arc<BlockMatrix<T>>,
    reporter: Reporter<'a>,
    /// What one stage learns of the graph spares the next from learning it again.
    lesson: Arc<AtomicU8>,
}

/// What a run has learnt of the route, in the order that it can be learnt.
#[derive(Clone, Copy)]
enum Lesson {
    NoiseIsToBlame = 1,
    ProductsFailed,
    ApproximationFailed,
}

/// Passes steps to the observer, with costs in the caller's terms.
#[derive(Clone, Copy)]
pub(crate) struct Reporter<'a> {
    pub observer: Option<&'a dyn Observer>,
    pub component: usize,
    pub cost_scale: f64,
    pub cost_offset: f64,
}

impl<'a, T: Field> Problem<'a, T> {
    pub(crate) fn new(
        group: AnyGroup<T>,
        matrix: Arc<BlockMatrix<T>>,
        reporter: Reporter<'a>,
    ) -> Self {
        Self { group, matrix, reporter, lesson: Arc::default() }
    }

    /// A connected matrix as a problem over all unitary matrices, by itself.
    pub fn of_matrix(matrix: Arc<BlockMatrix<T>>, observer: Option<&'a dyn Observer>) -> Self {
        let reporter = Reporter { observer, component: 0, cost_scale: 1.0, cost_offset: 0.0 };
        Self::new(unitaries(matrix.dim()), matrix, reporter)
    }

    /// Other measurements in the same group, under the same observer.
    pub fn with_matrix(&self, matrix: BlockMatrix<T>) -> Self {
        Self::new(self.group.clone(), Arc::new(matrix), self.reporter)
    }

    /// A matrix on the same graph, as a problem over all unitary matrices of its size.
    pub fn over_unitaries<F: Field>(&self, matrix: Arc<BlockMatrix<F>>) -> Problem<'a, F> {
        let group = unitaries(matrix.dim());
        Problem { group, matrix, reporter: self.reporter, lesson: self.lesson.clone() }
    }

    /// Whether the group has no smooth steps.
    pub fn is_finite(&self) -> bool {
        self.group.degrees_of_freedom() == 0
    }

    /// Rounds blocks onto the group, on several threads if there are many.
    pub fn round(&self, blocks: &mut [T]) {
        self.group.round_in_parallel(blocks);
    }

    /// The cost of an assignment's blocks.
    pub fn cost(&self, blocks: &[T]) -> f64 {
        self.matrix.misfit(self.matrix.dim(), blocks)
    }

    /// `X·Z`, in double precision.
    pub fn image(&self, blocks: &[T]) -> Vec<T> {
        let mut image = vec![T::ZERO; blocks.len()];
        self.matrix.multiply(self.matrix.dim(), blocks, &mut image);
        image
    }

    /// `D`, each node's weighted degree on the scale of the measurements.
    pub fn strengths(&self) -> impl Iterator<Item = f64> {
        let scale = self.matrix.block_scale();
        self.matrix.degrees().iter().map(move |degree| degree * scale)
    }

    /// `tr D`: the scale against which changes in cost are small or large.
    pub fn total_strength(&self) -> f64 {
        self.matrix.total_degree() * self.matrix.block_scale() * self.matrix.dim() as f64
    }

    /// Divides each node's share of `x` by its strength.
    pub fn divide_by_strengths(&self, x: &mut [f64]) {
        let scale = self.matrix.block_scale();
        vector::scale_shares(self.matrix.degrees(), |degree| (degree * scale).recip(), x);
    }

    /// The route that iterations are on.
    pub fn route(&self) -> Route {
        match self.knows(Lesson::ProductsFailed) {
            false => self.matrix.first_route(),
            true if self.knows(Lesson::ApproximationFailed) => Route::ExactFactor,
            true => self.matrix.factorised_route(),
        }
    }

    /// The iterations after which to [`reconsider`](Self::reconsider), if the route may yet change.
    pub fn patience(&self) -> Option<usize> {
        let tuning = self.matrix.tuning();
        let is_settled = tuning.route.is_some() || self.knows(Lesson::NoiseIsToBlame);
        (self.route() == Route::Products && !is_settled).then_some(tuning.patience)
    }

    /// Settles the route once products have been slow at a point whose `fit` is `tr(YᴴXY)`. A factor
    /// undoes the graph's own ill conditioning, and none of what heavy noise adds.
    pub fn reconsider(&self, fit: f64) {
        if fit > self.matrix.tuning().poor_fit * self.total_strength()
            || !self.matrix.graph().is_shallow()
        {
            self.escalate();
        } else {
            self.learn(Lesson::NoiseIsToBlame);
        }
    }

    /// Gives up products for a factor, for the rest of the run.
    pub fn escalate(&self) {
        self.learn(Lesson::ProductsFailed);
    }

    /// Gives up an approximate factor for an exact one, if that costs less than these `iterations`
    /// have. Says whether it did.
    pub fn take_exact_factor(&self, iterations: usize) -> bool {
        let is_due =
            self.route() == Route::ApproximateFactor && self.matrix.is_exact_factor_due(iterations);
        if is_due {
            self.learn(Lesson::ApproximationFailed);
        }
        is_due
    }

    fn knows(&self, lesson: Lesson) -> bool {
        self.lesson.load(Relaxed) >= lesson as u8
    }

    fn learn(&self, lesson: Lesson) {
        self.lesson.fetch_max(lesson as u8, Relaxed);
    }

    /// Whether anyone is listening, so that a cost is worth working out.
    pub fn is_observed(&self) -> bool {
        self.reporter.observer.is_some()
    }

    /// Reports a step, and gives [`Error::Cancelled`] if the observer asks to stop.
    pub fn report(
        &self,
        stage: &'static str,
        iteration: usize,
        cost: Option<f64>,
        residual: f64,
    ) -> Result<(), Error> {
        let Reporter { observer, component, cost_scale, cost_offset } = self.reporter;
        let cost = cost.map(|cost| cost * cost_scale + cost_offset);
        Step { stage, component, iteration, cost, residual }.report_to(observer)
    }

    /// Runs a search whose steps are reported, turning a request to stop into the error.
    pub fn watch<R>(
        &self,
        stage: &'static str,
        search: impl FnOnce(&mut dyn FnMut(usize, f64) -> ControlFlow<()>) -> R,
    ) -> Result<R, Error> {
        let mut reported = Ok(());
        let result = search(&mut |iteration, residual| {
            reported = self.report(stage, iteration, None, residual);
            if reported.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        reported.map(|()| result)
    }
}
