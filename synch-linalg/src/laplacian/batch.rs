//! Arithmetic on a few vectors side by side.

use std::array::from_fn;

use crate::block;

/// Samples to a batch: one cache line per node.
pub(super) const LANES: usize = 8;

/// Vectors side by side, node by node.
pub(super) type Batch = Vec<[f64; LANES]>;

/// `aᵀb`.
pub(super) fn overlaps(a: &Batch, b: &Batch) -> [[f64; LANES]; LANES] {
    let mut sums = [[0.0; LANES]; LANES];
    for (a, b) in a.iter().zip(b) {
        sums.iter_mut().zip(a).for_each(|(sums, &a)| block::add_scaled(a, b, sums));
    }
    sums
}

pub(super) fn mixed(row: &[f64; LANES], mixing: &[[f64; LANES]; LANES]) -> [f64; LANES] {
    let mut product = [0.0; LANES];
    block::mul([1, LANES, LANES], row, mixing.as_flattened(), &mut product);
    product
}

pub(super) fn squared_distances(a: &Batch, b: &Batch) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| block::distance_squared(a, b)).collect()
}

pub(super) fn dots<const K: usize>(a: &[[f64; K]], b: &[[f64; K]]) -> [f64; K] {
    a.iter().zip(b).fold([0.0; K], |sum, (a, b)| from_fn(|k| sum[k] + a[k] * b[k]))
}

/// `y = a·x + b·y`, with factors of its own for each vector.
pub(super) fn combine<const K: usize>(
    a: [f64; K],
    x: &[[f64; K]],
    b: [f64; K],
    y: &mut [[f64; K]],
) {
    y.iter_mut().zip(x).for_each(|(y, x)| *y = from_fn(|k| a[k] * x[k] + b[k] * y[k]));
}

/// Zero where the divisor is, as it is for a vector that has been solved exactly.
pub(super) fn ratios<const K: usize>(a: [f64; K], b: [f64; K]) -> [f64; K] {
    from_fn(|k| if b[k] > 0.0 { a[k] / b[k] } else { 0.0 })
}
