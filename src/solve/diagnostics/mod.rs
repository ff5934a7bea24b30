//! What the graph and the residuals say about a result.

mod convention;
mod forest;
mod noise;

use synch_io::{AngleUnit, Dataset};
use synch_linalg::block;
use synch_traits::{CompactGroup, Error, Field, Observer};

use super::{Data, Fit, SolveError};
use forest::Forest;

/// How many of the worst edges are listed.
const WORST_EDGES: usize = 10;

/// The share of the best possible alignment that a fit must miss to count as poor.
const POOR_FIT: f64 = 0.1;

/// The edges that deserve a look, among those that were kept.
#[derive(Clone, Debug, PartialEq)]
pub struct Inspection {
    /// The edges that lie on no cycle, in increasing order. They fit whether right or wrong.
    pub bridges: Vec<usize>,
    /// The ten edges with the largest residuals, each with its residual, worst first.
    pub worst_edges: Vec<(usize, f64)>,
    /// The root mean square of the residuals.
    pub rms_residual: f64,
}

impl Inspection {
    pub(super) fn new<T: Field>(kept: &Data<T>, residuals: &[f64]) -> Self {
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
        Self { bridges: Forest::new(kept).bridges, worst_edges, rms_residual }
    }
}

/// The reasons not to trust a result, in plain words. Each check has a cheap way out for good data.
pub(super) fn doubts<T: Field>(
    dataset: &Dataset,
    fit: &Fit<T>,
    observer: Option<&dyn Observer>,
) -> Result<Vec<String>, SolveError> {
    let totals = Totals::new(fit)?;
    if let Some(doubt) = convention::check(dataset, &fit.data, &totals, observer)? {
        return Ok(vec![doubt]);
    }
    let in_radians = dataset.layout.angle_unit() == Some(AngleUnit::Radians);
    if in_radians
        && dataset.angles_past_one_turn > 0
        && totals.misfit_per_cycle(&fit.data) > POOR_FIT
    {
        let doubt = "the angles fit badly as radians, and some exceed 2π; if they are degrees, name \
                     the column angle_deg";
        return Ok(vec![doubt.into()]);
    }
    let too_noisy = fit.estimate.converged() && noise::explains_the_fit(&fit.data, &totals);
    let doubt =
        "the data are too noisy to say anything: pure noise on this graph would fit about as well";
    Ok(too_noisy.then(|| doubt.into()).into_iter().collect())
}

/// Sums over every active edge, rejected or not, with the weights scaled to at most one.
struct Totals {
    largest_weight: f64,
    edges: usize,
    /// `Σ w`.
    weight: f64,
    /// `Σ w²‖X‖²`.
    power: f64,
    /// `Σ w‖X − Z_i Z_jᴴ‖²`.
    cost: f64,
    /// `Σ w Re tr(Xᴴ Z_i Z_jᴴ)`.
    alignment: f64,
}

impl Totals {
    fn new<T: Field>(Fit { data, estimate, .. }: &Fit<T>) -> Result<Self, Error> {
        let largest_weight = data.weights().map_or(1.0, |weights| block::largest_part(weights));
        let (d, blocks) = (data.group().dim(), &data.blocks()[..]);
        let (mut edges, mut weight, mut size, mut power) = (0, 0.0, 0.0, 0.0);
        for (edge, _, own) in data.active_edges() {
            let (own, norm) =
                (own / largest_weight, block::norm_squared(block::at(blocks, d * d, edge)));
            (edges, weight) = (edges + 1, weight + own);
            (size, power) = (size + own * norm, power + own * own * norm);
        }
        let cost = if estimate.rejected.is_empty() {
            estimate.cost
        } else {
            data.cost(&estimate.assignment)?
        };
        let cost = cost / largest_weight;
        let alignment = (size + weight * d as f64 - cost) / 2.0;
        Ok(Self { largest_weight, edges, weight, power, cost, alignment })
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

/// The weighted mean of `measure(X, nearest element to X)` over about `count` edges.
fn mean_against_nearest<T: Field>(
    data: &Data<T>,
    count: usize,
    measure: fn(&[T], &[T]) -> f64,
) -> f64 {
    let edges: Vec<_> = spread(data, count).collect();
    let mut nearest: Vec<T> = edges.iter().flat_map(|&edge| data.block(edge)).copied().collect();
    data.group().round(&mut nearest);
    let pairs = edges.iter().zip(nearest.chunks_exact(data.group().dim().pow(2)));
    let sum: f64 =
        pairs.map(|(&edge, nearest)| data.weight(edge) * measure(data.block(edge), nearest)).sum();
    sum / edges.iter().map(|&edge| data.weight(edge)).sum::<f64>()
}
