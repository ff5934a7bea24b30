//! Soft weights for noise with heavy tails, which no cut suits.

use synch_linalg::Field;
use synch_traits::Error;

use super::cut::{Cut, Prevalence};
use super::edges::{Edges, Standing};
use super::hypothesis::{Choice, Hypothesis};
use super::uneven::is_overdispersed;

/// An edge's residual shows its own noise only where each node has about this many edges.
const LEAST_DEGREE: usize = 9;
/// The scales of Cauchy's loss that are tried, in median costs over the group's dimension. The
/// middle one is the likelihood of Student's t with two degrees of freedom.
const SCALES: [f64; 3] = [1.0, 2.5, 8.0];
/// The gain in variance that is worth changing the given weights for.
const WORTHWHILE: f64 = 1.12;
/// Reweighting converges linearly, by about a half a step.
const STEPS: usize = 8;

/// Weights under which the estimate varies less than under a cut.
pub(super) struct Softening {
    /// The scale of Cauchy's loss, as a cost.
    scale: f64,
    cut: Cut,
    error_factor: f64,
}

/// A fit under soft weights.
pub(super) struct Softened<T> {
    pub choice: Choice<T>,
    /// What each edge's weight is multiplied by.
    pub factors: Vec<f64>,
    pub error_factor: f64,
}

impl Softening {
    /// Compares the variance of each estimator by Huber's sandwich formula, on the residuals of
    /// the `hypothesis`, whose own rule is `hard` or else to keep all.
    pub fn find<T: Field>(
        edges: &Edges<'_, T>,
        hypothesis: &Hypothesis<T>,
        hard: Option<&Cut>,
    ) -> Option<Self> {
        if 2 * edges.originals().count() < LEAST_DEGREE * edges.nodes() {
            return None;
        }
        let sample = hypothesis.deletion.sample(|_| true);
        let even = Cut::even(edges, hypothesis);
        Self::under(edges, hypothesis, &sample, even, hard)?;
        let cut = Cut::new(edges, hypothesis, Prevalence::Common)
            .forgiving(edges, hypothesis)
            .widened(edges);
        Self::under(edges, hypothesis, &sample, cut, hard)
    }

    fn under<T: Field>(
        edges: &Edges<'_, T>,
        hypothesis: &Hypothesis<T>,
        sample: &[usize],
        mut cut: Cut,
        hard: Option<&Cut>,
    ) -> Option<Self> {
        let freedom = edges.freedom() as f64;
        let costs = &hypothesis.deletion.costs;
        let median = hypothesis.quantile(0.5);
        if hypothesis.sample.iter().all(|&edge| hypothesis.deletion.misses[edge] < edges.precise())
            || median == 0.0
        {
            return None;
        }
        cut.floor = edges.gross();
        let regional = |edge: usize| cut.unevenness.around_edge(edges.ends(edge));
        let sandwich = |cut: Option<&Cut>, scale: f64| {
            let mut sums = Sandwich::default();
            for &edge in sample {
                let excess = cut.map_or(0.0, |cut| cut.excess(edges, hypothesis, edge));
                let noisiness = cut.map_or(1.0, |cut| cut.noisiness(edges, edge));
                sums.add(
                    costs[edge] / regional(edge),
                    costs[edge] / (scale * noisiness),
                    excess,
                    freedom,
                );
            }
            sums
        };
        let present = sandwich(hard, f64::INFINITY).variance();
        let tried = SCALES
            .map(|share| share * median / freedom)
            .map(|scale| (scale, sandwich(Some(&cut), scale)));
        let (scale, best) =
            tried.into_iter().min_by(|a, b| a.1.variance().total_cmp(&b.1.variance()))?;
        let by_chance = (hypothesis.choice.cycles(edges) as f64).sqrt().recip();
        let gain = present / best.variance() - by_chance;
        // Data that may well be Gaussian are left alone for less than a clear gain.
        let is_due = gain > WORTHWHILE + 5.0 * by_chance
            || gain > 1.0 && (hard.is_some() || is_overdispersed(edges, hypothesis));
        let error_factor = (best.variance() / best.apparent_variance()).sqrt().max(1.0);
        is_due.then_some(Self { scale, cut, error_factor })
    }

    /// Iteratively reweighted least squares, on deleted residuals so that no edge gains weight
    /// merely by having pulled the fit to itself.
    pub fn fit<T: Field>(
        self,
        edges: &Edges<'_, T>,
        start: &Hypothesis<T>,
    ) -> Result<Softened<T>, Error> {
        let (mut choice, mut factors) = self.weigh(edges, start);
        for step in 0..STEPS {
            let weights: Vec<f64> =
                factors.iter().zip(&edges.strengths).map(|(a, b)| a * b).collect();
            let hypothesis = Hypothesis::new(edges, choice, (&edges.network(&weights)?, &weights))?;
            (choice, factors) = self.weigh(edges, &hypothesis);
            edges.report(1.0 - step as f64 / STEPS as f64)?;
        }
        Ok(Softened { choice, factors, error_factor: self.error_factor })
    }

    /// The edges within the cut, and the factor of each edge's weight.
    fn weigh<T: Field>(&self, edges: &Edges<'_, T>, of: &Hypothesis<T>) -> (Choice<T>, Vec<f64>) {
        let Self { cut, scale, .. } = self;
        let is_noise = |edge, _| cut.excess(edges, of, edge) <= 1.0;
        let choice = Choice::new(edges, of.choice.fit.clone(), is_noise);
        let factor = |edge: usize| match edges.standings[edge] {
            _ if !choice.kept[edge] => 0.0,
            Standing::Certain => 1.0,
            _ => {
                let expected = cut.noisiness(edges, edge) + of.deletion.costs[edge] / scale;
                cut.unevenness.around_edge(edges.ends(edge)) / expected
            }
        };
        let factors = (0..edges.len()).map(factor).collect();
        (choice, factors)
    }
}

/// Sums over the edges, for an estimator that gives the weight `φ` to an edge of cost `q`.
#[derive(Default)]
struct Sandwich {
    /// `Σ φ²q`.
    scatter: f64,
    /// `Σ (φ + 2qφ′/dim G)`.
    slope: f64,
    /// `Σ φq` and `Σ φ`.
    cost: f64,
    weight: f64,
    count: f64,
}

impl Sandwich {
    /// For Cauchy's weight at this `misfit`, times a cut at an `excess` of one. The cut is rounded
    /// off, so that the edges near it show what it costs.
    fn add(&mut self, cost: f64, misfit: f64, excess: f64, freedom: f64) {
        let [soft, hard] = [misfit, excess.powi(4)].map(|term| (1.0 + term).recip());
        let weight = soft * hard;
        self.scatter += weight * weight * cost;
        self.slope += weight * (1.0 - 2.0 * ((1.0 - soft) + 4.0 * (1.0 - hard)) / freedom);
        self.cost += weight * cost;
        self.weight += weight;
        self.count += 1.0;
    }

    fn variance(&self) -> f64 {
        self.scatter / self.slope.max(0.0).powi(2)
    }

    /// What least squares would report if these weights had been given beforehand.
    fn apparent_variance(&self) -> f64 {
        self.cost / (self.count * self.weight)
    }
}
