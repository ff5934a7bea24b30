//! Cutting measurements by connected component and by the factors of the group.

use std::any::Any;
use std::sync::{Arc, OnceLock};

use synch_linalg::block::{self, at};
use synch_linalg::{
    BlockMatrix, Buffer, Components, Field, Shared, Topology, Tuning, c64, parallel, vector,
};
use synch_traits::{AnyGroup, CompactGroup, Error, Measurements};

use crate::factor::{EitherGroup, Factor, Map};

/// Builds now what estimators would otherwise build on first use, to keep it out of timings.
pub fn prepare<G: CompactGroup>(data: &Measurements<G>) -> Result<(), Error> {
    Reduction::of(data).map(Reduction::prepare)
}

/// The graph of each component that has an edge, as the estimators hold it.
pub fn component_graphs<G: CompactGroup>(
    data: &Measurements<G>,
) -> Result<Vec<ComponentGraph<'_>>, Error> {
    Reduction::of(data).map(Reduction::component_graphs)
}

/// The matrix of each component that has an edge, with its blocks as they were given.
pub fn component_matrices<G: CompactGroup>(
    data: &Measurements<G>,
) -> Result<Vec<ComponentMatrix<G::Scalar>>, Error> {
    let reduction = Reduction::of(data)?;
    let pieces = match reduction.pieces.iter().any(|piece| piece.map.is_some()) {
        true => parallel::once(&reduction.unreduced, || {
            ErasedMeasurements::new(data).map_or(Vec::new(), |source| source.pieces(&[]))
        }),
        false => &reduction.pieces,
    };
    let component = |piece: &Piece| {
        let matrix: &dyn Any = match &piece.matrix {
            EitherMatrix::Real(_, matrix) => matrix,
            EitherMatrix::Complex(_, matrix) => matrix,
        };
        let matrix = matrix.downcast_ref().cloned()?;
        Some(ComponentMatrix {
            matrix,
            weight_scale: piece.weight_scale,
            nodes: piece.nodes.clone(),
        })
    };
    Ok(pieces.iter().filter_map(component).collect())
}

/// One component's part of `X`.
#[derive(Clone)]
pub struct ComponentMatrix<T> {
    /// Its blocks, with their weights over `weight_scale`.
    pub matrix: Arc<BlockMatrix<T>>,
    /// The largest weight.
    pub weight_scale: f64,
    /// Each node's number in the whole problem; `None` if it is the whole.
    pub nodes: Option<Arc<[u32]>>,
}

impl<T: Field> ComponentMatrix<T> {
    /// Each node's number in the whole problem, in increasing order.
    pub fn nodes(&self) -> impl Iterator<Item = usize> {
        (0..self.matrix.nodes())
            .map(|local| self.nodes.as_ref().map_or(local, |nodes| nodes[local] as usize))
    }
}

/// Measurements with their group's type erased.
struct ErasedMeasurements<'a> {
    group: EitherGroup,
    components: &'a Components,
    edges: &'a [[u32; 2]],
    blocks: Shared<f64>,
    weights: Option<&'a [f64]>,
    largest_entry: f64,
    whole_graph: Option<&'a Arc<Topology>>,
    tuning: Tuning,
}

impl<'a> ErasedMeasurements<'a> {
    fn new<G: CompactGroup>(data: &'a Measurements<G>) -> Option<Self> {
        Some(Self {
            group: EitherGroup::new(AnyGroup::new(data.group().clone()))?,
            components: data.components(),
            edges: data.edges(),
            blocks: data.blocks().clone().cast(),
            weights: data.weights().map(|weights| &weights[..]),
            largest_entry: data.largest_entry(),
            whole_graph: data.whole_graph(),
            tuning: *data.tuning(),
        })
    }

    fn pieces(&self, factors: &[Factor]) -> Vec<Piece> {
        split(self).iter().flat_map(|connected| connected.pieces(&self.group, factors)).collect()
    }
}

/// Measurements as independent pieces.
pub(crate) struct Reduction {
    pub group: EitherGroup,
    pub nodes: usize,
    /// The reals in all the measurements.
    pub entries: usize,
    pub pieces: Vec<Piece>,
    /// Cut by component alone, where the group has factors too.
    unreduced: OnceLock<Vec<Piece>>,
}

/// One factor of the group on one component, and its place in the whole.
pub(crate) struct Piece {
    pub matrix: EitherMatrix,
    pub component: usize,
    /// `None` for all nodes.
    pub nodes: Option<Arc<[u32]>>,
    /// `None` for the whole group.
    pub map: Option<Arc<Map>>,
    pub weight_scale: f64,
    pub cost_scale: f64,
    pub cost_offset: f64,
}

pub(crate) enum EitherMatrix {
    Real(AnyGroup<f64>, Arc<BlockMatrix<f64>>),
    Complex(AnyGroup<c64>, Arc<BlockMatrix<c64>>),
}

/// The weighted graph of a component of two nodes or more, with the ordering that estimators use.
pub struct ComponentGraph<'a> {
    /// The edges that count, between the component's own numbers for its nodes.
    pub graph: &'a Topology,
    /// Their weights over `weight_scale`, unless those are all one.
    pub weights: Option<&'a [f64]>,
    /// The largest weight.
    pub weight_scale: f64,
    nodes: Option<&'a [u32]>,
}

impl ComponentGraph<'_> {
    /// Each node's number in the whole problem, in increasing order.
    pub fn nodes(&self) -> impl Iterator<Item = usize> {
        (0..self.graph.nodes()).map(|local| self.nodes.map_or(local, |nodes| nodes[local] as usize))
    }
}

/// A connected component's arrays.
struct Connected {
    index: usize,
    nodes: Option<Arc<[u32]>>,
    graph: Arc<Topology>,
    blocks: Shared<f64>,
    largest_entry: f64,
    weights: Option<Shared<f64>>,
    largest_weight: f64,
}

impl Reduction {
    pub(crate) fn of<G: CompactGroup>(data: &Measurements<G>) -> Result<&Self, Error> {
        let reduce = || ErasedMeasurements::new(data).as_ref().map(Self::new);
        let reduction = data.prepared(reduce).and_then(Option::as_ref);
        reduction
            .ok_or_else(|| Error::parameter("the scalar", data.group().name(), "real or complex"))
    }

    fn new(source: &ErasedMeasurements<'_>) -> Self {
        Self {
            group: source.group.clone(),
            nodes: source.components.labels().len(),
            entries: source.blocks.len(),
            pieces: source.pieces(&source.group.factors()),
            unreduced: OnceLock::new(),
        }
    }

    fn component_graphs(&self) -> Vec<ComponentGraph<'_>> {
        let components = self.pieces.chunk_by(|a, b| a.component == b.component);
        let graphs = components.map(|pieces| {
            let Piece { matrix, nodes, weight_scale, .. } = &pieces[0];
            let (graph, weights) = match matrix {
                EitherMatrix::Real(_, matrix) => (matrix.graph(), matrix.weights()),
                EitherMatrix::Complex(_, matrix) => (matrix.graph(), matrix.weights()),
            };
            ComponentGraph { graph, weights, weight_scale: *weight_scale, nodes: nodes.as_deref() }
        });
        graphs.collect()
    }

    fn prepare(&self) {
        for piece in &self.pieces {
            match &piece.matrix {
                EitherMatrix::Real(_, matrix) => matrix.prepare(),
                EitherMatrix::Complex(_, matrix) => matrix.prepare(),
            }
        }
    }
}

fn split(source: &ErasedMeasurements<'_>) -> Vec<Connected> {
    let (labels, length) = (source.components.labels(), source.group.length());
    if let Some(graph) = source.whole_graph {
        let (weights, largest_weight) = normalised(source.weights.map(<[f64]>::to_vec));
        return vec![Connected {
            index: 0,
            nodes: None,
            graph: graph.clone(),
            blocks: source.blocks.clone(),
            largest_entry: source.largest_entry,
            weights,
            largest_weight,
        }];
    }
    let mut sizes = vec![0; source.components.count()];
    let mut next_in = |label: &u32| {
        sizes[*label as usize] += 1;
        sizes[*label as usize] - 1
    };
    let local: Vec<u32> = labels.iter().map(&mut next_in).collect();
    let mut lists = std::collections::BTreeMap::<u32, Vec<u32>>::new();
    let (all_ends, all_blocks) = (source.edges, &*source.blocks);
    for (edge, &[i, j]) in all_ends.iter().enumerate() {
        if i != j && source.weights.is_none_or(|weights| weights[edge] > 0.0) {
            lists.entry(labels[i as usize]).or_default().push(edge as u32);
        }
    }
    let connected = |(label, list): (u32, Vec<u32>)| {
        let edges = || list.iter().map(|&edge| edge as usize);
        let mut nodes = vec![0; sizes[label as usize] as usize];
        let mut renumber = |node: u32| {
            nodes[local[node as usize] as usize] = node;
            local[node as usize]
        };
        let ends: Vec<[u32; 2]> = edges().map(|edge| all_ends[edge].map(&mut renumber)).collect();
        let mut blocks = Buffer::zeros(list.len() * length);
        blocks
            .chunks_exact_mut(length)
            .zip(edges())
            .for_each(|(to, edge)| to.copy_from_slice(at(all_blocks, length, edge)));
        let (weights, largest_weight) =
            normalised(source.weights.map(|all| edges().map(|edge| all[edge]).collect()));
        Connected {
            index: label as usize,
            graph: Arc::new(Topology::new(nodes.len(), ends.into(), source.tuning)),
            nodes: Some(nodes.into()),
            largest_entry: vector::largest(&blocks),
            blocks: Shared::new(blocks),
            weights,
            largest_weight,
        }
    };
    lists.into_iter().map(connected).collect()
}

/// Weights divided by the largest, unless all are equal, and that largest.
fn normalised(weights: Option<Vec<f64>>) -> (Option<Shared<f64>>, f64) {
    let Some(mut weights) = weights else { return (None, 1.0) };
    let largest = vector::largest(&weights);
    if weights.iter().all(|&weight| weight == largest) {
        return (None, largest);
    }
    weights.iter_mut().for_each(|weight| *weight = (*weight / largest).max(1e-150));
    (Some(weights.into()), largest)
}

impl Connected {
    fn pieces(&self, group: &EitherGroup, factors: &[Factor]) -> Vec<Piece> {
        if factors.is_empty() {
            return vec![self.piece(group, self.blocks.clone(), None, 0.0)];
        }
        let (edges, length) = (self.graph.ends().len(), group.length());
        let (wholes, weights) = (&*self.blocks, self.weights.as_deref());
        let mut parts: Vec<Buffer<f64>> =
            factors.iter().map(|factor| Buffer::zeros(edges * factor.group.length())).collect();
        for (factor, part) in factors.iter().zip(&mut parts) {
            let size = factor.group.length();
            parallel::map_items(part, size, |first, parts| {
                let pairs =
                    wholes[first * length..].chunks_exact(length).zip(parts.chunks_exact_mut(size));
                pairs.for_each(|(whole, part)| factor.map.down(whole, part));
            });
        }
        let unmatched = parallel::map(parallel::ranges(edges, parallel::PIECE), |range| {
            let mut rests = wholes[range.start * length..range.end * length].to_vec();
            for (factor, part) in factors.iter().zip(&parts) {
                let size = factor.group.length();
                let pairs = part[range.start * size..]
                    .chunks_exact(size)
                    .zip(rests.chunks_exact_mut(length));
                pairs.for_each(|(part, rest)| factor.map.up(-1.0, part, rest));
            }
            let weighed = |(edge, rest): (usize, _)| {
                weights.map_or(1.0, |all| all[edge]) * block::norm_squared(rest)
            };
            range.zip(rests.chunks_exact(length)).map(weighed).sum::<f64>()
        });
        let share = unmatched.iter().sum::<f64>() / factors.len() as f64;
        let piece = |(factor, part): (&Factor, _)| {
            self.piece(&factor.group, Shared::new(part), Some(factor.map.clone()), share)
        };
        factors.iter().zip(parts).map(piece).collect()
    }

    fn piece(
        &self,
        group: &EitherGroup,
        blocks: Shared<f64>,
        map: Option<Arc<Map>>,
        unmatched: f64,
    ) -> Piece {
        Piece {
            matrix: match group {
                EitherGroup::Real(group) => {
                    EitherMatrix::Real(group.clone(), self.matrix(group.dim(), blocks))
                }
                EitherGroup::Complex(group) => {
                    EitherMatrix::Complex(group.clone(), self.matrix(group.dim(), blocks))
                }
            },
            component: self.index,
            nodes: self.nodes.clone(),
            weight_scale: self.largest_weight,
            cost_scale: self.largest_weight * map.as_ref().map_or(1.0, |map| map.scale),
            cost_offset: self.largest_weight * unmatched,
            map,
        }
    }

    fn matrix<T: Field>(&self, dim: usize, blocks: Shared<f64>) -> Arc<BlockMatrix<T>> {
        let weights = self.weights.clone();
        Arc::new(BlockMatrix::new(
            self.graph.clone(),
            dim,
            blocks.cast(),
            weights,
            self.largest_entry,
        ))
    }
}
