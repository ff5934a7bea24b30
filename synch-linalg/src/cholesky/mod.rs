//! Sparse Cholesky factorisation of block matrices on a graph.

mod blockwise;
mod inverse;
mod ordering;
mod pattern;
mod supernodal;

use std::sync::{Arc, OnceLock};

pub use self::inverse::InverseBlocks;
use self::ordering::{EdgeBlocks, Ordering};
pub(crate) use self::pattern::Pattern;
use self::supernodal::SupernodalPlan;
use crate::block::{at, at_mut};
use crate::{Buffer, Field, vectorised};

/// Multiply-adds per entry of the factor from which dense kernels outrun small blocks.
const DENSE_ENOUGH: f64 = 150.0;

/// The symbolic steps of factorising on one graph. They are taken once, on the n×n pattern, and
/// serve every matrix on that graph whatever its blocks and weights.
pub(crate) struct Elimination {
    pub ordering: Ordering,
    pattern: OnceLock<Pattern>,
    /// For the first size of block that was asked for.
    plan: OnceLock<Option<Arc<SupernodalPlan>>>,
}

/// A positive definite matrix, factorised.
pub struct Cholesky<'a, T> {
    ordering: &'a Ordering,
    dim: usize,
    factor: Storage<'a, T>,
}

enum Storage<'a, T> {
    Blockwise(blockwise::BlockFactor<'a, T>),
    Supernodal(supernodal::SupernodalFactor<T>),
}

impl Elimination {
    /// `None` if the graph is too large to order.
    pub(crate) fn new(nodes: usize, ends: &[[u32; 2]]) -> Option<Self> {
        let ordering = Ordering::new(nodes, ends)?;
        Some(Self { ordering, pattern: OnceLock::new(), plan: OnceLock::new() })
    }

    pub(crate) fn work(&self) -> f64 {
        self.ordering.work
    }

    pub(crate) fn pattern(&self) -> &Pattern {
        self.pattern.get_or_init(|| Pattern::new(&self.ordering))
    }

    /// Factorises the matrix with the `diagonal` blocks, less `w·B` at `(i, j)` and its adjoint at
    /// `(j, i)` for each edge. `None` if that is not positive definite, or memory runs out.
    pub(crate) fn factorise<'e, T: Field>(
        &self,
        dim: usize,
        diagonal: &[T],
        edges: &EdgeBlocks<'e, T>,
    ) -> Option<Cholesky<'_, T>> {
        let ordering = &self.ordering;
        let intensity = ordering.work / ordering.fill * (dim * T::PARTS) as f64;
        let factor = if intensity < DENSE_ENOUGH && (dim <= 4 || dim == 6 && !T::IS_COMPLEX) {
            Storage::Blockwise(blockwise::BlockFactor::new(
                ordering,
                self.pattern(),
                dim,
                diagonal,
                edges,
            )?)
        } else {
            let kept = self.plan.get_or_init(|| SupernodalPlan::new(ordering, dim)).clone();
            let plan = kept
                .filter(|plan| plan.dim == dim)
                .or_else(|| SupernodalPlan::new(ordering, dim))?;
            Storage::Supernodal(supernodal::SupernodalFactor::new(ordering, plan, diagonal, edges)?)
        };
        Some(Cholesky { ordering, dim, factor })
    }

    /// Part of the inverse of the matrix that [`factorise`](Self::factorise) takes.
    pub(crate) fn invert<const D: usize>(
        &self,
        diagonal: &[f64],
        edges: &EdgeBlocks<'_, f64>,
    ) -> Option<InverseBlocks<D>> {
        let factor =
            blockwise::BlockFactor::new(&self.ordering, self.pattern(), D, diagonal, edges)?;
        Some(vectorised!(InverseBlocks::new(&self.ordering, factor)))
    }
}

impl<T: Field> Cholesky<'_, T> {
    /// About how many solves take as long as making the factor.
    pub fn cost_in_solves(&self) -> usize {
        (self.ordering.work / self.ordering.fill / 8.0) as usize
    }

    /// Overwrites `x`, with `columns` columns by rows, with the inverse matrix times `x`.
    #[inline(never)]
    pub fn solve(&self, columns: usize, x: &mut [T]) {
        if !T::IS_COMPLEX
            && [self.dim, columns] == [3, 3]
            && matches!(self.factor, Storage::Blockwise(_))
        {
            // Rows that fill a register are quicker, though they hold more.
            let pad = |&[a, b, c]: &[T; 3]| [a, b, c, T::ZERO];
            let mut padded: Vec<_> = x.as_chunks().0.iter().map(pad).collect();
            self.solve(4, padded.as_flattened_mut());
            let rows = x.as_chunks_mut().0.iter_mut().zip(padded);
            return rows.for_each(|(row, [a, b, c, _])| *row = [a, b, c]);
        }
        let length = self.dim * columns;
        let order = &self.ordering.order;
        let mut ordered = Buffer::zeros(x.len());
        crate::with_size!(length => {
            for (to, &node) in ordered.chunks_exact_mut(length).zip(order) {
                to.copy_from_slice(at(x, length, node as usize));
            }
        });
        match &self.factor {
            Storage::Blockwise(factor) => factor.solve(columns, &mut ordered),
            Storage::Supernodal(factor) => factor.solve(columns, &mut ordered),
        }
        crate::with_size!(length => {
            for (from, &node) in ordered.chunks_exact(length).zip(order) {
                at_mut(x, length, node as usize).copy_from_slice(from);
            }
        });
    }
}
