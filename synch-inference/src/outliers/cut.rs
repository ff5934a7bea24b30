//! Where noise ends and outliers begin.

use synch_linalg::Field;

use super::edges::Edges;
use super::hypothesis::Hypothesis;
use super::uneven::Unevenness;
use crate::chance::{REACH, chi_squared, studentised};

/// The chance that Gaussian noise has any edge of a problem rejected.
pub(super) const FALSE_ALARM: f64 = 3e-3;
/// An edge is suspect at this many times that chance.
pub(super) const SUSPECT: f64 = 10.0;
/// In standard normal deviates: the nearest cut, which trims 0.3% of Gaussian noise.
const NEAREST: f64 = 2.75;
/// A loop is long if it has this many times the variance of the edge that closes it.
const LONG: f64 = 10.0;
/// With this many cycles the noise level is known well enough for [`REACH`] to cover its error.
pub(super) const ENOUGH_CYCLES: usize = 60;

/// How common outliers are taken to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Prevalence {
    /// Too few to say more than that they are out of any noise's reach.
    Rare,
    /// Enough to weigh each edge's likelihood as one of them against that as noise.
    Common,
}

/// An edge is an outlier if its cost passes its limit, and its miss the floor.
pub(super) struct Cut {
    /// The noise's variance along one direction of the group.
    pub variance: f64,
    /// The limit for an ordinary edge, in variances.
    pub reach: f64,
    pub floor: f64,
    /// The floor for an edge on long loops only, if that is higher.
    long_floor: f64,
    pub unevenness: Unevenness,
}

impl Cut {
    pub fn new<T: Field>(
        edges: &Edges<'_, T>,
        hypothesis: &Hypothesis<T>,
        outliers: Prevalence,
    ) -> Self {
        match outliers {
            Prevalence::Rare => Self::for_rare(edges, hypothesis),
            Prevalence::Common => Self::for_common(edges, hypothesis),
        }
    }

    /// The variance leaves out the worst edge, which in a small graph would hide itself. There the
    /// cut takes every suspect, and the caller checks the fit without them.
    fn for_rare<T: Field>(edges: &Edges<'_, T>, hypothesis: &Hypothesis<T>) -> Self {
        let Hypothesis { choice, deletion, .. } = hypothesis;
        let (freedom, cycles) = (edges.freedom(), choice.cycles(edges));
        let worst = choice.kept_edges().map(|edge| deletion.costs[edge]).fold(0.0, f64::max);
        let others = cycles.saturating_sub(1);
        let rest = (hypothesis.cost() - worst).max(0.0);
        let mut reach = chi_squared(freedom, REACH);
        if others < ENOUGH_CYCLES {
            let chance = SUSPECT * edges.settings.false_alarm;
            reach =
                reach.max(studentised(freedom, freedom * others, chance / edges.branches() as f64));
        }
        let variance = if others > 0 { rest / (freedom * others) as f64 } else { 1.0 };
        Self {
            variance,
            reach,
            floor: edges.gross(),
            long_floor: 0.0,
            unevenness: Unevenness::default(),
        }
    }

    /// Cuts where the outliers, taken as Gaussian too, become likelier than the noise.
    fn for_common<T: Field>(edges: &Edges<'_, T>, hypothesis: &Hypothesis<T>) -> Self {
        let freedom = edges.freedom();
        let variance = hypothesis.robust_variance(edges);
        let Contamination { rate, variance: wide } = Contamination::new(edges, hypothesis);
        let even_odds = 2.0 * ((1.0 - rate) / rate).ln() + freedom as f64 * (wide / variance).ln();
        let reach = even_odds.max(chi_squared(freedom, NEAREST)).min(chi_squared(freedom, REACH));
        // Student's t, for a variance that few cycles show.
        let known = (freedom * hypothesis.choice.cycles(edges).max(1)) as f64;
        let reach = known * (reach / known).exp_m1();
        let unevenness = Unevenness::regional(edges, hypothesis, rate);
        let long_floor = if edges.has_odometry() { edges.drift() } else { 0.0 };
        Self { variance, reach, floor: edges.floor(), long_floor, unevenness }
    }

    /// The same cut, moved out at noisy nodes. Least squares spreads an outlier over the edges
    /// near it, so the `hypothesis` must be rid of those.
    pub fn forgiving<T: Field>(self, edges: &Edges<'_, T>, hypothesis: &Hypothesis<T>) -> Self {
        let is_cut_off = |edge| self.excess(edges, hypothesis, edge) > 1.0;
        let rate = Contamination::new(edges, hypothesis).rate;
        Self { unevenness: Unevenness::new(edges, hypothesis, is_cut_off, rate), ..self }
    }

    /// The same noise at every node, by its median, cut only where none could reach.
    pub fn even<T: Field>(edges: &Edges<'_, T>, hypothesis: &Hypothesis<T>) -> Self {
        let variance = hypothesis.robust_variance(edges);
        Self {
            variance,
            reach: 0.0,
            floor: edges.floor(),
            long_floor: 0.0,
            unevenness: Unevenness::default(),
        }
        .widened(edges)
    }

    /// The same noise, cut only where none could reach.
    pub fn widened<T: Field>(self, edges: &Edges<'_, T>) -> Self {
        Self { reach: self.reach.max(chi_squared(edges.freedom(), REACH)), ..self }
    }

    /// How many times noisier than the rest an edge is expected to be.
    pub fn noisiness<T: Field>(&self, edges: &Edges<'_, T>, edge: usize) -> f64 {
        self.unevenness.at_edge(edges.ends(edge))
    }

    /// An edge's cost over its limit, or zero if it misses by less than the floor. Past one, it is
    /// an outlier.
    #[inline]
    pub fn excess<T: Field>(&self, edges: &Edges<'_, T>, of: &Hypothesis<T>, edge: usize) -> f64 {
        if of.deletion.misses[edge] <= self.floor_at(of.deletion.spreads[edge]) {
            return 0.0;
        }
        of.deletion.costs[edge] / self.limit(edges, edge)
    }

    /// The miss up to which an edge of this [`spread`](super::deletion::Deleted::spread) is kept.
    #[inline]
    pub fn floor_at(&self, spread: f64) -> f64 {
        if (LONG.recip()..LONG).contains(&spread) {
            self.floor
        } else {
            self.floor.max(self.long_floor)
        }
    }

    /// The cost from which an edge is an outlier.
    #[inline]
    pub fn limit<T: Field>(&self, edges: &Edges<'_, T>, edge: usize) -> f64 {
        let variance = self.variance * self.noisiness(edges, edge);
        (self.reach * variance).max(1e-200) * edges.standings[edge].price()
    }
}

/// The rejected edges as a law of their own.
pub(super) struct Contamination {
    /// Their share of the edges that something can check.
    pub rate: f64,
    /// Their variance along one direction of the group.
    pub variance: f64,
}

impl Contamination {
    pub fn new<T: Field>(edges: &Edges<'_, T>, hypothesis: &Hypothesis<T>) -> Self {
        let Hypothesis { choice, deletion, .. } = hypothesis;
        let count = choice.rejected(edges).count().max(1) as f64;
        let cost: f64 = choice.rejected(edges).map(|edge| deletion.costs[edge]).sum();
        let variance = cost / count / edges.freedom() as f64;
        Self { rate: (count / edges.blameable() as f64).min(0.95), variance }
    }
}
