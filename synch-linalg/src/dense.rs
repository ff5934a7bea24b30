//! Dense decompositions of matrices stored by rows, on one thread.

use bytemuck::{cast_slice, cast_slice_mut};
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::matmul::matmul;
use faer::linalg::{evd, svd};
use faer::{Accum, ColMut, Mat, MatMut, MatRef, Par};

use crate::Field;
use crate::field::with_field;

/// `A = V·diag(values)·Vᴴ`.
#[derive(Clone, Debug)]
pub struct Eigen<T> {
    /// The eigenvalues, largest first.
    pub values: Vec<f64>,
    /// `V` by rows: column `k` belongs to `values[k]`.
    pub vectors: Vec<T>,
}

/// `A = U·diag(values)·Vᴴ`, with as many values as the shorter side of `A`.
#[derive(Clone, Debug)]
pub struct Svd<T> {
    /// `U` by rows.
    pub left: Vec<T>,
    /// The singular values, largest first.
    pub values: Vec<f64>,
    /// `V` by rows.
    pub right: Vec<T>,
}

/// The eigendecomposition of a Hermitian matrix, read from its lower triangle and the real part
/// of its diagonal. `None` if an entry is not finite.
pub fn eigen<T: Field>(size: usize, matrix: &[T]) -> Option<Eigen<T>> {
    // faer would take in the diagonal's imaginary parts, and return vectors that are off by them.
    let mut matrix = all_finite(matrix).then(|| matrix.to_vec())?;
    matrix.iter_mut().step_by(size + 1).for_each(|entry| *entry = T::from_real(entry.re()));
    let Eigen { values, vectors } = eigen_of_parts(T::IS_COMPLEX, size, cast_slice(&matrix))?;
    Some(Eigen { values, vectors: cast_slice(&vectors).to_vec() })
}

/// The thin singular value decomposition. `None` if an entry is not finite.
pub fn svd<T: Field>(rows: usize, columns: usize, matrix: &[T]) -> Option<Svd<T>> {
    all_finite(matrix).then_some(())?;
    let Svd { left, values, right } =
        svd_of_parts(T::IS_COMPLEX, rows, columns, cast_slice(matrix))?;
    Some(Svd { left: cast_slice(&left).to_vec(), values, right: cast_slice(&right).to_vec() })
}

/// `out += weight·a·b`, with `a` or its adjoint, for matrices too large to unroll. `shape` is the
/// rows of `out`, the summed size and the columns of `out`.
#[inline]
pub fn add_product<T: Field>(
    shape: [usize; 3],
    weight: f64,
    a: &[T],
    adjoint: bool,
    b: &[T],
    out: &mut [T],
) {
    add_product_of_parts(
        T::IS_COMPLEX,
        shape,
        weight,
        cast_slice(a),
        adjoint,
        cast_slice(b),
        cast_slice_mut(out),
    );
}

/// `out = a·b`, with the arguments of [`add_product`].
#[inline]
pub(crate) fn mul<T: Field>(shape: [usize; 3], a: &[T], adjoint: bool, b: &[T], out: &mut [T]) {
    out.fill(T::ZERO);
    add_product(shape, 1.0, a, adjoint, b, out);
}

/// `out = a·bᴴ`, with `shape` as in [`add_product`].
#[inline]
pub fn mul_adjoint<T: Field>(shape: [usize; 3], a: &[T], b: &[T], out: &mut [T]) {
    mul_adjoint_of_parts(T::IS_COMPLEX, shape, cast_slice(a), cast_slice(b), cast_slice_mut(out));
}

fn all_finite<T: Field>(matrix: &[T]) -> bool {
    matrix.iter().all(|entry| entry.re().is_finite() && entry.im().is_finite())
}

// What follows is not generic, so that faer's code is compiled in this crate alone.

fn parts_by_rows<T: Field>(matrix: MatRef<'_, T>) -> Vec<f64> {
    let mut entries = vec![T::ZERO; matrix.nrows() * matrix.ncols()];
    for (i, row) in entries.chunks_exact_mut(matrix.ncols().max(1)).enumerate() {
        row.iter_mut().enumerate().for_each(|(j, entry)| *entry = matrix[(i, j)]);
    }
    cast_slice(&entries).to_vec()
}

fn eigen_of_parts(complex: bool, size: usize, matrix: &[f64]) -> Option<Eigen<f64>> {
    with_field!(complex, T => {
        let mut values = vec![T::ZERO; size];
        let mut vectors = Mat::<T>::zeros(size, size);
        let wanted = evd::ComputeEigenvectors::Yes;
        let scratch = evd::self_adjoint_evd_scratch::<T>(size, wanted, Par::Seq, Default::default());
        evd::self_adjoint_evd(
            MatRef::from_row_major_slice(cast_slice(matrix), size, size),
            ColMut::from_slice_mut(&mut values).as_diagonal_mut(),
            Some(vectors.as_mut()),
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(scratch)),
            Default::default(),
        )
        .ok()?;
        Some(Eigen {
            values: values.iter().rev().map(|value| value.re()).collect(),
            vectors: parts_by_rows(vectors.as_ref().reverse_cols()),
        })
    })
}

fn svd_of_parts(complex: bool, rows: usize, columns: usize, matrix: &[f64]) -> Option<Svd<f64>> {
    with_field!(complex, T => {
        let rank = rows.min(columns);
        let mut values = vec![T::ZERO; rank];
        let mut left = Mat::<T>::zeros(rows, rank);
        let mut right = Mat::<T>::zeros(columns, rank);
        let thin = svd::ComputeSvdVectors::Thin;
        let scratch = svd::svd_scratch::<T>(rows, columns, thin, thin, Par::Seq, Default::default());
        svd::svd(
            MatRef::from_row_major_slice(cast_slice(matrix), rows, columns),
            ColMut::from_slice_mut(&mut values).as_diagonal_mut(),
            Some(left.as_mut()),
            Some(right.as_mut()),
            Par::Seq,
            MemStack::new(&mut MemBuffer::new(scratch)),
            Default::default(),
        )
        .ok()?;
        Some(Svd {
            left: parts_by_rows(left.as_ref()),
            values: values.iter().map(|value| value.re()).collect(),
            right: parts_by_rows(right.as_ref()),
        })
    })
}

#[inline(never)]
fn add_product_of_parts(
    complex: bool,
    [rows, inner, columns]: [usize; 3],
    weight: f64,
    a: &[f64],
    adjoint: bool,
    b: &[f64],
    out: &mut [f64],
) {
    with_field!(complex, T => {
        // Transposed, since faer's kernels want columns.
        let out = MatMut::<T>::from_column_major_slice_mut(cast_slice_mut(out), columns, rows);
        let b = MatRef::<T>::from_column_major_slice(cast_slice(b), columns, inner);
        if adjoint {
            let a = MatRef::<T>::from_row_major_slice(cast_slice(a), inner, rows).conjugate();
            matmul(out, Accum::Add, b, a, T::from_real(weight), Par::Seq);
        } else {
            let a = MatRef::<T>::from_column_major_slice(cast_slice(a), inner, rows);
            matmul(out, Accum::Add, b, a, T::from_real(weight), Par::Seq);
        }
    });
}

#[inline(never)]
fn mul_adjoint_of_parts(
    complex: bool,
    [rows, inner, columns]: [usize; 3],
    a: &[f64],
    b: &[f64],
    out: &mut [f64],
) {
    with_field!(complex, T => {
        let out = MatMut::<T>::from_column_major_slice_mut(cast_slice_mut(out), columns, rows);
        let a = MatRef::<T>::from_column_major_slice(cast_slice(a), inner, rows);
        let b = MatRef::<T>::from_row_major_slice(cast_slice(b), columns, inner);
        matmul(out, Accum::Replace, b.conjugate(), a, T::ONE, Par::Seq);
    });
}
