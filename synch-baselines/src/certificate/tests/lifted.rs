//! The iterative check alone, on matrices so small that `certify` would factorise them.

use std::f64::consts::PI;

use synch_linalg::eigen::Operator;
use synch_linalg::{Field, Precision, Route, block, c64, vector};
use synch_traits::{AnyGroup, CompactGroup};

use super::case::*;
use crate::certificate::PROOF_SHIFT;
use crate::certificate::lifted::LiftedDual;

const PLAIN: Route = Route::Products;
const FACTORISED: Route = Route::ApproximateFactor;

fn operator<'a, T: Field>(at: &'a Inspected<'_, T>, shift: f64) -> LiftedDual<'a, T> {
    let mut lifted = LiftedDual::new(at.problem, &at.point, &at.multipliers);
    lifted.preconditioner = at.point.preconditioner(at.problem, shift);
    lifted
}

fn verdict<T: Field>(at: &Inspected<'_, T>, shift: f64) -> Option<bool> {
    operator(at, shift).is_positive(shift).unwrap()
}

#[test]
fn at_a_stationary_point_the_verdict_turns_at_the_least_eigenvalue() {
    fn check<T: Field>(group: AnyGroup<T>) {
        for seed in 0..4 {
            let case = Case::planted(&group, expander(30, 4), 3.0, seed);
            let least = case.least_shift();
            assert!(least > 1e-3, "{least}");
            for route in [PLAIN, FACTORISED] {
                case.on_route(route).inspect(&|at| {
                    for ratio in [1e-9, 0.5, 1.0 - 1e-9, 1.0 + 1e-9, 2.0] {
                        let found = verdict(at, ratio * least);
                        assert_eq!(found, Some(ratio > 1.0), "{group:?} {seed} {ratio}");
                    }
                });
            }
        }
    }
    check(orthogonal(1));
    check(orthogonal(3));
    check(unitary(1));
    check(unitary(2));
}

#[test]
fn at_any_point_and_rank_no_shift_short_of_the_least_eigenvalue_passes() {
    fn check<T: Field>(group: AnyGroup<T>) {
        for (spread, added) in [(0.3, 0), (0.3, 2), (3.0, 0), (3.0, 1)] {
            for distance in [1e-5, 1e-2, 0.3] {
                let planted = Case::planted(&group, expander(30, 4), spread, 1);
                let case = planted.moved(distance, group.dim() + added);
                let least = case.least_shift();
                for route in [PLAIN, FACTORISED] {
                    case.on_route(route).inspect(&|at| {
                        let passes = |ratio| verdict(at, ratio * least) == Some(true);
                        let context = format!("{group:?} {spread} {added} {distance} {least}");
                        assert!(![0.01, 0.5, 0.999].into_iter().any(passes), "{context}");
                        assert!(added > 0 || passes(30.0), "{context}");
                    });
                }
            }
        }
    }
    check(orthogonal(3));
    check(unitary(1));
    check(unitary(2));
}

#[test]
fn the_margin_is_tight_where_the_gradient_is_an_eigenvector() {
    for (route, angle) in [(PLAIN, 1e-3), (PLAIN, 0.5), (PLAIN, 2.5), (FACTORISED, 2.5)] {
        let prism = Prism { tie: 0.5, angle };
        prism.case().on_route(route).inspect(&|at| {
            for ratio in [0.999, 1.05] {
                let passes = verdict(at, ratio * prism.least_shift()) == Some(true);
                assert_eq!(passes, ratio > 1.0, "{angle} {ratio}");
            }
        });
    }
}

#[test]
fn a_failure_of_the_margin_alone_is_left_to_a_better_route_unless_it_is_hopeless() {
    // The margin at which the verdict turns is about tie/7.
    for (tie, expected) in [(0.01, None), (0.5, Some(false))] {
        let prism = Prism { tie, angle: 0.1 };
        prism.case().on_route(PLAIN).inspect(&|at| {
            assert_eq!(verdict(at, 0.9 * prism.least_shift()), expected, "{tie}");
        });
    }
}

#[test]
fn negative_curvature_among_the_points_own_columns_is_counted() {
    // A second column close to the only eigenvector of negative curvature.
    let mut case = Prism { tie: 0.5, angle: PI }.case();
    let mut tilts = vec![0.0; case.blocks.len()];
    vector::fill_random(1, &mut tilts);
    let row = |(&z, tilt): (&c64, f64)| {
        let (sin, cos) = (0.05 + 0.01 * tilt).sin_cos();
        [z * cos, sin.into()]
    };
    case.blocks = case.blocks.iter().zip(tilts).flat_map(row).collect();
    let least = case.least_shift();
    case.on_route(PLAIN).inspect(&|at| {
        assert!((0.7 * least..0.99 * least).contains(&operator(at, 0.0).least_shift));
        for ratio in [0.5, 0.999, 1.1] {
            assert_eq!(verdict(at, ratio * least) == Some(true), ratio > 1.0, "{ratio}");
        }
        assert_ratio(at.dual().lowest(1, true).unwrap().shift, least, 0.3);
    });
}

#[test]
fn an_eigenvalue_too_small_for_single_precision_gets_its_true_sign() {
    fn check<T: Field>(group: AnyGroup<T>) {
        // Two clusters, and one faint measurement that agrees with the point or opposes it.
        let cluster = expander(15, 4);
        let twins = cluster.iter().flat_map(|&ends| [ends, ends.map(|node| node + 15)]);
        let edges: Edges = twins.chain([[0, 15]]).collect();
        for (seed, bridge) in (0..4).flat_map(|seed| [(seed, 1e-8), (seed, -1e-8)]) {
            let planted = Case::planted(&group, edges.clone(), 0.3, seed);
            let case = planted.rescaled(|edge| if edge + 1 < edges.len() { 1.0 } else { bridge });
            for route in [PLAIN, FACTORISED] {
                case.on_route(route).inspect(&|at| {
                    let found = verdict(at, PROOF_SHIFT);
                    assert_eq!(found, Some(bridge > 0.0), "{group:?} {seed} {bridge}");
                });
            }
        }
    }
    check(orthogonal(1));
    check(orthogonal(3));
    check(unitary(2));
}

#[test]
fn a_pass_leaves_no_more_of_the_random_start_than_the_stated_chance_of_a_miss() {
    Case::planted(&unitary(2), expander(40, 8), 0.3, 1).on_route(PLAIN).inspect(&|at| {
        assert_eq!(verdict(at, PROOF_SHIFT), Some(true));
        let steps = at.take_steps();
        assert!(steps[0].residual > 1.0 && steps[steps.len() - 1].residual <= 1e-7, "{steps:?}");
    });
}

#[test]
fn a_clear_verdict_takes_one_short_run_of_products() {
    for (spread, expected) in [(0.3, true), (4.0, false)] {
        Case::planted(&unitary(2), expander(40, 8), spread, 1).on_route(PLAIN).inspect(&|at| {
            let mut lifted = operator(at, 0.0);
            assert_eq!(lifted.is_positive(PROOF_SHIFT).unwrap(), Some(expected));
            assert!(at.take_steps().len() <= 20);
            let [x, mut y] = [(); 2].map(|()| vec![c64::ONE; lifted.size()]);
            assert!(
                lifted.apply(Precision::Single, 1, &x, &mut y) > 0.0,
                "it went over to exact products"
            );
        });
    }
}

#[test]
fn the_operator_has_the_dense_eigenvectors_to_the_error_that_it_states() {
    let case = Case::planted(&unitary(2), expander(30, 4), 3.0, 1);
    let (eigen, size) = (case.dense(), 60);
    let x: Vec<c64> = eigen.vectors.iter().step_by(size).copied().collect();
    for route in [PLAIN, FACTORISED] {
        case.on_route(route).inspect(&|at| {
            let (mut lifted, mut y) = (operator(at, 0.0), x.clone());
            let miss = |y: &mut [c64]| {
                block::add_scaled(-eigen.values[0], &x, y);
                block::norm_squared(y).sqrt()
            };
            lifted.apply(Precision::Double, 1, &x, &mut y);
            assert!(miss(&mut y) < 1e-13);
            let error = lifted.apply(Precision::Single, 1, &x, &mut y);
            assert!(miss(&mut y) < 1e-13 + error && error < 1e-6);
            lifted.precondition(1, &mut y);
            assert_eq!([error == 0.0, lifted.preconditions(0.0)], [route == FACTORISED; 2]);
        });
    }
}

#[test]
fn an_exact_factor_decides_exact_measurements_in_a_few_steps() {
    Case::planted(&unitary(2), ring(100, 2), 0.0, 1).on_route(Route::ExactFactor).inspect(&|at| {
        assert_eq!(verdict(at, PROOF_SHIFT), Some(true));
        assert!(at.take_steps().len() <= 8);
    });
}
