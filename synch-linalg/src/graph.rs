//! A connected graph, and the choice between products and factorisation on it.

use std::sync::OnceLock;

use crate::matrix::copies;
use crate::{Elimination, Shared, parallel};

/// From this many edges per node, products are tried before the graph is even looked at.
const WELL_CONNECTED: usize = 8;
/// From this many, they are tried if it turns out as shallow as a random one.
const FAIRLY_CONNECTED: usize = 3;
/// Edges that are enough to tell how nodes are numbered.
const SAMPLED_EDGES: usize = 64;
/// Iterations after which an incomplete factor, or none, counts as too slow.
const SECOND_TRY: usize = 400;
/// Products that an iteration without a factor needs for each level of the graph, weighed by how
/// much slower their arithmetic is than a factorisation's.
const PRODUCTS_PER_LEVEL: f64 = 60.0;
/// Multiply-adds, and real entries, past which a factor is never made.
const FACTOR_LIMITS: [f64; 2] = [2e11, 2.5e8];
/// Levels of at most this many nodes are thin parts of the graph.
const NARROW: usize = 48;
/// Weights further apart than this can make any graph behave as a thin one.
const UNEVEN_WEIGHTS: f64 = 1e-6;

/// The edges of a connected graph without self-loops, and what has been worked out about them.
pub struct Graph {
    nodes: usize,
    ends: Shared<[u32; 2]>,
    degrees: OnceLock<Vec<u32>>,
    levels: OnceLock<Levels>,
    complete: OnceLock<Option<Elimination>>,
    skeleton: OnceLock<Option<Elimination>>,
}

/// One way to run an iteration.
#[derive(Clone, Copy)]
pub struct Route<'a> {
    /// The factorisation to precondition with; `None` for products alone.
    pub elimination: Option<&'a Elimination>,
    /// The iterations after which to try the next route; `usize::MAX` on the last.
    pub patience: usize,
}

impl Route<'_> {
    /// Products alone, for as long as a well-connected graph could need them.
    pub const FIRST_TRY: Self = Self { elimination: None, patience: 40 };
}

/// A breadth-first search from the first node.
pub struct Levels {
    /// Each node after the first, in the order found, with the edge that reached it.
    pub tree: Vec<[u32; 2]>,
    depths: Vec<u32>,
    widths: Vec<usize>,
}

impl Graph {
    /// Every end must be below `nodes`, and no edge may join a node to itself.
    pub fn new(nodes: usize, ends: Shared<[u32; 2]>) -> Self {
        let (degrees, levels, complete, skeleton) = Default::default();
        Self { nodes, ends, degrees, levels, complete, skeleton }
    }

    /// The number of nodes.
    pub fn nodes(&self) -> usize {
        self.nodes
    }

    /// The ends of each edge.
    pub fn ends(&self) -> &[[u32; 2]] {
        &self.ends
    }

    /// The numbers of nodes and of edges.
    pub fn sizes(&self) -> [usize; 2] {
        [self.nodes, self.ends.len()]
    }

    pub(crate) fn degrees(&self) -> &[u32] {
        parallel::once::<Vec<u32>>(&self.degrees, || {
            let share = self.ends.len().div_ceil(copies(self.sizes(), 2)).max(1);
            let counts = parallel::map(self.ends.chunks(share), |ends| {
                let mut degrees = vec![0; self.nodes];
                for run in ends.chunk_by(|a, b| a[0] == b[0]) {
                    degrees[run[0][0] as usize] += run.len() as u32;
                    run.iter().for_each(|ends| degrees[ends[1] as usize] += 1);
                }
                degrees
            });
            (0..self.nodes).map(|node| counts.iter().map(|own| own[node]).sum()).collect()
        })
    }

    /// For each node, the sum of one value per edge over its edges.
    pub(crate) fn sum_at_nodes(&self, values: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.nodes];
        for (ends, value) in self.ends.iter().zip(values) {
            ends.iter().for_each(|&node| sums[node as usize] += value);
        }
        sums
    }

    /// Where each node's edges start in a list of all edges from both ends.
    pub(crate) fn offsets(&self) -> Vec<usize> {
        let mut total = 0;
        let ends = self.degrees().iter().map(|&degree| {
            total += degree as usize;
            total
        });
        std::iter::once(0).chain(ends).collect()
    }

    /// The edges at each node: node `k` has `edges[offsets[k]..offsets[k + 1]]`.
    pub fn incidence(&self) -> (Vec<usize>, Vec<u32>) {
        let offsets = self.offsets();
        let (mut next, mut edges) = (offsets.clone(), vec![0; 2 * self.ends.len()]);
        for (edge, ends) in self.ends.iter().enumerate() {
            for &node in ends {
                edges[next[node as usize]] = edge as u32;
                next[node as usize] += 1;
            }
        }
        (offsets, edges)
    }

    pub(crate) fn depth(&self) -> usize {
        self.levels().widths.len()
    }

    /// Whether all nodes are as few steps apart as in a random graph.
    pub fn is_shallow(&self) -> bool {
        self.depth() < self.nodes.ilog2() as usize
    }

    /// The breadth-first levels and their spanning tree.
    pub fn levels(&self) -> &Levels {
        parallel::once(&self.levels, || {
            let (ends, (offsets, edges)) = (self.ends(), self.incidence());
            let (mut depths, mut widths) = (vec![u32::MAX; self.nodes], vec![1]);
            let mut tree: Vec<[u32; 2]> = Vec::with_capacity(self.nodes);
            depths[0] = 0;
            let (mut node, mut visited) = (0, 0);
            while tree.len() + 1 < self.nodes {
                let depth = depths[node] as usize + 1;
                for &edge in &edges[offsets[node]..offsets[node + 1]] {
                    let other = ends[edge as usize][0] ^ ends[edge as usize][1] ^ node as u32;
                    if depths[other as usize] == u32::MAX {
                        depths[other as usize] = depth as u32;
                        widths.resize(depth + 1, 0);
                        widths[depth] += 1;
                        tree.push([other, edge]);
                    }
                }
                let Some(&[next, _]) = tree.get(visited) else { break };
                (node, visited) = (next as usize, visited + 1);
            }
            Levels { tree, depths, widths }
        })
    }

    /// The ways to iterate with blocks of `size` reals a side, cheapest first.
    pub(crate) fn routes(&self, size: usize, least_weight: f64) -> impl Iterator<Item = Route<'_>> {
        let uneven = least_weight < UNEVEN_WEIGHTS;
        let route = move |attempt| match attempt {
            0 => (!uneven && self.seems_well_connected()).then_some(Route::FIRST_TRY),
            1 => Some(match self.complete_within(size, self.cost_of_products(size, uneven)) {
                None => Route { elimination: self.skeleton(size), patience: SECOND_TRY },
                complete => Route { elimination: complete, patience: usize::MAX },
            }),
            _ => {
                let affordable = self.cost_of_products(size, true);
                let elimination =
                    self.complete_within(size, affordable).or_else(|| self.skeleton(size));
                Some(Route { elimination, patience: usize::MAX })
            }
        };
        let mut finished = false;
        (0..3).filter_map(move |attempt| {
            let route = if finished { None } else { route(attempt) }?;
            finished = route.patience == usize::MAX;
            Some(route)
        })
    }

    /// Whether there are several edges to a node, and no node is far from another.
    pub(crate) fn is_well_connected(&self) -> bool {
        self.ends.len() / self.nodes >= FAIRLY_CONNECTED && self.is_shallow()
    }

    /// The elimination of the edges between nodes that have at most two.
    pub(crate) fn chains(&self) -> Option<Elimination> {
        let degrees = self.degrees();
        let in_chain = |ends: &[u32; 2]| ends.iter().all(|&end| degrees[end as usize] <= 2);
        let kept: Vec<bool> = self.ends.iter().map(in_chain).collect();
        Elimination::new(self.nodes, &self.ends, Some(&kept))
    }

    fn seems_well_connected(&self) -> bool {
        let per_node = self.ends.len() / self.nodes;
        (per_node >= WELL_CONNECTED && !self.seems_sequential()) || self.is_well_connected()
    }

    /// Whether most edges join nodes of nearby numbers, as the frames of a video do.
    fn seems_sequential(&self) -> bool {
        let sample = self.ends.iter().step_by(self.ends.len().div_ceil(SAMPLED_EDGES));
        let near = sample.filter(|[i, j]| (i.abs_diff(*j) as usize) < self.nodes / 16).count();
        2 * near > SAMPLED_EDGES
    }

    fn cost_of_products(&self, size: usize, struggling: bool) -> f64 {
        let levels = self.levels().widths.len().max(if struggling { SECOND_TRY } else { 0 });
        PRODUCTS_PER_LEVEL
            * levels as f64
            * (self.ends.len() + 4 * self.nodes) as f64
            * (size as f64).powi(3)
    }

    /// The elimination of the whole graph, if a factor with blocks of `size` reals a side takes
    /// at most `budget` multiply-adds and fits in memory.
    pub fn complete_within(&self, size: usize, budget: f64) -> Option<&Elimination> {
        let budget = budget.min(FACTOR_LIMITS[0]);
        // Ordering a large well-connected graph is itself too slow, so its widest level, taken as
        // a dense block, answers first. That overstates the fill of a graph near a tree.
        let widest = self
            .levels()
            .widths
            .iter()
            .max()
            .map_or(0, |&width| width.min(self.ends.len() + 1 - self.nodes));
        if ((widest * size) as f64).powi(3) / 6.0 > 30.0 * budget {
            return None;
        }
        let complete = self.complete.get_or_init(|| Elimination::new(self.nodes, &self.ends, None));
        complete.as_ref().filter(|complete| fits(complete, size, budget))
    }

    /// A spanning tree with every edge of the narrow levels: exact on chains and tails, where
    /// products crawl, and without fill in the clusters, where they do not.
    fn skeleton(&self, size: usize) -> Option<&Elimination> {
        let skeleton = parallel::once(&self.skeleton, || {
            let Levels { tree, depths, widths } = self.levels();
            let narrow = |node: &u32| widths[depths[*node as usize] as usize] <= NARROW;
            let hanging = self.degrees().iter().filter(|&&degree| degree <= 2).count();
            let thin_levels = widths.iter().filter(|&&width| width <= NARROW).count();
            if thin_levels < 24 && (hanging < 16 || widths.len() < 32) {
                return None;
            }
            let mut kept: Vec<bool> =
                self.ends.iter().map(|ends| ends.iter().all(narrow)).collect();
            tree.iter().for_each(|&[_, edge]| kept[edge as usize] = true);
            Elimination::new(self.nodes, &self.ends, Some(&kept))
        });
        skeleton.as_ref().filter(|skeleton| fits(skeleton, size, FACTOR_LIMITS[0]))
    }
}

fn fits(elimination: &Elimination, size: usize, budget: f64) -> bool {
    let size = size as f64;
    elimination.work() * size.powi(3) <= budget
        && elimination.fill() * size * size <= FACTOR_LIMITS[1]
}
