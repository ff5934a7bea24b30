//! Double precision passes over the edge arrays.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use crate::block::{self, at, at_mut};
use crate::cache::Lookahead;
use crate::edge_sums::{THREAD_WORK, sum_over_edges};
use crate::field::with_field;
use crate::{Field, dense, parallel, vectorised};

/// Evaluates the body with a block's rows and the number of columns as constants in the common
/// cases, and 0 otherwise.
macro_rules! with_shape {
    ($shape:expr, $function:ident $arguments:tt) => {
        match $shape {
            (1, 1) => vectorised!($function::<T, 1, 1> $arguments),
            (2, 2) => vectorised!($function::<T, 2, 2> $arguments),
            (3, 3) if !T::IS_COMPLEX => vectorised!($function::<T, 3, 3> $arguments),
            (4, 4) if !T::IS_COMPLEX => vectorised!($function::<T, 4, 4> $arguments),
            (5, 5) if !T::IS_COMPLEX => vectorised!($function::<T, 5, 5> $arguments),

            (3, 4) if !T::IS_COMPLEX => vectorised!($function::<T, 3, 4> $arguments),
            (1, 2) => $function::<T, 1, 2> $arguments,
            (3, 1) if !T::IS_COMPLEX => $function::<T, 3, 1> $arguments,
            _ => $function::<T, 0, 0> $arguments,
        }
    };
}

/// Edge arrays, with complex entries as pairs of reals.
#[derive(Clone, Copy)]
pub(super) struct EdgeArrays<'a> {
    pub dim: usize,
    pub complex: bool,
    pub ends: &'a [[u32; 2]],
    pub blocks: &'a [f64],
    pub weights: Option<&'a [f64]>,
}

impl<'a> EdgeArrays<'a> {
    fn reals_per_row(self) -> usize {
        self.dim * (1 + usize::from(self.complex))
    }

    pub(super) fn slice(self, range: Range<usize>) -> Self {
        let blocks = &self.blocks[range.start * self.dim * self.reals_per_row()..];
        let weights = self.weights.map(|weights| &weights[range.clone()]);
        Self { ends: &self.ends[range], blocks, weights, ..self }
    }

    /// `y = X·x`.
    pub(super) fn multiply(self, columns: usize, x: &[f64], y: &mut [f64]) {
        let sizes = [x.len() / (self.reals_per_row() * columns), self.ends.len()];
        let work = 2 * self.reals_per_row().pow(2) * columns + 8;
        sum_over_edges(sizes, work, y, &|range, y| self.slice(range).add_products(columns, x, y));
    }

    // Summing residuals, since "constant minus trace" cancels away a small cost.
    pub(super) fn misfit(self, columns: usize, y: &[f64]) -> f64 {
        let work = self.reals_per_row().pow(2) * columns + 4;
        let ranges = parallel::ranges(self.ends.len(), 2 * THREAD_WORK / work);
        parallel::map(ranges, |range| self.slice(range).misfits(columns, y, &mut [])).iter().sum()
    }

    #[inline(always)]
    fn iter<T: Field>(self, d: usize) -> impl Iterator<Item = (usize, usize, f64, &'a [T])> {
        let edges = self.ends.iter().zip(cast_slice(self.blocks).chunks_exact(d * d)).enumerate();
        edges.map(move |(edge, (&[i, j], block))| {
            (i as usize, j as usize, self.weights.map_or(1.0, |weights| weights[edge]), block)
        })
    }

    fn add_products(self, columns: usize, x: &[f64], y: &mut [f64]) {
        with_field!(self.complex, T => {
            with_shape!((self.dim, columns), add_products(self, columns, cast_slice(x), cast_slice_mut(y)));
        });
    }

    fn misfits(self, columns: usize, y: &[f64], each: &mut [f64]) -> f64 {
        with_field!(self.complex, T => with_shape!((self.dim, columns), misfits(self, columns, cast_slice(y), each)))
    }
}

#[inline(always)]
fn add_products<T: Field, const D: usize, const K: usize>(
    edges: EdgeArrays<'_>,
    columns: usize,
    x: &[T],
    y: &mut [T],
) {
    let (d, k) = (block::size::<D>(edges.dim), block::size::<K>(columns));
    if D == 0 {
        for (i, j, weight, b) in edges.iter::<T>(d) {
            dense::add_product([d, d, k], weight, b, false, at(x, d * k, j), at_mut(y, d * k, i));
            dense::add_product([d, d, k], weight, b, true, at(x, d * k, i), at_mut(y, d * k, j));
        }
        return;
    }
    // Edges mostly come sorted, so the first end's sum can wait in registers.
    let (mut waiting, mut sum, ahead) = (0, [[T::ZERO; K]; D], Lookahead::new(edges.ends, x));
    for (edge, (i, j, weight, b)) in edges.iter::<T>(d).enumerate() {
        ahead.fetch(edge, x, d * k);
        ahead.fetch(edge, y, d * k);
        if i != waiting {
            block::add_scaled(1.0, sum.as_flattened(), at_mut(y, d * k, waiting));
            (waiting, sum) = (i, [[T::ZERO; K]; D]);
        }
        let mut term = [[T::ZERO; K]; D];
        block::mul([d, d, k], b, at(x, d * k, j), term.as_flattened_mut());
        block::add_scaled(weight, term.as_flattened(), sum.as_flattened_mut());
        block::adjoint_mul([d, d, k], b, at(x, d * k, i), term.as_flattened_mut());
        block::add_scaled(weight, term.as_flattened(), at_mut(y, d * k, j));
    }
    block::add_scaled(1.0, sum.as_flattened(), at_mut(y, d * k, waiting));
}

/// `‖B − Z_i Z_jᴴ‖_F` for each edge `[i, j]` with its `dim × dim` block `B`, for unitary `Z_j`.
pub fn residuals<T: Field>(dim: usize, ends: &[[u32; 2]], blocks: &[T], z: &[T]) -> Vec<f64> {
    let mut residuals = vec![0.0; ends.len()];
    parallel::map_items(&mut residuals, 1, |first, out| {
        let (ends, blocks) =
            (&ends[first..][..out.len()], cast_slice(&blocks[first * dim * dim..]));
        EdgeArrays { dim, complex: T::IS_COMPLEX, ends, blocks, weights: None }.misfits(
            dim,
            cast_slice(z),
            out,
        );
        out.iter_mut().for_each(|square| *square = square.sqrt());
    });
    residuals
}

/// The weighted sum of the squared residuals, each of which also goes to `each` if that has room.
#[inline(always)]
fn misfits<T: Field, const D: usize, const K: usize>(
    edges: EdgeArrays<'_>,
    columns: usize,
    y: &[T],
    each: &mut [f64],
) -> f64 {
    let (d, k) = (block::size::<D>(edges.dim), block::size::<K>(columns));
    let (mut fixed, mut sized) = ([[T::ZERO; K]; D], vec![T::ZERO; if D == 0 { d * k } else { 0 }]);
    let (mut sum, ahead) = (0.0, Lookahead::new(edges.ends, y));
    for (edge, (i, j, weight, b)) in edges.iter::<T>(d).enumerate() {
        ahead.fetch(edge, y, d * k);
        let (from, to) = (at(y, d * k, i), at(y, d * k, j));
        let square = if D == 0 {
            sized.copy_from_slice(from);
            dense::add_product([d, d, k], -1.0, b, false, to, &mut sized);
            block::norm_squared(&sized)
        } else {
            block::mul([d, d, k], b, to, fixed.as_flattened_mut());
            block::distance_squared(fixed.as_flattened(), from)
        };
        sum += weight * square;
        if let Some(slot) = each.get_mut(edge) {
            *slot = square;
        }
    }
    sum
}
