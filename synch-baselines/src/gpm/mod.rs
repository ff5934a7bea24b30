//! The generalised power method.

mod iterate;
mod stopping;

use synch_engine::{Outcome, Problem, Solver};
use synch_linalg::Field;
use synch_spectral::precise_start;
use synch_traits::{Error, Stage, Status};

use self::iterate::Iterate;
use self::stopping::PowerStopping;
use crate::iterative::iterative_estimator;

/// The generalised power method: repeats `Z ← project((X + αD) Z)`, from the spectral
/// estimate by default.
///
/// Converges in a few steps on well-connected graphs and crawls on thin ones, where
/// [`Mle`](crate::Mle) is the better choice. Each step costs one product with `X`. `D` is the
/// weighted degree on the scale of the measurements, and `α` doubles from 0.1 whenever the cost
/// rises. The best iterate is returned, and an observer gets each one's cost.
///
/// Boumal, "Nonconvex phase synchronization" (2016).
///
/// ```
/// use synch_baselines::{Gpm, RandomStart};
/// use synch_groups::Phase;
/// use synch_traits::{Estimator, Measurements, c64};
///
/// let [a, b, c] = [0.3, 0.4, 0.7].map(c64::cis);
/// let triangle = Measurements::new(Phase, 3, vec![[0, 1], [1, 2], [0, 2]], vec![a, b, c])?;
/// assert!(Gpm::new().start_with(RandomStart::new(1)).estimate(&triangle)?.cost < 1e-14);
/// # Ok::<(), synch_traits::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Gpm {
    tolerance: f64,
    max_iterations: usize,
}

impl Gpm {
    /// The method with its default settings.
    pub fn new() -> Self {
        Self { tolerance: 1e-8, max_iterations: 1000 }
    }

    /// The estimated relative distance to the fixed point at which to stop; 1e-8 by default.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// The most steps; 1000 by default.
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations, ..self }
    }
}

iterative_estimator!(Gpm, "gpm");

impl Solver for Gpm {
    fn solve<T: Field>(
        &self,
        problem: &Problem<T>,
        start: Option<Vec<T>>,
    ) -> Result<Outcome<T>, Error> {
        let start = start.map_or_else(|| precise_start(problem), Ok)?;
        let mut z = Iterate::new(problem, &start);
        let mut stopping = PowerStopping::new(self.tolerance);
        let mut status = None;
        let mut iterations = 0;
        while status.is_none() && iterations < self.max_iterations {
            let step = z.power_step(self.tolerance);
            status = stopping.status(&mut z, step);
            iterations += 1;
            problem.report("gpm", iterations, z.observed_cost, stopping.distance)?;
        }
        let (blocks, cost) = z.into_best();
        Ok(Outcome {
            status: status.unwrap_or(Status::IterationLimit),
            iterations,
            residual: stopping.distance,
            ..Outcome::new(blocks, cost, Stage::PowerSteps)
        })
    }
}
