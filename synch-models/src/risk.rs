//! The least loss that any estimator can reach.

use synch_inference::{Reference, Variances, risk_constant};
use synch_traits::{CompactGroup, Error, Measurements};

use crate::Noise;

/// The minimax risk `c_G·σ²/(np)` of the paper's model, a limit as `np/σ²` and `np/log n` grow.
///
/// `c_G` is the group's dimension for real matrices and half of it for complex ones: ½ for U(1)
/// and d(d−1)/2 for O(d). `None` for a finite group, or where the formula is not finite.
pub fn minimax_risk<G: CompactGroup>(
    group: &G,
    nodes: usize,
    edge_probability: f64,
    noise_level: f64,
) -> Option<f64> {
    let risk = risk_constant(group)? * noise_level.powi(2) / (nodes as f64 * edge_probability);
    (0.0..f64::INFINITY).contains(&risk).then_some(risk)
}

/// The Cramér–Rao loss `c_G·σ²·tr(L⁺)/n` on the graph and weights of `data`, whose Laplacian is `L`:
/// the least mean loss of an unbiased estimator when an edge's noise has variance `σ²/weight`.
///
/// `None` for a finite group. It is exact, except on large well-connected graphs, where sampling
/// leaves an error far below 1%.
pub fn cramer_rao_loss<G: CompactGroup>(
    data: &Measurements<G>,
    noise_level: f64,
) -> Result<Option<f64>, Error> {
    Noise::gaussian(noise_level).check()?;
    let Some(constant) = risk_constant(data.group()) else { return Ok(None) };
    let trace: f64 = Variances::new(data, Reference::Mean)?.per_node.iter().sum();
    Ok(Some(constant * noise_level.powi(2) * trace / data.nodes().max(1) as f64))
}
