//! The paper's analysis of measurements whose truth is known.

use synch_engine::unitaries;
use synch_linalg::{tall, vector};
use synch_traits::{Assignment, CompactGroup, Measurements};

use crate::bounds::{BoundError, Report, Unmet, check_measurements};
use crate::{Spectral, operator};

/// Evaluates the paper's lemma and the other [bounds](crate::bounds), where `Y` is the matrix of
/// `data` and `Y*` that of the exact ratios of `truth`, on the same edges and under the same weights.
pub fn bound<G: CompactGroup>(
    data: &Measurements<G>,
    truth: &Assignment<G>,
) -> Result<Report, BoundError> {
    check_measurements(data, &data.noiseless(truth)?)
}

/// The first-order approximation of the top `d` eigenvectors: the orthonormal basis nearest to `XV*`,
/// `nd × d` by rows.
///
/// `V*` has the blocks `u_j·Z_j`, where `u` is the top eigenvector of the graph's weights. So the result
/// lies near `truth`, and needs no aligning.
pub fn first_order<G: CompactGroup>(
    data: &Measurements<G>,
    truth: &Assignment<G>,
) -> Result<Vec<G::Scalar>, BoundError> {
    data.check(truth)?;
    let weights: Vec<f64> = (0..data.edges().len()).map(|edge| data.weight(edge)).collect();
    let graph = Measurements::new(unitaries(1), data.nodes(), data.edges().clone(), weights)?;
    let top = Spectral::plain().tolerance(1e-12).eigenspace(&graph, 1)?;
    if !top.converged() {
        return Err(BoundError::NotConverged);
    }
    let mut reference = truth.blocks().to_vec();
    vector::scale_shares(&top.vectors, f64::abs, &mut reference);
    let image = operator(data)?.multiply(&reference)?;
    let negligible = 1e-14 * top.values[0] * data.largest_entry();
    tall::orthonormalise(data.group().dim(), image, negligible)
        .ok_or(BoundError::Undefined(Unmet::Singular))
}
