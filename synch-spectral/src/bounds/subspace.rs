//! Subspaces, each held as `dim` orthonormal columns stored by rows.

use synch_linalg::{Field, block, dense};

/// `basisᴴ·vectors`, after which `vectors` holds what lies outside the subspace.
pub(super) fn split<T: Field>(dim: usize, basis: &[T], vectors: &mut [T]) -> Vec<T> {
    let size = basis.len() / dim;
    let columns = vectors.len() / size;
    let mut coordinates = vec![T::ZERO; dim * columns];
    block::adjoint_mul([dim, size, columns], basis, vectors, &mut coordinates);
    let mut inside = vec![T::ZERO; vectors.len()];
    block::mul([size, dim, columns], basis, &coordinates, &mut inside);
    block::add_scaled(-1.0, &inside, vectors);
    coordinates
}

/// The largest principal angle. From its sine and cosine both, to be accurate at either end.
pub(super) fn angle<T: Field>(dim: usize, a: &[T], b: &[T]) -> Option<f64> {
    let mut outside = b.to_vec();
    let inside = split(dim, a, &mut outside);
    Some(norm(dim, &outside)?.atan2(dense::svd(dim, dim, &inside)?.values[dim - 1]))
}

/// The spectral norm.
pub(super) fn norm<T: Field>(dim: usize, vectors: &[T]) -> Option<f64> {
    Some(dense::svd(vectors.len() / dim, dim, vectors)?.values[0])
}

/// The nearest orthonormal columns, if every singular value is above `negligible`.
pub(super) fn orthonormalise<T: Field>(
    dim: usize,
    mut vectors: Vec<T>,
    negligible: f64,
) -> Option<Vec<T>> {
    let size = vectors.len() / dim;
    let svd = dense::svd(size, dim, &vectors).filter(|svd| svd.values[dim - 1] > negligible)?;
    block::mul_adjoint([size, dim, dim], &svd.left, &svd.right, &mut vectors);
    Some(vectors)
}
