//! The diagonal of `G = L⁻¹`, for a graph's Laplacian `L` without some fixed nodes.
//!
//! Where a sparse factor is affordable the answer is exact. Elsewhere `L = M − N`, with `M` the
//! diagonal and the graph's chains, and `diag G = diag M⁻¹ + diag M⁻¹NGNM⁻¹`. The first term is
//! exact, and the second is the variance of `M⁻¹Nx` over samples `x` of covariance `G`. It is small
//! on just those graphs that fill in, so few samples are needed. Sidén, Lindgren, Bolin and
//! Villani, "Efficient covariance approximations for large sparse precision matrices" (2018).

use super::batch::LANES;
use super::factor::GroundedFactor;
use super::operator::Laplacian;
use super::sampler::{InverseDiagonal, ROUND, Sampler};
use crate::cholesky::Elimination;
use crate::{Topology, route};

/// The multiply-adds per edge and node that sampling takes at least.
const LEAST_SAMPLING_WORK: f64 = 2000.0;
/// Multiply-adds up to which the exact answer is always taken: a complete graph of 1,000 nodes.
const ALWAYS_EXACT: f64 = 2e8;
/// The relative standard deviation, in the worst entry, at which sampling stops.
const TARGET_ERROR: f64 = 0.04;
const MOST_SAMPLES: usize = 32 * ROUND;

impl InverseDiagonal {
    /// For a connected graph with positive weights, or else all one, and at least one fixed node.
    ///
    /// `None` if memory runs out, or the weights are too far apart to solve with.
    pub fn new(graph: &Topology, weights: Option<&[f64]>, fixed: &[bool]) -> Option<Self> {
        let ones = vec![1.0; if weights.is_some() { 0 } else { graph.ends().len() }];
        let weights = weights.unwrap_or(&ones);
        let laplacian = Laplacian { nodes: graph.nodes(), ends: graph.ends(), weights, fixed };
        let items = (graph.ends().len() + 4 * graph.nodes()) as f64;
        let exact_within = |work| route::elimination_within(graph, work);
        if let Some(elimination) = exact_within(ALWAYS_EXACT.max(LEAST_SAMPLING_WORK * items)) {
            return exact(laplacian, elimination);
        }
        let mut sampler = Sampler::new(graph, laplacian)?;
        loop {
            let iterations = sampler.add_round()?;
            let result = sampler.estimate();
            if result.sampling_error <= TARGET_ERROR || sampler.samples >= MOST_SAMPLES {
                return Some(result);
            }
            let rounds = (result.sampling_error / TARGET_ERROR).powi(2);
            let work_to_come = rounds * (2 * iterations * LANES) as f64 * items;
            if sampler.samples == ROUND
                && let Some(elimination) = exact_within(work_to_come)
            {
                return exact(laplacian, elimination);
            }
        }
    }
}

fn exact(laplacian: Laplacian<'_>, elimination: &Elimination) -> Option<InverseDiagonal> {
    let (weights, leaks) = laplacian.grounded(|_, _| true);
    let factor = GroundedFactor::exact(elimination, &weights, &leaks)?;
    let mut diagonal = factor.inverse_diagonal()?;
    laplacian.clear_fixed(&mut diagonal, 0.0);
    let mut row_sums = laplacian.free_ones();
    factor.solve(&mut row_sums);
    Some(InverseDiagonal { diagonal, row_sums: row_sums.into_flattened(), sampling_error: 0.0 })
}
