//! Dense decompositions of matrices stored by rows, on one thread.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::matmul::matmul;
use faer::linalg::{evd, svd};
use faer::{Accum, ColMut, Mat, MatMut, MatRef, Par};

use crate::{Field, c64};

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
    T::eigen(size, &matrix)
}

/// The thin singular value decomposition. `None` if an entry is not finite.
pub fn svd<T: Field>(rows: usize, columns: usize, matrix: &[T]) -> Option<Svd<T>> {
    all_finite(matrix).then(|| T::svd(rows, columns, matrix))?
}

fn all_finite<T: Field>(matrix: &[T]) -> bool {
    matrix.iter().all(|entry| entry.re().is_finite() && entry.im().is_finite())
}

pub(crate) use sealed::Decompositions;

mod sealed {
    /// Seals `Field`, and keeps faer's generic code compiled in this crate alone.
    pub trait Decompositions: Sized {
        fn eigen(size: usize, matrix: &[Self]) -> Option<super::Eigen<Self>>;
        fn svd(rows: usize, columns: usize, matrix: &[Self]) -> Option<super::Svd<Self>>;
        /// `out += weight·a·b`, with `a` or its adjoint, for blocks too large to unroll.
        fn add_product(
            shape: [usize; 3],
            weight: f64,
            a: &[Self],
            adjoint: bool,
            b: &[Self],
            out: &mut [Self],
        );
        /// `out = a·bᴴ`, for blocks too large to unroll.
        fn mul_adjoint(shape: [usize; 3], a: &[Self], b: &[Self], out: &mut [Self]);
    }
}

fn by_rows<T: Copy>(matrix: MatRef<'_, T>) -> Vec<T> {
    matrix.row_iter().flat_map(|row| row.iter().copied()).collect()
}

macro_rules! decompositions {
    ($T:ty) => {
        impl Decompositions for $T {
            fn eigen(size: usize, matrix: &[$T]) -> Option<Eigen<$T>> {
                let mut values = vec![<$T>::ZERO; size];
                let mut vectors = Mat::<$T>::zeros(size, size);
                let wanted = evd::ComputeEigenvectors::Yes;
                let scratch =
                    evd::self_adjoint_evd_scratch::<$T>(size, wanted, Par::Seq, Default::default());
                evd::self_adjoint_evd(
                    MatRef::from_row_major_slice(matrix, size, size),
                    ColMut::from_slice_mut(&mut values).as_diagonal_mut(),
                    Some(vectors.as_mut()),
                    Par::Seq,
                    MemStack::new(&mut MemBuffer::new(scratch)),
                    Default::default(),
                )
                .ok()?;
                Some(Eigen {
                    values: values.iter().rev().map(|value| value.re()).collect(),
                    vectors: by_rows(vectors.as_ref().reverse_cols()),
                })
            }

            fn add_product(
                [rows, inner, columns]: [usize; 3],
                weight: f64,
                a: &[$T],
                adjoint: bool,
                b: &[$T],
                out: &mut [$T],
            ) {
                // Transposed, since faer's kernels want columns.
                let out = MatMut::from_column_major_slice_mut(out, columns, rows);
                let (b, weight) =
                    (MatRef::from_column_major_slice(b, columns, inner), <$T>::from_real(weight));
                if adjoint {
                    let a = MatRef::from_row_major_slice(a, inner, rows).conjugate();
                    matmul(out, Accum::Add, b, a, weight, Par::Seq);
                } else {
                    matmul(
                        out,
                        Accum::Add,
                        b,
                        MatRef::from_column_major_slice(a, inner, rows),
                        weight,
                        Par::Seq,
                    );
                }
            }

            fn mul_adjoint([rows, inner, columns]: [usize; 3], a: &[$T], b: &[$T], out: &mut [$T]) {
                let out = MatMut::from_column_major_slice_mut(out, columns, rows);
                let (a, b) = (
                    MatRef::from_column_major_slice(a, inner, rows),
                    MatRef::from_row_major_slice(b, columns, inner),
                );
                matmul(out, Accum::Replace, b.conjugate(), a, <$T>::ONE, Par::Seq);
            }

            fn svd(rows: usize, columns: usize, matrix: &[$T]) -> Option<Svd<$T>> {
                let rank = rows.min(columns);
                let mut values = vec![<$T>::ZERO; rank];
                let mut left = Mat::<$T>::zeros(rows, rank);
                let mut right = Mat::<$T>::zeros(columns, rank);
                let thin = svd::ComputeSvdVectors::Thin;
                let scratch =
                    svd::svd_scratch::<$T>(rows, columns, thin, thin, Par::Seq, Default::default());
                svd::svd(
                    MatRef::from_row_major_slice(matrix, rows, columns),
                    ColMut::from_slice_mut(&mut values).as_diagonal_mut(),
                    Some(left.as_mut()),
                    Some(right.as_mut()),
                    Par::Seq,
                    MemStack::new(&mut MemBuffer::new(scratch)),
                    Default::default(),
                )
                .ok()?;
                Some(Svd {
                    left: by_rows(left.as_ref()),
                    values: values.iter().map(|value| value.re()).collect(),
                    right: by_rows(right.as_ref()),
                })
            }
        }
    };
}

decompositions!(f64);
decompositions!(c64);
