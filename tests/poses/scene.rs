//! Simulated pose graphs, made with plain dense matrices.

use groupsynch::baselines::{Mle, RejectOutliers};
use groupsynch::faer::Mat;
use groupsynch::faer::linalg::solvers::DenseSolveCore;
use groupsynch::groups::Rotation;
use groupsynch::poses::{Held, Marks, PoseEstimate, PoseGraph, PoseStopping, Poses};
use groupsynch::{AnyGroup, Estimate, Estimator, Field, Measurements, Tuning};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

pub type Pose = Mat<f64>;

/// The motion with these coordinates of a turn, and then of a translation.
pub fn motion(d: usize, coordinates: &[f64]) -> Pose {
    let (turn, shift) = coordinates.split_at(coordinates.len() - d);
    let mut generator = Mat::<f64>::zeros(d + 1, d + 1);
    for (&angle, (i, j)) in turn.iter().zip([(1, 0), (0, 2), (2, 1)]) {
        (generator[(i, j)], generator[(j, i)]) = (angle, -angle);
    }
    let (mut pose, mut term) = (Mat::identity(d + 1, d + 1), Mat::identity(d + 1, d + 1));
    for order in 1..60 {
        term = &term * &generator / f64::from(order);
        pose += &term;
    }
    shift.iter().enumerate().for_each(|(k, &entry)| pose[(k, d)] = entry);
    pose
}

pub fn inverse(pose: &Pose) -> Pose {
    pose.partial_piv_lu().inverse()
}

pub fn to_poses(poses: &[Pose]) -> Poses {
    let size = poses[0].nrows();
    let entries =
        poses.iter().flat_map(|pose| (0..size * size).map(move |k| pose[(k / size, k % size)]));
    Poses::new(size - 1, entries.collect()).unwrap()
}

pub fn from_poses(poses: &Poses) -> Vec<Pose> {
    let size = poses.dim() + 1;
    (0..poses.len())
        .map(|node| Mat::from_fn(size, size, |i, j| poses.matrix(node)[i * size + j]))
        .collect()
}

pub struct Scene {
    pub d: usize,
    pub truth: Vec<Pose>,
    pub edges: Vec<[u32; 2]>,
    pub measured: Vec<Pose>,
    /// The noise in one coordinate of a turn and of a translation.
    pub noise: [f64; 2],
    /// What the weights claim that it is.
    pub stated: [f64; 2],
    pub tuning: Tuning,
    rng: Xoshiro256PlusPlus,
}

impl Scene {
    /// Laps of a circle with unit steps, and a closure to the lap before at every `stride`th pose.
    pub fn laps(d: usize, [laps, length, stride]: [usize; 3], noise: [f64; 2], seed: u64) -> Self {
        let mut scene = Self::empty(d, noise, seed);
        for node in 0..laps * length {
            let angle = std::f64::consts::TAU * node as f64 / length as f64;
            let mut pose = scene.random([1.0, 0.1]);
            pose[(0, d)] += angle.cos() * length as f64 / 6.0;
            pose[(1, d)] += angle.sin() * length as f64 / 6.0;
            scene.truth.push(pose);
        }
        (1..laps * length).for_each(|node| scene.measure(node - 1, node));
        (length..laps * length).step_by(stride).for_each(|node| scene.measure(node, node - length));
        scene
    }

    /// Scans in no order, each registered with every other.
    pub fn scans(d: usize, count: usize, noise: [f64; 2], seed: u64) -> Self {
        let mut scene = Self::empty(d, noise, seed);
        scene.truth = (0..count).map(|_| scene.random([1.0, 1.0])).collect();
        (0..count).for_each(|j| (0..j).for_each(|i| scene.measure(i, j)));
        scene
    }

    fn empty(d: usize, noise: [f64; 2], seed: u64) -> Self {
        let ((truth, edges, measured), rng) =
            (Default::default(), Xoshiro256PlusPlus::seed_from_u64(seed));
        Self { d, truth, edges, measured, noise, stated: noise, tuning: Tuning::default(), rng }
    }

    pub fn random(&mut self, [turn, shift]: [f64; 2]) -> Pose {
        let sizes = [vec![turn; 2 * self.d - 3], vec![shift; self.d]].concat();
        motion(
            self.d,
            &Vec::from_iter(sizes.iter().map(|size| size * f64::standard_normal(&mut self.rng))),
        )
    }

    pub fn measure(&mut self, i: usize, j: usize) {
        let noise = self.random(self.noise);
        self.edges.push([i as u32, j as u32]);
        self.measured.push(inverse(&self.truth[i]) * &self.truth[j] * noise);
    }

    /// `κ` and `τ`.
    pub fn weights(&self) -> [f64; 2] {
        [0.5 / self.stated[0].powi(2), self.stated[1].powi(-2)]
    }

    pub fn graph(&self) -> PoseGraph {
        let (d, [kappa, tau]) =
            (self.d, self.weights().map(|weight| vec![weight; self.edges.len()]));
        let blocks = self.measured.iter().flat_map(|x| (0..d * d).map(move |k| x[(k / d, k % d)]));
        let translations = self.measured.iter().flat_map(|x| (0..d).map(move |k| x[(k, d)]));
        let group = AnyGroup::new(Rotation::new(d));
        let rotations =
            Measurements::new(group, self.truth.len(), self.edges.clone(), Vec::from_iter(blocks));
        let rotations = rotations.unwrap().with_weights(kappa).unwrap().with_tuning(self.tuning);
        PoseGraph::new(rotations, Vec::from_iter(translations).into(), Some(tau.into())).unwrap()
    }

    pub fn optimum(&self, held: &Held) -> PoseEstimate {
        let graph = self.graph();
        let rotations = Mle::new().estimate(graph.rotations()).unwrap().assignment;
        graph.optimise(&rotations, held, PoseStopping::default(), None).unwrap()
    }

    pub fn review(&self, has_odometry: bool) -> Estimate<AnyGroup<f64>> {
        let odometry: Vec<bool> =
            self.edges.iter().map(|&[i, j]| has_odometry && i.abs_diff(j) == 1).collect();
        let robust = RejectOutliers::auto(Mle::new()).odometry(odometry.clone());
        let marks = Marks { certain: None, odometry: Some(&odometry) };
        self.graph().without_outliers(marks, &|data| robust.estimate(data), None).unwrap()
    }
}
