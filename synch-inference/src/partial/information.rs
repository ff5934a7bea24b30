//! Each edge's information, in the frame that all nodes share.

use synch_linalg::block::{self, at};
use synch_linalg::{Field, parallel, with_size};
use synch_traits::{AnyGroup, Assignment, CompactGroup, Measurements};

/// A direction with less than this share of an edge's information is not measured.
const UNMEASURED: f64 = 1e-7;

/// Some edges at some elements, for moves `Z_j → Z_j·(I + Ω_j)` in orthonormal coordinates. An edge
/// then costs `excess − 2·pullᵀδ + δᵀHδ`, with `δ = ω_i − ω_j`. All are under the edge's weight.
pub(super) struct Information {
    /// The dimension of the group.
    pub freedom: usize,
    pub ends: Vec<[u32; 2]>,
    /// Each `H`, by rows.
    pub matrices: Vec<f64>,
    pub pulls: Vec<f64>,
    pub excesses: Vec<f64>,
    pub ranks: Vec<usize>,
}

impl Information {
    /// Of the edges at these `indices`. The group must not be finite.
    pub fn new<G: CompactGroup>(
        data: &Measurements<G>,
        elements: &Assignment<G>,
        indices: &[usize],
    ) -> Self {
        let ends = indices.iter().map(|&edge| data.edges()[edge]).collect();
        let weights: Vec<f64> = indices.iter().map(|&edge| data.weight(edge)).collect();
        Self::of_blocks(
            &AnyGroup::new(data.group().clone()),
            [data.blocks(), elements.blocks()],
            (ends, indices, &weights),
        )
    }

    fn of_blocks<T: Field>(
        group: &AnyGroup<T>,
        [blocks, elements]: [&[T]; 2],
        (ends, indices, weights): (Vec<[u32; 2]>, &[usize], &[f64]),
    ) -> Self {
        let (d, freedom, basis) = (group.dim(), group.degrees_of_freedom(), group.lie_algebra());
        let mut products = vec![T::ZERO; freedom * freedom * d * d];
        for (k, product) in products.chunks_exact_mut(d * d).enumerate() {
            block::mul_adjoint(
                [d; 3],
                at(&basis, d * d, k / freedom),
                at(&basis, d * d, k % freedom),
                product,
            );
        }
        let pieces = parallel::map(
            parallel::ranges(indices.len(), parallel::PIECE.div_ceil(d * d)),
            |places| {
                let mut turned = vec![T::ZERO; places.len() * d * d];
                let mut room = vec![T::ZERO; (d * d).max(1)];
                with_size!(d => for (place, out) in places.clone().zip(turned.chunks_exact_mut(d * d)) {
                    let [from, to] = ends[place].map(|node| at(elements, d * d, node as usize));
                    block::adjoint_mul([d; 3], from, at(blocks, d * d, indices[place]), &mut room);
                    block::mul([d; 3], &room, to, out);
                });
                let mut best = turned.clone();
                group.round(&mut best);
                let (mut piece, mut rest) = (Self::empty(freedom), vec![0.0; freedom * freedom]);
                with_size!(d => for ((turned, best), &weight) in turned.chunks_exact(d * d).zip(best.chunks_exact(d * d)).zip(&weights[places]) {
                    block::adjoint_mul([d; 3], best, turned, &mut room);
                    piece.excesses.push(2.0 * weight * (block::trace(d, &room) - block::trace(d, turned)).max(0.0));
                    piece.pulls.extend(basis.chunks_exact(d * d).map(|unit| weight * block::inner(unit, turned)));
                    let first = piece.matrices.len();
                    piece.matrices.extend(products.chunks_exact(d * d).map(|product| weight * block::inner(product, &room)));
                    rest.copy_from_slice(&piece.matrices[first..]);
                piece.ranks.push(if freedom == 3 { rank(3, &mut rest) } else { rank(freedom, &mut rest) });
                });
                piece
            },
        );
        let mut whole = Self { ends, ..Self::empty(freedom) };
        for piece in pieces {
            whole.matrices.extend(piece.matrices);
            whole.pulls.extend(piece.pulls);
            whole.excesses.extend(piece.excesses);
            whole.ranks.extend(piece.ranks);
        }
        whole
    }

    fn empty(freedom: usize) -> Self {
        let (ends, matrices, pulls, excesses, ranks) = Default::default();
        Self { freedom, ends, matrices, pulls, excesses, ranks }
    }

    pub fn matrix(&self, place: usize) -> &[f64] {
        at(&self.matrices, self.freedom * self.freedom, place)
    }

    /// An edge's mean information over the directions that it measures.
    pub fn strength(&self, place: usize) -> f64 {
        block::trace(self.freedom, self.matrix(place)) / self.ranks[place].max(1) as f64
    }
}

/// The indices of the edges that count, or of about `most` that are spread among them.
pub(super) fn active_edges<G: CompactGroup>(data: &Measurements<G>, most: usize) -> Vec<usize> {
    let share = most as f64 / data.edges().len() as f64;
    // An uneven stride does not lock on to a file's period.
    let is_picked = |&edge: &usize| {
        share >= 1.0 || (edge as f64 * std::f64::consts::GOLDEN_RATIO).fract() < share
    };
    data.active_edges().map(|(edge, ..)| edge).filter(is_picked).collect()
}

/// Of a semidefinite matrix, by Cholesky's elimination with the largest pivot first, which spoils it.
#[inline(always)]
fn rank(size: usize, rest: &mut [f64]) -> usize {
    let least = UNMEASURED * block::trace(size, rest);
    for rank in 0..size {
        let is_larger =
            |&a: &usize, &b: &usize| rest[a * (size + 1)].total_cmp(&rest[b * (size + 1)]);
        let pivot = (0..size).max_by(is_larger).unwrap_or(0);
        let value = rest[pivot * (size + 1)];
        if value <= least || value.is_nan() {
            return rank;
        }
        for row in (0..size).filter(|&row| row != pivot) {
            let factor = rest[row * size + pivot] / value;
            for column in 0..size {
                rest[row * size + column] -= factor * rest[pivot * size + column];
            }
        }
        rest[pivot * size..][..size].fill(0.0);
    }
    size
}
