//! An edge's weight, from its information matrix.

use super::record::Tag;
use crate::{Format, Problem};

/// The weight that SE-Sync uses: the angle's information, or `3 / (2 tr B⁻¹)` for the rotation
/// block `B`. The rest of the matrix is often indefinite in real files, and is not looked at.
#[inline]
pub(super) fn weight(tag: &Tag, upper_triangle: &[f64]) -> Result<f64, Problem> {
    let last: [f64; 6] = std::array::from_fn(|k| upper_triangle[upper_triangle.len() - 6 + k]);
    let weight = match (tag.planar, tag.format) {
        (true, Format::G2o) => Some(last[5]),
        (true, _) => {
            let [xx, xy, yy, angle, x_angle, y_angle] = last;
            let as_toro = inverse_trace([xx, xy, x_angle, yy, y_angle, angle]);
            if as_toro.is_none() && inverse_trace(last).is_some() {
                return Err(Problem::InformationOrder);
            }
            Some(angle)
        }
        (false, _) if last == [0.0; 6] => Some(0.0),
        (false, _) => inverse_trace(last).map(|trace| 1.5 / trace),
    };
    weight.filter(|&weight| weight >= 0.0).ok_or(Problem::IndefiniteInformation)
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
