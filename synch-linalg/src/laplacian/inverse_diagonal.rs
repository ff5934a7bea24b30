//! The diagonal of `G = L⁻¹`, for a graph's Laplacian `L` without some fixed nodes.
//!
//! Where a sparse factor is affordable the answer is exact. Elsewhere `L = M − N`, with `M` the
//! diagonal and the graph's chains, and `diag G = diag M⁻¹ + diag M⁻¹NGNM⁻¹`. The first term is
//! exact, and the second is the variance of `M⁻¹Nx` over samples `x` of covariance `G`. It is small
//! on just those graphs that fill in, so few samples are needed. Sidén, Lindgren, Bolin and
//! Villani, "Efficient covariance approximations for large sparse precision matrices" (2018).

use super::Laplacian;
use super::batch::LANES;
use super::sampler::{ROUND, Sampler};
use crate::{Elimination, Graph};

/// Multiply-adds up to which the exact answer is always taken: a complete graph of 1,000 nodes.
const ALWAYS_EXACT: f64 = 2e8;
/// A guess at the products that sampling needs for each level of the graph, before it is tried.
const PRODUCTS_PER_LEVEL: f64 = 200.0;
/// The relative standard deviation, in the worst entry, at which sampling stops.
const TARGET_ERROR: f64 = 0.04;
const MOST_SAMPLES: usize = 32 * ROUND;

/// Parts of the inverse of a Laplacian without the fixed nodes' rows and columns. Both are zero
/// at those nodes.
#[derive(Clone, Debug)]
pub struct InverseDiagonal {
    /// The diagonal.
    pub diagonal: Vec<f64>,
    /// The sum of each row.
    pub row_sums: Vec<f64>,
    /// The largest relative standard deviation of an entry of the diagonal: zero if it is exact.
    pub sampling_error: f64,
}

impl InverseDiagonal {
    /// For a connected graph with positive weights, or else all one, and at least one fixed node.
    ///
    /// `None` if memory runs out, or the weights are too far apart to solve with.
    pub fn new(graph: &Graph, weights: Option<&[f64]>, fixed: &[bool]) -> Option<Self> {
        let laplacian = Laplacian { graph, weights, fixed };
        let levels = graph.depth() as f64;
        let budget = ALWAYS_EXACT.max(PRODUCTS_PER_LEVEL * levels * laplacian.product_cost());
        match graph.complete_within(1, budget) {
            Some(elimination) => laplacian.exact(elimination),
            None => laplacian.sampled(),
        }
    }
}

impl Laplacian<'_> {
    fn exact(&self, elimination: &Elimination) -> Option<InverseDiagonal> {
        let factor = self.factorise(elimination, |_, _| true)?;
        let (mut diagonal, mut row_sums) = (factor.inverse_diagonal()?, self.free_ones());
        self.clear_fixed(&mut diagonal, 0.0);
        factor.solve(&mut row_sums);
        Some(InverseDiagonal { diagonal, row_sums: row_sums.into_flattened(), sampling_error: 0.0 })
    }

    fn sampled(&self) -> Option<InverseDiagonal> {
        let chains = self.graph.chains()?;
        let mut sampler = Sampler::new(*self, self.factorise_chains(&chains)?)?;
        loop {
            let products = sampler.add_round()?;
            let result = sampler.estimate();
            if result.sampling_error <= TARGET_ERROR || sampler.samples >= MOST_SAMPLES {
                return Some(result);
            }
            if sampler.samples == ROUND {
                let rounds = (result.sampling_error / TARGET_ERROR).powi(2);
                let cost = rounds * (products * LANES) as f64 * self.product_cost();
                if let Some(elimination) = self.graph.complete_within(1, cost) {
                    return self.exact(elimination);
                }
            }
        }
    }
}
