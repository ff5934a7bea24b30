//! A start from least squares, by graduated non-convexity.
//!
//! Yang, Antonante, Tzoumas and Carlone, "Graduated non-convexity for robust spatial perception"
//! (2020).

use synch_linalg::Field;
use synch_traits::Error;

use super::edges::Edges;
use super::fit::Fit;
use super::hypothesis::Choice;
use crate::chance::{chi_squared, quantile};

/// The least factor by which the squared scale shrinks in a step.
const SHRINK: f64 = 0.5;
/// The scale has settled once it shrinks by less than this.
const SETTLED: f64 = 0.93;
const MAX_STEPS: usize = 60;
/// The quantile that stands for the noise while most edges may be outliers, and its normal deviate.
const LOW: (f64, f64) = (0.1, -1.28);
/// No edge pulls harder than this many typical ones, or one loud measurement captures a small graph.
const LOUDEST: f64 = 3.0;
/// The edges that stand for all in finding the scale.
const SAMPLE_SIZE: usize = 2048;
/// Below this the loss is no longer smooth enough to be followed.
const LEAST_DEGREES: f64 = 1.5;

/// Minimises the Geman–McClure loss while its scale follows the residuals down.
pub(super) fn start<T: Field>(edges: &Edges<'_, T>, mut fit: Fit<T>) -> Result<Choice<T>, Error> {
    let originals: Vec<usize> = edges.originals().collect();
    let sample = || originals.iter().step_by((originals.len() / SAMPLE_SIZE) | 1);
    let bound = LOUDEST * quantile(0.5, sample().map(|&edge| edges.strengths[edge]));
    let mut weights: Vec<f64> =
        edges.strengths.iter().map(|strength| strength.min(bound)).collect();
    let bounded = weights.clone();
    if bounded != edges.strengths {
        fit.settle(edges, (&edges.network(&weights)?, &weights), 1e-2)?;
    }

    // Any fit can match a spanning tree, so that many residuals say nothing.
    let tree = (edges.nodes() - 1) as f64 / originals.len() as f64;
    let medians = chi_squared(edges.freedom(), 0.0) / chi_squared(edges.freedom(), LOW.1);
    let at = |level: f64, fit: &Fit<T>| quantile(level, sample().map(|&edge| fit.residuals[edge]));
    let wanted = |fit: &Fit<T>| {
        let low = at(tree + LOW.0 * (1.0 - tree), fit);
        (low * (2.25 * medians).max(4.0)).max(edges.squared_distance(LEAST_DEGREES))
    };
    let mut scale = wanted(&fit).min(at(0.9, &fit)).max(edges.squared_distance(LEAST_DEGREES));
    let mut calm = 0;
    for _ in 0..MAX_STEPS {
        for (edge, weight) in weights.iter_mut().enumerate() {
            let misfit = fit.residuals[edge] / (scale * edges.standings[edge].price());
            *weight = bounded[edge] / (1.0 + misfit).powi(2);
        }
        fit.step(edges, (&edges.network(&weights)?, &weights), 0.0)?;
        let next = wanted(&fit).clamp(SHRINK * scale, scale);
        edges.report(1.0 - next / scale)?;
        calm = if next > SETTLED * scale { calm + 1 } else { 0 };
        scale = next;
        if calm == 2 {
            break;
        }
    }
    let within = (4.0 * scale).min(edges.farthest_agreement()).max(edges.gross());
    Ok(Choice::new(edges, fit, |edge, residual| residual <= within * edges.standings[edge].price()))
}
