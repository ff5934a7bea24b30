//! By how much short cycles fail to close, which no fit has a say in.

use synch_linalg::{Field, block, with_size};
use synch_traits::CompactGroup;

use super::edges::Edges;
use crate::chance::{chi_squared, of_at_least};

/// The cycles through an edge that are looked at, and the steps taken to find them.
const MAX_CYCLES: usize = 8;
const MAX_VISITS: usize = 256;
/// With this many triangles through an edge, quadrilaterals are not needed.
const ENOUGH_TRIANGLES: usize = 3;
/// The share of cycles that Gaussian noise lets close so well, with its normal deviate, and the
/// share that shows a precise core.
const TIGHT: (f64, f64) = (0.1, -1.28);
const CORE: f64 = 0.2;

/// One cycle through an edge.
pub(super) struct Gap {
    pub edge: u32,
    /// The squared distance by which it fails to close.
    pub size: f32,
    /// The sum of its edges' variances.
    pub variance: f32,
}

/// Each measurement's nearest element.
pub(super) fn nearest_elements<T: Field>(edges: &Edges<'_, T>) -> Vec<T> {
    let d = edges.group.dim();
    let mut ratios: Vec<T> =
        (0..edges.len()).flat_map(|edge| edges.block(d, edge)).copied().collect();
    edges.group.round(&mut ratios);
    ratios
}

/// Whether far more cycles close tightly than noise allows, be it even or in proportion to each
/// edge's `variance`. Then many edges are precise, and what passes for noise is outliers.
pub(super) fn show_a_precise_core<T: Field>(
    edges: &Edges<'_, T>,
    variance: impl Fn(usize) -> f64,
) -> bool {
    let gaps = of_short_cycles(edges, &nearest_elements(edges), variance);
    let count_tight = |size: fn(&Gap) -> f32| {
        let sizes = gaps.iter().map(|gap| f64::from(size(gap)));
        let variance = sizes.clone().sum::<f64>() / (gaps.len() * edges.freedom()) as f64;
        sizes.filter(|&size| size < variance * chi_squared(edges.freedom(), TIGHT.1)).count()
    };
    let tight = count_tight(|gap| gap.size).min(count_tight(|gap| gap.size / gap.variance));
    // The cycles that were looked at overlap.
    let looks = (gaps.len() / 4).min(edges.len() + 1 - edges.nodes());
    let share = tight as f64 / gaps.len() as f64;
    share > CORE
        && of_at_least((share * looks as f64) as usize, looks, TIGHT.0) < edges.settings.false_alarm
}

/// Some triangles and quadrilaterals through each edge, which measures one of the `ratios`.
pub(super) fn of_short_cycles<T: Field>(
    edges: &Edges<'_, T>,
    ratios: &[T],
    variance: impl Fn(usize) -> f64,
) -> Vec<Gap> {
    let d = edges.group.dim();
    let mut room = vec![T::ZERO; 2 * d * d];
    let mut gaps = Vec::new();
    for_short_cycles(edges, |start, cycle| {
        let size = with_size!(d => gap(edges, d, ratios, (start, cycle), &mut room));
        let total: f64 = cycle.iter().map(|&edge| variance(edge)).sum();
        gaps.push(Gap { edge: cycle[0] as u32, size: size as f32, variance: total as f32 });
    });
    gaps
}

/// `room` holds two blocks.
#[inline(always)]
fn gap<T: Field>(
    edges: &Edges<'_, T>,
    d: usize,
    ratios: &[T],
    (start, cycle): (usize, &[usize]),
    room: &mut [T],
) -> f64 {
    let (carried, next) = room[..2 * d * d].split_at_mut(d * d);
    block::set_identity(d, carried);
    let mut node = start;
    for &edge in cycle {
        let (ratio, [i, j]) = (block::at(ratios, d * d, edge), edges.ends(edge));
        match i == node {
            true => block::mul([d; 3], carried, ratio, next),
            false => block::mul_adjoint([d; 3], carried, ratio, next),
        }
        carried.copy_from_slice(next);
        node ^= i ^ j;
    }
    block::shift(d, -1.0, carried);
    block::norm_squared(carried)
}

/// Visits each cycle's first node and its edges.
fn for_short_cycles<T: Field>(edges: &Edges<'_, T>, mut visit: impl FnMut(usize, &[usize])) {
    let incidence = edges.graph.incidence();
    let neighbours = |node: usize| {
        let incident = incidence.get(node).iter().map(|&edge| edge as usize);
        let originals = incident.filter(|&edge| edges.strengths[edge] > 0.0);
        originals.map(move |edge| (edge, edges.ends(edge).into_iter().fold(node, |a, b| a ^ b)))
    };
    // For the node in hand, the edge back to it from each of its neighbours.
    let mut way_back: Vec<Option<(usize, usize)>> = vec![None; edges.nodes()];
    for home in 0..edges.nodes() {
        neighbours(home).for_each(|(edge, other)| way_back[other] = Some((home, edge)));
        let back = |node: usize| way_back[node].filter(|way| way.0 == home).map(|way| way.1);
        for (first, near) in neighbours(home).filter(|&(_, near)| near > home) {
            let onwards = || neighbours(near).take(MAX_VISITS).filter(|&(edge, _)| edge != first);
            let mut found = 0;
            for (second, far) in onwards() {
                match back(far) {
                    _ if found == MAX_CYCLES => break,
                    _ if far == home => visit(home, &[first, second]),
                    Some(third) => visit(home, &[first, second, third]),
                    None => continue,
                }
                found += 1;
            }
            if found >= ENOUGH_TRIANGLES {
                continue;
            }
            let paths = onwards().filter(|&(_, far)| far != home).flat_map(|(second, far)| {
                neighbours(far).map(move |(third, last)| (second, third, last))
            });
            let closed = paths.take(MAX_VISITS).filter_map(|(second, third, last)| {
                back(last).filter(|_| last != near).map(|fourth| [first, second, third, fourth])
            });
            closed.take(MAX_CYCLES - found).for_each(|cycle| visit(home, &cycle));
        }
    }
}
