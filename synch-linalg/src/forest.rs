//! A spanning forest and the bridges, in one pass over the edges and memory for the nodes only.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{DisjointSets, Field, block, with_size};

/// A spanning forest of some of a graph's edges.
pub struct Forest {
    /// Each node but the roots with the edge to its parent, children before their parents.
    pub links: Vec<(u32, u32)>,
    /// The edges on no cycle, in increasing order.
    pub bridges: Vec<usize>,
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
    /// Takes each of the `chosen` edges in turn, unless it closes a cycle.
    ///
    /// An edge of the forest is a bridge when no other edge leaves the subtree under it, which is
    /// when that subtree's marks cancel. They cancel by chance with probability 2⁻⁶⁴.
    pub fn new(nodes: usize, edges: &[[u32; 2]], chosen: impl IntoIterator<Item = usize>) -> Self {
        let mut nodes = span(nodes, edges, chosen);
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

    /// The d×d blocks that fit the forest's edges exactly, where edge `[i, j]` has the `ratio`
    /// `Z_i Z_jᴴ` up to a positive factor. Each root has the identity, and every block its norm.
    pub fn propagate<'a, T: Field>(
        &self,
        [nodes, d]: [usize; 2],
        ends: impl Fn(usize) -> [u32; 2],
        ratio: impl Fn(usize) -> &'a [T],
    ) -> Vec<T> {
        let mut blocks = block::identities(d, nodes);
        let mut product = vec![T::ZERO; d * d];
        with_size!(d => for &(child, edge) in self.links.iter().rev() {
            let [i, j] = ends(edge as usize);
            let parent = block::at(&blocks, d * d, (i ^ j ^ child) as usize);
            match child == i {
                true => block::mul([d; 3], ratio(edge as usize), parent, &mut product),
                false => block::adjoint_mul([d; 3], ratio(edge as usize), parent, &mut product),
            }
            let factor = (d as f64 / block::norm_squared(&product).max(1e-300)).sqrt();
            let element = block::at_mut(&mut blocks, d * d, child as usize);
            element.iter_mut().zip(&product).for_each(|(element, &entry)| *element = entry * factor);
        });
        blocks
    }
}

fn span(count: usize, edges: &[[u32; 2]], chosen: impl IntoIterator<Item = usize>) -> Vec<Node> {
    let mut nodes = vec![Node::default(); count];
    let mut sets = DisjointSets::new(count);
    let mut missing = count.saturating_sub(1);
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    for edge in chosen {
        let ends = edges[edge];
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
