//! Real 3×3 blocks `σ·u·vᵀ`, such as common lines, which are too many for a decomposition each.

use super::by_svd::SAFE_SQUARES;
use crate::block;

pub(super) struct RankOne {
    pub size: f64,
    pub left: [f64; 3],
    pub right: [f64; 3],
}

impl RankOne {
    /// `None` unless the block is of rank one to within rounding.
    pub fn new(entries: &[f64; 9]) -> Option<Self> {
        let square =
            Some(block::norm_squared(entries)).filter(|square| SAFE_SQUARES.contains(square))?;
        let rows = entries.as_chunks::<3>().0;
        let longest = rows.iter().find(|row| 4.0 * block::norm_squared(*row) >= square)?;
        let (size, length) = (square.sqrt(), block::norm_squared(longest).sqrt());
        let right = longest.map(|entry| entry / length);
        let left = [0, 1, 2].map(|i| block::inner(&rows[i], &right) / size);
        (block::distance_squared(entries, &outer(size, &left, &right)) <= 1e-29 * square)
            .then_some(Self { size, left, right })
    }

    /// A rotation that takes `v` to `u`: one reflection takes it to `±u`, and a second mends the sign
    /// or keeps it.
    pub fn rotation(&self) -> [f64; 9] {
        let Self { left: u, right: v, .. } = self;
        let sign = 1f64.copysign(block::inner(u, v));
        let across = if u[0].abs() < 0.5 { [0.0, u[2], -u[1]] } else { [u[1], -u[0], 0.0] };
        let normals = [[0, 1, 2].map(|k| v[k] + sign * u[k]), if sign > 0.0 { *u } else { across }];
        let [first, second] = normals.map(|normal| {
            let mut reflection = outer(-2.0 / block::norm_squared(&normal), &normal, &normal);
            block::shift(3, 1.0, &mut reflection);
            reflection
        });
        let mut rotation = [0.0; 9];
        block::mul([3; 3], &second, &first, &mut rotation);
        rotation
    }

    /// `(XXᵀ)^½` and `(XᵀX)^½`.
    pub fn absolute_values(&self) -> [[f64; 9]; 2] {
        [&self.left, &self.right].map(|side| outer(self.size, side, side))
    }
}

fn outer(factor: f64, a: &[f64; 3], b: &[f64; 3]) -> [f64; 9] {
    std::array::from_fn(|k| factor * a[k / 3] * b[k % 3])
}
