//! Outliers, judged on the whole pose.

mod copies;
mod cut;
mod exchange;
mod explanations;
mod judge;
mod search;
mod sizes;

use synch_traits::{AnyGroup, Error, Estimate, Measurements, Observer, Status};

use self::copies::copies;
use self::search::{Finding, FirstOpinion, search};
use super::graph::PoseGraph;
use super::motion::in_dimension;
use super::set::Held;
use super::truss::{Placement, Truss};

type Rotations = Estimate<AnyGroup<f64>>;
type RotationEstimator<'a> = dyn Fn(&Measurements<AnyGroup<f64>>) -> Result<Rotations, Error> + 'a;

/// What is known of the edges beforehand, with one flag for each.
#[derive(Clone, Copy, Debug, Default)]
pub struct Marks<'a> {
    /// Those that are never rejected.
    pub certain: Option<&'a [bool]>,
    /// Those that are rejected only where many loop closures speak against them.
    pub odometry: Option<&'a [bool]>,
}

impl PoseGraph {
    /// An estimate of the rotations that also rejects the edges whose positions are plainly wrong.
    ///
    /// `rotations` estimates those alone, and rejects what they show. If the positions cast doubt on
    /// its choice, the edges are judged on the whole pose, and it runs again on those that pass.
    pub fn without_outliers(
        &self,
        marks: Marks<'_>,
        rotations: &RotationEstimator<'_>,
        observer: Option<&dyn Observer>,
    ) -> Result<Rotations, Error> {
        let data = self.rotations();
        for flags in [marks.certain, marks.odometry].into_iter().flatten() {
            Error::check_size("marks of edges", flags.len(), data.edges().len())?;
        }
        let mut estimate = rotations(data)?;
        let finding = in_dimension!(self.dim() => review(self, &estimate, marks, observer))?;
        let Some(Finding { rejected, is_open }) = finding else { return Ok(estimate) };
        if rejected != estimate.rejected || !(is_open || estimate.converged()) {
            estimate = rotations(&data.without_edges(&rejected)?)?;
            estimate.rejected.extend(rejected);
            estimate.rejected.sort_unstable();
        }
        if is_open {
            estimate.status = estimate.status.max(Status::Unsettled);
        }
        Ok(estimate)
    }
}

/// The finding, by the graph's own numbers for its edges.
fn review<const D: usize, const A: usize, const K: usize>(
    graph: &PoseGraph,
    rotations: &Rotations,
    marks: Marks<'_>,
    observer: Option<&dyn Observer>,
) -> Result<Option<Finding>, Error> {
    let mut truss = Truss::<D>::new(graph, &[])?;
    let copies = copies(&truss);
    if !copies.is_empty() {
        truss = Truss::new(
            &graph.without(&Vec::from_iter(copies.iter().map(|&[copy, _]| copy)))?,
            &[],
        )?;
    }
    let poses = Placement::new(graph, &rotations.assignment, &Held::none(D))?.poses;
    let is_marked =
        |flags: Option<&[bool]>, edge: u32| flags.is_some_and(|flags| flags[edge as usize]);
    let price = |edge: u32| match (is_marked(marks.certain, edge), is_marked(marks.odometry, edge))
    {
        (true, _) => f64::INFINITY,
        (_, true) => exchange::ODOMETRY_PRICE,
        _ => 1.0,
    };
    let prices: Vec<f64> = truss.bars.iter().map(|bar| price(bar.edge)).collect();
    let kept = truss
        .bars
        .iter()
        .map(|bar| rotations.rejected.binary_search(&(bar.edge as usize)).is_err())
        .collect();
    let first = FirstOpinion {
        poses,
        kept,
        is_open: rotations.status == Status::Unsettled || !rotations.unsupported.is_empty(),
    };
    let Some(mut finding) = search::<D, A, K>(&mut truss, first, &prices, observer)? else {
        return Ok(None);
    };
    finding.rejected.iter_mut().for_each(|bar| *bar = truss.bars[*bar].edge as usize);
    let follow = copies.iter().filter(|&&[copy, original]| {
        price(copy as u32).is_finite() && finding.rejected.binary_search(&original).is_ok()
    });
    let followers: Vec<usize> = follow.map(|&[copy, _]| copy).collect();
    finding.rejected.extend(followers);
    finding.rejected.sort_unstable();
    Ok(Some(finding))
}
