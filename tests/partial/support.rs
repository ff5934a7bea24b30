//! Rotations as plain dense matrices.

use groupsynch::faer::Mat;
use groupsynch::groups::Rotation;
use groupsynch::linalg::block;
use groupsynch::{AnyGroup, Assignment, Field, Measurements};
use rand::SeedableRng;
pub use rand_xoshiro::Xoshiro256PlusPlus as Rng;

pub type Rotations = Assignment<AnyGroup<f64>>;
pub type Data = Measurements<AnyGroup<f64>>;

pub fn so3() -> AnyGroup<f64> {
    AnyGroup::new(Rotation::new(3))
}

pub fn seeded(seed: u64) -> Rng {
    Rng::seed_from_u64(seed)
}

pub fn normal(rng: &mut Rng) -> f64 {
    f64::standard_normal(rng)
}

/// By Rodrigues's formula.
pub fn exp([x, y, z]: [f64; 3]) -> Mat<f64> {
    let (across, angle) = (
        block::view(3, &[0.0, -z, y, z, 0.0, -x, -y, x, 0.0]).to_owned(),
        x.hypot(y).hypot(z).max(1e-100),
    );
    Mat::<f64>::identity(3, 3)
        + &across * (angle.sin() / angle)
        + &across * &across * ((1.0 - angle.cos()) / (angle * angle))
}

pub fn measurements(nodes: usize, edges: &[[u32; 2]], blocks: &[Mat<f64>]) -> Data {
    let entries: Vec<f64> =
        blocks.iter().flat_map(|matrix| block::from_matrix(matrix.as_ref())).collect();
    Measurements::new(so3(), nodes, edges.to_vec(), entries).unwrap()
}

pub fn pairs(nodes: std::ops::Range<u32>) -> impl Iterator<Item = [u32; 2]> {
    nodes.clone().flat_map(move |j| (nodes.start..j).map(move |i| [i, j]))
}

/// The root mean square of the angles between two sets, after the best alignment.
pub fn degrees_apart(found: &Rotations, truth: &Rotations) -> f64 {
    (found.loss(truth).unwrap() / 2.0).sqrt().to_degrees()
}

/// The squared distances of `found` from the `truth`, both taken relative to their first node.
pub fn squared_errors(found: &Rotations, truth: &Rotations) -> f64 {
    block::distance_squared(
        found.with_first_at_identity().blocks(),
        truth.with_first_at_identity().blocks(),
    )
}
