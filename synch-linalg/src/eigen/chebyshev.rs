//! Chebyshev polynomials of the operator, which put many products between two Ritz steps.
//!
//! They only choose directions, which a Ritz step then judges, so a wrong guess at the spectrum
//! costs only time.

use std::ops::ControlFlow;

use bytemuck::{cast_slice, cast_slice_mut};

use super::operator::Operator;
use crate::{Buffer, Field, Precision, parallel, vector, vectorised};

/// A start's polynomial ends once nothing can be growing at this logarithmic rate.
const LEAST_GROWTH: f64 = 0.4;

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
    fn new<T: Field>(x: &[T], image: &[T], error: f64) -> Self {
        let length = vector::dot(x, x);
        let mean = vector::dot(x, image) / length;
        let radius = 2.0 * (vector::dot(image, image) / length - mean * mean).max(0.0).sqrt();
        let interval = Interval { low: mean - radius, high: mean + radius };
        Self { interval, max_gain: (3.0 / error).min(4e6) }
    }

    pub(super) fn probe<T: Field>(operator: &mut dyn Operator<T>) -> Self {
        let [mut x, mut image] = [(); 2].map(|()| Buffer::zeros(operator.size()));
        vector::fill_random(1, &mut x);
        let error = operator.apply(Precision::Half, 1, &x, &mut image);
        Self::new(&x, &image, error)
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
    fn mapped(self, value: f64) -> f64 {
        (2.0 * value - self.low - self.high) / self.width()
    }

    /// Whether the width stands out from rounding.
    pub(super) fn is_wide(self) -> bool {
        self.width() > 1e-5 * self.low.abs().max(self.high.abs())
    }
}

/// The operator and its working memory for one polynomial. Blocks have `columns` columns.
pub(super) struct Recurrence<'a, T> {
    pub operator: &'a mut dyn Operator<T>,
    pub precision: Precision,
    pub columns: usize,
    pub image: &'a mut [T],
    pub spares: &'a mut [Option<Buffer<T>>; 2],
    pub tick: Tick<'a>,
}

impl<T: Field> Recurrence<'_, T> {
    /// Damps the bulk in the random `x` until what lies outside it has grown by `gain`, in at most
    /// `most` products. Returns the bulk.
    pub(super) fn filter_start(self, x: &mut Buffer<T>, gain: f64, most: usize) -> Bulk {
        let Self { operator, precision, columns, image, spares, tick } = self;
        let other = spares[0].get_or_insert_with(|| Buffer::zeros(x.len()));
        let error = operator.apply(precision, columns, x, image);
        let (found, first) = (Bulk::new(x, image, error), vector::dot(x, x));
        let (bulk, gain) = (found.interval, gain.min(found.max_gain));
        // An eigenvector has about one part in `size` of a random vector, and takes time to show.
        let hidden = 0.5 * (operator.size() as f64).ln();
        for degree in 1.. {
            if tick().is_break() || !bulk.is_wide() {
                break;
            }
            let (factor, keep) = if degree == 1 { (1.0, 0.0) } else { (2.0, -1.0) };
            advance(bulk, [factor, keep], (image, x), (x, &[0.0]), other);
            std::mem::swap(x, other);
            let grown = (vector::dot(x, x) / first).sqrt();
            let slow = grown.ln() + hidden < LEAST_GROWTH * degree as f64;
            if degree >= most || grown >= gain || slow {
                break;
            }
            operator.apply(precision, columns, x, image);
        }
        found
    }

    /// Turns the residuals of Ritz vectors X with `values` Θ into a multiple of `T(A)X − X·T(Θ)`,
    /// in `degree − 1` products. Those act on small corrections, so low precision will do.
    ///
    /// Kodali, Ramakrishnan and Motamarri, "Residual-based Chebyshev filtered subspace iteration"
    /// (2025).
    pub(super) fn filter_residuals(
        self,
        residuals: &mut Buffer<T>,
        values: &[f64],
        damped: Interval,
        degree: usize,
    ) {
        let Self { operator, precision, columns, image, spares, tick } = self;
        let [current, previous] = spares
            .each_mut()
            .map(|spare| spare.get_or_insert_with(|| Buffer::zeros(residuals.len())));
        current.copy_from_slice(residuals);
        let growths =
            values.iter().flat_map(|&value| [damped.growth(value); 2].into_iter().take(T::PARTS));
        for step in 1..degree {
            operator.apply(precision, columns, current, image);
            let pulls: Vec<f64> =
                growths.clone().map(|growth| 2.0 * (step as f64 * growth).cosh()).collect();
            let keep = if step == 1 { 0.0 } else { -1.0 };
            advance(damped, [2.0, keep], (image, current), (residuals, &pulls), previous);
            std::mem::swap(current, previous);
            if tick().is_break() {
                break;
            }
        }
        std::mem::swap(residuals, current);
    }
}

/// `out = factor·Ã·x + keep·out + source·diag(pulls)`, where `Ã` maps `damped` to [−1, 1] and
/// `pulls` has one entry per real column.
fn advance<T: Field>(
    damped: Interval,
    [factor, keep]: [f64; 2],
    (image, x): (&[T], &[T]),
    (source, pulls): (&[T], &[f64]),
    out: &mut [T],
) {
    let factors = [2.0 * factor / damped.width(), factor * damped.mapped(0.0), keep];
    combine(factors, [image, x, source].map(cast_slice), pulls, cast_slice_mut(out));
}

fn combine([a, b, keep]: [f64; 3], terms: [&[f64]; 3], pulls: &[f64], out: &mut [f64]) {
    // Repeated, so that the inner loop is long whatever the number of columns.
    let pulls = pulls.repeat(256_usize.div_ceil(pulls.len()).next_multiple_of(32));
    parallel::sweep_items(out, pulls.len(), |first, out| {
        vectorised!(for (index, out) in (first..).zip(out.chunks_mut(pulls.len())) {
            let [image, x, source] = terms.map(|term| &term[index * pulls.len()..][..out.len()]);
            let pulls = &pulls[..out.len()];
            for k in 0..out.len() {
                out[k] = a * image[k] + b * x[k] + keep * out[k] + pulls[k] * source[k];
            }
        })
    });
}
