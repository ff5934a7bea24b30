//! A spanning forest and the bridges, in one pass over the edges and memory for the nodes only.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use synch_traits::Field;

use crate::solve::Data;

pub(super) struct Forest {
    /// Each node but the roots with the edge to its parent, children before their parents.
    pub(super) links: Vec<(u32, u32)>,
    /// In increasing order.
    pub(super) bridges: Vec<usize>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    /// The exclusive or of the random marks of the edges outside the forest that end here.
    marks: u64,
    /// The exclusive or of the forest's edges that end here: at a leaf, its one edge.
    edges: u32,
    degree: u32,
}

impl Forest {
    /// An edge of the forest is a bridge when no other edge leaves the subtree under it, which is
    /// when that subtree's marks cancel. They cancel by chance with probability 2⁻⁶⁴.
    pub(super) fn new<T: Field>(data: &Data<T>) -> Self {
        let (mut nodes, edges) = (span(data), &data.edges()[..]);
        let mut forest = Self { links: Vec::with_capacity(nodes.len()), bridges: Vec::new() };
        for start in 0..nodes.len() {
            let mut leaf = start;
            while nodes[leaf].degree == 1 {
                let Node { marks, edges: edge, .. } = std::mem::take(&mut nodes[leaf]);
                forest.links.push((leaf as u32, edge));
                forest.bridges.extend((marks == 0).then_some(edge as usize));
                let [i, j] = edges[edge as usize];
                leaf = if leaf == i as usize { j } else { i } as usize;
                let parent = &mut nodes[leaf];
                *parent = Node {
                    marks: parent.marks ^ marks,
                    edges: parent.edges ^ edge,
                    degree: parent.degree - 1,
                };
            }
        }
        forest.bridges.sort_unstable();
        forest
    }
}

fn span<T: Field>(data: &Data<T>) -> Vec<Node> {
    let mut nodes = vec![Node::default(); data.nodes()];
    let mut sets = synch_linalg::DisjointSets::new(data.nodes());
    let mut missing = data.nodes() - data.components().count();
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    for (edge, ends, _) in data.active_edges() {
        let joins = missing > 0 && sets.join(ends);
        missing -= usize::from(joins);
        let (mark, edge) = if joins { (0, edge as u32) } else { (rng.next_u64(), 0) };
        for end in ends {
            let node = &mut nodes[end as usize];
            *node = Node {
                marks: node.marks ^ mark,
                edges: node.edges ^ edge,
                degree: node.degree + u32::from(joins),
            };
        }
    }
    nodes
}
