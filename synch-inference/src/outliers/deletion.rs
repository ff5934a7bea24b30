//! What each edge misses by in the fit that leaves it out.
//!
//! A fit absorbs the share `h` of an edge's error, its leverage, and a false closure across a long
//! path has `h` near one. So edges are judged by deleted residuals, not by their own.

use synch_linalg::Field;

use super::edges::Edges;
use super::fit::Fit;

/// Below this `1 − h`, rounding hides what an edge misses by, and it counts as a bridge.
const UNCHECKED: f64 = 1e-7;
/// Misses below this are rounding error.
const EXACT: f64 = 1e-8;
/// The edges that stand for all in estimates of the noise.
const SAMPLE_SIZE: f64 = 4096.0;
/// In a smaller sample each edge appears in proportion to its redundancy, to within this.
const SAMPLE_RESOLUTION: f64 = 0.5;

/// One edge against the fit to the others. All is zero for a bridge or a copy.
#[derive(Default)]
pub(super) struct Deleted {
    /// The variance of its residual over that of its noise: `1 − h` for an edge in the fit, and
    /// above one for an edge that is left out.
    pub spread: f64,
    /// The squared distance by which it misses.
    pub miss: f64,
    /// What it adds to the least cost. Under Gaussian noise that is `σ²χ²`, at any leverage.
    pub cost: f64,
}

impl Deleted {
    /// The edge has a `weight` in the fit, which is its `strength` or less.
    #[inline(always)]
    pub fn new(residual: f64, [strength, weight]: [f64; 2], resistance: f64) -> Self {
        let redundancy = 1.0 - weight * resistance;
        if redundancy < UNCHECKED || strength == 0.0 {
            return Self::default();
        }
        let spread = redundancy * (redundancy + strength * resistance);
        Self {
            spread,
            miss: residual / (redundancy * redundancy),
            cost: strength * residual / spread,
        }
    }
}

/// What is [`Deleted`] for every edge.
#[derive(Clone)]
pub(super) struct Deletion {
    pub resistances: Vec<f64>,
    pub spreads: Vec<f64>,
    pub misses: Vec<f64>,
    /// Each over the edge's allowance.
    pub costs: Vec<f64>,
    /// Empty if all are one.
    allowances: Vec<f64>,
}

impl Deletion {
    /// The `fit` is under these `weights`, which give the edges these `resistances`.
    pub fn new<T: Field>(
        edges: &Edges<'_, T>,
        fit: &Fit<T>,
        weights: &[f64],
        resistances: Vec<f64>,
    ) -> Self {
        let judge = |edge: usize| {
            let both = [edges.strengths[edge], weights[edge]];
            let Deleted { spread, miss, cost } =
                Deleted::new(fit.residuals[edge], both, resistances[edge]);
            (spread, miss, if miss > EXACT * EXACT { cost } else { 0.0 })
        };
        let (spreads, misses, costs) = (0..edges.len()).map(judge).collect();
        Self { resistances, spreads, misses, costs, allowances: Vec::new() }
    }

    /// Divides each cost by its edge's allowance.
    pub fn allow(&mut self, allowances: Vec<f64>) {
        self.costs.iter_mut().zip(&allowances).for_each(|(cost, allowance)| *cost /= allowance);
        self.allowances = allowances;
    }

    /// How many times more than others an edge is expected to cost, by the [`trend`](super::trend).
    pub fn allowance(&self, edge: usize) -> f64 {
        *self.allowances.get(edge).unwrap_or(&1.0)
    }

    /// The share of an edge's variance that a fit with the edge in it leaves in its residual.
    /// Over all edges these sum to the number of independent cycles.
    pub fn redundancy(&self, edge: usize) -> f64 {
        let spread = self.spreads[edge];
        if spread > 1.0 { spread.recip() } else { spread }
    }

    /// Some of the `chosen` edges, in proportion to their redundancy: edges in series all miss by
    /// the same, and are together one look at the noise.
    pub fn sample(&self, chosen: impl Fn(usize) -> bool) -> Vec<usize> {
        let chosen = || (0..self.spreads.len()).filter(|&edge| chosen(edge));
        let cycles: f64 = chosen().map(|edge| self.redundancy(edge)).sum();
        let spacing = SAMPLE_RESOLUTION.max(cycles / SAMPLE_SIZE);
        let mut sample = Vec::new();
        let (mut passed, mut next) = (0.0, 0.5 * spacing);
        for edge in chosen() {
            passed += self.redundancy(edge);
            while next < passed {
                sample.push(edge);
                // An uneven stride does not lock on to a file's period.
                let count = sample.len() as f64;
                next = spacing * (count + (count * std::f64::consts::GOLDEN_RATIO).fract());
            }
        }
        sample
    }
}
