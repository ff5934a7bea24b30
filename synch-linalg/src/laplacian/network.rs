//! A weighted graph as an electrical network: potentials and effective resistances.

use super::batch::LANES;
use super::solver::LaplacianSolver;
use crate::{Route, Topology, route};

/// The squared relative error for the random currents that sample resistances, which must reach
/// along every chain.
const SAMPLE_TOLERANCE: f64 = 1e-6;
/// A mean of [`LANES`] squares falls this far below its expectation once in ten thousand times.
const SAMPLE_MARGIN: f64 = 16.0;
/// A squared relative error that rounding lets conjugate gradients reach.
const PRECISE: f64 = 1e-18;
/// The relative error of an entry of the inverse.
const ROUNDING: f64 = 1e-14;

/// How the Laplacians of one connected graph are solved, whatever their weights.
pub struct Wiring<'a> {
    graph: &'a Topology,
    route: Route,
}

impl<'a> Wiring<'a> {
    /// Chooses the route.
    pub fn new(graph: &'a Topology) -> Self {
        Self { graph, route: route::for_resistances(graph) }
    }

    /// Whether potentials and resistances are exact, and a solve costs only a substitution.
    pub fn is_exact(&self) -> bool {
        self.route == Route::ExactFactor
    }

    /// Whether every node is a few steps from every other, as in a random graph.
    pub fn is_well_connected(&self) -> bool {
        self.route == Route::Products
    }

    /// The network with these conductances. `None` if those that are not zero leave the graph
    /// apart, or memory runs out.
    pub fn with(&self, weights: &[f64]) -> Option<Network<'a>> {
        let solver = LaplacianSolver::new(self.graph, weights.to_vec(), 0.0, self.route)?;
        Some(Network { graph: self.graph, solver })
    }

    /// A preconditioner for the Laplacian with these conductances, plus `shift` times its diagonal.
    pub fn shifted(&self, weights: Vec<f64>, shift: f64) -> Option<LaplacianSolver> {
        LaplacianSolver::new(self.graph, weights, shift, self.route)
    }
}

/// A Laplacian `L`, ready to be solved with.
pub struct Network<'a> {
    graph: &'a Topology,
    solver: LaplacianSolver,
}

impl Network<'_> {
    /// The potentials of these currents; see [`LaplacianSolver::solve`].
    pub fn solve(&self, columns: usize, x: &mut [f64]) -> Option<()> {
        self.solver.solve(columns, x)
    }

    /// The same, as precisely as an exact factor would give them.
    pub fn solve_precisely(&self, columns: usize, x: &mut [f64]) -> Option<()> {
        if self.solver.route != Route::ExactFactor {
            return self.solver.solve_to(PRECISE, columns, x);
        }
        self.solver.precondition(columns, x, 0.0);
        Some(())
    }

    /// The effective resistance between the ends of each edge, or a lower bound on it where there
    /// is no exact factor. An edge's leverage in least squares is that times its weight.
    pub fn resistances(&self) -> Option<Vec<f64>> {
        match self.solver.route {
            Route::Products => Some(self.local_resistances()),
            Route::ExactFactor => self.exact_resistances(),
            Route::ApproximateFactor => self.sampled_resistances(),
        }
    }

    fn exact_resistances(&self) -> Option<Vec<f64>> {
        let (diagonal, on_edges) =
            self.solver.factor.as_ref()?.inverse_on_edges(self.graph.elimination()?)?;
        let resistance = |((i, j, _), between): ((usize, usize, f64), f64)| {
            ((diagonal[i] + diagonal[j]) * (1.0 - ROUNDING) - 2.0 * between).max(0.0)
        };
        Some(self.solver.laplacian().edges().zip(on_edges).map(resistance).collect())
    }

    /// The resistance if all nodes but the edge's ends were joined into one.
    fn local_resistances(&self) -> Vec<f64> {
        let degrees = self.solver.degrees();
        let resistance = |(i, j, weight): (usize, usize, f64)| {
            let [from, to] = [i, j].map(|end| (degrees[end] - weight).max(0.0));
            let around = if from + to > 0.0 { from * to / (from + to) } else { 0.0 };
            (weight + around).recip()
        };
        self.solver.laplacian().edges().map(resistance).collect()
    }

    /// A fit to pure noise leaves each edge the share `1 − leverage` of its variance. That shows
    /// the edges of high leverage that lie far from any node of low degree.
    fn sampled_resistances(&self) -> Option<Vec<f64>> {
        let potentials =
            self.solver.solved(self.solver.laplacian().random_forces(0), SAMPLE_TOLERANCE)?;
        let mut resistances = self.local_resistances();
        for (resistance, (i, j, weight, force)) in
            resistances.iter_mut().zip(self.solver.laplacian().random_edge_forces(0))
        {
            let left = |k: usize| force[k] - weight * (potentials[i][k] - potentials[j][k]);
            let share = (0..LANES).map(|k| left(k).powi(2)).sum::<f64>() / (weight * LANES as f64);
            *resistance = resistance.max((1.0 - SAMPLE_MARGIN * share) / weight);
        }
        Some(resistances)
    }
}
