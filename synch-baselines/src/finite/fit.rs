//! The fit `tr(ZᴴXZ)`: a constant less the cost. Unlike the cost, it keeps its digits where the
//! measurements are far larger or smaller than the group's elements.

use synch_linalg::{Field, vector};
use synch_traits::engine::Part;

use crate::moves;

/// The relative error of a fit, which is one long sum.
const ROUNDING: f64 = 1e-13;

pub(super) fn fit<T: Field>(part: &Part<T>, blocks: &[T]) -> f64 {
    vector::dot(blocks, &image(part, blocks))
}

/// The fit if every edge could have its own nearest element.
pub(super) fn ideal_fit<T: Field>(part: &Part<T>) -> f64 {
    let length = part.matrix.dim().pow(2);
    let mut nearest = part.matrix.blocks().to_vec();
    part.round(&mut nearest);
    for (element, &weight) in
        nearest.chunks_exact_mut(length).zip(part.matrix.weights().unwrap_or_default())
    {
        element.iter_mut().for_each(|entry| *entry *= weight);
    }
    2.0 * vector::dot(&nearest, part.matrix.blocks())
}

/// Whether one fit is above another by more than rounding.
pub(super) fn exceeds(fit: f64, other: f64) -> bool {
    fit - other > ROUNDING * other.abs()
}

pub(crate) fn fits_better<T: Field>(part: &Part<T>, blocks: &[T], other: &[T]) -> bool {
    exceeds(fit(part, blocks), fit(part, other))
}

/// `blocks` after the single-node moves that raise their fit.
pub(super) fn settled<T: Field>(part: &Part<T>, blocks: Vec<T>) -> Vec<T> {
    moves::settle(part, &blocks, &image(part, &blocks)).unwrap_or(blocks)
}

fn image<T: Field>(part: &Part<T>, blocks: &[T]) -> Vec<T> {
    let mut image = vec![T::ZERO; blocks.len()];
    part.matrix.multiply(part.matrix.dim(), blocks, &mut image);
    image
}
