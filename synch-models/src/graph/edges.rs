//! What the generators share.

pub(super) type EdgeList = Vec<[u32; 2]>;

pub(super) fn pairs(nodes: usize) -> f64 {
    nodes as f64 * (nodes as f64 - 1.0) / 2.0
}
