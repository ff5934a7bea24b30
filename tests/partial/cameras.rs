//! Information matrices, gravity and rigs.

use groupsynch::baselines::{Mle, RejectOutliers};
use groupsynch::faer::Mat;
use groupsynch::linalg::block;
use groupsynch::{Assignment, Estimator};
use rand::RngExt;
use synch_geometry::{Averaged, CameraRequest, Cameras, Gravity, Rigs};

use crate::support::*;

const DOWN: [f64; 3] = [0.0, 0.0, -1.0];

fn solve(cameras: &Cameras, data: &Data) -> Averaged {
    let request = CameraRequest {
        first: &|data, _, _| RejectOutliers::auto(Mle::new()).estimate(data),
        method: None,
        anchors: None,
        start: None,
        judges_outliers: true,
        certain: None,
        keeps_rejections: false,
        errors: true,
        observer: None,
    };
    cameras.solve(data, request).unwrap()
}

/// Cameras in a sequence, each paired with the next five.
struct Scene {
    truth: Rotations,
    edges: Vec<[u32; 2]>,
    /// For each edge, the axes along which its noise has the sizes `sigmas`.
    axes: Rotations,
    sigmas: [f64; 3],
    errors: Vec<[f64; 3]>,
}

impl Scene {
    fn new(nodes: u32, sigmas: [f64; 3], rng: &mut Rng) -> Self {
        let edges: Vec<_> = pairs(0..nodes).filter(|[i, j]| j - i <= 5).collect();
        let [truth, axes] =
            [nodes as usize, edges.len()].map(|count| Assignment::random(so3(), count, rng));
        let errors = edges.iter().map(|_| sigmas.map(|sigma| sigma * normal(rng))).collect();
        Self { truth, edges, axes, sigmas, errors }
    }

    fn data(&self) -> Data {
        let block = |(edge, ends): (usize, &[u32; 2])| {
            let ([a, b], axes) =
                (ends.map(|node| self.truth.matrix(node as usize)), self.axes.matrix(edge));
            a * b.transpose() * axes * exp(self.errors[edge]) * axes.transpose()
        };
        measurements(
            self.truth.len(),
            &self.edges,
            &Vec::from_iter(self.edges.iter().enumerate().map(block)),
        )
    }

    fn with_information(&self) -> Cameras {
        let diagonal = Mat::from_fn(3, 3, |i, j| f64::from(i == j) / self.sigmas[i].powi(2));
        let matrix = |edge| {
            block::from_matrix(
                (self.axes.matrix(edge) * &diagonal * self.axes.matrix(edge).transpose()).as_ref(),
            )
        };
        Cameras {
            information: Some(Vec::from_iter((0..self.edges.len()).flat_map(matrix)).into()),
            ..Cameras::default()
        }
    }

    fn gravity(&self, sigma: f64, rng: &mut Rng) -> Gravity {
        let reading = |node| {
            let turned = exp([(); 3].map(|()| sigma * normal(rng))) * self.truth.matrix(node);
            [0, 1, 2].map(|k| -9.8 * turned[(k, 2)])
        };
        let nodes = Vec::from_iter(0..self.truth.len());
        Gravity {
            directions: nodes.iter().copied().map(reading).collect(),
            nodes,
            sigmas: None,
            down: DOWN,
        }
    }
}

#[test]
fn multiples_of_the_identity_give_the_scalar_optimum_and_its_certificate() {
    let rng = &mut seeded(1);
    let scene = Scene::new(30, [0.02; 3], rng);
    let weights: Vec<f64> = scene.edges.iter().map(|_| rng.random_range(0.5..2.0)).collect();
    let matrices =
        weights.iter().flat_map(|&weight| (0..9).map(move |k| weight * f64::from(k % 4 == 0)));
    let found = solve(
        &Cameras { information: Some(Vec::from_iter(matrices).into()), ..Cameras::default() },
        &scene.data(),
    )
    .estimate;
    let scalar = Mle::new().estimate(&scene.data().with_weights(weights).unwrap()).unwrap();
    assert!(found.certified() == Some(true) && found.rejected.is_empty());
    assert!(
        (found.cost / scalar.cost - 1.0).abs() < 1e-9
            && found.assignment.loss(&scalar.assignment).unwrap() < 1e-14
    );
}

#[test]
fn information_lowers_the_error_to_what_the_standard_errors_claim() {
    let (rng, mut sums) = (&mut seeded(2), [0.0; 3]);
    for _ in 0..150 {
        let scene = Scene::new(15, [0.002, 0.01, 0.05], rng);
        let found = solve(&scene.with_information(), &scene.data());
        assert!(found.estimate.converged());
        sums[0] += squared_errors(&found.estimate.assignment, &scene.truth);
        sums[1] +=
            found.errors.unwrap().per_node.unwrap().iter().map(|error| error * error).sum::<f64>();
        sums[2] +=
            squared_errors(&Mle::new().estimate(&scene.data()).unwrap().assignment, &scene.truth);
    }
    assert!(((sums[0] / sums[1]).sqrt() - 1.0).abs() < 0.1 && sums[0] < 0.1 * sums[2], "{sums:?}");
}

#[test]
fn an_edge_is_judged_by_its_own_information() {
    for seed in 0..5 {
        let mut scene = Scene::new(40, [0.002, 0.002, 0.1], &mut seeded(seed));
        (scene.errors[20], scene.errors[60], scene.errors[90]) =
            ([0.0, 0.0, 0.35], [0.07, 0.0, 0.0], [1.0, 2.0, 0.0]);
        assert_eq!(
            solve(&scene.with_information(), &scene.data()).estimate.rejected,
            [60, 90],
            "{seed}"
        );
    }
}

#[test]
fn a_camera_that_no_edge_knows_about_one_axis_is_named() {
    let mut scene = Scene::new(20, [0.01; 3], &mut seeded(3));
    scene.edges.retain(|&[i, j]| j < 19 || i == 18);
    let mut matrices = scene.with_information().information.unwrap().to_vec();
    *matrices.last_chunk_mut().unwrap() = [1e4, 0.0, 0.0, 0.0, 1e4, 0.0, 0.0, 0.0, 0.0];
    let found =
        solve(&Cameras { information: Some(matrices.into()), ..Cameras::default() }, &scene.data());
    assert_eq!(found.estimate.unsupported, [19]);
    assert!(found.errors.unwrap().per_node.unwrap()[19] > 1.0);
}

#[test]
fn gravity_holds_the_tilt_and_wrong_readings_do_no_harm() {
    for (seed, sigma) in (0..).zip([0.001, 0.02].repeat(3)) {
        let rng = &mut seeded(seed);
        let scene = Scene::new(200, [0.02; 3], rng);
        let mut gravity = scene.gravity(sigma, rng);
        let wrong = vec![0, 50, 51, 120];
        wrong.iter().for_each(|&node| gravity.directions[node].rotate_left(1));
        gravity.sigmas = (seed >= 4).then(|| vec![sigma; 200]);
        let found = solve(&Cameras { gravity: Some(gravity), ..Cameras::default() }, &scene.data());
        assert!(found.estimate.converged() && found.estimate.unsupported.is_empty());
        assert_eq!(found.rejected_readings, wrong);
        let tilt = |node| {
            (found.estimate.assignment.matrix(node).col(2) - scene.truth.matrix(node).col(2))
                .squared_norm_l2()
        };
        let per_axis = ((0..200).map(tilt).sum::<f64>() / 400.0).sqrt();
        assert!(per_axis < if sigma < 0.01 { 0.003 } else { 0.008 }, "{seed}: {per_axis}");
        assert!(
            found.gravity_noise.is_none_or(|noise| (noise - sigma).abs() < 0.004),
            "{:?}",
            found.gravity_noise
        );
    }
}

#[test]
fn cameras_of_a_rig_keep_their_mounts_and_share_their_edges() {
    let rng = &mut seeded(4);
    let (mut scene, mounts) = (Scene::new(80, [0.02; 3], rng), Assignment::random(so3(), 4, rng));
    let camera = |node: usize| {
        block::from_matrix((mounts.matrix(node % 4) * scene.truth.matrix(node / 4)).as_ref())
    };
    scene.truth = Assignment::from_blocks(so3(), (0..80).flat_map(camera).collect()).unwrap();
    let rigs = Rigs {
        frames: (0..80).map(|node| node / 4).collect(),
        sensor_from_rig: mounts.blocks().repeat(20),
    };
    let found = solve(&Cameras { rigs: Some(rigs), ..Cameras::default() }, &scene.data())
        .estimate
        .assignment;
    for node in 0..80 {
        let ratio = found.matrix(node) * found.matrix(node / 4 * 4).transpose();
        assert!(
            (ratio - mounts.matrix(node % 4) * mounts.matrix(0).transpose()).norm_max() < 1e-12
        );
    }
    assert!(degrees_apart(&found, &scene.truth) < 2.0);
}
