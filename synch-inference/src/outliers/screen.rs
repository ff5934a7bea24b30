//! Running an estimator on all edges, to see whether any are gross outliers.

use std::ops::ControlFlow;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use synch_traits::{Assignment, CompactGroup, Error, Estimate, Estimator, Measurements, Run, Step};

use super::residuals::are_gross;
use synch_baselines::Mle;

pub(super) enum Screened<G: CompactGroup> {
    /// The estimator's own result.
    Clean(Estimate<G>),
    /// A fit to all edges whose residuals show gross outliers.
    Gross(Assignment<G>),
}

/// Outliers make a certificate fail, and the relaxation that follows can take a hundred times as
/// long as the fit. So a run that gets that far is stopped if a plain fit already shows them.
pub(super) fn screen<G: CompactGroup>(
    estimator: &dyn Estimator<G>,
    data: &Measurements<G>,
    run: Run<'_, G>,
) -> Result<Screened<G>, Error> {
    let is_gross = |fit: &Assignment<G>| Ok::<_, Error>(are_gross(data, &data.residuals(fit)?));
    let (unseen, gross_fit) = (AtomicBool::new(true), OnceLock::new());
    let watch = |step: &Step| {
        run.observer.map_or(ControlFlow::Continue(()), |observer| observer.step(step))?;
        if step.stage == "sdp"
            && unseen.swap(false, Ordering::Relaxed)
            && let Ok(fit) = Mle::new().without_certificate().estimate_with(data, run)
            && is_gross(&fit.assignment) == Ok(true)
        {
            gross_fit.get_or_init(|| fit.assignment);
        }
        gross_fit.get().map_or(ControlFlow::Continue(()), |_| ControlFlow::Break(()))
    };
    let result = estimator.estimate_with(data, run.observed_by(&watch));
    if let Some(fit) = gross_fit.into_inner() {
        return Ok(Screened::Gross(fit));
    }
    let estimate = result?;
    Ok(match is_gross(&estimate.assignment)? {
        true => Screened::Gross(estimate.assignment),
        false => Screened::Clean(estimate),
    })
}
