//! Whether outliers may be hiding one another.
//!
//! Many outliers inflate every residual of least squares, so that none stands out. What is left
//! to see is a shape that noise does not have. A false alarm here costs only the time of a search.

use synch_linalg::Field;

use super::edges::{Edges, Standing};
use super::hypothesis::Hypothesis;
use crate::chance::chi_squared;

/// So few cycles show no shape, and a search among them is quick. With fewer still, too little
/// would remain to show that the rest is precise.
const FEW_CYCLES: std::ops::RangeInclusive<usize> = 4..=150;
/// Normal deviates that Gaussian noise passes with a chance of 1% and of 1e-6.
const RARELY: f64 = 2.33;
const NEVER: f64 = 4.75;
/// The error of a sampled median can put so many times more edges beyond the first.
const MORE: f64 = 1.5;
/// True loop closures have heavy tails up to this angle. False ones that hide each other bend the
/// whole graph by more.
const TRUE_CLOSURE_DEGREES: f64 = 10.0;
/// Below this many times the Gaussian kurtosis, trimming gains nothing.
const HEAVY: f64 = 1.3;
/// The deviate of the kurtosis' logarithm that Gaussian noise does not reach.
const KURTOSIS_DEVIATE: f64 = 3.5;
/// The share of the cycles from which outliers are common.
pub(super) const COMMON: f64 = 0.01;

pub(super) fn may_be_masked<T: Field>(edges: &Edges<'_, T>, hypothesis: &Hypothesis<T>) -> bool {
    let Hypothesis { choice, deletion, .. } = hypothesis;
    let least = if edges.has_odometry() {
        edges.squared_distance(TRUE_CLOSURE_DEGREES)
    } else {
        edges.gross()
    };
    let is_gross = |&edge: &usize| match edges.standings[edge] {
        Standing::Certain => false,
        Standing::Odometry => deletion.misses[edge] > edges.drift(),
        _ => deletion.misses[edge] > least,
    };
    let gross: Vec<usize> = choice.kept_edges().filter(is_gross).collect();
    let (freedom, cycles) = (edges.freedom(), choice.cycles(edges));
    if gross.is_empty() || cycles <= *FEW_CYCLES.end() {
        return !gross.is_empty() && FEW_CYCLES.contains(&cycles);
    }
    let cycles = cycles as f64;
    // Past half, even the median is an outlier's. The first decile needs a margin for its error.
    let margin = (1.0 + 3.0 / (0.1 * cycles).sqrt() / freedom as f64).powi(2);
    let from_decile = margin * hypothesis.quantile(0.1) / chi_squared(freedom, -1.28);
    let variance = hypothesis.robust_variance(edges).min(from_decile);
    let beyond = |z: f64| {
        let limit = variance * chi_squared(freedom, z);
        gross.iter().filter(move |&&edge| deletion.costs[edge] > limit)
    };
    let expected = COMMON * cycles;
    let tail: f64 = beyond(RARELY).map(|&edge| deletion.redundancy(edge)).sum();
    tail > MORE * expected + 2.5 * expected.sqrt() || beyond(NEVER).count() as f64 > expected
}

/// Whether the kept edges have a kurtosis that Gaussian noise does not reach, and some edge misses
/// grossly. No test is more powerful against noise of slightly mixed variances.
pub(super) fn has_heavy_tails<T: Field>(edges: &Edges<'_, T>, hypothesis: &Hypothesis<T>) -> bool {
    let Hypothesis { choice, deletion, sample } = hypothesis;
    if !edges.is_redundant() || !deletion.misses.iter().any(|&miss| miss > edges.gross()) {
        return false;
    }
    let (freedom, count) = (edges.freedom() as f64, sample.len() as f64);
    let moment = |power| sample.iter().map(|&edge| deletion.costs[edge].powi(power)).sum::<f64>();
    let kurtosis = count * moment(2) / moment(1).powi(2) * freedom / (freedom + 2.0);
    // Mardia's variance, for as many independent looks as there are cycles.
    let looks = count.min(choice.cycles(edges) as f64);
    let deviation = (8.0 / (freedom * (freedom + 2.0) * looks)).sqrt();
    kurtosis.ln() > (HEAVY.ln()).max(KURTOSIS_DEVIATE * deviation)
}
