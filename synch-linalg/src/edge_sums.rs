//! Sums at the nodes over all edges, on several threads.

use std::ops::Range;

use crate::{Buffer, Field, parallel, vector};

/// Multiply-adds that are worth a thread.
pub(crate) const THREAD_WORK: usize = 1 << 19;

/// How many ranges to cut edges into, when each needs its own copy of the nodes' sums.
pub(crate) fn copies([nodes, edges]: [usize; 2], work: usize) -> usize {
    1 << (edges / (8 * nodes)).clamp(2, 16).min(edges * work / THREAD_WORK).max(1).ilog2()
}

/// Overwrites `sums` with what `add` accumulates over all edges, at a cost of `work` each, and
/// returns its results.
///
/// Each range of edges adds into its own copy, and the ranges depend on the sizes alone.
pub(crate) fn sum_over_edges<T: Field, R: Send>(
    [nodes, edges]: [usize; 2],
    work: usize,
    sums: &mut [T],
    add: &(dyn Fn(Range<usize>, &mut [T]) -> R + Sync),
) -> Vec<R> {
    let parts = copies([nodes, edges], work);
    let mut copies: Vec<Buffer<T>> = (1..parts).map(|_| Buffer::zeros(sums.len())).collect();
    sums.fill(T::ZERO);
    let targets = std::iter::once(&mut *sums).chain(copies.iter_mut().map(|copy| &mut **copy));
    let ranges = parallel::ranges(edges, edges.div_ceil(parts));
    let results = parallel::map(ranges.zip(targets), |(range, target)| add(range, target));
    copies.iter().for_each(|copy| vector::combine(1.0, copy, 1.0, sums));
    results
}
