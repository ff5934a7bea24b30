//! From the optimum under scalar weights to that of the partial measurements.

use synch_baselines::Mle;
use synch_inference::{Anchored, Suspicion, exchange_outliers, hear, noise_variance};
use synch_linalg::block;
use synch_traits::{AnyGroup, Assignment, Error, Estimate, Estimator, Reweighting, Run};

use super::gravity::Readings;
use super::types::{Anchors, CameraRequest, Data, Rotations};
use crate::quantile::quantile;

/// The times that the noise of gravity is estimated anew.
const CALIBRATIONS: usize = 3;

/// A weight that is right to this factor costs little accuracy.
const CALIBRATED: f64 = 2.0;

/// An estimate of the frames, and after them of the world if there is gravity.
pub(super) struct Refined {
    /// The edges, and after them the readings.
    pub data: Data,
    pub estimate: Estimate<AnyGroup<f64>>,
    pub gravity_noise: Option<f64>,
}

/// `shaped` has the edges under their information, if they have any, and `first` is the estimate of `scalar`.
pub(super) fn refine(
    (scalar, shaped): (&Data, Option<Data>),
    first: Estimate<AnyGroup<f64>>,
    (readings, anchors): (Option<&Readings>, Option<&Anchors>),
    request: &CameraRequest<'_>,
) -> Result<Refined, Error> {
    let (edges, observer) = (scalar.edges().len(), request.observer);
    let hears_edges = shaped.is_some() && !request.keeps_rejections;
    let mut suspicions = vec![Suspicion::Certain; edges];
    let mut data = match shaped {
        Some(shaped) if hears_edges => {
            let doubtful = (0..edges).filter(|&edge| {
                !request.certain.is_some_and(|certain| certain.get(edge) == Some(&true))
            });
            doubtful.for_each(|edge| suspicions[edge] = Suspicion::Unsuspected);
            first.rejected.iter().for_each(|&edge| suspicions[edge] = Suspicion::Suspected);
            shaped
        }
        Some(shaped) => shaped.without_edges(&first.rejected)?,
        None => first.kept(scalar)?,
    };
    let (mut start, mut gravity_noise) = (first.assignment.clone(), None);
    let Anchors { mut nodes, mut elements } = anchors.cloned().unwrap_or(Anchors {
        nodes: Vec::new(),
        elements: Assignment::identity(data.group().clone(), 0),
    });
    if let Some(readings) = readings {
        let components = first.kept(scalar)?.components().clone();
        let mut anchored = vec![false; components.count()];
        nodes.iter().for_each(|&node| anchored[components.labels()[node] as usize] = true);
        let (levelled, doubts) = readings.levelled(&start, &components, &anchored);
        suspicions.extend(
            doubts
                .into_iter()
                .map(|doubt| if request.judges_outliers { doubt } else { Suspicion::Unsuspected }),
        );
        (data, start, gravity_noise) = weighed(readings, &data, levelled, &suspicions, request)?;
        nodes.push(scalar.nodes());
        elements = Assignment::unchecked(
            data.group().clone(),
            [elements.blocks(), &block::identities(3, 1)].concat(),
        );
    }

    let (mut rejected, mut status) = (Vec::new(), first.status);
    if request.judges_outliers
        && suspicions.iter().any(|&suspicion| suspicion != Suspicion::Certain)
    {
        let judged = exchange_outliers(&data, &suspicions, &start, observer)?;
        (start, rejected, status) = (judged.assignment, judged.rejected, status.max(judged.status));
    }
    let (kept, run) = (data.without_edges(&rejected)?, Run { start: Some(&start), observer });
    let mut estimate = match request.method {
        Some(method) => Anchored::new(method, nodes, elements).estimate_with(&kept, run)?,
        // The relaxation of indefinite blocks is not tight, so a failed proof is no cause to search.
        None => {
            Anchored::new(Mle::new().without_search(), nodes, elements).estimate_with(&kept, run)?
        }
    };
    if !hears_edges {
        rejected.extend(first.rejected);
        rejected.sort_unstable();
        let weights = || kept.weights().cloned().unwrap_or_else(|| vec![1.0; edges].into());
        estimate.reweighting = first.reweighting.map(|Reweighting { error_factor, .. }| {
            Reweighting { weights: weights(), error_factor }
        });
    }
    (estimate.rejected, estimate.unsupported, estimate.status) =
        (rejected, first.unsupported, status.max(estimate.status));
    Ok(Refined { data, estimate, gravity_noise })
}

/// The `edges` joined by the `readings` under weights that suit their noise, the fit to those, and that noise.
fn weighed(
    readings: &Readings,
    edges: &Data,
    mut fit: Rotations,
    suspicions: &[Suspicion],
    request: &CameraRequest<'_>,
) -> Result<(Data, Rotations, Option<f64>), Error> {
    let (count, typical) =
        (edges.edges().len(), quantile(0.5, edges.active_edges().map(|(.., weight)| weight)));
    let typical = if typical > 0.0 { typical } else { 1.0 };
    let suspects: Vec<usize> =
        (0..suspicions.len()).filter(|&edge| suspicions[edge] == Suspicion::Suspected).collect();
    let (mut data, mut noise) = (readings.joined_to(edges, typical)?, None);
    for _ in 0..if readings.0.sigmas.is_some() { 1 } else { CALIBRATIONS } {
        let run = Run { start: Some(&fit), observer: request.observer };
        fit = Mle::new()
            .rough()
            .tolerance(1e-5)
            .estimate_with(&data.without_edges(&suspects)?, run)?
            .assignment;
        let hearings = hear(&data, &suspects, &fit)?;
        let Some(variance) = noise_variance(&hearings[..count]) else { break };
        let mut weights: Vec<f64> = (0..hearings.len()).map(|edge| data.weight(edge)).collect();
        noise = readings.calibrate(variance, &hearings[count..], &mut weights[count..], typical);
        let change = weights[count] / data.weight(count);
        data = data.with_weights(weights)?;
        if change.max(change.recip()) < CALIBRATED {
            break;
        }
    }
    Ok((data, fit, noise))
}
