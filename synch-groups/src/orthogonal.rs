//! O(d).

use synch_linalg::{polar_factor, polar_factors};
use synch_traits::{CompactGroup, Mat, MatMut, MatRef};

use crate::algebra::skew_hermitian;

/// O(d): rotations and reflections. An element is its matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Orthogonal {
    dim: usize,
}

impl Orthogonal {
    /// The group of `dim`×`dim` matrices.
    pub const fn new(dim: usize) -> Self {
        Self { dim }
    }
}

impl CompactGroup for Orthogonal {
    type Scalar = f64;
    type Element = Mat<f64>;

    fn dim(&self) -> usize {
        self.dim
    }

    fn embed(&self, element: &Mat<f64>, mut out: MatMut<'_, f64>) {
        out.copy_from(element);
    }

    fn project(&self, block: MatRef<'_, f64>) -> Mat<f64> {
        polar_factor(block)
    }

    fn name(&self) -> String {
        format!("o{}", self.dim)
    }

    fn round(&self, blocks: &mut [f64]) {
        polar_factors(self.dim, blocks);
    }

    fn lie_algebra(&self) -> Vec<f64> {
        skew_hermitian(self.dim)
    }

    fn degrees_of_freedom(&self) -> usize {
        self.dim * self.dim.saturating_sub(1) / 2
    }
}
