//! Outliers that only the positions show.

use crate::scene::{Scene, inverse};

const NOISE: [f64; 2] = [0.003, 0.02];

fn scenes() -> impl Iterator<Item = (usize, u64)> {
    [2, 3].into_iter().flat_map(|d| (0..5).map(move |seed| (d, seed)))
}

/// Adds closures that put `size` poses from `i` on where those from `j` on are, with the right
/// rotations. Returns their indices.
fn confuse(scene: &mut Scene, [i, j]: [usize; 2], size: usize) -> Vec<usize> {
    let (d, first) = (scene.d, scene.edges.len());
    for k in 0..size {
        let mut moved = scene.truth[j + k].clone();
        (0..d)
            .for_each(|row| moved[(row, d)] += scene.truth[i][(row, d)] - scene.truth[j][(row, d)]);
        let measured = inverse(&scene.truth[i + k]) * moved * scene.random(scene.noise);
        scene.edges.push([i + k, j + k].map(|node| node as u32));
        scene.measured.push(measured);
    }
    (first..first + size).collect()
}

#[test]
fn closures_with_the_right_rotation_and_a_wrong_position_go_at_any_stated_scale() {
    for ((d, seed), stated) in
        scenes().zip([NOISE, [1.0, 1.0], [1e-5, 1.0], [1.0, 1e-3]].into_iter().cycle())
    {
        let mut scene = Scene::laps(d, [4, 100, 4], NOISE, seed);
        scene.stated = stated;
        let planted: Vec<_> =
            (0..20).flat_map(|k| confuse(&mut scene, [7 * k, 220 + 8 * k], 1)).collect();
        let found = scene.review(true);
        assert_eq!((found.converged(), found.rejected), (true, planted), "{d} {seed} {stated:?}");
    }
}

#[test]
fn false_closures_that_agree_with_each_other_go_together() {
    for (d, seed) in scenes() {
        let mut scene = Scene::laps(d, [3, 150, 10], NOISE, seed);
        let planted = confuse(&mut scene, [20, 220], 10);
        assert_eq!(scene.review(true).rejected, planted, "{d} {seed}");
    }
}

#[test]
fn a_false_group_between_nearby_poses_goes_or_is_doubted() {
    for ((d, seed), gap) in scenes().zip([11, 12, 14, 20, 45].into_iter().cycle()) {
        let mut scene = Scene::laps(d, [3, 50, 1 + seed as usize % 2 * 24], NOISE, seed);
        let (first, error) = (scene.edges.len(), scene.random([1.5, 1.0]));
        for i in 60..70 {
            scene.edges.push([i, i + gap].map(|node| node as u32));
            scene.measured.push(inverse(&scene.truth[i]) * &error * &scene.truth[i + gap]);
        }
        let found = scene.review(true);
        assert!(
            !found.converged() || found.rejected == Vec::from_iter(first..first + 10),
            "{d} {seed}: {:?}",
            found.rejected
        );
    }
}

#[test]
fn a_slip_in_the_odometry_goes_if_closures_place_it_and_is_doubted_if_not() {
    for (d, seed) in scenes() {
        let mut dense = Scene::laps(d, [4, 50, 1], NOISE, seed);
        dense.measured[70][(0, d)] += 3.0;
        let found = dense.review(true);
        assert_eq!((found.converged(), found.rejected), (true, vec![70]), "{d} {seed}");
        let mut thin = Scene::laps(d, [4, 50, 5], NOISE, seed);
        thin.measured[72][(0, d)] += 3.0;
        let found = thin.review(true);
        assert!(!found.converged(), "{d} {seed}: {:?}", found.rejected);
    }
}

#[test]
fn failed_registrations_among_ten_scans_go() {
    for (d, seed) in scenes() {
        let (mut scene, planted) = (Scene::scans(d, 10, [0.003, 0.003], seed), vec![3, 11, 26, 40]);
        for (&edge, size) in planted.iter().zip([[0.0, 1.0], [1.0, 1.0]].into_iter().cycle()) {
            scene.measured[edge] = scene.random(size) * &scene.measured[edge];
        }
        let found = scene.review(false);
        assert_eq!((found.converged(), found.rejected), (true, planted), "{d} {seed}");
    }
}

#[test]
fn noise_alone_seldom_costs_an_edge() {
    let shapes = [[2, 4, 2], [2, 10, 2], [2, 200, 40], [3, 60, 3]];
    let mut alarms = Vec::new();
    for (d, seed) in [2, 3].into_iter().flat_map(|d| (0..15).map(move |seed| (d, seed))) {
        // In the second, drift in the rotations is most of what a closure misses by.
        for noise in [NOISE, [0.01, 0.001]] {
            let laps = shapes.map(|shape| (Scene::laps(d, shape, noise, seed), true));
            let scans = [4, 6].map(|count| (Scene::scans(d, count, noise, seed), false));
            for (scene, has_odometry) in laps.into_iter().chain(scans) {
                let rejected = scene.review(has_odometry).rejected;
                alarms.extend((!rejected.is_empty()).then_some((
                    d,
                    seed,
                    scene.edges.len(),
                    rejected,
                )));
            }
        }
    }
    assert!(alarms.len() <= 3, "in 360 graphs: {alarms:?}");
}

#[test]
fn a_robot_that_stands_still_casts_no_doubt_on_its_closures() {
    for ((d, seed), (parked, quiet)) in
        scenes().zip([(3, 0.0), (30, 0.0), (10, 1e-4), (200, 1e-6)].into_iter().cycle())
    {
        let mut scene = Scene::laps(d, [2, 30, 3], [0.01, 0.01], seed);
        scene.noise = [quiet; 2];
        scene.truth.extend(vec![scene.truth[59].clone(); parked]);
        (60..60 + parked).for_each(|node| {
            (59.max(node - 3)..node).for_each(|earlier| scene.measure(earlier, node))
        });
        assert_eq!(scene.review(true).rejected, [0; 0], "{d} {seed}");
    }
}

#[test]
fn a_long_loop_may_sag_where_positions_are_precise() {
    for (d, seed) in scenes() {
        let mut scene = Scene::laps(d, [1, 30, 1], [0.05, 0.002], seed);
        (1..30).for_each(|node| scene.measure(node - 1, node));
        scene.measure(0, 29);
        assert_eq!(scene.review(true).rejected, [0; 0], "{d} {seed}");
    }
}

#[test]
fn edges_that_are_listed_both_ways_count_once() {
    for (d, seed) in scenes() {
        let mut scene = Scene::laps(d, [3, 100, 10], NOISE, seed);
        let (planted, count) = (confuse(&mut scene, [20, 170], 1)[0], scene.edges.len());
        for edge in 0..count {
            scene.edges.push([scene.edges[edge][1], scene.edges[edge][0]]);
            scene.measured.push(inverse(&scene.measured[edge]));
        }
        assert_eq!(scene.review(true).rejected, [planted, planted + count], "{d} {seed}");
    }
}
