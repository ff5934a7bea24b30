//! U(d).

use synch_linalg::{polar_factor, polar_factors};
use synch_traits::{CompactGroup, Mat, MatMut, MatRef, c64};

use crate::algebra::skew_hermitian;

/// U(d): complex unitary matrices. An element is its matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unitary {
    dim: usize,
}

impl Unitary {
    /// The group of `dim`×`dim` matrices.
    pub const fn new(dim: usize) -> Self {
        Self { dim }
    }
}

impl CompactGroup for Unitary {
    type Scalar = c64;
    type Element = Mat<c64>;

    fn dim(&self) -> usize {
        self.dim
    }

    fn embed(&self, element: &Mat<c64>, mut out: MatMut<'_, c64>) {
        out.copy_from(element);
    }

    fn project(&self, block: MatRef<'_, c64>) -> Mat<c64> {
        polar_factor(block)
    }

    fn name(&self) -> String {
        format!("u{}", self.dim)
    }

    fn round(&self, blocks: &mut [c64]) {
        polar_factors(self.dim, blocks);
    }

    fn lie_algebra(&self) -> Vec<c64> {
        skew_hermitian(self.dim)
    }

    fn degrees_of_freedom(&self) -> usize {
        self.dim * self.dim
    }
}
