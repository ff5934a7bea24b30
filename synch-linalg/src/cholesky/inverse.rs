//! The blocks of an inverse that lie on the graph, by Takahashi's recurrence.

use super::blockwise::{BlockFactor, subtract_product};
use super::ordering::Ordering;
use crate::block;

type Square<const D: usize> = [[f64; D]; D];

/// Some blocks of the inverse of a real matrix.
pub struct InverseBlocks<const D: usize> {
    /// At `(i, i)`, for each node.
    pub at_nodes: Vec<Square<D>>,
    /// At `(i, j)`, for each edge.
    pub on_edges: Vec<Square<D>>,
}

impl<const D: usize> InverseBlocks<D> {
    /// Overwrites the factor, from its last column to its first.
    #[inline(always)]
    pub(super) fn new(ordering: &Ordering, mut factor: BlockFactor<'_, f64>) -> Self {
        let (columns, zero) = (&*factor.pattern.columns, [[0.0; D]; D]);
        let below = factor.below.as_chunks_mut::<D>().0.as_chunks_mut::<D>().0;
        let pivots = factor.pivots.as_chunks::<D>().0.as_chunks::<D>().0;
        let mut at_nodes = vec![zero; pivots.len()];
        let (mut shares, mut sums) = (Vec::new(), Vec::new());
        for (step, pivot) in pivots.iter().enumerate().rev() {
            let rows = columns.get(step);
            shares.clear();
            for entries in &below[columns.range(step)] {
                let share = shares.push_mut(zero);
                block::mul(
                    [D; 3],
                    entries.as_flattened(),
                    pivot.as_flattened(),
                    share.as_flattened_mut(),
                );
            }
            sums.clear();
            sums.resize(rows.len(), zero);
            for (place, &row) in rows.iter().enumerate() {
                let (row, mut sum) = (row as usize, sums[place]);
                subtract_product(&at_nodes[ordering.order[row] as usize], &shares[place], &mut sum);
                let mut found = columns.range(row).start;
                for later in place + 1..rows.len() {
                    while columns.items[found] < rows[later] {
                        found += 1;
                    }
                    subtract_product(&below[found], &shares[place], &mut sums[later]);
                    subtract_product(&transposed(&below[found]), &shares[later], &mut sum);
                }
                sums[place] = sum;
            }
            let mut own = zero;
            block::adjoint_mul(
                [D; 3],
                pivot.as_flattened(),
                pivot.as_flattened(),
                own.as_flattened_mut(),
            );
            for (share, sum) in shares.iter().zip(&sums) {
                subtract_product(&transposed(share), sum, &mut own);
            }
            at_nodes[ordering.order[step] as usize] = own;
            below[columns.range(step)].copy_from_slice(&sums);
        }
        let mut on_edges = vec![zero; ordering.links.items.len()];
        for step in 0..pivots.len() {
            for link in ordering.links.get(step) {
                let column = link.earlier as usize;
                let place = columns.get(column).partition_point(|&row| (row as usize) < step);
                let entries = &below[columns.range(column).start + place];
                on_edges[link.edge as usize] =
                    if link.forward { transposed(entries) } else { *entries };
            }
        }
        Self { at_nodes, on_edges }
    }
}

#[inline(always)]
fn transposed<const D: usize>(a: &Square<D>) -> Square<D> {
    let mut out = [[0.0; D]; D];
    block::adjoint(D, a.as_flattened(), out.as_flattened_mut());
    out
}
