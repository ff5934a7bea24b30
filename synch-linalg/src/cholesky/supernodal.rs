//! faer's supernodal factorisation: the quick way where the factor has large dense parts.

use std::sync::Arc;

use bytemuck::{cast_slice, cast_slice_mut};
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::linalg::SupernodalThreshold;
use faer::sparse::linalg::cholesky::{
    CholeskySymbolicParams, LltRef, SymbolicCholesky, SymmetricOrdering,
    factorize_symbolic_cholesky,
};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMatRef};
use faer::{Conj, Mat, MatMut, Par, Side};

use super::ordering::{EdgeBlocks, Ordering};
use crate::edge_sums::THREAD_WORK;
use crate::field::with_field;
use crate::{Buffer, Field, block, parallel};

/// The scalar pattern of the upper triangle, and its symbolic factorisation.
pub(super) struct SupernodalPlan {
    pub dim: usize,
    offsets: Vec<u32>,
    rows: Vec<u32>,
    /// For each link, which block of its column it adds to.
    slots: Vec<u32>,
    symbolic: SymbolicCholesky<u32>,
}

impl SupernodalPlan {
    pub(super) fn new(ordering: &Ordering, dim: usize) -> Option<Arc<Self>> {
        let (steps, d) = (ordering.order.len(), dim as u32);
        let (mut offsets, mut rows, mut slots) = (vec![0], Vec::new(), Vec::new());
        let mut earlier: Vec<u32> = Vec::new();
        for step in 0..steps {
            let links = ordering.links.get(step);
            earlier.clear();
            earlier.extend(links.iter().map(|link| link.earlier));
            earlier.sort_unstable();
            earlier.dedup();
            slots.extend(
                links.iter().map(|link| earlier.partition_point(|&e| e < link.earlier) as u32),
            );
            for column in 0..d {
                rows.extend(earlier.iter().flat_map(|&other| other * d..(other + 1) * d));
                rows.extend(step as u32 * d..=step as u32 * d + column);
                offsets.push(u32::try_from(rows.len()).ok()?);
            }
        }
        let pattern =
            SymbolicSparseColMatRef::new_checked(steps * dim, steps * dim, &offsets, None, &rows);
        let parameters = CholeskySymbolicParams {
            supernodal_flop_ratio_threshold: SupernodalThreshold::FORCE_SUPERNODAL,
            ..Default::default()
        };
        let symbolic = factorize_symbolic_cholesky(
            pattern,
            Side::Upper,
            SymmetricOrdering::Identity,
            parameters,
        )
        .ok()?;
        Some(Arc::new(Self { dim, offsets, rows, slots, symbolic }))
    }

    fn assemble<T: Field>(
        &self,
        ordering: &Ordering,
        diagonal: &[T],
        edges: &EdgeBlocks<'_, T>,
    ) -> Buffer<T> {
        let (d, mut buffer) = (self.dim, Buffer::<T>::zeros(self.rows.len()));
        let values = &mut *buffer;
        for (step, &node) in ordering.order.iter().enumerate() {
            let starts = &self.offsets[step * d..=(step + 1) * d];
            let slots = &self.slots[ordering.links.range(step)];
            for (link, &slot) in ordering.links.get(step).iter().zip(slots) {
                let (weight, entries) = edges(link.edge as usize);
                for (r, c) in (0..d).flat_map(|c| (0..d).map(move |r| (r, c))) {
                    let entry = if link.forward {
                        entries[r * d + c]
                    } else {
                        entries[c * d + r].conjugate()
                    };
                    values[starts[c] as usize + slot as usize * d + r] -= entry * weight;
                }
            }
            let pivot = block::at(diagonal, d * d, node as usize);
            for (r, c) in (0..d).flat_map(|c| (0..=c).map(move |r| (r, c))) {
                values[starts[c + 1] as usize - (c + 1) + r] = pivot[r * d + c];
            }
        }
        buffer
    }
}

pub(super) struct SupernodalFactor<T> {
    plan: Arc<SupernodalPlan>,
    values: Buffer<T>,
}

impl<T: Field> SupernodalFactor<T> {
    pub(super) fn new(
        ordering: &Ordering,
        plan: Arc<SupernodalPlan>,
        diagonal: &[T],
        edges: &EdgeBlocks<'_, T>,
    ) -> Option<Self> {
        let mut values = Buffer::<T>::try_zeros(plan.symbolic.len_val())?;
        let matrix = plan.assemble(ordering, diagonal, edges);
        plan.factorise(T::IS_COMPLEX, cast_slice(&matrix), cast_slice_mut(&mut values))?;
        Some(Self { plan, values })
    }

    pub(super) fn solve(&self, columns: usize, x: &mut [T]) {
        self.plan.substitute(T::IS_COMPLEX, cast_slice(&self.values), columns, cast_slice_mut(x));
    }
}

// Not generic, so that faer's code is compiled in this crate alone. Each call has one thread,
// since its rounding would otherwise depend on their number.
impl SupernodalPlan {
    fn factorise(&self, complex: bool, matrix: &[f64], factor: &mut [f64]) -> Option<()> {
        let size = self.offsets.len() - 1;
        let pattern =
            SymbolicSparseColMatRef::new_checked(size, size, &self.offsets, None, &self.rows);
        with_field!(complex, T => {
            let scratch = self.symbolic.factorize_numeric_llt_scratch::<T>(Par::Seq, Default::default());
            let result = self.symbolic.factorize_numeric_llt::<T>(
                cast_slice_mut(factor),
                SparseColMatRef::new(pattern, cast_slice(matrix)),
                Side::Upper,
                Default::default(),
                Par::Seq,
                MemStack::new(&mut MemBuffer::try_new(scratch).ok()?),
                Default::default(),
            );
            result.ok().map(drop)
        })
    }

    fn substitute(&self, complex: bool, factor: &[f64], columns: usize, x: &mut [f64]) {
        let size = self.offsets.len() - 1;
        with_field!(complex, T => {
            let mut by_rows = MatMut::<T>::from_row_major_slice_mut(cast_slice_mut(x), size, columns);
            let mut by_columns: Mat<T> = by_rows.to_owned();
            // Each share reads the whole factor, so more than two would gain little.
            let shares = if factor.len() * columns > 4 * THREAD_WORK { 2 } else { 1 };
            let (left, right) = by_columns.as_mut().split_at_col_mut(columns.div_ceil(shares));
            parallel::map([left, right].into_iter().filter(|share| share.ncols() > 0), |share| {
                let scratch = self.symbolic.solve_in_place_scratch::<T>(share.ncols(), Par::Seq);
                LltRef::<u32, T>::new(&self.symbolic, cast_slice(factor)).solve_in_place_with_conj(
                    Conj::No,
                    share,
                    Par::Seq,
                    MemStack::new(&mut MemBuffer::new(scratch)),
                );
            });
            by_rows.copy_from(&by_columns);
        });
    }
}
