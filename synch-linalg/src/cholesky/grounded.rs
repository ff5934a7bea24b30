//! A Laplacian with some weight leaking to the ground: its factor and its inverse's diagonal.
//!
//! Each pivot is found as the sum of the weights that remain at its node, never as a difference
//! (Grassmann, Taksar and Heyman, 1985). Every step then adds positive numbers, so each result is
//! accurate to rounding however far apart the weights are. A general Cholesky factor is not.

use super::Elimination;
use super::blockwise::Pattern;
use crate::{Buffer, vectorised};

/// `(I − S)·diag(pivots)·(I − S)ᵀ`, where `S` is below the diagonal and not negative.
pub(crate) struct GroundedFactor<'a> {
    order: &'a [u32],
    pattern: &'a Pattern,
    /// `S` by columns: the share of an eliminated node's weight that goes to each later node.
    shares: Buffer<f64>,
    pivots: Vec<f64>,
}

impl<'a> GroundedFactor<'a> {
    /// Factorises the Laplacian of the edges that `elimination` covers, plus `leaks` on the
    /// diagonal. `None` if memory runs out, or some node has no path to a leak.
    pub(crate) fn new(
        elimination: &'a Elimination,
        weight: &dyn Fn(usize) -> f64,
        leaks: &[f64],
    ) -> Option<Self> {
        let (order, pattern) = (&elimination.order[..], elimination.pattern());
        let mut shares = Buffer::try_zeros(pattern.columns.items.len())?;
        for_each_link(elimination, |edge, place| shares[place] += weight(edge));
        let mut factor = Self { order, pattern, shares, pivots: Vec::with_capacity(order.len()) };
        let leaks = order.iter().map(|&node| leaks[node as usize]).collect();
        vectorised!(factor.eliminate(leaks));
        factor.pivots.iter().all(|pivot| pivot.is_normal()).then_some(factor)
    }

    /// Turns each column of weights into shares, after adding what earlier columns pass on.
    #[inline(always)]
    fn eliminate(&mut self, mut leaks: Vec<f64>) {
        let (Pattern { rows, columns }, shares) = (self.pattern, &mut *self.shares);
        let (mut passed_on, mut places) = (vec![0.0; leaks.len()], columns.offsets.clone());
        for step in 0..leaks.len() {
            for earlier in rows.get(step).iter().map(|&earlier| earlier as usize) {
                let share = shares[places[earlier] as usize];
                places[earlier] += 1;
                leaks[step] += share * leaks[earlier];
                let below = places[earlier] as usize..columns.range(earlier).end;
                let (targets, entries) = (&columns.items[below.clone()], &shares[below]);
                scatter(share * self.pivots[earlier], targets, entries, &mut passed_on);
            }
            let own = &mut shares[columns.range(step)];
            for (weight, &row) in own.iter_mut().zip(columns.get(step)) {
                *weight += std::mem::take(&mut passed_on[row as usize]);
            }
            let pivot = leaks[step] + own.iter().sum::<f64>();
            own.iter_mut().for_each(|weight| *weight /= pivot);
            self.pivots.push(pivot);
        }
    }

    /// Overwrites `x`, which holds `K` vectors node by node, with the inverse times `x`.
    pub(crate) fn solve<const K: usize>(&self, x: &mut [[f64; K]]) {
        let (columns, shares) = (&self.pattern.columns, &*self.shares);
        let column = |step| {
            let nodes = columns.get(step).iter().map(|&row| self.order[row as usize] as usize);
            nodes.zip(&shares[columns.range(step)])
        };
        for (step, &node) in self.order.iter().enumerate() {
            for (later, share) in column(step) {
                x[later] = std::array::from_fn(|k| x[later][k] + share * x[node as usize][k]);
            }
        }
        for (step, &node) in self.order.iter().enumerate().rev() {
            let scale = self.pivots[step].recip();
            let own = x[node as usize].map(|entry| entry * scale);
            x[node as usize] = column(step).fold(own, |sum, (later, share)| {
                std::array::from_fn(|k| sum[k] + share * x[later][k])
            });
        }
    }

    /// The inverse's diagonal.
    pub(crate) fn inverse_diagonal(&self) -> Option<Vec<f64>> {
        Some(self.selected_inverse()?.0)
    }

    /// The inverse's diagonal, and its entry for each edge of the complete `elimination`.
    pub(crate) fn inverse_on_edges(
        &self,
        elimination: &Elimination,
    ) -> Option<(Vec<f64>, Vec<f64>)> {
        let (diagonal, below) = self.selected_inverse()?;
        let mut on_edges = vec![0.0; elimination.links.items.len()];
        for_each_link(elimination, |edge, place| on_edges[edge] = below[place]);
        Some((diagonal, on_edges))
    }

    /// The inverse's diagonal and its entries on the factor's pattern, which from the last column
    /// back depend only on one another (Takahashi et al., 1973).
    fn selected_inverse(&self) -> Option<(Vec<f64>, Buffer<f64>)> {
        let (columns, steps) = (&self.pattern.columns, self.order.len());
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
            let own = self.pivots[step].recip() + crate::block::inner(shares, &sums);
            diagonal[self.order[step] as usize] = own;
        });
        Some((diagonal, buffer))
    }
}

/// Visits each edge with its place among the factor's columns.
fn for_each_link(elimination: &Elimination, mut visit: impl FnMut(usize, usize)) {
    let columns = &elimination.pattern().columns;
    let mut places = columns.offsets.clone();
    for step in 0..elimination.order.len() {
        for link in elimination.links.get(step) {
            let place = &mut places[link.earlier as usize];
            while columns.items[*place as usize] != step as u32 {
                *place += 1;
            }
            visit(link.edge as usize, *place as usize);
        }
    }
}

/// The first of increasing `rows`, if they have no holes, as in the dense end of a factor.
#[inline(always)]
fn unbroken(rows: &[u32]) -> Option<usize> {
    let (first, last) = (*rows.first()? as usize, *rows.last()? as usize);
    (last - first + 1 == rows.len()).then_some(first)
}

/// `out[rows] += factor·entries`.
#[inline(always)]
fn scatter(factor: f64, rows: &[u32], entries: &[f64], out: &mut [f64]) {
    match unbroken(rows) {
        Some(first) => crate::block::add_scaled(factor, entries, &mut out[first..]),
        None => {
            rows.iter().zip(entries).for_each(|(&row, entry)| out[row as usize] += factor * entry)
        }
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
