//! The maximum likelihood estimator, with its certificate.

mod search;

use synch_linalg::Field;
use synch_traits::engine::{Method, Part, Progress, Solution};
use synch_traits::{Attempt, Error, Measurements, Run};

use self::search::Search;
use crate::start::iterative_estimator;

/// The maximum likelihood estimator: minimises `Σ w‖X_jk − Z_j Z_kᴴ‖²_F` over the group, and
/// checks that the minimum is global with [`certify`](crate::certify).
///
/// The best default on any graph. It takes a few Newton steps in the Lie algebra, preconditioned
/// on a thin graph by one factorised scalar Laplacian. A finite group gets [`Gpm`](crate::Gpm) and
/// single-node moves, and on a thin graph a search that merges clusters and moves whole regions.
/// If the check fails it tries a precise spectral start, moving whole clusters, and a way out
/// through the [`Sdp`](crate::Sdp), and returns the cheapest assignment with a lower bound.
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
    certify: bool,
    /// Whether to look for a better minimum where the first has no proof.
    persists: bool,
}

impl Mle {
    /// The method with its default settings.
    pub fn new() -> Self {
        Self { tolerance: 1e-9, max_iterations: 300, certify: true, persists: true }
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
        Self { certify: false, ..self }
    }
}

iterative_estimator!(
    Mle,
    "mle",
    fn first_attempt(&self, data: &Measurements<G>, run: Run<'_, G>) -> Result<Attempt<G>, Error> {
        // In a finite group the search for a better minimum is what overcomes outliers.
        let persists = !self.certify || data.group().degrees_of_freedom() == 0;
        let estimate = Self { persists, ..*self }.estimate_with(data, run)?;
        Ok(Attempt { is_final: persists || estimate.certificate.is_some(), estimate })
    }
);

impl Method for Mle {
    fn solve<T: Field>(
        &self,
        part: &Part<T>,
        start: Option<Vec<T>>,
        progress: Progress<'_>,
    ) -> Result<Solution<T>, Error> {
        Search::new(self, part, progress).run(start)
    }
}
