//! The review of partial measurements, which the scalar Laplacian cannot judge.

use synch_spectral::Spectral;
use synch_traits::{Attempt, CompactGroup, Error, Estimate, Estimator, Measurements, Run, Status};

use super::edges::Standing;
use crate::partial::{Suspicion, anneal, exchange_outliers, is_redundant};
use crate::review::Review;

/// The review, with an attempt that is still to be refitted.
pub(super) fn review<G: CompactGroup>(
    inner: &dyn Estimator<G>,
    data: &Measurements<G>,
    standings: &[Standing],
    run: Run<'_, G>,
) -> Result<(Attempt<G>, Review<G::Scalar>), Error> {
    let certain: Vec<bool> =
        standings.iter().map(|&standing| standing == Standing::Certain).collect();
    let unfinished =
        |start| Attempt { estimate: Estimate::with_cost(start, f64::INFINITY), is_final: false };
    if is_redundant(data) {
        let spectral = || Ok(Spectral::new().tolerance(1e-2).estimate_with(data, run)?.assignment);
        let start = run.start.cloned().map_or_else(spectral, Ok::<_, Error>)?;
        let review = anneal(data, &certain, &start, run.observer)?;
        return Ok((unfinished(start), review));
    }
    // So few edges leave many local minima, and at one of those a right edge looks wrong.
    let start = inner.estimate_with(data, run)?.assignment;
    let suspicion =
        |&certain: &bool| if certain { Suspicion::Certain } else { Suspicion::Unsuspected };
    let Estimate { assignment, rejected, status, .. } = exchange_outliers(
        data,
        &Vec::from_iter(certain.iter().map(suspicion)),
        &start,
        run.observer,
    )?;
    Ok((
        unfinished(start),
        Review {
            rejected,
            unsettled: status == Status::Unsettled,
            ..Review::of(assignment.into_blocks())
        },
    ))
}
