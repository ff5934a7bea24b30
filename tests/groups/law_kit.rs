//! The kit names the right law for each of many wrong implementations of SO(3).

use groupsynch::groups::{Orthogonal, Rotation};
use groupsynch::prelude::*;
use groupsynch::rand::{Rng, RngExt};
use groupsynch::testing::{Law, check_laws};

const SO3: Rotation = Rotation::new(3);

type Matrix = Mat<f64>;

/// SO(3) with every method replaceable.
#[derive(Clone)]
struct Faulty {
    dim: usize,
    embed: fn(&Matrix) -> Matrix,
    project: fn(MatRef<'_, f64>) -> Matrix,
    identity: fn() -> Matrix,
    compose: fn(&Matrix, &Matrix) -> Matrix,
    inverse: fn(&Matrix) -> Matrix,
    sample: fn(&mut dyn Rng) -> Matrix,
    round: Option<fn(&mut [f64])>,
    algebra: fn(Vec<f64>) -> Vec<f64>,
}

const SOUND: Faulty = Faulty {
    dim: 3,
    embed: Matrix::clone,
    project: nearest_rotation,
    identity: || SO3.identity(),
    compose: |a, b| SO3.compose(a, b),
    inverse: |a| SO3.inverse(a),
    sample: |rng| SO3.sample(rng),
    round: None,
    algebra: |basis| basis,
};

impl CompactGroup for Faulty {
    type Scalar = f64;
    type Element = Matrix;

    fn dim(&self) -> usize {
        self.dim
    }
    fn embed(&self, element: &Matrix, mut out: MatMut<'_, f64>) {
        out.copy_from((self.embed)(element));
    }
    fn project(&self, block: MatRef<'_, f64>) -> Matrix {
        (self.project)(block)
    }
    fn identity(&self) -> Matrix {
        (self.identity)()
    }
    fn compose(&self, a: &Matrix, b: &Matrix) -> Matrix {
        (self.compose)(a, b)
    }
    fn inverse(&self, element: &Matrix) -> Matrix {
        (self.inverse)(element)
    }
    fn sample(&self, rng: &mut dyn Rng) -> Matrix {
        (self.sample)(rng)
    }
    fn round(&self, blocks: &mut [f64]) {
        if let Some(round) = self.round {
            return round(blocks);
        }
        for block in blocks.as_chunks_mut::<9>().0 {
            let element = self.project(MatRef::from_row_major_slice(block, 3, 3));
            block.copy_from_slice(&self.to_block(&element));
        }
    }
    fn lie_algebra(&self) -> Vec<f64> {
        (self.algebra)(SO3.lie_algebra())
    }
}

fn broken(group: Faulty) -> Vec<Law> {
    check_laws(&group).map_or_else(|broken| broken.laws(), |()| Vec::new())
}

fn map(matrix: MatRef<'_, f64>, change: impl Fn(f64) -> f64) -> Matrix {
    Mat::from_fn(3, 3, |row, column| change(matrix[(row, column)]))
}

fn turn(axis: usize, angle: f64) -> Matrix {
    let (i, j) = ((axis + 1) % 3, (axis + 2) % 3);
    let mut matrix = SO3.identity();
    (matrix[(i, i)], matrix[(i, j)]) = (angle.cos(), -angle.sin());
    (matrix[(j, i)], matrix[(j, j)]) = (angle.sin(), angle.cos());
    matrix
}

#[test]
fn the_sound_implementation_passes() {
    check_laws(&SOUND).unwrap();
}

#[test]
fn a_projection_that_returns_reflections_leaves_the_group() {
    assert_eq!(broken(Faulty { project: polar_factor, ..SOUND })[0], Law::Membership);
}

#[test]
fn negating_a_reflection_is_valid_but_not_nearest() {
    let project = |block: MatRef<'_, f64>| {
        let factor = polar_factor(block);
        let sign = groupsynch::linalg::block::determinant(3, &SO3.to_block(&factor)).signum();
        map(factor.as_ref(), |entry| entry * sign)
    };
    assert_eq!(broken(Faulty { project, ..SOUND }), [Law::Nearest]);
}

#[test]
fn a_projection_that_favours_one_column_is_neither_nearest_nor_equivariant() {
    let project = |block: MatRef<'_, f64>| {
        nearest_rotation(Mat::from_fn(3, 3, |i, j| block[(i, j)] * [1.01, 1.0, 1.0][j]).as_ref())
    };
    assert_eq!(broken(Faulty { project, ..SOUND }), [Law::Nearest, Law::Equivariant]);
}

#[test]
fn nan_at_zero_is_caught() {
    let project = |block: MatRef<'_, f64>| match block.norm_max() {
        0.0 => map(block, |_| f64::NAN),
        _ => nearest_rotation(block),
    };
    assert_eq!(broken(Faulty { project, ..SOUND }), [Law::SingularBlocks]);
}

#[test]
fn a_panic_at_zero_is_reported_with_its_message() {
    let project = |block: MatRef<'_, f64>| {
        assert!(block.norm_max() > 0.0, "nothing to project");
        nearest_rotation(block)
    };
    let first = &check_laws(&Faulty { project, ..SOUND }).unwrap_err().violations[0];
    assert_eq!(first.law, Law::SingularBlocks);
    assert_eq!(first.counterexample, "a method panicked: nothing to project");
}

#[test]
fn an_absolute_tolerance_fails_on_tiny_blocks() {
    let project = |block: MatRef<'_, f64>| match block.norm_max() < 1e-10 {
        true => SO3.identity(),
        false => nearest_rotation(block),
    };
    assert_eq!(broken(Faulty { project, ..SOUND }), [Law::AnyScale]);
}

#[test]
fn a_transposed_projection_does_not_return_elements() {
    let project = |block: MatRef<'_, f64>| nearest_rotation(block.transpose());
    assert!(broken(Faulty { project, ..SOUND }).contains(&Law::Idempotent));
}

#[test]
fn a_scaled_embedding_is_not_unitary() {
    let embed = |element: &Matrix| map(element.as_ref(), |entry| entry * 1.001);
    assert_eq!(broken(Faulty { embed, ..SOUND })[0], Law::Unitary);
}

#[test]
fn wrong_group_operations_are_told_apart() {
    assert_eq!(broken(Faulty { identity: || turn(0, 0.1), ..SOUND }), [Law::Identity]);
    assert_eq!(broken(Faulty { compose: |a, b| SO3.compose(b, a), ..SOUND }), [Law::Product]);
    assert_eq!(broken(Faulty { inverse: Matrix::clone, ..SOUND }), [Law::Inverse]);
    assert_eq!(broken(Faulty { dim: 0, ..SOUND }), [Law::Size]);
}

#[test]
fn uniform_euler_angles_are_not_uniform_rotations() {
    let sample = |rng: &mut dyn Rng| {
        let [a, b, c] =
            [2, 1, 0].map(|axis| turn(axis, rng.random::<f64>() * std::f64::consts::TAU));
        SO3.compose(&a, &SO3.compose(&b, &c))
    };
    assert_eq!(broken(Faulty { sample, ..SOUND }), [Law::UniformSamples]);
}

#[test]
fn a_batch_rounding_that_disagrees_is_caught() {
    let round = Some((|blocks| Orthogonal::new(3).round(blocks)) as fn(&mut [f64]));
    assert_eq!(broken(Faulty { round, ..SOUND })[0], Law::Round);
}

#[test]
fn wrong_lie_algebras_are_told_apart() {
    let unnormalised = |basis: Vec<f64>| basis.iter().map(|entry| entry * 2f64.sqrt()).collect();
    let symmetric = |basis: Vec<f64>| basis.iter().map(|entry| entry.abs()).collect();
    let short = |basis: Vec<f64>| basis[9..].to_vec();
    assert_eq!(broken(Faulty { algebra: unnormalised, ..SOUND })[0], Law::AlgebraOrthonormal);
    assert_eq!(broken(Faulty { algebra: symmetric, ..SOUND })[0], Law::AlgebraTangent);
    assert_eq!(broken(Faulty { algebra: short, ..SOUND })[0], Law::AlgebraComplete);
}

/// Only the turns by 0 and ±1 radian: a set that is not closed under products.
#[derive(Clone)]
struct ThreeTurns;

impl CompactGroup for ThreeTurns {
    type Scalar = c64;
    type Element = f64;

    fn dim(&self) -> usize {
        1
    }
    fn embed(&self, &angle: &f64, mut out: MatMut<'_, c64>) {
        out[(0, 0)] = c64::cis(angle);
    }
    fn project(&self, block: MatRef<'_, c64>) -> f64 {
        block[(0, 0)].arg().round().clamp(-1.0, 1.0)
    }
}

#[test]
fn a_set_that_is_not_a_group_is_reported_in_words() {
    let broken = check_laws(&ThreeTurns).unwrap_err();
    assert_eq!(broken.laws()[0], Law::Product);
    assert!(broken.laws().contains(&Law::Recovery));
    let report = broken.to_string();
    assert!(report.starts_with("ThreeTurns breaks these laws:\n- Product: [[0.540302"), "{report}");
}
