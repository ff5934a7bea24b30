//! Matrices large enough to be reached through products alone.

use synch_linalg::{Field, c64, dense};
use synch_spectral::bounds::{self, Bound, Hermitian, Unmet};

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
