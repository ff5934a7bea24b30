//! Hamilton's quaternions, as `[w, x, y, z]`.

use crate::Problem;

pub(crate) type Quaternion = [f64; 4];

#[inline]
pub(crate) fn normalised(quaternion: Quaternion) -> Result<Quaternion, Problem> {
    // Scaling first keeps the squares of tiny parts from vanishing.
    let largest = quaternion.iter().fold(0.0, |largest, part| part.abs().max(largest));
    if largest == 0.0 {
        return Err(Problem::ZeroQuaternion);
    }
    let scaled = quaternion.map(|part| part / largest);
    let norm = scaled.iter().map(|part| part * part).sum::<f64>().sqrt();
    Ok(scaled.map(|part| part / norm))
}

pub(crate) fn product([a, b, c, d]: Quaternion, [w, x, y, z]: Quaternion) -> Quaternion {
    [
        a * w - b * x - c * y - d * z,
        a * x + b * w + c * z - d * y,
        a * y - b * z + c * w + d * x,
        a * z + b * y - c * x + d * w,
    ]
}

pub(crate) fn conjugate([w, x, y, z]: Quaternion) -> Quaternion {
    [w, -x, -y, -z]
}

/// The rotation of a unit quaternion, by rows.
#[inline]
pub(crate) fn to_rotation([w, x, y, z]: Quaternion) -> [[f64; 3]; 3] {
    [
        [1.0 - 2.0 * (y * y + z * z), 2.0 * (x * y - w * z), 2.0 * (x * z + w * y)],
        [2.0 * (x * y + w * z), 1.0 - 2.0 * (x * x + z * z), 2.0 * (y * z - w * x)],
        [2.0 * (x * z - w * y), 2.0 * (y * z + w * x), 1.0 - 2.0 * (x * x + y * y)],
    ]
}

/// The unit quaternion of a rotation, with `w ≥ 0`.
pub(crate) fn from_rotation([[a, b, c], [d, e, f], [g, h, i]]: [[f64; 3]; 3]) -> Quaternion {
    // These are the rows of 4qqᵀ, and the one with the largest diagonal entry is the most exact.
    let rows = [
        [1.0 + a + e + i, h - f, c - g, d - b],
        [h - f, 1.0 + a - e - i, b + d, c + g],
        [c - g, b + d, 1.0 - a + e - i, f + h],
        [d - b, c + g, f + h, 1.0 - a - e + i],
    ];
    let best = (1..4).fold(0, |best, k| if rows[k][k] > rows[best][best] { k } else { best });
    let length = rows[best].iter().map(|part| part * part).sum::<f64>().sqrt();
    rows[best].map(|part| part / length.copysign(rows[best][0]))
}

/// The rotation `Rz(yaw)·Ry(pitch)·Rx(roll)`.
pub(crate) fn from_euler(roll: f64, pitch: f64, yaw: f64) -> Quaternion {
    let [(sr, cr), (sp, cp), (sy, cy)] = [roll, pitch, yaw].map(|angle| (angle / 2.0).sin_cos());
    [
        cr * cp * cy + sr * sp * sy,
        sr * cp * cy - cr * sp * sy,
        cr * sp * cy + sr * cp * sy,
        cr * cp * sy - sr * sp * cy,
    ]
}
