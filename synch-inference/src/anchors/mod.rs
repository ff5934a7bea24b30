//! Nodes held at given values.

mod conflict;

use std::sync::OnceLock;

use synch_linalg::block;
use synch_traits::{
    Assignment, Attempt, CompactGroup, Error, Estimate, Estimator, Measurements, Run,
};

pub use conflict::{AnchorConflict, anchor_conflict};

/// Runs another estimator with some nodes held at given values.
///
/// The anchors take part in the optimisation: they are merged into one node, with their edges
/// rewritten so that the cost is unchanged. A certificate therefore proves optimality among the
/// assignments that respect them. A component without anchors stays free. It costs one copy of
/// the measurements.
///
/// ```
/// use synch_baselines::Mle;
/// use synch_groups::Phase;
/// use synch_inference::Anchored;
/// use synch_traits::{Assignment, Estimator, Measurements, c64};
///
/// // Both edges of a path say "equal", but its ends are held 0.2 apart.
/// let data = Measurements::new(Phase, 3, vec![[0, 1], [1, 2]], vec![c64::ONE; 2])?;
/// let ends = Assignment::from_elements(Phase, &[c64::cis(1.0), c64::cis(1.2)]);
/// let estimate = Anchored::new(Mle::new(), vec![0, 2], ends).estimate(&data)?;
/// assert!((estimate.assignment.block(1)[0].arg() - 1.1).abs() < 1e-9);
/// # Ok::<(), synch_traits::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Anchored<G: CompactGroup, E> {
    inner: E,
    nodes: Vec<usize>,
    values: Assignment<G>,
    name: OnceLock<String>,
}

impl<G: CompactGroup, E> Anchored<G, E> {
    /// Holds `nodes[k]` at element `k` of `values`. They are checked against the measurements.
    pub fn new(inner: E, nodes: Vec<usize>, values: Assignment<G>) -> Self {
        Self { inner, nodes, values, name: OnceLock::new() }
    }

    fn solve_merged(
        &self,
        data: &Measurements<G>,
        run: Run<'_, G>,
        solve: impl FnOnce(&Measurements<G>, Run<'_, G>) -> Result<Attempt<G>, Error>,
    ) -> Result<Attempt<G>, Error> {
        let held = self.held(data)?;
        let Some(&hub) = self.nodes.first() else { return solve(data, run) };
        let merged = merge(data, &held, hub as u32)?;
        let start = run.start.map(|start| self.merged_start(data, start)).transpose()?;
        let mut attempt = solve(&merged, Run { start: start.as_ref(), ..run })?;
        let estimate = &mut attempt.estimate;
        merged.check(&estimate.assignment)?;

        let blocks = self
            .unmerged(estimate.assignment.clone().with_components(merged.components().clone())?)?;
        let kept = estimate.kept(data)?;
        estimate.assignment = Assignment::rounded(data.group().clone(), blocks)?
            .with_components(kept.components().clone())?;

        let residuals = data.residuals(&estimate.assignment)?;
        let both_held = |[i, j]: [u32; 2]| held[i as usize].and(held[j as usize]).is_some();
        let fixed_edges = kept.active_edges().filter(|&(_, ends, _)| both_held(ends));
        let fixed_cost: f64 = fixed_edges.map(|(edge, _, w)| w * residuals[edge].powi(2)).sum();
        estimate.cost += fixed_cost;
        estimate.certificate.iter_mut().for_each(|proof| proof.lower_bound += fixed_cost);
        estimate.relaxation.iter_mut().for_each(|relaxation| relaxation.value += fixed_cost);
        Ok(attempt)
    }

    /// Each node's given value, if it has one.
    fn held(&self, data: &Measurements<G>) -> Result<Vec<Option<&[G::Scalar]>>, Error> {
        Error::check_size("anchor values", self.values.len(), self.nodes.len())?;
        Error::check_size("rows in an anchor", self.values.group().dim(), data.group().dim())?;
        let mut held = vec![None; data.nodes()];
        for (k, &node) in self.nodes.iter().enumerate() {
            let refuse = |expected| Error::parameter("an anchor's node", node, expected);
            let place = held.get_mut(node).ok_or_else(|| refuse("below the number of nodes"))?;
            if place.replace(self.values.block(k)).is_some() {
                return Err(refuse("listed once"));
            }
        }
        Ok(held)
    }

    /// `start` with each component moved onto its anchors, and the merged node at the identity.
    fn merged_start(
        &self,
        data: &Measurements<G>,
        start: &Assignment<G>,
    ) -> Result<Assignment<G>, Error> {
        data.check(start)?;
        let d = data.group().dim();
        let targets: Vec<_> =
            self.nodes.iter().copied().zip(self.values.blocks().chunks_exact(d * d)).collect();
        let mut blocks = start
            .clone()
            .with_components(data.components().clone())?
            .aligned_at(&targets)?
            .into_blocks();
        block::set_identity(d, block::at_mut(&mut blocks, d * d, self.nodes[0]));
        Assignment::rounded(data.group().clone(), blocks)
    }

    /// The solution of the merged problem, moved so that the anchors have their values.
    fn unmerged(&self, merged: Assignment<G>) -> Result<Vec<G::Scalar>, Error> {
        let d = merged.group().dim();
        let mut blocks =
            merged.aligned_at(&[(self.nodes[0], &block::identities(d, 1))])?.into_blocks();
        for (k, &node) in self.nodes.iter().enumerate() {
            block::at_mut(&mut blocks, d * d, node).copy_from_slice(self.values.block(k));
        }
        Ok(blocks)
    }
}

/// With `Z_a = A_a Z_hub` at every anchor, edge `[a, j]` measures `Z_hub Z_jᴴ` as `A_aᴴ X`.
/// Edges keep their indices; one between two anchors becomes a self-loop.
fn merge<G: CompactGroup>(
    data: &Measurements<G>,
    held: &[Option<&[G::Scalar]>],
    hub: u32,
) -> Result<Measurements<G>, Error> {
    let d = data.group().dim();
    let (mut edges, mut blocks) = (data.edges().to_vec(), data.blocks().to_vec());
    for (edge, (ends, out)) in edges.iter_mut().zip(blocks.chunks_exact_mut(d * d)).enumerate() {
        match ends.map(|end| held[end as usize]) {
            [Some(value), None] => block::adjoint_mul([d; 3], value, data.block(edge), out),
            [None, Some(value)] => block::mul([d; 3], data.block(edge), value, out),
            _ => {}
        }
        *ends = ends.map(|end| if held[end as usize].is_some() { hub } else { end });
    }
    let merged = Measurements::new(data.group().clone(), data.nodes(), edges, blocks)?
        .with_tuning(*data.tuning());
    data.weights().map_or(Ok(merged.clone()), |weights| merged.with_weights(weights.clone()))
}

impl<G: CompactGroup, E: Estimator<G>> Estimator<G> for Anchored<G, E> {
    fn name(&self) -> &str {
        self.name.get_or_init(|| format!("{}+anchors", self.inner.name()))
    }

    fn estimate(&self, data: &Measurements<G>) -> Result<Estimate<G>, Error> {
        self.estimate_with(data, Run::new())
    }

    fn estimate_with(&self, data: &Measurements<G>, run: Run<'_, G>) -> Result<Estimate<G>, Error> {
        let whole = |data: &Measurements<G>, run: Run<'_, G>| {
            Ok(Attempt { estimate: self.inner.estimate_with(data, run)?, is_final: true })
        };
        Ok(self.solve_merged(data, run, whole)?.estimate)
    }

    fn first_attempt(&self, data: &Measurements<G>, run: Run<'_, G>) -> Result<Attempt<G>, Error> {
        self.solve_merged(data, run, |data, run| self.inner.first_attempt(data, run))
    }
}
