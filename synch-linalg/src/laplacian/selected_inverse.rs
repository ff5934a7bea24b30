//! The entries of a Laplacian's inverse on the pattern of its exact factor.

use super::factor::{GroundedFactor, for_each_link, unbroken};
use crate::cholesky::Elimination;
use crate::padded::Real;
use crate::{Buffer, block, vectorised};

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
        let (mut diagonal, mut front) = (vec![0.0; steps], Front::default());
        vectorised!(for step in (0..steps).rev() {
            let (rows, shares) = (columns.get(step), &all_shares[columns.range(step)]);
            // Most of the work lies in runs of columns that each have one row more than the next.
            let is_in_run = rows.first() == Some(&(step as u32 + 1))
                && rows.len() == columns.get(step + 1).len() + 1;
            if !is_in_run {
                front.entries.clear();
                for (place, &row) in rows.iter().enumerate().rev() {
                    let column = (columns.get(row as usize), &inverse[columns.range(row as usize)]);
                    gather(column, &rows[place + 1..], &mut front.entries);
                    front.entries.push(diagonal[self.order[row as usize] as usize]);
                }
            }
            let (entry, below) = front.extend(shares, self.pivots[step]);
            diagonal[self.order[step] as usize] = entry;
            let places = inverse[columns.range(step)].iter_mut().rev();
            places.zip(below).for_each(|(place, &entry)| *place = entry);
        });
        Some((diagonal, buffer))
    }
}

/// The inverse on the rows of one column, as a dense triangle. Rows and columns run backwards, so
/// that the column before adds to its end.
#[derive(Default)]
struct Front {
    entries: Vec<f64>,
    shares: Vec<f64>,
}

impl Front {
    /// Adds the column that has these `shares` in all the rows so far. Returns its entry on the
    /// diagonal, and the others.
    #[inline(always)]
    fn extend(&mut self, shares: &[f64], pivot: f64) -> (f64, &[f64]) {
        self.shares.clear();
        self.shares.extend(shares.iter().rev());
        let (shares, known) = (&self.shares[..], self.entries.len());
        self.entries.resize(known + shares.len() + 1, 0.0);
        let (mut earlier, sums) = self.entries.split_at_mut(known);
        for (length, &share) in shares.iter().enumerate() {
            let (column, rest) = earlier.split_at_mut(length + 1);
            let mut product = share * column[length];
            for ((sum, &entry), &share_of_row) in sums.iter_mut().zip(&column[..length]).zip(shares)
            {
                *sum = sum.add_product(share, entry);
                product = product.add_product(share_of_row, entry);
            }
            (sums[length], earlier) = (product, rest);
        }
        let entry = pivot.recip() + block::inner(shares, &sums[..shares.len()]);
        sums[shares.len()] = entry;
        (entry, &sums[..shares.len()])
    }
}

/// Appends a column's entries in the `wanted` rows, last first.
#[inline(always)]
fn gather((rows, entries): (&[u32], &[f64]), wanted: &[u32], out: &mut Vec<f64>) {
    /// Past this many rows for each that is wanted, bisection is quicker than a scan.
    const SPARSE: usize = 8;
    let (first, is_sparse) = (unbroken(rows), rows.len() > SPARSE * wanted.len());
    let mut end = rows.len();
    out.extend(wanted.iter().rev().map(|&row| {
        match first {
            Some(first) => end = row as usize - first + 1,
            None if is_sparse => end = rows[..end].partition_point(|&other| other <= row),
            None => {
                while rows[end - 1] > row {
                    end -= 1;
                }
            }
        }
        entries[end - 1]
    }));
}
