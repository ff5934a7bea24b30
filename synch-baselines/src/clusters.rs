//! Moves of whole clusters: what neither a smooth step nor a single node can do.

use std::sync::Arc;

use synch_linalg::block::{self, at};
use synch_linalg::{BlockMatrix, Components, Field, Graph, residuals, vector, with_size};
use synch_traits::engine::Part;

/// Residuals past this multiple of the median cut the graph into clusters.
const CUT_IN_MEDIANS: f64 = 4.0;

/// Clusters of nodes that move as one, and the problem of aligning them with each other.
pub(crate) struct Clusters<T: Field> {
    members: Components,
    /// One node per cluster, whose element shifts the cluster. Its cost is that of the shifted
    /// assignment, up to a constant and a factor.
    pub between: Part<T>,
}

impl<T: Field> Clusters<T> {
    /// The clusters that the edges which fit `blocks` hold together; `None` if there is only one.
    pub(crate) fn find(part: &Part<T>, blocks: &[T]) -> Option<Self> {
        let (matrix, d, ends) = (&part.matrix, part.matrix.dim(), part.matrix.graph().ends());
        let sizes = residuals(d, ends, matrix.blocks(), blocks);
        let median = *sizes.clone().select_nth_unstable_by(sizes.len() / 2, f64::total_cmp).1;
        let cut = (CUT_IN_MEDIANS * median).max(1e-6);
        let fitting = ends.iter().zip(&sizes).filter(|&(_, &size)| size <= cut);
        Self::new(part, blocks, Components::new(matrix.nodes(), fitting.map(|(&ends, _)| ends)))
    }

    /// Holds each of `members` in the shape that it has in `blocks`; `None` if there is only one.
    /// All the edges between two clusters become one, their weighted mean.
    pub(crate) fn new(part: &Part<T>, blocks: &[T], members: Components) -> Option<Self> {
        if members.count() == 1 {
            return None;
        }
        let crossing = crossing_edges(part.matrix.graph(), &members);
        let (mut links, mut means, mut weights) = (Vec::new(), Vec::new(), Vec::new());
        let d = part.matrix.dim();
        let mut half = vec![T::ZERO; d * d];
        with_size!(d => for parallel in crossing.chunk_by(|a, b| a.0 == b.0) {
            let link = parallel[0].0;
            let weight = |edge: u32| part.matrix.weights().map_or(1.0, |all| all[edge as usize]);
            let total: f64 = parallel.iter().map(|&(_, edge)| weight(edge)).sum();
            means.resize(means.len() + d * d, T::ZERO);
            let mean = block::at_mut(&mut means, d * d, links.len());
            for &(_, edge) in parallel {
                let ends = part.matrix.graph().ends()[edge as usize].map(|end| end as usize);
                let [from, to] = ends.map(|end| at(blocks, d * d, end));
                block::mul_rows([d; 3], at(part.matrix.blocks(), d * d, edge as usize), to, &mut half);
                // An edge against the link's direction gives its adjoint.
                let forwards = members.labels()[ends[0]] == link[0];
                let [left, right] = if forwards { [from, &half] } else { [&half, from] };
                let share = weight(edge) / total;
                block::add_product([d; 3], |i, k| left[k * d + i].conjugate() * share, right, mean);
            }
            links.push(link);
            weights.push(total);
        });
        let (largest_weight, largest_entry) = (vector::largest(&weights), vector::largest(&means));
        weights.iter_mut().for_each(|weight| *weight /= largest_weight);
        let graph = Arc::new(Graph::new(members.count(), links.into()));
        let matrix = BlockMatrix::new(graph, d, means.into(), Some(weights.into()), largest_entry);
        Some(Self { members, between: Part { group: part.group.clone(), matrix } })
    }

    /// Each node's block times its cluster's element among `shifts`.
    pub(crate) fn moved(&self, blocks: &[T], shifts: &[T]) -> Vec<T> {
        self.members.shifted(self.between.matrix.dim(), blocks, shifts)
    }
}

/// Each edge between two clusters, after those clusters in increasing order, and sorted by them.
fn crossing_edges(graph: &Graph, members: &Components) -> Vec<([u32; 2], u32)> {
    let links = graph.ends().iter().map(|ends| ends.map(|end| members.labels()[end as usize]));
    let mut crossing: Vec<_> =
        links.map(|[a, b]| [a.min(b), a.max(b)]).zip(0..).filter(|&([a, b], _)| a != b).collect();
    crossing.sort_by_key(|&([a, b], _)| u64::from(a) << 32 | u64::from(b));
    crossing
}
