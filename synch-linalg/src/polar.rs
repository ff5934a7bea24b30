//! The nearest unitary matrix and the nearest rotation.

use faer::{Mat, MatRef};

use crate::{Field, block, dense};

/// The unitary matrix nearest to a square one: `UVᴴ` from its singular value decomposition.
///
/// Any finite scale is fine. A zero or non-finite matrix gives the identity.
pub fn polar_factor<T: Field>(matrix: MatRef<'_, T>) -> Mat<T> {
    on_matrix(matrix, polar_factors)
}

/// The unitary matrix of determinant one nearest to a real square matrix.
pub fn nearest_rotation(matrix: MatRef<'_, f64>) -> Mat<f64> {
    on_matrix(matrix, nearest_rotations)
}

fn on_matrix<T: Field>(matrix: MatRef<'_, T>, round: fn(usize, &mut [T])) -> Mat<T> {
    let d = matrix.nrows();
    let mut entries = block::from_matrix(matrix);
    round(d, &mut entries);
    Mat::from_fn(d, d, |row, column| entries[row * d + column])
}

/// Replaces each d×d block by its [`polar_factor`].
pub fn polar_factors<T: Field>(d: usize, blocks: &mut [T]) {
    for entries in blocks.chunks_exact_mut((d * d).max(1)) {
        by_svd(d, entries, false);
    }
}

/// Replaces each d×d block by its [`nearest_rotation`].
pub fn nearest_rotations(d: usize, blocks: &mut [f64]) {
    for entries in blocks.chunks_exact_mut((d * d).max(1)) {
        by_svd(d, entries, true);
    }
}

fn by_svd<T: Field>(d: usize, entries: &mut [T], proper: bool) {
    let scale = block::largest_part(entries);
    entries.iter_mut().for_each(|entry| *entry = *entry / scale);
    let Some(mut svd) = dense::svd(d, d, entries) else {
        return block::set_identity(d, entries);
    };
    if proper && (block::determinant(d, &svd.left) * block::determinant(d, &svd.right)).re() < 0.0 {
        svd.left.iter_mut().skip(d - 1).step_by(d).for_each(|entry| *entry = -*entry);
    }
    block::mul_adjoint([d; 3], &svd.left, &svd.right, entries);
}
