//! Data snooping: the worst edge goes, the rest are judged anew, and so on.
//!
//! Edges in series share their cost, and once one has gone the others are innocent. One edge more
//! or less changes the Laplacian by rank one, so in the linearised problem each step is one solve.

use synch_linalg::{Field, Network, block};
use synch_traits::Error;

use super::cut::Cut;
use super::deletion::Deleted;
use super::edges::{Edges, unsolvable};
use super::hypothesis::Hypothesis;

/// The steps between two fits. Each has to pass through all before it.
const MAX_STEPS: usize = 64;
/// Dropping an edge that misses by more degrees than this moves the fit too far to be linear.
const LINEAR_DEGREES: f64 = 45.0;

/// The edges that change sides, in order. Only those that are `free` may be taken back.
pub(super) fn flips<T: Field>(
    edges: &Edges<'_, T>,
    hypothesis: &Hypothesis<T>,
    cut: &Cut,
    network: &Network<'_>,
    is_free: impl Fn(usize) -> bool,
) -> Result<Vec<usize>, Error> {
    let mut state = Linearised::new(edges, hypothesis, cut, network);
    let mut flips = Vec::new();
    while let Some((edge, miss)) =
        state.most_misplaced(|edge| is_free(edge) && !flips.contains(&edge))
    {
        flips.push(edge);
        if flips.len() == MAX_STEPS || miss > edges.squared_distance(LINEAR_DEGREES) {
            break;
        }
        state.flip(edge)?;
    }
    Ok(flips)
}

struct Linearised<'a, T: Field> {
    edges: &'a Edges<'a, T>,
    network: &'a Network<'a>,
    cut: &'a Cut,
    /// The raw cost from which each edge is an outlier.
    limits: Vec<f64>,
    weights: Vec<f64>,
    resistances: Vec<f64>,
    residuals: Vec<f64>,
    tangents: Vec<f64>,
    /// The inverse Laplacian is the network's less `Σ c·ppᵀ` over these `(c, p)`.
    updates: Vec<(f64, Vec<f64>)>,
}

impl<'a, T: Field> Linearised<'a, T> {
    fn new(
        edges: &'a Edges<'a, T>,
        Hypothesis { choice, deletion, .. }: &Hypothesis<T>,
        cut: &'a Cut,
        network: &'a Network<'a>,
    ) -> Self {
        let limit = |edge: usize| cut.limit(edges, edge) * deletion.allowance(edge);
        Self {
            edges,
            network,
            cut,
            limits: (0..edges.len()).map(limit).collect(),
            weights: choice.weights(edges),
            resistances: deletion.resistances.clone(),
            residuals: choice.fit.residuals.clone(),
            tangents: choice.fit.tangents.clone(),
            updates: Vec::new(),
        }
    }

    /// The kept edge that is farthest past the cut, or else the rejected one farthest within it,
    /// with its miss.
    fn most_misplaced(&self, is_free: impl Fn(usize) -> bool) -> Option<(usize, f64)> {
        let mut worst = (1.0, None);
        let mut best = (1.0, None);
        for edge in self.edges.originals() {
            let (strength, weight) = (self.edges.strengths[edge], self.weights[edge]);
            let Deleted { spread, miss, cost } =
                Deleted::new(self.residuals[edge], [strength, weight], self.resistances[edge]);
            let excess =
                if miss > self.cut.floor_at(spread) { cost / self.limits[edge] } else { 0.0 };
            if weight > 0.0 && excess > worst.0 {
                worst = (excess, Some((edge, miss)));
            } else if weight == 0.0 && excess < best.0 && is_free(edge) {
                best = (excess, Some((edge, miss)));
            }
        }
        worst.1.or(best.1)
    }

    /// The formula of Sherman and Morrison.
    fn flip(&mut self, flipped: usize) -> Result<(), Error> {
        let (edges, freedom) = (self.edges, self.edges.freedom());
        let change = edges.strengths[flipped] - 2.0 * self.weights[flipped];
        let gain = change / (1.0 + change * self.resistances[flipped]);
        let potentials = self.potentials(edges.ends(flipped))?;
        let pull = block::at(&self.tangents, freedom, flipped).to_vec();
        for (edge, tangent) in self.tangents.chunks_exact_mut(freedom).enumerate() {
            let [i, j] = edges.ends(edge);
            let drop = potentials[i] - potentials[j];
            let before = block::norm_squared(tangent);
            block::add_scaled(-gain * drop, &pull, tangent);
            let growth = block::norm_squared(tangent) - before;
            self.residuals[edge] = (self.residuals[edge] + growth).max(0.0);
            self.resistances[edge] -= gain * drop * drop;
        }
        self.weights[flipped] = if change > 0.0 { change } else { 0.0 };
        self.updates.push((gain, potentials));
        Ok(())
    }

    /// Those of a unit current between two nodes.
    fn potentials(&self, [i, j]: [usize; 2]) -> Result<Vec<f64>, Error> {
        let mut potentials = vec![0.0; self.edges.nodes()];
        potentials[i] = 1.0;
        potentials[j] = -1.0;
        self.network.solve(1, &mut potentials).ok_or_else(unsolvable)?;
        for (gain, earlier) in &self.updates {
            block::add_scaled(-gain * (earlier[i] - earlier[j]), earlier, &mut potentials);
        }
        Ok(potentials)
    }
}
