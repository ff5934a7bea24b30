//! The factor of a Laplacian with some weight leaking to the ground.
//!
//! Each pivot is found as the sum of the weights that remain at its node, never as a difference
//! (Grassmann, Taksar and Heyman, 1985). Every step then adds positive numbers, so each result is
//! accurate to rounding however far apart the weights are. A general Cholesky factor is not.

use std::array::from_fn;
use std::sync::Arc;

use crate::cholesky::{Elimination, Pattern};
use crate::{Buckets, Buffer, vectorised};

/// From this many rows, dense sums are quicker than scattered ones.
const LONG_COLUMN: u32 = 8;

/// `(I − S)·diag(pivots)·(I − S)ᵀ`, where `S` is below the diagonal and not negative.
pub(super) struct GroundedFactor {
    /// The node eliminated at each step.
    pub order: Vec<u32>,
    /// For each step, the later steps in its column of `S`.
    pub columns: Arc<Buckets<u32>>,
    /// `S` by columns: the share of an eliminated node's weight that goes to each later node.
    pub shares: Buffer<f64>,
    pub pivots: Vec<f64>,
}

impl GroundedFactor {
    /// Factorises the Laplacian of these `weights`, plus `leaks` on the diagonal. `None` if memory
    /// runs out, or some node has no path to a leak.
    pub(super) fn exact(elimination: &Elimination, weights: &[f64], leaks: &[f64]) -> Option<Self> {
        let pattern = elimination.pattern();
        let order = elimination.ordering.order.clone();
        let mut shares = Buffer::try_zeros(pattern.columns.items.len())?;
        for_each_link(elimination, |edge, place| shares[place] += weights[edge]);
        let leaks = order.iter().map(|&node| leaks[node as usize]).collect();
        let pivots = vectorised!(eliminate(pattern, &mut shares, leaks));
        Self { order, columns: pattern.columns.clone(), shares, pivots }.if_definite()
    }

    pub(super) fn if_definite(self) -> Option<Self> {
        self.pivots.iter().all(|pivot| pivot.is_normal()).then_some(self)
    }

    /// Overwrites `x`, which holds `K` vectors node by node, with the inverse times `x`.
    pub(super) fn solve<const K: usize>(&self, x: &mut [[f64; K]]) {
        let by_step = self.solved(|node| x[node]);
        by_step.iter().zip(&self.order).for_each(|(from, &node)| x[node as usize] = *from);
    }

    /// The inverse times the vectors whose `row` at each node is given, in the order of elimination.
    pub(super) fn solved<const K: usize>(
        &self,
        row: impl Fn(usize) -> [f64; K],
    ) -> Buffer<[f64; K]> {
        let mut by_step = Buffer::zeros(self.order.len());
        by_step.iter_mut().zip(&self.order).for_each(|(to, &node)| *to = row(node as usize));
        self.substitute(&mut by_step);
        by_step
    }

    fn substitute<const K: usize>(&self, x: &mut [[f64; K]]) {
        vectorised!(self.forwards_and_back(x));
    }

    #[inline(always)]
    fn forwards_and_back<const K: usize>(&self, x: &mut [[f64; K]]) {
        let columns = &*self.columns;
        let shares = &*self.shares;
        let column = |step| columns.get(step).iter().zip(&shares[columns.range(step)]);
        for step in 0..x.len() {
            let current = x[step];
            for (&later, share) in column(step) {
                let later = &mut x[later as usize];
                *later = from_fn(|k| later[k] + share * current[k]);
            }
        }
        for (step, pivot) in self.pivots.iter().enumerate().rev() {
            let scale = pivot.recip();
            let mut sum = x[step].map(|entry| entry * scale);
            for (&later, share) in column(step) {
                let later = x[later as usize];
                sum = from_fn(|k| sum[k] + share * later[k]);
            }
            x[step] = sum;
        }
    }
}

/// Turns each column of weights into shares, after adding what earlier columns pass on. Returns
/// the pivots.
#[inline(always)]
fn eliminate(
    Pattern { rows, columns }: &Pattern,
    shares: &mut [f64],
    mut leaks: Vec<f64>,
) -> Vec<f64> {
    let mut pivots: Vec<f64> = Vec::with_capacity(leaks.len());
    let mut passed_on = vec![0.0; leaks.len()];
    let mut places = columns.offsets.clone();
    let mut combined = Vec::new();
    for step in 0..leaks.len() {
        // A run of columns, each the parent of the one before, often has the same rows to come. Those
        // are added up densely and scattered once.
        let mut earlier_columns = rows.get(step).iter().map(|&earlier| earlier as usize).peekable();
        while let Some(earlier) = earlier_columns.next() {
            let shares_rows = columns.offsets[earlier + 1] - places[earlier] > LONG_COLUMN
                && earlier_columns.peek().is_some_and(|&next| {
                    let [here, there] = [columns.get(earlier), columns.get(next)];
                    here[0] as usize == next && here.len() == there.len() + 1
                });
            let share = shares[places[earlier] as usize];
            places[earlier] += 1;
            leaks[step] += share * leaks[earlier];
            let below = places[earlier] as usize..columns.range(earlier).end;
            let (targets, entries) = (&columns.items[below.clone()], &shares[below]);
            if combined.is_empty() && !shares_rows {
                scatter(share * pivots[earlier], targets, entries, &mut passed_on);
                continue;
            }
            combined.resize(entries.len(), 0.0);
            crate::block::add_scaled(share * pivots[earlier], entries, &mut combined);
            if !shares_rows {
                scatter(1.0, targets, &combined, &mut passed_on);
                combined.clear();
            }
        }
        let column = &mut shares[columns.range(step)];
        for (weight, &row) in column.iter_mut().zip(columns.get(step)) {
            *weight += std::mem::take(&mut passed_on[row as usize]);
        }
        let pivot = leaks[step] + column.iter().sum::<f64>();
        column.iter_mut().for_each(|weight| *weight /= pivot);
        pivots.push(pivot);
    }
    pivots
}

/// Visits each edge with its place among the factor's columns.
pub(super) fn for_each_link(elimination: &Elimination, mut visit: impl FnMut(usize, usize)) {
    let columns = &elimination.pattern().columns;
    let mut places = columns.offsets.clone();
    for step in 0..elimination.ordering.order.len() {
        for link in elimination.ordering.links.get(step) {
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
pub(super) fn unbroken(rows: &[u32]) -> Option<usize> {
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
