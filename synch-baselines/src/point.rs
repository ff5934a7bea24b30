//! A point of the problem or of its relaxation, with what its derivatives need.

use synch_engine::{Gauge, Preconditioner, Problem};
use synch_linalg::{
    Buffer, Cholesky, Field, Route, block, parallel, polar_factors, tall, vector, with_size,
};
use synch_spectral::Normaliser;

/// `Y`: a `d × rank` block with orthonormal rows at each node.
#[derive(Clone)]
pub(crate) struct ManifoldPoint<T> {
    pub rank: usize,
    pub blocks: Vec<T>,
    /// `Σ w(‖X_jk‖² + d) − tr(YᴴXY)`, which at rank `d` is the cost.
    pub cost: f64,
}

impl<T: Field> ManifoldPoint<T> {
    pub(crate) fn new(problem: &Problem<T>, blocks: Vec<T>) -> Self {
        let rank = blocks.len() / (problem.matrix.nodes() * problem.matrix.dim());
        Self { rank, cost: problem.matrix.misfit(rank, &blocks), blocks }
    }

    /// The share of `D` by which the dual matrix `S` here may differ from `D − X`.
    pub(crate) fn misfit_shift(&self, problem: &Problem<T>) -> f64 {
        let shift = 0.1 * self.cost / problem.total_strength();
        // An exact factor holds the misfit already, and the Laplacian knows nothing of it.
        if problem.route() == Route::ExactFactor { shift.min(1e-3) } else { shift }
    }

    /// About the inverse of `S + shift·D`, if the route has a factor that would help.
    pub(crate) fn preconditioner<'a>(
        &self,
        problem: &'a Problem<T>,
        shift: f64,
    ) -> Option<Preconditioner<'a, T>> {
        let matrix = &problem.matrix;
        let exact = match problem.route() {
            Route::Products => return None,
            Route::ExactFactor => Normaliser::new(matrix).factorise(matrix, shift),
            _ if shift > matrix.tuning().largest_shift => return None,
            _ => None,
        };
        exact.map(Preconditioner::Exact).or_else(|| {
            let mut elements = tall::first_columns(self.rank, &self.blocks, matrix.dim());
            if self.rank > matrix.dim() {
                polar_factors(matrix.dim(), &mut elements);
            }
            Gauge::at(problem, elements, shift).map(Preconditioner::Approximate)
        })
    }
}

/// The multipliers at a point, which make `S = Λ − X`.
pub(crate) struct Multipliers<T> {
    /// `X·Y`.
    pub image: Buffer<T>,
    /// `Λ_j`, the Hermitian part of `(XY)_j·Y_jᴴ`.
    pub blocks: Buffer<T>,
}

impl<T: Field> Multipliers<T> {
    pub(crate) fn new(problem: &Problem<T>, point: &ManifoldPoint<T>) -> Self {
        let (d, mut image) = (problem.matrix.dim(), Buffer::zeros(point.blocks.len()));
        problem.matrix.multiply(point.rank, &point.blocks, &mut image);
        let mut blocks = Buffer::zeros(problem.matrix.nodes() * d * d);
        hermitian_products(d, &image, &point.blocks, &mut blocks);
        Self { image, blocks }
    }

    /// `tr(YᴴXY)`.
    pub(crate) fn fit(&self, point: &ManifoldPoint<T>) -> f64 {
        vector::dot(&point.blocks, &self.image)
    }

    /// Factorises `S + shift·D`, if it is positive definite.
    pub(crate) fn factorise<'a>(
        &self,
        problem: &'a Problem<T>,
        shift: f64,
    ) -> Option<Cholesky<'a, T>> {
        let (d, mut diagonal) = (problem.matrix.dim(), self.blocks.to_vec());
        for (entries, strength) in diagonal.chunks_exact_mut(d * d).zip(problem.strengths()) {
            block::shift(d, shift * strength, entries);
        }
        problem.matrix.factorise(&diagonal)
    }

    /// `out = S·x`, given `X·x`.
    pub(crate) fn apply(&self, d: usize, x: &[T], image: &[T], out: &mut [T]) {
        vector::multiply_blocks(d, &self.blocks, false, x, Some(image), out);
    }
}

/// `out_j` = the Hermitian part of `a_j·b_jᴴ`, for blocks of `d` rows.
pub(crate) fn hermitian_products<T: Field>(d: usize, a: &[T], b: &[T], out: &mut [T]) {
    let rank = a.len() / (out.len() / d);
    parallel::map_items(out, d * d, |first, out| {
        let (a, b) = (&a[first * d * rank..], &b[first * d * rank..]);
        with_size!(if rank == d { d } else { 0 }, D => {
            let [d, rank] = [d, rank].map(block::size::<D>);
            for ((a, b), out) in a.chunks_exact(d * rank).zip(b.chunks_exact(d * rank)).zip(out.chunks_exact_mut(d * d)) {
                block::mul_adjoint([d, rank, d], a, b, out);
                for i in 0..d {
                    for j in 0..=i {
                        let mean = (out[i * d + j] + out[j * d + i].conjugate()) * 0.5;
                        (out[i * d + j], out[j * d + i]) = (mean, mean.conjugate());
                    }
                }
            }
        });
    });
}

/// Multiplies each node's share of `x` by its factor.
pub(crate) fn scale_nodes<T: Field>(factors: &[f64], x: &mut [T]) {
    vector::scale_shares(factors, |factor| factor, x);
}
