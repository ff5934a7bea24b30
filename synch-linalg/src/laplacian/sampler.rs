//! The part of the diagonal that is found from random samples.

use super::batch::{Batch, LANES, mixed, overlaps, squared_distances};
use super::{InverseDiagonal, Laplacian};
use crate::cholesky::GroundedFactor;
use crate::{block, parallel, vector};

/// Samples between two looks at the error.
pub(super) const ROUND: usize = 2 * LANES;
/// A loose bound on the squared error of a sample's entry, relative to that entry's variance.
const SAMPLE_TOLERANCE: f64 = 1e-4;
/// The squared relative error of each row sum.
const ROW_SUM_TOLERANCE: f64 = 1e-12;

/// Sums over samples, less their parts along a few slow modes, such as a cluster swinging about
/// the fixed nodes. Those parts would need many samples, and their variance is known exactly.
pub(super) struct Sampler<'a> {
    laplacian: Laplacian<'a>,
    chains: GroundedFactor<'a>,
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
    pub(super) fn new(laplacian: Laplacian<'a>, chains: GroundedFactor<'a>) -> Option<Self> {
        // This bounds M, and with the largest row sum it bounds L⁻¹M: a residual's worst effect.
        let weight = laplacian.weights.map_or(1.0, vector::largest);
        let norm = 2.0 * weight * f64::from(*laplacian.graph.degrees().iter().max()?);
        let row_sums = laplacian.solve(&chains, laplacian.free_ones(), ROW_SUM_TOLERANCE / norm)?.0;
        let row_sums = row_sums.into_flattened();
        let tolerance = SAMPLE_TOLERANCE / norm / vector::largest(&row_sums);

        let sample = laplacian.solve(&chains, laplacian.random_forces(u64::MAX), tolerance)?.0;
        let tolerance_for_modes =
            SAMPLE_TOLERANCE * vector::largest(sample.as_flattened()).powi(2) / norm;
        let mut modes = laplacian.solve(&chains, sample, tolerance_for_modes)?.0;
        let mode_forces = laplacian.orthonormalise(&mut modes)?;

        let (mut known, mut own) = (chains.inverse_diagonal()?, mode_forces.clone());
        chains.solve(&mut own);
        block::add_scaled(1.0, &squared_distances(&modes, &own), &mut known);
        laplacian.clear_fixed(&mut known, 0.0);
        let squares = vec![0.0; known.len()];
        Some(Self {
            laplacian,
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
        let (x, products) = self.laplacian.solve(&self.chains, forces.clone(), self.tolerance)?;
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
