//! Moves of whole clusters: what neither a smooth step nor a single node can do.

use std::sync::Arc;

use synch_linalg::block::{self, at};
use synch_linalg::{
    BlockMatrix, Buckets, Components, Field, Topology, residuals, vector, with_size,
};

use crate::Problem;

/// Residuals past this multiple of the median cut the graph into clusters.
const CUT_IN_MEDIANS: f64 = 4.0;

/// Clusters of nodes that move as one, and the problem of aligning them with each other.
pub struct Clusters<'a, T: Field> {
    members: Components,
    /// One node per cluster, whose element shifts the cluster. Its cost is that of the shifted
    /// assignment, up to a constant and a factor.
    pub between: Problem<'a, T>,
}

impl<'a, T: Field> Clusters<'a, T> {
    /// The clusters that the edges which fit `blocks` hold together; `None` if there is only one.
    pub fn find(problem: &Problem<'a, T>, blocks: &[T]) -> Option<Self> {
        let (matrix, d, ends) =
            (&problem.matrix, problem.matrix.dim(), problem.matrix.graph().ends());
        let sizes = residuals(d, ends, matrix.blocks(), blocks);
        let median = *sizes.clone().select_nth_unstable_by(sizes.len() / 2, f64::total_cmp).1;
        let cut = (CUT_IN_MEDIANS * median).max(1e-6);
        let fitting = ends.iter().zip(&sizes).filter(|&(_, &size)| size <= cut);
        Self::new(problem, blocks, Components::new(matrix.nodes(), fitting.map(|(&ends, _)| ends)))
    }

    /// The clusters that edges of at least this `weight` hold together; `None` if there is only one.
    pub fn held_by(problem: &Problem<'a, T>, blocks: &[T], weight: f64) -> Option<Self> {
        let matrix = &problem.matrix;
        (matrix.least_weight() < weight).then_some(())?;
        let ends = matrix.graph().ends().iter().enumerate();
        let heavy = ends.filter(|&(edge, _)| matrix.weight(edge) >= weight).map(|(_, &ends)| ends);
        Self::new(problem, blocks, Components::new(matrix.nodes(), heavy))
    }

    /// Holds each of `members` in the shape that it has in `blocks`; `None` if there is only one.
    /// All the edges between two clusters become one, their weighted mean.
    #[inline(never)]
    pub fn new(problem: &Problem<'a, T>, blocks: &[T], members: Components) -> Option<Self> {
        if members.count() == 1 {
            return None;
        }
        let crossing = crossing_edges(problem.matrix.graph(), &members);
        let (mut links, mut means, mut weights) = (Vec::new(), Vec::new(), Vec::new());
        let d = problem.matrix.dim();
        let mut half = vec![T::ZERO; d * d];
        let all_ends = problem.matrix.graph().ends();
        let measured = problem.matrix.blocks();
        with_size!(d => for parallel in crossing.chunk_by(|a, b| a.0 == b.0) {
            let link = parallel[0].0;
            let weight = |edge: u32| problem.matrix.weight(edge as usize);
            let total: f64 = parallel.iter().map(|&(_, edge)| weight(edge)).sum();
            means.resize(means.len() + d * d, T::ZERO);
            let mean = block::at_mut(&mut means, d * d, links.len());
            for &(_, edge) in parallel {
                let ends = all_ends[edge as usize].map(|end| end as usize);
                let [from, to] = ends.map(|end| at(blocks, d * d, end));
                block::mul_rows([d; 3], at(measured, d * d, edge as usize), to, &mut half);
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
        let graph =
            Arc::new(Topology::new(members.count(), links.into(), *problem.matrix.tuning()));
        let matrix = BlockMatrix::new(graph, d, means.into(), Some(weights.into()), largest_entry);
        Some(Self { members, between: problem.with_matrix(matrix) })
    }

    /// Each node's block times its cluster's element among `shifts`.
    #[inline(never)]
    pub fn moved(&self, blocks: &[T], shifts: &[T]) -> Vec<T> {
        self.members.shifted(self.between.matrix.dim(), blocks, shifts)
    }
}

/// Whether a cluster that hangs on faint edges would gain by a jump as a whole: a reflection, or a turn
/// so far that the gradient misses it. No step of single nodes makes that.
#[inline(never)]
pub fn has_loose_cluster<T: Field>(problem: &Problem<T>, elements: &[T]) -> bool {
    let faint = problem.matrix.tuning().faint_weight;
    let Some(clusters) = Clusters::held_by(problem, elements, faint) else { return false };
    let d = problem.matrix.dim();
    let pulls = clusters.between.image(&block::identities(d, clusters.members.count()));
    let mut shifts = pulls.clone();
    problem.round(&mut shifts);
    let smooth_reach = if problem.is_finite() { 0.0 } else { 1.0 };
    let is_loose = |(cluster, nodes): (usize, &Vec<u32>)| {
        let [shift, pull] = [&shifts, &pulls].map(|all| at(all, d * d, cluster));
        let fit = block::inner(shift, pull);
        let gains = fit - block::trace(d, pull) > 1e-11 * fit.abs();
        // A single node is as its block says, however noisy that is.
        nodes.len() > 1 && gains && block::trace(d, shift) < d as f64 - smooth_reach
    };
    clusters.members.members().iter().enumerate().any(is_loose)
}

/// Each edge between two clusters, after those clusters in increasing order, and sorted by them.
fn crossing_edges(graph: &Topology, members: &Components) -> Vec<([u32; 2], u32)> {
    let links = graph.ends().iter().map(|ends| ends.map(|end| members.labels()[end as usize]));
    let ordered = links.map(|[a, b]| [a.min(b), a.max(b)]).zip(0..);
    let crossing: Vec<_> = ordered.filter(|&([a, b], _)| a != b).collect();
    let sorted_by = |side: usize, crossing: Vec<([u32; 2], u32)>| {
        Buckets::new(members.count(), crossing.iter().map(|&item| (item.0[side], item)))
            .into_items()
    };
    sorted_by(0, sorted_by(1, crossing))
}
