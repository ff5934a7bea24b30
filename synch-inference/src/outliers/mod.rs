//! Finding and leaving out grossly wrong measurements.

mod residuals;
mod screen;
mod search;
mod votes;

use std::sync::OnceLock;

use synch_traits::{CompactGroup, Error, Estimate, Estimator, Measurements, Run};

use screen::{Screened, screen};
use search::Search;

/// Runs another estimator on the edges that agree with each other, and names the rest in
/// [`Estimate::rejected`].
///
/// It reweights the least-squares solution by the Geman–McClure loss at a shrinking scale, lets
/// each badly placed node follow its neighbours' votes, and then alternates least squares with
/// cutting off residuals that lie beyond the noise. No threshold has to be given. The cost, the
/// certificate and the components of the result speak of the kept edges only.
///
/// Rejecting costs some tens of products with the measurements on a well-connected graph, and
/// some tens of weighted solves on a thin one.
///
/// Yang, Antonante, Tzoumas and Carlone, "Graduated non-convexity for robust spatial perception"
/// (2020).
///
/// ```
/// use synch_baselines::Mle;
/// use synch_groups::Phase;
/// use synch_inference::RejectOutliers;
/// use synch_traits::{Estimator, Measurements, c64};
///
/// let pairs: Vec<_> = (0..8).flat_map(|j| (0..j).map(move |i| [i, j])).collect();
/// let mut ratios = vec![c64::ONE; pairs.len()];
/// ratios[5] = c64::cis(2.0);
/// let data = Measurements::new(Phase, 8, pairs, ratios)?;
/// assert_eq!(RejectOutliers::auto(Mle::new()).estimate(&data)?.rejected, [5]);
/// # Ok::<(), synch_traits::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct RejectOutliers<E> {
    inner: E,
    only_if_gross: bool,
    name: OnceLock<String>,
}

impl<E> RejectOutliers<E> {
    /// Always searches for outliers. On clean data it trims a few edges in a thousand.
    pub fn always(inner: E) -> Self {
        Self { inner, only_if_gross: false, name: OnceLock::new() }
    }

    /// Returns the result of `inner` on all edges, unless its residuals show gross outliers.
    /// For a finite group they never do, since least squares is then a vote already.
    pub fn auto(inner: E) -> Self {
        Self { only_if_gross: true, ..Self::always(inner) }
    }
}

impl<G: CompactGroup, E: Estimator<G>> Estimator<G> for RejectOutliers<E> {
    fn name(&self) -> &str {
        let mode = if self.only_if_gross { "auto" } else { "reject" };
        self.name.get_or_init(|| format!("{}+{mode}", self.inner.name()))
    }

    fn estimate(&self, data: &Measurements<G>) -> Result<Estimate<G>, Error> {
        self.estimate_with(data, Run::new())
    }

    fn estimate_with(&self, data: &Measurements<G>, run: Run<'_, G>) -> Result<Estimate<G>, Error> {
        let start = match self.only_if_gross.then(|| screen(&self.inner, data, run)).transpose()? {
            Some(Screened::Clean(estimate)) => return Ok(estimate),
            Some(Screened::Gross(assignment)) => Some(assignment),
            None => None,
        };
        let start = start.as_ref().or(run.start);
        let found = Search::new(data, Run { start, ..run })?.finish()?;
        let mut estimate =
            self.inner.estimate_with(&found.kept, run.start_at(&found.assignment))?;
        estimate.rejected.extend(found.rejected);
        estimate.rejected.sort_unstable();
        Ok(estimate)
    }
}
