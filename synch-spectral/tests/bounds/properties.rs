use std::cell::Cell;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use synch_linalg::{Field, c64};

use crate::pairs::{check, random_pair};

const CASES: u32 = 3000;

/// Runs random pairs with indefinite spectra and `ε` a share of `limit(gap, μ_d)`, and returns the
/// share of them in which the lemma, the sharp bound, Davis–Kahan and the residual bound applied.
fn applied<T: Field>(dims: std::ops::Range<usize>, limit: fn(f64, f64) -> f64) -> [f64; 4] {
    let share = prop_oneof![4 => 0.0..1.0, 2 => Just(1.0), 2 => (-30.0..0.0).prop_map(f64::exp), 1 => 1.0..3.0];
    let spectrum = prop::collection::vec(-20.0..10.0, 1..8);
    let cases = (dims, prop::collection::vec(0.01..10.0, 3), spectrum, share, any::<u64>());
    let config = Config {
        cases: CASES,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let counts: [Cell<f64>; 4] = Default::default();
    let test = |(dim, steps, mut values, share, seed): (usize, Vec<f64>, Vec<f64>, f64, u64)| {
        let next = values.iter().copied().fold(f64::MIN, f64::max);
        let mu = next.max(0.0) + steps[0];
        values.extend((0..dim).map(|k| mu + steps[1..=k].iter().sum::<f64>()));
        let epsilon = share * limit(mu - next, mu);
        let [y, y_star] = random_pair::<T>(&values, epsilon, seed);
        let report = check(&y, &y_star, dim);
        prop_assert!(
            (report.epsilon - epsilon).abs() < 1e-12 && (report.gap - (mu - next)).abs() < 1e-12
        );
        prop_assert!(report.is_trusted() && !format!("{report:?}").contains("NaN"), "{report}");
        for (count, bound) in
            counts.iter().zip([report.lemma, report.sharp, report.davis_kahan, report.residual])
        {
            count.set(count.get() + f64::from(bound.applies()) / f64::from(CASES));
        }
        Ok(())
    };
    TestRunner::new(config).run(&cases, test).unwrap();
    counts.map(Cell::into_inner)
}

#[test]
fn no_bound_is_violated_up_to_the_edge_of_the_lemmas_hypothesis() {
    let limit = |gap: f64, mu: f64| gap.min(mu) / 4.0;
    for shares in [applied::<f64>(1..2, limit), applied::<c64>(1..2, limit)] {
        assert!(shares.iter().all(|&share| share > 0.8), "{shares:?}");
    }
}

#[test]
fn no_bound_is_violated_for_eigenspaces_up_to_the_edge_of_the_sharp_hypothesis() {
    let limit = |gap: f64, mu: f64| 0.999_999 * mu.min(gap / 2.0);
    for shares in [applied::<f64>(1..4, limit), applied::<c64>(1..4, limit)] {
        assert!(shares[1..].iter().all(|&share| share > 0.75), "{shares:?}");
    }
}

#[test]
fn for_rank_one_the_first_order_error_falls_as_epsilon_squared_and_the_plain_one_as_epsilon() {
    let mut values = [0.0; 30];
    values[0] = 1.0;
    let [large, small] = [1e-2, 1e-5].map(|epsilon| {
        let [y, y_star] = random_pair::<c64>(&values, epsilon, 5);
        check(&y, &y_star, 1)
    });
    let slope =
        |large: Option<f64>, small: Option<f64>| (large.unwrap() / small.unwrap()).log10() / 3.0;
    assert!((slope(large.distance, small.distance) - 2.0).abs() < 0.01);
    assert!((slope(large.lemma.value(), small.lemma.value()) - 2.0).abs() < 0.01);
    assert!((slope(large.distance_to_reference, small.distance_to_reference) - 1.0).abs() < 0.01);
}
