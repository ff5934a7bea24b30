//! Noise that is larger at some nodes, or in some regions of the graph.
//!
//! Outliers fall on the nodes by chance. Where large residuals gather more than that, those nodes
//! are noisy, and a cut made for the others would waste their edges.

use synch_linalg::Field;

use super::edges::Edges;
use super::hypothesis::{Choice, Hypothesis};
use crate::chance::{chi_squared, of_at_least, quantile};

/// From this many times their variance by chance, counts at the nodes show uneven noise.
const OVERDISPERSED: f64 = 1.5;
/// The same for pairs of rejected edges, which the fit makes rarer than chance would.
const CLUSTERED: f64 = 1.2;
/// Among few nodes it takes this normal deviate.
const UNLIKELY: f64 = 3.7;
/// Noise of this many degrees on each axis is too near chance to be forgiven.
const HOPELESS_DEGREES: f64 = 25.0;
/// The steps over which a region's noise is averaged. In a random graph they reach everywhere.
const REGION_STEPS: usize = 3;

/// The variance at each node over the typical one. Both lists are empty where noise is even.
#[derive(Clone, Default)]
pub(super) struct Unevenness {
    of_node: Vec<f64>,
    of_region: Vec<f64>,
}

impl Unevenness {
    /// Only what sets whole regions apart. `rate` is the share of outliers.
    pub fn regional<T: Field>(edges: &Edges<'_, T>, hypothesis: &Hypothesis<T>, rate: f64) -> Self {
        Self::new(edges, hypothesis, |_| false, rate)
    }

    /// `is_cut_off` says which edges an even cut rejects, and `rate` is the share of outliers.
    pub fn new<T: Field>(
        edges: &Edges<'_, T>,
        hypothesis: &Hypothesis<T>,
        is_cut_off: impl Fn(usize) -> bool,
        rate: f64,
    ) -> Self {
        let typical = hypothesis.quantile(0.5);
        if typical == 0.0 {
            return Self::default();
        }
        let everywhere = is_overdispersed(edges, hypothesis);
        let suspects =
            if everywhere { (0..edges.nodes()).collect() } else { odd_nodes(edges, is_cut_off) };
        if suspects.is_empty() {
            return Self::default();
        }
        let mut of_node = vec![1.0; edges.nodes()];
        for (node, median) in median_costs(edges, hypothesis, suspects, rate) {
            of_node[node] = median / typical;
        }
        let mut of_region = Vec::new();
        if everywhere {
            of_region = regional_means(edges, &of_node);
            // The median of a few costs is biased, by a factor that all nodes share.
            let relative = |&edge: &usize| {
                hypothesis.deletion.costs[edge] / larger_at(&of_region, edges.ends(edge))
            };
            let bias = quantile(0.5, hypothesis.sample.iter().map(relative)) / typical;
            of_region.iter_mut().for_each(|level| *level *= bias);
        }
        for (node, level) in of_node.iter_mut().enumerate() {
            *level = level.max(*of_region.get(node).unwrap_or(&1.0));
        }
        Self { of_node, of_region }
    }

    pub fn is_even(&self) -> bool {
        self.of_node.is_empty()
    }

    /// How many times noisier than the rest the edge between these nodes is expected to be.
    #[inline]
    pub fn at_edge(&self, ends: [usize; 2]) -> f64 {
        larger_at(&self.of_node, ends)
    }

    /// The part of that which the edge shares with all around it, so that no weight can use it.
    pub fn around_edge(&self, ends: [usize; 2]) -> f64 {
        larger_at(&self.of_region, ends)
    }
}

#[inline]
fn larger_at(values: &[f64], [i, j]: [usize; 2]) -> f64 {
    if values.is_empty() { 1.0 } else { values[i].max(values[j]) }
}

/// Whether the edges above the median cost gather at some nodes.
pub(super) fn is_overdispersed<T: Field>(edges: &Edges<'_, T>, hypothesis: &Hypothesis<T>) -> bool {
    let by_chance = chi_squared(edges.nodes(), UNLIKELY) / edges.nodes() as f64;
    dispersion(edges, hypothesis) > OVERDISPERSED.max(by_chance)
}

/// The variance of their count at a node, over that by chance.
pub(super) fn dispersion<T: Field>(edges: &Edges<'_, T>, hypothesis: &Hypothesis<T>) -> f64 {
    let deletion = &hypothesis.deletion;
    let everyone = deletion.sample(|_| true);
    let median = quantile(0.5, everyone.iter().map(|&edge| deletion.costs[edge]));
    let side = |edge: usize| deletion.redundancy(edge).copysign(deletion.costs[edge] - median);
    let observed: f64 = edges.sum_at_nodes(side).iter().map(|sum| sum * sum).sum();
    let by_chance: f64 = edges.originals().map(|edge| 2.0 * side(edge).powi(2)).sum();
    observed / by_chance
}

/// Whether the rejected edges meet at nodes about as seldom as chance would have it.
pub(super) fn fall_evenly<T: Field>(edges: &Edges<'_, T>, choice: &Choice<T>) -> bool {
    let counts = edges.count_at_nodes(|edge| !choice.kept[edge]);
    let sum = |counts: &[usize], term: fn(usize) -> usize| {
        counts.iter().copied().map(term).sum::<usize>() as f64
    };
    let pairs = |counts: &[usize]| sum(counts, |count| count * count.saturating_sub(1) / 2);
    let rate = sum(&counts, |count| count) / sum(edges.degrees(), |count| count);
    let expected = rate * rate * pairs(edges.degrees());
    pairs(&counts) <= CLUSTERED * expected + 0.5
}

/// The nodes at which more edges are cut off than chance would put at any.
fn odd_nodes<T: Field>(edges: &Edges<'_, T>, is_cut_off: impl Fn(usize) -> bool) -> Vec<usize> {
    let degrees = edges.degrees();
    let counts = edges.count_at_nodes(is_cut_off);
    let [cut_off, all] = [&counts, degrees].map(|ends| ends.iter().sum::<usize>() / 2);
    let is_odd = |&node: &usize| {
        let (count, degree) = (counts[node], degrees[node]);
        let usual = (cut_off - count + 1) as f64 / (all - degree + 2) as f64;
        count > 1
            && count as f64 > 2.0 * usual * degree as f64
            && of_at_least(count, degree, usual) < 0.01 / edges.nodes() as f64
    };
    (0..edges.nodes()).filter(is_odd).collect()
}

/// The median cost of the inliers at each of the `nodes` that has enough edges and some signal.
fn median_costs<T: Field>(
    edges: &Edges<'_, T>,
    Hypothesis { choice, deletion, .. }: &Hypothesis<T>,
    nodes: Vec<usize>,
    rate: f64,
) -> Vec<(usize, f64)> {
    let incidence = edges.graph.incidence();
    let hopeless = edges.squared_distance(HOPELESS_DEGREES) * edges.freedom() as f64;
    let of_node = |node: usize| {
        let incident = incidence.get(node).iter().map(|&edge| edge as usize);
        let checked = incident.filter(|&edge| deletion.spreads[edge] > 0.0);
        let median = |values: &[f64]| {
            quantile(0.49 * (1.0 - rate), checked.clone().map(|edge| values[edge]))
        };
        let is_telling = checked.clone().count() > 2 && median(&choice.fit.residuals) < hopeless;
        is_telling.then(|| (node, median(&deletion.costs)))
    };
    nodes.into_iter().filter_map(of_node).collect()
}

/// Geometric means over ever wider neighbourhoods.
fn regional_means<T: Field>(edges: &Edges<'_, T>, of_node: &[f64]) -> Vec<f64> {
    let mut levels: Vec<f64> = of_node.iter().map(|level| level.max(1e-6).ln()).collect();
    for _ in 0..REGION_STEPS {
        let mut sums = levels.clone();
        for [i, j] in edges.originals().map(|edge| edges.ends(edge)) {
            sums[i] += levels[j];
            sums[j] += levels[i];
        }
        let counts = edges.degrees().iter().map(|&degree| (degree + 1) as f64);
        levels = sums.iter().zip(counts).map(|(sum, count)| sum / count).collect();
    }
    levels.into_iter().map(f64::exp).collect()
}
