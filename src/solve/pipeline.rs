//! The way that each kind of dataset takes.

use synch_geometry::{Cameras, PoseGraph};
use synch_groups::{GroupName, NamedGroup};
use synch_io::Dataset;
use synch_traits::{CompactGroup, Error, Field, Observer};

use super::fit::Solved;
use super::frame::Positions;
use super::options::Options;
use super::pose_fit::{WholePoses, pose_graph};
use super::results::Results;
use super::solution::{AnyFit, Solution};
use super::task::Task;
use super::types::SolveError;
use super::{cameras, diagnostics, loss};
use crate::Method;

/// Solves a dataset and checks the result. The `observer` follows the run and can cancel it.
pub fn solve(
    dataset: Dataset,
    options: &Options,
    observer: Option<&dyn Observer>,
) -> Result<Solution, SolveError> {
    let cameras = cameras::cameras(&dataset)?;
    match dataset.group().build() {
        NamedGroup::Real(group) => {
            solve_real(Task::new(group, dataset, options, observer)?, cameras)
        }
        NamedGroup::Complex(group) => {
            solve_compact(Task::new(group, dataset, options, observer)?, AnyFit::Complex)
        }
    }
}

fn solve_real(task: Task<f64>, cameras: Option<Cameras>) -> Result<Solution, SolveError> {
    let is_whole = matches!(task.given.group(), GroupName::Pose(_));
    match (pose_graph(task.dataset(), &task.data)?, cameras) {
        (graph, Some(cameras)) => {
            let fit = task.solve_cameras(&cameras, graph.as_ref())?;
            let positions = graph.map_or(Positions::Unknown, Positions::Unfitted);
            let results = Results::new(&task, &fit)?;
            Ok(results.into_solution(task, fit, |fit| AnyFit::Real(fit, positions)))
        }
        (None, None) if task.given.is_common_lines => solve_common_lines(task),
        (None, None) => solve_compact(task, |fit| AnyFit::Real(fit, Positions::Unknown)),
        (Some(graph), None) if is_whole => solve_poses(task, graph),
        (Some(graph), None) => solve_rotations(task, graph),
    }
}

fn solve_compact<T: Field>(
    task: Task<T>,
    erase: impl FnOnce(Solved<T>) -> AnyFit,
) -> Result<Solution, SolveError> {
    let fit = Solved::new(&task, task.estimate(task.options.estimator(), &task.data)?)?;
    Ok(Results::new(&task, &fit)?.into_solution(task, fit, erase))
}

/// Common lines fit a mirror image equally well, so the loss is that of the nearer one.
fn solve_common_lines(task: Task<f64>) -> Result<Solution, SolveError> {
    let fit = Solved::new(&task, task.estimate(task.options.estimator(), &task.data)?)?;
    let mut results = Results::new(&task, &fit)?;
    if let Some((truth, loss)) = task.truth.as_ref().zip(results.report.loss.as_mut()) {
        *loss = loss.min(loss::mirrored_loss(truth, &fit)?);
    }
    Ok(results.into_solution(task, fit, |fit| AnyFit::Real(fit, Positions::Unknown)))
}

/// The rotations of a pose graph, whose positions help to judge the edges.
fn solve_rotations(task: Task<f64>, graph: PoseGraph) -> Result<Solution, SolveError> {
    let fit = task.solve_rotations(&graph, &|| task.options.estimator())?;
    let mut results = Results::new(&task, &fit)?;
    let d = task.data.group().dim();
    results.report.notes.push(format!("these are the rotations alone; se{d} gives whole poses"));
    Ok(results.into_solution(task, fit, |fit| AnyFit::Real(fit, Positions::Unfitted(graph))))
}

fn solve_poses(task: Task<f64>, graph: PoseGraph) -> Result<Solution, SolveError> {
    if task.options.method() == Method::Sdp {
        let expected = "auto, mle, gpm, spectral or spectral-plain for whole poses";
        return Err(Error::parameter("the method", Method::Sdp, expected).into());
    }
    let mut fit = task.solve_rotations(&graph, &|| task.first_stage())?;
    let whole = WholePoses::new(&task, &graph, &fit)?;
    let findings = diagnostics::pose_findings(&task, &fit, &whole)?;
    whole.update(&mut fit.estimate);
    let results = Results::of_poses(&task, &fit, &whole, findings)?;
    let positions = Positions::Solved(graph, whole.placed.poses().clone());
    Ok(results.into_solution(task, fit, |fit| AnyFit::Real(fit, positions)))
}
