//! The top eigenspace, found on each subspace that the group preserves.
//!
//! Solved together on a thin graph, the quietest subspace would take all the top eigenvectors.

use std::sync::Arc;

use synch_engine::{Outcome, Problem};
use synch_linalg::{Buffer, Field, block, tall, vector};
use synch_traits::{Error, Stage};

use crate::accuracy::Accuracy;
use crate::rounding::rescale;
use crate::search::{Eigenvectors, Request};
use crate::spectral_matrix::Form;

/// The matrix of a problem in one [`Form`], cut into its subspaces.
pub(crate) struct Subspaces<'a, T: Field> {
    whole: &'a Problem<'a, T>,
    form: Form,
    /// Empty if the whole space is taken at once.
    bases: &'a [Vec<T>],
    problems: Vec<Problem<'a, T>>,
}

impl<'a, T: Field> Subspaces<'a, T> {
    pub(crate) fn new(whole: &'a Problem<'a, T>, form: Form) -> Self {
        // A match with gaps preserves none of them.
        let bases = if form == Form::Plain || whole.matrix.is_partial() {
            &[]
        } else {
            whole.group.invariant_subspaces()
        };
        let matrices = bases.iter().map(|basis| Arc::new(whole.matrix.compressed(basis)));
        let matrices = matrices.chain(bases.is_empty().then(|| whole.matrix.clone()));
        Self {
            whole,
            form,
            bases,
            problems: matrices.map(|matrix| whole.over_unitaries(matrix)).collect(),
        }
    }

    #[inline(never)]
    pub(crate) fn top_eigenspace(
        &self,
        accuracy: Accuracy,
        start: Option<&[T]>,
    ) -> Result<TopEigenspace<'_, T>, Error> {
        let accuracy = accuracy.for_group(&self.whole.group);
        let find = |(place, problem): (usize, _)| {
            let within = start
                .zip(self.bases.get(place))
                .map(|(start, basis)| tall::compressed(self.whole.matrix.dim(), start, basis));
            let count = self.problems[place].matrix.dim();
            let start = within.as_deref().or(start);
            Eigenvectors::find(problem, Request { form: self.form, accuracy, count, start })
        };
        let parts = self.problems.iter().enumerate().map(find).collect::<Result<_, _>>()?;
        Ok(TopEigenspace { whole: self.whole, bases: self.bases, parts })
    }
}

/// The top `d` eigenvectors, shared out among the subspaces.
pub(crate) struct TopEigenspace<'a, T: Field> {
    whole: &'a Problem<'a, T>,
    bases: &'a [Vec<T>],
    parts: Vec<Eigenvectors<'a, T>>,
}

impl<T: Field> TopEigenspace<'_, T> {
    /// Each node's block: the subspaces' blocks, carried back and set side by side.
    #[inline(never)]
    pub(crate) fn blocks(&self) -> Vec<T> {
        if self.bases.is_empty() {
            return vector::copy_of(self.parts[0].blocks());
        }
        let d = self.whole.matrix.dim();
        let mut blocks = vec![T::ZERO; self.whole.matrix.nodes() * d * d];
        let mut first_column = 0;
        for (part, basis) in self.parts.iter().zip(self.bases) {
            let size = basis.len() / d;
            let mut lifted = vec![T::ZERO; d * size];
            let mut smaller = part.blocks().to_vec();
            rescale(&mut smaller);
            for (small, whole) in
                smaller.chunks_exact(size * size).zip(blocks.chunks_exact_mut(d * d))
            {
                block::mul_rows([d, size, size], basis, small, &mut lifted);
                for (row, lifted) in whole.chunks_exact_mut(d).zip(lifted.chunks_exact(size)) {
                    block::add_scaled(
                        (size as f64).sqrt().recip(),
                        lifted,
                        &mut row[first_column..],
                    );
                }
            }
            first_column += size;
        }
        blocks
    }

    /// The `elements` that were rounded from it, with their cost and the eigenvectors' verdict.
    pub(crate) fn checked(&self, elements: Vec<T>) -> Outcome<T> {
        let (images, cost) = if self.bases.is_empty() {
            let mut image = Buffer::zeros(elements.len());
            let cost = self.whole.matrix.multiply_and_misfit(
                self.parts[0].blocks(),
                &mut image,
                &elements,
            );
            (vec![image], cost)
        } else {
            let images = self.parts.iter().map(Eigenvectors::image);
            (images.collect(), self.whole.cost(&elements))
        };
        let mut outcome = Outcome::new(elements, cost, Stage::Eigenvectors);
        for (part, image) in self.parts.iter().zip(images) {
            outcome.status = outcome.status.max(part.status(image));
            outcome.iterations = outcome.iterations.max(part.space.iterations);
            outcome.residual = outcome.residual.max(part.space.error);
        }
        outcome
    }
}
