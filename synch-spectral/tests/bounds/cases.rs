use std::assert_matches;

use synch_linalg::{Field, c64};
use synch_spectral::bounds::{self, Bound, BoundError, Hermitian, Report, Unmet};
use synch_traits::Error;

use crate::pairs::{assert_near, check, random_pair};

/// `Y*`, `Y`, and then the distance, the lemma, the sharp bound, Davis–Kahan and the
/// after-the-fact bound.
const WORKED: [([f64; 4], [f64; 4], [f64; 5]); 3] = [
    (
        [4., 0., 0., 0.],
        [4., 1., 1., 0.],
        [0.01315476, 2.35702260, 0.08931640, 0.26794919, 0.01818182],
    ),
    (
        [100., 0., 0., 0.],
        [99.4, 0.8, 0.8, 0.6],
        [0.00004834, 0.00377124, 0.00010102, 0.01000100, 0.00004854],
    ),
    (
        [4., 0., 0., -8.],
        [4., 1., 1., -8.],
        [0.16222591, 1.48405127, 0.25176065, 0.08392022, 0.18032787],
    ),
];

fn all_bounds(report: &Report) -> [Bound; 4] {
    [report.lemma, report.sharp, report.davis_kahan, report.residual]
}

fn assert_figures(report: &Report, expected: [f64; 5]) {
    assert_near(report.distance, expected[0], 1e-8);
    for (bound, &expected) in all_bounds(report).iter().zip(&expected[1..]) {
        assert_near(bound.value(), expected, 1e-8);
        assert_eq!(bound.holds(), Some(true));
    }
    assert!(report.is_trusted());
}

#[test]
fn worked_cases_match_at_any_scale_and_in_any_complex_phase() {
    let phase = c64::new(0.6, 0.8);
    for (y_star, y, expected) in WORKED {
        for scale in [1.0, 0.3, 1e-200, 1e90] {
            let [y, y_star] = [y, y_star].map(|matrix| matrix.map(|entry| entry * scale));
            assert_figures(&check(&y, &y_star, 1), expected);
            let turned = [y[0].to_field(), phase * y[1], phase.conj() * y[2], y[3].to_field()];
            let report = check(&turned, &y_star.map(Field::to_field), 1);
            assert_figures(&report, expected);
            assert_near(Some(report.epsilon / scale), 1.0, 1e-13);
        }
    }
}

#[test]
fn each_bound_is_set_beside_its_own_measure_of_the_angle() {
    let (to_reference, first_order) = (0.5_f64.atan() / 2.0, 0.25_f64.atan());
    let angle = first_order - to_reference;
    let report = check(&WORKED[0].1, &WORKED[0].0, 1);
    assert_near(report.distance_to_reference, 2.0 * (to_reference / 2.0).sin(), 1e-15);
    let expected = [2.0 * (angle / 2.0).sin(), angle.tan(), to_reference.tan(), angle.sin()];
    for (bound, expected) in all_bounds(&report).into_iter().zip(expected) {
        let Bound::Applies { actual, .. } = bound else { panic!("{bound:?}") };
        assert_near(Some(actual), expected, 1e-15);
    }
}

#[test]
fn a_bound_past_the_largest_distance_is_called_vacuous() {
    let is_vacuous = |bound| matches!(bound, Bound::Applies { vacuous: true, .. });
    let lemmas = WORKED.map(|(y_star, y, _)| is_vacuous(check(&y, &y_star, 1).lemma));
    assert_eq!(lemmas, [true, false, true]);
    let table = check(&WORKED[0].1, &WORKED[0].0, 1).to_string();
    assert_eq!(
        (table.matches("holds").count(), table.matches("vacuous").count()),
        (4, 1),
        "{table}"
    );
    assert!(!is_vacuous(check(&[4.0, 2.0, 2.0, -8.0], &[4.0, 0.0, 0.0, -8.0], 1).residual));
    assert!(is_vacuous(check(&[4.0, 4.0, 4.0, -8.0], &[4.0, 0.0, 0.0, -8.0], 1).residual));
}

#[test]
fn a_failed_hypothesis_says_by_how_much() {
    let report = check(&[4.0, 1.5, 1.5, 0.0], &[4.0, 0.0, 0.0, 0.0], 1);
    let Bound::Unmet(Unmet::TooLarge { epsilon, limit }) = report.lemma else { panic!("{report}") };
    assert_near(Some(epsilon), 1.5, 1e-15);
    assert_near(Some(limit), 1.0, 1e-15);
    assert!(report.sharp.applies() && !report.lemma.applies() && report.is_trusted());
    assert!(report.to_string().contains("1.5000 times its limit"), "{report}");
}

#[test]
fn a_zero_gap_gets_a_typed_answer() {
    let [y, y_star] = random_pair::<f64>(&[3.0, 3.0, 1.0], 0.1, 1);
    for report in [check(&y, &y_star, 1), check(&[0.0; 4], &[0.0; 4], 1)] {
        assert_eq!(
            [report.lemma, report.sharp, report.davis_kahan, report.residual],
            [Bound::Unmet(Unmet::NoGap); 4]
        );
        assert_eq!((report.distance, report.distance_to_reference), (None, None));
        assert!(!format!("{report:?}").contains("NaN"));
    }
    let report = check(&y, &y_star, 2);
    assert_eq!(
        (report.lemma, report.sharp.holds()),
        (Bound::Unmet(Unmet::SeveralVectors), Some(true))
    );
}

#[test]
fn a_top_eigenvalue_that_is_not_positive_leaves_only_davis_kahan_and_the_residual() {
    let report = check(&[-1.0, 0.1, 0.1, -4.0], &[-1.0, 0.0, 0.0, -4.0], 1);
    assert_eq!(
        [report.lemma, report.sharp],
        [Bound::Unmet(Unmet::NotPositive { eigenvalue: -1.0 }); 2]
    );
    assert_eq!([report.davis_kahan.holds(), report.residual.holds()], [Some(true); 2]);
    let report = check(&[0.0, 0.0, 0.0, -4.0], &[0.0, 0.0, 0.0, -4.0], 1);
    assert_eq!((report.distance, report.residual), (None, Bound::Unmet(Unmet::Singular)));
}

#[test]
fn the_first_order_approximation_is_the_normalised_product() {
    let [y, y_star, identity] = [WORKED[0].1, WORKED[0].0, [1.0, 0.0, 0.0, 1.0]]
        .map(|entries| Hermitian::from_dense(2, &entries).unwrap());
    let found = bounds::first_order_approximation(&y, &y_star, 1).unwrap();
    assert_near(Some(found[0].abs()), 4.0 / 17_f64.sqrt(), 1e-15);
    assert_near(Some(found[1] / found[0]), 0.25, 1e-15);
    let undefined = bounds::first_order_approximation(&y, &identity, 1);
    assert_eq!(undefined, Err(BoundError::Undefined(Unmet::NoGap)));
}

#[test]
fn bad_matrices_get_typed_errors() {
    let error = |entries: [c64; 4]| Hermitian::from_dense(2, &entries).unwrap_err();
    let [one, i] = [c64::ONE, c64::I];
    assert_eq!(
        error([one, i, i, one]),
        BoundError::NotHermitian { row: 0, column: 1, distance: 2.0 }
    );
    assert_eq!(
        error([one, i, -i, i]),
        BoundError::NotHermitian { row: 1, column: 1, distance: 2.0 }
    );
    for size in [f64::NAN, f64::INFINITY, 1e101] {
        assert_matches!(
            error([one, one, one * size, one]),
            BoundError::InvalidEntry { row: 1, column: 0, .. }
        );
    }
    assert!(Hermitian::from_dense(2, &[1e-30, 1e-30, 1.000001e-30, 0.0]).is_err());
    assert!(Hermitian::from_dense(2, &[1e30, 1e30, 1.000000000000001e30, 0.0]).is_ok());
    assert!(Hermitian::from_dense(3, &[1.0; 4]).is_err());
    let not_real = Hermitian::from_triangle(2, [(1, 1, i), (0, 0, one)]).unwrap_err();
    assert_eq!(not_real, BoundError::NotHermitian { row: 1, column: 1, distance: 2.0 });
    let outside = Hermitian::from_triangle(2, [(0, 2, 1.0)]).unwrap_err();
    assert_eq!(outside, BoundError::OutOfRange { row: 0, column: 2, size: 2 });

    let [two, three] = [2, 3].map(|size| Hermitian::from_triangle(size, [(0, 0, 1.0)]).unwrap());
    assert_matches!(
        bounds::check(&two, &three, 1),
        Err(BoundError::Input(Error::WrongSize { .. }))
    );
    for dim in [0, 2] {
        let refused = bounds::check(&two, &two, dim);
        assert_matches!(refused, Err(BoundError::Input(Error::InvalidParameter { .. })));
    }
}

#[test]
fn a_violated_bound_or_an_unconverged_solver_is_not_trusted() {
    let sound = check(&WORKED[1].1, &WORKED[1].0, 1);
    let (mut violated, mut unconverged) = (sound.clone(), sound);
    violated.sharp = Bound::Applies { value: 0.1, actual: 0.2, holds: false, vacuous: false };
    unconverged.converged = false;
    assert_eq!(violated.sharp.holds(), Some(false));
    assert!(violated.to_string().contains("VIOLATED"));
    assert!(!violated.is_trusted() && !unconverged.is_trusted());
}

#[test]
fn a_zero_matrix_has_no_first_order_approximation() {
    let report = check(&[0.0; 4], &WORKED[0].0, 1);
    assert_eq!((report.distance, report.residual), (None, Bound::Unmet(Unmet::Singular)));
}

#[test]
fn a_limit_that_is_not_positive_is_missed_by_a_difference_and_not_a_ratio() {
    for (limit, expected) in [(0.0, "3.0000e0 past"), (-2.0, "5.0000e0 past")] {
        let reason = Unmet::TooLarge { epsilon: 3.0, limit }.to_string();
        assert!(reason.contains(expected), "{reason}");
    }
}

#[test]
fn the_table_says_when_a_bound_holds_only_up_to_rounding() {
    let (y_star, y, _) = WORKED[1];
    let [y, y_star] = [y, y_star].map(|entries| Hermitian::from_dense(2, &entries).unwrap());
    let mut report = bounds::check(&y, &y_star, 1).unwrap();
    for (actual, rounded) in [(0.4, false), (0.5, false), (0.5 + 1e-15, true)] {
        report.sharp = Bound::Applies { value: 0.5, actual, holds: true, vacuous: false };
        assert_eq!(report.to_string().contains("up to rounding"), rounded, "{actual}");
    }
}
