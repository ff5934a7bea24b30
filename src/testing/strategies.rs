//! Random inputs for [`proptest`](mod@proptest), which shrink to small cases.
//!
//! ```
//! use groupsynch::groups::Rotation;
//! use groupsynch::prelude::*;
//! use groupsynch::spectral::Spectral;
//! use groupsynch::testing::strategies::problems;
//! use proptest::prelude::*;
//!
//! proptest!(|(problem in problems(Rotation::new(3), 12, 0.0..=0.0))| {
//!     let estimate = Spectral::new().estimate(&problem.measurements)?;
//!     prop_assert!(estimate.assignment.loss(&problem.truth)? < 1e-16);
//! });
//! ```

use std::fmt;
use std::ops::{Deref, RangeInclusive};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use synch_linalg::{block, dense, polar_factors};
use synch_models::{Graph, Model, Noise};
use synch_traits::{Assignment, CompactGroup, Field, Measurements};

use super::subject::Square;

/// Matrices with parts of size up to `reach`, which shrink to zero.
fn squares<T: Field>(d: usize, reach: f64) -> impl Strategy<Value = Square<T>> {
    vec(-reach..=reach, d * d * T::PARTS).prop_map(move |parts| {
        let entry = |parts: &[f64]| T::from_parts(parts[0], parts[T::PARTS - 1]);
        Square { d, entries: parts.chunks_exact(T::PARTS).map(entry).collect() }
    })
}

/// An element, which it dereferences to. It prints as its matrix, whatever its own type.
#[derive(Clone)]
pub struct Element<G: CompactGroup> {
    element: G::Element,
    matrix: Square<G::Scalar>,
}

impl<G: CompactGroup> Deref for Element<G> {
    type Target = G::Element;

    fn deref(&self) -> &G::Element {
        &self.element
    }
}

impl<G: CompactGroup> fmt::Debug for Element<G> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.matrix.fmt(formatter)
    }
}

/// Elements from all over a group, though not uniformly. They shrink to the identity.
pub fn elements<G: CompactGroup>(group: G) -> impl Strategy<Value = Element<G>> {
    let d = group.dim();
    squares(d, 8.0).prop_map(move |offset| {
        let element = group.project(block::view(d, &(Square::identity(d) + offset).entries));
        Element { matrix: Square::of(&group, &element), element }
    })
}

/// A connected graph with no self-loops.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConnectedGraph {
    /// The number of nodes.
    pub nodes: usize,
    /// The edges, in either direction; pairs may repeat.
    pub edges: Vec<[u32; 2]>,
}

/// Connected graphs of 2 to `max_nodes` nodes: paths, trees, and trees with a few or many more
/// edges. They shrink to a single edge.
pub fn connected_graphs(max_nodes: usize) -> impl Strategy<Value = ConnectedGraph> {
    let max_nodes = max_nodes.max(2);
    let tree = vec(any::<(Index, bool)>(), 1..max_nodes);
    let chords = |most: usize| vec(any::<[Index; 2]>(), 0..=most);
    let chords = prop_oneof![chords(2), chords(4 * max_nodes)];
    (tree, any::<bool>(), chords).prop_map(|(tree, branching, chords)| {
        let nodes = tree.len() + 1;
        let tree = (1..).zip(tree).map(|(node, (parent, backwards))| {
            let parent = if branching { parent.index(node) } else { node - 1 };
            if backwards { [node, parent] } else { [parent, node] }
        });
        let chords = chords.into_iter().map(|ends| ends.map(|end| end.index(nodes)));
        let edges = tree.chain(chords.filter(|[i, j]| i != j));
        ConnectedGraph { nodes, edges: edges.map(|ends| ends.map(|end| end as u32)).collect() }
    })
}

/// An instance on a connected graph. It prints all that is needed to draw it again.
#[derive(Clone)]
#[non_exhaustive]
pub struct Problem<G: CompactGroup> {
    /// What an estimator sees.
    pub measurements: Measurements<G>,
    /// What it should find.
    pub truth: Assignment<G>,
    /// The level `σ` of the Gaussian noise.
    pub noise_level: f64,
    /// The seed that was given to [`Model::sample`].
    pub seed: u64,
}

impl<G: CompactGroup> fmt::Debug for Problem<G> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { measurements, noise_level, seed, .. } = self;
        let edges = &measurements.edges()[..];
        write!(formatter, "{measurements:?} on {edges:?}, noise level {noise_level}, seed {seed}")
    }
}

/// Instances with Gaussian noise on [`connected_graphs`]. They shrink to one edge at the least
/// noise level. If the group's size or the levels are invalid, every case is rejected.
pub fn problems<G: CompactGroup>(
    group: G,
    max_nodes: usize,
    noise_levels: RangeInclusive<f64>,
) -> impl Strategy<Value = Problem<G>> {
    let (least, most) = noise_levels.into_inner();
    let parts = (connected_graphs(max_nodes), 0.0..=1.0, any::<u64>());
    parts.prop_filter_map("an invalid group size or noise level", move |(graph, share, seed)| {
        let noise_level = least + share * (most - least);
        let graph = Graph::from_edges(graph.nodes, graph.edges);
        let drawn =
            Model::new(group.clone(), graph, Noise::gaussian(noise_level)).sample(seed).ok()?;
        Some(Problem { measurements: drawn.measurements, truth: drawn.truth, noise_level, seed })
    })
}

/// Two Hermitian matrices, by rows.
#[derive(Clone, Debug, PartialEq)]
pub struct HermitianPair<T> {
    /// The number of rows.
    pub size: usize,
    /// `Y`.
    pub perturbed: Vec<T>,
    /// `Y*`.
    pub reference: Vec<T>,
}

/// Pairs of 2 to `max_size` rows that meet the hypothesis of the perturbation lemma:
/// `‖Y − Y*‖₂ ≤ min(μ₁ − μ₂, μ₁)/4`, where `μ₁ > μ₂ ≥ …` are the eigenvalues of `Y*`. They shrink
/// to two equal diagonal 2×2 matrices.
pub fn hermitian_pairs<T: Field>(max_size: usize) -> impl Strategy<Value = HermitianPair<T>> {
    let parts = |size: usize| {
        let spectrum = (0.1..10.0, vec(0.01..3.0, size - 1));
        (spectrum, squares(size, 8.0), squares(size, 1.0), 0.0..0.999_999)
    };
    let parts = (2..=max_size.max(2)).prop_flat_map(parts);
    parts.prop_map(|((top, drops), turn, change, share): ((f64, Vec<f64>), _, Square<T>, f64)| {
        let reference = with_spectrum(top, &drops, turn);
        let change = change.adjoint() + change;
        let values =
            dense::eigen(change.d, &change.entries).map_or(Vec::new(), |eigen| eigen.values);
        let norm = block::largest_part(&values).max(1e-9);
        let allowed = top * drops.into_iter().fold(1.0, f64::min) / 4.0;
        let perturbed = reference.clone() + change.scaled(share * allowed / norm);
        HermitianPair { size: change.d, perturbed: perturbed.entries, reference: reference.entries }
    })
}

/// The eigenvalues are `top` and each `top·(1 − drop)`; the eigenvectors come from `I + turn`.
fn with_spectrum<T: Field>(top: f64, drops: &[f64], turn: Square<T>) -> Square<T> {
    let size = turn.d;
    let (mut vectors, mut values) = (Square::identity(size) + turn, Square::identity(size));
    polar_factors(size, &mut vectors.entries);
    let below_top = values.entries.iter_mut().step_by(size + 1).skip(1);
    below_top.zip(drops).for_each(|(value, drop)| *value = T::from_real(1.0 - drop));
    let matrix = &(&vectors * &values) * &vectors.adjoint();
    (matrix.adjoint() + matrix).scaled(top / 2.0)
}
