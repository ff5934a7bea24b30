//! How far to trust each pose.

use synch_traits::Error;

use super::graph::PoseGraph;
use super::information::Information;
use super::motion::in_dimension;
use super::set::Poses;
use super::truss::Truss;

/// The result of [`PoseGraph::standard_errors`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PoseErrors {
    /// The estimated `σ` of one coordinate of a translation of weight one. `None` without a cycle.
    pub noise_level: Option<f64>,
    /// The edges beyond those needed to place the nodes.
    pub redundant_edges: usize,
    /// Each node's root-mean-square error in angle, in radians, and in position. `None` if the noise
    /// level is unknown, or the graph fills in too far to be factorised.
    pub per_node: Option<Vec<[f64; 2]>>,
}

impl PoseGraph {
    /// The standard errors of the optimal `poses`, relative to the `held` nodes, or in a component
    /// with none to its first. The weights are taken to be right up to one common factor.
    pub fn standard_errors(&self, poses: &Poses, held: &[usize]) -> Result<PoseErrors, Error> {
        self.check(poses)?;
        in_dimension!(self.dim() => errors(self, poses, held))
    }
}

fn errors<const D: usize, const A: usize, const K: usize>(
    graph: &PoseGraph,
    poses: &Poses,
    held: &[usize],
) -> Result<PoseErrors, Error> {
    let (truss, motions) = (Truss::<D>::new(graph, held)?, poses.motions());
    let redundant_edges = truss.bars.len() + truss.grounded.len() + 1 - truss.size().max(1);
    let cost = graph.cost(poses)?;
    let variance = (redundant_edges > 0).then(|| cost / (K * redundant_edges) as f64);
    let per_node = variance.and_then(|variance| {
        let information = Information::<K>::new::<D, A>(&truss, &motions, &truss.all())?;
        let blocks = information.covariance(&truss)?.at_nodes;
        let error = |&joint: &u32| {
            let sum = |part: std::ops::Range<usize>| {
                part.map(|k| blocks[joint as usize][k][k]).sum::<f64>()
            };
            [0..A, A..K].map(|part| (sum(part) * variance / truss.unit).sqrt())
        };
        Some(truss.joints.iter().map(error).collect())
    });
    Ok(PoseErrors { noise_level: variance.map(f64::sqrt), redundant_edges, per_node })
}
