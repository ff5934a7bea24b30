//! Moves of whole clusters: what neither a smooth step nor a single node can do.

use std::sync::Arc;

use synch_linalg::block::{self, at};
use synch_linalg::{BlockMatrix, Components, Field, Graph, residuals, vector};
use synch_traits::engine::Part;

use crate::shift::shifted;

/// Residuals past this multiple of the median cut the graph into clusters.
const CUT_IN_MEDIANS: f64 = 4.0;

/// Clusters that fit well within themselves, and the problem of aligning them with each other.
pub(crate) struct Clusters<T: Field> {
    members: Components,
    /// One node per cluster.
    pub between: Part<T>,
}

impl<T: Field> Clusters<T> {
    /// `None` if the edges that fit `blocks` hold the graph together.
    pub(crate) fn find(part: &Part<T>, blocks: &[T]) -> Option<Self> {
        let (matrix, d, ends) = (&part.matrix, part.matrix.dim(), part.matrix.graph().ends());
        let sizes = residuals(d, ends, matrix.blocks(), blocks);
        let median = *sizes.clone().select_nth_unstable_by(sizes.len() / 2, f64::total_cmp).1;
        let cut = (CUT_IN_MEDIANS * median).max(1e-6);
        let fitting = ends.iter().zip(&sizes).filter(|&(_, &size)| size <= cut);
        let members = Components::new(matrix.nodes(), fitting.map(|(&ends, _)| ends));
        if members.count() == 1 {
            return None;
        }
        let (mut links, mut ratios, mut weights) = (Vec::new(), Vec::new(), Vec::new());
        let [mut half, mut ratio] = [(); 2].map(|()| vec![T::ZERO; d * d]);
        for (edge, &ends) in ends.iter().enumerate() {
            let link = ends.map(|node| members.labels()[node as usize]);
            if link[0] != link[1] {
                let [from, to] = ends.map(|node| at(blocks, d * d, node as usize));
                block::adjoint_mul([d; 3], from, at(matrix.blocks(), d * d, edge), &mut half);
                block::mul([d; 3], &half, to, &mut ratio);
                links.push(link);
                ratios.extend_from_slice(&ratio);
                weights.push(matrix.weights().map_or(1.0, |all| all[edge]));
            }
        }
        let (largest_weight, largest_entry) = (vector::largest(&weights), vector::largest(&ratios));
        weights.iter_mut().for_each(|weight| *weight /= largest_weight);
        let graph = Arc::new(Graph::new(members.count(), links.into()));
        let matrix = BlockMatrix::new(graph, d, ratios.into(), Some(weights.into()), largest_entry);
        Some(Self { members, between: Part { group: part.group.clone(), matrix } })
    }

    /// Each node's block times its cluster's element among `shifts`.
    pub(crate) fn moved(&self, blocks: &[T], shifts: &[T]) -> Vec<T> {
        shifted(self.between.matrix.dim(), blocks, &self.members, shifts)
    }
}
