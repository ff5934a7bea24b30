//! An edge's weight, from its information matrix.

use super::tag::{Role, Tag, Uncertainty};
use crate::Problem;

/// The least variance, which is that of a table's least `sigma`.
const LEAST_VARIANCE: f64 = 1e-100;

/// The weight that SE-Sync uses: the angle's information, or `3 / (2 tr B⁻¹)` for the rotation
/// block `B`. The rest of the matrix is often indefinite in real files, and is not looked at.
#[inline]
pub(super) fn weight(tag: &Tag, numbers: &[f64]) -> Result<f64, Problem> {
    let last: [f64; 6] = std::array::from_fn(|k| numbers[numbers.len() - 6 + k]);
    let weight = match tag.role {
        Role::Edge(Uncertainty::AngleFourth) => {
            let [xx, xy, yy, angle, x_angle, y_angle] = last;
            let as_toro = inverse_trace([xx, xy, x_angle, yy, y_angle, angle]);
            if as_toro.is_none() && inverse_trace(last).is_some() {
                return Err(Problem::InformationOrder);
            }
            Some(angle)
        }
        Role::Edge(Uncertainty::Covariance) => Some(angle_variance(last)?.recip()),
        Role::Edge(Uncertainty::RotationFirst) => {
            block_weight([0, 1, 2, 6, 7, 11].map(|place| numbers[place]))
        }
        _ if tag.planar => Some(last[5]),
        _ => block_weight(last),
    };
    weight.filter(|&weight| weight >= 0.0).ok_or(Problem::IndefiniteInformation)
}

/// Only the places of its zeros tell the order of a covariance.
fn angle_variance(covariance: [f64; 6]) -> Result<f64, Problem> {
    match covariance {
        [_, 0.0, 0.0, y, 0.0, angle] | [_, 0.0, y, angle, 0.0, 0.0]
            if y > 0.0 && angle >= LEAST_VARIANCE =>
        {
            Ok(angle)
        }
        _ => Err(Problem::CovarianceOrder),
    }
}

#[inline]
fn block_weight(upper: [f64; 6]) -> Option<f64> {
    if upper == [0.0; 6] { Some(0.0) } else { inverse_trace(upper).map(|trace| 1.5 / trace) }
}

/// `tr B⁻¹` from the upper triangle of a 3×3 matrix, if that is positive definite.
#[inline]
fn inverse_trace(upper: [f64; 6]) -> Option<f64> {
    let scale = upper[0];
    let [_, b, c, d, e, f] = upper.map(|entry| entry / scale);
    let minors = [d * f - e * e, f - c * c, d - b * b];
    let determinant = minors[0] - b * (b * f - c * e) + c * (b * e - c * d);
    let definite = scale > 0.0 && minors[2] > 0.0 && determinant > 0.0;
    definite.then(|| minors.iter().sum::<f64>() / determinant / scale)
}
