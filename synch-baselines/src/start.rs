//! Starting points.

use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use synch_engine::{Problem, multilevel_start};
use synch_linalg::{Field, Route};
use synch_spectral::loose_start;
use synch_traits::{
    Assignment, Attempt, CompactGroup, Error, Estimate, Estimator, Measurements, Run,
};

/// An estimator that begins from another's result; made by `start_with`.
#[derive(Clone, Debug)]
pub struct Started<E, S> {
    pub(crate) estimator: E,
    pub(crate) start: S,
}

impl<G: CompactGroup, E: Estimator<G>, S: Estimator<G>> Estimator<G> for Started<E, S> {
    fn name(&self) -> &str {
        self.estimator.name()
    }

    fn estimate(&self, data: &Measurements<G>) -> Result<Estimate<G>, Error> {
        self.estimate_with(data, Run::new())
    }

    fn estimate_with(&self, data: &Measurements<G>, run: Run<'_, G>) -> Result<Estimate<G>, Error> {
        self.after_start(data, run, |run| self.estimator.estimate_with(data, run))
    }

    fn first_attempt(&self, data: &Measurements<G>, run: Run<'_, G>) -> Result<Attempt<G>, Error> {
        self.after_start(data, run, |run| self.estimator.first_attempt(data, run))
    }
}

impl<E, S> Started<E, S> {
    fn after_start<G: CompactGroup, R>(
        &self,
        data: &Measurements<G>,
        run: Run<'_, G>,
        solve: impl FnOnce(Run<'_, G>) -> Result<R, Error>,
    ) -> Result<R, Error>
    where
        S: Estimator<G>,
    {
        match run.start {
            Some(_) => solve(run),
            None => solve(run.start_at(&self.start.estimate_with(data, run)?.assignment)),
        }
    }
}

/// Independent uniform elements, whatever the measurements: a start, or a floor to compare with.
#[derive(Clone, Copy, Debug)]
pub struct RandomStart {
    seed: u64,
}

impl RandomStart {
    /// The same seed gives the same elements.
    pub fn new(seed: u64) -> Self {
        Self { seed }
    }
}

impl<G: CompactGroup> Estimator<G> for RandomStart {
    fn name(&self) -> &str {
        "random"
    }

    fn estimate(&self, data: &Measurements<G>) -> Result<Estimate<G>, Error> {
        // Far along the stream, so that a truth drawn from the same seed is not repeated.
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(self.seed);
        rng.long_jump();
        Estimate::new(Assignment::random(data.group().clone(), data.nodes(), &mut rng), data)
    }
}

/// The cheapest start that mostly leads to the optimum, and the steps of descent that it took. A
/// certificate must guard it.
pub(crate) fn quick_start<T: Field>(problem: &Problem<T>) -> Result<(Vec<T>, usize), Error> {
    let steps = if problem.is_finite() { 0 } else { problem.matrix.tuning().gauss_newton_steps };
    match problem.route() {
        Route::Products => Ok((loose_start(problem)?, 0)),
        _ => Ok((multilevel_start(problem), steps)),
    }
}
