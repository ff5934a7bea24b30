//! The maximum likelihood estimator, with its certificate.

mod descent;
mod search;

use synch_engine::{Outcome, Problem, Solver};
use synch_linalg::Field;
use synch_traits::{Attempt, Error, Measurements, Run, Stage};

use self::search::{Effort, MleSearch};
use crate::iterative::iterative_estimator;
use crate::newton::Limits;

/// The maximum likelihood estimator: minimises `Σ w‖X_jk − Z_j Z_kᴴ‖²_F` over the group, and
/// checks that the minimum is global with [`certify`](crate::certify).
///
/// The best default on any graph. It takes a few Newton steps in the Lie algebra, preconditioned
/// where the graph needs it by a factor of the scalar Laplacian. A finite group gets [`Gpm`](crate::Gpm) and
/// single-node moves, and on a thin graph a search that merges clusters and moves whole regions.
/// If the check fails it descends again from the start that each later [`Stage`] gives, and returns
/// the cheapest assignment with a lower bound.
///
/// Rosen, Carlone, Bandeira and Leonard, "SE-Sync" (2019).
///
/// ```
/// use synch_baselines::Mle;
/// use synch_groups::Phase;
/// use synch_traits::{Estimator, Measurements, c64};
///
/// // The angles fail to close by 0.3, and the optimum spreads that evenly.
/// let [a, b, c] = [0.3, 0.4, 1.0].map(c64::cis);
/// let triangle = Measurements::new(Phase, 3, vec![[0, 1], [1, 2], [0, 2]], vec![a, b, c])?;
/// let estimate = Mle::new().estimate(&triangle)?;
/// assert_eq!(estimate.certified(), Some(true));
/// assert!((estimate.cost - 6.0 * (1.0 - 0.1f64.cos())).abs() < 1e-12);
/// # Ok::<(), synch_traits::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Mle {
    tolerance: f64,
    max_iterations: usize,
    patience: usize,
    effort: Effort,
}

impl Mle {
    /// The method with its default settings.
    pub fn new() -> Self {
        Self {
            tolerance: 1e-9,
            max_iterations: 300,
            patience: usize::MAX,
            effort: Effort::Certified,
        }
    }

    /// The relative distance to the minimum at which to stop; 1e-9 by default. The certificate
    /// needs about 1e-8.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// The most Newton or power steps in one descent; 300 by default.
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations, ..self }
    }

    /// Leaves the minimum unchecked. For a continuous group it is the first one reached; a finite
    /// group still gets its search among regions.
    pub fn without_certificate(self) -> Self {
        Self { effort: Effort::Unchecked, ..self }
    }

    /// One descent, with the certificate if it holds there, and no search or bound if it does not.
    pub fn without_search(self) -> Self {
        Self { effort: Effort::FirstDescent, ..self }
    }

    /// One unchecked descent from the quickest start, for a result that is itself only a start.
    pub fn rough(self) -> Self {
        Self { effort: Effort::Rough, ..self }
    }
}

iterative_estimator!(
    Mle,
    "mle",
    fn first_attempt(&self, data: &Measurements<G>, run: Run<'_, G>) -> Result<Attempt<G>, Error> {
        // In a finite group the search for a better minimum is what overcomes outliers.
        let persists = matches!(self.effort, Effort::Unchecked | Effort::Rough)
            || data.group().degrees_of_freedom() == 0;
        // Clean data take fewer products. Outliers can take hundreds, for digits that go with them.
        let brief = Self { patience: data.tuning().patience, ..self.without_search() };
        let estimate = if persists { self } else { &brief }.estimate_with(data, run)?;
        Ok(Attempt { is_final: persists || estimate.certificate.is_some(), estimate })
    }
);

impl Solver for Mle {
    fn solve<T: Field>(
        &self,
        problem: &Problem<T>,
        start: Option<Vec<T>>,
    ) -> Result<Outcome<T>, Error> {
        let limits =
            Limits { patience: self.patience, ..Limits::new(self.tolerance, self.max_iterations) };
        let mut search = MleSearch::first_descent(problem, start, limits, self.effort)?;
        for stage in
            [Stage::SpectralRestart, Stage::RegionMoves, Stage::ClusterMoves, Stage::Relaxation]
        {
            if search.is_over() {
                break;
            }
            let start = match stage {
                Stage::SpectralRestart => search.spectral_estimate()?,
                Stage::RegionMoves => search.moved_regions()?,
                Stage::ClusterMoves => search.moved_clusters(&self.without_certificate())?,
                Stage::Relaxation => search.rounded_relaxation()?,
                _ => None,
            };
            if let Some(start) = start {
                search.descend_from(start, stage)?;
            }
        }
        search.finish()
    }
}
