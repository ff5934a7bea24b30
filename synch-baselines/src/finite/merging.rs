//! An assignment from nothing, by merging the clusters whose ratio is surest.
//!
//! Doubtful edges wait until they lie between large clusters, where they are summed with many
//! others. On the way back down, each cluster of each level may move as one node.

use rand::Rng;
use synch_engine::{Problem, coarse_to_fine};
use synch_linalg::{Field, block};

use super::fit::{SAME_ELEMENT, settled};
use super::shaking::reweighted;

/// The share of its nearest element that is taken out of a measurement to find the runner-up. This
/// triples the error, which in a cyclic group of any order reaches the next element and no further.
const HANDICAP: f64 = 2.0 / 3.0;

/// A good assignment, and another for each state of `rng`.
pub(super) fn rival<T: Field>(problem: &Problem<T>, rng: &mut impl Rng) -> Vec<T> {
    settled(problem, coarse_to_fine(&reweighted(problem, rng), surest_edges, settled))
}

/// The surest edge of each of the surer half of the nodes. They remove at least a quarter of the
/// nodes, so the levels are few.
fn surest_edges<T: Field>(problem: &Problem<T>) -> Vec<usize> {
    let ends = problem.matrix.graph().ends();
    let mut surest = vec![(f64::NEG_INFINITY, 0); problem.matrix.nodes()];
    for (edge, confidence) in confidences(problem).into_iter().enumerate() {
        for node in ends[edge].map(|end| end as usize) {
            if confidence > surest[node].0 {
                surest[node] = (confidence, edge);
            }
        }
    }
    surest.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    surest[..surest.len().div_ceil(2)].iter().map(|&(_, edge)| edge).collect()
}

/// Each edge's weighted lead, against what chance would give between nodes of its degrees.
/// Otherwise the cluster with the longest border would swallow the rest node by node.
fn confidences<T: Field>(problem: &Problem<T>) -> Vec<f64> {
    let degrees = problem.matrix.degrees();
    let mut confidences = leads(problem);
    for (edge, ends) in problem.matrix.graph().ends().iter().enumerate() {
        // A sum of random votes grows as the root of their number.
        let [from, to] = ends.map(|end| degrees[end as usize].sqrt());
        let weight = problem.matrix.weight(edge);
        confidences[edge] *= weight / (from * to).sqrt();
    }
    confidences
}

/// By how much each measurement prefers its nearest element to the runner-up, over their squared
/// distance. The runner-up is what wins once the nearest is handicapped.
fn leads<T: Field>(problem: &Problem<T>) -> Vec<f64> {
    let d = problem.matrix.dim();
    let mut nearest = problem.matrix.blocks().to_vec();
    problem.round(&mut nearest);
    let pairs = || problem.matrix.blocks().chunks_exact(d * d).zip(nearest.chunks_exact(d * d));
    let mut runners_up = problem.matrix.blocks().to_vec();
    for ((measured, first), rest) in pairs().zip(runners_up.chunks_exact_mut(d * d)) {
        block::add_scaled(-HANDICAP * block::inner(measured, first) / d as f64, first, rest);
    }
    problem.round(&mut runners_up);
    let lead = |((measured, first), second): ((&[T], &[T]), &[T])| {
        let fit = block::inner(measured, first);
        let distance = block::distance_squared(first, second);
        match distance > SAME_ELEMENT {
            true => (fit - block::inner(measured, second)) / distance,
            // No element comes close, so this is about the lead of an exact measurement.
            false => fit / (2 * d) as f64,
        }
    };
    pairs().zip(runners_up.chunks_exact(d * d)).map(lead).collect()
}
