//! What the two kinds of low precision storage are built from.

use crate::{Topology, vectorised};

/// The edge arrays, with complex entries as pairs of reals.
#[derive(Clone, Copy)]
pub(super) struct Entries<'a> {
    pub graph: &'a Topology,
    pub dim: usize,
    pub parts: usize,
    pub blocks: &'a [f64],
    pub weights: Option<&'a [f64]>,
    /// Brings the entries into the range of single precision.
    pub factor: f64,
}

impl Entries<'_> {
    #[inline(always)]
    pub(super) fn factor(&self, edge: usize) -> f64 {
        self.weights.map_or(self.factor, |weights| self.factor * weights[edge])
    }

    /// Threads worth using to build the copy, which is the same for any number.
    pub(super) fn builders(&self) -> usize {
        rayon::current_num_threads().min(self.blocks.len() >> 15).clamp(1, 8)
    }
}

/// `total += other`.
pub(super) fn add_into(other: &[f32], total: &mut [f32]) {
    vectorised!(total.iter_mut().zip(other).for_each(|(total, other)| *total += other));
}
