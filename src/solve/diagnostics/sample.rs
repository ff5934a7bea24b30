//! Some edges that stand for all.

use synch_traits::{CompactGroup, Field};

use crate::solve::Data;

/// Enough for a rough share.
pub(super) const FEW_EDGES: usize = 32;

/// How many edges stand for all, where an estimate is enough. Large blocks are dear, and each says more.
pub(super) fn enough_edges<T: Field>(data: &Data<T>) -> usize {
    const MOST: usize = 1024;
    (16 * MOST / data.group().dim().pow(2)).clamp(8, MOST)
}

/// Up to about `count` edges spread evenly over the list, less those that are not active.
pub(super) fn spread<T: Field>(data: &Data<T>, count: usize) -> impl Iterator<Item = usize> {
    let edges = data.edges();
    let is_active = |&edge: &usize| edges[edge][0] != edges[edge][1] && data.weight(edge) > 0.0;
    // An odd step does not lock on to files in which odometry and loop closures alternate.
    (0..edges.len()).step_by((edges.len() / count) | 1).filter(is_active)
}

/// The sum of `w·measure(edge, the element nearest its block)` over about `count` edges.
pub(super) fn sum_against_nearest<T: Field>(
    data: &Data<T>,
    count: usize,
    measure: impl Fn(usize, &[T]) -> f64,
) -> f64 {
    let mut nearest: Vec<T> =
        spread(data, count).flat_map(|edge| data.block(edge)).copied().collect();
    data.group().round(&mut nearest);
    let pairs = spread(data, count).zip(nearest.chunks_exact(data.group().dim().pow(2)));
    pairs.map(|(edge, nearest)| data.weight(edge) * measure(edge, nearest)).sum()
}
