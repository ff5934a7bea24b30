//! How the noise really depends on weights and amplitudes.
//!
//! Least squares takes an edge's variance to be one over its weight times its amplitude. But a loud
//! measurement may be no more precise than the rest, a faint one far less, and weights may be mere
//! counts. None of that makes an edge an outlier.

use synch_linalg::Field;

use super::edges::Edges;

/// A spread below this factor leaves nothing to explain.
const EVEN: f64 = 1.1;
/// The standard errors of a slope that are allowed for, in the edge's favour.
const MARGIN: f64 = 2.0;

/// Each edge's expected cost relative to the others, as the power of amplitude, and then of weight,
/// that fits the `sample` best. Empty where both are even.
pub(super) fn allowances<T: Field>(
    edges: &Edges<'_, T>,
    sample: &[usize],
    costs: &[f64],
) -> Vec<f64> {
    let mut sample: Vec<usize> = sample.iter().copied().filter(|&edge| costs[edge] > 0.0).collect();
    sample.dedup();
    let amplitude = |edge: usize| edges.sizes[edge];
    let weight = |edge: usize| edges.strengths[edge] / edges.sizes[edge];
    let at = |law: &Option<PowerLaw>, cause: f64| law.as_ref().map_or(1.0, |law| law.at(cause));
    let first = PowerLaw::fit(&sample, amplitude, |edge| costs[edge], [-1.0, 1.0]);
    let left = |edge: usize| costs[edge] / at(&first, amplitude(edge));
    let second = PowerLaw::fit(&sample, weight, left, [0.0, 1.0]);
    if first.is_none() && second.is_none() {
        return Vec::new();
    }
    let allowance = |edge: usize| at(&first, amplitude(edge)) * at(&second, weight(edge));
    (0..edges.len())
        .map(|edge| if edges.strengths[edge] > 0.0 { allowance(edge) } else { 1.0 })
        .collect()
}

struct PowerLaw {
    /// The mean logarithm of the cause.
    centre: f64,
    /// The least and the greatest that the sample allows.
    exponents: [f64; 2],
}

impl PowerLaw {
    /// Regresses in logarithms, where outliers have little say. `None` if the cause hardly varies.
    fn fit(
        sample: &[usize],
        cause: impl Fn(usize) -> f64,
        cost: impl Fn(usize) -> f64,
        [least, most]: [f64; 2],
    ) -> Option<Self> {
        let causes = || sample.iter().map(|&edge| cause(edge));
        if causes().fold(0.0, f64::max) < EVEN * causes().fold(f64::INFINITY, f64::min) {
            return None;
        }
        let points: Vec<[f64; 2]> =
            sample.iter().map(|&edge| [cause(edge).ln(), cost(edge).ln()]).collect();
        let count = points.len() as f64;
        let mean = [0, 1].map(|k| points.iter().map(|point| point[k]).sum::<f64>() / count);
        let moment = |a: usize, b: usize| -> f64 {
            points.iter().map(|point| (point[a] - mean[a]) * (point[b] - mean[b])).sum()
        };
        let slope = moment(0, 1) / moment(0, 0);
        let doubt = MARGIN * (moment(1, 1) / moment(0, 0) / count).sqrt();
        let exponents = [slope - doubt, slope + doubt].map(|slope| slope.clamp(least, most));
        Some(Self { centre: mean[0], exponents })
    }

    fn at(&self, cause: f64) -> f64 {
        let offset = cause.ln() - self.centre;
        (self.exponents[0] * offset).max(self.exponents[1] * offset).exp()
    }
}
