//! A choice of edges to keep, with the least squares fit to them.

use synch_linalg::{Field, Network, forest};
use synch_traits::Error;

use super::deletion::Deletion;
use super::edges::{Edges, Standing, unsolvable};
use super::fit::Fit;
use super::trend;
use crate::chance::{chi_squared, quantile};

/// The gain, as a share of the cost, below which a fit tells residuals apart well enough.
const FIT_TOLERANCE: f64 = 1e-4;

#[derive(Clone)]
pub(super) struct Choice<T> {
    pub fit: Fit<T>,
    /// These edges always hold the graph together. Copies are never among them.
    pub kept: Vec<bool>,
}

impl<T: Field> Choice<T> {
    /// Keeps the edges that pass `test`, those that are certain, and the best fitting of the rest
    /// where the graph would fall apart.
    pub fn new(edges: &Edges<'_, T>, fit: Fit<T>, test: impl Fn(usize, f64) -> bool) -> Self {
        let mut kept = vec![false; edges.len()];
        for edge in edges.originals() {
            kept[edge] =
                edges.standings[edge] == Standing::Certain || test(edge, fit.residuals[edge]);
        }
        let mut choice = Self { fit, kept };
        choice.connect(edges);
        choice
    }

    pub fn connect(&mut self, edges: &Edges<'_, T>) {
        let ends = edges.pairs;
        let mut sets = synch_linalg::DisjointSets::new(edges.nodes());
        let joins = self.kept_edges().filter(|&edge| sets.join(ends[edge]));
        if joins.take(edges.nodes() - 1).count() == edges.nodes() - 1 {
            return;
        }
        let mut rest: Vec<usize> = self.rejected(edges).collect();
        let misfit = |edge: usize| self.fit.residuals[edge] / edges.standings[edge].price();
        rest.sort_by(|&a, &b| misfit(a).total_cmp(&misfit(b)));
        rest.into_iter().for_each(|edge| self.kept[edge] = sets.join(ends[edge]));
    }

    pub fn kept_edges(&self) -> impl Iterator<Item = usize> {
        (0..self.kept.len()).filter(|&edge| self.kept[edge])
    }

    pub fn rejected(&self, edges: &Edges<'_, T>) -> impl Iterator<Item = usize> {
        edges.originals().filter(|&edge| !self.kept[edge])
    }

    pub fn rejects(&self, edges: &Edges<'_, T>) -> bool {
        self.rejected(edges).next().is_some()
    }

    /// The number of independent cycles among the kept edges.
    pub fn cycles(&self, edges: &Edges<'_, T>) -> usize {
        self.kept_edges().count() + 1 - edges.nodes()
    }

    /// The kept edges that lie on no cycle of kept edges.
    pub fn bridges(&self, edges: &Edges<'_, T>) -> Vec<usize> {
        forest::bridges(edges.nodes(), edges.pairs, self.kept_edges())
    }

    pub fn weights(&self, edges: &Edges<'_, T>) -> Vec<f64> {
        let pairs = edges.strengths.iter().zip(&self.kept);
        pairs.map(|(&strength, &kept)| if kept { strength } else { 0.0 }).collect()
    }
}

/// A choice, fitted, with what each edge says against it.
#[derive(Clone)]
pub(super) struct Hypothesis<T> {
    pub choice: Choice<T>,
    /// Its costs are free of any [`trend`].
    pub deletion: Deletion,
    /// Kept edges that stand for the noise.
    pub sample: Vec<usize>,
}

impl<T: Field> Hypothesis<T> {
    /// Fits the `choice`, whose weights the `network` has.
    pub fn new(
        edges: &Edges<'_, T>,
        mut choice: Choice<T>,
        (network, weights): (&Network<'_>, &[f64]),
    ) -> Result<Self, Error> {
        choice.fit.settle(edges, (network, weights), FIT_TOLERANCE)?;
        let resistances = network.resistances().ok_or_else(unsolvable)?;
        let deletion = Deletion::new(edges, &choice.fit, weights, resistances);
        Ok(Self::detrended(edges, choice, deletion))
    }

    /// For some of the edges of a fit to far more.
    pub fn without_leverage(edges: &Edges<'_, T>, choice: Choice<T>) -> Self {
        let deletion = Deletion::new(edges, &choice.fit, &edges.strengths, vec![0.0; edges.len()]);
        Self::detrended(edges, choice, deletion)
    }

    fn detrended(edges: &Edges<'_, T>, choice: Choice<T>, mut deletion: Deletion) -> Self {
        let sample = deletion.sample(|edge| choice.kept[edge]);
        deletion.allow(trend::allowances(edges, &sample, &deletion.costs));
        Self { choice, deletion, sample }
    }

    /// The cost of the kept edges.
    pub fn cost(&self) -> f64 {
        let Self { choice, deletion, .. } = self;
        choice.kept_edges().map(|edge| deletion.costs[edge] * deletion.spreads[edge]).sum()
    }

    /// The noise's variance along one direction of the group, from the median cost.
    pub fn robust_variance(&self, edges: &Edges<'_, T>) -> f64 {
        self.quantile(0.5) / chi_squared(edges.freedom(), 0.0)
    }

    /// The mean squared miss of the rejected edges along one direction of the group.
    pub fn outlier_variance(&self, edges: &Edges<'_, T>) -> f64 {
        let misses = self.choice.rejected(edges).map(|edge| self.deletion.misses[edge]);
        let (sum, count) = misses.fold((0.0, 0), |(sum, count), miss| (sum + miss, count + 1));
        (sum / (count * edges.freedom()) as f64).max(edges.gross())
    }

    pub fn quantile(&self, level: f64) -> f64 {
        quantile(level, self.sample.iter().map(|&edge| self.deletion.costs[edge]))
    }
}
