//! The distributions that say what noise can do by chance.

use statrs::distribution::{ContinuousCDF, FisherSnedecor};
use statrs::function::beta::checked_beta_reg;
use statrs::function::gamma::checked_gamma_lr;

/// In standard normal deviates: the reach of real noise, whose tails are heavy. It is 7σ for a
/// group of one dimension.
pub(crate) const REACH: f64 = 6.1;

/// The value that `χ²` with so many degrees of `freedom` passes as seldom as a standard normal
/// variable passes `z`, by the approximation of Wilson and Hilferty.
pub(crate) fn chi_squared(freedom: usize, z: f64) -> f64 {
    let variance = 2.0 / (9.0 * freedom as f64);
    freedom as f64 * (1.0 - variance + z * variance.sqrt()).max(0.25).powi(3)
}

/// The chance that `χ²` stays below `value`.
pub(crate) fn chi_squared_below(freedom: usize, value: f64) -> f64 {
    checked_gamma_lr(freedom as f64 / 2.0, value / 2.0).unwrap_or(f64::from(value > 0.0))
}

/// The value that `χ²` over a variance estimated with `known` degrees of freedom passes with
/// this `chance`.
pub(crate) fn studentised(freedom: usize, known: usize, chance: f64) -> f64 {
    let freedom = freedom as f64;
    FisherSnedecor::new(freedom, known as f64)
        .map_or(f64::INFINITY, |law| freedom * law.inverse_cdf(1.0 - chance))
}

/// The chance that leaving out some given edges, so that `kept` of `cycles` remain, brings the cost
/// of Gaussian noise down to the share `ratio`.
pub(crate) fn of_cost_ratio(freedom: usize, [kept, cycles]: [usize; 2], ratio: f64) -> f64 {
    let half = |cycles: usize| (freedom * cycles) as f64 / 2.0;
    checked_beta_reg(half(kept), half(cycles - kept), ratio.clamp(0.0, 1.0)).unwrap_or(1.0)
}

/// The chance of at least `successes` in so many `trials`.
pub(crate) fn of_at_least(successes: usize, trials: usize, rate: f64) -> f64 {
    let failures = (trials + 1).saturating_sub(successes);
    let tail = checked_beta_reg(successes as f64, failures as f64, rate.clamp(0.0, 1.0));
    tail.unwrap_or(f64::from(successes == 0))
}

/// The value that this share of `values` lie below; zero if there are none.
pub(crate) fn quantile(level: f64, values: impl IntoIterator<Item = f64>) -> f64 {
    // Numbers that are not negative are in the order of their bits, which compare faster.
    let mut bits: Vec<u64> = values.into_iter().map(f64::to_bits).collect();
    let Some(last) = bits.len().checked_sub(1) else { return 0.0 };
    let rank = last.min((level * bits.len() as f64) as usize);
    f64::from_bits(*bits.select_nth_unstable(rank).1)
}
