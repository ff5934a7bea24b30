//! Phases and rotations with errors of chosen angles, built without the library's models.

use groupsynch::groups::{Phase, Rotation};
use groupsynch::linalg::block;
use groupsynch::models::Graph;
use groupsynch::prelude::*;
use groupsynch::rand::{RngExt, SeedableRng};
use groupsynch::{AnyGroup, Field};
use rand_xoshiro::Xoshiro256PlusPlus;

pub type Random = Xoshiro256PlusPlus;

pub fn u1() -> AnyGroup<c64> {
    AnyGroup::new(Phase)
}

pub fn so3() -> AnyGroup<f64> {
    AnyGroup::new(Rotation::new(3))
}

pub fn random_graph(nodes: usize, degree: usize) -> Graph {
    Graph::erdos_renyi(nodes, degree as f64 / (nodes - 1) as f64)
}

/// Each node joined to the next `overlap`.
pub fn sequence(nodes: u32, overlap: u32) -> Graph {
    let pairs = (0..nodes).flat_map(|i| (i + 1..nodes.min(i + 1 + overlap)).map(move |j| [i, j]));
    Graph::from_edges(nodes as usize, pairs.collect::<Vec<_>>())
}

pub fn normal(rng: &mut Random) -> f64 {
    f64::standard_normal(rng)
}

/// The element of d×d blocks that turns by so many `degrees` about a random axis.
pub fn turn<T: Field>(d: usize, degrees: f64, rng: &mut Random) -> Vec<T> {
    let axis = [(); 3].map(|()| normal(rng));
    let (sine, cosine) = degrees.to_radians().copysign(axis[0]).sin_cos();
    let [x, y, z] = axis.map(|part| part / block::norm_squared(&axis).sqrt());
    let rodrigues = |entry: usize| {
        cosine * f64::from(entry.is_multiple_of(4))
            + sine * [0.0, z, -y, -z, 0.0, x, y, -x, 0.0][entry]
            + (1.0 - cosine) * [x, y, z][entry % 3] * [x, y, z][entry / 3]
    };
    match d {
        1 => vec![T::from_parts(cosine, sine)],
        2 => [cosine, sine, -sine, cosine].map(|real| T::from_parts(real, 0.0)).to_vec(),
        _ => (0..9).map(|entry| T::from_parts(rodrigues(entry), 0.0)).collect(),
    }
}

/// `Z_i E Z_jᴴ`.
pub fn measure<G: CompactGroup>(
    truth: &Assignment<G>,
    [i, j]: [u32; 2],
    error: &[G::Scalar],
) -> Vec<G::Scalar> {
    let shape = [truth.group().dim(); 3];
    let (mut half, mut whole) = (error.to_vec(), error.to_vec());
    block::mul(shape, truth.block(i as usize), error, &mut half);
    block::mul_adjoint(shape, &half, truth.block(j as usize), &mut whole);
    whole
}

/// What is wrong with one edge.
#[derive(Clone, Copy)]
pub enum Flaw {
    /// Gaussian noise of so many degrees about each axis.
    Noise(f64),
    /// An error of so many degrees.
    Outlier(f64),
}

/// One degree of noise, or at this `rate` an error of 10 to 50 degrees.
pub fn moderate(rate: f64) -> impl Fn([u32; 2], &mut Random) -> Flaw + Copy {
    move |_, rng| match rng.random_bool(rate) {
        true => Flaw::Outlier(rng.random_range(10.0..50.0)),
        false => Flaw::Noise(1.0),
    }
}

pub struct Scene<T: Field> {
    pub truth: Assignment<AnyGroup<T>>,
    pub data: Measurements<AnyGroup<T>>,
    /// The same edges, each weighted by its true precision.
    pub oracle: Measurements<AnyGroup<T>>,
}

impl<T: Field> Scene<T> {
    pub fn new(
        group: &AnyGroup<T>,
        graph: &Graph,
        flaw: impl Fn([u32; 2], &mut Random) -> Flaw,
        seed: u64,
    ) -> Self {
        let (rng, edges) = (&mut Random::seed_from_u64(seed), graph.sample(seed).unwrap());
        let truth = Assignment::random(group.clone(), graph.nodes(), rng);
        let (mut blocks, mut weights) = (Vec::new(), Vec::new());
        for &ends in edges.iter() {
            let (degrees, weight) = match flaw(ends, rng) {
                Flaw::Outlier(degrees) => (degrees, 1e-9),
                Flaw::Noise(level) => {
                    let axes = (0..group.degrees_of_freedom()).map(|_| normal(rng));
                    (level * axes.fold(0.0, f64::hypot), level.powi(-2))
                }
            };
            blocks.extend(measure(&truth, ends, &turn(group.dim(), degrees, rng)));
            weights.push(weight);
        }
        let data = Measurements::new(group.clone(), graph.nodes(), edges, blocks).unwrap();
        Self { truth, oracle: data.with_weights(weights).unwrap(), data }
    }

    /// The data with each block multiplied by its edge's `amplitude`.
    pub fn amplified(&self, amplitude: impl Fn(usize) -> f64) -> Measurements<AnyGroup<T>> {
        let Self { data, .. } = self;
        let length = data.group().dim().pow(2);
        let entries = data.blocks().iter().enumerate();
        let blocks: Vec<T> =
            entries.map(|(place, &entry)| entry * amplitude(place / length)).collect();
        Measurements::new(data.group().clone(), data.nodes(), data.edges().clone(), blocks).unwrap()
    }
}
