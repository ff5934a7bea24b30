//! The fit `tr(ZᴴXZ)`: a constant less the cost. Unlike the cost, it keeps its digits where the
//! measurements are far larger or smaller than the group's elements.

use synch_engine::Problem;
use synch_linalg::{Field, vector};

use crate::moves;

/// The relative error of a fit, which is one long sum.
const ROUNDING: f64 = 1e-13;
/// Elements within this squared distance count as one: a lead between them would have no digits.
pub(super) const SAME_ELEMENT: f64 = 1e-12;

pub(super) fn fit<T: Field>(problem: &Problem<T>, blocks: &[T]) -> f64 {
    vector::dot(blocks, &problem.image(blocks))
}

/// The fit if every edge could have its own nearest element.
pub(super) fn ideal_fit<T: Field>(problem: &Problem<T>) -> f64 {
    let length = problem.matrix.dim().pow(2);
    let mut nearest = problem.matrix.blocks().to_vec();
    problem.round(&mut nearest);
    for (element, &weight) in
        nearest.chunks_exact_mut(length).zip(problem.matrix.weights().unwrap_or_default())
    {
        element.iter_mut().for_each(|entry| *entry *= weight);
    }
    2.0 * vector::dot(&nearest, problem.matrix.blocks())
}

/// Whether one fit is above another by more than rounding.
pub(super) fn exceeds(fit: f64, other: f64) -> bool {
    fit - other > ROUNDING * other.abs()
}

pub(crate) fn fits_better<T: Field>(problem: &Problem<T>, blocks: &[T], other: &[T]) -> bool {
    exceeds(fit(problem, blocks), fit(problem, other))
}

/// `blocks` after the single-node moves that raise their fit.
pub(super) fn settled<T: Field>(problem: &Problem<T>, blocks: Vec<T>) -> Vec<T> {
    moves::settle(problem, &blocks, &problem.image(&blocks)).unwrap_or(blocks)
}
