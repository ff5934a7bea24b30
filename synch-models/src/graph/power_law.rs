//! Preferential attachment.

use rand::RngExt;

use super::{EdgeList, pairs};
use crate::stream::Stream;

/// From a clique, each new node joins `links` earlier ones, chosen in proportion to degree.
pub(super) fn draw(nodes: u32, p: f64, rng: &mut Stream, edges: &mut EdgeList) {
    // The edges number links·nodes − links·(links + 1)/2.
    let middle = f64::from(nodes) - 0.5;
    let links = middle - (middle * middle - 2.0 * p * pairs(nodes as usize)).max(0.0).sqrt();
    let links = (links.round() as u32).max(1).min(nodes - 1);
    edges.extend((0..=links).flat_map(|j| (0..j).map(move |i| [i, j])));
    let mut last_joined_by = vec![0; nodes as usize];
    for j in links + 1..nodes {
        let earlier = edges.len();
        while edges.len() < earlier + links as usize {
            let i = edges.as_flattened()[rng.random_range(0..2 * earlier)];
            if std::mem::replace(&mut last_joined_by[i as usize], j) != j {
                edges.push([i, j]);
            }
        }
    }
    edges.sort_unstable();
}
