//! Edges that repeat another's measurement, and so are no new evidence.

use synch_linalg::{Field, Topology, block};

/// Two blocks this close, relative to their size, are one number printed twice.
const SAME: f64 = 2e-5;
/// The same for a block and its inverse, which may each have been rounded to four decimals.
const SAME_REVERSED: f64 = 3e-4;
/// The latest measurements of a pair with which the next is compared.
const COMPARED: usize = 16;

/// Each edge whose d×d `block` is that of an earlier edge between the same nodes, or its adjoint
/// if it points the other way, as `(copy, original)`.
pub(crate) fn copies<'a, T: Field>(
    graph: &Topology,
    d: usize,
    block: impl Fn(usize) -> &'a [T],
) -> Vec<(usize, usize)> {
    let ends = graph.ends();
    let pair = |&[i, j]: &[u32; 2]| [i.min(j), i.max(j)];
    if ends.array_windows().all(|[a, b]| pair(a) < pair(b)) {
        return Vec::new();
    }
    let mut reversed = vec![T::ZERO; d * d];
    let mut is_same = |a: usize, b: usize| {
        block::adjoint(d, block(b), &mut reversed);
        let (aligned, same) =
            if ends[a] == ends[b] { (block(b), SAME) } else { (&reversed[..], SAME_REVERSED) };
        block::distance_squared(block(a), aligned) <= same * same * block::norm_squared(aligned)
    };
    let incidence = graph.incidence();
    // For the node in hand: the latest original towards each neighbour, and the one before each.
    let mut latest: Vec<Option<(u32, u32)>> = vec![None; graph.nodes()];
    let mut before: Vec<Option<u32>> = vec![None; ends.len()];
    let mut copies = Vec::new();
    for node in 0..graph.nodes() as u32 {
        for &edge in incidence.get(node as usize) {
            let [first, other] = pair(&ends[edge as usize]);
            if first != node {
                continue;
            }
            let last = latest[other as usize].filter(|last| last.0 == node).map(|last| last.1);
            let earlier = std::iter::successors(last, |&earlier| before[earlier as usize]);
            match earlier.take(COMPARED).find(|&earlier| is_same(edge as usize, earlier as usize)) {
                Some(original) => copies.push((edge as usize, original as usize)),
                None => {
                    before[edge as usize] = last;
                    latest[other as usize] = Some((node, edge));
                }
            }
        }
    }
    copies
}
