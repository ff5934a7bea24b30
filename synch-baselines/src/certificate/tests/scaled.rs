//! The iterative check alone, on matrices so small that `certify` would factorise them.

use std::f64::consts::PI;

use synch_linalg::eigen::Operator;
use synch_linalg::{Elimination, Field, Precision, Route, block, c64, vector};
use synch_traits::{AnyGroup, CompactGroup};

use super::case::*;
use crate::certificate::PROOF_SHIFT;
use crate::scaled::Scaled;

/// Which edges a preconditioner factorises, if there is one.
type Kept = Option<fn(usize) -> bool>;

const PLAIN: Kept = None;
const PARTIAL: Kept = Some(|edge| edge >= Prism::SIDE as usize);

fn operator<'a, T: Field>(
    solver: &'a Solver<'_, T>,
    elimination: Option<&'a Elimination>,
) -> Scaled<'a, T> {
    let (matrix, d) = (&solver.part.matrix, solver.part.matrix.dim());
    let mut diagonal = matrix.absolute_degrees();
    diagonal.chunks_exact_mut(d * d).for_each(|own| block::shift(d, 1e-9, own));
    let mut scaled = Scaled::new(solver.part, &solver.point, &solver.multipliers);
    scaled.preconditioner.route = Route { elimination, patience: usize::MAX };
    scaled.preconditioner.factor = elimination.map(|own| matrix.factorise(own, &diagonal).unwrap());
    scaled
}

fn elimination<T: Field>(solver: &Solver<'_, T>, kept: Kept) -> Option<Elimination> {
    let graph = solver.part.matrix.graph();
    let kept: Vec<bool> = (0..graph.ends().len()).map(kept?).collect();
    Elimination::new(graph.nodes(), graph.ends(), Some(&kept))
}

fn verdict<T: Field>(solver: &Solver<'_, T>, kept: Kept, shift: f64) -> Option<bool> {
    let elimination = elimination(solver, kept);
    operator(solver, elimination.as_ref()).is_positive(shift, solver.progress).unwrap()
}

#[test]
fn at_a_stationary_point_the_verdict_turns_at_the_least_eigenvalue() {
    fn check<T: Field>(group: AnyGroup<T>) {
        for seed in 0..4 {
            let case = Case::planted(&group, expander(30, 4), 3.0, seed);
            let least = case.least_shift();
            assert!(least > 1e-3, "{least}");
            case.inspect(&|solver| {
                for kept in [PLAIN, PARTIAL] {
                    for ratio in [1e-9, 0.5, 1.0 - 1e-9, 1.0 + 1e-9, 2.0] {
                        let found = verdict(solver, kept, ratio * least);
                        assert_eq!(found, Some(ratio > 1.0), "{group:?} {seed} {ratio}");
                    }
                }
            });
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
                case.inspect(&|solver| {
                    for kept in [PLAIN, PARTIAL] {
                        let passes = |ratio| verdict(solver, kept, ratio * least) == Some(true);
                        let context = format!("{group:?} {spread} {added} {distance} {least}");
                        assert!(![0.01, 0.5, 0.999].into_iter().any(passes), "{context}");
                        assert!(added > 0 || passes(30.0), "{context}");
                    }
                });
            }
        }
    }
    check(orthogonal(3));
    check(unitary(1));
    check(unitary(2));
}

#[test]
fn the_margin_is_tight_where_the_gradient_is_an_eigenvector() {
    for (kept, angle) in [(PLAIN, 1e-3), (PLAIN, 0.5), (PLAIN, 2.5), (PARTIAL, 2.5)] {
        let prism = Prism { tie: 0.5, angle };
        prism.case().inspect(&|solver| {
            for ratio in [0.999, 1.05] {
                let passes = verdict(solver, kept, ratio * prism.least_shift()) == Some(true);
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
        prism.case().inspect(&|solver| {
            assert_eq!(verdict(solver, PLAIN, 0.9 * prism.least_shift()), expected, "{tie}");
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
    case.inspect(&|solver| {
        assert!((0.7 * least..0.99 * least).contains(&operator(solver, None).own));
        for ratio in [0.5, 0.999, 1.1] {
            assert_eq!(verdict(solver, PLAIN, ratio * least) == Some(true), ratio > 1.0, "{ratio}");
        }
        assert_ratio(solver.dual().lowest(1, true).unwrap().shift, least, 0.3);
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
            case.inspect(&|solver| {
                for kept in [PLAIN, PARTIAL] {
                    let found = verdict(solver, kept, PROOF_SHIFT);
                    assert_eq!(found, Some(bridge > 0.0), "{group:?} {seed} {bridge}");
                }
            });
        }
    }
    check(orthogonal(1));
    check(orthogonal(3));
    check(unitary(2));
}

#[test]
fn a_pass_leaves_no_more_of_the_random_start_than_the_stated_chance_of_a_miss() {
    Case::planted(&unitary(2), expander(40, 8), 0.3, 1).inspect(&|solver| {
        assert_eq!(verdict(solver, PLAIN, PROOF_SHIFT), Some(true));
        let steps = solver.take_steps();
        assert!(steps[0].residual > 1.0 && steps[steps.len() - 1].residual <= 1e-7, "{steps:?}");
    });
}

#[test]
fn a_clear_verdict_takes_one_short_run_of_products() {
    for (spread, expected) in [(0.3, true), (4.0, false)] {
        Case::planted(&unitary(2), expander(40, 8), spread, 1).inspect(&|solver| {
            let mut scaled = operator(solver, None);
            assert_eq!(scaled.is_positive(PROOF_SHIFT, solver.progress).unwrap(), Some(expected));
            assert!(solver.take_steps().len() <= 20);
            let [x, mut y] = [(); 2].map(|()| vec![c64::ONE; scaled.size()]);
            assert!(
                scaled.apply(Precision::Single, 1, &x, &mut y) > 0.0,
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
    case.inspect(&|solver| {
        for kept in [PLAIN, PARTIAL] {
            let elimination = elimination(solver, kept);
            let (mut scaled, mut y) = (operator(solver, elimination.as_ref()), x.clone());
            let miss = |y: &mut [c64]| {
                block::add_scaled(-eigen.values[0], &x, y);
                block::norm_squared(y).sqrt()
            };
            scaled.apply(Precision::Double, 1, &x, &mut y);
            assert!(miss(&mut y) < 1e-13);
            let error = scaled.apply(Precision::Single, 1, &x, &mut y);
            assert!(miss(&mut y) < 1e-13 + error && error < 1e-6);
            scaled.precondition(1, &mut y);
            assert_eq!([error == 0.0, scaled.pole(0.0).is_some()], [kept.is_some(); 2]);
        }
    });
}

#[test]
fn a_complete_factor_decides_exact_measurements_in_a_few_steps() {
    Case::planted(&unitary(2), ring(100, 2), 0.0, 1).inspect(&|solver| {
        assert_eq!(verdict(solver, Some(|_| true), PROOF_SHIFT), Some(true));
        assert!(solver.take_steps().len() <= 8);
    });
}
