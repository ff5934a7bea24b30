//! Which graphs can hold walls.

use synch_engine::Problem;
use synch_linalg::{Field, Topology};
use synch_traits::CompactGroup;

/// From this median degree, a spectral start leaves no wall in a graph as mixed as a random one.
const WELL_CONNECTED: usize = 8;
/// From this one it leaves none at any depth, and finding the depth would slow the solve.
const DENSE: usize = 64;

/// Whether a descent from a spectral start would leave walls between regions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Walls {
    /// The group is continuous or the graph well connected.
    Unlikely,
    /// Hubs or shortcuts make the graph shallow, but it is sparse or most of its edges are local.
    Possible,
    /// The graph is deep, as a grid or a sequence is.
    Likely,
}

impl Walls {
    pub(crate) fn of<T: Field>(problem: &Problem<T>) -> Self {
        if problem.group.degrees_of_freedom() > 0 {
            return Self::Unlikely;
        }
        let graph = problem.matrix.graph();
        match median_degree(graph) {
            DENSE.. => Self::Unlikely,
            _ if !graph.is_shallow() => Self::Likely,
            WELL_CONNECTED.. if !has_long_paths(graph) => Self::Unlikely,
            _ => Self::Possible,
        }
    }
}

fn median_degree(graph: &Topology) -> usize {
    *graph.degrees().to_vec().select_nth_unstable(graph.nodes() / 2).1 as usize
}

/// Whether a typical node lies over a step further from the root than in a random graph of the
/// same degree, as it does in a small world.
fn has_long_paths(graph: &Topology) -> bool {
    let mut depths = vec![0; graph.nodes()];
    for &[node, edge] in &graph.levels().tree {
        let [i, j] = graph.ends()[edge as usize];
        let parent = if i == node { j } else { i };
        depths[node as usize] = depths[parent as usize] + 1;
    }
    let [nodes, edges] = graph.sizes().map(|size| size as f64);
    let mean_depth = depths.iter().sum::<usize>() as f64 / nodes;
    mean_depth > nodes.log(2.0 * edges / nodes) + 1.0
}
