//! An edge's two weights, from the numbers that end its line.

use super::tag::{Role, Tag, Uncertainty};
use crate::Problem;
use crate::information::{self, inverse_trace};

/// The least variance, which is that of a table's least `sigma`.
const LEAST_VARIANCE: f64 = 1e-100;

/// The angle's information, or the weight of the rotation's block. The matrix as a whole is often
/// indefinite in real files, and is not looked at.
#[inline]
pub(super) fn of_rotation(tag: &Tag, numbers: &[f64]) -> Result<f64, Problem> {
    let last = last_block(numbers);
    let weight = match tag.role {
        Role::Edge(Uncertainty::AngleFourth) => {
            let [xx, xy, yy, angle, x_angle, y_angle] = last;
            let as_toro = inverse_trace([xx, xy, x_angle, yy, y_angle, angle], 0.0);
            if as_toro.is_none() && inverse_trace(last, 0.0).is_some() {
                return Err(Problem::InformationOrder);
            }
            Some(angle)
        }
        Role::Edge(Uncertainty::Covariance) => Some(variances(last)?[2].recip()),
        _ if tag.planar => Some(last[5]),
        _ => information::rotation_weight(rotation_block(tag, numbers)),
    };
    weight.filter(|&weight| weight >= 0.0).ok_or(Problem::IndefiniteInformation)
}

/// The rotation's block of the information on an edge in space.
#[inline]
pub(super) fn rotation_block(tag: &Tag, numbers: &[f64]) -> [f64; 6] {
    match tag.role {
        Role::Edge(Uncertainty::RotationFirst) => first_block(numbers),
        _ => last_block(numbers),
    }
}

/// The weight of the translation's block, if that is positive definite or the whole matrix is zero.
#[inline]
pub(super) fn of_position(tag: &Tag, numbers: &[f64]) -> Option<f64> {
    let planar = |yy: usize| information::planar_weight([numbers[0], numbers[1], numbers[yy]]);
    let weight = match tag.role {
        Role::Edge(Uncertainty::AngleFourth) => planar(2),
        Role::Edge(Uncertainty::Covariance) => {
            let [x, y, _] = variances(last_block(numbers)).ok()?;
            (x >= LEAST_VARIANCE).then(|| 2.0 / (x + y))
        }
        Role::Edge(Uncertainty::RotationFirst) => information::spatial_weight(last_block(numbers)),
        _ if tag.planar => planar(3),
        _ => information::spatial_weight(first_block(numbers)),
    };
    weight.or_else(|| numbers.iter().all(|&number| number == 0.0).then_some(0.0))
}

/// The first 3×3 block on the diagonal, from the upper triangle of a 6×6 matrix.
#[inline]
fn first_block(numbers: &[f64]) -> [f64; 6] {
    [0, 1, 2, 6, 7, 11].map(|place| numbers[place])
}

#[inline]
fn last_block(numbers: &[f64]) -> [f64; 6] {
    std::array::from_fn(|k| numbers[numbers.len() - 6 + k])
}

/// Those of x, y and the angle. Only the places of its zeros tell the order of a covariance.
fn variances(covariance: [f64; 6]) -> Result<[f64; 3], Problem> {
    match covariance {
        [x, 0.0, 0.0, y, 0.0, angle] | [x, 0.0, y, angle, 0.0, 0.0]
            if y > 0.0 && angle >= LEAST_VARIANCE =>
        {
            Ok([x, y, angle])
        }
        _ => Err(Problem::CovarianceOrder),
    }
}
