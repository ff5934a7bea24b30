//! Double precision passes over the edge arrays.

use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};

use super::BlockMatrix;
use crate::block::{self, at, at_mut};
use crate::cache::Lookahead;
use crate::field::with_field;
use crate::{Buffer, Field, parallel, vector, vectorised};

/// Multiply-adds that are worth a thread.
const THREAD_WORK: usize = 1 << 19;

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

/// How many ranges to cut edges into, when each needs its own copy of the nodes' sums.
pub(crate) fn copies([nodes, edges]: [usize; 2], work: usize) -> usize {
    1 << (edges / (8 * nodes)).clamp(2, 16).min(edges * work / THREAD_WORK).max(1).ilog2()
}

/// Overwrites `sums` with what `add` accumulates over all edges, at a cost of `work` each.
///
/// Each range of edges adds into its own copy, and the ranges depend on the sizes alone.
pub(crate) fn sum_over_edges<T: Field>(
    [nodes, edges]: [usize; 2],
    work: usize,
    sums: &mut [T],
    add: &(dyn Fn(Range<usize>, &mut [T]) + Sync),
) {
    let parts = copies([nodes, edges], work);
    let mut copies: Vec<Buffer<T>> = (1..parts).map(|_| Buffer::zeros(sums.len())).collect();
    sums.fill(T::ZERO);
    let targets = std::iter::once(&mut *sums).chain(copies.iter_mut().map(|copy| &mut **copy));
    let ranges = parallel::ranges(edges, edges.div_ceil(parts));
    parallel::map(ranges.zip(targets), |(range, target)| add(range, target));
    copies.iter().for_each(|copy| vector::combine(1.0, copy, 1.0, sums));
}

/// A range of edges, with complex entries as pairs of reals.
#[derive(Clone, Copy)]
struct Edges<'a> {
    dim: usize,
    complex: bool,
    ends: &'a [[u32; 2]],
    blocks: &'a [f64],
    weights: Option<&'a [f64]>,
}

impl<'a> Edges<'a> {
    fn of<T: Field>(matrix: &'a BlockMatrix<T>, range: Range<usize>) -> Self {
        let (dim, complex) = (matrix.dim, T::IS_COMPLEX);
        let blocks = cast_slice(&matrix.blocks[range.start * dim * dim..]);
        let weights = matrix.weights().map(|weights| &weights[range.clone()]);
        Self { dim, complex, ends: &matrix.graph.ends()[range], blocks, weights }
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

pub(super) fn multiply<T: Field>(matrix: &BlockMatrix<T>, columns: usize, x: &[T], y: &mut [T]) {
    let work = 2 * (matrix.dim * T::PARTS).pow(2) * columns + 8;
    sum_over_edges(matrix.graph.sizes(), work, cast_slice_mut::<T, f64>(y), &|range, y| {
        Edges::of(matrix, range).add_products(columns, cast_slice(x), y);
    });
}

#[inline(always)]
fn add_products<T: Field, const D: usize, const K: usize>(
    edges: Edges<'_>,
    columns: usize,
    x: &[T],
    y: &mut [T],
) {
    let (d, k) = (block::size::<D>(edges.dim), block::size::<K>(columns));
    if D == 0 {
        for (i, j, weight, b) in edges.iter::<T>(d) {
            T::add_product([d, d, k], weight, b, false, at(x, d * k, j), at_mut(y, d * k, i));
            T::add_product([d, d, k], weight, b, true, at(x, d * k, i), at_mut(y, d * k, j));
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

// Summing residuals, since "constant minus trace" cancels away a small cost.
pub(super) fn misfit<T: Field>(matrix: &BlockMatrix<T>, columns: usize, y: &[T]) -> f64 {
    let work = (matrix.dim * T::PARTS).pow(2) * columns + 4;
    let ranges = parallel::ranges(matrix.graph.ends().len(), 2 * THREAD_WORK / work);
    let sums = parallel::map(ranges, |range| {
        Edges::of(matrix, range).misfits(columns, cast_slice(y), &mut [])
    });
    sums.iter().sum()
}

/// `‖B − Z_i Z_jᴴ‖_F` for each edge `[i, j]` with its `dim × dim` block `B`, for unitary `Z_j`.
pub fn residuals<T: Field>(dim: usize, ends: &[[u32; 2]], blocks: &[T], z: &[T]) -> Vec<f64> {
    let mut residuals = vec![0.0; ends.len()];
    parallel::map_items(&mut residuals, 1, |first, out| {
        let (ends, blocks) =
            (&ends[first..][..out.len()], cast_slice(&blocks[first * dim * dim..]));
        Edges { dim, complex: T::IS_COMPLEX, ends, blocks, weights: None }.misfits(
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
    edges: Edges<'_>,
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
            T::add_product([d, d, k], -1.0, b, false, to, &mut sized);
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
