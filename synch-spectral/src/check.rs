//! Whether eigenvectors can be trusted, whatever found them.

use synch_engine::{Algebra, has_loose_cluster};
use synch_linalg::block::{self, at};
use synch_linalg::eigen::ROUNDING_FLOOR;
use synch_linalg::{Buffer, Field, Route, tall, vector};
use synch_traits::Status;

use crate::search::Eigenvectors;

/// By how much the true residual may exceed the one that the eigensolver saw.
const RESIDUAL_ALLOWANCE: f64 = 4.0;
/// A turn of whole regions counts from this angle, however little noise there is. A smaller one may
/// be rounding in the check itself.
const LEAST_TURN: f64 = 1e-4;
/// From this angle, about five degrees, it counts however much noise there is.
const PLAIN_TURN: f64 = 0.07;
/// The step jumps this many times more across a seam than across a typical edge.
const SEAM_IN_JUMPS: f64 = 4.0;
/// From this angle of noise, the data are far from agreeing.
const HEAVY_NOISE: f64 = 0.3;

impl<T: Field> Eigenvectors<'_, T> {
    /// `X` times the blocks, in double precision.
    pub(crate) fn image(&self) -> Buffer<T> {
        let mut image = Buffer::zeros(self.blocks().len());
        self.problem.matrix.multiply(self.space.values.len(), self.blocks(), &mut image);
        image
    }

    /// The verdict, from their [`image`](Self::image).
    pub(crate) fn status(&self, image: Buffer<T>) -> Status {
        if !self.space.converged {
            Status::IterationLimit
        } else if self.projected(image).is_none() {
            Status::Stalled
        } else if self.has_vanishing_blocks() || self.has_seam() {
            Status::Localised
        } else {
            Status::Converged
        }
    }

    /// `VᴴAV`, if `‖AV − V(VᴴAV)‖` is below the tolerance times the gap, which by the sin θ theorem
    /// bounds the angle to the eigenspace, or else no more than rounding leaves.
    pub(crate) fn projected(&self, image: Buffer<T>) -> Option<Vec<T>> {
        let space = &self.space;
        let mut residual = self.matrix.product_from(&space.vectors, image);
        let projected = tall::split(space.values.len(), &space.vectors, &mut residual);
        let allowed = (self.tolerance * space.gap).max(1e3 * ROUNDING_FLOOR * space.norm);
        (vector::dot(&residual, &residual).sqrt() <= RESIDUAL_ALLOWANCE * allowed)
            .then_some(projected)
    }

    /// Whether some blocks are too small to outweigh the error in them. Rounding alone mixes in the
    /// next eigenvector by the precision over the gap, and that one is large where these are small.
    fn has_vanishing_blocks(&self) -> bool {
        let space = &self.space;
        let mixed_in = f64::EPSILON * space.norm / space.gap / (self.blocks().len() as f64).sqrt();
        // Frustrated data can tie, and then any of the tied eigenvectors is an answer.
        let may_tie = self.noise > HEAVY_NOISE;
        space.error.max(f64::EPSILON) > self.harmless_error
            || (!may_tie && mixed_in * self.sensitivity.typical > self.noise.max(LEAST_TURN))
    }

    /// Whether the rounded blocks leave whole regions turned against each other.
    ///
    /// Noise gives each of several loosely joined clusters its own top eigenvalues. The top `d` of
    /// all may then come from different clusters, and exact eigenvectors round to wrong elements.
    /// One Gauss–Newton step shows that: it is large, and jumps across the edges between them.
    fn has_seam(&self) -> bool {
        let problem = self.problem;
        let matrix = &problem.matrix;
        let is_suspect = self.space.gap < matrix.tuning().factor_reach * self.space.norm
            && self.stretch() > self.noise.min(HEAVY_NOISE);
        if problem.is_finite()
            || matrix.is_partial()
            || (problem.route() == Route::Products && !is_suspect)
        {
            return false;
        }
        problem.escalate();
        let mut elements = self.blocks().to_vec();
        problem.round(&mut elements);
        if has_loose_cluster(problem, &elements) {
            return true;
        }
        let image = problem.image(&elements);
        let algebra = Algebra::new(problem);
        let step = algebra.gauss_newton_step(&elements, &image);
        // Noise adds to the size of the measurements, and not to their pull.
        let gain = problem.total_strength() / vector::dot(&elements, &image);
        let squared_jumps = matrix.graph().ends().iter().map(|ends| {
            let [from, to] = ends.map(|node| at(&step, algebra.freedom, node as usize));
            gain * gain * block::distance_squared(from, to) / matrix.dim() as f64
        });
        let (sum, largest) =
            squared_jumps.fold((0.0, 0.0), |(sum, largest), jump| (sum + jump, jump.max(largest)));
        let typical_jump = (sum / matrix.graph().ends().len() as f64).sqrt();
        let turn = gain * algebra.distance(&step);
        let harmless = self.noise.clamp(LEAST_TURN, PLAIN_TURN);
        turn > harmless
            && largest.sqrt() > 2.0 * harmless
            && largest.sqrt() > SEAM_IN_JUMPS * typical_jump
            && turn > typical_jump
    }

    /// The mean squared distance of some blocks from multiples of unitary matrices.
    fn stretch(&self) -> f64 {
        const SAMPLED_NODES: usize = 256;
        let d = self.problem.matrix.dim();
        let blocks = self
            .blocks()
            .chunks_exact(d * d)
            .step_by(self.problem.matrix.nodes().div_ceil(SAMPLED_NODES));
        let count = blocks.len() as f64;
        let mut gram = vec![T::ZERO; d * d];
        let stretch = |entries: &[T]| {
            block::adjoint_mul([d; 3], entries, entries, &mut gram);
            d as f64 * block::norm_squared(&gram) / block::trace(d, &gram).powi(2) - 1.0
        };
        blocks.map(stretch).sum::<f64>() / count
    }
}
