//! A breadth-first search by passes over the edges, which need no index. It suits a graph whose
//! nodes are few steps apart.

use crate::edge_sums::copies;
use crate::{Topology, parallel};

/// Marks of nodes. Only those of an edge that leads out of the ball add up to [`LEADS_OUT`].
const OUTSIDE: u8 = 0;
const INSIDE: u8 = LEADS_OUT;
const JUST_REACHED: u8 = 2;
const LEADS_OUT: u8 = 1;

/// Steps that cost about as much as one product with 3×3 blocks.
const FEW_STEPS: usize = 4;

/// The nodes within some steps of one.
#[derive(Clone)]
pub(crate) struct Ball {
    marks: Vec<u8>,
    /// Each node after the centre, with the edge that reached it.
    pub tree: Vec<[u32; 2]>,
    /// The nodes that the last step reached.
    pub frontier: usize,
}

impl Ball {
    pub(crate) fn around(centre: usize, nodes: usize) -> Self {
        let mut marks = vec![OUTSIDE; nodes];
        marks[centre] = INSIDE;
        Self { marks, tree: Vec::new(), frontier: 1 }
    }

    pub(crate) fn size(&self) -> usize {
        self.tree.len() + 1
    }

    /// Takes one more step, along each edge that `counts`.
    pub(crate) fn grow(&mut self, graph: &Topology, counts: impl Fn(usize) -> bool + Sync) {
        let ends = graph.ends();
        let ranges = parallel::ranges(ends.len(), ends.len().div_ceil(copies(graph.sizes(), 2)));
        let shares = parallel::map(ranges, |range| {
            let (mut marks, mut links) = (self.marks.clone(), Vec::new());
            for (edge, &[i, j]) in range.clone().zip(&ends[range]) {
                if marks[i as usize] + marks[j as usize] == LEADS_OUT && counts(edge) {
                    let node = if marks[i as usize] == INSIDE { j } else { i };
                    marks[node as usize] = JUST_REACHED;
                    links.push([node, edge as u32]);
                }
            }
            links
        });
        let before = self.tree.len();
        let is_new = |&[node, _]: &[u32; 2]| {
            std::mem::replace(&mut self.marks[node as usize], INSIDE) == OUTSIDE
        };
        self.tree.extend(shares.into_iter().flatten().filter(is_new));
        self.frontier = self.tree.len() - before;
    }

    /// A spanning tree, if a few more steps reach every node.
    pub(crate) fn spanning_tree(mut self, graph: &Topology) -> Option<Vec<[u32; 2]>> {
        let spans = |ball: &Self| ball.size() == graph.nodes();
        for _ in 0..FEW_STEPS {
            if !spans(&self) {
                self.grow(graph, |_| true);
            }
        }
        spans(&self).then_some(self.tree)
    }
}
