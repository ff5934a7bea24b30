//! The Hermitian block matrix of a connected graph, and its products.

mod entries;
mod exact;
mod fused;
mod low_precision;
mod single;
mod sparse;
mod triangle;

use std::sync::{Arc, OnceLock};

use bytemuck::{cast_slice, cast_slice_mut};

use self::entries::Entries;
use self::exact::EdgeArrays;
pub use self::exact::residuals;
use self::low_precision::LowPrecision;
pub use self::single::{NodeFactors, SingleProduct};
use crate::ball::Ball;
use crate::edge_sums::sum_over_edges;
use crate::polar::add_absolute_values;
use crate::{
    Cholesky, Field, LaplacianSolver, Precision, Route, Scratch, Shared, Topology, Tuning, block,
    forest, parallel, route, tall, vector,
};

/// The share of each degree that is added to the Laplacian's diagonal. Across a weaker cut than
/// this, a gradient is only rounding error, which an exact inverse would magnify.
const LEAST_SHIFT: f64 = 1e-13;

/// `X`: the block `w·B` at `(i, j)` and its adjoint at `(j, i)` for each edge, summed.
///
/// Exact products read the edge arrays as given, so they need no copy. Others read a low
/// precision copy, dense or sparse, which is built on first use.
pub struct BlockMatrix<T> {
    graph: Arc<Topology>,
    dim: usize,
    blocks: Shared<T>,
    weights: Option<Shared<f64>>,
    largest_entry: f64,
    least_weight: f64,
    block_scale: OnceLock<f64>,
    degrees: OnceLock<Vec<f64>>,
    low_precision: OnceLock<Option<LowPrecision>>,
    /// `None` on a graph that does not suit products.
    ball: OnceLock<Option<Ball>>,
    is_partial: OnceLock<bool>,
    laplacian: OnceLock<Option<Arc<LaplacianSolver>>>,
}

impl<T: Field> BlockMatrix<T> {
    /// The matrix of one `dim × dim` block per edge, with entries of about `largest_entry` at most.
    /// Weights lie in (0, 1].
    pub fn new(
        graph: Arc<Topology>,
        dim: usize,
        blocks: Shared<T>,
        weights: Option<Shared<f64>>,
        largest_entry: f64,
    ) -> Self {
        let least_weight =
            weights.iter().flat_map(|all| all.iter()).fold(1.0, |least, w| w.min(least));
        Self {
            graph,
            dim,
            blocks,
            weights,
            largest_entry,
            least_weight,
            block_scale: OnceLock::new(),
            degrees: OnceLock::new(),
            low_precision: OnceLock::new(),
            ball: OnceLock::new(),
            is_partial: OnceLock::new(),
            laplacian: OnceLock::new(),
        }
    }

    /// The matrix of the blocks `UᴴBU`, where `U` is `dim × size` with orthonormal columns.
    pub fn compressed(&self, basis: &[T]) -> Self {
        let blocks = tall::compressed(self.dim, self.blocks(), basis);
        let size = basis.len() / self.dim;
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
    pub fn graph(&self) -> &Topology {
        &self.graph
    }

    /// How solvers are to work on it.
    pub fn tuning(&self) -> &Tuning {
        self.graph.tuning()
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

    /// One edge's weight.
    #[inline]
    pub fn weight(&self, edge: usize) -> f64 {
        self.weights().map_or(1.0, |all| all[edge])
    }

    /// Whether the blocks leave some directions out, as common lines and matches with gaps do.
    pub fn is_partial(&self) -> bool {
        *self.is_partial.get_or_init(|| crate::are_often_singular(self.dim, &self.blocks))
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

    /// The sum of all degrees.
    pub fn total_degree(&self) -> f64 {
        match self.weights {
            Some(_) => self.degrees().iter().sum(),
            None => 2.0 * self.graph.ends().len() as f64,
        }
    }

    /// The route to start on.
    pub fn first_route(&self) -> Route {
        if self.ball().is_some() { Route::Products } else { self.factorised_route() }
    }

    fn ball(&self) -> Option<&Ball> {
        let probe = || route::probe_for_products(&self.graph, self.weights());
        parallel::once(&self.ball, probe).as_ref()
    }

    /// A spanning tree with short paths, as each node after the root with the edge to its parent.
    /// `None` unless the graph suits products, and a few passes over the edges find one.
    pub fn shallow_tree(&self) -> Option<Vec<[u32; 2]>> {
        let ball = self.ball()?;
        // The probe spares the densest graphs even one pass.
        let early = || forest::early_tree(self.nodes(), self.graph.ends());
        (ball.size() == 1).then(early).flatten().or_else(|| ball.clone().spanning_tree(&self.graph))
    }

    /// The route to take where products are too slow.
    pub fn factorised_route(&self) -> Route {
        route::factorised(&self.graph, self.dim * T::PARTS)
    }

    /// Whether to give up an approximate factor for an exact one, after so many iterations.
    pub fn is_exact_factor_due(&self, iterations: usize) -> bool {
        route::is_exact_factor_due(&self.graph, iterations)
    }

    /// Whether the matrix is so small that a proof by factorisation is worth it on any route.
    pub fn is_proof_cheap(&self) -> bool {
        route::is_proof_cheap(&self.graph, self.dim * T::PARTS)
    }

    /// Builds what the first route needs.
    pub fn prepare(&self) {
        if self.first_route() == Route::Products {
            self.low_precision();
        }
    }

    /// `y = X·x`, for `nodes·dim × columns` matrices by rows.
    pub fn multiply(&self, columns: usize, x: &[T], y: &mut [T]) {
        self.edges().multiply(columns, cast_slice(x), cast_slice_mut(y));
    }

    /// `y = X·x` and the [`misfit`](Self::misfit) of `elements`, all with square blocks, from one
    /// pass over the edges.
    pub fn multiply_and_misfit(&self, x: &[T], y: &mut [T], elements: &[T]) -> f64 {
        fused::multiply_and_misfit(
            self.edges(),
            cast_slice(x),
            cast_slice_mut(y),
            cast_slice(elements),
        )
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
        let precision = precision.max(self.tuning().least_precision);
        let Some(copy) = (precision < Precision::Double).then(|| self.low_precision()).flatten()
        else {
            self.multiply(columns, x, y);
            return 0.0;
        };
        let scale = vector::largest(x).max(f64::MIN_POSITIVE);
        let scales = [scale.recip(), scale * self.entry_scale()];
        copy.multiply(precision, columns, (cast_slice(x), cast_slice_mut(y)), scales, scratch)
    }

    /// `X`, or `F·X·Fᴴ` for the `factors`, as a product on `columns` vectors that stay in single
    /// precision. `None` where that is less than is asked for, or would gain nothing.
    pub fn in_single_precision<'a>(
        &'a self,
        precision: Precision,
        columns: usize,
        factors: impl FnOnce() -> Option<&'a NodeFactors>,
        scratch: &'a mut Scratch,
    ) -> Option<SingleProduct<'a>> {
        (precision.max(self.tuning().least_precision) < Precision::Double).then_some(())?;
        let LowPrecision::Sparse(sparse) = self.low_precision()? else { return None };
        SingleProduct::new(sparse, columns * T::PARTS, self.entry_scale(), factors(), scratch)
    }

    /// `Σ w‖Y_i − B·Y_j‖²_F`, where `Y_i` is `dim × columns`: for unitary `Y_j`, the cost.
    pub fn misfit(&self, columns: usize, y: &[T]) -> f64 {
        self.edges().misfit(columns, cast_slice(y))
    }

    /// Factorises `diagonal − X`. `None` if that is not positive definite, or memory runs out.
    #[inline(never)]
    pub fn factorise(&self, diagonal: &[T]) -> Option<Cholesky<'_, T>> {
        let blocks = self.blocks();
        let edge = |edge| (self.weight(edge), block::at(blocks, self.dim * self.dim, edge));
        self.graph.elimination()?.factorise(self.dim, diagonal, &edge)
    }

    /// The graph's Laplacian `L`, each edge weighed also by the size of its block, factorised with
    /// `shift` times its diagonal added. Without noise `D − X = Z(L ⊗ I)Zᴴ`.
    #[inline(never)]
    pub fn laplacian(&self, shift: f64) -> Option<Arc<LaplacianSolver>> {
        let factorise = |shift| self.laplacian_of(self.conductances().collect(), shift);
        match shift > LEAST_SHIFT {
            true => factorise(shift),
            false => parallel::once(&self.laplacian, || factorise(LEAST_SHIFT)).clone(),
        }
    }

    /// The same with each edge weighed also by the `amplitudes` at its two ends.
    pub fn laplacian_under(&self, amplitudes: &[f64], shift: f64) -> Option<Arc<LaplacianSolver>> {
        let both =
            self.graph.ends().iter().map(|&[i, j]| amplitudes[i as usize] * amplitudes[j as usize]);
        self.laplacian_of(
            self.conductances().zip(both).map(|(a, b)| a * b).collect(),
            shift.max(LEAST_SHIFT),
        )
    }

    fn laplacian_of(&self, conductances: Vec<f64>, shift: f64) -> Option<Arc<LaplacianSolver>> {
        LaplacianSolver::new(&self.graph, conductances, shift, route::for_laplacian(&self.graph))
            .map(Arc::new)
    }

    fn conductances(&self) -> impl Iterator<Item = f64> {
        let least = 1e-8 * self.block_scale();
        let sizes = self
            .blocks
            .chunks_exact(self.dim * self.dim)
            .map(|entries| (block::norm_squared(entries) / self.dim as f64).sqrt());
        sizes.enumerate().map(move |(edge, size)| size.max(least) * self.weight(edge))
    }

    fn edges(&self) -> EdgeArrays<'_> {
        EdgeArrays {
            dim: self.dim,
            complex: T::IS_COMPLEX,
            ends: self.graph.ends(),
            blocks: cast_slice(&self.blocks),
            weights: self.weights(),
        }
    }

    fn low_precision(&self) -> Option<&LowPrecision> {
        let entries = Entries {
            graph: &self.graph,
            dim: self.dim,
            parts: T::PARTS,
            blocks: cast_slice(&self.blocks),
            weights: self.weights(),
            factor: self.entry_scale().recip(),
        };
        // Lighter edges would underflow in single precision.
        let build = || (self.least_weight > 1e-20).then(|| LowPrecision::new(&entries)).flatten();
        parallel::once(&self.low_precision, build).as_ref()
    }
}
