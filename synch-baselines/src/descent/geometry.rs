//! The two manifolds on which the cost is minimised: the group's, and the relaxation's.

use std::cell::OnceCell;

use bytemuck::{cast_slice, cast_slice_mut};
use synch_engine::{Algebra, Preconditioner, Problem};
use synch_linalg::{Field, Route, block, parallel, vector};

use crate::point::{ManifoldPoint, hermitian_products};

/// Tangent vectors in orthonormal real coordinates, with a preconditioner for the Hessian.
pub(crate) trait Geometry<T: Field> {
    /// The coordinates at a node.
    fn width(&self, rank: usize) -> usize;
    /// The tangent vector with these coordinates.
    fn lift(&self, at: &ManifoldPoint<T>, coordinates: &[f64], out: &mut [T]);
    /// The coordinates of the tangent part of `vector`.
    fn flatten(&self, at: &ManifoldPoint<T>, vector: &[T], out: &mut [f64]);
    /// Brings blocks near the manifold onto it.
    fn retract(&self, blocks: &mut [T]);
    fn precondition(&self, at: &ManifoldPoint<T>, coordinates: &mut [f64]);
}

/// `Gⁿ`, with tangent vectors `Z_j·Ω_j` for `Ω_j` in the Lie algebra.
pub(crate) struct OnGroup<'a, T: Field> {
    problem: &'a Problem<'a, T>,
    algebra: Algebra<'a, T>,
}

impl<'a, T: Field> OnGroup<'a, T> {
    /// The group must not be finite.
    pub(crate) fn new(problem: &'a Problem<'a, T>) -> Self {
        Self { problem, algebra: Algebra::new(problem) }
    }
}

impl<T: Field> Geometry<T> for OnGroup<'_, T> {
    fn width(&self, _: usize) -> usize {
        self.algebra.freedom
    }

    fn lift(&self, at: &ManifoldPoint<T>, coordinates: &[f64], out: &mut [T]) {
        self.algebra.lift(&at.blocks, coordinates, out);
    }

    fn flatten(&self, at: &ManifoldPoint<T>, vector: &[T], out: &mut [f64]) {
        self.algebra.flatten(&at.blocks, vector, out);
    }

    fn retract(&self, blocks: &mut [T]) {
        self.problem.round(blocks);
    }

    fn precondition(&self, _: &ManifoldPoint<T>, coordinates: &mut [f64]) {
        self.algebra.precondition(coordinates);
    }
}

/// Blocks of any rank with orthonormal rows. A tangent vector is its own coordinates.
pub(crate) struct Relaxed<'a, T: Field> {
    problem: &'a Problem<'a, T>,
    /// Made at the first point that needs it.
    preconditioner: OnceCell<Option<Preconditioner<'a, T>>>,
}

impl<'a, T: Field> Relaxed<'a, T> {
    pub(crate) fn new(problem: &'a Problem<'a, T>) -> Self {
        Self { problem, preconditioner: OnceCell::new() }
    }
}

impl<T: Field> Geometry<T> for Relaxed<'_, T> {
    fn width(&self, rank: usize) -> usize {
        self.problem.matrix.dim() * rank * T::PARTS
    }

    fn lift(&self, _: &ManifoldPoint<T>, coordinates: &[f64], out: &mut [T]) {
        out.copy_from_slice(cast_slice(coordinates));
    }

    fn flatten(&self, at: &ManifoldPoint<T>, vector: &[T], out: &mut [f64]) {
        let d = self.problem.matrix.dim();
        let mut normal = vec![T::ZERO; self.problem.matrix.nodes() * d * d];
        hermitian_products(d, vector, &at.blocks, &mut normal);
        vector::multiply_blocks(d, &normal, false, &at.blocks, None, cast_slice_mut(out));
        vector::combine(1.0, cast_slice(vector), -1.0, out);
    }

    /// Gram–Schmidt on the rows, twice for accuracy.
    fn retract(&self, blocks: &mut [T]) {
        let (d, length) = (self.problem.matrix.dim(), blocks.len() / self.problem.matrix.nodes());
        parallel::map_items(blocks, length, |_, blocks| {
            for entries in blocks.chunks_exact_mut(length) {
                let rank = length / d;
                for row in 0..d {
                    let (known, rest) = entries.split_at_mut(row * rank);
                    let row = &mut rest[..rank];
                    for other in known.chunks_exact(rank).chain(known.chunks_exact(rank)) {
                        let along: T =
                            row.iter().zip(other).map(|(&a, &b)| a * b.conjugate()).sum();
                        row.iter_mut().zip(other).for_each(|(entry, &b)| *entry -= along * b);
                    }
                    let factor = block::norm_squared(row).sqrt().recip();
                    row.iter_mut().for_each(|entry| *entry *= factor);
                }
            }
        });
    }

    fn precondition(&self, at: &ManifoldPoint<T>, coordinates: &mut [f64]) {
        let problem = self.problem;
        let make = || at.preconditioner(problem, at.misfit_shift(problem));
        let factorised = problem.route() != Route::Products;
        let Some(Some(preconditioner)) = factorised.then(|| self.preconditioner.get_or_init(make))
        else {
            return problem.divide_by_strengths(coordinates);
        };
        let mut solved: Vec<T> = cast_slice(coordinates).to_vec();
        preconditioner.solve(at.rank, &mut solved);
        self.flatten(at, &solved, coordinates);
    }
}
