//! The Hermitian block matrix of a connected graph, and its products.

mod exact;
mod rough;
mod tiles;
mod triangle;

use std::sync::{Arc, OnceLock};

pub use self::exact::residuals;
pub(crate) use self::exact::{copies, sum_over_edges};
use self::rough::Rough;
pub use self::rough::{Precision, Scratch};
use crate::graph::{Graph, Route};
use crate::polar::add_absolute_values;
use crate::{Buffer, Cholesky, Elimination, Field, Shared, block, parallel, vector};

/// `X`: the block `w·B` at `(i, j)` and its adjoint at `(j, i)` for each edge, summed.
///
/// Exact products read the edge arrays as given, so they need no copy. Rough ones read a single
/// precision copy, dense or sparse, which is built on first use.
pub struct BlockMatrix<T> {
    graph: Arc<Graph>,
    dim: usize,
    blocks: Shared<T>,
    weights: Option<Shared<f64>>,
    largest_entry: f64,
    least_weight: f64,
    block_scale: OnceLock<f64>,
    degrees: OnceLock<Vec<f64>>,
    rough: OnceLock<Option<Rough>>,
}

impl<T: Field> BlockMatrix<T> {
    /// The matrix of one `dim × dim` block per edge, with entries of about `largest_entry` at most.
    /// Weights lie in (0, 1].
    pub fn new(
        graph: Arc<Graph>,
        dim: usize,
        blocks: Shared<T>,
        weights: Option<Shared<f64>>,
        largest_entry: f64,
    ) -> Self {
        let least_weight =
            weights.iter().flat_map(|all| all.iter()).fold(1.0, |least, w| w.min(least));
        let (block_scale, degrees, rough) = Default::default();
        Self {
            graph,
            dim,
            blocks,
            weights,
            largest_entry,
            least_weight,
            block_scale,
            degrees,
            rough,
        }
    }

    /// The matrix of the blocks `UᴴBU`, where `U` is `dim × size` with orthonormal columns.
    pub fn compressed(&self, basis: &[T]) -> Self {
        let (d, size, all) = (self.dim, basis.len() / self.dim, self.blocks());
        let mut blocks = Buffer::zeros(self.graph.ends().len() * size * size);
        parallel::map_items(&mut blocks, size * size, |first, blocks| {
            let mut half = vec![T::ZERO; d * size];
            for (whole, out) in
                all[first * d * d..].chunks_exact(d * d).zip(blocks.chunks_exact_mut(size * size))
            {
                half.fill(T::ZERO);
                T::add_product([d, d, size], 1.0, whole, false, basis, &mut half);
                T::add_product([size, d, size], 1.0, basis, true, &half, out);
            }
        });
        Self::new(
            self.graph.clone(),
            size,
            Shared::new(blocks),
            self.weights.clone(),
            self.largest_entry,
        )
    }

    /// For each node, `Σ w(BBᴴ)^½` over its edges taken outwards. Less `X`, that is semidefinite.
    pub fn absolute_degrees(&self) -> Vec<T> {
        let (length, ends, blocks) = (self.dim * self.dim, self.graph.ends(), self.blocks());
        let mut sums = vec![T::ZERO; self.nodes() * length];
        sum_over_edges(self.graph.sizes(), 8 * length * self.dim, &mut sums, &|range, sums| {
            let blocks = &blocks[range.start * length..range.end * length];
            let weights = self.weights().map(|weights| &weights[range.clone()]);
            add_absolute_values(self.dim, &ends[range], blocks, weights, sums);
        });
        sums
    }

    /// The graph.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The number of nodes.
    pub fn nodes(&self) -> usize {
        self.graph.nodes()
    }

    /// The size of a block.
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// The edges' blocks, unweighted.
    pub fn blocks(&self) -> &[T] {
        &self.blocks
    }

    /// The edges' weights, unless they are all one.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// The least weight.
    pub fn least_weight(&self) -> f64 {
        self.least_weight
    }

    /// About the largest size of an entry of a block; one if all are zero.
    pub fn entry_scale(&self) -> f64 {
        if self.largest_entry > 0.0 { self.largest_entry } else { 1.0 }
    }

    /// The root mean square of the blocks' singular values; one if all are zero.
    pub fn block_scale(&self) -> f64 {
        *parallel::once(&self.block_scale, || {
            let rows = (self.graph.ends().len() * self.dim) as f64;
            let scale = (vector::dot::<T>(&self.blocks, &self.blocks) / rows).sqrt();
            if scale > 0.0 { scale } else { self.entry_scale() }
        })
    }

    /// Each node's sum of weights.
    pub fn degrees(&self) -> &[f64] {
        parallel::once::<Vec<f64>>(&self.degrees, || match self.weights() {
            None => self.graph.degrees().iter().map(|&degree| f64::from(degree)).collect(),
            Some(weights) => self.graph.sum_at_nodes(weights),
        })
    }

    /// The ways to solve with this matrix, each to be tried when the one before is too slow.
    pub fn routes(&self) -> impl Iterator<Item = Route<'_>> {
        self.graph.routes(self.dim * T::PARTS, self.least_weight)
    }

    /// As [`routes`](Self::routes), for a factor of the scalar Laplacian.
    pub fn laplacian_routes(&self) -> impl Iterator<Item = Route<'_>> {
        self.graph.routes(1, self.least_weight)
    }

    /// Builds what the first route needs.
    pub fn prepare(&self) {
        self.degrees();
        if self.routes().next().is_some_and(|route| route.elimination.is_none()) {
            self.rough();
        }
    }

    /// `y = X·x`, for `nodes·dim × columns` matrices by rows.
    pub fn multiply(&self, columns: usize, x: &[T], y: &mut [T]) {
        exact::multiply(self, columns, x, y);
    }

    /// `y ≈ X·x` to at least the given precision. Returns the typical relative error, or zero for
    /// double precision.
    pub fn multiply_to(
        &self,
        precision: Precision,
        columns: usize,
        x: &[T],
        y: &mut [T],
        scratch: &mut Scratch,
    ) -> f64 {
        let Some(rough) = (precision != Precision::Double).then(|| self.rough()).flatten() else {
            self.multiply(columns, x, y);
            return 0.0;
        };
        let scale = vector::largest(x).max(f64::MIN_POSITIVE);
        let scales = [scale.recip(), scale * self.entry_scale()];
        let reals = (bytemuck::cast_slice(x), bytemuck::cast_slice_mut(y));
        rough.multiply(precision, columns, reals, scales, scratch)
    }

    /// `Σ w‖Y_i − B·Y_j‖²_F`, where `Y_i` is `dim × columns`: for unitary `Y_j`, the cost.
    pub fn misfit(&self, columns: usize, y: &[T]) -> f64 {
        exact::misfit(self, columns, y)
    }

    /// Factorises `diagonal − X`, keeping the edges that `elimination` covers.
    pub fn factorise<'a>(
        &self,
        elimination: &'a Elimination,
        diagonal: &[T],
    ) -> Option<Cholesky<'a, T>> {
        let (blocks, weights, length) = (self.blocks(), self.weights(), self.dim * self.dim);
        let edge = |edge| (weights.map_or(1.0, |all| all[edge]), block::at(blocks, length, edge));
        elimination.factorise(self.dim, diagonal, &edge)
    }

    /// Factorises the graph's Laplacian, each edge weighed also by the size of its block. The
    /// heaviest node is tied to zero, which makes it definite and changes no difference.
    pub fn factorise_laplacian<'a>(
        &self,
        elimination: &'a Elimination,
    ) -> Option<Cholesky<'a, f64>> {
        let (d, weights, least) = (self.dim, self.weights(), 1e-8 * self.block_scale());
        let strength = |(edge, own): (usize, &[T])| {
            (block::norm_squared(own) / d as f64).sqrt().max(least)
                * weights.map_or(1.0, |all| all[edge])
        };
        let strengths: Vec<f64> =
            self.blocks.chunks_exact(d * d).enumerate().map(strength).collect();
        let mut diagonal = self.graph.sum_at_nodes(&strengths);
        diagonal.iter_mut().for_each(|sum| *sum *= 1.0 + 1e-14);
        *diagonal.iter_mut().max_by(|a, b| a.total_cmp(b))? *= 2.0;
        elimination.factorise(1, &diagonal, &|edge| (strengths[edge], &[1.0]))
    }

    fn rough(&self) -> Option<&Rough> {
        let entries = rough::Entries {
            graph: &self.graph,
            dim: self.dim,
            parts: T::PARTS,
            blocks: bytemuck::cast_slice(&self.blocks),
            weights: self.weights(),
            factor: self.entry_scale().recip(),
        };
        // Lighter edges would underflow in single precision.
        let build = || (self.least_weight > 1e-20).then(|| Rough::new(&entries)).flatten();
        parallel::once(&self.rough, build).as_ref()
    }
}
