//! Eigenvectors for a group whose embedding is reducible.

use synch_linalg::{BlockMatrix, Field, block};
use synch_traits::engine::{Part, invariant_subspaces};

use crate::eigenvectors::Eigenvectors;
use crate::rounding::rescale;

/// The matrix on each subspace that the group preserves. Solved together on a thin graph, the
/// quietest subspace would take all the top eigenvectors.
pub(crate) struct Subspaces<T> {
    bases: Vec<Vec<T>>,
    matrices: Vec<BlockMatrix<T>>,
}

impl<T: Field> Subspaces<T> {
    pub(crate) fn new(part: &Part<T>, plain: bool) -> Self {
        let bases = if plain { Vec::new() } else { invariant_subspaces(&part.group) };
        Self { matrices: bases.iter().map(|basis| part.matrix.compressed(basis)).collect(), bases }
    }

    pub(crate) fn searches<'a>(
        &'a self,
        part: &'a Part<T>,
        plain: bool,
    ) -> Vec<Eigenvectors<'a, T>> {
        let matrices =
            if self.bases.is_empty() { std::slice::from_ref(&part.matrix) } else { &self.matrices };
        matrices.iter().map(|matrix| Eigenvectors::new(matrix, plain)).collect()
    }

    /// Each node's block: the subspaces' blocks, carried back and set side by side.
    pub(crate) fn assemble(&self, searches: &[Eigenvectors<'_, T>]) -> Vec<T> {
        if self.bases.is_empty() {
            return searches[0].blocks();
        }
        let d: usize = self.matrices.iter().map(BlockMatrix::dim).sum();
        let (mut blocks, mut first) = (vec![T::ZERO; self.matrices[0].nodes() * d * d], 0);
        for ((search, basis), size) in
            searches.iter().zip(&self.bases).zip(self.matrices.iter().map(BlockMatrix::dim))
        {
            let (mut own, mut lifted) = (search.blocks(), vec![T::ZERO; d * size]);
            rescale(&mut own);
            for (own, whole) in own.chunks_exact(size * size).zip(blocks.chunks_exact_mut(d * d)) {
                block::mul_rows([d, size, size], basis, own, &mut lifted);
                for (row, lifted) in whole.chunks_exact_mut(d).zip(lifted.chunks_exact(size)) {
                    block::add_scaled((size as f64).sqrt().recip(), lifted, &mut row[first..]);
                }
            }
            first += size;
        }
        blocks
    }
}
