//! The 3×3 blocks of information matrices, and one weight for each, as SE-Sync takes it. A block is
//! given as its upper triangle, by rows.

/// The row and the column of each entry of an upper triangle.
pub(crate) const UPPER: [(usize, usize); 6] = [(0, 0), (0, 1), (0, 2), (1, 1), (1, 2), (2, 2)];

/// A determinant this small beside the diagonal's product is what rounding leaves of zero.
pub(crate) const ROUNDING: f64 = 16.0 * f64::EPSILON;

/// How negative an eigenvalue of a singular block may look, as a share of its trace, once the entries
/// are rounded to six digits.
const PRINTED: f64 = 1e-5;

/// The whole matrix, by rows.
#[inline]
pub(crate) fn symmetric([a, b, c, d, e, f]: [f64; 6]) -> [f64; 9] {
    [a, b, c, b, d, e, c, e, f]
}

/// Half a pose graph's rotation block `B`, so that `B = 2κI` gives `κI` where the weight is `κ`.
#[inline]
pub(crate) fn of_rotation_block(upper: [f64; 6]) -> [f64; 9] {
    symmetric(upper.map(|entry| entry / 2.0))
}

/// `R H Rᵀ`: the information `H` in a frame that is turned by `R`.
pub(crate) fn turned(matrix: &[f64; 9], rotation: [[f64; 3]; 3]) -> [f64; 9] {
    let entry = |(i, j): (usize, usize)| {
        (0..9).map(|k| rotation[i][k / 3] * matrix[k] * rotation[j][k % 3]).sum()
    };
    symmetric(UPPER.map(entry))
}

/// Whether no eigenvalue is negative, up to the rounding of printed numbers.
#[inline]
pub(crate) fn is_semidefinite(upper: [f64; 6]) -> bool {
    upper == [0.0; 6] || is_definite_with(upper, PRINTED)
}

/// Whether `entry` equals the one at this place in the triangle, up to the same rounding.
#[inline]
pub(crate) fn is_mirror(upper: [f64; 6], place: usize, entry: f64) -> bool {
    (entry - upper[place]).abs() <= PRINTED * (upper[0] + upper[3] + upper[5]).abs()
}

/// Whether a block is positive definite once this share of its trace is added to its diagonal.
#[inline]
pub(crate) fn is_definite_with([a, b, c, d, e, f]: [f64; 6], share: f64) -> bool {
    let shift = share * (a + d + f);
    inverse_trace([a + shift, b, c, d + shift, e, f + shift], 0.0).is_some()
}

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
