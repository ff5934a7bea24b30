//! Whether a method that does not seek the optimum has ended far from it.

use synch_baselines::{Mle, without_walls};
use synch_groups::GroupName;
use synch_linalg::block;
use synch_traits::{CompactGroup, Error, Estimator, Field, Run};

use super::finding::Diagnosis;
use super::totals::Totals;
use crate::Method;
use crate::solve::fit::Solved;
use crate::solve::task::Task;

/// The share of the nodes from which those that jump are regions, and not a few doubtful ones.
const MANY_NODES: f64 = 0.1;
/// The squared distance of a jump: a sixth of a turn, and less than any exchange of two points.
const JUMP: f64 = 1.0;
/// The squared distance of rotations about a degree apart. A smaller bias is no cause for doubt.
const SLIGHT: f64 = 6e-4;
/// Newton steps that remove a bias, since it leaves the elements near the minimum.
const FEW_STEPS: usize = 3;

pub(super) fn check<T: Field>(task: &Task<T>, fit: &Solved<T>) -> Result<Option<Diagnosis>, Error> {
    let (method, Solved { kept, estimate, anchors, cameras, .. }) = (task.options.method(), fit);
    // Several anchors, or what is known of cameras, may rightly cost the edges more.
    let is_held = anchors.len() > 1 || cameras.is_some();
    if method == Method::Mle || is_held || !estimate.converged() {
        return Ok(None);
    }
    let is_finite = kept.group().degrees_of_freedom() == 0;
    let is_spectral = matches!(method, Method::Spectral | Method::SpectralPlain);
    let is_product = matches!(task.dataset().group(), GroupName::Product(_));
    let cause = match kept.is_partial() {
        false if is_finite || is_product => walls(task, fit)?,
        true if is_spectral && !is_finite => bias(task, fit)?,
        _ => None,
    };
    Ok(cause.map(|cause| Diagnosis::doubt(format!("{method} {cause}; use the default method"))))
}

/// On a thin graph, regions that each fit well can be turned against each other at little cost.
fn walls<T: Field>(task: &Task<T>, fit: &Solved<T>) -> Result<Option<String>, Error> {
    let found = &fit.estimate.assignment;
    let mended = without_walls(&fit.kept, found, task.observer)?;
    if mended.blocks() == found.blocks() {
        return Ok(None);
    }
    let mended = mended.aligned_to(found)?;
    let jumps =
        |&node: &usize| block::distance_squared(mended.block(node), found.block(node)) > JUMP;
    let share = (0..found.len()).filter(jumps).count() as f64 / found.len() as f64;
    let text = format!(
        "is far from the optimum: elements that differ at {:.0}% of the nodes cost less",
        100.0 * share
    );
    Ok((share >= MANY_NODES).then_some(text))
}

/// The eigenvectors of partial measurements lean to the directions that are measured most.
fn bias<T: Field>(task: &Task<T>, fit: &Solved<T>) -> Result<Option<String>, Error> {
    let Solved { kept, estimate, .. } = fit;
    let run = Run { start: Some(&estimate.assignment), observer: task.observer };
    let better = Mle::new().rough().max_iterations(FEW_STEPS).estimate_with(kept, run)?;
    if better.assignment.loss(&estimate.assignment)? < SLIGHT {
        return Ok(None);
    }
    let totals = Totals::new(kept);
    let [found, better] =
        [estimate, &better].map(|each| totals.excess((kept, &each.assignment), each.cost));
    let text =
        "is biased by partial measurements: most of its misfit is its own, and not their noise";
    Ok((found > 2.0 * better).then(|| text.into()))
}
