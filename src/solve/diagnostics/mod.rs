//! What the graph and the residuals say about a result.

mod convention;
mod finding;
mod gravity;
mod inspection;
mod noise;
mod positions;
mod reflections;
mod sample;
mod shortfall;
mod totals;
mod tracks;

use synch_inference::anchor_conflict;
use synch_io::{AngleUnit, Dataset};
use synch_traits::{Error, Field, Observer};

use super::known::Known;
use super::wording::{describe_edge, figure, name_nodes};
use super::{SolveError, Solved, Task, WholePoses};
use crate::Method;
pub(super) use finding::Diagnosis;
pub use inspection::Inspection;
pub(super) use positions::conflicting_positions;
pub(super) use totals::is_clearly_no_noise;
use totals::{POOR_FIT, Totals};

/// Runs every check. Each has a cheap way out for good data.
pub(super) fn findings<T: Field>(
    task: &Task<T>,
    fit: &Solved<T>,
) -> Result<Vec<Diagnosis>, SolveError> {
    let mut findings = against_the_edges(task, fit)?;
    match (&fit.cameras, &task.truth) {
        (Some(cameras), _) => findings.extend(gravity::check(task.dataset(), cameras)),
        (None, Some(truth)) => findings.extend(above_truth(fit, task.options.method(), truth)?),
        (None, None) => {}
    }
    Ok(findings)
}

/// The same for `whole` poses, which began as the rotations of `fit`.
pub(super) fn pose_findings(
    task: &Task<f64>,
    fit: &Solved<f64>,
    whole: &WholePoses,
) -> Result<Vec<Diagnosis>, SolveError> {
    let mut findings = against_the_edges(task, fit)?;
    findings.extend(positions::exchanged_ends(task, fit, whole)?);
    findings.extend(conflicting_positions(
        task.dataset(),
        fit,
        (&whole.kept, &whole.held),
        task.observer,
    )?);
    findings.extend(positions::above_true_poses(task, fit, whole)?);
    Ok(findings)
}

fn against_the_edges<T: Field>(
    task: &Task<T>,
    fit: &Solved<T>,
) -> Result<Vec<Diagnosis>, SolveError> {
    let (dataset, observer) = (task.dataset(), task.observer);
    let mut findings = poor_fit(dataset, fit, observer)?;
    findings.extend(reflections::check(dataset, fit));
    findings.extend(tracks::check(dataset, fit));
    findings.extend(shortfall::check(task, fit)?);
    findings.extend(unsupported(dataset, fit));
    findings.extend(conflicting_anchors(task, fit)?);
    Ok(findings)
}

/// A wrong convention, a wrong unit, or too much noise.
fn poor_fit<T: Field>(
    dataset: &Dataset,
    fit: &Solved<T>,
    observer: Option<&dyn Observer>,
) -> Result<Vec<Diagnosis>, SolveError> {
    let Solved { data, kept, estimate, .. } = fit;
    let is_whole = estimate.rejected.is_empty() && estimate.reweighting.is_none();
    let whole_cost = if is_whole { fit.edge_cost()? } else { data.cost(&estimate.assignment)? };
    let whole = Totals::new(data);
    let whole_alignment = whole.alignment((data, &estimate.assignment), whole_cost);
    let rival = match convention::check(
        dataset,
        data,
        (&whole, [whole_cost, whole_alignment]),
        observer,
    )? {
        Some(rival) if rival.is_clear => return Ok(vec![Diagnosis::doubt(rival.warning)]),
        rival => rival,
    };
    // A minority of the cycles can be picked to close even in pure noise, and a search that did
    // not settle vouches for none.
    let (data, totals, alignment) = match estimate.rejected.len() {
        _ if estimate.reweighting.is_some() => (data, whole, whole_alignment),
        rejected if rejected > 0 && 2 * rejected < whole.cycles && estimate.converged() => {
            let totals = Totals::new(kept);
            let alignment = totals.alignment((kept, &estimate.assignment), fit.edge_cost()?);
            (kept, totals, alignment)
        }
        _ => (data, whole, whole_alignment),
    };
    let in_radians = dataset.layout.angle_unit() == Some(AngleUnit::Radians);
    if in_radians
        && dataset.angles_past_one_turn > 0
        && totals.misfit_per_cycle(alignment) > POOR_FIT
    {
        return Ok(vec![Diagnosis::doubt(
            "the angles fit badly as radians, and some exceed 2π; if they are degrees, name the \
             column angle_deg",
        )]);
    }
    if !estimate.converged()
        || !noise::explains((data, &estimate.assignment), dataset.group(), (&totals, alignment))
    {
        return Ok(Vec::new());
    }
    let doubt =
        "the data are too noisy to trust: pure noise on this graph would fit nearly as well";
    // A lead that is too small to cast doubt by itself may still be the cause of this one.
    let texts = [doubt.into()].into_iter().chain(rival.map(|rival| rival.warning));
    Ok(texts.map(Diagnosis::doubt).collect())
}

fn unsupported<T: Field>(dataset: &Dataset, fit: &Solved<T>) -> Option<Diagnosis> {
    let nodes = &fit.estimate.unsupported;
    let named = name_nodes(dataset, nodes);
    let (subject, their, them) = match nodes.len() {
        0 => return None,
        1 => (format!("node {named} is unsupported"), "its", "it"),
        count => (format!("{count} nodes are unsupported ({named})"), "their", "them"),
    };
    let reason = match fit.data.is_partial() || dataset.information.is_some() {
        true => format!("{their} edges show too little to pin {them} down"),
        false => format!("too few of {their} edges agree with the rest of the graph"),
    };
    Some(Diagnosis::doubt(format!("{subject}: {reason}")))
}

fn conflicting_anchors<T: Field>(
    task: &Task<T>,
    Solved { kept, estimate, anchors, cameras, .. }: &Solved<T>,
) -> Result<Option<Diagnosis>, Error> {
    // The test is of what the anchors add to the edges' least cost, which cameras do not seek.
    let is_of_another_cost = cameras.is_some() && anchors.len() > 1;
    let refitted =
        is_of_another_cost.then(|| task.least_squares(kept, &estimate.assignment)).transpose()?;
    let assignment = &refitted.as_ref().unwrap_or(estimate).assignment;
    Ok(anchor_conflict(kept, assignment, anchors, task.observer)?.map(|conflict| {
        Diagnosis::doubt(format!(
            "the anchors conflict with the data: the edges and the other anchors put node {} at a \
             distance of {} from its given value",
            task.dataset().labels.get(conflict.node).escape_debug(),
            figure(conflict.distance, 3)
        ))
    }))
}

/// The truth is one assignment among all, so the optimum costs no more. With several anchors it
/// need not be among those allowed.
fn above_truth<T: Field>(
    Solved { kept, estimate, anchors, .. }: &Solved<T>,
    method: Method,
    truth: &Known<T>,
) -> Result<Option<Diagnosis>, Error> {
    /// A share of the cost that the solvers' tolerances account for.
    const TOLERANCE: f64 = 1e-6;
    if truth.nodes.len() < kept.nodes() || anchors.len() > 1 {
        return Ok(None);
    }
    let (totals, true_cost) = (Totals::new(kept), kept.cost(&truth.elements)?);
    let is_above = totals.excess((kept, &estimate.assignment), estimate.cost)
        > (1.0 + TOLERANCE) * totals.excess((kept, &truth.elements), true_cost);
    let is_exact = !matches!(method, Method::Spectral | Method::SpectralPlain);
    Ok(is_above.then(|| Diagnosis::above_truth([estimate.cost, true_cost], method, is_exact)))
}
