//! Elements with their residuals, and Gauss–Newton steps under any weights.

use bytemuck::{cast_slice, cast_slice_mut};
use synch_linalg::{Field, Network, block, parallel, vector, with_size};
use synch_traits::{CompactGroup, Error};

use super::edges::{Edges, unsolvable};

/// A difference below this share of its terms is rounding error.
const CANCELLED: f64 = 1e-13;
/// Steps towards one minimum, and halvings of one step.
const MAX_STEPS: usize = 30;
const MAX_HALVINGS: usize = 4;

#[derive(Clone)]
pub(super) struct Fit<T> {
    pub blocks: Vec<T>,
    /// Each edge's squared residual at unit size, less the least that any element would leave.
    pub residuals: Vec<f64>,
    /// Each edge's residual in the coordinates of the Lie algebra.
    pub tangents: Vec<f64>,
}

impl<T: Field> Fit<T> {
    pub fn new(edges: &Edges<'_, T>, blocks: Vec<T>) -> Self {
        let (d, freedom) = (edges.group.dim(), edges.freedom());
        let mut residuals = vec![0.0; edges.len()];
        let mut tangents = vec![0.0; edges.len() * freedom];
        let piece = parallel::PIECE.div_ceil(d * d);
        let pieces = residuals.chunks_mut(piece).zip(tangents.chunks_mut(piece * freedom));
        parallel::map(pieces.enumerate(), |(index, (residuals, tangents))| {
            let mut room = vec![T::ZERO; 2 * d * d];
            with_size!(d => {
                let (half, rest) = room[..2 * d * d].split_at_mut(d * d);
                let outputs = residuals.iter_mut().zip(tangents.chunks_exact_mut(freedom));
                for (edge, (residual, tangent)) in (index * piece..).zip(outputs) {
                    edges.discrepancy(d, edge, &blocks, half, rest);
                    block::shift(d, -1.0, rest);
                    let whole = block::norm_squared(rest);
                    let excess = whole - edges.off_group[edge];
                    *residual = if excess > CANCELLED * whole { excess } else { 0.0 };
                    let reals: &[f64] = cast_slice(rest);
                    for &(coordinate, place, value) in &edges.algebra {
                        tangent[coordinate] += value * reals[place];
                    }
                }
            });
        });
        Self { blocks, residuals, tangents }
    }

    /// Steps towards the least squares under the network's `weights`, until a step would gain
    /// less than the share `tolerance` of the cost.
    pub fn settle(
        &mut self,
        edges: &Edges<'_, T>,
        (network, weights): (&Network<'_>, &[f64]),
        tolerance: f64,
    ) -> Result<(), Error> {
        for _ in 0..MAX_STEPS {
            if !self.step(edges, (network, weights), tolerance)? {
                break;
            }
        }
        Ok(())
    }

    /// One step, if it would gain the share `tolerance` of the cost. The Hessian without noise is
    /// the scalar Laplacian, for each coordinate alike.
    pub fn step(
        &mut self,
        edges: &Edges<'_, T>,
        (network, weights): (&Network<'_>, &[f64]),
        tolerance: f64,
    ) -> Result<bool, Error> {
        let gradient = self.gradient(edges, weights);
        let mut step = gradient.clone();
        network.solve(edges.freedom(), &mut step).ok_or_else(unsolvable)?;
        let cost = vector::dot(weights, &self.residuals);
        if vector::dot(&gradient, &step) <= tolerance * cost {
            return Ok(false);
        }
        centre(edges.freedom(), &mut step);
        for _ in 0..=MAX_HALVINGS {
            let moved = Self::new(edges, self.moved(edges, &step));
            if vector::dot(weights, &moved.residuals) < cost {
                *self = moved;
                return Ok(true);
            }
            step.iter_mut().for_each(|entry| *entry /= 2.0);
        }
        Ok(false)
    }

    fn gradient(&self, edges: &Edges<'_, T>, weights: &[f64]) -> Vec<f64> {
        let freedom = edges.freedom();
        let mut sums = vec![0.0; edges.nodes() * freedom];
        with_size!(freedom => {
            let terms = self.tangents.chunks_exact(freedom).zip(weights);
            for (&[i, j], (tangent, &weight)) in edges.pairs.iter().zip(terms) {
                block::add_scaled(weight, tangent, block::at_mut(&mut sums, freedom, i as usize));
                block::add_scaled(-weight, tangent, block::at_mut(&mut sums, freedom, j as usize));
            }
        });
        sums
    }

    /// `project(Z_j (I + Ω_j))`, where `step` holds the coordinates of each `Ω_j`.
    fn moved(&self, edges: &Edges<'_, T>, step: &[f64]) -> Vec<T> {
        let d = edges.group.dim();
        let mut turns = block::identities::<T>(d, edges.nodes());
        for (turn, step) in turns.chunks_exact_mut(d * d).zip(step.chunks_exact(edges.freedom())) {
            let reals: &mut [f64] = cast_slice_mut(turn);
            for &(coordinate, place, value) in &edges.algebra {
                reals[place] += value * step[coordinate];
            }
        }
        let mut moved = turns.clone();
        vector::multiply_each(d, d, &self.blocks, false, &turns, &mut moved);
        edges.group.round(&mut moved);
        moved
    }
}

/// Turning all nodes alike changes no cost, and a projection distorts a short step least.
fn centre(columns: usize, step: &mut [f64]) {
    let mut mean = vec![0.0; columns];
    let share = columns as f64 / step.len() as f64;
    step.chunks_exact(columns).for_each(|row| block::add_scaled(share, row, &mut mean));
    step.chunks_exact_mut(columns).for_each(|row| block::add_scaled(-1.0, &mean, row));
}
