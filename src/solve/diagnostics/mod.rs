//! What the graph and the residuals say about a result.

mod convention;
mod forest;
mod noise;

use synch_io::{AngleUnit, Dataset};
use synch_linalg::{block, vector};
use synch_traits::{CompactGroup, Error, Field, Observer};

use super::{Data, Fit, SolveError};
use forest::Forest;

/// How many of the worst edges are listed.
const WORST_EDGES: usize = 10;

/// The share of the best possible alignment that a fit must miss to count as poor.
const POOR_FIT: f64 = 0.1;

/// How many edges stand for all, where an estimate is enough.
const SAMPLED_EDGES: usize = 1024;

/// The residuals, and the edges that deserve a look among those that were kept.
#[derive(Clone, Debug, PartialEq)]
pub struct Inspection {
    /// The [residual](super::Solution::residuals) of every edge.
    pub residuals: Vec<f64>,
    /// The edges that lie on no cycle, in increasing order. They fit whether right or wrong.
    pub bridges: Vec<usize>,
    /// The ten edges with the largest residuals, each with its residual, worst first.
    pub worst_edges: Vec<(usize, f64)>,
    /// The root mean square of the residuals.
    pub rms_residual: f64,
}

impl Inspection {
    pub(super) fn new<T: Field>(kept: &Data<T>, residuals: Vec<f64>) -> Self {
        let (mut worst_edges, mut sum, mut count) = (Vec::new(), 0.0, 0);
        let mut to_beat = 0.0;
        for (edge, ..) in kept.active_edges() {
            let residual = residuals[edge];
            (sum, count) = (sum + residual * residual, count + 1usize);
            if residual > to_beat {
                let place = worst_edges.partition_point(|&(_, other)| other >= residual);
                worst_edges.insert(place, (edge, residual));
                worst_edges.truncate(WORST_EDGES);
                to_beat = worst_edges.get(WORST_EDGES - 1).map_or(0.0, |&(_, least)| least);
            }
        }
        let rms_residual = (sum / count.max(1) as f64).sqrt();
        Self { residuals, bridges: Forest::new(kept).bridges, worst_edges, rms_residual }
    }
}

/// The reasons not to trust a result, in plain words. Each check has a cheap way out for good data.
pub(super) fn doubts<T: Field>(
    dataset: &Dataset,
    fit: &Fit<T>,
    observer: Option<&dyn Observer>,
) -> Result<Vec<String>, SolveError> {
    let totals = Totals::new(fit)?;
    let rival = match convention::check(dataset, &fit.data, &totals, observer)? {
        Some(rival) if rival.is_clear => return Ok(vec![rival.warning]),
        rival => rival,
    };
    let in_radians = dataset.layout.angle_unit() == Some(AngleUnit::Radians);
    if in_radians
        && dataset.angles_past_one_turn > 0
        && totals.misfit_per_cycle(&fit.data) > POOR_FIT
    {
        let doubt = "the angles fit badly as radians, and some exceed 2π; if they are degrees, name \
                     the column angle_deg";
        return Ok(vec![doubt.into()]);
    }
    if !fit.estimate.converged() || !noise::explains(fit, dataset.group(), &totals) {
        return Ok(Vec::new());
    }
    let doubt =
        "the data are too noisy to trust: pure noise on this graph would fit nearly as well";
    // A lead that is too small to cast doubt by itself may still be the cause of this one.
    Ok([doubt.into()].into_iter().chain(rival.map(|rival| rival.warning)).collect())
}

/// Sums over every active edge, rejected or not, with the weights scaled to at most one.
#[derive(Default)]
struct Totals {
    largest_weight: f64,
    edges: usize,
    /// `Σ w`.
    weight: f64,
    /// `Σ w‖X‖²`.
    size: f64,
    /// `Σ w²‖X‖²`.
    power: f64,
    /// `Σ w‖X − Z_i Z_jᴴ‖²`.
    cost: f64,
}

impl Totals {
    fn new<T: Field>(Fit { data, estimate, .. }: &Fit<T>) -> Result<Self, Error> {
        let (length, blocks) = (data.group().dim().pow(2), &data.blocks()[..]);
        let largest_weight = data.weights().map_or(1.0, |weights| block::largest_part(weights));
        let cost = if estimate.rejected.is_empty() {
            estimate.cost
        } else {
            data.cost(&estimate.assignment)?
        };
        let mut totals = Self { largest_weight, cost: cost / largest_weight, ..Self::default() };
        if data.weights().is_none() && data.self_loops() == 0 {
            let (edges, size) = (data.edges().len(), vector::dot(blocks, blocks));
            return Ok(Self { edges, weight: edges as f64, size, power: size, ..totals });
        }
        for (edge, _, weight) in data.active_edges() {
            let weight = weight / largest_weight;
            let size = weight * block::norm_squared(block::at(blocks, length, edge));
            totals.edges += 1;
            totals.weight += weight;
            totals.size += size;
            totals.power += weight * size;
        }
        Ok(totals)
    }

    /// The number of independent cycles.
    fn cycles<T: Field>(&self, data: &Data<T>) -> usize {
        self.edges + data.components().count() - data.nodes()
    }

    /// The cost as a share of that of unrelated elements, counting only the edges that close cycles.
    fn misfit_per_cycle<T: Field>(&self, data: &Data<T>) -> f64 {
        let share = self.cycles(data).max(1) as f64 / self.edges as f64;
        self.cost / (2.0 * data.group().dim() as f64 * self.weight * share)
    }
}

/// Up to about `count` edges spread evenly over the list, less those that are not active.
fn spread<T: Field>(data: &Data<T>, count: usize) -> impl Iterator<Item = usize> {
    let edges = data.edges();
    let is_active = |&edge: &usize| edges[edge][0] != edges[edge][1] && data.weight(edge) > 0.0;
    // An odd step does not lock on to files in which odometry and loop closures alternate.
    (0..edges.len()).step_by((edges.len() / count) | 1).filter(is_active)
}

/// The sum of `w·measure(edge, the element nearest its block)` over about `count` edges.
fn sum_against_nearest<T: Field>(
    data: &Data<T>,
    count: usize,
    measure: impl Fn(usize, &[T]) -> f64,
) -> f64 {
    let mut nearest: Vec<T> =
        spread(data, count).flat_map(|edge| data.block(edge)).copied().collect();
    data.group().round(&mut nearest);
    let pairs = spread(data, count).zip(nearest.chunks_exact(data.group().dim().pow(2)));
    pairs.map(|(edge, nearest)| data.weight(edge) * measure(edge, nearest)).sum()
}
