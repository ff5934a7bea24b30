//! The sizes of a graph's motions, below which nothing is gross.

use crate::poses::motion::dot;
use crate::poses::truss::Truss;
use crate::quantile::quantile;

/// The noise is taken to be at least this share of a step, and this many radians.
const LEAST_NOISE: f64 = 0.003;
/// A node is at rest if none of its translations reaches this share of a step.
const REST: f64 = 0.1;

pub(super) struct Sizes {
    /// The squared length of a typical translation.
    pub step: f64,
    /// For each bar, whether it is between nodes at rest, and so far quieter than the others.
    pub at_rest: Vec<bool>,
}

impl Sizes {
    pub fn new<const D: usize>(truss: &Truss<D>) -> Self {
        let lengths = || {
            truss.bars.iter().map(|bar| dot(&bar.measured.translation, &bar.measured.translation))
        };
        // The second is for a robot that mostly stands.
        let step = quantile(0.75, lengths()).max(0.1 * quantile(0.95, lengths()));
        let mut moves = vec![false; truss.joints.len()];
        for (bar, _) in
            truss.bars.iter().zip(lengths()).filter(|(_, length)| *length >= REST * REST * step)
        {
            bar.nodes.iter().for_each(|&node| moves[node as usize] = true);
        }
        let at_rest = truss
            .bars
            .iter()
            .map(|bar| bar.nodes.iter().any(|&node| !moves[node as usize]))
            .collect();
        Self { step, at_rest }
    }

    /// The cost of the least noise in one coordinate of a rotation, and of a position.
    pub fn least_noise<const D: usize>(&self, truss: &Truss<D>) -> [f64; 2] {
        let kappa = quantile(0.5, truss.bars.iter().map(|bar| bar.kappa));
        let tau = quantile(0.5, truss.bars.iter().map(|bar| bar.tau));
        [2.0 * kappa, tau * self.step].map(|weight| LEAST_NOISE * LEAST_NOISE * weight)
    }
}
