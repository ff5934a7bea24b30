//! The copy of a matrix at reduced precision. Products are bound by memory, so it speeds them up.

use super::entries::Entries;
use super::sparse::SparseMatrix;
use super::triangle::Triangle;
use crate::{Precision, Scratch};

pub(super) enum LowPrecision {
    Dense(Triangle),
    Sparse(SparseMatrix),
}

impl LowPrecision {
    /// `None` if there is no memory for it.
    pub(super) fn new(entries: &Entries<'_>) -> Option<Self> {
        let [nodes, edges] = entries.graph.sizes().map(|size| size as f64);
        let density = 2.0 * edges / (nodes * nodes);
        // The triangle is multiplied at the full width of the registers, which single entries of a
        // sparse matrix use least.
        let least_density = match entries.dim {
            1 => 0.15,
            dim => (0.1 * (dim * entries.parts) as f64).min(0.6),
        };
        if density >= least_density {
            Triangle::new(entries).map(Self::Dense)
        } else {
            SparseMatrix::new(entries).map(Self::Sparse)
        }
    }

    /// `y = after·X·(before·x)`, where `scales` is `[before, after]`. Returns the typical relative
    /// error.
    pub(super) fn multiply(
        &self,
        precision: Precision,
        columns: usize,
        (x, y): (&[f64], &mut [f64]),
        scales: [f64; 2],
        scratch: &mut Scratch,
    ) -> f64 {
        match self {
            Self::Dense(triangle) => {
                let halved = precision == Precision::Half && triangle.has_halves();
                triangle.multiply(halved, columns, x, y, scales, scratch);
                if halved { Precision::Half } else { Precision::Single }.error()
            }
            Self::Sparse(sparse) => {
                sparse.multiply(columns, x, y, scales, scratch);
                sparse.error
            }
        }
    }
}
