//! Choosing between explanations of the same data.

use synch_linalg::Field;

use super::edges::{Edges, Standing};
use super::exchange::Judgement;
use super::hypothesis::Hypothesis;

/// Two explanations tie if their truncated costs differ by less than this many rejected edges.
const TIE: f64 = 0.15;
/// Rejecting odometry whose residual then spreads this many times its noise has cut a chain.
const CHAIN: f64 = 10.0;
/// An edge this many times past the cut is beyond dispute.
const FAR: f64 = 4.0;

/// The first outcome of least truncated cost, and whether one ties with it that is very
/// different or unsettled.
pub(super) fn pick<T: Field>(
    edges: &Edges<'_, T>,
    mut found: Vec<Judgement<T>>,
) -> (Judgement<T>, bool) {
    if found.len() == 1 {
        return (found.swap_remove(0), false);
    }
    let limits = found.iter().map(|outcome| outcome.cut.variance * outcome.cut.reach);
    let limit = limits.fold(f64::INFINITY, f64::min).max(1e-200);
    let scores: Vec<f64> =
        found.iter().map(|outcome| truncated_cost(edges, &outcome.hypothesis, limit)).collect();
    let least = scores.iter().copied().fold(f64::INFINITY, f64::min);
    let mut best = (0..found.len()).filter(|&index| scores[index] <= least + TIE);
    let first = best.next().unwrap_or(0);
    let has_rival =
        best.any(|other| !found[other].settled || differ(edges, &found[first], &found[other]));
    (found.swap_remove(first), has_rival)
}

/// In units of one rejected edge, which costs as much as the `limit`.
fn truncated_cost<T: Field>(edges: &Edges<'_, T>, hypothesis: &Hypothesis<T>, limit: f64) -> f64 {
    let Hypothesis { choice, deletion, .. } = hypothesis;
    let has_bridges = edges.has_odometry() && !choice.bridges(edges).is_empty();
    let term = |edge: usize| {
        let standing = edges.standings[edge];
        let cuts_a_chain =
            has_bridges && standing == Standing::Odometry && deletion.spreads[edge] > CHAIN;
        let saved = deletion.costs[edge] * deletion.spreads[edge] / limit;
        match choice.kept[edge] {
            false if cuts_a_chain => CHAIN * standing.price(),
            false => standing.price(),
            // An edge too slight to be rejected must not make rejecting its neighbour look cheap.
            true if choice.fit.residuals[edge] <= edges.gross() => saved.min(0.5),
            true => saved.min(standing.price()),
        }
    };
    edges.originals().map(term).sum()
}

/// Whether each holds to an edge that the other finds far off.
fn differ<T: Field>(edges: &Edges<'_, T>, a: &Judgement<T>, b: &Judgement<T>) -> bool {
    let disputes = |a: &Judgement<T>, b: &Judgement<T>| {
        let is_far = |edge| b.cut.excess(edges, &b.hypothesis, edge) > FAR;
        a.hypothesis.choice.kept_edges().any(|edge| !b.hypothesis.choice.kept[edge] && is_far(edge))
    };
    disputes(a, b) && disputes(b, a)
}
