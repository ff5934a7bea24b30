//! Approximate Cholesky: a factor of nearly linear size on any graph.
//!
//! Eliminating a node joins all its neighbours in a clique. Here a few random edges among them,
//! with the same expectation, take the clique's place. That is exact on trees and chains.
//!
//! Gao, Kyng and Spielman, "Robust and practical solution of Laplacian equations by approximate
//! elimination" (2023).

use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::factor::GroundedFactor;
use crate::{Buckets, Buffer, DisjointSets, Topology};

/// Past this degree the order of elimination no longer matters.
const HIGH_DEGREE: usize = 255;

impl GroundedFactor {
    /// About the Laplacian of these `weights`, plus `leaks` on the diagonal. `None` if some node
    /// has no path to a leak.
    pub(super) fn approximate(
        graph: &Topology,
        weights: &[f64],
        mut leaks: Vec<f64>,
    ) -> Option<Self> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        let edges = thinned(graph, weights, &mut rng);
        // Sampling each edge as two strands saves a third of the iterations on a sparse graph. On
        // others it mostly adds fill.
        let strands =
            if edges.len() < graph.tuning().least_edges_per_node * graph.nodes() { 2 } else { 1 };
        let mut remaining = Remaining::new(graph.nodes(), &edges, strands);
        let mut columns = Buckets::with_capacity(3 * edges.len());
        let mut shares = Vec::with_capacity(3 * edges.len());
        drop(edges);
        let mut order = Vec::with_capacity(graph.nodes());
        let mut pivots = Vec::with_capacity(graph.nodes());
        let mut star = Star::default();
        while let Some(node) = remaining.take_least(&mut star) {
            let pivot = leaks[node as usize] + star.tails[0];
            for &Spoke { neighbour, weight, .. } in &star.spokes {
                leaks[neighbour as usize] += weight / pivot * leaks[node as usize];
                columns.items.push(neighbour);
                shares.push(weight / pivot);
            }
            columns.close_list();
            order.push(node);
            pivots.push(pivot);
            star.sample_clique(pivot, strands, &mut rng, |ends, weight| {
                remaining.join(ends, weight, 1)
            });
            star.spokes.iter().for_each(|spoke| remaining.requeue(spoke.neighbour));
        }
        let mut step_of = vec![0; order.len()];
        (0..).zip(&order).for_each(|(step, &node)| step_of[node as usize] = step);
        columns.items.iter_mut().for_each(|node| *node = step_of[*node as usize]);
        Self { order, columns: Arc::new(columns), shares: Buffer::copy_of(&shares), pivots }
            .if_definite()
    }
}

/// A few edges per node, drawn by their share of their ends' weight and reweighted to the same
/// expectation. Where that leaves the graph apart, every edge between the parts is kept.
fn thinned(
    graph: &Topology,
    weights: &[f64],
    rng: &mut Xoshiro256PlusPlus,
) -> Vec<([u32; 2], f64)> {
    let edges =
        || graph.ends().iter().copied().zip(weights.iter().copied()).filter(|edge| edge.1 > 0.0);
    let per_node = graph.tuning().sampled_edges_per_node;
    if weights.len() as f64 <= 2.0 * per_node * graph.nodes() as f64 {
        return edges().collect();
    }
    let degrees = graph.sum_at_nodes(weights);
    let mut parts = DisjointSets::new(graph.nodes());
    let mut kept = Vec::new();
    for (ends, weight) in edges() {
        let chance = per_node * ends.map(|end| weight / degrees[end as usize]).iter().sum::<f64>();
        if rng.random::<f64>() < chance {
            kept.push((ends, weight / chance.min(1.0)));
            parts.join(ends);
        }
    }
    let parts = parts.into_components();
    let labels = parts.labels();
    kept.extend(edges().filter(|&([i, j], _)| labels[i as usize] != labels[j as usize]));
    kept
}

/// An edge, as one of its ends holds it.
#[derive(Clone, Copy)]
struct Spoke {
    neighbour: u32,
    strands: u32,
    weight: f64,
}

/// The edges of the node being eliminated.
#[derive(Default)]
struct Star {
    /// One to each neighbour, lightest first.
    spokes: Vec<Spoke>,
    /// The total weight from each spoke on.
    tails: Vec<f64>,
}

impl Star {
    fn sort(&mut self) {
        self.spokes.sort_unstable_by_key(|spoke| spoke.weight.to_bits());
        self.tails.clear();
        self.tails.resize(self.spokes.len() + 1, 0.0);
        for (place, spoke) in self.spokes.iter().enumerate().rev() {
            self.tails[place] = self.tails[place + 1] + spoke.weight;
        }
    }

    /// Joins each neighbour to a heavier one for each strand, drawn by weight, with all that the
    /// clique would carry between it and those.
    fn sample_clique(
        &self,
        pivot: f64,
        most_strands: u32,
        rng: &mut Xoshiro256PlusPlus,
        mut join: impl FnMut([u32; 2], f64),
    ) {
        for next in 1..self.spokes.len() {
            let Spoke { neighbour, strands, weight } = self.spokes[next - 1];
            let strands = f64::from(strands.min(most_strands));
            let offset = rng.random::<f64>();
            for strand in 0..strands as u32 {
                let drawn = (f64::from(strand) + offset) / strands * self.tails[next];
                let to = next + self.tails[next + 1..].partition_point(|&tail| tail > drawn);
                join(
                    [neighbour, self.spokes[to].neighbour],
                    weight / strands * (self.tails[next] / pivot),
                );
            }
        }
    }
}

/// The graph on the nodes that are not yet eliminated.
struct Remaining {
    /// Each node's edges, those to eliminated nodes among them.
    edges: Vec<Vec<Spoke>>,
    nodes: Vec<NodeState>,
    /// Nodes by their degree, which may have changed since.
    queues: Vec<Vec<u32>>,
    least: usize,
}

#[derive(Clone, Copy, Default)]
struct NodeState {
    degree: u32,
    /// One more than its place in the star being gathered, if it is in it.
    spoke: u32,
    /// The lowest queue that holds it.
    queue: u8,
    eliminated: bool,
}

impl Remaining {
    fn new(count: usize, edges: &[([u32; 2], f64)], strands: u32) -> Self {
        let mut degrees = vec![0; count];
        edges.iter().flat_map(|edge| edge.0).for_each(|end| degrees[end as usize] += 1);
        let mut remaining = Self {
            edges: degrees.iter().map(|degree| Vec::with_capacity(3 * degree)).collect(),
            nodes: vec![NodeState::default(); count],
            queues: vec![Vec::new(); HIGH_DEGREE + 1],
            least: 0,
        };
        edges.iter().for_each(|&(ends, weight)| remaining.join(ends, weight, strands));
        (0..count as u32).for_each(|node| remaining.queue(node));
        remaining
    }

    fn join(&mut self, [i, j]: [u32; 2], weight: f64, strands: u32) {
        for [from, to] in [[i, j], [j, i]] {
            self.edges[from as usize].push(Spoke { neighbour: to, strands, weight });
            self.nodes[from as usize].degree += 1;
        }
    }

    fn queue(&mut self, node: u32) {
        let state = &mut self.nodes[node as usize];
        let queue = HIGH_DEGREE.min(state.degree as usize);
        state.queue = queue as u8;
        self.queues[queue].push(node);
        self.least = self.least.min(queue);
    }

    /// A node whose degree has risen moves when its old turn comes.
    fn requeue(&mut self, node: u32) {
        let state = self.nodes[node as usize];
        if state.degree < u32::from(state.queue) {
            self.queue(node);
        }
    }

    /// Removes a node of least degree, and leaves its edges in `star`.
    fn take_least(&mut self, star: &mut Star) -> Option<u32> {
        loop {
            let Some(node) = self.queues.get_mut(self.least)?.pop() else {
                self.least += 1;
                continue;
            };
            let state = self.nodes[node as usize];
            if state.eliminated || usize::from(state.queue) != self.least {
                continue;
            }
            if HIGH_DEGREE.min(state.degree as usize) > self.least {
                self.queue(node);
                continue;
            }
            self.remove(node, star);
            return Some(node);
        }
    }

    fn remove(&mut self, node: u32, star: &mut Star) {
        self.nodes[node as usize].eliminated = true;
        star.spokes.clear();
        for Spoke { neighbour, strands, weight } in std::mem::take(&mut self.edges[node as usize]) {
            let state = &mut self.nodes[neighbour as usize];
            if state.eliminated {
                continue;
            }
            state.degree -= 1;
            if state.spoke == 0 {
                star.spokes.push(Spoke { neighbour, strands: 0, weight: 0.0 });
                state.spoke = star.spokes.len() as u32;
            }
            let spoke = &mut star.spokes[state.spoke as usize - 1];
            spoke.strands += strands;
            spoke.weight += weight;
        }
        star.spokes.iter().for_each(|spoke| self.nodes[spoke.neighbour as usize].spoke = 0);
        star.sort();
    }
}
