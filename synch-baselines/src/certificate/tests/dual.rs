//! The choice of route, the lowest directions, and the search for a shift that holds.

use synch_linalg::{Field, block, c64};
use synch_traits::{AnyGroup, Check, Tuning};

use super::case::*;
use crate::certificate::PROOF_SHIFT;

#[test]
fn a_factorisation_succeeds_from_the_least_eigenvalue_on() {
    fn check<T: Field>(group: AnyGroup<T>) {
        for (spread, distance, rank) in [(3.0, 0.0, 3), (0.3, 0.1, 3), (3.0, 0.1, 5)] {
            let case = Case::planted(&group, expander(20, 8), spread, 2).moved(distance, rank);
            let least = case.least_shift();
            case.inspect(&|at| {
                let mut dual = at.dual();
                assert!(!dual.holds(least * (1.0 - 1e-9)).unwrap(), "{group:?} {least}");
                assert!(dual.holds(least * (1.0 + 1e-9)).unwrap(), "{group:?} {least}");
                assert_eq!(dual.check(), Check::Cholesky);
            });
        }
    }
    check(orthogonal(3));
    check(unitary(3));
}

#[test]
fn products_that_run_out_of_patience_hand_over_to_a_factorisation() {
    let mut case = Case::planted(&unitary(1), expander(200, 8), 0.3, 1);
    let mut impatient = Tuning::default();
    impatient.patience = 3;
    case.data = case.data.with_tuning(impatient);
    case.inspect(&|at| {
        let mut dual = at.dual();
        assert_eq!(dual.check(), Check::Iterative);
        assert!(dual.holds(PROOF_SHIFT).unwrap());
        assert_eq!(dual.check(), Check::Cholesky);
    });
}

#[test]
fn what_no_route_can_decide_does_not_hold() {
    // Too large for a factor, and one faint edge holds the last node, which is turned.
    let edges = [expander(4000, 8), vec![[0, 4000]]].concat();
    let bridge = edges.len() - 1;
    let mut case = Case::planted(&unitary(1), edges, 0.0, 1)
        .rescaled(|edge| if edge == bridge { 1e-3 } else { 1.0 });
    let optimum = case.cost();
    case.blocks[4000] *= c64::cis(0.5);
    let too_little = 0.5 * (case.cost() - optimum) / case.trace();
    case.inspect(&|at| {
        let mut dual = at.dual();
        assert!(!dual.holds(too_little).unwrap());
        assert_eq!(dual.check(), Check::Iterative);
    });
}

#[test]
fn the_lowest_directions_are_the_dense_eigenvectors_of_negative_curvature() {
    fn check<T: Field>(group: AnyGroup<T>, edges: Edges) {
        let case = Case::planted(&group, edges.clone(), 4.0, 3);
        let (eigen, diagonal) = (case.dense(), case.diagonal());
        assert!(eigen.values[1] > 1e-3, "{:?}", eigen.values);
        case.inspect(&|at| {
            assert_ratio(at.dual().lowest(1, false).unwrap().shift, eigen.values[0], 0.05);
            let hasty = at.take_steps().len();
            assert_ratio(at.dual().lowest(1, true).unwrap().shift, eigen.values[0], 1e-6);
            assert!(
                hasty < at.take_steps().len().min(crate::certificate::dual::ESTIMATE_ITERATIONS),
                "{hasty}"
            );
            let directions = at.dual().lowest(2, true).unwrap().directions;
            assert_eq!(directions.len(), 2 * diagonal.len());
            for k in 0..2 {
                let rows = directions.chunks(2).zip(&diagonal);
                let found: Vec<T> = rows.map(|(row, strength)| row[k] * strength.sqrt()).collect();
                let expected = eigen.vectors.iter().skip(k).step_by(diagonal.len());
                let overlap: T = found.iter().zip(expected).map(|(a, &b)| a.conjugate() * b).sum();
                assert_ratio(overlap.modulus_squared(), block::norm_squared(&found), 1e-6);
            }
        });
        Case::planted(&group, edges, 0.3, 3).inspect(&|at| {
            let lowest = at.dual().lowest(2, true).unwrap();
            assert!(lowest.directions.is_empty() && lowest.shift.abs() < 1e-14);
        });
    }
    check(orthogonal(3), expander(30, 8));
    check(unitary(2), ring(40, 2));
}

#[test]
fn the_estimated_shift_counts_the_gradient() {
    for angle in [1e-3, 0.3, 1.2, 2.0, 3.0] {
        let prism = Prism { tie: 0.01, angle };
        prism.case().inspect(&|at| {
            assert_ratio(at.dual().lowest(1, true).unwrap().shift, prism.least_shift(), 2e-3);
        });
    }
}

#[test]
fn a_proven_shift_holds_and_is_nearer_the_better_the_guess() {
    let case = Case::planted(&orthogonal(3), expander(20, 4), 0.3, 1).moved(1e-3, 3);
    let least = case.least_shift();
    case.inspect(&|at| {
        for (guess, most, tries) in [(0.9, 1.2, 1), (0.5, 1.3, 2), (0.02, 2.0, 6), (0.0, 2.0, 11)] {
            let shift = at.dual().proven_shift(guess * least).unwrap();
            assert!((least..most * least).contains(&shift), "{guess} {}", shift / least);
            assert!(at.take_steps().len() <= tries, "{guess}");
        }
    });
}

#[test]
fn no_shift_is_tried_that_would_put_the_bound_below_zero() {
    // The optimum costs nothing, so the least shift gives a bound of zero.
    let prism = Prism { tie: 0.5, angle: 1.0 };
    prism.case().inspect(&|at| {
        assert_eq!(at.dual().proven_shift(prism.least_shift()).unwrap(), f64::INFINITY);
        assert_eq!(at.take_steps().len(), 0);
    });
}
