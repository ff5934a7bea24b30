//! A validated problem: a graph with one matrix per edge.

use std::fmt;
use std::sync::{Arc, OnceLock};

use synch_linalg::{Components, Field, Shared, block};

use crate::limits::{MAX_DIM, MAX_EDGES, MAX_ENTRY, MAX_NODES};
use crate::{Assignment, CompactGroup, Error};

/// Noisy ratios on a graph: edge `[i, j]` measures `Z_i Z_j⁻¹` with any d×d matrix.
///
/// Parallel edges, either direction and several components are all normal. Self-loops and edges
/// of weight zero keep their place in the list but take no part in the cost or the solution.
/// Clones share the arrays and whatever the estimators have built from them.
#[derive(Clone)]
pub struct Measurements<G: CompactGroup> {
    group: G,
    nodes: usize,
    edges: Shared<[u32; 2]>,
    blocks: Shared<G::Scalar>,
    weights: Option<Shared<f64>>,
    self_loops: usize,
    components: Arc<OnceLock<Arc<Components>>>,
}

impl<G: CompactGroup> Measurements<G> {
    /// Measurements of unit weight. `blocks` holds one d×d matrix per edge, by rows. Both arrays
    /// may be a `Vec` or a [`Shared`].
    pub fn new(
        group: G,
        nodes: usize,
        edges: impl Into<Shared<[u32; 2]>>,
        blocks: impl Into<Shared<G::Scalar>>,
    ) -> Result<Self, Error> {
        let (edges, blocks) = (edges.into(), blocks.into());
        check_group(&group)?;
        Error::check_limit("nodes", nodes as u128, MAX_NODES)?;
        Error::check_limit("edges", edges.len() as u128, MAX_EDGES)?;
        let length = group.dim().pow(2);
        Error::check_size("block entries", blocks.len(), edges.len() * length)?;
        if let Some(edge) = edges.iter().position(|&[i, j]| i.max(j) as usize >= nodes) {
            let node = edges[edge][0].max(edges[edge][1]) as usize;
            return Err(Error::NodeOutOfRange { edge, node, nodes });
        }
        let parts: &[f64] = bytemuck::cast_slice(&blocks);
        if let Some(place) = parts.iter().position(|part| part.is_nan() || part.abs() > MAX_ENTRY) {
            let edge = place / G::Scalar::PARTS / length;
            return Err(Error::InvalidEntry { edge, value: parts[place] });
        }
        let self_loops = edges.iter().filter(|[i, j]| i == j).count();
        Ok(Self {
            group,
            nodes,
            edges,
            blocks,
            weights: None,
            self_loops,
            components: Arc::default(),
        })
    }

    /// Measurements of unit weight that are group elements, as `(i, j, Z_i Z_j⁻¹)`.
    pub fn from_elements(
        group: G,
        nodes: usize,
        ratios: impl IntoIterator<Item = (u32, u32, G::Element)>,
    ) -> Result<Self, Error> {
        let (mut edges, mut blocks) = (Vec::new(), Vec::new());
        for (i, j, ratio) in ratios {
            edges.push([i, j]);
            blocks.extend(group.to_block(&ratio));
        }
        Self::new(group, nodes, edges, blocks)
    }

    /// The same edges with other weights, each proportional to 1/variance. Zero drops an edge.
    pub fn with_weights(&self, weights: impl Into<Shared<f64>>) -> Result<Self, Error> {
        let weights = weights.into();
        Error::check_size("weights", weights.len(), self.edges.len())?;
        if let Some(edge) = weights.iter().position(|weight| !(0.0..f64::INFINITY).contains(weight))
        {
            return Err(Error::InvalidWeight { edge, weight: weights[edge] });
        }
        Ok(Self { weights: Some(weights), components: Arc::default(), ..self.clone() })
    }

    /// The group.
    pub fn group(&self) -> &G {
        &self.group
    }

    /// The number of nodes.
    pub fn nodes(&self) -> usize {
        self.nodes
    }

    /// The ends of every edge, as given.
    pub fn edges(&self) -> &Shared<[u32; 2]> {
        &self.edges
    }

    /// The blocks of every edge, as given.
    pub fn blocks(&self) -> &Shared<G::Scalar> {
        &self.blocks
    }

    /// One edge's block, by rows. Like indexing, it panics past the last edge.
    pub fn block(&self, edge: usize) -> &[G::Scalar] {
        block::at(&self.blocks, self.group.dim().pow(2), edge)
    }

    /// The weights, unless they are all one.
    pub fn weights(&self) -> Option<&Shared<f64>> {
        self.weights.as_ref()
    }

    /// One edge's weight. Like indexing, it may panic past the last edge.
    pub fn weight(&self, edge: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[edge])
    }

    /// The number of edges from a node to itself, which are left out.
    pub fn self_loops(&self) -> usize {
        self.self_loops
    }

    /// The edges that count, as `(index, ends, weight)`: no self-loops and no zero weights.
    pub fn active_edges(&self) -> impl Iterator<Item = (usize, [u32; 2], f64)> + '_ {
        let weights = self.weights.as_deref();
        let edges = self.edges.iter().enumerate();
        edges
            .map(move |(edge, &ends)| (edge, ends, weights.map_or(1.0, |weights| weights[edge])))
            .filter(|&(_, [i, j], weight)| i != j && weight > 0.0)
    }

    /// The connected components under the [active edges](Self::active_edges).
    pub fn components(&self) -> &Arc<Components> {
        self.components.get_or_init(|| {
            Arc::new(Components::new(self.nodes, self.active_edges().map(|(_, ends, _)| ends)))
        })
    }

    /// Builds now what estimators would otherwise build on first use, to keep it out of timings.
    pub fn prepare(&self) -> Result<(), Error> {
        self.components();
        Ok(())
    }

    /// `‖X_ij − Z_i Z_jᴴ‖_F` for every edge, active or not.
    pub fn residuals(&self, assignment: &Assignment<G>) -> Result<Vec<f64>, Error> {
        self.check(assignment)?;
        let d = self.group.dim();
        let mut ratio = vec![G::Scalar::ZERO; d * d];
        let residual = |(edge, &[i, j]): (usize, &[u32; 2])| {
            let (from, to) = (assignment.block(i as usize), assignment.block(j as usize));
            block::mul_adjoint([d; 3], from, to, &mut ratio);
            block::distance_squared(&ratio, self.block(edge)).sqrt()
        };
        Ok(self.edges.iter().enumerate().map(residual).collect())
    }

    /// The cost `Σ w‖X_ij − Z_i Z_jᴴ‖²_F` over the active edges.
    pub fn cost(&self, assignment: &Assignment<G>) -> Result<f64, Error> {
        let residuals = self.residuals(assignment)?;
        Ok(self.active_edges().map(|(edge, _, weight)| weight * residuals[edge].powi(2)).sum())
    }

    /// An error unless `assignment` has one block of the right size per node.
    pub fn check(&self, assignment: &Assignment<G>) -> Result<(), Error> {
        Error::check_size("rows in a block", assignment.group().dim(), self.group.dim())?;
        Error::check_size("nodes", assignment.len(), self.nodes)
    }
}

pub(crate) fn check_group(group: &impl CompactGroup) -> Result<(), Error> {
    match group.dim() {
        0 => Err(Error::parameter("the group's matrix size", 0, "at least 1")),
        d => Error::check_limit("rows in a block", d as u128, MAX_DIM),
    }
}

impl<G: CompactGroup> fmt::Debug for Measurements<G> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (group, edges) = (self.group.name(), self.edges.len());
        write!(formatter, "Measurements({group}, {} nodes, {edges} edges)", self.nodes)
    }
}
