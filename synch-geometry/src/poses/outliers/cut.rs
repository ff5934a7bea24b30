//! Where noise ends and outliers begin, by the residuals and not by the stated weights.

use super::judge::Hearing;

/// The largest costs in real pose graphs stay below these powers of the ninth decile, all in medians,
/// on short loops and on long ones, and below these numbers. For Gaussian noise that is about 10σ.
const REACHES: [(f64, f64); 2] = [(4.0, 3000.0), (2.5, 100.0)];
/// The redundancy below which a bar's loops are long.
pub(super) const LONG: f64 = 0.1;
/// The nearest that the cut can be, as a `χ²` beyond twice its mean.
const LEAST_REACH: f64 = 60.0;
/// In medians: a cost that noise often reaches, but so does an outlier that has inflated the median.
pub(super) const SUSPECT: f64 = 4.0;
/// In medians: a cost that Gaussian noise never reaches, and real noise seldom.
pub(super) const GROSS: f64 = 30.0;
/// With fewer cycles, one outlier strains most of them.
pub(super) const FEW_CYCLES: f64 = 100.0;
/// The odds against a variance from few cycles being so low that noise passes the cut.
const ODDS: f64 = 1e4;

#[derive(Clone, Copy)]
pub(super) struct Cut {
    /// The cost of a typical cycle.
    pub median: f64,
    /// The cost from which a bar is an outlier.
    pub limit: f64,
    /// The same for a bar on long loops only, which average the noise and so shorten its tails.
    pub long_limit: f64,
    /// The ninth decile over the median.
    pub tail: f64,
    pub cycles: f64,
}

impl Cut {
    /// From the bars that are `kept` and not `at_rest`, each of which has so many `coordinates`. It
    /// allows for at least the `least_noise`.
    pub fn new(
        hearings: &[Hearing],
        [kept, at_rest]: [&[bool]; 2],
        coordinates: usize,
        least_noise: f64,
    ) -> Self {
        let shows_noise =
            |&bar: &usize| kept[bar] && !at_rest[bar] && hearings[bar].redundancy > 0.0;
        let checked = (0..kept.len()).filter(shows_noise).map(|bar| hearings[bar]);
        let mut costs: Vec<_> = checked.map(|hearing| (hearing.cost, hearing.redundancy)).collect();
        let cycles: f64 = costs.iter().map(|(_, redundancy)| redundancy).sum();
        if cycles < 0.5 {
            return Self {
                median: f64::INFINITY,
                limit: f64::INFINITY,
                long_limit: f64::INFINITY,
                tail: 1.0,
                cycles,
            };
        }
        let [median, decile] =
            [0.5, 0.9].map(|level| quantile(level * cycles, &mut costs).max(f64::MIN_POSITIVE));
        let (tail, doubt) = (decile / median, ODDS.powf(2.0 / (coordinates as f64 * cycles)));
        let least = 2.0 + LEAST_REACH / coordinates as f64;
        let [limit, long_limit] = REACHES.map(|(power, most)| {
            (median * doubt * tail.powf(power).clamp(least, most)).max(least_noise * least)
        });
        Self { median, limit, long_limit, tail, cycles }
    }

    /// The same cost for every bar.
    pub fn at(self, limit: f64) -> Self {
        Self { limit, long_limit: limit, ..self }
    }

    /// This cut, but no farther out than twice an `earlier` one. Otherwise each outlier that was let
    /// in would make room for the next.
    pub fn within(self, earlier: Self) -> Self {
        Self {
            limit: self.limit.min(2.0 * earlier.limit),
            long_limit: self.long_limit.min(2.0 * earlier.long_limit),
            ..self
        }
    }

    pub fn is_passed_by(&self, hearing: &Hearing) -> bool {
        hearing.cost > if hearing.redundancy < LONG { self.long_limit } else { self.limit }
    }
}

/// The least value that has this `weight` at or below it, among pairs of a value and its weight.
fn quantile(mut weight: f64, mut pairs: &mut [(f64, f64)]) -> f64 {
    loop {
        let (below, &mut (value, own), above) =
            pairs.select_nth_unstable_by_key(pairs.len() / 2, |pair| pair.0.to_bits());
        let lighter: f64 = below.iter().map(|pair| pair.1).sum();
        if lighter >= weight && !below.is_empty() {
            pairs = below;
        } else if lighter + own < weight && !above.is_empty() {
            (weight, pairs) = (weight - lighter - own, above);
        } else {
            return value;
        }
    }
}
