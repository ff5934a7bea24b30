//! One weight for a block of an information matrix, as SE-Sync takes it. A block is given as its
//! upper triangle, by rows.

/// A determinant this small beside the diagonal's product is what rounding leaves of zero.
pub(crate) const ROUNDING: f64 = 16.0 * f64::EPSILON;

/// `κ = 3 / (2 tr B⁻¹)` for a rotation's block `B`, if that is positive definite or zero.
#[inline]
pub(crate) fn rotation_weight(upper: [f64; 6]) -> Option<f64> {
    if upper == [0.0; 6] { Some(0.0) } else { inverse_trace(upper, 0.0).map(|trace| 1.5 / trace) }
}

/// `τ = 3 / tr A⁻¹` for a translation's block `A`, if that is positive definite.
#[inline]
pub(crate) fn spatial_weight(upper: [f64; 6]) -> Option<f64> {
    inverse_trace(upper, ROUNDING).map(|trace| 3.0 / trace).filter(|&weight| weight > 0.0)
}

/// `τ = 2 / tr A⁻¹` for a planar translation's block `A`, if that is positive definite.
#[inline]
pub(crate) fn planar_weight([xx, xy, yy]: [f64; 3]) -> Option<f64> {
    let determinant = xx * yy - xy * xy;
    let definite = xx > 0.0 && yy > 0.0 && determinant > ROUNDING * xx * yy;
    definite.then(|| 2.0 * determinant / (xx + yy))
}

/// The trace of a 3×3 block's inverse, if the block is positive definite and its determinant is more
/// than `margin` times the product of its diagonal.
#[inline]
pub(crate) fn inverse_trace(upper: [f64; 6], margin: f64) -> Option<f64> {
    let scale = upper[0];
    let [_, b, c, d, e, f] = upper.map(|entry| entry / scale);
    let minors = [d * f - e * e, f - c * c, d - b * b];
    let determinant = minors[0] - b * (b * f - c * e) + c * (b * e - c * d);
    let definite = scale > 0.0 && minors[2] > 0.0 && determinant > margin * (d * f).abs();
    definite.then(|| minors.iter().sum::<f64>() / determinant / scale)
}
