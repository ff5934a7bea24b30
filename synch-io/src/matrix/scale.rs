//! How far rounding may take a matrix from being Hermitian.

use synch_linalg::{Buffer, c64};

/// Relative to the size of an entry's row and column. Products in single precision reach `1e-6`.
const ROUNDING_TOLERANCE: f64 = 1e-5;

/// Relative to the largest entry, for whole rows that are small by cancellation.
const CANCELLATION_TOLERANCE: f64 = 1e-13;

/// The largest real or imaginary parts of a matrix.
pub(super) struct Scale {
    /// Of each row, so that one heavy edge does not excuse a fault among the light ones.
    pub(super) rows: Buffer<f64>,
    pub(super) largest: f64,
}

impl Scale {
    /// Whether the entry at a row and a column is the conjugate of its mirror, up to rounding.
    #[inline]
    pub(super) fn is_mirrored(&self, [row, column]: [usize; 2], value: c64, mirror: c64) -> bool {
        let gap = (value - mirror.conj()).l1_norm() - CANCELLATION_TOLERANCE * self.largest;
        // Most entries pass by their own size, which spares looking up their rows.
        gap <= ROUNDING_TOLERANCE * value.l1_norm()
            || gap <= ROUNDING_TOLERANCE * self.rows[row].sqrt() * self.rows[column].sqrt()
    }
}
