//! One preconditioner for every matrix of the problem.
//!
//! Seen from a good estimate `Z`, each measurement is near the identity. So `D − X` and the
//! certificate's matrix are both near `Z(L ⊗ I)Zᴴ`, and a solver for the scalar `L` serves them.

use std::sync::Arc;

use bytemuck::cast_slice_mut;
use synch_linalg::{Buffer, Cholesky, Field, LaplacianSolver, block, vector};

use crate::Problem;

/// About the inverse of a matrix near `D − X`, on either route that has a factor.
pub enum Preconditioner<'a, T> {
    /// Its own factor.
    Exact(Cholesky<'a, T>),
    /// The Laplacian's.
    Approximate(Gauge<T>),
}

impl<T: Field> Preconditioner<'_, T> {
    /// Multiplies `x`, which has `columns` columns by rows, by the inverse.
    pub fn solve(&self, columns: usize, x: &mut [T]) {
        match self {
            Self::Exact(factor) => factor.solve(columns, x),
            Self::Approximate(gauge) => gauge.solve(columns, x),
        }
    }
}

/// About the inverse of `Z((L + shift·D) ⊗ I)Zᴴ`, with the eigenvalues along `Z` itself lifted to
/// those of `D`.
pub struct Gauge<T> {
    dim: usize,
    elements: Vec<T>,
    laplacian: Arc<LaplacianSolver>,
}

impl<T: Field> Gauge<T> {
    /// At these unitary blocks. `None` if memory runs out.
    pub fn at(problem: &Problem<T>, elements: Vec<T>, shift: f64) -> Option<Self> {
        Some(Self {
            dim: problem.matrix.dim(),
            elements,
            laplacian: problem.matrix.laplacian(shift)?,
        })
    }

    /// Takes each node's size from the `blocks` of the top eigenvectors. With the true sizes `φ`, and
    /// scalars, `D − X` less its least eigenvalue is exactly `φ⁻¹·L_φ·φ⁻¹`, where `L_φ` weighs each edge
    /// by the sizes at its ends.
    pub fn follow(&mut self, problem: &Problem<T>, blocks: &[T], shift: f64) {
        let length = self.dim * self.dim;
        let mut sizes: Vec<f64> = blocks
            .chunks_exact(blocks.len() / problem.matrix.nodes())
            .map(|entries| block::norm_squared(entries).sqrt())
            .collect();
        let largest = vector::largest(&sizes);
        sizes.iter_mut().for_each(|size| *size = (*size / largest).max(f64::EPSILON));
        let Some(laplacian) = problem.matrix.laplacian_under(&sizes, shift) else { return };
        self.laplacian = laplacian;
        for (element, size) in self.elements.chunks_exact_mut(length).zip(sizes) {
            let factor = size * (self.dim as f64 / block::norm_squared(element)).sqrt();
            element.iter_mut().for_each(|entry| *entry *= factor);
        }
    }

    /// The blocks `Z_j`.
    pub fn elements(&self) -> &[T] {
        &self.elements
    }

    fn solve(&self, columns: usize, x: &mut [T]) {
        let mut local = Buffer::zeros(x.len());
        vector::multiply_blocks(self.dim, &self.elements, true, x, None, &mut local);
        self.laplacian.precondition(self.dim * columns * T::PARTS, cast_slice_mut(&mut local), 1.0);
        vector::multiply_blocks(self.dim, &self.elements, false, &local, None, x);
    }
}
