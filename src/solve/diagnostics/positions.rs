//! The checks that need whole poses.

use synch_geometry::{Held, PoseGraph, PoseStopping};
use synch_io::Dataset;
use synch_linalg::block;
use synch_traits::{CompactGroup, Error, Observer};

use super::convention::{exchanged, rival};
use super::finding::Diagnosis;
use crate::Method;
use crate::pose_sets::select;
use crate::solve::fit::Solved;
use crate::solve::pose_fit::{WholePoses, pose_graph};
use crate::solve::task::Task;
use crate::solve::types::SolveError;
use crate::solve::wording::figure;

/// Noise alone makes each further anchor cost about as much as a cycle does. A conflict costs
/// more than the first of these for all of them, plus the second for each.
const SIGNIFICANT: [f64; 2] = [25.0, 3.0];

/// With fewer cycles to show the noise, it is taken to be at least [`ASSUMED_NOISE`].
const FEW_CYCLES: usize = 10;

/// Five degrees, and as large a share of an edge's length.
const ASSUMED_NOISE: f64 = 0.087;

/// An anchor that is off by this share of an edge's length may only have been rounded.
const HARMLESS: f64 = 0.01;

/// Positions fit poorly if each cycle costs this share of what missing a whole translation does.
const POOR_POSITIONS: f64 = 0.01;

/// Whether holding every anchor, and not only each component's first, costs more than the noise
/// accounts for.
pub(crate) fn conflicting_positions(
    dataset: &Dataset,
    fit: &Solved<f64>,
    (kept, given): (&PoseGraph, &Held),
    observer: Option<&dyn Observer>,
) -> Result<Option<Diagnosis>, Error> {
    let (labels, held) = (fit.components().labels(), &given.nodes);
    if held.len() == fit.components().count() {
        return Ok(None);
    }
    let mut firsts = vec![0; fit.components().count()];
    held.iter().rev().for_each(|&node| firsts[labels[node] as usize] = node);
    let optimum =
        |held| kept.optimise(&fit.estimate.assignment, held, PoseStopping::default(), observer);
    let bound = optimum(given)?;
    let origins = Held { poses: select(&bound.poses, &firsts)?, nodes: firsts.clone() };
    let free = optimum(&origins)?;
    let miss = |&node: &usize| {
        let [given, found] = [&bound, &free].map(|estimate| estimate.poses.position(node));
        (node, block::distance_squared(&given, &found).sqrt())
    };
    let (node, distance) =
        held.iter().map(miss).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();

    let edges = Edges::new(dataset, fit);
    let cycles = edges.cycles;
    let floor = if cycles < FEW_CYCLES { ASSUMED_NOISE.powi(2) * edges.stiffness } else { 0.0 };
    let noise = (free.cost / cycles.max(1) as f64).max(floor);
    let limit = noise * (SIGNIFICANT[0] + SIGNIFICANT[1] * (held.len() - firsts.len()) as f64);
    let is_conflict = distance > HARMLESS * edges.length && bound.cost - free.cost > limit;
    Ok(is_conflict.then(|| {
        let [first, node] =
            [firsts[labels[node] as usize], node].map(|node| dataset.labels.get(node));
        Diagnosis::doubt(format!(
            "the anchors' positions conflict with the data: from node {}, the edges put node {} at \
             a distance of {} from its given position",
            first.escape_debug(),
            node.escape_debug(),
            figure(distance, 3)
        ))
    }))
}

/// Rotations in the plane commute, so there only the positions show that `i` and `j` are exchanged.
pub(super) fn exchanged_ends(
    task: &Task<f64>,
    fit: &Solved<f64>,
    whole: &WholePoses,
) -> Result<Option<Diagnosis>, SolveError> {
    let is_planar = fit.data.group().dim() == 2;
    let Some(convention) = task.given.convention.filter(|_| is_planar) else { return Ok(None) };
    let (edges, as_read) = (Edges::new(task.dataset(), fit), whole.placed.cost());
    if as_read - fit.estimate.cost <= POOR_POSITIONS * edges.reach * edges.cycles as f64 {
        return Ok(None);
    }
    let mut turned = task.dataset().clone();
    turned.convention = Some(exchanged(convention)[0]);
    let data = turned.to_measurements(fit.data.group().clone())?;
    let Some(graph) = pose_graph(&turned, &data)? else { return Ok(None) };
    let (graph, rotations) = (graph.kept(&fit.estimate)?, fit.estimate.assignment.inverted());
    let better = graph.cost(&graph.fit_positions(&rotations, &Held::none(2))?)?;
    // Anchors may be what the positions pay for, so both readings go without them.
    let free = whole.kept.fit_positions(&fit.estimate.assignment, &Held::none(2))?;
    let as_read = as_read.min(whole.kept.cost(&free)?);
    let rival = rival(convention, [better, as_read], edges.cycles, |lead| better * lead < as_read);
    Ok(rival.filter(|rival| rival.is_clear).map(|rival| Diagnosis::doubt(rival.warning)))
}

/// Means over the kept edges.
struct Edges {
    count: usize,
    cycles: usize,
    /// What missing by their whole translation costs.
    reach: f64,
    /// The root mean square of their lengths.
    length: f64,
    /// The cost of an error of one radian and one length, to first order.
    stiffness: f64,
}

impl Edges {
    fn new(dataset: &Dataset, fit: &Solved<f64>) -> Self {
        let d = fit.data.group().dim();
        let (mut count, mut squares, mut weights, mut reach) = (0, 0.0, 0.0, 0.0);
        for (edge, _, weight) in fit.kept.active_edges() {
            let translation = dataset.translations.as_ref().map(|all| block::at(all, d, edge));
            let square = translation.map_or(0.0, block::norm_squared);
            let position_weight = dataset.position_weights.as_ref().map_or(1.0, |all| all[edge]);
            count += 1;
            squares += square;
            weights += weight;
            reach += position_weight * square;
        }
        Self {
            count,
            cycles: count + fit.components().count() - fit.data.nodes(),
            reach: reach / count as f64,
            length: (squares / count as f64).sqrt(),
            stiffness: (2.0 * weights + reach) / count as f64,
        }
    }
}

/// The truth is one set of poses among all, so the optimum costs no more.
pub(super) fn above_true_poses(
    task: &Task<f64>,
    fit: &Solved<f64>,
    whole: &WholePoses,
) -> Result<Option<Diagnosis>, Error> {
    /// A share of the cost that the solver's tolerance accounts for, and one of the edges'
    /// stiffness that rounding does.
    const TOLERANCE: [f64; 2] = [1e-6, 1e-14];
    let truth = task.truth.as_ref().filter(|truth| truth.nodes.len() == fit.data.nodes());
    let (Some(truth), ..=1) = (truth.and_then(|truth| truth.poses.as_ref()), fit.anchors.len())
    else {
        return Ok(None);
    };
    let (cost, true_cost) = (whole.placed.cost(), whole.kept.cost(truth)?);
    let edges = Edges::new(task.dataset(), fit);
    let rounding = TOLERANCE[1] * edges.stiffness * edges.count as f64;
    let method = task.options.method();
    Ok((cost > (1.0 + TOLERANCE[0]) * true_cost + rounding)
        .then(|| Diagnosis::above_truth([cost, true_cost], method, method == Method::Mle)))
}
