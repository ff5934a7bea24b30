//! What a choice of edges leaves open.

use synch_linalg::{Components, Field, forest};

use super::coherence::incoherent_nodes;
use super::cut::{Contamination, Cut};
use super::edges::{Edges, Standing};
use super::election::disputed_edges;
use super::exchange::Judgement;
use super::hypothesis::{Choice, Hypothesis};
use crate::chance::{chi_squared_below, of_at_least, quantile};

/// The chance of a gross error from which a result is not trusted.
const RISK: f64 = 0.1;
/// The chance that some node has heard only noise, before the edges are seen.
const DEAD: f64 = 0.1;
/// A rejected edge that misses by fewer degrees than this still confirms where its nodes are.
const ROUGH_AGREEMENT_DEGREES: f64 = 10.0;
/// The same in a pose graph, whose sharp turns are often measured that badly.
const ROUGH_TURN_DEGREES: f64 = 45.0;

#[derive(Default)]
pub(super) struct Doubts {
    /// The nodes that their edges do not pin down.
    pub unsupported: Vec<usize>,
    /// Whether other edges may as well be the outliers.
    pub unsettled: bool,
}

pub(super) fn doubts<T: Field>(edges: &Edges<'_, T>, outcome: &Judgement<T>) -> Doubts {
    let hypothesis = &outcome.hypothesis;
    Doubts {
        unsupported: unsupported(edges, outcome, &hypothesis.choice),
        unsettled: hidden_outliers(edges, outcome) > RISK,
    }
}

/// The nodes that no more edges hold in place than chance would make agree.
pub(super) fn unsupported<T: Field>(
    edges: &Edges<'_, T>,
    outcome: &Judgement<T>,
    choice: &Choice<T>,
) -> Vec<usize> {
    let incoherent = incoherent_nodes(edges, choice);
    if incoherent.is_empty() && !choice.rejects(edges) {
        return Vec::new();
    }
    let contamination = Contamination::new(edges, &outcome.hypothesis);
    let mut is_dead = dead_nodes(edges, choice, &outcome.cut, &contamination);
    incoherent.into_iter().for_each(|node| is_dead[node] = true);
    let tolerated = edges.squared_distance(if edges.has_odometry() {
        ROUGH_TURN_DEGREES
    } else {
        ROUGH_AGREEMENT_DEGREES
    });
    // An edge so light that it is kept where a typical one would be far off confirms nothing.
    let typical =
        quantile(0.5, outcome.hypothesis.sample.iter().map(|&edge| edges.strengths[edge]));
    let far = edges.farthest_agreement().max(outcome.cut.reach * outcome.cut.variance / typical);
    let agrees = |edge, residual| choice.kept[edge] && residual <= far || residual < tolerated;
    let choice = &Choice::new(edges, choice.fit.clone(), agrees);
    let contested = [contested_bridges(edges, choice), outvoted_edges(edges, choice)].concat();
    let mut is_in_doubt = vec![false; edges.len()];
    let disputed = disputed_edges(edges, &outcome.hypothesis, &outcome.cut, tolerated);
    contested.into_iter().chain(disputed).for_each(|edge| is_in_doubt[edge] = true);
    let is_sound = |&edge: &usize| {
        let touches_dead = edges.ends(edge).iter().any(|&node| is_dead[node]);
        !is_in_doubt[edge] && (edges.standings[edge] >= Standing::Odometry || !touches_dead)
    };
    let sound = choice.kept_edges().filter(is_sound).map(|edge| edges.pairs[edge]);
    let pieces = Components::new(edges.nodes(), sound);
    let mut sizes = vec![0; pieces.count()];
    pieces.labels().iter().for_each(|&piece| sizes[piece as usize] += 1);
    let largest = (0..pieces.count()).rev().max_by_key(|&piece| sizes[piece]);
    (0..edges.nodes()).filter(|&node| Some(pieces.labels()[node] as usize) != largest).collect()
}

/// For each node, whether its edges are better explained as all wrong.
fn dead_nodes<T: Field>(
    edges: &Edges<'_, T>,
    choice: &Choice<T>,
    cut: &Cut,
    &Contamination { rate, variance }: &Contamination,
) -> Vec<bool> {
    let kept = edges.count_at_nodes(|edge| choice.kept[edge]);
    let agree = chi_squared_below(edges.freedom(), cut.reach * cut.variance / variance);
    let is_dead = |(&degree, kept): (&usize, usize)| {
        if kept < 2 || 2 * kept > degree {
            return false;
        }
        let if_dead = (degree as f64 * of_at_least(kept - 1, degree - 1, agree)).min(1.0);
        let if_alive = of_at_least(degree - kept, degree, rate);
        if_dead > 1e-4 && DEAD / edges.nodes() as f64 * if_dead > if_alive
    };
    edges.degrees().iter().zip(kept).map(is_dead).collect()
}

/// The edges that alone hold a node against several others, by a standing that cannot bear that: a
/// favour only breaks a tie, and a certain edge does not say which of its ends is to move.
fn outvoted_edges<T: Field>(edges: &Edges<'_, T>, choice: &Choice<T>) -> Vec<usize> {
    let (kept, degrees) = (edges.count_at_nodes(|edge| choice.kept[edge]), edges.degrees());
    let is_outvoted = |&edge: &usize| {
        let [i, j] = edges.ends(edge);
        [(i, j), (j, i)].into_iter().any(|(node, other)| match edges.standings[edge] {
            _ if kept[node] > 1 || degrees[node] < 3 => false,
            Standing::Ordinary | Standing::Favoured => true,
            Standing::Odometry => false,
            Standing::Certain => kept[other] <= degrees[node],
        })
    };
    choice.kept_edges().filter(is_outvoted).collect()
}

/// The bridges among the kept edges that may be wrong, in increasing order: those that a rejected
/// edge of the same standing contradicts, and if outliers are common, those that nothing checks.
fn contested_bridges<T: Field>(edges: &Edges<'_, T>, choice: &Choice<T>) -> Vec<usize> {
    let mut bridges = choice.bridges(edges);
    let ends = edges.pairs;
    let on_no_cycle = |rivals_from: Standing| {
        let is_in = |&edge: &usize| choice.kept[edge] || edges.standings[edge] >= rivals_from;
        forest::bridges(edges.nodes(), ends, edges.originals().filter(is_in))
    };
    // Edges that are favoured for their labels alone lose that once one of them has been wrong.
    let favour_holds = !choice
        .rejected(edges)
        .any(|edge| edges.standings[edge] == Standing::Favoured)
        && edges.standings.iter().filter(|&&standing| standing >= Standing::Favoured).count() + 1
            >= edges.nodes();
    if bridges.is_empty() {
        return bridges;
    }
    let unchallenged = on_no_cycle(Standing::Ordinary);
    let above_rivals = on_no_cycle(Standing::Odometry);
    let has = |list: &[usize], edge: usize| list.binary_search(&edge).is_ok();
    let outliers = choice.rejected(edges).count();
    let common = outliers > 1 && outliers as f64 >= RISK / 2.0 * edges.blameable() as f64;
    bridges.retain(|&edge| match edges.standings[edge] {
        Standing::Certain => false,
        Standing::Odometry => !has(&above_rivals, edge),
        Standing::Favoured if favour_holds => !has(&above_rivals, edge),
        _ => common || !has(&unchallenged, edge),
    });
    bridges
}

/// The expected number of kept edges that are outliers, and that the rest of the graph checks too
/// loosely to show it.
fn hidden_outliers<T: Field>(edges: &Edges<'_, T>, outcome: &Judgement<T>) -> f64 {
    let Judgement { hypothesis, cut, .. } = outcome;
    let Hypothesis { choice, deletion, .. } = hypothesis;
    if choice.rejected(edges).nth(1).is_none() || cut.variance == 0.0 {
        return 0.0;
    }
    let (freedom, wide) = (edges.freedom() as f64, hypothesis.outlier_variance(edges));
    let rate = Contamination::new(edges, hypothesis).rate;
    let is_loose = |&edge: &usize| {
        edges.standings[edge] == Standing::Ordinary
            && (1e-300..0.1).contains(&deletion.spreads[edge])
    };
    let chance = |edge: usize| {
        let narrow = cut.variance / (edges.strengths[edge] * deletion.spreads[edge]);
        if narrow * cut.reach < 4.0 * edges.gross() {
            return 0.0;
        }
        let evidence = deletion.misses[edge] * (narrow.recip() - (narrow + wide).recip());
        let odds = rate / (1.0 - rate)
            * (narrow / (narrow + wide)).powf(freedom / 2.0)
            * (evidence / 2.0).exp();
        1.0 - (1.0 + odds).recip()
    };
    choice.kept_edges().filter(is_loose).map(chance).sum()
}
