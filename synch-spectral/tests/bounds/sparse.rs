//! Matrices large enough to be reached through products alone.

use synch_linalg::{Field, c64, dense, vector};
use synch_spectral::bounds::{self, Bound, BoundError, Hermitian, Unmet};

use crate::pairs::{assert_near, check, random_pair};

const SIZE: usize = 230;

fn matches_its_construction<T: Field>(top: &[f64], [least, next]: [f64; 2]) {
    let (dim, rest) = (top.len(), SIZE - top.len());
    let mut values = top.to_vec();
    values.extend((0..rest).map(|k| next + (least - next) * k as f64 / (rest - 1) as f64));
    let [y, y_star] = random_pair::<T>(&values, 0.25, 3);
    let report = check(&y, &y_star, dim);
    let found = report.eigenvalues;
    for (found, expected) in [
        (report.epsilon, 0.25),
        (found.first, top[0]),
        (found.last_wanted, top[dim - 1]),
        (found.next, next),
        (found.least, least),
    ] {
        assert_near(Some(found), expected, 1e-9);
    }
    assert!(report.is_trusted() && report.sharp.applies() && report.residual.applies(), "{report}");

    let [v, v_star] = [y, y_star].map(|matrix| dense::eigen(SIZE, &matrix).unwrap().vectors);
    let overlap = |k: usize| {
        (0..SIZE).map(|i| v[i * SIZE + k / dim].conjugate() * v_star[i * SIZE + k % dim]).sum()
    };
    let overlaps: Vec<T> = (0..dim * dim).map(overlap).collect();
    let cosine = dense::svd(dim, dim, &overlaps).unwrap().values[dim - 1];
    assert_near(report.distance_to_reference, (2.0 - 2.0 * cosine).sqrt(), 1e-10);
}

#[test]
fn products_find_the_constructed_spectrum_and_the_dense_solvers_distance() {
    matches_its_construction::<c64>(&[5.0], [-9.0, 2.0]);
    matches_its_construction::<f64>(&[7.0, 5.0, 5.0], [1.0, 2.0]);
    matches_its_construction::<f64>(&[3.0, 2.0], [-4.0, -1.0]);
    matches_its_construction::<c64>(&[3.0], [0.0, 0.0]);
}

#[test]
fn a_repeated_top_eigenvalue_is_found_by_products() {
    let diagonal = || (0..5000).map(|row| (row, row, if row < 2 { 9.0 } else { (row % 7) as f64 }));
    let y_star = Hermitian::from_triangle(5000, diagonal()).unwrap();
    let y = Hermitian::from_triangle(5000, diagonal().chain([(0, 4999, 0.5)])).unwrap();
    let report = bounds::check(&y, &y_star, 1).unwrap();
    assert_eq!(report.davis_kahan, Bound::Unmet(Unmet::NoGap));
    let report = bounds::check(&y, &y_star, 2).unwrap();
    assert_near(Some(report.gap), 3.0, 1e-10);
    assert_near(Some(report.epsilon), 0.5, 1e-10);
    assert!(report.is_trusted() && report.sharp.applies());
}

#[test]
fn an_unperturbed_matrix_is_at_distance_zero() {
    let ring = (0..3000).map(|row| (row, (row + 1) % 3000, 1.0)).chain([(0, 0, 3.0)]);
    let y = Hermitian::from_triangle(3000, ring).unwrap();
    let report = bounds::check(&y, &y, 1).unwrap();
    // A single impurity of strength 3 in a ring binds a state at √(3² + 4).
    assert_near(Some(report.eigenvalues.first), 13_f64.sqrt(), 1e-12);
    assert_near(Some(report.eigenvalues.least), -2.0, 1e-5);
    assert_near(report.distance, 0.0, 1e-13);
    assert_eq!((report.epsilon, report.lemma.holds()), (0.0, Some(true)));
}

#[test]
fn a_faint_perturbation_without_a_gap_has_its_norm_to_rounding() {
    let size = 1500;
    let y_star = Hermitian::from_triangle(size, [(0, 0, 1.0)]).unwrap();
    for faint in [1e-2, 1e-7] {
        let path = (1..size).map(|row| (row - 1, row, faint));
        let y = Hermitian::from_triangle(size, path.chain([(0, 0, 1.0)])).unwrap();
        let report = bounds::check(&y, &y_star, 1).unwrap();
        let expected = 2.0 * faint * (std::f64::consts::PI / (size + 1) as f64).cos();
        assert_near(Some(report.epsilon), expected, 1e-10 * faint + 1e-15);
        assert!(report.converged);
    }
}

#[test]
fn a_norm_far_above_every_entry_matches_the_dense_solvers() {
    let mut noise = vec![0.0; SIZE * SIZE];
    vector::fill_random(1, &mut noise);
    let mirrored = |place: usize| noise[place] + noise[place % SIZE * SIZE + place / SIZE];
    let y: Vec<f64> = (0..SIZE * SIZE).map(|place| mirrored(place).signum()).collect();
    let values = dense::eigen(SIZE, &y).unwrap().values;
    let report = check(&y, &vec![0.0; SIZE * SIZE], 1);
    assert_near(Some(report.epsilon), values[0].max(-values[SIZE - 1]), 1e-10);
}

#[test]
fn matrices_that_differ_by_rounding_alone_converge() {
    let entries = || (0..900).map(|k| (k % 300, (7 * k + k / 300) % 300, (k as f64).sin()));
    let y = Hermitian::from_triangle(300, entries()).unwrap();
    let reordered = Hermitian::from_triangle(300, entries().rev()).unwrap();
    let report = bounds::check(&y, &reordered, 1).unwrap();
    assert!(report.epsilon < 1e-14 && report.is_trusted(), "{report}");
}

/// Eigenvalues that crowd so closely below the top one, which is 1, that products cannot part them.
fn crowded(size: usize) -> Hermitian<f64> {
    let value = |row: usize| 1.0 - (row as f64 / size as f64).powi(4);
    Hermitian::from_triangle(size, (0..size).map(|row| (row, row, value(row)))).unwrap()
}

#[test]
fn where_products_do_not_converge_a_small_matrix_is_decomposed() {
    let y = crowded(SIZE);
    let report = bounds::check(&y, &y, 1).unwrap();
    assert_near(Some(report.gap), (SIZE as f64).powi(-4), 1e-15);
    assert!(report.converged);
}

#[test]
fn where_products_do_not_converge_a_large_matrix_is_not_trusted() {
    let (hard, easy) = (crowded(2001), Hermitian::from_triangle(2001, [(0, 0, 1.0)]).unwrap());
    assert!(!bounds::check(&hard, &easy, 1).unwrap().converged);
    let refused = bounds::first_order_approximation(&easy, &hard, 1);
    assert_eq!(refused, Err(BoundError::NotConverged));
}
