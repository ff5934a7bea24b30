//! The Lie algebra that O(d), SO(d) and U(d) share.

use std::f64::consts::FRAC_1_SQRT_2;

use synch_traits::Field;

/// An orthonormal basis of the skew-Hermitian d×d matrices, block after block.
pub(crate) fn skew_hermitian<T: Field>(d: usize) -> Vec<T> {
    let mut basis = Vec::new();
    let mut push = |row: usize, column: usize, entry: T| {
        let start = basis.len();
        basis.resize(start + d * d, T::ZERO);
        basis[start + row * d + column] = entry;
        basis[start + column * d + row] = -entry.conjugate();
    };
    for row in 0..d {
        for column in 0..row {
            push(row, column, T::from_real(FRAC_1_SQRT_2));
            if T::IS_COMPLEX {
                push(row, column, T::from_parts(0.0, FRAC_1_SQRT_2));
            }
        }
        if T::IS_COMPLEX {
            push(row, row, T::from_parts(0.0, 1.0));
        }
    }
    basis
}
