//! Finding and leaving out grossly wrong measurements.

mod ballot;
mod baseline;
mod coherence;
mod cut;
mod cycles;
mod deletion;
mod edges;
mod election;
mod exchange;
mod finite;
mod fit;
mod gaps;
mod graduated;
mod hypothesis;
mod partial;
mod review;
mod rivals;
mod screen;
mod search;
mod snooping;
mod spot_check;
mod support;
mod tails;
mod task;
mod trend;
mod uneven;

use std::sync::OnceLock;

use synch_traits::{
    Assignment, Attempt, CompactGroup, Error, Estimate, Estimator, Measurements, Run, Status,
};

use edges::Standing;
pub(crate) use edges::unsolvable;
use task::Task;

use crate::review::Review;

/// Runs another estimator on the edges that agree with each other, and names the rest in
/// [`Estimate::rejected`].
///
/// Each edge is judged by what it misses the fit to the others by, against a noise level that the
/// data show, so no threshold has to be given. Noise with heavy tails gets
/// [new weights](Estimate::reweighting). The cost and the certificate of the result speak of the
/// kept edges only. Where the data leave the answer open, the status is [`Status::Unsettled`] or
/// some nodes are [unsupported](Estimate::unsupported).
///
/// On clean data it adds one factorisation of the scalar Laplacian, or a few passes over the edges.
/// A search takes some tens of those.
///
/// Baarda, "A testing procedure for use in geodetic networks" (1968).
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
    insists: bool,
    known: Vec<(Standing, Vec<bool>)>,
    name: OnceLock<String>,
}

impl<E> RejectOutliers<E> {
    /// Rejects whatever lies beyond the noise, however little. On clean data that can be a few
    /// edges in a thousand.
    pub fn always(inner: E) -> Self {
        Self { insists: true, ..Self::auto(inner) }
    }

    /// Returns the result of `inner` on all edges, unless noise cannot explain them.
    pub fn auto(inner: E) -> Self {
        Self { inner, insists: false, known: Vec::new(), name: OnceLock::new() }
    }

    /// Marks, with one flag for each edge, those that are never rejected.
    pub fn certain(self, edges: Vec<bool>) -> Self {
        self.marking(Standing::Certain, edges)
    }

    /// Marks the edges that are rejected only where no loop closure explains the conflict.
    pub fn odometry(self, edges: Vec<bool>) -> Self {
        self.marking(Standing::Odometry, edges)
    }

    /// Marks the edges that are kept where the data cannot tell which of two is wrong.
    pub fn favoured(self, edges: Vec<bool>) -> Self {
        self.marking(Standing::Favoured, edges)
    }

    fn marking(mut self, standing: Standing, edges: Vec<bool>) -> Self {
        self.known.push((standing, edges));
        self
    }

    /// Runs the inner estimator on the edges that the `review` of its `first` attempt keeps. Also
    /// says whether that found a deeper minimum than the one in which the edges were judged.
    fn refit<G: CompactGroup>(
        &self,
        data: &Measurements<G>,
        run: Run<'_, G>,
        first: Attempt<G>,
        review: Review<G::Scalar>,
    ) -> Result<(Estimate<G>, bool), Error>
    where
        E: Estimator<G>,
    {
        let Review { blocks, rejected, reweighting, unsupported, unsettled } = review;
        let mut estimate = first.estimate;
        let mut was_misled = false;
        if !rejected.is_empty() || reweighting.is_some() || !first.is_final {
            estimate.rejected.extend(rejected);
            estimate.reweighting = reweighting;
            let kept = estimate.kept(data)?;
            let start = Assignment::rounded(data.group().clone(), blocks)?;
            let refitted = self.inner.estimate_with(&kept, run.start_at(&start))?;
            was_misled = !first.is_final && is_deeper(&kept, &refitted, &start)?;
            let earlier = std::mem::replace(&mut estimate, refitted);
            estimate.rejected.extend(earlier.rejected);
            estimate.rejected.sort_unstable();
            estimate.reweighting = estimate.reweighting.or(earlier.reweighting);
        }
        estimate.unsupported = unsupported;
        if unsettled {
            estimate.status = estimate.status.max(Status::Unsettled);
        }
        Ok((estimate, was_misled))
    }

    fn standings(&self, edges: usize) -> Result<Vec<Standing>, Error> {
        let mut standings = vec![Standing::Ordinary; edges];
        for (standing, marks) in &self.known {
            Error::check_size("marks of edges", marks.len(), edges)?;
            for (highest, _) in standings.iter_mut().zip(marks).filter(|(_, marked)| **marked) {
                *highest = (*highest).max(*standing);
            }
        }
        Ok(standings)
    }
}

impl<G: CompactGroup, E: Estimator<G>> Estimator<G> for RejectOutliers<E> {
    fn name(&self) -> &str {
        let mode = if self.insists { "reject" } else { "auto" };
        self.name.get_or_init(|| format!("{}+{mode}", self.inner.name()))
    }

    fn estimate(&self, data: &Measurements<G>) -> Result<Estimate<G>, Error> {
        self.estimate_with(data, Run::new())
    }

    fn estimate_with(&self, data: &Measurements<G>, run: Run<'_, G>) -> Result<Estimate<G>, Error> {
        let standings = self.standings(data.edges().len())?;
        if data.group().degrees_of_freedom() > 0 && data.is_partial() {
            let (first, review) = partial::review(&self.inner, data, &standings, run)?;
            return Ok(self.refit(data, run, first, review)?.0);
        }
        let first = self.inner.first_attempt(data, run)?;
        data.check(&first.estimate.assignment)?;
        let task = Task::new(data.group(), &standings, self.insists, run.observer);
        let review = task.review(data, &first.estimate.assignment)?;
        let (estimate, was_misled) = self.refit(data, run, first, review)?;
        if !was_misled {
            return Ok(estimate);
        }
        let review = task.review(data, &estimate.assignment)?;
        let estimate = Estimate::new(estimate.assignment, data)?;
        Ok(self.refit(data, run, Attempt { estimate, is_final: false }, review)?.0)
    }
}

/// Whether `estimate` costs less than `start`, and lies too far from it to be in the same minimum.
fn is_deeper<G: CompactGroup>(
    data: &Measurements<G>,
    estimate: &Estimate<G>,
    start: &Assignment<G>,
) -> Result<bool, Error> {
    /// A mean squared distance of some degrees.
    const FAR: f64 = 0.01;
    Ok(estimate.assignment.loss(start)? > FAR && estimate.cost < data.cost(start)?)
}
