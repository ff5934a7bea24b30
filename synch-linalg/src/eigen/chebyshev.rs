//! Chebyshev polynomials of the operator, which put many products between two Ritz steps.
//!
//! They only choose directions, which a Ritz step then judges, so a wrong guess at the spectrum
//! costs only time.

use std::ops::ControlFlow;

use super::operator::Moments;
use super::terms::Terms;

/// A start's polynomial ends once nothing can be growing at this logarithmic rate.
const LEAST_GROWTH: f64 = 0.6;

/// The squared norm at which a polynomial ends, well short of overflow in single precision. An
/// eigenvalue far outside the expected ones can take it there.
const LARGEST_SIZE: f64 = 1e30;

/// The least share of the variance that a start has seen which is taken to be the bulk's.
const LEAST_VARIANCE: f64 = 1e-4;

/// Called after each product; it may stop the polynomial early.
pub(super) type Tick<'a> = &'a mut dyn FnMut() -> ControlFlow<()>;

/// The eigenvalues that a polynomial damps.
#[derive(Clone, Copy, Debug)]
pub(super) struct Interval {
    pub low: f64,
    pub high: f64,
}

/// What one product with a random vector says about the operator.
#[derive(Clone, Copy)]
pub(super) struct Bulk {
    /// Where a random matrix's eigenvalues would lie, by the semicircle law.
    pub interval: Interval,
    /// The most that the products' error lets one polynomial gain.
    pub max_gain: f64,
}

impl Bulk {
    /// Takes the first product of a recurrence, whose source is random unless the eigenvalues'
    /// `moments` are given. Also returns the source's squared norm.
    pub(super) fn probe(terms: &mut dyn Terms, moments: Option<Moments>) -> (Self, f64) {
        let error = terms.multiply();
        let [size, first, second] = terms.moments();
        let mean = moments.map_or(first / size, |given| given.mean);
        let seen = (second - 2.0 * mean * first) / size + mean * mean;
        // An estimate may have missed the largest entries, and the terms must not overflow.
        let variance = moments.map_or(seen, |given| given.variance.max(LEAST_VARIANCE * seen));
        let radius = 2.0 * variance.max(0.0).sqrt();
        let interval = Interval { low: mean - radius, high: mean + radius };
        (Self { interval, max_gain: (3.0 / error).min(4e6) }, size)
    }
}

impl Interval {
    pub(super) fn width(self) -> f64 {
        self.high - self.low
    }

    /// The logarithm of the factor by which each degree amplifies an eigenvalue.
    pub(super) fn growth(self, value: f64) -> f64 {
        self.mapped(value).max(1.0).acosh()
    }

    /// Takes the interval to [−1, 1].
    pub(super) fn mapped(self, value: f64) -> f64 {
        (2.0 * value - self.low - self.high) / self.width()
    }

    pub(super) fn centre(self) -> f64 {
        (self.low + self.high) / 2.0
    }

    /// The factors of Chebyshev's recurrence on the interval.
    fn recurrence(self) -> [f64; 3] {
        [4.0 / self.width(), 2.0 * self.mapped(0.0), -1.0]
    }

    /// Whether the width stands out from rounding.
    pub(super) fn is_wide(self) -> bool {
        self.width() > 1e-5 * self.low.abs().max(self.high.abs())
    }
}

/// Damps the bulk in a rough source of so many `rows`, in at most `most` products, until what lies
/// outside it has grown by `gain`. That depends on how many half-widths it lies from the centre.
/// Returns the bulk.
///
/// These polynomials are of the second kind, which damp a semicircle best.
pub(super) fn filter_start(
    terms: &mut dyn Terms,
    (rows, moments): (usize, Option<Moments>),
    gain: &dyn Fn(f64) -> f64,
    most: usize,
    tick: Tick<'_>,
) -> Bulk {
    let (found, first) = Bulk::probe(terms, moments);
    // An eigenvector has about one part in `rows` of a random vector, and takes time to show.
    let (hidden, mut grown) = (0.5 * (rows as f64).ln(), 1.0);
    for degree in 1.. {
        if tick().is_break() || !found.interval.is_wide() {
            break;
        }
        let size = terms.advance(found.interval.recurrence(), &[]);
        let before = std::mem::replace(&mut grown, (size / first).sqrt());
        let distance = (grown / before + before / grown) / 2.0;
        let slow = grown.ln() + hidden < LEAST_GROWTH * degree as f64;
        if degree >= most || grown >= gain(distance).min(found.max_gain) || slow {
            break;
        }
        terms.multiply();
    }
    found
}

/// Turns the residuals of Ritz vectors X into a multiple of `T(A)X − X·T(Θ)`, in `degree − 1`
/// products. Those act on small corrections, so low precision will do. `values` has the Ritz value
/// of each real column.
///
/// Kodali, Ramakrishnan and Motamarri, "Residual-based Chebyshev filtered subspace iteration"
/// (2025).
pub(super) fn filter_residuals(
    terms: &mut dyn Terms,
    values: &[f64],
    damped: Interval,
    degree: usize,
    tick: Tick<'_>,
) {
    for step in 1..degree {
        terms.multiply();
        let pull = |&value: &f64| 2.0 * (step as f64 * damped.growth(value)).cosh();
        let pulls: Vec<f64> = values.iter().map(pull).collect();
        let size = terms.advance(damped.recurrence(), &pulls);
        if tick().is_break() || size > LARGEST_SIZE {
            break;
        }
    }
}
