//! Rigid motions, as homogeneous matrices by rows.

use synch_linalg::nearest_rotations;
use synch_traits::limits::MAX_ENTRY;

/// How far an entry of `RᵀR` may be from the identity's: enough for three printed decimals.
const PRINTED: f64 = 5e-3;

/// The same for a rotation that is exact but for rounding, and keeps its digits.
const EXACT: f64 = 1e-14;

/// How far the last row may be from `0 … 0 1`: enough for an inverse in single precision.
const LAST_ROW: f64 = 1e-5;

/// Why a matrix is no rigid motion.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum Flaw {
    #[error("it holds {0:e}, and entries must be finite and at most {MAX_ENTRY:e} in size")]
    Entry(f64),
    #[error("its last row is {0:?}, and must be zeros and then 1; is it transposed?")]
    LastRow(Vec<f64>),
    #[error(
        "its rotation is not orthogonal, since RᵀR is {0:.2e} from the identity; is it scaled?"
    )]
    NotOrthogonal(f64),
    #[error("its rotation has determinant −1, so it is a reflection")]
    Reflection,
}

/// Checks a motion of `d` dimensions, and removes what rounding has done to it.
pub(crate) fn make_rigid(d: usize, matrix: &mut [f64]) -> Result<(), Flaw> {
    if let Some(&entry) = matrix.iter().find(|entry| entry.is_nan() || entry.abs() > MAX_ENTRY) {
        return Err(Flaw::Entry(entry));
    }
    let (rows, last) = matrix.split_at_mut(d * (d + 1));
    if (0..=d).any(|k| (last[k] - f64::from(k == d)).abs() > LAST_ROW) {
        return Err(Flaw::LastRow(last.to_vec()));
    }
    (0..=d).for_each(|k| last[k] = f64::from(k == d));
    let distortion = distortion(d, rows);
    if distortion > PRINTED {
        return Err(Flaw::NotOrthogonal(distortion));
    }
    if determinant(d, rows) < 0.0 {
        return Err(Flaw::Reflection);
    }
    if distortion > EXACT {
        let mut rotation: Vec<_> = rotation(d, rows).collect();
        nearest_rotations(d, &mut rotation);
        (0..d * d).for_each(|k| rows[k / d * (d + 1) + k % d] = rotation[k]);
    }
    Ok(())
}

/// The entries of a motion's rotation, by rows.
pub(crate) fn rotation(d: usize, matrix: &[f64]) -> impl Iterator<Item = f64> {
    matrix.chunks(d + 1).take(d).flat_map(move |row| &row[..d]).copied()
}

pub(crate) fn translation(d: usize, matrix: &[f64]) -> impl Iterator<Item = f64> {
    matrix.chunks(d + 1).take(d).map(move |row| row[d])
}

/// A 4×4 matrix, by columns if it was by rows.
pub(crate) fn transposed(matrix: &[f64]) -> [f64; 16] {
    std::array::from_fn(|k| matrix[k % 4 * 4 + k / 4])
}

/// The largest entry of `RᵀR − I`.
fn distortion(d: usize, rows: &[f64]) -> f64 {
    let product = |i: usize, j: usize| rows.chunks(d + 1).map(|row| row[i] * row[j]).sum::<f64>();
    let pairs = (0..d).flat_map(|i| (0..=i).map(move |j| (i, j)));
    pairs.map(|(i, j)| (product(i, j) - f64::from(i == j)).abs()).fold(0.0, f64::max)
}

/// Of a planar rotation as well, which is taken as one about the third axis.
fn determinant(dim: usize, rows: &[f64]) -> f64 {
    let entry = |i: usize, j: usize| {
        if i.max(j) < dim { rows[i * (dim + 1) + j] } else { f64::from(i == j) }
    };
    let [[a, b, c], [d, e, f], [g, h, i]] = [0, 1, 2].map(|i| [0, 1, 2].map(|j| entry(i, j)));
    a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)
}
