//! Outliers in a finite group, where least squares is a vote already.

use synch_baselines::Mle;
use synch_linalg::{Components, Field};
use synch_traits::{AnyGroup, Assignment, CompactGroup, Error, Estimator, Measurements, Run};

use super::edges::Standing;
use super::task::Task;
use crate::review::Review;

/// A group with elements this many radians from the identity is too fine for a vote: outliers
/// move the fit by several steps.
const FINE: f64 = 0.1;
/// The weight left to an edge that lost the vote, while the vote is taken again.
const OUTVOTED: f64 = 0.1;

/// U(1), for a fine cyclic group.
pub(super) fn enclosing_circle<T: Field>(group: &AnyGroup<T>) -> Option<AnyGroup<T>> {
    let mut probe = [T::from_parts(1.0, FINE)];
    (group.dim() == 1 && group.degrees_of_freedom() == 0).then(|| group.round(&mut probe))?;
    (probe[0].im() > 0.0).then(|| synch_engine::unitaries(1))
}

/// Only a caller who insists has the outvoted edges rejected.
pub(super) fn review<G: CompactGroup>(
    task: &Task<'_, G::Scalar>,
    data: &Measurements<G>,
    start: &Assignment<G>,
) -> Result<Review<G::Scalar>, Error> {
    if !task.insists {
        return Ok(Review::of(start.blocks().to_vec()));
    }
    let mut nearest = data.blocks().to_vec();
    data.group().round(&mut nearest);
    let (d, ends) = (data.group().dim(), data.edges());
    let outvoted = |fit: &Assignment<G>| -> Vec<bool> {
        let misses = synch_linalg::residuals(d, ends, &nearest, fit.blocks());
        let pairs = misses.iter().zip(task.standings);
        pairs.map(|(&miss, &standing)| miss > 1e-6 && standing != Standing::Certain).collect()
    };
    let weigh = |(edge, lost): (usize, bool)| data.weight(edge) * if lost { OUTVOTED } else { 1.0 };
    let weights: Vec<f64> = outvoted(start).into_iter().enumerate().map(weigh).collect();
    let run = Run { start: Some(start), observer: task.observer };
    let again =
        Mle::new().without_certificate().estimate_with(&data.with_weights(weights)?, run)?;
    let lost = outvoted(&again.assignment);
    let winners = data.active_edges().filter(|&(edge, ..)| !lost[edge]);
    let pieces = Components::new(data.nodes(), winners.map(|(_, ends, _)| ends));
    // An edge between two pieces is the best that there is to join them by.
    let is_needless = |&(edge, [i, j], _): &(usize, [u32; 2], f64)| {
        lost[edge] && pieces.labels()[i as usize] == pieces.labels()[j as usize]
    };
    let rejected = data.active_edges().filter(is_needless).map(|(edge, ..)| edge).collect();
    Ok(Review { rejected, ..Review::of(again.assignment.into_blocks()) })
}
