//! `L·Lᴴ`, a row of small blocks at a time: the quick way where the factor stays sparse.

use std::array::from_fn;

use super::ordering::{EdgeBlocks, Ordering};
use super::pattern::Pattern;
use crate::block::{self, at, at_mut};
use crate::cache::{STREAM_AHEAD, prefetch};
use crate::{Buffer, Field, vectorised};

pub(super) struct BlockFactor<'a, T> {
    pub pattern: &'a Pattern,
    dim: usize,
    /// The blocks of `L` below the diagonal, by columns.
    pub below: Buffer<T>,
    /// The inverses of `L`'s diagonal blocks.
    pub pivots: Vec<T>,
}

impl<'a, T: Field> BlockFactor<'a, T> {
    /// `None` unless `dim` is at most 4, or the 6 of a rigid motion.
    pub(super) fn new(
        ordering: &Ordering,
        pattern: &'a Pattern,
        dim: usize,
        diagonal: &[T],
        edges: &EdgeBlocks<'_, T>,
    ) -> Option<Self> {
        let below = Buffer::try_zeros(pattern.columns.items.len() * dim * dim)?;
        let mut factor = Self { pattern, dim, below, pivots: vec![T::ZERO; diagonal.len()] };
        match dim {
            1 => vectorised!(factor.eliminate::<1, 1>(ordering, diagonal, edges)),
            2 => vectorised!(factor.eliminate::<2, 2>(ordering, diagonal, edges)),
            3 if !T::IS_COMPLEX => vectorised!(factor.eliminate::<3, 4>(ordering, diagonal, edges)),
            3 => vectorised!(factor.eliminate::<3, 3>(ordering, diagonal, edges)),
            4 => vectorised!(factor.eliminate::<4, 4>(ordering, diagonal, edges)),
            6 if !T::IS_COMPLEX => vectorised!(factor.eliminate::<6, 6>(ordering, diagonal, edges)),
            _ => None,
        }?;
        Some(factor)
    }

    /// Finds row k of `L` from the triangular system `L·yᴴ = A[..k, k]`, whose blocks have their rows
    /// padded to `K` entries.
    #[inline(always)]
    fn eliminate<const D: usize, const K: usize>(
        &mut self,
        ordering: &Ordering,
        diagonal: &[T],
        edges: &EdgeBlocks<'_, T>,
    ) -> Option<()> {
        let Pattern { rows, columns } = self.pattern;
        let below = self.below.as_chunks_mut::<D>().0.as_chunks_mut::<D>().0;
        let pivots = self.pivots.as_chunks_mut::<D>().0.as_chunks_mut::<D>().0;
        let zero = [[T::ZERO; D]; D];
        let padded = [[T::ZERO; K]; D];
        let (mut work, mut filled) = (vec![padded; pivots.len()], columns.offsets.clone());
        for (step, &node) in ordering.order.iter().enumerate() {
            for link in ordering.links.get(step) {
                let ((weight, entries), mut oriented) = (edges(link.edge as usize), zero);
                match link.forward {
                    true => oriented.as_flattened_mut().copy_from_slice(entries),
                    false => block::adjoint(D, entries, oriented.as_flattened_mut()),
                }
                for (from, to) in oriented.iter().zip(&mut work[link.earlier as usize]) {
                    block::add_scaled(-weight, from, to);
                }
            }
            let mut pivot = zero;
            pivot.as_flattened_mut().copy_from_slice(at(diagonal, D * D, node as usize));
            for column in rows.get(step).iter().map(|&column| column as usize) {
                let pending = std::mem::replace(&mut work[column], padded);
                let solved = product(&pivots[column], &pending);
                let known = columns.offsets[column] as usize..filled[column] as usize;
                for (&row, entries) in
                    columns.items[known.clone()].iter().zip(&below[known.clone()])
                {
                    subtract_product(entries, &solved, &mut work[row as usize]);
                }
                let solved: [[T; D]; D] = solved.map(|row| from_fn(|k| row[k]));
                block::adjoint(D, solved.as_flattened(), below[known.end].as_flattened_mut());
                subtract_product(&below[known.end], &solved, &mut pivot);
                filled[column] += 1;
            }
            block::inverse_root(D, pivot.as_flattened_mut(), pivots[step].as_flattened_mut())?;
        }
        Some(())
    }

    pub(super) fn solve(&self, columns: usize, x: &mut [T]) {
        match (self.dim, columns) {
            (1, 1) => vectorised!(self.substitute::<1, 1>(columns, x)),
            (2, 2) => vectorised!(self.substitute::<2, 2>(columns, x)),
            (3, 1) => vectorised!(self.substitute::<3, 1>(columns, x)),
            (6, 1) if !T::IS_COMPLEX => vectorised!(self.substitute::<6, 1>(columns, x)),
            (3, 3) if T::IS_COMPLEX => vectorised!(self.substitute::<3, 3>(columns, x)),
            (3, 4) => vectorised!(self.substitute::<3, 4>(columns, x)),
            (1, _) => self.substitute::<1, 0>(columns, x),
            (2, _) => self.substitute::<2, 0>(columns, x),
            (3, _) => self.substitute::<3, 0>(columns, x),
            (6, _) if !T::IS_COMPLEX => self.substitute::<6, 0>(columns, x),
            _ => self.substitute::<4, 0>(columns, x),
        }
    }

    #[inline(always)]
    fn substitute<const D: usize, const K: usize>(&self, columns: usize, x: &mut [T]) {
        let k = block::size::<K>(columns);
        let (pattern, below) = (&*self.pattern.columns, &*self.below);
        let column = |step: usize| {
            let range = pattern.range(step);
            let blocks = below[range.start * D * D..range.end * D * D].chunks_exact(D * D);
            pattern.items[range].iter().map(|&row| row as usize).zip(blocks)
        };
        let (mut fixed, mut sized) =
            ([[T::ZERO; K]; D], vec![T::ZERO; if K == 0 { D * k } else { 0 }]);
        let solved = if K == 0 { &mut sized[..] } else { fixed.as_flattened_mut() };
        for (step, pivot) in self.pivots.chunks_exact(D * D).enumerate() {
            block::mul([D, D, k], pivot, at(x, D * k, step), solved);
            at_mut(x, D * k, step).copy_from_slice(solved);
            for (row, entries) in column(step) {
                subtract::<T, D, K>(k, |i, j| entries[i * D + j], solved, at_mut(x, D * k, row));
            }
        }
        for (step, pivot) in self.pivots.chunks_exact(D * D).enumerate().rev() {
            solved.copy_from_slice(at(x, D * k, step));
            for (row, entries) in column(step) {
                // Columns are read forwards but taken backwards, which the processor cannot follow.
                prefetch(entries, 1, (4 * STREAM_AHEAD).wrapping_neg());
                let adjoint = |i: usize, j: usize| entries[j * D + i].conjugate();
                subtract::<T, D, K>(k, adjoint, at(x, D * k, row), solved);
            }
            block::adjoint_mul([D, D, k], pivot, solved, at_mut(x, D * k, step));
        }
    }
}

/// `out −= a·b` for `k` columns, in registers if `K` says how many they are.
#[inline(always)]
fn subtract<T: Field, const D: usize, const K: usize>(
    k: usize,
    a: impl Fn(usize, usize) -> T,
    b: &[T],
    out: &mut [T],
) {
    if K == 0 {
        return block::add_product([D, D, k], |i, j| -a(i, j), b, out);
    }
    // By loops, since `from_fn` is not inlined for blocks of six.
    let (mut left, mut right, mut sums) = ([[T::ZERO; D]; D], [[T::ZERO; K]; D], [[T::ZERO; K]; D]);
    for (i, row) in left.iter_mut().enumerate() {
        for (j, entry) in row.iter_mut().enumerate() {
            *entry = a(i, j);
        }
    }
    right.as_flattened_mut().copy_from_slice(&b[..D * K]);
    sums.as_flattened_mut().copy_from_slice(&out[..D * K]);
    subtract_product(&left, &right, &mut sums);
    out[..D * K].copy_from_slice(sums.as_flattened());
}

#[inline(always)]
fn product<T: Field, const D: usize, const K: usize>(
    a: &[[T; D]; D],
    b: &[[T; K]; D],
) -> [[T; K]; D] {
    let mut product = [[T::ZERO; K]; D];
    block::mul([D, D, K], a.as_flattened(), b.as_flattened(), product.as_flattened_mut());
    product
}

#[inline(always)]
pub(super) fn subtract_product<T: Field, const D: usize, const K: usize>(
    a: &[[T; D]; D],
    b: &[[T; K]; D],
    out: &mut [[T; K]; D],
) {
    block::add_scaled(-1.0, product(a, b).as_flattened(), out.as_flattened_mut());
}
