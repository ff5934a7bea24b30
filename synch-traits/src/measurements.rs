//! A validated problem: a graph with one matrix per edge.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, OnceLock};

use bytemuck::cast_slice;
use synch_linalg::{
    Components, Field, Shared, Topology, Tuning, are_often_singular, block, parallel, residuals,
    vector::Sizes, vectorised,
};

use crate::limits::{MAX_EDGES, MAX_ENTRY, MAX_NODES, check_group};
use crate::{Assignment, CompactGroup, Error};

/// Noisy ratios on a graph: edge `[i, j]` measures `Z_i Z_j⁻¹` with any d×d matrix.
///
/// Parallel edges, either direction and several components are all normal. Self-loops and edges
/// of weight zero keep their place in the list but take no part in the cost or the solution. A
/// block of zeros says nothing, so its edge always has weight zero.
/// Clones share the arrays and whatever the estimators have built from them.
#[derive(Clone)]
pub struct Measurements<G: CompactGroup> {
    group: G,
    nodes: usize,
    edges: Shared<[u32; 2]>,
    blocks: Shared<G::Scalar>,
    weights: Option<Shared<f64>>,
    self_loops: usize,
    zero_blocks: Arc<[usize]>,
    largest_entry: f64,
    squared_norm: f64,
    is_marked_partial: bool,
    is_often_singular: Arc<OnceLock<bool>>,
    tuning: Tuning,
    whole_graph: Arc<OnceLock<Arc<Topology>>>,
    built: Arc<Built>,
}

/// What depends on the weights, built on first use.
#[derive(Default)]
struct Built {
    components: OnceLock<Arc<Components>>,
    prepared: OnceLock<Box<dyn Any + Send + Sync>>,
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
        let self_loops = check_edges(nodes, &edges)?;
        let scan = check_entries(cast_slice(&blocks), length * G::Scalar::PARTS)?;
        let data = Self {
            group,
            nodes,
            edges,
            blocks,
            weights: None,
            self_loops,
            zero_blocks: scan.zero_blocks.into(),
            largest_entry: scan.largest,
            squared_norm: scan.squared_norm,
            is_marked_partial: false,
            is_often_singular: Arc::default(),
            tuning: Tuning::default(),
            whole_graph: Arc::default(),
            built: Arc::default(),
        };
        data.without_edges(&data.zero_blocks)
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
        let mut weights = weights.into();
        Error::check_size("weights", weights.len(), self.edges.len())?;
        if let Some(edge) = weights.iter().position(|weight| !(0.0..f64::INFINITY).contains(weight))
        {
            return Err(Error::InvalidWeight { edge, weight: weights[edge] });
        }
        if self.zero_blocks.iter().any(|&edge| weights[edge] > 0.0) {
            let mut cleared = weights.to_vec();
            self.zero_blocks.iter().for_each(|&edge| cleared[edge] = 0.0);
            weights = cleared.into();
        }
        Ok(Self { weights: Some(weights), built: Arc::default(), ..self.clone() })
    }

    /// The same measurements with the edges at these indices given weight zero.
    pub fn without_edges(&self, dropped: &[usize]) -> Result<Self, Error> {
        if dropped.is_empty() {
            return Ok(self.clone());
        }
        let mut weights: Vec<f64> = (0..self.edges.len()).map(|edge| self.weight(edge)).collect();
        for &edge in dropped {
            let unknown = || Error::parameter("a rejected edge", edge, "below the number of edges");
            *weights.get_mut(edge).ok_or_else(unknown)? = 0.0;
        }
        self.with_weights(weights)
    }

    /// The exact ratios of `truth` on the same edges, under the same weights: the paper's `A∘(ZZᴴ)`.
    pub fn noiseless(&self, truth: &Assignment<G>) -> Result<Self, Error> {
        self.check(truth)?;
        Error::check_memory(size_of_val(&self.blocks[..]))?;
        let mut blocks = vec![G::Scalar::ZERO; self.blocks.len()];
        truth.write_ratios(&self.edges, &mut blocks);
        let exact = Self::new(self.group.clone(), self.nodes, self.edges.clone(), blocks)?;
        self.weights.clone().map_or(Ok(exact.clone()), |weights| exact.with_weights(weights))
    }

    /// The same measurements, to be solved under other [`Tuning`].
    pub fn with_tuning(&self, tuning: Tuning) -> Self {
        Self { tuning, whole_graph: Arc::default(), built: Arc::default(), ..self.clone() }
    }

    /// The same measurements, marked as [partial](Self::is_partial) though they need not be singular.
    pub fn partial(self) -> Self {
        Self { is_marked_partial: true, ..self }
    }

    pub(crate) fn is_often_singular(&self) -> bool {
        *self.is_often_singular.get_or_init(|| are_often_singular(self.group.dim(), &self.blocks))
    }

    pub(crate) fn is_marked_partial(&self) -> bool {
        self.is_marked_partial
    }

    /// How the built-in estimators are to work.
    pub fn tuning(&self) -> &Tuning {
        &self.tuning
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

    /// The edges whose block is zero, which are left out, in increasing order.
    pub fn zero_blocks(&self) -> &[usize] {
        &self.zero_blocks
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
        self.built.components.get_or_init(|| {
            Arc::new(Components::new(self.nodes, self.active_edges().map(|(_, ends, _)| ends)))
        })
    }

    /// `‖X_ij − Z_i Z_jᴴ‖_F` for every edge, active or not.
    pub fn residuals(&self, assignment: &Assignment<G>) -> Result<Vec<f64>, Error> {
        self.check(assignment)?;
        Ok(residuals(self.group.dim(), &self.edges, &self.blocks, assignment.blocks()))
    }

    /// The cost `Σ w‖X_ij − Z_i Z_jᴴ‖²_F` over the active edges.
    pub fn cost(&self, assignment: &Assignment<G>) -> Result<f64, Error> {
        let residuals = self.residuals(assignment)?;
        Ok(self
            .active_edges()
            .fold(0.0, |sum, (edge, _, weight)| sum + weight * residuals[edge].powi(2)))
    }

    /// The indices of the edges of each component that has any.
    pub fn edges_by_component(&self) -> Vec<Vec<u32>> {
        let labels = self.components().labels();
        let mut lists = vec![Vec::new(); self.components().count()];
        for (edge, [end, _], _) in self.active_edges() {
            lists[labels[end as usize] as usize].push(edge as u32);
        }
        lists.retain(|list| !list.is_empty());
        lists
    }

    /// The largest size of a real or imaginary part in the blocks.
    pub fn largest_entry(&self) -> f64 {
        self.largest_entry
    }

    /// `Σ ‖X_ij‖²_F` over every edge, without weights.
    pub fn squared_norm(&self) -> f64 {
        self.squared_norm
    }

    /// The graph of all the edges, shared by every weighting of them; `None` unless all are active
    /// and they connect the nodes.
    #[doc(hidden)]
    pub fn whole_graph(&self) -> Option<&Arc<Topology>> {
        let all_active =
            self.self_loops == 0 && self.weights().is_none_or(|all| !all.contains(&0.0));
        let build = || Arc::new(Topology::new(self.nodes, self.edges.clone(), self.tuning));
        (all_active && self.components().count() == 1 && self.nodes > 1)
            .then(|| self.whole_graph.get_or_init(build))
    }

    /// What the built-in estimators have made of these measurements, kept for all their clones.
    /// `None` if that is of another type.
    #[doc(hidden)]
    pub fn prepared<V: Any + Send + Sync>(&self, make: impl FnOnce() -> V) -> Option<&V> {
        parallel::once(&self.built.prepared, || Box::new(make())).downcast_ref()
    }

    /// An error unless `assignment` has one block of the right size per node.
    pub fn check(&self, assignment: &Assignment<G>) -> Result<(), Error> {
        Error::check_size("rows in a block", assignment.group().dim(), self.group.dim())?;
        Error::check_size("nodes", assignment.len(), self.nodes)
    }
}

/// The number of self-loops, or an error if an edge ends past the last node.
pub fn check_edges(nodes: usize, edges: &[[u32; 2]]) -> Result<usize, Error> {
    let scan = |(top, loops): (u32, u32), &[i, j]: &[u32; 2]| {
        (top.max(i).max(j), loops + u32::from(i == j))
    };
    let scans = parallel::map(edges.chunks(8 * parallel::PIECE), |edges| {
        vectorised!(edges.iter().fold((0, 0), scan))
    });
    let outside = |node: u32| node as usize >= nodes;
    if scans.iter().any(|scan| outside(scan.0))
        && let Some(edge) = edges.iter().position(|&[i, j]| outside(i.max(j)))
    {
        return Err(Error::NodeOutOfRange {
            edge,
            node: edges[edge][0].max(edges[edge][1]) as usize,
            nodes,
        });
    }
    Ok(scans.iter().map(|scan| scan.1 as usize).sum())
}

/// What one pass over the blocks finds.
struct EntryScan {
    largest: f64,
    squared_norm: f64,
    zero_blocks: Vec<usize>,
}

/// `parts` are the reals of the blocks, which hold `length` each.
fn check_entries(parts: &[f64], length: usize) -> Result<EntryScan, Error> {
    let batch = (4 * parallel::PIECE).div_ceil(length);
    let scans = parallel::map(parts.chunks(batch * length).enumerate(), |(index, parts)| {
        let (Sizes { least, largest, squared_norm }, first) = (Sizes::of(parts), index * batch);
        let blocks = (least == 0.0).then_some((first..).zip(parts.chunks_exact(length)));
        let zeros =
            blocks.into_iter().flatten().filter(|(_, block)| block.iter().all(|&part| part == 0.0));
        EntryScan { largest, squared_norm, zero_blocks: zeros.map(|(edge, _)| edge).collect() }
    });
    let largest = scans.iter().map(|scan| scan.largest).fold(0.0, f64::max);
    if largest > MAX_ENTRY
        && let Some(place) = parts.iter().position(|part| part.is_nan() || part.abs() > MAX_ENTRY)
    {
        return Err(Error::InvalidEntry { edge: place / length, value: parts[place] });
    }
    Ok(EntryScan {
        largest,
        squared_norm: scans.iter().map(|scan| scan.squared_norm).sum(),
        zero_blocks: scans.into_iter().flat_map(|scan| scan.zero_blocks).collect(),
    })
}

impl<G: CompactGroup> fmt::Debug for Measurements<G> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (group, edges) = (self.group.name(), self.edges.len());
        write!(formatter, "Measurements({group}, {} nodes, {edges} edges)", self.nodes)
    }
}
