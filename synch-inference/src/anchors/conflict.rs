//! Whether anchors lie where the edges would put them.

use synch_baselines::Mle;
use synch_linalg::block;
use synch_traits::{
    Assignment, CompactGroup, Error, Estimator, Field, Measurements, Observer, Run,
};

use crate::chance::{chi_squared, studentised};
use crate::size::{amplitude, squared_distance};
use crate::standard_errors::TangentFit;

/// The normal deviate from which the anchors' pull is not noise, and its chance.
const SIGNIFICANT: (f64, f64) = (5.0, 1e-4);
/// Where too few cycles show the noise, it is taken to be no more than this many degrees.
const ASSUMED_DEGREES: f64 = 5.0;
/// An anchor this many degrees off may only have been rounded.
const HARMLESS_DEGREES: f64 = 1.0;

/// The anchor that the edges and the other anchors contradict most.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct AnchorConflict {
    /// Its node.
    pub node: usize,
    /// The Frobenius distance from its given value to where they would put it.
    pub distance: f64,
}

/// Tests whether holding the `anchors` as in `held`, the least-squares estimate under them, costs
/// more than the noise accounts for. It solves again without them.
pub fn anchor_conflict<G: CompactGroup>(
    data: &Measurements<G>,
    held: &Assignment<G>,
    anchors: &[usize],
    observer: Option<&dyn Observer>,
) -> Result<Option<AnchorConflict>, Error> {
    data.check(held)?;
    let (d, components) = (data.group().dim(), data.components());
    let mut counts = vec![0usize; components.count()];
    for &node in anchors {
        let outside = || Error::parameter("an anchor", node, "one of the nodes");
        counts[*components.labels().get(node).ok_or_else(outside)? as usize] += 1;
    }
    let constraints: usize = counts.iter().map(|count| count.saturating_sub(1)).sum();
    if constraints == 0 {
        return Ok(None);
    }
    let run = Run { start: None, observer };
    let free = Mle::new().without_certificate().estimate_with(data, run)?.assignment;
    let worst = worst_anchor(data, [held, &free], anchors, &counts);
    let is_far = worst.distance.powi(2) > squared_distance(d, HARMLESS_DEGREES);
    Ok((is_far && is_significant(data, [held, &free], constraints)).then_some(worst))
}

/// The F-test between the two fits, with the measurements at unit size.
fn is_significant<G: CompactGroup>(
    data: &Measurements<G>,
    [held, free]: [&Assignment<G>; 2],
    constraints: usize,
) -> bool {
    let (d, size) = (data.group().dim(), amplitude(data));
    let [held, free] = [held, free].map(|assignment| TangentFit::new(data, assignment));
    let edges = data.active_edges().count();
    let cycles = edges + data.components().count() - data.nodes();
    let cost = |fit: &TangentFit| 2.0 * d as f64 * fit.weight * (1.0 - fit.gain / size);
    let (freedom, noise) = match data.group().degrees_of_freedom() {
        0 => (1, cost(&free)),
        freedom => (freedom, free.squares / (size * free.gain)),
    };
    let (tested, known) = (freedom * constraints, freedom * cycles);
    let variance = noise / known.max(1) as f64;
    let assumed = squared_distance(d, ASSUMED_DEGREES) * free.weight / edges as f64;
    let if_known = chi_squared(tested, SIGNIFICANT.0);
    let if_estimated = variance * studentised(tested, known, SIGNIFICANT.1);
    let limit = if_estimated.min(if_known * assumed).max(if_known * variance);
    cost(&held) - cost(&free) > if known == 0 { if_known * assumed } else { limit }
}

/// Aligns the `free` estimate to all anchors of a component but one, and measures that one.
fn worst_anchor<G: CompactGroup>(
    data: &Measurements<G>,
    [held, free]: [&Assignment<G>; 2],
    anchors: &[usize],
    counts: &[usize],
) -> AnchorConflict {
    let d = data.group().dim();
    let component = |node: usize| data.components().labels()[node] as usize;
    let shift_at = |node: usize| {
        let mut shift = vec![G::Scalar::ZERO; d * d];
        block::adjoint_mul([d; 3], free.block(node), held.block(node), &mut shift);
        shift
    };
    let mut sums = vec![G::Scalar::ZERO; counts.len() * d * d];
    for &node in anchors {
        block::add_scaled(1.0, &shift_at(node), block::at_mut(&mut sums, d * d, component(node)));
    }
    let judge = |&node: &usize| {
        let (shift, mut others) =
            (shift_at(node), block::at(&sums, d * d, component(node)).to_vec());
        block::add_scaled(-1.0, &shift, &mut others);
        data.group().round(&mut others);
        AnchorConflict { node, distance: block::distance_squared(&shift, &others).sqrt() }
    };
    let judged = anchors.iter().filter(|&&node| counts[component(node)] > 1).map(judge);
    let worst = judged.max_by(|a, b| a.distance.total_cmp(&b.distance));
    worst.unwrap_or(AnchorConflict { node: 0, distance: 0.0 })
}
