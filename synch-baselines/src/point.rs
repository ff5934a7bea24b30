//! A point of the problem or of its relaxation, with what its derivatives need.

use synch_linalg::{Buffer, Cholesky, Elimination, Field, block, parallel, vector, with_size};
use synch_traits::engine::Part;

/// `Y`: a `d × rank` block with orthonormal rows at each node.
#[derive(Clone)]
pub(crate) struct Point<T> {
    pub rank: usize,
    pub blocks: Vec<T>,
    /// `Σ w(‖X_jk‖² + d) − tr(YᴴXY)`, which at rank `d` is the cost.
    pub cost: f64,
}

impl<T: Field> Point<T> {
    pub(crate) fn new(part: &Part<T>, blocks: Vec<T>) -> Self {
        let rank = blocks.len() / (part.matrix.nodes() * part.matrix.dim());
        Self { rank, cost: part.matrix.misfit(rank, &blocks), blocks }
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
    pub(crate) fn new(part: &Part<T>, point: &Point<T>) -> Self {
        let (d, mut image) = (part.matrix.dim(), Buffer::zeros(point.blocks.len()));
        part.matrix.multiply(point.rank, &point.blocks, &mut image);
        let mut blocks = Buffer::zeros(part.matrix.nodes() * d * d);
        hermitian_products(d, &image, &point.blocks, &mut blocks);
        Self { image, blocks }
    }

    /// Factorises `S + shift·D`, if it is positive definite.
    pub(crate) fn factorise<'a>(
        &self,
        part: &Part<T>,
        elimination: &'a Elimination,
        shift: f64,
    ) -> Option<Cholesky<'a, T>> {
        let (d, mut diagonal) = (part.matrix.dim(), self.blocks.to_vec());
        for (own, strength) in diagonal.chunks_exact_mut(d * d).zip(strengths(part)) {
            block::shift(d, shift * strength, own);
        }
        part.matrix.factorise(elimination, &diagonal)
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

/// `D`, each node's weighted degree on the scale of the measurements.
pub(crate) fn strengths<T: Field>(part: &Part<T>) -> impl Iterator<Item = f64> {
    let scale = part.matrix.block_scale();
    part.matrix.degrees().iter().map(move |degree| degree * scale)
}

/// `tr D`: the scale against which changes in cost are small or large.
pub(crate) fn total_strength<T: Field>(part: &Part<T>) -> f64 {
    strengths(part).sum::<f64>() * part.matrix.dim() as f64
}

/// Multiplies each node's share of `x` by its factor.
pub(crate) fn scale_nodes<T: Field>(factors: &[f64], x: &mut [T]) {
    let length = x.len() / factors.len();
    parallel::map_items(x, length, |first, x| {
        with_size!(length => {
            for (own, &factor) in x.chunks_exact_mut(length).zip(&factors[first..]) {
                own.iter_mut().for_each(|entry| *entry *= factor);
            }
        });
    });
}
