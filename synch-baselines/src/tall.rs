//! Matrices of many rows and a few columns, stored by rows.

use synch_linalg::{Field, dense};

/// Squared singular values below this share of the largest count as zero.
const RANK_TOLERANCE: f64 = 1e-7;

/// `aᴴ·b`, where `a` has `columns` columns.
pub(crate) fn inner_products<T: Field>(columns: usize, a: &[T], b: &[T]) -> Vec<T> {
    let rows = a.len() / columns;
    let mut out = vec![T::ZERO; columns * (b.len() / rows)];
    T::add_product([columns, rows, b.len() / rows], 1.0, a, true, b, &mut out);
    out
}

/// `a·b`, where `a` has `columns` columns.
pub(crate) fn times<T: Field>(columns: usize, a: &[T], b: &[T]) -> Vec<T> {
    let shape = [a.len() / columns, columns, b.len() / columns];
    let mut out = vec![T::ZERO; shape[0] * shape[2]];
    T::add_product(shape, 1.0, a, false, b, &mut out);
    out
}

/// The squared singular values of `a` that count, largest first, and their right vectors.
pub(crate) fn principal_axes<T: Field>(columns: usize, a: &[T]) -> (Vec<f64>, Vec<T>) {
    let Some(mut eigen) = dense::eigen(columns, &inner_products(columns, a, a)) else {
        return (vec![1.0; columns], synch_linalg::block::identities(columns, 1));
    };
    let rank =
        eigen.values.partition_point(|&value| value >= RANK_TOLERANCE * eigen.values[0]).max(1);
    eigen.values.truncate(rank);
    (eigen.values, first_columns(columns, &eigen.vectors, rank))
}

/// The first `kept` of the `columns` columns of `a`.
pub(crate) fn first_columns<T: Field>(columns: usize, a: &[T], kept: usize) -> Vec<T> {
    a.chunks_exact(columns).flat_map(|row| &row[..kept]).copied().collect()
}
