//! Adding each edge's two absolute values into the sums at its ends.

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::Simd;

use super::by_svd::scaled_svd;
use super::closed_form;
use super::lanes::Lanes;
use super::rank_one::RankOne;
use crate::cache::Lookahead;
use crate::{Field, block};

/// Edges with their blocks and weights, and one sum per node.
pub(super) struct Sums<'a, T> {
    pub edges: &'a [[u32; 2]],
    pub blocks: &'a [T],
    pub weights: Option<&'a [f64]>,
    pub sums: &'a mut [T],
}

impl<T: Field> Sums<'_, T> {
    #[inline(always)]
    fn weight(&self, edge: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[edge])
    }

    /// Edges often come in runs from one node, whose total then stays in a register.
    pub fn add_moduli(&mut self) {
        let Some(&[mut node, _]) = self.edges.first() else { return };
        let mut run = 0.0;
        let sums: &mut [f64] = cast_slice_mut(self.sums);
        let ahead = Lookahead::new(self.edges, sums);
        for (edge, (&[i, j], &entry)) in self.edges.iter().zip(self.blocks).enumerate() {
            ahead.fetch(edge, sums, T::PARTS);
            if i != node {
                sums[node as usize * T::PARTS] += run;
                (node, run) = (i, 0.0);
            }
            let term = closed_form::modulus(entry) * self.weights.map_or(1.0, |all| all[edge]);
            sums[j as usize * T::PARTS] += term;
            run += term;
        }
        sums[node as usize * T::PARTS] += run;
    }

    #[inline(always)]
    pub fn add(&mut self, d: usize, edge: usize, roots: [&[T]; 2]) {
        let weight = self.weight(edge);
        for (node, root) in self.edges[edge].into_iter().zip(roots) {
            block::add_scaled(weight, root, block::at_mut(self.sums, d * d, node as usize));
        }
    }

    /// Adds the roots that lanes hold for the edges from `first` on, one edge per `trusted` flag.
    #[inline(always)]
    pub fn add_lanes<S: Simd, const N: usize>(
        &mut self,
        d: usize,
        first: usize,
        roots: [&[Lanes<S, N>]; 2],
        trusted: &[f64],
    ) {
        let ahead = Lookahead::new(self.edges, self.sums);
        for (lane, &trusted) in trusted.iter().enumerate().take(Lanes::<S, N>::COUNT) {
            ahead.fetch(first + lane, self.sums, d * d);
            if trusted <= 0.0 {
                self.add_by_svd(d, first + lane);
                continue;
            }
            let (weight, ends) = (self.weight(first + lane), self.edges[first + lane]);
            for end in 0..2 {
                let sum =
                    cast_slice_mut::<T, f64>(block::at_mut(self.sums, d * d, ends[end] as usize));
                for (part, root) in sum.iter_mut().zip(roots[end]) {
                    *part += weight * root.values()[lane];
                }
            }
        }
    }

    /// For edges from `first` on whose blocks are unitary matrices times `scales`.
    pub fn add_identities(&mut self, d: usize, first: usize, scales: &[f64]) {
        for (edge, scale) in (first..).zip(scales) {
            let term = T::from_real(scale * self.weight(edge));
            for node in self.edges[edge] {
                let sum = block::at_mut(self.sums, d * d, node as usize);
                sum.iter_mut().step_by(d + 1).for_each(|entry| *entry += term);
            }
        }
    }

    #[cold]
    pub fn add_by_svd(&mut self, d: usize, edge: usize) {
        let reals: &[f64] = cast_slice(block::at(self.blocks, d * d, edge));
        if let Some(block) = reals.try_into().ok().and_then(RankOne::new) {
            let [left, right] = block.absolute_values();
            return self.add(d, edge, [cast_slice(&left), cast_slice(&right)]);
        }
        let Some((svd, scale)) = scaled_svd(d, block::at(self.blocks, d * d, edge)) else { return };
        let root = |vectors: &[T]| {
            let weighted = vectors.iter().zip(svd.values.iter().cycle());
            let weighted: Vec<T> =
                weighted.map(|(&entry, value)| entry * (value * scale)).collect();
            let mut root = vec![T::ZERO; d * d];
            block::mul_adjoint([d; 3], &weighted, vectors, &mut root);
            root
        };
        self.add(d, edge, [&root(&svd.left), &root(&svd.right)]);
    }
}
