//! Sparse Cholesky factorisation of block matrices on a graph.

mod blockwise;
mod elimination;
mod grounded;
mod supernodal;

use std::sync::OnceLock;

pub use self::elimination::Elimination;
pub(crate) use self::grounded::GroundedFactor;
pub(crate) use self::supernodal::Supernodal;
use crate::block::{at, at_mut};
use crate::{Buffer, Field};

/// Multiply-adds per entry of the factor from which dense kernels outrun small blocks.
const DENSE_ENOUGH: f64 = 150.0;

/// An edge's weight and block.
pub(crate) type EdgeBlocks<'a, T> = dyn Fn(usize) -> (f64, &'a [T]) + Sync + 'a;

/// The symbolic steps, kept for the next factorisation.
#[derive(Default)]
struct Plans {
    blockwise: OnceLock<blockwise::Pattern>,
    /// For scalars, and for the first larger size that was asked for.
    supernodal: [OnceLock<Option<std::sync::Arc<supernodal::Plan>>>; 2],
}

/// A positive definite matrix, factorised.
pub struct Cholesky<'a, T> {
    elimination: &'a Elimination,
    dim: usize,
    factor: Factor<'a, T>,
}

enum Factor<'a, T> {
    Blockwise(blockwise::Factor<'a, T>),
    Supernodal(supernodal::Factor<T>),
}

impl Elimination {
    /// Factorises the matrix with the `diagonal` blocks, less `w·B` at `(i, j)` and its adjoint at
    /// `(j, i)` for each edge. `None` if that is not positive definite, or memory runs out.
    pub fn factorise<'e, T: Field>(
        &self,
        dim: usize,
        diagonal: &[T],
        edges: &EdgeBlocks<'e, T>,
    ) -> Option<Cholesky<'_, T>> {
        let intensity = self.work() / self.fill() * (dim * T::PARTS) as f64;
        let factor = if intensity < DENSE_ENOUGH && dim <= 4 {
            Factor::Blockwise(blockwise::Factor::new(self, dim, diagonal, edges)?)
        } else {
            Factor::Supernodal(supernodal::Factor::new(self, dim, diagonal, edges)?)
        };
        Some(Cholesky { elimination: self, dim, factor })
    }
}

impl<'a, T: Field> Cholesky<'a, T> {
    /// The order in which it was made.
    pub fn elimination(&self) -> &'a Elimination {
        self.elimination
    }

    /// Overwrites `x`, with `columns` columns by rows, with the inverse matrix times `x`.
    pub fn solve(&self, columns: usize, x: &mut [T]) {
        let (length, order) = (self.dim * columns, &self.elimination.order);
        let mut ordered = Buffer::zeros(x.len());
        crate::with_size!(length => {
            for (to, &node) in ordered.chunks_exact_mut(length).zip(order) {
                to.copy_from_slice(at(x, length, node as usize));
            }
        });
        match &self.factor {
            Factor::Blockwise(factor) => factor.solve(columns, &mut ordered),
            Factor::Supernodal(factor) => factor.solve(columns, &mut ordered),
        }
        crate::with_size!(length => {
            for (from, &node) in ordered.chunks_exact(length).zip(order) {
                at_mut(x, length, node as usize).copy_from_slice(from);
            }
        });
    }
}
