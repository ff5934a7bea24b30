//! Common lines of simulated images.

use std::f64::consts::TAU;

use groupsynch::baselines::{Mle, RejectOutliers};
use groupsynch::faer::Mat;
use groupsynch::spectral::Spectral;
use groupsynch::{Assignment, Estimate, Estimator, Status};
use rand::RngExt;
use synch_geometry::mirrored;
use synch_inference::{Reference, standard_errors, unpinned_nodes};

use crate::support::*;

/// Each of the lines on these `edges` is wrong with its own chance. The `truth` is `Z = Rᵀ`.
fn lines(
    truth: &Rotations,
    edges: &[[u32; 2]],
    sigma: f64,
    wrong: impl Fn([u32; 2]) -> f64,
    rng: &mut Rng,
) -> Data {
    let block = |&ends: &[u32; 2]| {
        let [a, b] = ends.map(|node| truth.matrix(node as usize));
        let line = Mat::from_fn(3, 1, |k, _| {
            a[(2, (k + 1) % 3)] * b[(2, (k + 2) % 3)] - a[(2, (k + 2) % 3)] * b[(2, (k + 1) % 3)]
        });
        let is_wrong = rng.random_bool(wrong(ends));
        let [u, v] = [a * &line, b * &line].map(|c| {
            let angle = if is_wrong {
                TAU * rng.random::<f64>()
            } else {
                c[(1, 0)].atan2(c[(0, 0)]) + sigma * normal(rng)
            };
            [angle.cos(), angle.sin(), 0.0]
        });
        Mat::from_fn(3, 3, |i, j| u[i] * v[j])
    };
    measurements(truth.len(), edges, &Vec::from_iter(edges.iter().map(block)))
}

fn scene(images: u32, sigma: f64, wrong: impl Fn([u32; 2]) -> f64, seed: u64) -> (Rotations, Data) {
    let rng = &mut seeded(seed);
    let truth = Assignment::random(so3(), images as usize, rng);
    let data = lines(&truth, &Vec::from_iter(pairs(0..images)), sigma, wrong, rng);
    (truth, data)
}

fn solve(data: &Data) -> Estimate<groupsynch::AnyGroup<f64>> {
    RejectOutliers::auto(Mle::new()).estimate(data).unwrap()
}

fn nearer_image(found: &Rotations, truth: &Rotations) -> Rotations {
    std::cmp::min_by(found.clone(), mirrored(found), |a, b| {
        degrees_apart(a, truth).total_cmp(&degrees_apart(b, truth))
    })
}

fn error(found: &Rotations, truth: &Rotations) -> f64 {
    degrees_apart(&nearer_image(found, truth), truth)
}

#[test]
fn exact_lines_are_recovered_exactly_among_wrong_ones_too() {
    for (seed, (images, wrong)) in
        (0..).zip([(3, 0.0), (4, 0.0), (6, 0.0), (12, 0.0), (40, 0.0), (40, 0.4)].repeat(3))
    {
        let (truth, data) = scene(images, 0.0, |_| wrong, seed);
        let found = solve(&data);
        assert!(found.converged() && found.unsupported.is_empty(), "{images} {seed}");
        assert!(
            error(&found.assignment, &truth) < 1e-3,
            "{images} {seed}: {}",
            error(&found.assignment, &truth)
        );
        assert_eq!(found.rejected.is_empty(), wrong == 0.0);
    }
}

#[test]
fn mostly_wrong_lines_cost_little_against_knowing_which() {
    for seed in 0..4 {
        let (truth, data) = scene(100, 0.03, |_| 0.65, seed);
        let far = data
            .excesses(&truth)
            .unwrap()
            .into_iter()
            .enumerate()
            .filter(|&(_, excess)| excess > 0.15 * 0.15);
        let inliers = data.without_edges(&Vec::from_iter(far.map(|(edge, _)| edge))).unwrap();
        let (found, oracle) = (solve(&data), Mle::new().estimate(&inliers).unwrap());
        assert!(found.converged() && found.unsupported.is_empty(), "{seed}");
        assert!(
            error(&found.assignment, &truth) < 1.4 * error(&oracle.assignment, &truth),
            "{seed}"
        );
    }
}

#[test]
fn lines_that_are_too_often_wrong_are_not_trusted() {
    for (seed, (images, wrong)) in (0..).zip(
        [(100, 1.0), (100, 0.87), (100, 0.8), (30, 1.0), (30, 0.7), (15, 1.0), (8, 1.0)].repeat(2),
    ) {
        let (truth, data) = scene(images, 0.03, |_| wrong, seed);
        let found = solve(&data);
        let is_doubted = found.status == Status::Unsettled || !found.unsupported.is_empty();
        assert!(is_doubted || error(&found.assignment, &truth) < 5.0, "{images} {wrong} {seed}");
    }
}

#[test]
fn an_image_of_junk_is_named() {
    for seed in 0..4 {
        let (_, data) = scene(60, 0.03, |ends| if ends.contains(&7) { 1.0 } else { 0.2 }, seed);
        assert_eq!(solve(&data).unsupported, [7]);
    }
}

#[test]
fn the_spectral_estimate_of_clean_lines_converges() {
    let (truth, data) = scene(200, 0.0, |_| 0.0, 1);
    for method in [Spectral::new(), Spectral::plain()] {
        let found = method.estimate(&data).unwrap();
        assert!(found.converged() && error(&found.assignment, &truth) < 6.0);
    }
}

#[test]
fn an_image_or_a_set_that_hangs_on_one_line_is_free_to_turn() {
    let rng = &mut seeded(2);
    let truth = Assignment::random(so3(), 170, rng);
    let hanging = [[3, 150], [4, 169]];
    let tied = [[9, 160], [20, 155], [5, 169]];
    for (links, free) in
        [(hanging.to_vec(), Vec::from_iter(150..170)), ([&hanging[..], &tied].concat(), Vec::new())]
    {
        let edges: Vec<_> = pairs(0..150).chain(pairs(150..169)).chain(links).collect();
        assert_eq!(
            unpinned_nodes(&lines(&truth, &edges, 0.02, |_| 0.0, rng), &truth).unwrap(),
            free
        );
    }
}

#[test]
fn standard_errors_are_those_of_repeated_trials() {
    let (rng, edges) = (&mut seeded(3), Vec::from_iter(pairs(0..20)));
    let (truth, mut sums) = (Assignment::random(so3(), 20, rng), [0.0; 2]);
    for _ in 0..100 {
        let data = lines(&truth, &edges, 0.02, |_| 0.0, rng);
        let found = nearer_image(&solve(&data).assignment, &truth);
        let errors =
            standard_errors(&data, &found, Reference::FirstNode).unwrap().per_node.unwrap();
        sums = [
            sums[0] + squared_errors(&found, &truth),
            sums[1] + errors.iter().map(|error| error * error).sum::<f64>(),
        ];
    }
    // A line's noise lies in its two images' planes, and so is not alike in both its directions.
    assert!(((sums[0] / sums[1]).sqrt() - 1.0).abs() < 0.25, "{sums:?}");
}
