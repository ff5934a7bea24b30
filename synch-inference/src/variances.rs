//! How much of each edge's noise reaches each node: the diagonal of the Laplacian's inverse.

use rayon::prelude::*;
use synch_engine::{ComponentGraph, component_graphs};
use synch_linalg::InverseDiagonal;
use synch_traits::{CompactGroup, Error, Field, Measurements};

use crate::outliers::unsolvable;

/// `c_G`: the mean squared size of the part of one edge's unit noise that lies along the group.
/// `None` for a finite group, whose errors are rare jumps that no such formula describes.
pub fn risk_constant<G: CompactGroup>(group: &G) -> Option<f64> {
    let dimension = group.degrees_of_freedom();
    (dimension > 0).then(|| dimension as f64 / G::Scalar::PARTS as f64)
}

/// What a node's error is measured against, since measurements fix only ratios.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reference<'a> {
    /// The truth after the best alignment of each component, as in the loss.
    Mean,
    /// The first node of each component, whose own error is zero.
    FirstNode,
    /// These nodes, held at their true values; in a component with none, its first node.
    Anchors(&'a [usize]),
}

/// The result of [`standard_errors`](crate::standard_errors()).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StandardErrors {
    /// The estimate of `σ` for an edge of weight one. `None` if no edge is redundant, as on a tree.
    pub noise_level: Option<f64>,
    /// Each node's root-mean-square Frobenius distance from its true element, if the noise level is
    /// known. An angle's error is this for U(1), and this over √2 for a rotation matrix.
    pub per_node: Option<Vec<f64>>,
    /// The edges beyond those needed to place the nodes. With few, the noise level is itself
    /// uncertain, by about `1/√(2·redundant_edges·dim G)` of its value.
    pub redundant_edges: usize,
    /// The largest relative standard deviation that sampling leaves in a node's error: zero where
    /// the graph allows the exact computation, and otherwise 0.02 or less, or at worst 0.032.
    pub sampling_error: f64,
}

/// Each node's variance along one direction of the group, where an edge's is `1/weight`.
pub struct Variances {
    /// The variances.
    pub per_node: Vec<f64>,
    /// The nodes that were fitted: neither anchors, nor the first of a component with none.
    pub free_nodes: usize,
    /// The largest relative standard deviation of a variance.
    pub sampling_error: f64,
}

impl Variances {
    /// Those of least squares on the graph and weights of `data`.
    pub fn new<G: CompactGroup>(
        data: &Measurements<G>,
        reference: Reference<'_>,
    ) -> Result<Self, Error> {
        Self::on_graphs(data.nodes(), &component_graphs(data)?, reference)
    }

    fn on_graphs(
        nodes: usize,
        components: &[ComponentGraph<'_>],
        reference: Reference<'_>,
    ) -> Result<Self, Error> {
        let mut anchored = vec![false; nodes];
        if let Reference::Anchors(anchors) = reference {
            for &node in anchors {
                let outside = || Error::parameter("an anchor", node, "one of the nodes");
                *anchored.get_mut(node).ok_or_else(outside)? = true;
            }
        }
        let solve = |component| Self::on_component(component, &anchored, reference);
        let parts: Vec<Self> = components.par_iter().map(solve).collect::<Result<_, _>>()?;
        let mut whole = Self { per_node: vec![0.0; nodes], free_nodes: 0, sampling_error: 0.0 };
        for (component, part) in components.iter().zip(parts) {
            component
                .nodes()
                .zip(part.per_node)
                .for_each(|(node, variance)| whole.per_node[node] = variance);
            whole.free_nodes += part.free_nodes;
            whole.sampling_error = whole.sampling_error.max(part.sampling_error);
        }
        Ok(whole)
    }

    fn on_component(
        component: &ComponentGraph<'_>,
        anchored: &[bool],
        reference: Reference<'_>,
    ) -> Result<Self, Error> {
        let mut fixed: Vec<bool> = component.nodes().map(|node| anchored[node]).collect();
        fixed[0] |= !fixed.contains(&true);
        let InverseDiagonal { diagonal, row_sums, sampling_error } =
            InverseDiagonal::new(component.graph, component.weights, &fixed)
                .ok_or_else(unsolvable)?;
        let mut per_node = diagonal;
        if reference == Reference::Mean {
            // The variance of a node less the mean of all, which is the pseudoinverse's diagonal.
            let count = fixed.len() as f64;
            let of_mean = row_sums.iter().sum::<f64>() / (count * count);
            for (variance, row_sum) in per_node.iter_mut().zip(row_sums) {
                *variance = (*variance - 2.0 * row_sum / count + of_mean).max(0.0);
            }
        }
        per_node.iter_mut().for_each(|variance| *variance /= component.weight_scale);
        let free_nodes = fixed.iter().filter(|&&fixed| !fixed).count();
        Ok(Self { per_node, free_nodes, sampling_error })
    }
}
