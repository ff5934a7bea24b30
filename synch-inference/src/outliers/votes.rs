//! Moves of single nodes. Edge `[i, j]` votes `X Z_j` for node `i` and `Xᴴ Z_i` for node `j`.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use synch_linalg::{block, parallel, with_size};
use synch_traits::{AnyGroup, CompactGroup, Field, Measurements};

/// The share of its total weight with which a node votes for itself, which stops oscillation.
const INERTIA: f64 = 0.1;

/// A graph is well mixed if this many rounds of averaging even out values to [`EVEN`].
const MIXING_ROUNDS: usize = 30;
const EVEN: f64 = 1e-6;

/// A node reconsiders if its support is below this share of the whole graph's.
const WEAK_SUPPORT: f64 = 0.6;

/// The most votes that are tried as a node's new value.
const MAX_CANDIDATES: usize = 128;

/// A difference below this share of its terms is rounding error.
const CANCELLED: f64 = 1e-12;

/// A graph with its measurements, free of the group's type.
pub(super) struct Votes<'a, T: Field> {
    group: AnyGroup<T>,
    nodes: usize,
    edges: &'a [[u32; 2]],
    blocks: &'a [T],
    /// Each measurement's squared distance from the group, which no assignment can change.
    off_group: Vec<f64>,
}

/// The Geman–McClure support `1/(1 + r²/c²)` of a residual `r` at the scale `c`.
#[inline]
pub(super) fn support(squared_residual: f64, scale: f64) -> f64 {
    scale * scale / (scale * scale + squared_residual)
}

impl<'a, T: Field> Votes<'a, T> {
    pub fn new<G: CompactGroup<Scalar = T>>(data: &'a Measurements<G>) -> Self {
        let group = AnyGroup::new(data.group().clone());
        let (length, blocks) = (group.dim().pow(2), &**data.blocks());
        let off_group =
            parallel::map(blocks.chunks(parallel::PIECE.div_ceil(length) * length), |given| {
                let mut rounded = given.to_vec();
                group.round(&mut rounded);
                let pairs = given.chunks_exact(length).zip(rounded.chunks_exact(length));
                pairs
                    .map(|(given, rounded)| block::distance_squared(given, rounded))
                    .collect::<Vec<_>>()
            });
        Self {
            group,
            nodes: data.nodes(),
            edges: data.edges(),
            blocks,
            off_group: off_group.concat(),
        }
    }

    /// An edge's squared residual less its least possible value. Noise off the group says nothing
    /// of whether an edge agrees with the rest, and would blur those that do not.
    #[inline]
    pub fn excess(&self, edge: usize, squared_residual: f64) -> f64 {
        let excess = squared_residual - self.off_group[edge];
        if excess > CANCELLED * squared_residual { excess } else { 0.0 }
    }

    fn node_totals(&self, per_edge: &[f64]) -> Vec<f64> {
        let mut totals = vec![0.0; self.nodes];
        for (&[i, j], value) in self.edges.iter().zip(per_edge) {
            totals[i as usize] += value;
            totals[j as usize] += value;
        }
        totals
    }

    /// Whether [`average`](Self::average) converges in a few rounds, as tried on random numbers.
    pub fn is_well_mixed(&self, weights: &[f64]) -> bool {
        let degrees = self.node_totals(weights);
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        let mut values: Vec<f64> = degrees.iter().map(|_| rng.random()).collect();
        (0..MIXING_ROUNDS).any(|_| {
            let mut sums = vec![0.0; self.nodes];
            for (&[i, j], weight) in self.edges.iter().zip(weights) {
                sums[i as usize] += weight * values[j as usize];
                sums[j as usize] += weight * values[i as usize];
            }
            let (mut least, mut most) = (1.0, 0.0);
            for node in (0..self.nodes).filter(|&node| degrees[node] > 0.0) {
                values[node] =
                    (sums[node] / degrees[node] + INERTIA * values[node]) / (1.0 + INERTIA);
                (least, most) = (values[node].min(least), values[node].max(most));
            }
            most - least < EVEN
        })
    }

    /// Each node's weighted sum of votes, ready to be rounded: one step of the power method.
    pub fn average(&self, weights: &[f64], current: &[T]) -> Vec<T> {
        let (d, mut sums) = (self.group.dim(), current.to_vec());
        for (own, total) in sums.chunks_exact_mut(d * d).zip(self.node_totals(weights)) {
            let inertia = if total > 0.0 { INERTIA * total } else { 1.0 };
            own.iter_mut().for_each(|entry| *entry *= inertia);
        }
        let mut vote = vec![T::ZERO; d * d];
        with_size!(d => for (edge, &weight) in weights.iter().enumerate() {
            if weight > 0.0 {
                for end in 0..2 {
                    let (vote, node) = (&mut vote[..d * d], self.edges[edge][end] as usize);
                    self.cast(d, edge, end, current, vote);
                    block::add_scaled(weight, vote, block::at_mut(&mut sums, d * d, node));
                }
            }
        });
        sums
    }

    /// An edge's vote for its end 0 or 1.
    #[inline(always)]
    fn cast(&self, d: usize, edge: usize, end: usize, current: &[T], vote: &mut [T]) {
        let measured = block::at(self.blocks, d * d, edge);
        let other = block::at(current, d * d, self.edges[edge][1 - end] as usize);
        match end {
            0 => block::mul([d; 3], measured, other, vote),
            _ => block::adjoint_mul([d; 3], measured, other, vote),
        }
    }

    /// Moves each weakly supported node to the vote that the others support most. Reweighting
    /// alone leaves such a node wherever a few outliers happen to agree. Tells if any moved.
    pub fn reconsider(
        &self,
        weights: &[f64],
        supported: &[f64],
        scale: f64,
        current: &mut [T],
    ) -> bool {
        let weak = WEAK_SUPPORT * supported.iter().sum::<f64>() / weights.iter().sum::<f64>();
        let (totals, supports) = (self.node_totals(weights), self.node_totals(supported));
        let is_weak = |node: u32| supports[node as usize] < weak * totals[node as usize];
        let ends = (0..2 * self.edges.len()).map(|k| (self.edges[k / 2][k % 2], k / 2, k % 2));
        let mut ends: Vec<_> =
            ends.filter(|&(node, edge, _)| weights[edge] > 0.0 && is_weak(node)).collect();
        ends.sort_unstable();

        let (d, mut moved) = (self.group.dim(), false);
        for ends in ends.chunk_by(|a, b| a.0 == b.0) {
            let mut votes = vec![T::ZERO; ends.len() * d * d];
            for (vote, &(_, edge, end)) in votes.chunks_exact_mut(d * d).zip(ends) {
                self.cast(d, edge, end, current, vote);
            }
            let voters: Vec<_> = ends.iter().map(|&(_, edge, _)| (edge, weights[edge])).collect();
            let own = block::at_mut(current, d * d, ends[0].0 as usize);
            moved |= self.elect(&votes, &voters, scale, own);
        }
        moved
    }

    /// `voters` are the edges that cast the votes, with their weights.
    fn elect(&self, votes: &[T], voters: &[(usize, f64)], scale: f64, own: &mut [T]) -> bool {
        let d = self.group.dim();
        let tried = votes.chunks_exact(d * d).step_by(voters.len().div_ceil(MAX_CANDIDATES));
        let mut candidates: Vec<T> = tried.flatten().copied().collect();
        self.group.round(&mut candidates);
        let score = |value: &[T]| -> f64 {
            with_size!(d => {
                let distances = votes.chunks_exact(d * d).map(|vote| block::distance_squared(vote, &value[..d * d]));
                let pairs = distances.zip(voters);
                pairs.map(|(distance, &(edge, weight))| weight * support(self.excess(edge, distance), scale)).sum()
            })
        };
        let scored = candidates.chunks_exact(d * d).map(|value| (score(value), value));
        match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
            // The margin keeps a node from swapping between two votes that tie.
            Some((best, value)) if best > score(own) * (1.0 + 1e-6) => {
                own.copy_from_slice(value);
                true
            }
            _ => false,
        }
    }
}
