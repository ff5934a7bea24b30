//! A weighted graph as an electrical network: potentials and effective resistances.

use super::Laplacian;
use super::batch::{LANES, dots};
use crate::cholesky::GroundedFactor;
use crate::{Elimination, Graph};

/// Multiply-adds for each edge and node up to which a graph is factorised.
const WORK_PER_ITEM: f64 = 2000.0;
/// Up to this many nodes even a dense factor costs no more than a few products.
const FEW_NODES: usize = 64;
/// The squared relative error at which conjugate gradients stop.
const TOLERANCE: f64 = 1e-3;
/// The same for the random currents that sample resistances, which must reach along every chain.
const SAMPLE_TOLERANCE: f64 = 1e-6;
/// A mean of [`LANES`] squares falls this far below its expectation once in ten thousand times.
const SAMPLE_MARGIN: f64 = 16.0;
/// The relative error of an entry of the inverse.
const ROUNDING: f64 = 1e-14;

/// How the Laplacians of one connected graph are solved, whatever their weights.
pub struct Wiring<'a> {
    graph: &'a Graph,
    route: Route<'a>,
    /// The first node where there is a complete factor; conjugate gradients do better with none.
    grounded: Vec<bool>,
}

enum Route<'a> {
    Factor(&'a Elimination),
    /// Conjugate gradients, preconditioned by the diagonal and the chains.
    Products {
        chains: Box<Elimination>,
        well_connected: bool,
    },
}

impl<'a> Wiring<'a> {
    /// `None` if memory runs out.
    pub fn new(graph: &'a Graph) -> Option<Self> {
        let [nodes, edges] = graph.sizes();
        let well_connected = nodes > FEW_NODES && graph.is_well_connected();
        let budget = WORK_PER_ITEM * (edges + nodes) as f64;
        let route = match (!well_connected).then(|| graph.complete_within(1, budget)).flatten() {
            Some(elimination) => Route::Factor(elimination),
            None => Route::Products { chains: Box::new(graph.chains()?), well_connected },
        };
        let mut grounded = vec![false; nodes];
        grounded[0] = matches!(route, Route::Factor(_));
        Some(Self { graph, route, grounded })
    }

    /// Whether potentials and resistances are exact, and a solve costs only a substitution.
    pub fn is_exact(&self) -> bool {
        matches!(self.route, Route::Factor(_))
    }

    /// Whether every node is a few steps from every other, as in a random graph.
    pub fn is_well_connected(&self) -> bool {
        matches!(self.route, Route::Products { well_connected: true, .. })
    }

    /// The network with these conductances. `None` if those that are not zero leave the graph
    /// apart, or memory runs out.
    pub fn with<'w>(&'w self, weights: &'w [f64]) -> Option<Network<'w>> {
        let laplacian =
            Laplacian { graph: self.graph, weights: Some(weights), fixed: &self.grounded };
        let factor = match &self.route {
            Route::Factor(elimination) => laplacian.factorise(elimination, |_, _| true),
            Route::Products { chains, .. } => laplacian.factorise_chains(chains),
        }?;
        Some(Network { wiring: self, laplacian, factor })
    }
}

/// A Laplacian `L`, ready to be solved with.
pub struct Network<'a> {
    wiring: &'a Wiring<'a>,
    laplacian: Laplacian<'a>,
    factor: GroundedFactor<'a>,
}

impl Network<'_> {
    /// Overwrites currents, which have `columns` columns by rows that each sum to zero, with the
    /// potentials `L⁺x` up to a constant. Without an [exact](Wiring::is_exact) factor the error is
    /// a few percent. `None` if the weights are too far apart.
    pub fn solve(&self, columns: usize, x: &mut [f64]) -> Option<()> {
        match columns {
            1 => self.solve_in_groups::<1>(columns, x),
            _ => self.solve_in_groups::<4>(columns, x),
        }
    }

    fn solve_in_groups<const K: usize>(&self, columns: usize, x: &mut [f64]) -> Option<()> {
        for first in (0..columns).step_by(K) {
            let pick = |row: &[f64]| std::array::from_fn(|k| *row.get(first + k).unwrap_or(&0.0));
            let solved =
                self.solved::<K>(x.chunks_exact(columns).map(pick).collect(), TOLERANCE)?;
            for (row, solved) in x.chunks_exact_mut(columns).zip(solved) {
                row[first..].iter_mut().zip(solved).for_each(|(entry, value)| *entry = value);
            }
        }
        Some(())
    }

    fn solved<const K: usize>(&self, mut x: Vec<[f64; K]>, error: f64) -> Option<Vec<[f64; K]>> {
        if self.wiring.is_exact() {
            self.laplacian.clear_fixed(&mut x, [0.0; K]);
            self.factor.solve(&mut x);
            return Some(x);
        }
        let mut smoothed = x.clone();
        self.factor.solve(&mut smoothed);
        let size = dots(&x, &smoothed).into_iter().fold(0.0, f64::max);
        Some(self.laplacian.solve(&self.factor, x, error * size)?.0)
    }

    /// The effective resistance between the ends of each edge, or a lower bound on it where there
    /// is no exact factor. An edge's leverage in least squares is that times its weight.
    pub fn resistances(&self) -> Option<Vec<f64>> {
        match &self.wiring.route {
            Route::Factor(elimination) => self.exact_resistances(elimination),
            Route::Products { well_connected: true, .. } => Some(self.local_resistances()),
            Route::Products { .. } => self.sampled_resistances(),
        }
    }

    fn exact_resistances(&self, elimination: &Elimination) -> Option<Vec<f64>> {
        let (mut diagonal, on_edges) = self.factor.inverse_on_edges(elimination)?;
        self.laplacian.clear_fixed(&mut diagonal, 0.0);
        let resistance = |((i, j, _), between): ((usize, usize, f64), f64)| {
            ((diagonal[i] + diagonal[j]) * (1.0 - ROUNDING) - 2.0 * between).max(0.0)
        };
        Some(self.laplacian.edges().zip(on_edges).map(resistance).collect())
    }

    /// The resistance if all nodes but the edge's ends were joined into one.
    fn local_resistances(&self) -> Vec<f64> {
        let mut degrees = vec![0.0; self.laplacian.fixed.len()];
        for (i, j, weight) in self.laplacian.edges() {
            degrees[i] += weight;
            degrees[j] += weight;
        }
        let resistance = |(i, j, weight): (usize, usize, f64)| {
            let [from, to] = [i, j].map(|end| (degrees[end] - weight).max(0.0));
            let around = if from + to > 0.0 { from * to / (from + to) } else { 0.0 };
            (weight + around).recip()
        };
        self.laplacian.edges().map(resistance).collect()
    }

    /// A fit to pure noise leaves each edge the share `1 − leverage` of its variance. That shows
    /// the edges of high leverage that lie far from any node of low degree.
    fn sampled_resistances(&self) -> Option<Vec<f64>> {
        let potentials = self.solved(self.laplacian.random_forces(0), SAMPLE_TOLERANCE)?;
        let mut resistances = self.local_resistances();
        for (resistance, (i, j, weight, force)) in
            resistances.iter_mut().zip(self.laplacian.random_edge_forces(0))
        {
            let left = |k: usize| force[k] - weight * (potentials[i][k] - potentials[j][k]);
            let share = (0..LANES).map(|k| left(k).powi(2)).sum::<f64>() / (weight * LANES as f64);
            *resistance = resistance.max((1.0 - SAMPLE_MARGIN * share) / weight);
        }
        Some(resistances)
    }
}
