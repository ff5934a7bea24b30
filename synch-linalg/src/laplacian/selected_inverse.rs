//! The entries of a Laplacian's inverse on the pattern of its exact factor.

use super::factor::{GroundedFactor, for_each_link, unbroken};
use crate::cholesky::Elimination;
use crate::{Buffer, vectorised};

impl GroundedFactor {
    /// The inverse's diagonal.
    pub(super) fn inverse_diagonal(&self) -> Option<Vec<f64>> {
        Some(self.selected_inverse()?.0)
    }

    /// The inverse's diagonal, and its entry for each edge of the `elimination`.
    pub(super) fn inverse_on_edges(
        &self,
        elimination: &Elimination,
    ) -> Option<(Vec<f64>, Vec<f64>)> {
        let (diagonal, below) = self.selected_inverse()?;
        let mut on_edges = vec![0.0; elimination.ordering.links.items.len()];
        for_each_link(elimination, |edge, place| on_edges[edge] = below[place]);
        Some((diagonal, on_edges))
    }

    /// The inverse's diagonal and its entries on the factor's pattern, which from the last column
    /// back depend only on one another (Takahashi et al., 1973).
    fn selected_inverse(&self) -> Option<(Vec<f64>, Buffer<f64>)> {
        let (columns, steps) = (&*self.columns, self.order.len());
        let (mut buffer, all_shares) = (Buffer::try_zeros(self.shares.len())?, &*self.shares);
        let inverse = &mut *buffer;
        let (mut diagonal, mut sums) = (vec![0.0; steps], Vec::new());
        vectorised!(for step in (0..steps).rev() {
            let (rows, shares) = (columns.get(step), &all_shares[columns.range(step)]);
            sums.clear();
            sums.resize(rows.len(), 0.0);
            for (place, (&row, &share)) in rows.iter().zip(shares).enumerate() {
                let row = row as usize;
                let column = (columns.get(row), &inverse[columns.range(row)]);
                let rest = (&rows[place + 1..], &shares[place + 1..]);
                let product = symmetric_product(column, rest, share, &mut sums[place + 1..]);
                sums[place] += product + share * diagonal[self.order[row] as usize];
            }
            inverse[columns.range(step)].copy_from_slice(&sums);
            let entry = self.pivots[step].recip() + crate::block::inner(shares, &sums);
            diagonal[self.order[step] as usize] = entry;
        });
        Some((diagonal, buffer))
    }
}

/// One column's part in a symmetric matrix times `x`, which has only some `wanted` rows of the
/// column. Adds `factor` times the column to `out`, and returns the column's product with `x`.
#[inline(always)]
fn symmetric_product(
    (rows, entries): (&[u32], &[f64]),
    (wanted, x): (&[u32], &[f64]),
    factor: f64,
    out: &mut [f64],
) -> f64 {
    /// Past this many rows for each that is wanted, bisection is quicker than a scan.
    const SPARSE: usize = 8;
    if rows.len() == wanted.len() && rows.len() >= 8 {
        crate::block::add_scaled(factor, entries, out);
        return crate::vector::dot_piece(entries, x);
    }
    let (first, is_sparse) = (unbroken(rows), rows.len() > SPARSE * wanted.len());
    let (mut place, mut product) = (0, 0.0);
    for ((&row, x), out) in wanted.iter().zip(x).zip(out) {
        match first {
            Some(first) => place = row as usize - first,
            None if is_sparse => place += rows[place..].partition_point(|&other| other < row),
            None => {
                while rows[place] < row {
                    place += 1;
                }
            }
        }
        product += entries[place] * x;
        *out += factor * entries[place];
    }
    product
}
