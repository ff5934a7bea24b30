//! The graphs that models measure on.

mod edges;
mod geometric;
mod independent;
mod kind;
mod lattice;
mod power_law;

use synch_traits::limits::{MAX_EDGES, MAX_NODES};
use synch_traits::{Error, Shared, check_edges};

use crate::stream::Purpose;
use edges::{EdgeList, pairs};
pub use kind::GraphKind;

/// A random or fixed graph. Its parameters are checked when it is drawn.
///
/// ```
/// use synch_models::{Graph, GraphKind};
///
/// assert_eq!(Graph::cycle(5).sample(0)?.len(), 5);
/// let edges = Graph::new(GraphKind::Geometric, 1000, 0.02).sample(7)?;
/// assert!(edges.is_sorted());
/// # Ok::<(), synch_traits::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Graph {
    nodes: usize,
    source: GraphSource,
}

#[derive(Clone, Debug)]
enum GraphSource {
    Drawn { kind: GraphKind, edge_probability: f64 },
    Given(Shared<[u32; 2]>),
}

impl Graph {
    /// A graph of any kind in which about the share `edge_probability` of all pairs are edges.
    /// Kinds that are not [random](GraphKind::is_random) ignore that share.
    pub fn new(kind: GraphKind, nodes: usize, edge_probability: f64) -> Self {
        Self { nodes, source: GraphSource::Drawn { kind, edge_probability } }
    }

    /// The paper's graph: each pair is an edge with probability `edge_probability`.
    pub fn erdos_renyi(nodes: usize, edge_probability: f64) -> Self {
        Self::new(GraphKind::ErdosRenyi, nodes, edge_probability)
    }

    /// Every pair is an edge.
    pub fn complete(nodes: usize) -> Self {
        Self::new(GraphKind::Complete, nodes, 1.0)
    }

    /// A ring.
    pub fn cycle(nodes: usize) -> Self {
        Self::new(GraphKind::Cycle, nodes, 1.0)
    }

    /// A square lattice, whose last row is short unless `nodes` fills it.
    pub fn grid(nodes: usize) -> Self {
        Self::new(GraphKind::Grid, nodes, 1.0)
    }

    /// The given edges, in their own order and direction.
    pub fn from_edges(nodes: usize, edges: impl Into<Shared<[u32; 2]>>) -> Self {
        Self { nodes, source: GraphSource::Given(edges.into()) }
    }

    /// The number of nodes.
    pub fn nodes(&self) -> usize {
        self.nodes
    }

    /// The probability `p` that a pair is an edge; for a fixed graph, its edges per pair.
    pub fn edge_probability(&self) -> f64 {
        match self.source {
            GraphSource::Drawn { kind, edge_probability } if kind.is_random() => edge_probability,
            _ => self.expected_edges() / pairs(self.nodes).max(1.0),
        }
    }

    /// The mean number of edges.
    pub fn expected_edges(&self) -> f64 {
        let nodes = self.nodes;
        match self.source {
            GraphSource::Given(ref edges) => edges.len() as f64,
            GraphSource::Drawn { kind, edge_probability } => match kind {
                GraphKind::Complete => pairs(nodes),
                GraphKind::Cycle => pairs(nodes).min(nodes as f64),
                GraphKind::Grid => lattice::grid_edges(nodes) as f64,
                GraphKind::SmallWorld | GraphKind::PowerLaw => {
                    (edge_probability * pairs(nodes)).max(pairs(nodes).min(nodes as f64))
                }
                _ => edge_probability * pairs(nodes),
            },
        }
    }

    /// Draws the edges, in time and memory proportional to nodes plus edges. Unless they were
    /// given, they are distinct and sorted, each `[i, j]` with `i < j`.
    pub fn sample(&self, seed: u64) -> Result<Shared<[u32; 2]>, Error> {
        self.check()?;
        let (kind, p) = match self.source {
            GraphSource::Given(ref edges) => return Ok(edges.clone()),
            GraphSource::Drawn { kind, edge_probability } => (kind, edge_probability),
        };
        let expected = self.expected_edges();
        let capacity = (expected + 6.0 * expected.sqrt()) as usize;
        Error::check_memory(capacity * size_of::<[u32; 2]>())?;
        let mut edges = EdgeList::with_capacity(capacity);
        let (nodes, rng, out) =
            (self.nodes as u32, &mut Purpose::Graph.stream(seed, 0), &mut edges);
        match kind {
            GraphKind::ErdosRenyi => independent::erdos_renyi(nodes, p, rng, out),
            GraphKind::Complete => independent::erdos_renyi(nodes, 1.0, rng, out),
            GraphKind::TwoCommunities => independent::two_communities(nodes, p, rng, out),
            GraphKind::Cycle => lattice::cycle(nodes, out),
            GraphKind::Grid => lattice::grid(nodes, out),
            GraphKind::SmallWorld => lattice::small_world(nodes, p, rng, out),
            GraphKind::Geometric => geometric::draw(nodes, p, rng, out),
            GraphKind::PowerLaw => power_law::draw(nodes, p, rng, out),
        }
        Ok(edges.into())
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        if self.nodes == 0 {
            return Err(Error::parameter("the number of nodes", 0, "at least 1"));
        }
        Error::check_limit("nodes", self.nodes as u128, MAX_NODES)?;
        match self.source {
            GraphSource::Drawn { edge_probability: p, .. } if !(0.0..=1.0).contains(&p) => {
                return Err(Error::parameter("the edge probability", p, "between 0 and 1"));
            }
            GraphSource::Drawn { .. } => {}
            GraphSource::Given(ref edges) => _ = check_edges(self.nodes, edges)?,
        }
        Error::check_limit("edges", self.expected_edges() as u128, MAX_EDGES)
    }
}
