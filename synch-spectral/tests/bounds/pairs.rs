//! Pairs of matrices whose spectra are known by construction.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use synch_linalg::{Field, block, polar_factors};
use synch_spectral::bounds::{self, Hermitian, Report};

pub fn check<T: Field>(y: &[T], y_star: &[T], dim: usize) -> Report {
    let [y, y_star] =
        [y, y_star].map(|entries| Hermitian::from_dense(entries.len().isqrt(), entries));
    bounds::check(&y.unwrap(), &y_star.unwrap(), dim).unwrap()
}

/// `Y*` with the given eigenvalues and random eigenvectors, and `Y` exactly `epsilon` from it.
pub fn random_pair<T: Field>(eigenvalues: &[f64], epsilon: f64, seed: u64) -> [Vec<T>; 2] {
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut noise: Vec<f64> =
        eigenvalues.iter().map(|_| epsilon * rng.random_range(-1.0..1.0)).collect();
    noise[0] = epsilon.copysign(noise[0]);
    let (mut y, y_star) = (with_eigenvalues(&noise, rng), with_eigenvalues(eigenvalues, rng));
    block::add_scaled(1.0, &y_star, &mut y);
    [y, y_star]
}

fn with_eigenvalues<T: Field>(values: &[f64], rng: &mut Xoshiro256PlusPlus) -> Vec<T> {
    let size = values.len();
    let mut vectors: Vec<T> = (0..size * size).map(|_| T::standard_normal(rng)).collect();
    polar_factors(size, &mut vectors);
    let scaled: Vec<T> =
        vectors.iter().zip(values.iter().cycle()).map(|(&v, &value)| v * value).collect();
    let mut matrix = vec![T::ZERO; size * size];
    block::mul_adjoint([size; 3], &scaled, &vectors, &mut matrix);
    matrix
}

#[track_caller]
pub fn assert_near(found: Option<f64>, expected: f64, tolerance: f64) {
    assert!(
        found.is_some_and(|found| (found - expected).abs() <= tolerance),
        "{found:?} is not {expected}"
    );
}
