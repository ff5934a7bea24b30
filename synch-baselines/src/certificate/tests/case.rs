//! Points whose dual matrix is known by construction, or small enough to decompose.

use std::any::Any;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use synch_engine::{Outcome, Problem, Solver};
use synch_groups::{Orthogonal, Phase, Unitary};
use synch_linalg::{BlockMatrix, Field, block, c64, dense, polar_factors, vector};
use synch_traits::{
    AnyGroup, Assignment, Certificate, CompactGroup, Error, Measurements, Route, Run, Stage, Step,
    Tuning,
};

use crate::certificate::Dual;
use crate::certify;
use crate::point::{ManifoldPoint, Multipliers};

pub type Edges = Vec<[u32; 2]>;

pub fn orthogonal(d: usize) -> AnyGroup<f64> {
    AnyGroup::new(Orthogonal::new(d))
}

pub fn unitary(d: usize) -> AnyGroup<c64> {
    AnyGroup::new(Unitary::new(d))
}

/// Each node joined to the `reach` that follow it around a circle.
pub fn ring(nodes: u32, reach: u32) -> Edges {
    (0..nodes).flat_map(|i| (1..=reach).map(move |step| [i, (i + step) % nodes])).collect()
}

/// A cycle with random chords, `per_node` edges to a node in all.
pub fn expander(nodes: u32, per_node: u32) -> Edges {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let chord = |k| [k % nodes, (k + rng.random_range(1..nodes)) % nodes];
    (0..nodes * (per_node - 1)).map(chord).chain(ring(nodes, 1)).collect()
}

/// Measurements, and a `d × rank` block at each node.
#[derive(Clone)]
pub struct Case<T: Field> {
    pub data: Measurements<AnyGroup<T>>,
    pub blocks: Vec<T>,
}

impl<T: Field> Case<T> {
    /// `X_jk = 3·Z_j (I + spread·H) Z_kᴴ` for random Hermitian `H`, with random weights. `Z` is
    /// stationary, and `S` is a Laplacian whose weights are definite if `spread` is small.
    pub fn planted(group: &AnyGroup<T>, edges: Edges, spread: f64, seed: u64) -> Self {
        let (d, rng) = (group.dim(), &mut Xoshiro256PlusPlus::seed_from_u64(seed));
        let nodes = *edges.as_flattened().iter().max().unwrap() as usize + 1;
        let truth = Assignment::random(group.clone(), nodes, rng);
        let mut measured = vec![T::ZERO; edges.len() * d * d];
        vector::fill_random(seed, &mut measured);
        let [mut middle, mut half] = [(); 2].map(|()| vec![T::ZERO; d * d]);
        for (&[i, j], entries) in edges.iter().zip(measured.chunks_exact_mut(d * d)) {
            block::adjoint(d, entries, &mut middle);
            vector::combine(1.5 * spread, entries, 1.5 * spread, &mut middle);
            block::shift(d, 3.0, &mut middle);
            block::mul([d; 3], truth.block(i as usize), &middle, &mut half);
            block::mul_adjoint([d; 3], &half, truth.block(j as usize), entries);
        }
        let weights: Vec<f64> = edges.iter().map(|_| rng.random_range(0.5..2.0)).collect();
        let data = Measurements::new(group.clone(), nodes, edges, measured).unwrap();
        Self { data: data.with_weights(weights).unwrap(), blocks: truth.into_blocks() }
    }

    /// The same measurements, each times its edge's factor.
    pub fn rescaled(&self, factor: impl Fn(usize) -> f64) -> Self {
        let (data, length) = (&self.data, self.data.group().dim().pow(2));
        let given = data.blocks().iter().enumerate();
        let measured: Vec<T> = given.map(|(k, &entry)| entry * factor(k / length)).collect();
        let weights: Vec<f64> = (0..data.edges().len()).map(|edge| data.weight(edge)).collect();
        let data =
            Measurements::new(data.group().clone(), data.nodes(), data.edges().clone(), measured);
        Self { data: data.unwrap().with_weights(weights).unwrap(), blocks: self.blocks.clone() }
    }

    /// A point about `distance` away at each node, with `rank` columns.
    pub fn moved(&self, distance: f64, rank: usize) -> Self {
        let d = self.data.group().dim();
        let mut squares = vec![T::ZERO; self.data.nodes() * rank * rank];
        vector::fill_random(9, &mut squares);
        let mut blocks = Vec::new();
        for (square, entries) in
            squares.chunks_exact_mut(rank * rank).zip(self.blocks.chunks(d * d))
        {
            square.iter_mut().for_each(|entry| *entry *= distance);
            (0..d * d).for_each(|k| square[k / d * rank + k % d] += entries[k]);
            (d..rank).for_each(|k| square[k * rank + k] += T::ONE);
            polar_factors(rank, square);
            blocks.extend_from_slice(&square[..d * rank]);
        }
        Self { data: self.data.clone(), blocks }
    }

    pub fn on_route(&self, route: Route) -> Self {
        Self { data: self.data.with_tuning(Tuning::on_route(route)), blocks: self.blocks.clone() }
    }

    pub fn assignment(&self) -> Assignment<AnyGroup<T>> {
        Assignment::from_blocks(self.data.group().clone(), self.blocks.clone()).unwrap()
    }

    pub fn cost(&self) -> f64 {
        self.data.cost(&self.assignment()).unwrap()
    }

    pub fn certificate(&self) -> Certificate {
        certify(&self.data, &self.assignment()).unwrap()
    }

    /// The diagonal of `D`.
    pub fn diagonal(&self) -> Vec<f64> {
        let (data, d) = (&self.data, self.data.group().dim());
        let scale = (block::norm_squared(data.blocks()) / (data.edges().len() * d) as f64).sqrt();
        let mut diagonal = vec![0.0; data.nodes() * d];
        for (_, ends, weight) in data.active_edges() {
            for row in ends.iter().flat_map(|&node| node as usize * d..(node as usize + 1) * d) {
                diagonal[row] += weight * scale;
            }
        }
        diagonal
    }

    /// `tr D`.
    pub fn trace(&self) -> f64 {
        self.diagonal().iter().sum()
    }

    /// The eigenvalues and vectors of `D^-½·(X − Λ)·D^-½`, whose largest is the least `η` that holds.
    pub fn dense(&self) -> dense::Eigen<T> {
        let (d, diagonal) = (self.data.group().dim(), self.diagonal());
        let (size, rank) = (diagonal.len(), self.blocks.len() / diagonal.len());
        let (mut matrix, mut entries) = (vec![T::ZERO; size * size], vec![T::ZERO; d * d]);
        let mut add = |[i, j]: [u32; 2], factor: f64, given: &[T]| {
            for (k, &entry) in given.iter().enumerate() {
                let (row, column) = (i as usize * d + k / d, j as usize * d + k % d);
                let entry = entry * (factor / (diagonal[row] * diagonal[column]).sqrt());
                matrix[row * size + column] += entry;
                matrix[column * size + row] += entry.conjugate();
            }
        };
        let mut ratio = entries.clone();
        for (edge, [i, j], weight) in self.data.active_edges() {
            let [from, to] = [i, j].map(|node| block::at(&self.blocks, d * rank, node as usize));
            block::mul_adjoint([d, rank, d], from, to, &mut ratio);
            add([i, j], weight, self.data.block(edge));
            block::mul_adjoint([d; 3], self.data.block(edge), &ratio, &mut entries);
            add([i, i], -weight / 2.0, &entries);
            block::adjoint_mul([d; 3], self.data.block(edge), &ratio, &mut entries);
            add([j, j], -weight / 2.0, &entries);
        }
        dense::eigen(size, &matrix).unwrap()
    }

    pub fn least_shift(&self) -> f64 {
        self.dense().values[0]
    }

    /// Lends `test` what a solver holds at this point.
    pub fn inspect(&self, test: &(dyn Fn(&Inspected<'_, T>) + Sync)) {
        let steps = Mutex::new(Vec::new());
        let record = |step: &Step| {
            steps.lock().unwrap().push(*step);
            ControlFlow::Continue(())
        };
        let lender = Lender { blocks: &self.blocks, steps: &steps, test };
        synch_engine::estimate(&self.data, Run::new().observed_by(&record), |job| job.run(&lender))
            .unwrap();
    }
}

/// Two cliques of [`Prism::SIDE`] phases, each node tied to its twin with the weight `tie`, and
/// all measurements one. The second clique is turned by `angle`.
pub struct Prism {
    pub tie: f64,
    pub angle: f64,
}

impl Prism {
    pub const SIDE: u32 = 15;

    pub fn case(&self) -> Case<c64> {
        let side = Self::SIDE;
        let clique = ring(side, side / 2);
        let mut edges: Edges = (0..side).map(|node| [node, node + side]).collect();
        edges.extend(clique.iter().flat_map(|&ends| [ends, ends.map(|node| node + side)]));
        let mut weights = vec![1.0; edges.len()];
        weights[..side as usize].fill(self.tie);
        let (nodes, ones) = (2 * side as usize, vec![c64::ONE; edges.len()]);
        let data = Measurements::new(AnyGroup::new(Phase), nodes, edges, ones).unwrap();
        let blocks = [c64::ONE, c64::cis(self.angle)].map(|phase| vec![phase; side as usize]);
        Case { data: data.with_weights(weights).unwrap(), blocks: blocks.concat() }
    }

    /// The eigenvector is the optimum, which is constant.
    pub fn least_shift(&self) -> f64 {
        self.tie * (1.0 - self.angle.cos()) / (f64::from(Self::SIDE - 1) + self.tie)
    }
}

pub struct Inspected<'a, T: Field> {
    pub problem: &'a Problem<'a, T>,
    pub point: ManifoldPoint<T>,
    pub multipliers: Multipliers<T>,
    steps: &'a Mutex<Vec<Step>>,
}

impl<T: Field> Inspected<'_, T> {
    pub fn dual(&self) -> Dual<'_, T> {
        Dual::new(self.problem, &self.point, &self.multipliers)
    }

    /// The steps reported since the last call.
    pub fn take_steps(&self) -> Vec<Step> {
        std::mem::take(&mut self.steps.lock().unwrap())
    }
}

struct Lender<'a, T: Field> {
    blocks: &'a [T],
    steps: &'a Mutex<Vec<Step>>,
    test: &'a (dyn Fn(&Inspected<'_, T>) + Sync),
}

impl<T: Field> Solver for Lender<'_, T> {
    fn solve<F: Field>(&self, given: &Problem<F>, _: Option<Vec<F>>) -> Result<Outcome<F>, Error> {
        let matrix: &Arc<BlockMatrix<T>> = (&given.matrix as &dyn Any).downcast_ref().unwrap();
        let problem = &given.over_unitaries(matrix.clone());
        let point = ManifoldPoint::new(problem, self.blocks.to_vec());
        let multipliers = Multipliers::new(problem, &point);
        (self.test)(&Inspected { problem, point, multipliers, steps: self.steps });
        Ok(Outcome::new(
            block::identities(problem.matrix.dim(), problem.matrix.nodes()),
            0.0,
            Stage::Given,
        ))
    }
}

#[track_caller]
pub fn assert_ratio(found: f64, expected: f64, tolerance: f64) {
    assert!((found / expected - 1.0).abs() <= tolerance, "{found:e} is not {expected:e}");
}
