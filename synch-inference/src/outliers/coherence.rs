//! Nodes that heard only noise, on edges too faint or too light for any of them to stand out.

use synch_linalg::Field;
use synch_traits::CompactGroup;

use super::edges::Edges;
use super::hypothesis::Choice;
use crate::chance::{chi_squared, studentised};

/// Below this mean cosine of their residuals, a node's edges scatter widely.
const SCATTERED: f64 = 0.75;
/// The normal deviate at which a node is noisier than the rest, and the chance where few cycles
/// show their noise.
const NOISIER: (f64, f64) = (6.1, 1e-4);
/// The normal deviate at which it is more coherent than noise.
const COHERENT: f64 = 3.0;

/// The nodes whose kept edges scatter far more than others, and fail Rayleigh's test.
pub(super) fn incoherent_nodes<T: Field>(edges: &Edges<'_, T>, choice: &Choice<T>) -> Vec<usize> {
    let (d, freedom, residuals) = (edges.group.dim(), edges.freedom(), &choice.fit.residuals);
    let cosine = |residual: f64| 1.0 - residual / (2 * d) as f64;
    if choice.kept_edges().all(|edge| cosine(residuals[edge]) > SCATTERED) {
        return Vec::new();
    }
    let weights = choice.weights(edges);
    let totals = edges.sum_at_nodes(|edge| weights[edge]);
    let squares = edges.sum_at_nodes(|edge| weights[edge].powi(2));
    let costs = edges.sum_at_nodes(|edge| weights[edge] * residuals[edge]);
    let [cost, total] = [&costs, &totals].map(|ends| ends.iter().sum::<f64>() / 2.0);
    let (cycles, degrees) = (choice.cycles(edges), edges.count_at_nodes(|edge| choice.kept[edge]));
    // The reals that a sum of random elements spreads over.
    let reals = if freedom == 1 { 2 } else { d * d * T::PARTS };
    let is_incoherent = |&node: &usize| {
        let (mean, count) = (costs[node] / totals[node], totals[node].powi(2) / squares[node]);
        let usual = (cost - costs[node]) / (total - totals[node]);
        let looks = freedom * count.ceil() as usize;
        let is_noisier = || {
            let known = freedom * (cycles + 1).saturating_sub(degrees[node]);
            let limit = chi_squared(looks, NOISIER.0).max(studentised(looks, known, NOISIER.1));
            mean * looks as f64 > usual * limit
        };
        cosine(mean) < SCATTERED
            && count * cosine(mean).powi(2) * (reals as f64) < chi_squared(reals, COHERENT)
            && is_noisier()
    };
    (0..edges.nodes()).filter(is_incoherent).collect()
}
