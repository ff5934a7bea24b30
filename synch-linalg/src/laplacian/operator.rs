//! A graph's Laplacian without some fixed nodes: its products and solutions.

use std::array::from_fn;

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::batch::{Batch, LANES, combine, dots, mixed, overlaps, ratios};
use crate::edge_sums::sum_over_edges;
use crate::{block, dense, vectorised};

const MAX_ITERATIONS: usize = 50_000;

#[derive(Clone, Copy)]
pub(super) struct Laplacian<'a> {
    pub nodes: usize,
    pub ends: &'a [[u32; 2]],
    pub weights: &'a [f64],
    /// For each node whether it is fixed, or else empty.
    pub fixed: &'a [bool],
}

impl Laplacian<'_> {
    #[inline(always)]
    fn edge(&self, edge: usize) -> (usize, usize, f64) {
        let [i, j] = self.ends[edge];
        (i as usize, j as usize, self.weights[edge])
    }

    pub(super) fn edges(&self) -> impl Iterator<Item = (usize, usize, f64)> + Clone {
        (0..self.ends.len()).map(|edge| self.edge(edge))
    }

    pub(super) fn clear_fixed<T: Clone>(&self, entries: &mut [T], zero: T) {
        let fixed = entries.iter_mut().zip(self.fixed).filter(|&(_, &fixed)| fixed);
        fixed.for_each(|(entry, _)| *entry = zero.clone());
    }

    pub(super) fn free_ones(&self) -> Vec<[f64; 1]> {
        self.fixed.iter().map(|&fixed| [f64::from(!fixed)]).collect()
    }

    /// The weights of the edges between free nodes that `joins` accepts, and the leaks that stand
    /// for all other edges.
    pub(super) fn grounded(&self, joins: impl Fn(usize, usize) -> bool) -> (Vec<f64>, Vec<f64>) {
        let mut weights = self.weights.to_vec();
        let mut leaks: Vec<f64> = self.fixed.iter().map(|&fixed| f64::from(fixed)).collect();
        for (edge, (i, j, weight)) in self.edges().enumerate() {
            if self.fixed[i] || self.fixed[j] || !joins(i, j) {
                leaks[i] += weight;
                leaks[j] += weight;
                weights[edge] = 0.0;
            }
        }
        (weights, leaks)
    }

    /// `y = L·x`.
    fn multiply<const K: usize>(&self, x: &[[f64; K]], y: &mut [[f64; K]]) {
        sum_over_edges([self.nodes, self.ends.len()], 4 * K, y.as_flattened_mut(), &|edges, y| {
            let y = y.as_chunks_mut::<K>().0;
            vectorised!(for edge in edges {
                let (i, j, weight) = self.edge(edge);
                let flow: [f64; K] = from_fn(|k| weight * (x[i][k] - x[j][k]));
                y[i] = from_fn(|k| y[i][k] + flow[k]);
                y[j] = from_fn(|k| y[j][k] - flow[k]);
            });
        });
        self.clear_fixed(y, [0.0; K]);
    }

    /// Each edge with the root of its weight, under a random sign in each lane.
    pub(super) fn random_edge_forces(
        &self,
        seed: u64,
    ) -> impl Iterator<Item = (usize, usize, f64, [f64; LANES])> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        self.edges().map(move |(i, j, weight)| {
            let (signs, size) = (rng.next_u64(), weight.sqrt());
            (i, j, weight, from_fn(|k| size.copysign(f64::from_bits(signs << k))))
        })
    }

    /// Forces of covariance `L`, so that `L⁻¹` times them has `G`.
    pub(super) fn random_forces(&self, seed: u64) -> Batch {
        let mut forces = vec![[0.0; LANES]; self.nodes];
        for (i, j, _, force) in self.random_edge_forces(seed) {
            block::add_scaled(1.0, &force, &mut forces[i]);
            block::add_scaled(-1.0, &force, &mut forces[j]);
        }
        self.clear_fixed(&mut forces, [0.0; LANES]);
        forces
    }

    /// Makes `HᵀLH` the identity, but for directions that are lost in rounding. Returns `LH`.
    pub(super) fn orthonormalise(&self, modes: &mut Batch) -> Option<Batch> {
        let mut forces = modes.clone();
        self.multiply(modes, &mut forces);
        let gram = overlaps(modes, &forces);
        let dense::Eigen { values, vectors } = dense::eigen(LANES, gram.as_flattened())?;
        let scale =
            |k: usize| if values[k] > 1e-12 * values[0] { values[k].sqrt().recip() } else { 0.0 };
        let mixing = from_fn(|row| from_fn(|k| vectors[row * LANES + k] * scale(k)));
        modes.iter_mut().chain(&mut forces).for_each(|row| *row = mixed(row, &mixing));
        Some(forces)
    }

    /// `L⁻¹b` by conjugate gradients, and the number of products. They stop where `rᵀM⁻¹r` meets the
    /// `goal` for its first value.
    pub(super) fn solve<const K: usize>(
        &self,
        precondition: &dyn Fn(&mut [[f64; K]]),
        mut residual: Vec<[f64; K]>,
        goal: &dyn Fn(f64) -> f64,
    ) -> Option<(Vec<[f64; K]>, usize)> {
        let [mut x, mut direction, mut work] = from_fn(|_| vec![[0.0; K]; residual.len()]);
        let mut before = [0.0; K];
        let mut tolerance = None;
        for products in 0..MAX_ITERATIONS {
            work.copy_from_slice(&residual);
            precondition(&mut work);
            let size = dots(&residual, &work);
            let tolerance =
                *tolerance.get_or_insert_with(|| goal(size.into_iter().fold(0.0, f64::max)));
            if size.iter().all(|&size| size <= tolerance) {
                return Some((x, products));
            }
            size.iter().all(|size| size.is_finite()).then_some(())?;
            combine([1.0; K], &work, ratios(size, before), &mut direction);
            self.multiply(&direction, &mut work);
            let step = ratios(size, dots(&direction, &work));
            combine(step, &direction, [1.0; K], &mut x);
            combine(step.map(|step| -step), &work, [1.0; K], &mut residual);
            before = size;
        }
        None
    }
}
