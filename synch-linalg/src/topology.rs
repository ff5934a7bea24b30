//! A connected graph, and what has been worked out about it.

use std::sync::OnceLock;

use crate::cholesky::Elimination;
use crate::edge_sums::copies;
use crate::{Buckets, Cholesky, Field, InverseBlocks, Shared, Tuning, block, parallel};

/// The edges of a graph without self-loops, shared by every matrix on it. Levels and eliminations
/// need it to be connected.
pub struct Topology {
    nodes: usize,
    ends: Shared<[u32; 2]>,
    tuning: Tuning,
    degrees: OnceLock<Vec<u32>>,
    levels: OnceLock<Levels>,
    elimination: OnceLock<Option<Elimination>>,
}

/// A breadth-first search from the busiest node.
pub struct Levels {
    /// Each node after the root, in the order found, with the edge that reached it.
    pub tree: Vec<[u32; 2]>,
    pub(crate) count: usize,
    pub(crate) widest: usize,
}

impl Topology {
    /// Every end must be below `nodes`, and no edge may join a node to itself.
    pub fn new(nodes: usize, ends: Shared<[u32; 2]>, tuning: Tuning) -> Self {
        let (degrees, levels, elimination) = Default::default();
        Self { nodes, ends, tuning, degrees, levels, elimination }
    }

    /// The number of nodes.
    pub fn nodes(&self) -> usize {
        self.nodes
    }

    /// The ends of each edge.
    pub fn ends(&self) -> &[[u32; 2]] {
        &self.ends
    }

    pub(crate) fn shared_ends(&self) -> Shared<[u32; 2]> {
        self.ends.clone()
    }

    /// The numbers of nodes and of edges.
    pub fn sizes(&self) -> [usize; 2] {
        [self.nodes, self.ends.len()]
    }

    /// How solvers are to work on it.
    pub fn tuning(&self) -> &Tuning {
        &self.tuning
    }

    /// The number of edges at each node.
    pub fn degrees(&self) -> &[u32] {
        parallel::once::<Vec<u32>>(&self.degrees, || {
            let share = self.ends.len().div_ceil(copies(self.sizes(), 2)).max(1);
            let counts = parallel::map(self.ends.chunks(share), |ends| {
                let mut degrees = vec![0; self.nodes];
                // Edges mostly come sorted, so the first end's count can wait in a register.
                let [mut waiting, mut run] = [0, 0];
                for &[i, j] in ends {
                    if i != waiting {
                        degrees[waiting as usize] += std::mem::take(&mut run);
                        waiting = i;
                    }
                    run += 1;
                    degrees[j as usize] += 1;
                }
                degrees[waiting as usize] += run;
                degrees
            });
            (0..self.nodes).map(|node| counts.iter().map(|share| share[node]).sum()).collect()
        })
    }

    /// A node with the most edges.
    pub(crate) fn busiest_node(&self) -> usize {
        let degrees = self.degrees();
        let most = degrees.iter().max();
        degrees.iter().position(|degree| Some(degree) == most).unwrap_or(0)
    }

    /// For each node, the sum of one value per edge over its edges.
    pub(crate) fn sum_at_nodes(&self, values: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.nodes];
        for (ends, value) in self.ends.iter().zip(values) {
            ends.iter().for_each(|&node| sums[node as usize] += value);
        }
        sums
    }

    /// The edges at each node.
    pub fn incidence(&self) -> Buckets<u32> {
        let sides = (0..).zip(self.ends()).flat_map(|(edge, ends)| ends.map(|node| (node, edge)));
        Buckets::new(self.nodes, sides)
    }

    /// Whether all nodes are as few steps apart as in a random graph.
    pub fn is_shallow(&self) -> bool {
        self.levels().count < self.nodes.ilog2() as usize
    }

    /// Whether it is mostly chains: the mean degree is below three.
    pub fn is_stringy(&self) -> bool {
        2 * self.ends.len() < 3 * self.nodes
    }

    /// The breadth-first levels and their spanning tree.
    pub fn levels(&self) -> &Levels {
        parallel::once(&self.levels, || {
            let ends = self.ends();
            let incidence = self.incidence();
            let mut levels = Levels { tree: Vec::with_capacity(self.nodes), count: 1, widest: 1 };
            let mut level = vec![self.busiest_node() as u32];
            let mut found = vec![false; self.nodes];
            found[level[0] as usize] = true;
            while !level.is_empty() && levels.tree.len() + 1 < self.nodes {
                let first = levels.tree.len();
                for node in level.drain(..) {
                    for &edge in incidence.get(node as usize) {
                        let [i, j] = ends[edge as usize];
                        if !std::mem::replace(&mut found[(i ^ j ^ node) as usize], true) {
                            levels.tree.push([i ^ j ^ node, edge]);
                        }
                    }
                }
                level.extend(levels.tree[first..].iter().map(|&[node, _]| node));
                levels.count += 1;
                levels.widest = levels.widest.max(level.len());
            }
            levels
        })
    }

    /// Factorises the Hermitian matrix with the `diagonal` blocks, less each edge's block at `(i, j)`.
    /// `None` if that is not positive definite, or memory runs out.
    pub fn factorise<T: Field>(
        &self,
        dim: usize,
        diagonal: &[T],
        blocks: &[T],
    ) -> Option<Cholesky<'_, T>> {
        self.elimination()?
            .factorise(dim, diagonal, &|edge| (1.0, block::at(blocks, dim * dim, edge)))
    }

    /// The inverse of such a matrix where it lies on the graph, for `D` up to 4, or 6.
    pub fn invert<const D: usize>(
        &self,
        diagonal: &[f64],
        blocks: &[f64],
    ) -> Option<InverseBlocks<D>> {
        self.elimination()?.invert(diagonal, &|edge| (1.0, block::at(blocks, D * D, edge)))
    }

    /// The order of an exact factor; `None` if the graph is too large to order.
    pub(crate) fn elimination(&self) -> Option<&Elimination> {
        self.elimination.get_or_init(|| Elimination::new(self.nodes, &self.ends)).as_ref()
    }
}
