//! The diagonal of `G = L⁻¹`, for a graph's Laplacian `L` without some fixed nodes.
//!
//! Where a sparse factor is affordable the answer is exact. Elsewhere `L = M − N`, with `M` the
//! diagonal and the graph's chains, and `diag G = diag M⁻¹ + diag M⁻¹NGNM⁻¹`. The first term is
//! exact, and the second is the variance of `M⁻¹Nx` over samples `x` of covariance `G`. It is small
//! on just those graphs that fill in, so few samples are needed. Sidén, Lindgren, Bolin and
//! Villani, "Efficient covariance approximations for large sparse precision matrices" (2018).

use std::array::from_fn;

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::cholesky::GroundedFactor;
use crate::{Elimination, Graph, block, dense, parallel, sum_over_edges, vector, vectorised};

/// Multiply-adds up to which the exact answer is always taken: a complete graph of 1,000 nodes.
const ALWAYS_EXACT: f64 = 2e8;
/// A guess at the products that sampling needs for each level of the graph, before it is tried.
const PRODUCTS_PER_LEVEL: f64 = 200.0;
/// The relative standard deviation, in the worst entry, at which sampling stops.
const TARGET_ERROR: f64 = 0.04;
/// Samples to a batch: one cache line per node.
const LANES: usize = 8;
/// Samples between two looks at the error.
const ROUND: usize = 2 * LANES;
const MOST_SAMPLES: usize = 32 * ROUND;
/// A loose bound on the squared error of a sample's entry, relative to that entry's variance.
const SAMPLE_TOLERANCE: f64 = 1e-4;
/// The squared relative error of each row sum.
const ROW_SUM_TOLERANCE: f64 = 1e-12;
const MAX_ITERATIONS: usize = 50_000;

/// Vectors side by side, node by node.
type Batch = Vec<[f64; LANES]>;

/// Parts of the inverse of a Laplacian without the fixed nodes' rows and columns. Both are zero
/// at those nodes.
#[derive(Clone, Debug)]
pub struct InverseDiagonal {
    /// The diagonal.
    pub diagonal: Vec<f64>,
    /// The sum of each row.
    pub row_sums: Vec<f64>,
    /// The largest relative standard deviation of an entry of the diagonal: zero if it is exact.
    pub sampling_error: f64,
}

impl InverseDiagonal {
    /// For a connected graph with positive weights, or else all one, and at least one fixed node.
    ///
    /// `None` if memory runs out, or the weights are too far apart to solve with.
    pub fn new(graph: &Graph, weights: Option<&[f64]>, fixed: &[bool]) -> Option<Self> {
        let laplacian = Laplacian { graph, weights, fixed };
        let levels = graph.depth() as f64;
        let budget = ALWAYS_EXACT.max(PRODUCTS_PER_LEVEL * levels * laplacian.product_cost());
        match graph.complete_within(1, budget) {
            Some(elimination) => laplacian.exact(elimination),
            None => laplacian.sampled(),
        }
    }
}

#[derive(Clone, Copy)]
struct Laplacian<'a> {
    graph: &'a Graph,
    weights: Option<&'a [f64]>,
    fixed: &'a [bool],
}

impl Laplacian<'_> {
    #[inline(always)]
    fn edge(&self, edge: usize) -> (usize, usize, f64) {
        let [i, j] = self.graph.ends()[edge];
        (i as usize, j as usize, self.weights.map_or(1.0, |weights| weights[edge]))
    }

    fn edges(&self) -> impl Iterator<Item = (usize, usize, f64)> {
        (0..self.graph.ends().len()).map(|edge| self.edge(edge))
    }

    fn product_cost(&self) -> f64 {
        (self.graph.ends().len() + 4 * self.graph.nodes()) as f64
    }

    fn clear_fixed<T: Clone>(&self, entries: &mut [T], zero: T) {
        let fixed = entries.iter_mut().zip(self.fixed).filter(|&(_, &fixed)| fixed);
        fixed.for_each(|(entry, _)| *entry = zero.clone());
    }

    fn free_ones(&self) -> Vec<[f64; 1]> {
        self.fixed.iter().map(|&fixed| [f64::from(!fixed)]).collect()
    }

    /// Factorises `M`: the diagonal and the edges between free nodes that `joins` accepts.
    fn factorise<'e>(
        &self,
        elimination: &'e Elimination,
        joins: impl Fn(usize, usize) -> bool,
    ) -> Option<GroundedFactor<'e>> {
        let is_kept = |i: usize, j: usize| !self.fixed[i] && !self.fixed[j] && joins(i, j);
        let mut leaks: Vec<f64> = self.fixed.iter().map(|&fixed| f64::from(fixed)).collect();
        for (i, j, weight) in self.edges().filter(|&(i, j, _)| !is_kept(i, j)) {
            leaks[i] += weight;
            leaks[j] += weight;
        }
        let weight = |edge| match self.edge(edge) {
            (i, j, weight) if is_kept(i, j) => weight,
            _ => 0.0,
        };
        GroundedFactor::new(elimination, &weight, &leaks)
    }

    fn exact(&self, elimination: &Elimination) -> Option<InverseDiagonal> {
        let factor = self.factorise(elimination, |_, _| true)?;
        let (mut diagonal, mut row_sums) = (factor.inverse_diagonal()?, self.free_ones());
        self.clear_fixed(&mut diagonal, 0.0);
        factor.solve(&mut row_sums);
        Some(InverseDiagonal { diagonal, row_sums: row_sums.into_flattened(), sampling_error: 0.0 })
    }

    fn sampled(&self) -> Option<InverseDiagonal> {
        let degrees = self.graph.degrees();
        let in_chain = |i: usize, j: usize| degrees[i].max(degrees[j]) <= 2;
        let kept: Vec<bool> = self.edges().map(|(i, j, _)| in_chain(i, j)).collect();
        let chains = Elimination::new(self.graph.nodes(), self.graph.ends(), Some(&kept))?;
        let mut sampler = Sampler::new(*self, self.factorise(&chains, in_chain)?)?;
        loop {
            let products = sampler.add_round()?;
            let result = sampler.estimate();
            if result.sampling_error <= TARGET_ERROR || sampler.samples >= MOST_SAMPLES {
                return Some(result);
            }
            if sampler.samples == ROUND {
                let rounds = (result.sampling_error / TARGET_ERROR).powi(2);
                let cost = rounds * (products * LANES) as f64 * self.product_cost();
                if let Some(elimination) = self.graph.complete_within(1, cost) {
                    return self.exact(elimination);
                }
            }
        }
    }

    /// `y = L·x`.
    fn multiply<const K: usize>(&self, x: &[[f64; K]], y: &mut [[f64; K]]) {
        sum_over_edges(self.graph.sizes(), 4 * K, y.as_flattened_mut(), &|edges, y| {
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

    /// A random sign on each edge gives forces of covariance `L`, so `L⁻¹` times them has `G`.
    fn random_forces(&self, seed: u64) -> Batch {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut forces = vec![[0.0; LANES]; self.fixed.len()];
        for (i, j, weight) in self.edges() {
            let (signs, size) = (rng.next_u64(), weight.sqrt());
            let force: [f64; LANES] = from_fn(|k| size.copysign(f64::from_bits(signs << k)));
            block::add_scaled(1.0, &force, &mut forces[i]);
            block::add_scaled(-1.0, &force, &mut forces[j]);
        }
        self.clear_fixed(&mut forces, [0.0; LANES]);
        forces
    }

    /// Makes `HᵀLH` the identity, but for directions that are lost in rounding. Returns `LH`.
    fn orthonormalise(&self, modes: &mut Batch) -> Option<Batch> {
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

    /// `L⁻¹b` by conjugate gradients until `rᵀM⁻¹r ≤ tolerance`, and the number of products.
    fn solve<const K: usize>(
        &self,
        chains: &GroundedFactor<'_>,
        mut residual: Vec<[f64; K]>,
        tolerance: f64,
    ) -> Option<(Vec<[f64; K]>, usize)> {
        let [mut x, mut direction, mut work] = from_fn(|_| vec![[0.0; K]; residual.len()]);
        let mut before = [0.0; K];
        for products in 0..MAX_ITERATIONS {
            work.copy_from_slice(&residual);
            chains.solve(&mut work);
            let size = dots(&residual, &work);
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

/// Sums over samples, less their parts along a few slow modes, such as a cluster swinging about
/// the fixed nodes. Those parts would need many samples, and their variance is known exactly.
struct Sampler<'a> {
    laplacian: Laplacian<'a>,
    chains: GroundedFactor<'a>,
    row_sums: Vec<f64>,
    /// `H`, with `HᵀLH = I`.
    modes: Batch,
    /// `LH`.
    mode_forces: Batch,
    /// The part of the diagonal that needs no samples.
    known: Vec<f64>,
    squares: Vec<f64>,
    samples: usize,
    tolerance: f64,
}

impl<'a> Sampler<'a> {
    fn new(laplacian: Laplacian<'a>, chains: GroundedFactor<'a>) -> Option<Self> {
        // This bounds M, and with the largest row sum it bounds L⁻¹M: a residual's worst effect.
        let weight = laplacian.weights.map_or(1.0, vector::largest);
        let norm = 2.0 * weight * f64::from(*laplacian.graph.degrees().iter().max()?);
        let row_sums = laplacian.solve(&chains, laplacian.free_ones(), ROW_SUM_TOLERANCE / norm)?.0;
        let row_sums = row_sums.into_flattened();
        let tolerance = SAMPLE_TOLERANCE / norm / vector::largest(&row_sums);

        let sample = laplacian.solve(&chains, laplacian.random_forces(u64::MAX), tolerance)?.0;
        let tolerance_for_modes =
            SAMPLE_TOLERANCE * vector::largest(sample.as_flattened()).powi(2) / norm;
        let mut modes = laplacian.solve(&chains, sample, tolerance_for_modes)?.0;
        let mode_forces = laplacian.orthonormalise(&mut modes)?;

        let (mut known, mut own) = (chains.inverse_diagonal()?, mode_forces.clone());
        chains.solve(&mut own);
        block::add_scaled(1.0, &squared_distances(&modes, &own), &mut known);
        laplacian.clear_fixed(&mut known, 0.0);
        let squares = vec![0.0; known.len()];
        Some(Self {
            laplacian,
            chains,
            row_sums,
            modes,
            mode_forces,
            known,
            squares,
            samples: 0,
            tolerance,
        })
    }

    /// Draws a round of batches side by side, and returns the number of products that they took.
    fn add_round(&mut self) -> Option<usize> {
        let seeds = (self.samples..self.samples + ROUND).step_by(LANES);
        let mut total = 0;
        for batch in parallel::map(seeds, |seed| self.batch(seed as u64)) {
            let (squares, products) = batch?;
            block::add_scaled(1.0, &squares, &mut self.squares);
            total += products;
        }
        self.samples += ROUND;
        Some(total)
    }

    /// Each node's sum of squares over one batch, and the number of products.
    fn batch(&self, seed: u64) -> Option<(Vec<f64>, usize)> {
        let mut forces = self.laplacian.random_forces(seed);
        let along_modes = overlaps(&self.modes, &forces);
        for (force, modes) in forces.iter_mut().zip(&self.mode_forces) {
            block::add_scaled(-1.0, &mixed(modes, &along_modes), force);
        }
        let (x, products) = self.laplacian.solve(&self.chains, forces.clone(), self.tolerance)?;
        // M⁻¹Nx = x − M⁻¹Lx.
        self.chains.solve(&mut forces);
        Some((squared_distances(&x, &forces), products))
    }

    fn estimate(&self) -> InverseDiagonal {
        let samples = self.samples as f64;
        let parts = || self.known.iter().zip(self.squares.iter().map(|sum| sum / samples));
        let share = parts().map(|(known, sampled)| sampled / (known + sampled)).fold(0.0, f64::max);
        InverseDiagonal {
            diagonal: parts().map(|(known, sampled)| known + sampled).collect(),
            row_sums: self.row_sums.clone(),
            sampling_error: share * (2.0 / samples).sqrt(),
        }
    }
}

/// `aᵀb`.
fn overlaps(a: &Batch, b: &Batch) -> [[f64; LANES]; LANES] {
    let mut sums = [[0.0; LANES]; LANES];
    for (a, b) in a.iter().zip(b) {
        sums.iter_mut().zip(a).for_each(|(sums, &a)| block::add_scaled(a, b, sums));
    }
    sums
}

fn mixed(row: &[f64; LANES], mixing: &[[f64; LANES]; LANES]) -> [f64; LANES] {
    let mut product = [0.0; LANES];
    block::mul([1, LANES, LANES], row, mixing.as_flattened(), &mut product);
    product
}

fn squared_distances(a: &Batch, b: &Batch) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| block::distance_squared(a, b)).collect()
}

fn dots<const K: usize>(a: &[[f64; K]], b: &[[f64; K]]) -> [f64; K] {
    a.iter().zip(b).fold([0.0; K], |sum, (a, b)| from_fn(|k| sum[k] + a[k] * b[k]))
}

/// `y = a·x + b·y`, with factors of its own for each vector.
fn combine<const K: usize>(a: [f64; K], x: &[[f64; K]], b: [f64; K], y: &mut [[f64; K]]) {
    y.iter_mut().zip(x).for_each(|(y, x)| *y = from_fn(|k| a[k] * x[k] + b[k] * y[k]));
}

/// Zero where the divisor is, as it is for a vector that has been solved exactly.
fn ratios<const K: usize>(a: [f64; K], b: [f64; K]) -> [f64; K] {
    from_fn(|k| if b[k] > 0.0 { a[k] / b[k] } else { 0.0 })
}
