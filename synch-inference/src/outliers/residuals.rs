//! What the residuals of a fit say about the noise.

use statrs::distribution::{ChiSquared, ContinuousCDF};
use synch_traits::{CompactGroup, Field, Measurements};

/// The chance that Gaussian noise puts any edge of an instance past the test for gross outliers.
const FALSE_ALARM: f64 = 1e-3;

/// A residual below this share of an element's norm is never gross: 6° in the plane.
const MODERATE: f64 = 0.1;

/// No noise, however heavy its tails, is taken to reach this many times its ninth decile.
const DWARFING: f64 = 100.0;

/// The share of Gaussian noise that the final cut may trim.
const TRIMMED: f64 = 3e-3;

/// The cut is never nearer than this many median residuals, since real noise has heavy tails.
const LEAST_CUT: f64 = 2.0;

/// The quantile that stands for the noise while most edges may be outliers.
pub(super) const LOW: f64 = 0.1;

/// One edge that counts.
#[derive(Clone, Copy)]
pub(super) struct Residual {
    pub edge: usize,
    pub size: f64,
    /// That size in units of the edge's own noise: times the root of its weight.
    pub standardised: f64,
}

/// The residuals of some edges.
pub(super) struct Residuals {
    pub edges: Vec<Residual>,
    /// The edges of a spanning forest, which any fit can match exactly.
    forest: usize,
}

impl Residuals {
    /// Those of the active edges, given one size for every edge.
    pub fn new<G: CompactGroup>(data: &Measurements<G>, sizes: &[f64]) -> Self {
        let mut edges = Vec::with_capacity(sizes.len());
        data.active_edges().for_each(|(edge, _, weight)| {
            let size = sizes[edge];
            edges.push(Residual { edge, size, standardised: size * weight.sqrt() });
        });
        Self { edges, forest: data.nodes() - data.components().count() }
    }

    /// Those that pass `test`.
    pub fn only(&self, test: impl Fn(&Residual) -> bool) -> Self {
        Self { edges: self.edges.iter().copied().filter(test).collect(), forest: self.forest }
    }

    /// The quantile of `value` among the edges beyond a forest; the largest if there are none.
    pub fn quantile(&self, level: f64, value: impl Fn(&Residual) -> f64) -> f64 {
        // Numbers that are not negative are in the order of their bits, which compare faster.
        let mut values: Vec<u64> = self.edges.iter().map(|edge| value(edge).to_bits()).collect();
        self.rank(level).map_or(0.0, |rank| f64::from_bits(*values.select_nth_unstable(rank).1))
    }

    fn rank(&self, level: f64) -> Option<usize> {
        let beyond = self.edges.len().saturating_sub(self.forest) as f64;
        Some(self.edges.len().checked_sub(1)?.min(self.forest + (level * beyond) as usize))
    }

    /// Whether an edge past `size` is also `factor` times the quantile, once standardised.
    /// Counting is quicker than finding the quantile.
    fn stand_out(&self, size: f64, factor: f64, level: f64) -> bool {
        let suspects = self.edges.iter().filter(|edge| edge.size > size);
        let worst = suspects.map(|edge| edge.standardised).fold(0.0, f64::max);
        let dwarfed = self.edges.iter().filter(|edge| factor * edge.standardised < worst).count();
        self.rank(level).is_some_and(|rank| dwarfed > rank)
    }
}

/// Whether some residual `‖X_ij − Z_i Z_jᴴ‖_F` is large for the group and beyond the reach of
/// Gaussian noise, or is moderate and dwarfs nearly all others.
pub(super) fn are_gross<G: CompactGroup>(data: &Measurements<G>, sizes: &[f64]) -> bool {
    let (d, freedom) = (data.group().dim(), data.group().degrees_of_freedom());
    let [moderate, large] = [MODERATE, 1.0].map(|share| share * (d as f64).sqrt());
    if freedom == 0 || sizes.iter().all(|&size| size <= moderate) {
        return false;
    }
    let planar = d == 2 && freedom == 1 && !G::Scalar::IS_COMPLEX;
    let entries = if planar { 2 } else { d * d * G::Scalar::PARTS };
    let reach = normal_ratio(entries, 1.0 - FALSE_ALARM / sizes.len() as f64, LOW);
    let residuals = Residuals::new(data, sizes);
    residuals.stand_out(large, reach, LOW) || residuals.stand_out(moderate, DWARFING, 1.0 - LOW)
}

/// How many median residuals the noise reaches, in a group of so many dimensions.
pub(super) fn cut_in_medians(freedom: usize) -> f64 {
    normal_ratio(freedom, 1.0 - TRIMMED, 0.5).max(LEAST_CUT)
}

/// The scale of the robust loss in [`LOW`] quantiles: one and a half medians of the noise, so that
/// most good edges keep their say.
pub(super) fn scale_in_low_quantiles(freedom: usize) -> f64 {
    (1.5 * normal_ratio(freedom, 0.5, LOW)).max(2.0)
}

/// The ratio of two quantiles of the length of a normal vector with so many entries.
fn normal_ratio(entries: usize, upper: f64, lower: f64) -> f64 {
    let ratio = |law: ChiSquared| (law.inverse_cdf(upper) / law.inverse_cdf(lower)).sqrt();
    ChiSquared::new(entries as f64).map_or(1.0, ratio)
}
