//! What a group declares of itself, and what follows from what it is.

use std::assert_matches;
use std::f64::consts::TAU;

use groupsynch::groups::{Cyclic, Permutation, Rotation, Unitary};
use groupsynch::linalg::{block, dense};
use groupsynch::models::Model;
use groupsynch::prelude::*;
use groupsynch::rand::Rng;
use groupsynch::testing::{Law, check_laws};
use groupsynch::{Error, Structure};

/// A group that says what it is told to, and always samples the identity if it is `stuck`.
#[derive(Clone)]
struct Declared<G: CompactGroup> {
    group: G,
    structure: Option<Structure<G::Scalar>>,
    stuck: bool,
}

impl<G: CompactGroup> CompactGroup for Declared<G> {
    type Scalar = G::Scalar;
    type Element = G::Element;

    fn dim(&self) -> usize {
        self.group.dim()
    }

    fn embed(&self, element: &G::Element, out: MatMut<'_, G::Scalar>) {
        self.group.embed(element, out);
    }

    fn project(&self, block: MatRef<'_, G::Scalar>) -> G::Element {
        self.group.project(block)
    }

    fn sample(&self, rng: &mut dyn Rng) -> G::Element {
        if self.stuck { self.identity() } else { self.group.sample(rng) }
    }

    fn structure(&self) -> Option<Structure<G::Scalar>> {
        self.structure.clone()
    }
}

fn declared<G: CompactGroup>(group: G, structure: Structure<G::Scalar>) -> Declared<G> {
    Declared { group, structure: Some(structure), stuck: false }
}

#[test]
fn a_wrong_structure_breaks_its_law() {
    let axes = || vec![vec![1.0, 0.0], vec![0.0, 1.0]];
    let broken = [
        check_laws(&declared(Rotation::new(3), Structure::Unitary)),
        check_laws(&declared(Rotation::new(3), Structure::Product(vec![1, 2]))),
        check_laws(&declared(Permutation::new(3), Structure::Irreducible)),
        check_laws(&declared(Permutation::new(2), Structure::Subspaces(axes()))),
        check_laws(&declared(Permutation::new(2), Structure::Subspaces(vec![vec![1.0; 2]; 2]))),
        check_laws(&declared(Cyclic::new(5), Structure::Unitary)),
    ];
    for (case, result) in broken.into_iter().enumerate() {
        assert_eq!(result.unwrap_err().laws()[0], Law::Structure, "case {case}");
    }
}

#[test]
fn a_structure_of_the_wrong_shape_is_an_error() {
    let shapes = [
        Structure::Rotations,
        Structure::Product(vec![0, 2]),
        Structure::Product(vec![usize::MAX, 3]),
        Structure::Subspaces(vec![vec![c64::ONE; 3], vec![c64::ONE]]),
        Structure::Subspaces(Vec::new()),
    ];
    for structure in shapes {
        let model = Model::paper(declared(Unitary::new(2), structure), 5, 1.0, 0.1);
        assert_matches!(model.sample(0), Err(Error::InvalidParameter { .. }));
    }
}

#[test]
fn a_declared_structure_gives_the_estimate_of_a_probed_one() {
    let instance = Model::paper(Permutation::new(4), 60, 0.2, 0.8).sample(3).unwrap();
    let data = &instance.measurements;
    let silent = Declared { group: Permutation::new(4), structure: None, stuck: false };
    let probed =
        Measurements::new(silent, 60, data.edges().clone(), data.blocks().clone()).unwrap();
    let search = Spectral::new().tolerance(1e-9);
    let costs = [search.estimate(data).unwrap().cost, search.estimate(&probed).unwrap().cost];
    assert!((costs[0] / costs[1] - 1.0).abs() < 1e-12, "{costs:?}");
}

#[test]
fn a_groups_own_sampler_draws_the_truth() {
    let stuck = Declared { group: Rotation::new(3), structure: None, stuck: true };
    let truth = Model::paper(stuck, 10, 1.0, 0.1).sample(0).unwrap().truth;
    assert!(block::distance_squared(truth.blocks(), &block::identities(3, 10)) < 1e-25);
}

/// The maximum of a smooth function of an angle: a coarse scan, then bisection on its `slope`.
fn best_angle(value: impl Fn(f64) -> f64, slope: impl Fn(f64) -> f64) -> f64 {
    let step = TAU / 64.0;
    let near = (0..64)
        .map(|k| f64::from(k) * step)
        .max_by(|&a, &b| value(a).total_cmp(&value(b)))
        .unwrap();
    let mut ends = [near - step, near + step];
    for _ in 0..55 {
        let middle = ends[0].midpoint(ends[1]);
        ends[usize::from(slope(middle) < 0.0)] = middle;
    }
    ends[0]
}

/// `diag(z, z²)`.
#[derive(Clone)]
struct Harmonics;

impl CompactGroup for Harmonics {
    type Scalar = c64;
    type Element = c64;

    fn dim(&self) -> usize {
        2
    }

    fn embed(&self, &z: &c64, mut out: MatMut<'_, c64>) {
        [out[(0, 0)], out[(1, 1)]] = [z, z * z];
    }

    fn project(&self, block: MatRef<'_, c64>) -> c64 {
        let terms = |t: f64| [block[(0, 0)] * c64::cis(-t), block[(1, 1)] * c64::cis(-2.0 * t)];
        c64::cis(best_angle(
            |t| terms(t)[0].re + terms(t)[1].re,
            |t| terms(t)[0].im + 2.0 * terms(t)[1].im,
        ))
    }
}

/// SU(3), with a projection that is exact for the blocks of a quiet problem.
#[derive(Clone)]
struct SpecialUnitary3;

impl CompactGroup for SpecialUnitary3 {
    type Scalar = c64;
    type Element = Vec<c64>;

    fn dim(&self) -> usize {
        3
    }

    fn embed(&self, entries: &Vec<c64>, mut out: MatMut<'_, c64>) {
        (0..9).for_each(|k| out[(k / 3, k % 3)] = entries[k]);
    }

    /// `U·diag(exp(iθ))·Vᴴ`, where the angles undo the determinant and `σ_k·sin θ_k` is the same for all.
    fn project(&self, given: MatRef<'_, c64>) -> Vec<c64> {
        let dense::Svd { mut left, values, right } =
            dense::svd(3, 3, &block::from_matrix(given)).unwrap();
        let total = (block::determinant(3, &right) / block::determinant(3, &left)).arg();
        let angles = |last: f64| {
            let [first, second] = [0, 1].map(|k| (values[2] / values[k] * last.sin()).asin());
            [first, second, last]
        };
        let mut ends = [0.0, total];
        for _ in 0..60 {
            let middle = ends[0].midpoint(ends[1]);
            ends[usize::from(angles(middle).iter().sum::<f64>().abs() > total.abs())] = middle;
        }
        let angles = angles(ends[0]);
        left.iter_mut().enumerate().for_each(|(k, entry)| *entry *= c64::cis(angles[k % 3]));
        let mut nearest = vec![c64::ZERO; 9];
        block::mul_adjoint([3; 3], &left, &right, &mut nearest);
        nearest
    }
}

#[test]
fn a_group_is_certified_only_if_it_holds_every_unitary_matrix_of_its_span() {
    fn certified<G: CompactGroup>(group: G) -> [bool; 3] {
        [1e-4, 1e-2, 0.1].map(|noise_level| {
            let instance = Model::paper(group.clone(), 12, 1.0, noise_level).sample(1).unwrap();
            let estimate = Mle::new().estimate(&instance.measurements).unwrap();
            assert!(estimate.cost < instance.measurements.cost(&instance.truth).unwrap());
            estimate.certified().unwrap()
        })
    }
    assert_eq!([certified(Harmonics), certified(SpecialUnitary3)], [[false; 3]; 2]);
    assert_eq!(certified(groupsynch::groups::SpecialUnitary2), [true; 3]);
    assert_eq!(certified(Unitary::new(3)), [true; 3]);
}
