//! Matrices of many rows and a few columns, stored by rows.

use bytemuck::{cast_slice, cast_slice_mut};

use crate::field::with_field;
use crate::{Buffer, Field, block, dense, parallel};

/// Squared singular values below this share of the largest count as zero.
const RANK_TOLERANCE: f64 = 1e-7;

/// `aᴴ·b`, where `a` has `columns` columns.
pub fn inner_products<T: Field>(columns: usize, a: &[T], b: &[T]) -> Vec<T> {
    let shape = [columns, b.len() / (a.len() / columns)];
    cast_slice(&inner_products_of_parts(T::IS_COMPLEX, shape, cast_slice(a), cast_slice(b)))
        .to_vec()
}

/// `a·b`, where `a` has `columns` columns.
pub fn times<T: Field>(columns: usize, a: &[T], b: &[T]) -> Vec<T> {
    let mut out = vec![T::ZERO; a.len() / columns * (b.len() / columns)];
    add_times(columns, 1.0, a, b, &mut out);
    out
}

/// `out += factor·a·b`, where `a` has `columns` columns.
pub fn add_times<T: Field>(columns: usize, factor: f64, a: &[T], b: &[T], out: &mut [T]) {
    let sizes = [columns, b.len() / columns];
    add_times_of_parts(
        T::IS_COMPLEX,
        sizes,
        factor,
        cast_slice(a),
        cast_slice(b),
        cast_slice_mut(out),
    );
}

/// Evaluates `narrow` with constant numbers of columns in the common cases, which general kernels
/// serve badly, or else `wide`.
macro_rules! with_columns {
    ($sizes:expr, [$A:ident, $B:ident] => $narrow:expr, $wide:expr) => {
        with_columns!(@ $sizes, $A, $B, $narrow, $wide, (1 1) (3 1) (3 3))
    };
    (@ $sizes:expr, $A:ident, $B:ident, $narrow:expr, $wide:expr, $(($a:literal $b:literal))*) => {
        match $sizes {
            $([$a, $b] => {
                const $A: usize = $a;
                const $B: usize = $b;
                $narrow
            })*
            _ => $wide,
        }
    };
}

fn inner_products_of_parts(
    complex: bool,
    [left, right]: [usize; 2],
    a: &[f64],
    b: &[f64],
) -> Vec<f64> {
    let parts = 1 + usize::from(complex);
    let rows = parallel::LIGHT_PIECE.div_ceil(left);
    let pieces = parallel::map(
        a.chunks(rows * left * parts).zip(b.chunks(rows * right * parts)),
        |(a, b)| {
            with_field!(complex, T => {
                let [a, b] = [a, b].map(cast_slice::<f64, T>);
                with_columns!([left, right], [A, B] => {
                    let mut sums = [[T::ZERO; B]; A];
                    for (a, b) in a.as_chunks::<A>().0.iter().zip(b.as_chunks::<B>().0) {
                        block::add_product([A, 1, B], |i, _| a[i].conjugate(), b, sums.as_flattened_mut());
                    }
                    cast_slice(&sums).to_vec()
                }, {
                    let mut sums = vec![T::ZERO; left * right];
                    dense::add_product([left, a.len() / left, right], 1.0, a, true, b, &mut sums);
                    cast_slice(&sums).to_vec()
                })
            })
        },
    );
    let mut total = vec![0.0; left * right * parts];
    pieces.iter().for_each(|piece: &Vec<f64>| block::add_scaled(1.0, piece, &mut total));
    total
}

fn add_times_of_parts(
    complex: bool,
    [left, right]: [usize; 2],
    factor: f64,
    a: &[f64],
    b: &[f64],
    out: &mut [f64],
) {
    let parts = 1 + usize::from(complex);
    parallel::map_items(out, right * parts, |first, out| {
        with_field!(complex, T => {
            let out = cast_slice_mut::<f64, T>(out);
            let a = &cast_slice::<f64, T>(a)[first * left..][..out.len() / right * left];
            let b = cast_slice::<f64, T>(b);
            with_columns!([left, right], [A, B] => {
                for (a, out) in a.as_chunks::<A>().0.iter().zip(out.as_chunks_mut::<B>().0) {
                    block::add_product([1, A, B], |_, k| a[k] * factor, b, out);
                }
            }, dense::add_product([out.len() / right, left, right], factor, a, false, b, out))
        });
    });
}

/// `UᴴBU` for each d×d block `B`, where the `basis` `U` has `d` rows.
pub fn compressed<T: Field>(d: usize, blocks: &[T], basis: &[T]) -> Buffer<T> {
    let size = basis.len() / d;
    let mut smaller = Buffer::zeros(blocks.len() / (d * d) * size * size);
    parallel::map_items(&mut smaller, size * size, |first, smaller| {
        let mut half = vec![T::ZERO; d * size];
        let wholes = blocks[first * d * d..].chunks_exact(d * d);
        for (whole, out) in wholes.zip(smaller.chunks_exact_mut(size * size)) {
            half.fill(T::ZERO);
            dense::add_product([d, d, size], 1.0, whole, false, basis, &mut half);
            dense::add_product([size, d, size], 1.0, basis, true, &half, out);
        }
    });
    smaller
}

/// The squared singular values of `a` that count, largest first, and their right vectors.
pub fn principal_axes<T: Field>(columns: usize, a: &[T]) -> (Vec<f64>, Vec<T>) {
    let Some(mut eigen) = dense::eigen(columns, &inner_products(columns, a, a)) else {
        return (vec![1.0; columns], block::identities(columns, 1));
    };
    let rank =
        eigen.values.partition_point(|&value| value >= RANK_TOLERANCE * eigen.values[0]).max(1);
    eigen.values.truncate(rank);
    (eigen.values, first_columns(columns, &eigen.vectors, rank))
}

/// The first `kept` of the `columns` columns of `a`.
pub fn first_columns<T: Field>(columns: usize, a: &[T], kept: usize) -> Vec<T> {
    a.chunks_exact(columns).flat_map(|row| &row[..kept]).copied().collect()
}

/// `basisᴴ·vectors` for an orthonormal basis, after which `vectors` holds what lies outside its span.
pub fn split<T: Field>(columns: usize, basis: &[T], vectors: &mut [T]) -> Vec<T> {
    let coordinates = inner_products(columns, basis, vectors);
    add_times(columns, -1.0, basis, &coordinates, vectors);
    coordinates
}

/// The largest principal angle between two orthonormal bases. From its sine and cosine both,
/// to be accurate at either end.
pub fn angle<T: Field>(columns: usize, a: &[T], b: &[T]) -> Option<f64> {
    let mut outside = b.to_vec();
    let inside = split(columns, a, &mut outside);
    Some(norm(columns, &outside)?.atan2(dense::svd(columns, columns, &inside)?.values[columns - 1]))
}

/// The spectral norm.
pub fn norm<T: Field>(columns: usize, vectors: &[T]) -> Option<f64> {
    Some(dense::svd(vectors.len() / columns, columns, vectors)?.values[0])
}

/// The nearest orthonormal columns, if every singular value is above `negligible`.
pub fn orthonormalise<T: Field>(
    columns: usize,
    mut vectors: Vec<T>,
    negligible: f64,
) -> Option<Vec<T>> {
    let rows = vectors.len() / columns;
    let svd =
        dense::svd(rows, columns, &vectors).filter(|svd| svd.values[columns - 1] > negligible)?;
    block::mul_adjoint([rows, columns, columns], &svd.left, &svd.right, &mut vectors);
    Some(vectors)
}
