//! The distance to a truth, in all that the measurements can tell.

use synch_geometry::mirrored;
use synch_io::Dataset;
use synch_linalg::block;
use synch_traits::{CompactGroup, Error, Field};

use super::fit::Solved;
use super::known::Known;
use super::matches::{have_gaps, matched_points, places};

/// The usual loss, which for matches with gaps leaves out the points that have no match.
pub(super) fn loss<T: Field>(
    truth: &Known<T>,
    dataset: &Dataset,
    fit: &Solved<T>,
) -> Result<f64, Error> {
    match have_gaps(dataset, &fit.data) {
        true => Ok(over_matched_points(truth, fit)),
        false => truth.loss(&fit.estimate.assignment),
    }
}

/// The loss of the estimate's mirror image.
pub(super) fn mirrored_loss(truth: &Known<f64>, fit: &Solved<f64>) -> Result<f64, Error> {
    truth.loss(&mirrored(&fit.estimate.assignment).with_components(fit.components().clone())?)
}

/// Two for each matched point that the best alignment of its component leaves misplaced, per node.
fn over_matched_points<T: Field>(truth: &Known<T>, fit: &Solved<T>) -> f64 {
    let (group, d) = (fit.data.group(), fit.data.group().dim());
    let is_matched = matched_points(&fit.data);
    let places = places(&fit.estimate.assignment);
    let mut votes = vec![T::ZERO; fit.components().count() * d * d];
    let mut points = 0.0;
    for (row, &node) in truth.nodes.iter().enumerate() {
        let votes = block::at_mut(&mut votes, d * d, fit.components().labels()[node] as usize);
        let rows = (node * d..).zip(truth.elements.block(row).chunks_exact(d));
        for (point, right) in rows.filter(|&(point, _)| is_matched[point]) {
            block::add_scaled(1.0, right, block::at_mut(votes, d, places[point]));
            points += 1.0;
        }
    }
    let mut alignments = votes.clone();
    group.round(&mut alignments);
    2.0 * (points - block::inner(&votes, &alignments)) / truth.nodes.len() as f64
}
