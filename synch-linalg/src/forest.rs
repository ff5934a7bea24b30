//! A spanning forest and the bridges, in one pass over the edges and memory for the nodes only.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{DisjointSets, Field, block, with_size};

#[derive(Clone, Copy, Default)]
struct Node {
    /// The exclusive or of the random marks of the edges outside the forest that end here.
    marks: u64,
    /// The exclusive or of the forest's edges that end here: at a leaf, its one edge.
    edges: u32,
    degree: u32,
}

/// Takes each of the `chosen` edges in turn, unless it closes a cycle. Gives each node but the roots
/// with the edge to its parent, parents first.
pub fn spanning_forest(
    nodes: usize,
    ends: &[[u32; 2]],
    chosen: impl IntoIterator<Item = usize>,
) -> Vec<[u32; 2]> {
    let mut sets = DisjointSets::new(nodes);
    let joining = chosen.into_iter().filter(|&edge| sets.join(ends[edge]));
    let mut forest = vec![Node::default(); nodes];
    joining.take(nodes.saturating_sub(1)).for_each(|edge| add(&mut forest, ends[edge], edge, 0));
    let mut links = Vec::with_capacity(nodes);
    peel(forest, ends, |leaf, node| links.push([leaf, node.edges]));
    links.reverse();
    links
}

/// Those of the `chosen` edges that lie on no cycle of them, in increasing order.
///
/// An edge of a spanning forest is a bridge when no other edge leaves the subtree under it, which is
/// when that subtree's marks cancel. They cancel by chance with probability 2⁻⁶³.
pub fn bridges(
    nodes: usize,
    ends: &[[u32; 2]],
    chosen: impl IntoIterator<Item = usize>,
) -> Vec<usize> {
    let mut sets = DisjointSets::new(nodes);
    let mut forest = vec![Node::default(); nodes];
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    for edge in chosen {
        let mark = if sets.join(ends[edge]) { 0 } else { rng.next_u64() | 1 };
        add(&mut forest, ends[edge], edge, mark);
    }
    let mut bridges = Vec::new();
    peel(forest, ends, |_, node| bridges.extend((node.marks == 0).then_some(node.edges as usize)));
    bridges.sort_unstable();
    bridges
}

/// A spanning tree, as [`spanning_forest`] gives it, that grows along the first quarter of the edges as
/// they come. `None` if those do not reach every node, as only in a dense graph they do.
pub fn early_tree(nodes: usize, ends: &[[u32; 2]]) -> Option<Vec<[u32; 2]>> {
    let early = &ends[..ends.len() / 4];
    let (mut reached, mut links) = (vec![false; nodes], Vec::with_capacity(nodes));
    reached[early.first()?[0] as usize] = true;
    for (edge, &[i, j]) in (0..).zip(early) {
        if reached[i as usize] != reached[j as usize] {
            let node = if reached[i as usize] { j } else { i };
            reached[node as usize] = true;
            links.push([node, edge]);
            if links.len() + 1 == nodes {
                return Some(links);
            }
        }
    }
    None
}

/// The d×d blocks that fit a forest exactly. Each link, parents first, is a node, its edge `[i, j]`
/// and `Z_i Z_jᴴ` up to a positive factor. Each root has the identity, and every block its norm.
pub fn propagate<'a, T: Field>(
    [nodes, d]: [usize; 2],
    links: impl Iterator<Item = (u32, [u32; 2], &'a [T])>,
) -> Vec<T> {
    let mut blocks = block::identities(d, nodes);
    let mut product = vec![T::ZERO; d * d];
    with_size!(d => for (child, [i, j], ratio) in links {
        let parent = block::at(&blocks, d * d, (i ^ j ^ child) as usize);
        let product = &mut product[..d * d];
        match child == i {
            true => block::mul([d; 3], ratio, parent, product),
            false => block::adjoint_mul([d; 3], ratio, parent, product),
        }
        let factor = (d as f64 / block::norm_squared(product).max(1e-300)).sqrt();
        let element = block::at_mut(&mut blocks, d * d, child as usize);
        element.iter_mut().zip(product).for_each(|(element, entry)| *element = *entry * factor);
    });
    blocks
}

/// An edge with no `mark` is one of the forest's.
#[inline]
fn add(forest: &mut [Node], ends: [u32; 2], edge: usize, mark: u64) {
    for end in ends {
        let node = &mut forest[end as usize];
        node.marks ^= mark;
        node.edges ^= if mark == 0 { edge as u32 } else { 0 };
        node.degree += u32::from(mark == 0);
    }
}

/// Removes leaves until only roots are left, and visits each with the marks of its subtree.
fn peel(mut forest: Vec<Node>, ends: &[[u32; 2]], mut visit: impl FnMut(u32, Node)) {
    for mut leaf in 0..forest.len() as u32 {
        while forest[leaf as usize].degree == 1 {
            let node = std::mem::take(&mut forest[leaf as usize]);
            visit(leaf, node);
            let [i, j] = ends[node.edges as usize];
            leaf ^= i ^ j;
            let parent = &mut forest[leaf as usize];
            parent.marks ^= node.marks;
            parent.edges ^= node.edges;
            parent.degree -= 1;
        }
    }
}
