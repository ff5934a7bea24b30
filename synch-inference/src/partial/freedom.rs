//! The nodes that partial measurements leave free to move.

use synch_linalg::{Components, block};
use synch_traits::{Assignment, CompactGroup, Error, Measurements};

use super::information::{Information, active_edges};
use super::lattice::{Lattice, with_origins};

/// The edges per node that are tried first. What they pin down, all do.
const SAMPLE_DEGREE: usize = 20;
/// Of a random move of size one, this much is left at a free node but once in ten thousand times.
const LEFT: f64 = 1e-4;

/// The nodes that can turn against the best measured node of their component at no cost, in
/// increasing order. There are none unless the measurements are [partial](Measurements::is_partial)
/// and the group is continuous.
pub fn unpinned_nodes<G: CompactGroup>(
    data: &Measurements<G>,
    estimate: &Assignment<G>,
) -> Result<Vec<usize>, Error> {
    data.check(estimate)?;
    if data.group().degrees_of_freedom() == 0 || !data.is_partial() {
        return Ok(Vec::new());
    }
    let among = |most: usize| {
        let information = Information::new(data, estimate, &active_edges(data, most));
        let is_connected = Components::new(data.nodes(), information.ends.iter().copied()).count()
            == data.components().count();
        is_connected.then(|| free_nodes(&information, data.components(), *data.tuning()))
    };
    let sample = SAMPLE_DEGREE * data.nodes();
    let is_rigid =
        2 * sample < data.edges().len() && among(sample).is_some_and(|free| free.is_empty());
    Ok(if is_rigid { Vec::new() } else { among(usize::MAX).unwrap_or_default() })
}

fn free_nodes(
    information: &Information,
    components: &Components,
    tuning: synch_linalg::Tuning,
) -> Vec<usize> {
    let (nodes, freedom) = (components.labels().len(), information.freedom);
    let edges = || information.ends.iter().copied().zip(&information.ranks);
    let bodies =
        Components::new(nodes, edges().filter(|&(_, &rank)| rank == freedom).map(|(ends, _)| ends));
    if bodies.count() == components.count() {
        return Vec::new();
    }
    let mut measured = vec![0.0; bodies.count()];
    let body = |node: usize| bodies.labels()[node] as usize;
    edges().for_each(|(ends, &rank)| {
        ends.iter().for_each(|&node| measured[body(node as usize)] += rank as f64)
    });
    let held = with_origins(components, &[], |node| measured[body(node)]);
    // Only which directions are measured matters here, and not how well.
    let factors: Vec<f64> = (0..information.ends.len())
        .map(|place| information.strength(place).max(1e-300).recip())
        .collect();
    let lattice = Lattice::new(information, &factors, &bodies, &held, tuning);
    let moves = lattice.free_move();
    let is_free = |&node: &usize| {
        block::norm_squared(block::at(&moves, freedom, lattice.joints[node] as usize)) > LEFT * LEFT
    };
    (0..nodes).filter(is_free).collect()
}
