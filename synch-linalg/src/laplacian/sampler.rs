//! The part of the diagonal that is found from random samples.

use super::batch::{Batch, LANES, mixed, overlaps, squared_distances};
use super::factor::GroundedFactor;
use super::operator::Laplacian;
use crate::cholesky::Elimination;
use crate::{Topology, block, parallel, route, vector};

/// Samples between two looks at the error.
pub(super) const ROUND: usize = 2 * LANES;
/// The energy of a sample's error, which bounds each entry's squared error over its variance.
const SAMPLE_TOLERANCE: f64 = 1e-3;
/// The relative energy of the error in the slow modes. What they miss is sampled.
const MODE_TOLERANCE: f64 = 1e-8;
/// The relative energy of the row sums' error.
const ROW_SUM_TOLERANCE: f64 = 1e-16;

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

/// Sums over samples, less their parts along a few slow modes, such as a cluster swinging about
/// the fixed nodes. Those parts would need many samples, and their variance is known exactly.
pub(super) struct Sampler<'a> {
    laplacian: Laplacian<'a>,
    /// Of about `L`. Where products suit the graph, `chains` preconditions instead.
    approximate: Option<GroundedFactor>,
    /// Of `M`.
    chains: GroundedFactor,
    row_sums: Vec<f64>,
    /// `H`, with `HᵀLH = I`.
    modes: Batch,
    /// `LH`.
    mode_forces: Batch,
    /// The part of the diagonal that needs no samples.
    known: Vec<f64>,
    squares: Vec<f64>,
    pub samples: usize,
    tolerance: f64,
}

impl<'a> Sampler<'a> {
    pub(super) fn new(graph: &Topology, laplacian: Laplacian<'a>) -> Option<Self> {
        let by_products = route::probe_for_products(graph, Some(laplacian.weights)).is_some();
        let chains = factorise_chains(graph, laplacian)?;
        let approximate = if by_products {
            None
        } else {
            let (weights, leaks) = laplacian.grounded(|_, _| true);
            Some(GroundedFactor::approximate(graph, &weights, leaks)?)
        };
        let preconditioner = approximate.as_ref().unwrap_or(&chains);
        let row_sums = laplacian
            .solve(&|x| preconditioner.solve(x), laplacian.free_ones(), &|size| {
                ROW_SUM_TOLERANCE * size
            })?
            .0;
        let row_sums = row_sums.into_flattened();
        // Under `M` a residual understates the error by up to `‖L⁻¹M‖`, as it does for the whole graph
        // swinging about the fixed nodes.
        let understated =
            || vector::largest(&row_sums) * vector::largest(&graph.sum_at_nodes(laplacian.weights));
        let tolerance = SAMPLE_TOLERANCE / if by_products { understated() } else { 1.0 };

        // Two solves leave little but the slowest modes.
        let sample = laplacian
            .solve(&|x| preconditioner.solve(x), laplacian.random_forces(u64::MAX), &|_| tolerance)?
            .0;
        let mut modes =
            laplacian.solve(&|x| preconditioner.solve(x), sample, &|size| MODE_TOLERANCE * size)?.0;
        let mode_forces = laplacian.orthonormalise(&mut modes)?;

        let mut known = chains.inverse_diagonal()?;
        let mut local = mode_forces.clone();
        chains.solve(&mut local);
        block::add_scaled(1.0, &squared_distances(&modes, &local), &mut known);
        laplacian.clear_fixed(&mut known, 0.0);
        let squares = vec![0.0; known.len()];
        Some(Self {
            laplacian,
            approximate,
            chains,
            row_sums,
            modes,
            mode_forces,
            known,
            squares,
            samples: 0,
            tolerance,
        })
    }

    /// Draws a round of batches side by side, and returns the number of products that they took.
    pub(super) fn add_round(&mut self) -> Option<usize> {
        let seeds = (self.samples..self.samples + ROUND).step_by(LANES);
        let mut total = 0;
        for batch in parallel::map(seeds, |seed| self.batch(seed as u64)) {
            let (squares, products) = batch?;
            block::add_scaled(1.0, &squares, &mut self.squares);
            total += products;
        }
        self.samples += ROUND;
        Some(total)
    }

    /// Each node's sum of squares over one batch, and the number of products.
    fn batch(&self, seed: u64) -> Option<(Vec<f64>, usize)> {
        let mut forces = self.laplacian.random_forces(seed);
        let along_modes = overlaps(&self.modes, &forces);
        for (force, modes) in forces.iter_mut().zip(&self.mode_forces) {
            block::add_scaled(-1.0, &mixed(modes, &along_modes), force);
        }
        let preconditioner = self.approximate.as_ref().unwrap_or(&self.chains);
        let (x, products) =
            self.laplacian
                .solve(&|x| preconditioner.solve(x), forces.clone(), &|_| self.tolerance)?;
        // M⁻¹Nx = x − M⁻¹Lx.
        self.chains.solve(&mut forces);
        Some((squared_distances(&x, &forces), products))
    }

    pub(super) fn estimate(&self) -> InverseDiagonal {
        let samples = self.samples as f64;
        let parts = || self.known.iter().zip(self.squares.iter().map(|sum| sum / samples));
        let share = parts().map(|(known, sampled)| sampled / (known + sampled)).fold(0.0, f64::max);
        InverseDiagonal {
            diagonal: parts().map(|(known, sampled)| known + sampled).collect(),
            row_sums: self.row_sums.clone(),
            sampling_error: share * (2.0 / samples).sqrt(),
        }
    }
}

/// Factorises the diagonal and the edges between nodes that have at most two.
fn factorise_chains(graph: &Topology, laplacian: Laplacian<'_>) -> Option<GroundedFactor> {
    let degrees = graph.degrees();
    let (weights, leaks) = laplacian.grounded(|i, j| degrees[i].max(degrees[j]) <= 2);
    let in_chains = laplacian.ends.iter().zip(weights).filter(|&(_, weight)| weight > 0.0);
    let (ends, weights): (Vec<[u32; 2]>, Vec<f64>) = in_chains.unzip();
    GroundedFactor::exact(&Elimination::new(graph.nodes(), &ends)?, &weights, &leaks)
}
