//! An assignment from nothing, by merging the clusters whose ratio is surest.
//!
//! Doubtful edges wait until they lie between large clusters, where they are summed with many
//! others. On the way back down, each cluster of each level may move as one node.

use rand::Rng;
use synch_engine::{Clusters, Problem};
use synch_linalg::block::{self, at, at_mut};
use synch_linalg::{Components, Field};

use super::fit::{SAME_ELEMENT, settled};
use super::shaking::reweighted;

/// The share of its nearest element that is taken out of a measurement to find the runner-up. This
/// triples the error, which in a cyclic group of any order reaches the next element and no further.
const HANDICAP: f64 = 2.0 / 3.0;

/// A good assignment, and another for each state of `rng`.
pub(super) fn rival<T: Field>(problem: &Problem<T>, rng: &mut impl Rng) -> Vec<T> {
    settled(problem, merge(&reweighted(problem, rng)))
}

fn merge<T: Field>(problem: &Problem<T>) -> Vec<T> {
    let mut ratios = problem.matrix.blocks().to_vec();
    problem.round(&mut ratios);
    let joins = surest_joins(problem, &confidences(problem, &ratios));
    let mut blocks = follow(problem, &joins, &ratios);
    drop(ratios);
    let ends = problem.matrix.graph().ends();
    let members = Components::new(problem.matrix.nodes(), joins.iter().map(|join| ends[join.edge]));
    if let Some(clusters) = Clusters::new(problem, &blocks, members) {
        blocks = clusters.moved(&blocks, &merge(&clusters.between));
    }
    settled(problem, blocks)
}

/// A node, and the edge by which it joins a neighbour.
#[derive(Clone, Copy)]
struct Join {
    node: usize,
    edge: usize,
    confidence: f64,
}

/// The surer half of the nodes, each with its surest edge, surest first. They remove at least a
/// quarter of the nodes, so the levels are few.
fn surest_joins<T: Field>(problem: &Problem<T>, confidences: &[f64]) -> Vec<Join> {
    let ends = problem.matrix.graph().ends();
    let mut surest: Vec<Option<Join>> = vec![None; problem.matrix.nodes()];
    for (edge, &confidence) in confidences.iter().enumerate() {
        for node in ends[edge].map(|end| end as usize) {
            if surest[node].is_none_or(|join| confidence > join.confidence) {
                surest[node] = Some(Join { node, edge, confidence });
            }
        }
    }
    let mut joins: Vec<Join> = surest.into_iter().flatten().collect();
    joins.sort_by(|a, b| b.confidence.total_cmp(&a.confidence).then(a.edge.cmp(&b.edge)));
    joins.truncate(joins.len().div_ceil(2));
    joins
}

/// The elements that give each join's edge its ratio. A neighbour's own join is at least as sure,
/// so it is placed first.
fn follow<T: Field>(problem: &Problem<T>, joins: &[Join], ratios: &[T]) -> Vec<T> {
    let d = problem.matrix.dim();
    let mut blocks = block::identities(d, problem.matrix.nodes());
    let mut element = vec![T::ZERO; d * d];
    for &Join { node, edge, .. } in joins {
        let [i, j] = problem.matrix.graph().ends()[edge].map(|end| end as usize);
        let ratio = at(ratios, d * d, edge);
        match node == i {
            true => block::mul([d; 3], ratio, at(&blocks, d * d, j), &mut element),
            false => block::adjoint_mul([d; 3], ratio, at(&blocks, d * d, i), &mut element),
        }
        at_mut(&mut blocks, d * d, node).copy_from_slice(&element);
    }
    blocks
}

/// Each edge's weighted lead, against what chance would give between nodes of its degrees.
/// Otherwise the cluster with the longest border would swallow the rest node by node.
fn confidences<T: Field>(problem: &Problem<T>, ratios: &[T]) -> Vec<f64> {
    let degrees = problem.matrix.degrees();
    let mut confidences = leads(problem, ratios);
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
fn leads<T: Field>(problem: &Problem<T>, nearest: &[T]) -> Vec<f64> {
    let d = problem.matrix.dim();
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
