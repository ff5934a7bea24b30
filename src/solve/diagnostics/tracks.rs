//! Whether matches with gaps bear out the tracks that were made of them.

use synch_inference::overcrowded;
use synch_io::Dataset;
use synch_traits::Field;

use super::finding::Diagnosis;
use crate::solve::fit::Solved;
use crate::solve::matches::{have_gaps, matched_points, pairs, places};
use crate::solve::wording::figure;

/// The share of broken matches from which the rest may agree by choice and not by truth.
const MANY_BROKEN: f64 = 0.25;

/// The unbroken matches per point that then vouch for a track. Random matches keep up to two,
/// since those of a tree can always be met.
const CONFIRMING: f64 = 3.0;

/// Past this share, wrong matches outvote right ones at many points, however many there are.
const MOSTLY_BROKEN: f64 = 0.5;

pub(super) fn check<T: Field>(dataset: &Dataset, fit: &Solved<T>) -> Option<Diagnosis> {
    if !have_gaps(dataset, &fit.data) {
        return None;
    }
    too_small_a_group(dataset, fit).or_else(|| unconfirmed(fit))
}

fn too_small_a_group<T: Field>(dataset: &Dataset, fit: &Solved<T>) -> Option<Diagnosis> {
    overcrowded(&fit.data, &fit.estimate.assignment).then(|| {
        Diagnosis::doubt(format!(
            "the matches seem to hold more distinct points than {} has places for; give a larger \
             group, with -1 for the points that a view lacks",
            dataset.group()
        ))
    })
}

/// With few matches per point, noise fits too well for the test that assumes many.
fn unconfirmed<T: Field>(Solved { data, estimate, .. }: &Solved<T>) -> Option<Diagnosis> {
    let places = places(&estimate.assignment);
    let all = pairs(data).count() as f64;
    let met = pairs(data).filter(|&[p, q]| places[p] == places[q]).count() as f64;
    let points = matched_points(data).into_iter().filter(|&is_matched| is_matched).count();
    let (broken, per_point) = (1.0 - met / all, 2.0 * met / points as f64);
    (broken > MOSTLY_BROKEN || broken > MANY_BROKEN && per_point < CONFIRMING).then(|| {
        Diagnosis::doubt(format!(
            "the matches contradict each other: {:.0}% are broken, and the rest, {} for each point, \
             are too few to confirm the tracks",
            100.0 * broken,
            figure(per_point, 2)
        ))
    })
}
