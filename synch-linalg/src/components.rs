//! Connected components.

use bytemuck::zeroed_vec;

use crate::{Field, block, parallel, with_size};

/// The connected components of a graph, numbered in the order of their first nodes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Components {
    labels: Vec<u32>,
    count: usize,
}

impl Components {
    /// Finds the components. Every end of an edge must be below `nodes`.
    pub fn new(nodes: usize, edges: impl IntoIterator<Item = [u32; 2]>) -> Self {
        let mut sets = DisjointSets::new(nodes);
        let mut count = nodes;
        for ends in edges {
            if count == 1 {
                return Self::one(nodes);
            }
            count -= usize::from(sets.join(ends));
        }
        sets.into_components()
    }

    /// The components of a connected graph.
    pub fn one(nodes: usize) -> Self {
        Self { labels: vec![0; nodes], count: 1 }
    }

    /// The number of components.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Each node's component.
    pub fn labels(&self) -> &[u32] {
        &self.labels
    }

    /// Each component's nodes, in increasing order.
    pub fn members(&self) -> Vec<Vec<u32>> {
        let mut members = vec![Vec::new(); self.count];
        for (node, &label) in self.labels.iter().enumerate() {
            members[label as usize].push(node as u32);
        }
        members
    }

    /// Each node's d×d block times its component's among `shifts`.
    pub fn shifted<T: Field>(&self, d: usize, blocks: &[T], shifts: &[T]) -> Vec<T> {
        let mut moved = zeroed_vec(blocks.len());
        parallel::map_items(&mut moved, d * d, |first, moved| {
            with_size!(d => for (node, out) in (first..).zip(moved.chunks_exact_mut(d * d)) {
                let shift = block::at(shifts, d * d, self.labels[node] as usize);
                block::mul([d; 3], block::at(blocks, d * d, node), shift, out);
            });
        });
        moved
    }
}

/// Sets of nodes that grow by joining (union–find).
#[derive(Clone, Debug)]
pub struct DisjointSets {
    parent: Vec<u32>,
}

impl DisjointSets {
    /// Every node in a set of its own.
    pub fn new(nodes: usize) -> Self {
        Self { parent: (0..nodes as u32).collect() }
    }

    /// Joins the sets of two nodes, and says whether they were apart.
    #[inline]
    pub fn join(&mut self, [i, j]: [u32; 2]) -> bool {
        // The usual case in a dense graph, and one whose loads do not wait for each other.
        if self.parent[i as usize] == self.parent[j as usize] {
            return false;
        }
        let (i, j) = (root(&mut self.parent, i), root(&mut self.parent, j));
        self.parent[i.max(j) as usize] = i.min(j);
        i != j
    }

    /// The sets, numbered.
    pub fn into_components(self) -> Components {
        let mut labels = self.parent;
        // A parent precedes its children, so it already holds its label when they are reached.
        let mut count = 0;
        for node in 0..labels.len() {
            let parent = labels[node] as usize;
            labels[node] = if parent == node { count } else { labels[parent] };
            count += u32::from(parent == node);
        }
        Components { labels, count: count as usize }
    }
}

#[inline]
fn root(parent: &mut [u32], mut node: u32) -> u32 {
    while parent[node as usize] != node {
        let grandparent = parent[parent[node as usize] as usize];
        parent[node as usize] = grandparent;
        node = grandparent;
    }
    node
}
