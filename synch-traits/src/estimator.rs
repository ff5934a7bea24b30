//! The interface that all estimators share.

use std::ops::ControlFlow;

use crate::{Assignment, CompactGroup, Error, Estimate, Measurements};

/// A way to recover an assignment from measurements. Object safe.
pub trait Estimator<G: CompactGroup>: Send + Sync {
    /// A short name for tables and plots.
    fn name(&self) -> &str;

    /// Estimates one element per node.
    fn estimate(&self, data: &Measurements<G>) -> Result<Estimate<G>, Error>;

    /// Like [`estimate`](Self::estimate), from a starting point and under an observer. An
    /// estimator that has no use for them ignores them.
    fn estimate_with(
        &self,
        data: &Measurements<G>,
        _run: Run<'_, G>,
    ) -> Result<Estimate<G>, Error> {
        self.estimate(data)
    }

    /// Like [`estimate_with`](Self::estimate_with), for a caller that may yet change the edges. An
    /// estimator can stop here before work that only pays if they stay as they are.
    fn first_attempt(&self, data: &Measurements<G>, run: Run<'_, G>) -> Result<Attempt<G>, Error> {
        Ok(Attempt { estimate: self.estimate_with(data, run)?, is_final: true })
    }
}

/// The result of [`Estimator::first_attempt`].
pub struct Attempt<G: CompactGroup> {
    /// The estimate so far.
    pub estimate: Estimate<G>,
    /// Whether the estimator has nothing to add.
    pub is_final: bool,
}

macro_rules! forward {
    ($pointer:ty) => {
        impl<G: CompactGroup, E: Estimator<G> + ?Sized> Estimator<G> for $pointer {
            fn name(&self) -> &str {
                (**self).name()
            }
            fn estimate(&self, data: &Measurements<G>) -> Result<Estimate<G>, Error> {
                (**self).estimate(data)
            }
            fn estimate_with(
                &self,
                data: &Measurements<G>,
                run: Run<'_, G>,
            ) -> Result<Estimate<G>, Error> {
                (**self).estimate_with(data, run)
            }
            fn first_attempt(
                &self,
                data: &Measurements<G>,
                run: Run<'_, G>,
            ) -> Result<Attempt<G>, Error> {
                (**self).first_attempt(data, run)
            }
        }
    };
}

forward!(&E);
forward!(Box<E>);

/// The optional inputs of one run.
pub struct Run<'a, G: CompactGroup> {
    /// Where to start, in place of the estimator's own choice.
    pub start: Option<&'a Assignment<G>>,
    /// Told of every step; can cancel the run.
    pub observer: Option<&'a dyn Observer>,
}

impl<'a, G: CompactGroup> Run<'a, G> {
    /// A run with no starting point and no observer.
    pub fn new() -> Self {
        Self { start: None, observer: None }
    }

    /// Starts from `start`.
    pub fn start_at(self, start: &'a Assignment<G>) -> Self {
        Self { start: Some(start), ..self }
    }

    /// Reports every step to `observer`.
    pub fn observed_by(self, observer: &'a dyn Observer) -> Self {
        Self { observer: Some(observer), ..self }
    }

    /// Tells the observer of a step, and gives [`Error::Cancelled`] if it asks to stop.
    pub fn report(&self, step: Step) -> Result<(), Error> {
        step.report_to(self.observer)
    }
}

impl<G: CompactGroup> Default for Run<'_, G> {
    fn default() -> Self {
        Self::new()
    }
}

impl<G: CompactGroup> Clone for Run<'_, G> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<G: CompactGroup> Copy for Run<'_, G> {}

/// One iteration of an estimator.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    /// The part that is running, such as `"spectral"`, `"gpm"` or `"certificate"`.
    pub stage: &'static str,
    /// The connected component being solved.
    pub component: usize,
    /// The iteration within the stage.
    pub iteration: usize,
    /// The component's cost, in stages that know it.
    pub cost: Option<f64>,
    /// The stage's relative distance from convergence.
    pub residual: f64,
}

impl Step {
    /// Tells the observer, and gives [`Error::Cancelled`] if it asks to stop.
    pub fn report_to(self, observer: Option<&dyn Observer>) -> Result<(), Error> {
        match observer.map(|observer| observer.step(&self)) {
            Some(ControlFlow::Break(())) => Err(Error::Cancelled),
            _ => Ok(()),
        }
    }
}

/// Follows a run, for progress, a trace or cancelling. Any `Fn(&Step) -> ControlFlow<()>` is one.
pub trait Observer: Sync {
    /// Called after each step, perhaps from a worker thread. `Break` cancels the run.
    fn step(&self, step: &Step) -> ControlFlow<()>;
}

impl<F: Fn(&Step) -> ControlFlow<()> + Sync> Observer for F {
    fn step(&self, step: &Step) -> ControlFlow<()> {
        self(step)
    }
}
