//! Outliers that are rare, or that a scalar fit has mostly found already.

use synch_baselines::Mle;
use synch_linalg::DisjointSets;
use synch_traits::{
    Assignment, CompactGroup, Error, Estimate, Estimator, Measurements, Observer, Run, Status,
};

use super::hearing::{Hearing, hear, noise_variance};
use crate::chance::{REACH, chi_squared, quantile, studentised};
use crate::size::squared_distance;

/// An edge is never called wrong for missing by less than this angle.
const SLIGHT_DEGREES: f64 = 1.0;
/// Where a typical edge misses by this angle, outliers cannot be told from noise.
const LOOSE_DEGREES: f64 = 20.0;
/// The chance that noise which few edges show passes the cut at one of them.
const FALSE_ALARM: f64 = 1e-4;
/// An outlier strains the edges near it, so only those within this factor of the worst go at once.
const BATCH: f64 = 3.0;
/// An edge that has been taken back this often stays out.
const CHANCES: u8 = 2;
const MAX_ROUNDS: usize = 40;

/// What is thought of an edge beforehand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Suspicion {
    /// It is never rejected.
    Certain,
    /// It starts in the fit.
    Unsuspected,
    /// It starts outside the fit.
    Suspected,
}

/// Least squares from `start` on the edges that agree with each other, each judged by its own
/// information. The result has no certificate.
pub fn exchange_outliers<G: CompactGroup>(
    data: &Measurements<G>,
    suspicions: &[Suspicion],
    start: &Assignment<G>,
    observer: Option<&dyn Observer>,
) -> Result<Estimate<G>, Error> {
    Error::check_size("marks of edges", suspicions.len(), data.edges().len())?;
    let active = || data.active_edges().map(|(edge, ..)| edge);
    let mut rejected: Vec<usize> =
        active().filter(|&edge| suspicions[edge] == Suspicion::Suspected).collect();
    let (mut estimate, mut returns) =
        (Estimate::with_cost(start.clone(), 0.0), vec![0; suspicions.len()]);
    let [floor, loose] =
        [SLIGHT_DEGREES, LOOSE_DEGREES].map(|angle| squared_distance(data.group().dim(), angle));
    for round in 0..=MAX_ROUNDS {
        let run = Run { start: Some(&estimate.assignment), observer };
        estimate = Mle::new()
            .rough()
            .tolerance(1e-7)
            .estimate_with(&data.without_edges(&rejected)?, run)?;
        estimate.rejected = rejected.clone();
        let hearings = hear(data, &rejected, &estimate.assignment)?;
        let kept = || active().filter(|edge| estimate.rejected.binary_search(edge).is_err());
        let limits = limits(
            &Vec::from_iter(kept().map(|edge| hearings[edge])),
            data.group().degrees_of_freedom(),
        );
        let guilt = |edge: usize| {
            let Hearing { cost, rank, miss, .. } = hearings[edge];
            if miss > floor && suspicions[edge] != Suspicion::Certain {
                cost / limits[rank]
            } else {
                0.0
            }
        };
        let least = (kept().map(guilt).fold(0.0, f64::max) / BATCH).max(1.0);
        let (mut guilty, innocent): (Vec<_>, Vec<_>) =
            kept().partition(|&edge| guilt(edge) > least);
        // Edges in series share their guilt, and only the last of them need go.
        let mut sets = DisjointSets::new(data.nodes());
        innocent.iter().for_each(|&edge| _ = sets.join(data.edges()[edge]));
        guilty.sort_by(|&a, &b| guilt(a).total_cmp(&guilt(b)));
        guilty.retain(|&edge| !sets.join(data.edges()[edge]));
        if guilty.is_empty() {
            for edge in rejected
                .extract_if(.., |&mut edge| guilt(edge) <= 1.0 && returns[edge] < CHANCES)
                .collect::<Vec<_>>()
            {
                returns[edge] += 1;
            }
        }
        rejected.extend(guilty);
        rejected.sort_unstable();
        if rejected == estimate.rejected || round == MAX_ROUNDS {
            let checked =
                kept().map(|edge| hearings[edge]).filter(|hearing| hearing.redundancy > 0.0);
            let is_loose =
                quantile(0.5, checked.map(|hearing| hearing.miss * hearing.redundancy)) > loose;
            if is_loose || rejected != estimate.rejected {
                estimate.status = estimate.status.max(Status::Unsettled);
            }
            break;
        }
    }
    Ok(estimate)
}

/// For each rank, the cost from which an edge is an outlier.
fn limits(kept: &[Hearing], freedom: usize) -> Vec<f64> {
    let variance = noise_variance(kept).unwrap_or(f64::INFINITY).max(f64::MIN_POSITIVE);
    // A median is worth about half as many looks as a mean.
    let known = (kept.iter().map(|hearing| hearing.redundancy * hearing.rank as f64).sum::<f64>()
        / 2.0) as usize;
    let reach = |rank: usize| {
        chi_squared(rank.max(1), REACH).max(studentised(rank.max(1), known, FALSE_ALARM))
    };
    (0..=freedom).map(|rank| variance * reach(rank)).collect()
}
