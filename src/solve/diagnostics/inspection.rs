//! The edges that deserve a look.

use synch_linalg::forest;
use synch_traits::Field;

use crate::solve::Data;

/// How many of the worst edges are listed.
const WORST_EDGES: usize = 10;

/// The residuals, and the edges that deserve a look among those that were kept.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Inspection {
    /// The [residual](crate::solve::Solution::residuals) of every edge.
    pub residuals: Vec<f64>,
    /// The edges that lie on no cycle, in increasing order. They fit whether right or wrong.
    pub bridges: Vec<usize>,
    /// The ten edges with the largest residuals, each with its residual, worst first.
    pub worst_edges: Vec<(usize, f64)>,
    /// The root mean square of the residuals.
    pub rms_residual: f64,
}

impl Inspection {
    pub(crate) fn new<T: Field>(kept: &Data<T>, residuals: Vec<f64>) -> Self {
        let (mut worst_edges, mut sum, mut count) = (Vec::new(), 0.0, 0);
        let mut to_beat = 0.0;
        for (edge, ..) in kept.active_edges() {
            let residual = residuals[edge];
            (sum, count) = (sum + residual * residual, count + 1usize);
            if residual > to_beat {
                let place = worst_edges.partition_point(|&(_, other)| other >= residual);
                worst_edges.insert(place, (edge, residual));
                worst_edges.truncate(WORST_EDGES);
                to_beat = worst_edges.get(WORST_EDGES - 1).map_or(0.0, |&(_, least)| least);
            }
        }
        let rms_residual = (sum / count.max(1) as f64).sqrt();
        let active = kept.active_edges().map(|(edge, ..)| edge);
        let bridges = forest::bridges(kept.nodes(), kept.edges(), active);
        Self { residuals, bridges, worst_edges, rms_residual }
    }
}
