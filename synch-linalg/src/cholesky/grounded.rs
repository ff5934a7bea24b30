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
        let mut places = pattern.columns.offsets.clone();
        for step in 0..order.len() {
            for link in elimination.links.get(step) {
                let place = &mut places[link.earlier as usize];
                while pattern.columns.items[*place as usize] != step as u32 {
                    *place += 1;
                }
                shares[*place as usize] += weight(link.edge as usize);
            }
        }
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

    /// The inverse's diagonal, by selected inversion: from the last column back, the inverse's
    /// entries on the factor's pattern depend only on one another (Takahashi et al., 1973).
    pub(crate) fn inverse_diagonal(&self) -> Option<Vec<f64>> {
        let (columns, steps) = (&self.pattern.columns, self.order.len());
        let (mut buffer, all_shares) = (Buffer::try_zeros(self.shares.len())?, &*self.shares);
        let inverse = &mut *buffer;
        let [mut diagonal, mut spread, mut sums] = std::array::from_fn(|_| vec![0.0; steps]);
        vectorised!(for step in (0..steps).rev() {
            let rows = columns.get(step).iter().map(|&row| row as usize);
            let column = rows.zip(all_shares[columns.range(step)].iter().copied());
            for (row, share) in column.clone() {
                (spread[row], sums[row]) = (share, share * diagonal[self.order[row] as usize]);
            }
            for (row, share) in column.clone() {
                let (later, entries) = (columns.get(row), &inverse[columns.range(row)]);
                sums[row] += gather(later, entries, &spread);
                // This also adds to rows outside the column, which are reset before their use.
                scatter(share, later, entries, &mut sums);
            }
            let mut own = self.pivots[step].recip();
            for ((row, share), entry) in column.zip(&mut inverse[columns.range(step)]) {
                (spread[row], *entry) = (0.0, sums[row]);
                own += share * sums[row];
            }
            diagonal[self.order[step] as usize] = own;
        });
        Some(diagonal)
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

/// `entries · x[rows]`.
#[inline(always)]
fn gather(rows: &[u32], entries: &[f64], x: &[f64]) -> f64 {
    match unbroken(rows) {
        Some(first) if rows.len() >= 64 => {
            crate::vector::dot_piece(entries, &x[first..][..rows.len()])
        }
        _ => rows.iter().zip(entries).map(|(&row, entry)| entry * x[row as usize]).sum(),
    }
}
