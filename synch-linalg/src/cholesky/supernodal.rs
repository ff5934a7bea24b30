//! faer's supernodal factorisation: the quick way where the factor has large dense parts.

use std::sync::Arc;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::linalg::SupernodalThreshold;
use faer::sparse::linalg::cholesky::{
    CholeskySymbolicParams, LltRef, SymbolicCholesky, SymmetricOrdering,
    factorize_symbolic_cholesky,
};
use faer::sparse::{SparseColMatRef, SymbolicSparseColMatRef};
use faer::{Conj, Mat, MatMut, Par, Side};

use super::{EdgeBlocks, Elimination};
use crate::{Buffer, Field, block, c64};

/// The scalar pattern of the upper triangle, and its symbolic factorisation.
pub struct Plan {
    dim: usize,
    offsets: Vec<u32>,
    rows: Vec<u32>,
    /// For each link, which block of its column it adds to.
    slots: Vec<u32>,
    symbolic: SymbolicCholesky<u32>,
}

impl Plan {
    fn new(elimination: &Elimination, dim: usize) -> Option<Arc<Self>> {
        let (steps, d) = (elimination.order.len(), dim as u32);
        let (mut offsets, mut rows, mut slots) = (vec![0], Vec::new(), Vec::new());
        let mut earlier: Vec<u32> = Vec::new();
        for step in 0..steps {
            let links = elimination.links.get(step);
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
        elimination: &Elimination,
        diagonal: &[T],
        edges: &EdgeBlocks<'_, T>,
    ) -> Buffer<T> {
        let (d, mut buffer) = (self.dim, Buffer::<T>::zeros(self.rows.len()));
        let values = &mut *buffer;
        for (step, &node) in elimination.order.iter().enumerate() {
            let starts = &self.offsets[step * d..=(step + 1) * d];
            let slots = &self.slots[elimination.links.range(step)];
            for (link, &slot) in elimination.links.get(step).iter().zip(slots) {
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
            let own = block::at(diagonal, d * d, node as usize);
            for (r, c) in (0..d).flat_map(|c| (0..=c).map(move |r| (r, c))) {
                values[starts[c + 1] as usize - (c + 1) + r] = own[r * d + c];
            }
        }
        buffer
    }
}

pub(super) struct Factor<T> {
    plan: Arc<Plan>,
    values: Buffer<T>,
}

impl<T: Field> Factor<T> {
    pub(super) fn new(
        elimination: &Elimination,
        dim: usize,
        diagonal: &[T],
        edges: &EdgeBlocks<'_, T>,
    ) -> Option<Self> {
        let kept = elimination.plans.supernodal[usize::from(dim > 1)]
            .get_or_init(|| Plan::new(elimination, dim));
        let plan =
            kept.clone().filter(|plan| plan.dim == dim).or_else(|| Plan::new(elimination, dim))?;
        let mut values = Buffer::try_zeros(plan.symbolic.len_val())?;
        T::factorise(&plan, &plan.assemble(elimination, diagonal, edges), &mut values)?;
        Some(Self { plan, values })
    }

    pub(super) fn solve(&self, columns: usize, x: &mut [T]) {
        T::substitute(&self.plan, &self.values, columns, x);
    }
}

/// Keeps faer's generic code compiled in this crate alone. It runs on one thread, since its
/// rounding would otherwise depend on their number.
pub trait Supernodal: Sized {
    fn factorise(plan: &Plan, matrix: &[Self], factor: &mut [Self]) -> Option<()>;
    fn substitute(plan: &Plan, factor: &[Self], columns: usize, x: &mut [Self]);
}

macro_rules! supernodal {
    ($T:ty) => {
        impl Supernodal for $T {
            fn factorise(plan: &Plan, matrix: &[$T], factor: &mut [$T]) -> Option<()> {
                let size = plan.offsets.len() - 1;
                let pattern = SymbolicSparseColMatRef::new_checked(
                    size,
                    size,
                    &plan.offsets,
                    None,
                    &plan.rows,
                );
                let scratch =
                    plan.symbolic.factorize_numeric_llt_scratch::<$T>(Par::Seq, Default::default());
                let result = plan.symbolic.factorize_numeric_llt(
                    factor,
                    SparseColMatRef::new(pattern, matrix),
                    Side::Upper,
                    Default::default(),
                    Par::Seq,
                    MemStack::new(&mut MemBuffer::try_new(scratch).ok()?),
                    Default::default(),
                );
                result.ok().map(drop)
            }

            fn substitute(plan: &Plan, factor: &[$T], columns: usize, x: &mut [$T]) {
                let mut by_rows =
                    MatMut::from_row_major_slice_mut(x, plan.offsets.len() - 1, columns);
                let mut by_columns: Mat<$T> = by_rows.to_owned();
                let scratch = plan.symbolic.solve_in_place_scratch::<$T>(columns, Par::Seq);
                LltRef::new(&plan.symbolic, factor).solve_in_place_with_conj(
                    Conj::No,
                    by_columns.as_mut(),
                    Par::Seq,
                    MemStack::new(&mut MemBuffer::new(scratch)),
                );
                by_rows.copy_from(&by_columns);
            }
        }
    };
}

supernodal!(f64);
supernodal!(c64);
