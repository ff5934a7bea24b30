//! The joint optimum, its certificate and its standard errors.

use groupsynch::faer::linalg::solvers::SolveLstsq;
use groupsynch::faer::{Col, Mat};
use groupsynch::poses::{Held, PoseStopping};
use groupsynch::{Route, Status, Tuning};

use crate::scene::{Pose, Scene, from_poses, motion, to_poses};

fn residuals(scene: &Scene, poses: &[Pose]) -> Col<f64> {
    let (d, roots, mut all) = (scene.d, scene.weights().map(f64::sqrt), Vec::new());
    for (&[i, j], measured) in scene.edges.iter().zip(&scene.measured) {
        let miss = &poses[j as usize] - &poses[i as usize] * measured;
        all.extend(
            (0..d)
                .flat_map(|r| (0..=d).map(move |c| (r, c)))
                .map(|(r, c)| roots[c / d] * miss[(r, c)]),
        );
    }
    Col::from_fn(all.len(), |k| all[k])
}

/// Dense Gauss–Newton from the truth, with derivatives by differences.
fn least_squares(scene: &Scene, held: &[usize]) -> (f64, Vec<Pose>) {
    let (mut poses, width) = (scene.truth.clone(), 3 * (scene.d - 1));
    let free: Vec<usize> = (0..poses.len()).filter(|node| !held.contains(node)).collect();
    for _ in 0..25 {
        let slope = |unknown: usize| {
            let [up, down] = [1e-6, -1e-6].map(|step| {
                let (mut moved, mut change) = (poses.clone(), vec![0.0; width]);
                change[unknown % width] = step;
                moved[free[unknown / width]] =
                    &poses[free[unknown / width]] * motion(scene.d, &change);
                residuals(scene, &moved)
            });
            (up - down) / 2e-6
        };
        let slopes: Vec<_> = (0..free.len() * width).map(slope).collect();
        let jacobian = Mat::from_fn(slopes[0].nrows(), slopes.len(), |i, j| slopes[j][i]);
        let step: Vec<f64> =
            jacobian.qr().solve_lstsq(-residuals(scene, &poses)).iter().copied().collect();
        free.iter()
            .zip(step.chunks(width))
            .for_each(|(&node, step)| poses[node] = &poses[node] * motion(scene.d, step));
    }
    (residuals(scene, &poses).squared_norm_l2(), poses)
}

fn hold(scene: &Scene, nodes: &[usize]) -> Held {
    Held {
        nodes: nodes.to_vec(),
        poses: to_poses(&Vec::from_iter(nodes.iter().map(|&node| scene.truth[node].clone()))),
    }
}

#[test]
fn the_optimum_is_that_of_dense_least_squares_with_any_held_nodes() {
    for (d, held) in [(2, &[0][..]), (3, &[4]), (2, &[7, 2, 3]), (3, &[1, 2, 9])] {
        let scene = Scene::laps(d, [2, 6, 2], [0.05, 0.1], 1);
        let (found, (cost, poses)) =
            (scene.optimum(&hold(&scene, held)), least_squares(&scene, held));
        assert!(found.certificate.certified && found.status == Status::Converged, "{d} {held:?}");
        assert!((found.cost / cost - 1.0).abs() < 1e-9, "{} against {cost}", found.cost);
        assert!((scene.graph().cost(&found.poses).unwrap() / cost - 1.0).abs() < 1e-9);
        assert!(
            from_poses(&found.poses).iter().zip(&poses).all(|(a, b)| (a - b).norm_max() < 1e-6)
        );
    }
}

#[test]
fn components_and_lone_nodes_are_solved_each_by_itself() {
    let (mut scene, other) =
        (Scene::laps(3, [2, 6, 2], [0.05, 0.1], 1), Scene::laps(3, [2, 5, 1], [0.05, 0.1], 2));
    let apart = least_squares(&scene, &[0]).0 + least_squares(&other, &[0]).0;
    scene.edges.extend(other.edges.iter().map(|ends| ends.map(|node| node + 13)));
    scene.measured.extend(other.measured);
    scene.truth.extend([scene.truth[0].clone()].into_iter().chain(other.truth));
    for held in [Held::none(3), hold(&scene, &[15]), hold(&scene, &[12, 3])] {
        let found = scene.optimum(&held);
        assert!(found.certificate.certified && (found.cost / apart - 1.0).abs() < 1e-9);
    }
}

#[test]
fn map_coordinates_and_units_change_nothing() {
    for d in [2, 3] {
        let mut scene = Scene::laps(d, [3, 40, 5], [0.01, 0.02], 3);
        let cost = scene.optimum(&Held::none(d)).cost;
        scene.measured.iter_mut().for_each(|x| (0..d).for_each(|k| x[(k, d)] *= 1e3));
        scene.stated[1] *= 1e3;
        scene.truth[5][(0, d)] = 5e9;
        let far = scene.optimum(&hold(&scene, &[5]));
        assert!(far.certificate.certified && (far.cost / cost - 1.0).abs() < 1e-9);
    }
}

#[test]
fn millimetres_under_unit_weights_converge() {
    for (d, seed) in [2, 3].into_iter().flat_map(|d| (0..4).map(move |seed| (d, seed))) {
        for (shape, noise) in [([2, 50, 5], [0.01, 0.01]), ([1, 3, 1], [0.0; 2])] {
            let mut scene = Scene::laps(d, shape, noise, seed);
            scene.measured.iter_mut().for_each(|x| (0..d).for_each(|k| x[(k, d)] *= 1e3));
            scene.stated = [1.0; 2];
            let found = scene.optimum(&Held::none(d));
            assert!(
                found.status == Status::Converged && found.certificate.certified,
                "{d} {seed} {shape:?}"
            );
        }
    }
}

#[test]
fn every_route_reaches_the_optimum_and_only_a_factor_certifies_it() {
    for (d, route) in [2, 3]
        .into_iter()
        .flat_map(|d| [Route::Products, Route::ApproximateFactor].map(|route| (d, route)))
    {
        let mut scene = Scene::laps(d, [4, 20, 1], [0.02, 0.05], 4);
        let exact = scene.optimum(&Held::none(d));
        scene.tuning = Tuning::on_route(route);
        let found = scene.optimum(&Held::none(d));
        assert!(found.status == Status::Converged && (found.cost / exact.cost - 1.0).abs() < 1e-9);
        assert!(exact.certificate.certified && !found.certificate.certified);
        assert!((0.1 * exact.cost..exact.cost).contains(&found.certificate.lower_bound));
    }
}

#[test]
fn no_other_poses_are_certified_and_no_bound_passes_the_optimum() {
    for (d, seed) in [2, 3].into_iter().flat_map(|d| (0..10).map(move |seed| (d, seed))) {
        let mut scene = Scene::laps(d, [2, 12, 3], [0.05, 0.1], seed);
        let (graph, best) = (scene.graph(), scene.optimum(&Held::none(d)));
        assert!(graph.certify(&best.poses).unwrap().certified);
        for size in [[0.0, 1e-4], [1e-4, 0.0], [0.1, 0.1], [2.0, 2.0]] {
            let moved = to_poses(&Vec::from_iter(
                from_poses(&best.poses).iter().map(|pose| pose * scene.random(size)),
            ));
            let verdict = graph.certify(&moved).unwrap();
            assert!(
                !verdict.certified && verdict.lower_bound <= best.cost * (1.0 + 1e-9),
                "{size:?}"
            );
            let local = graph
                .optimise(&moved.rotations(), &Held::none(d), PoseStopping::default(), None)
                .unwrap();
            assert_eq!(local.certificate.certified, local.cost < best.cost * (1.0 + 1e-8));
            assert!(local.certificate.lower_bound <= best.cost * (1.0 + 1e-9));
        }
    }
}

#[test]
fn standard_errors_are_those_of_repeated_trials() {
    const TRIALS: u64 = 300;
    for d in [2, 3] {
        let (mut actual, mut claimed, truth) =
            ([0.0; 2], [0.0; 2], Scene::laps(d, [3, 10, 2], [0.0; 2], 0).truth);
        for seed in 0..TRIALS {
            let mut scene = Scene::laps(d, [3, 10, 2], [0.02, 0.01], seed);
            (scene.truth, scene.measured, scene.stated) = (truth.clone(), Vec::new(), [0.2, 0.1]);
            std::mem::take(&mut scene.edges)
                .into_iter()
                .for_each(|[i, j]| scene.measure(i as usize, j as usize));
            let found = scene.optimum(&hold(&scene, &[2])).poses;
            let errors = scene.graph().standard_errors(&found, &[2]).unwrap().per_node.unwrap();
            assert_eq!(errors[2], [0.0; 2]);
            for ((pose, truth), error) in from_poses(&found).iter().zip(&truth).zip(errors) {
                let miss = pose - truth;
                actual[0] += miss.get(..d, ..d).squared_norm_l2() / 2.0;
                actual[1] += miss.col(d).squared_norm_l2();
                (0..2).for_each(|k| claimed[k] += error[k] * error[k]);
            }
        }
        (0..2).for_each(|k| {
            assert!(((actual[k] / claimed[k]).sqrt() - 1.0).abs() < 0.06, "{actual:?} {claimed:?}")
        });
    }
}
