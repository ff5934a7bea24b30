//! An edge's two weights, from Open3D's 6×6 information, which has the rotation first.

use synch_traits::limits::MAX_ENTRY;

use crate::Problem;
use crate::information::{self, ROUNDING, UPPER, is_definite_with};

/// How negative an eigenvalue of a singular block may look, as a share of its trace.
const SEMIDEFINITE: f64 = 1e-6;

/// What an edge's information says.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Weights {
    /// The position's is `None` if its block is not positive definite.
    Given { rotation: f64, position: Option<f64>, rotation_block: [f64; 6] },
    /// All is zero, as for a registration that matched no points.
    Zero,
    /// The points that were matched lie on one line through the origin, as a single one does.
    Degenerate,
}

impl Weights {
    pub(super) fn of(matrix: &[f64; 36]) -> Result<Self, Problem> {
        if let Some(entry) = matrix.iter().find(|entry| entry.is_nan() || entry.abs() > MAX_ENTRY) {
            return Err(Problem::bad_number(
                "an entry of the information",
                format!("{entry:e}").as_bytes(),
            ));
        }
        if *matrix == [0.0; 36] {
            return Ok(Self::Zero);
        }
        let (rotation, position) =
            (block(matrix, 0), information::spatial_weight(block(matrix, 3)));
        if position.is_some() && is_singular(rotation) {
            return Ok(Self::Degenerate);
        }
        let weight =
            information::rotation_weight(rotation).ok_or(Problem::IndefiniteInformation)?;
        Ok(Self::Given { rotation: weight, position, rotation_block: rotation })
    }
}

/// The upper triangle of the 3×3 block that starts at this place on the diagonal. Only the symmetric
/// part of a matrix counts in Open3D's cost.
fn block(matrix: &[f64; 36], start: usize) -> [f64; 6] {
    let entry = |i: usize, j: usize| matrix[6 * (start + i) + start + j];
    UPPER.map(|(i, j)| entry(i, j).midpoint(entry(j, i)))
}

/// Whether the least eigenvalue is zero, up to rounding.
fn is_singular(upper: [f64; 6]) -> bool {
    upper == [0.0; 6]
        || (!is_definite_with(upper, -ROUNDING) && is_definite_with(upper, SEMIDEFINITE))
}
