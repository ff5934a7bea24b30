//! The MLE's way down from any start.

use synch_engine::{Clusters, Problem, along, multilevel_start};
use synch_linalg::{Field, block};
use synch_traits::{Error, Status};

use crate::descent::{self, Descent, OnGroup};
use crate::newton::Limits;
use crate::point::{ManifoldPoint, Multipliers};
use crate::{finite, moves};

/// Rounds of smooth descent and single-node moves.
const ROUNDS: usize = 8;
/// A weight that, shared among the nodes of a large cluster, is lost in their rounding.
const FAINT: f64 = 1e-8;

/// The elements that fit a breadth-first spanning tree exactly.
pub(super) fn along_tree<T: Field>(problem: &Problem<T>) -> Vec<T> {
    let mut elements = along(problem, &problem.matrix.graph().levels().tree);
    problem.round(&mut elements);
    elements
}

/// Goes down to a point that neither a smooth step nor a single node's move improves.
pub(super) fn descend<T: Field>(
    problem: &Problem<T>,
    start: ManifoldPoint<T>,
    limits: Limits,
) -> Result<Descent<T>, Error> {
    let smoothly = |start| match problem.is_finite() {
        true => finite::descend(problem, start, limits),
        false => descent::smoothly(problem, &OnGroup::new(problem), start, limits, "mle"),
    };
    let mut descent = smoothly(start)?;
    for round in 1.. {
        let Some(moved) = moves::settle(problem, &descent.point.blocks, &descent.multipliers.image)
        else {
            break;
        };
        if round == ROUNDS {
            descent.status = Status::IterationLimit;
            break;
        }
        let next = smoothly(ManifoldPoint::new(problem, moved))?;
        descent = Descent { steps: descent.steps + next.steps, ..next };
    }
    if let Some(aligned) = across_faint_cuts(problem, &descent.point.blocks, limits)? {
        descent.point = ManifoldPoint::new(problem, aligned);
        descent.multipliers = Multipliers::new(problem, &descent.point);
    }
    Ok(descent)
}

/// Rounding hides the pull of edges that are far lighter than those beside them. Between the
/// clusters that heavier edges hold together, they are a problem with a scale of its own.
fn across_faint_cuts<T: Field>(
    problem: &Problem<T>,
    blocks: &[T],
    limits: Limits,
) -> Result<Option<Vec<T>>, Error> {
    let matrix = &problem.matrix;
    let Some(clusters) = Clusters::held_by(problem, blocks, FAINT) else { return Ok(None) };
    let between = &clusters.between;
    let unmoved =
        ManifoldPoint::new(between, block::identities(matrix.dim(), between.matrix.nodes()));
    let fresh = ManifoldPoint::new(between, multilevel_start(between));
    let start = if fresh.cost < unmoved.cost { fresh } else { unmoved };
    let mut aligned = clusters.moved(blocks, &descend(between, start, limits)?.point.blocks);
    problem.round(&mut aligned);
    Ok(Some(aligned))
}
