//! The explanation that common outliers have to improve on.

use std::sync::OnceLock;

use statrs::function::factorial::ln_binomial;
use synch_linalg::Field;

use super::cut::{ENOUGH_CYCLES, SUSPECT};
use super::edges::Edges;
use super::gaps;
use super::hypothesis::Hypothesis;
use super::screen::has_heavy_tails;
use super::uneven::{Unevenness, dispersion};
use crate::chance::{self, quantile};

/// Common outliers raise the variance at least so many times. Trimming the tails of real noise
/// gains less.
const INFLATION: f64 = 4.0;
/// Least squares spreads a large error over the edges near it, but not to this [`dispersion`].
const REGIONAL: f64 = 1.8;

/// How strongly the data speak for outliers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Evidence {
    None,
    /// Too little to reject on, and too much to trust the fit to all edges.
    Suggestive,
    Clear,
}

pub(super) struct Baseline<'a, T> {
    pub hypothesis: &'a Hypothesis<T>,
    is_masked: bool,
    /// Whether the same noise reigns everywhere, with tails that are worth trimming.
    pub is_heavy_tailed: bool,
    has_core: bool,
    regions: OnceLock<Unevenness>,
}

impl<'a, T: Field> Baseline<'a, T> {
    pub fn new(edges: &Edges<'_, T>, hypothesis: &'a Hypothesis<T>, is_masked: bool) -> Self {
        let has_more = is_masked && edges.is_redundant() && hypothesis.choice.rejects(edges);
        let is_heavy_tailed = (has_more || has_heavy_tails(edges, hypothesis))
            && dispersion(edges, hypothesis) < REGIONAL;
        Self {
            hypothesis,
            is_masked,
            is_heavy_tailed,
            has_core: has_precise_core(edges, hypothesis),
            regions: OnceLock::new(),
        }
    }

    pub fn is_plain(&self) -> bool {
        !self.is_masked && !self.is_heavy_tailed && !self.has_core
    }

    fn regions(&self, edges: &Edges<'_, T>) -> &Unevenness {
        self.regions.get_or_init(|| Unevenness::regional(edges, self.hypothesis, 0.0))
    }

    /// Whether leaving out the edges that `robust` does gains much, and more than noise would give.
    pub fn compare(&self, edges: &Edges<'_, T>, robust: &Hypothesis<T>) -> Evidence {
        let [kept, all] = [robust, self.hypothesis].map(|each| each.choice.cycles(edges));
        let gains_much =
            INFLATION * robust.cost() * (all as f64) < self.hypothesis.cost() * kept as f64;
        match gains_much {
            false => Evidence::None,
            // Counting every choice of edges is too cautious where most are outliers of no great size.
            true if kept >= ENOUGH_CYCLES.max(2 * edges.nodes()) => Evidence::Clear,
            true => self.evidence(edges, robust),
        }
    }

    /// By how often noise would let some choice of as many edges fit as well as `robust` does.
    pub fn evidence(&self, edges: &Edges<'_, T>, robust: &Hypothesis<T>) -> Evidence {
        let cycles @ [kept, all] = [robust, self.hypothesis].map(|each| each.choice.cycles(edges));
        if kept == 0 || kept >= all {
            return Evidence::None;
        }
        let regions = self.regions(edges);
        let levelled = |Hypothesis { choice, deletion, .. }: &Hypothesis<T>| -> f64 {
            let cost = |edge: usize| deletion.costs[edge] * deletion.spreads[edge];
            choice.kept_edges().map(|edge| cost(edge) / regions.around_edge(edges.ends(edge))).sum()
        };
        let ratio = levelled(robust) / levelled(self.hypothesis);
        let choices = ln_binomial(edges.branches() as u64, (all - kept) as u64);
        let false_alarms = chance::of_cost_ratio(edges.freedom(), cycles, ratio).ln() + choices;
        match false_alarms - edges.settings.false_alarm.ln() {
            ..0.0 => Evidence::Clear,
            excess if excess < SUSPECT.ln() => Evidence::Suggestive,
            _ => Evidence::None,
        }
    }
}

/// Whether what the `hypothesis` takes for gross noise is outliers among precise edges. On a thin
/// graph they can be too many to stand out, and still leave short cycles that close.
pub(super) fn has_precise_core<T: Field>(edges: &Edges<'_, T>, hypothesis: &Hypothesis<T>) -> bool {
    let Hypothesis { deletion, sample, .. } = hypothesis;
    let large_miss = quantile(0.75, sample.iter().map(|&edge| deletion.misses[edge]));
    let of_edge = |edge: usize| deletion.allowance(edge) / edges.strengths[edge];
    large_miss > edges.gross()
        && edges.wiring.is_exact()
        && !edges.has_odometry()
        && dispersion(edges, hypothesis) < REGIONAL
        && gaps::show_a_precise_core(edges, of_edge)
}
