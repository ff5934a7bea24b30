//! The Lie algebra that O(d), SO(d) and U(d) share.

use synch_linalg::block;
use synch_traits::Field;

/// An orthonormal basis of the skew-Hermitian d×d matrices, block after block.
pub(crate) fn skew_hermitian<T: Field>(d: usize) -> Vec<T> {
    let terms = block::skew_hermitian_terms::<T>(d);
    let mut basis = vec![T::ZERO; terms.last().map_or(0, |last| last.0 + 1) * d * d];
    for (matrix, place, value) in terms {
        let units = [T::ONE, T::from_parts(0.0, 1.0)];
        basis[matrix * d * d + place / T::PARTS] = units[place % T::PARTS] * value;
    }
    basis
}
