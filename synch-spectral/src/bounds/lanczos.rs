//! Both ends of a spectrum, by the Lanczos recurrence.
//!
//! The ends of a random matrix's spectrum have no gap, so their eigenvectors converge slowly.
//! Their values do not need them: this keeps three vectors, and the loss of orthogonality that
//! follows only repeats Ritz values that have already converged.

use synch_linalg::{Field, vector};

const MAX_STEPS: usize = 20_000;

/// The relative change, over a fifth more steps, at which the ends have converged.
const TOLERANCE: f64 = 1e-11;

/// The rounding error of a product with a matrix whose largest entries are near one.
const FLOOR: f64 = 8.0 * f64::EPSILON;

pub(super) struct Extremes {
    pub(super) largest: f64,
    pub(super) least: f64,
    pub(super) converged: bool,
}

impl Extremes {
    pub(super) fn norm(&self) -> f64 {
        self.largest.abs().max(self.least.abs())
    }
}

/// The extreme eigenvalues of `multiply`, on the subspace that `project` projects onto.
pub(super) fn extremes<T: Field>(
    size: usize,
    multiply: &mut dyn FnMut(&[T], &mut [T]),
    project: &dyn Fn(&mut [T]),
) -> Extremes {
    let [mut previous, mut current, mut next] = std::array::from_fn(|_| vec![T::ZERO; size]);
    vector::fill_random(1, &mut current);
    project(&mut current);
    normalise(&mut current);
    let (mut rows, mut coupling) = (Vec::new(), 0.0);
    let mut ends = Extremes { largest: f64::NEG_INFINITY, least: f64::INFINITY, converged: false };
    while !ends.converged && rows.len() < MAX_STEPS {
        let mut exhausted = false;
        for _ in 0..10 + rows.len() / 5 {
            multiply(&current, &mut next);
            vector::combine(-coupling, &previous, 1.0, &mut next);
            let diagonal = vector::dot(&current, &next);
            vector::combine(-diagonal, &current, 1.0, &mut next);
            // Twice, since one pass leaves much behind when nearly all of `next` is removed.
            project(&mut next);
            project(&mut next);
            rows.push([diagonal, coupling]);
            coupling = normalise(&mut next);
            exhausted = coupling <= FLOOR;
            if exhausted {
                break;
            }
            (previous, current, next) = (current, next, previous);
        }
        let (largest, least) = (largest_eigenvalue(&rows, 1.0), -largest_eigenvalue(&rows, -1.0));
        let change = (largest - ends.largest).max(ends.least - least);
        ends = Extremes { largest, least, converged: false };
        ends.converged = exhausted || change <= TOLERANCE * ends.norm() + FLOOR;
    }
    ends
}

fn normalise<T: Field>(entries: &mut [T]) -> f64 {
    let norm = vector::dot(entries, entries).sqrt();
    entries.iter_mut().for_each(|entry| *entry *= norm.recip());
    norm
}

/// Of `sign` times a tridiagonal matrix, each row given as its diagonal entry and the one before.
/// By bisection: `x` is above every eigenvalue exactly if `x − T` has positive pivots.
fn largest_eigenvalue(rows: &[[f64; 2]], sign: f64) -> f64 {
    let is_above = |x: f64| {
        let pivot = |before: f64, [diagonal, coupling]: &[f64; 2]| {
            Some(x - sign * diagonal - coupling * coupling / before).filter(|&pivot| pivot > 0.0)
        };
        rows.iter().try_fold(1.0, pivot).is_some()
    };
    let radius = 3.0 * vector::largest(rows.as_flattened());
    let (mut low, mut high) = (-radius, radius);
    for _ in 0..60 {
        let middle = (low + high) / 2.0;
        *(if is_above(middle) { &mut high } else { &mut low }) = middle;
    }
    low
}
