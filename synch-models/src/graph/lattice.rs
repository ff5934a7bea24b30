//! Rings and grids.

use rand::RngExt;

use super::EdgeList;
use crate::stream::Stream;

const REWIRED_SHARE: f64 = 0.1;

pub(super) fn cycle(nodes: u32, edges: &mut EdgeList) {
    edges.extend((1..nodes).map(|j| [j - 1, j]));
    if nodes > 2 {
        edges.insert(1, [0, nodes - 1]);
    }
}

fn grid_width(nodes: usize) -> usize {
    nodes.saturating_sub(1).isqrt() + 1
}

pub(super) fn grid_edges(nodes: usize) -> usize {
    let width = grid_width(nodes);
    (nodes - nodes.div_ceil(width)).saturating_add(nodes.saturating_sub(width))
}

pub(super) fn grid(nodes: u32, edges: &mut EdgeList) {
    let width = grid_width(nodes as usize) as u32;
    for i in 0..nodes {
        if i + 1 < nodes && (i + 1) % width != 0 {
            edges.push([i, i + 1]);
        }
        if i + width < nodes {
            edges.push([i, i + width]);
        }
    }
}

pub(super) fn small_world(nodes: u32, p: f64, rng: &mut Stream, edges: &mut EdgeList) {
    let reach = ((p * f64::from(nodes - 1) / 2.0).round() as u32).max(1).min(nodes / 2);
    let far = reach + 1..nodes - reach;
    // A dense ring has few free pairs, and rewired edges would land on one another.
    let share = REWIRED_SHARE * (far.len() as f64 / f64::from(2 * reach)).min(1.0);
    for i in 0..nodes {
        for near in 1..=reach {
            let rewired = rng.random_bool(share);
            let j = (i + if rewired { rng.random_range(far.clone()) } else { near }) % nodes;
            edges.push([i.min(j), i.max(j)]);
        }
    }
    edges.sort_unstable();
    edges.dedup();
}
