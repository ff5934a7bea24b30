//! Drops the edges that are past the cut and takes back those within it, until none is left.

use synch_linalg::{Field, Network};
use synch_traits::Error;

use super::cut::{Cut, Prevalence};
use super::edges::Edges;
use super::election::realign;
use super::hypothesis::{Choice, Hypothesis};
use super::snooping;

const MAX_ROUNDS: usize = 40;
/// An edge that has changed sides so often stays out.
const MAX_FLIPS: u8 = 4;
/// An outlier raises the cost of the edges near it, so each round drops only those that come within
/// this share of the worst.
const NEAR_WORST: f64 = 0.25;
/// Edges with this much of their variance in their residual disturb the others little.
const REDUNDANT: f64 = 0.55;
/// From this many edges that can change sides together, that is quicker than one at a time.
const WORTH_A_BATCH: usize = 16;
/// Among many edges, a few that lie within this factor of the cut go in and out for a long time.
const MARGINAL: f64 = 2.0;

/// A hypothesis that has been through the exchange.
pub(super) struct Judgement<T> {
    pub hypothesis: Hypothesis<T>,
    pub cut: Cut,
    /// Whether no edge is left far on the wrong side of the cut.
    pub settled: bool,
}

pub(super) fn exchange<T: Field>(
    edges: &Edges<'_, T>,
    choice: Choice<T>,
    outliers: Prevalence,
) -> Result<Judgement<T>, Error> {
    let weights = choice.weights(edges);
    let network = edges.network(&weights)?;
    resume(edges, Hypothesis::new(edges, choice, (&network, &weights))?, &network, outliers)
}

/// Goes on from a `hypothesis` that has been fitted on this `network`.
pub(super) fn resume<T: Field>(
    edges: &Edges<'_, T>,
    hypothesis: Hypothesis<T>,
    network: &Network<'_>,
    outliers: Prevalence,
) -> Result<Judgement<T>, Error> {
    let mut flips = vec![0; edges.len()];
    let (mut outcome, mut next) = round(edges, hypothesis, network, outliers, &mut flips)?;
    for _ in 1..MAX_ROUNDS {
        let Some(choice) = next else { break };
        let weights = choice.weights(edges);
        let network = edges.network(&weights)?;
        let hypothesis = Hypothesis::new(edges, choice, (&network, &weights))?;
        (outcome, next) = round(edges, hypothesis, &network, outliers, &mut flips)?;
    }
    outcome.forgiving(edges)
}

impl<T: Field> Judgement<T> {
    /// Takes back the edges that noisy nodes account for. Any sooner, a node that a few outliers
    /// have dragged off would pass for one.
    fn forgiving(self, edges: &Edges<'_, T>) -> Result<Self, Error> {
        let Self { mut hypothesis, mut cut, settled } = self;
        let is_due = cut.unevenness.is_even()
            && !edges.has_odometry()
            && hypothesis.choice.rejected(edges).nth(1).is_some();
        if is_due {
            cut = cut.forgiving(edges, &hypothesis);
        }
        if is_due && !cut.unevenness.is_even() {
            let is_noise = |edge, _| {
                hypothesis.choice.kept[edge] || cut.excess(edges, &hypothesis, edge) <= 1.0
            };
            let choice = Choice::new(edges, hypothesis.choice.fit.clone(), is_noise);
            let weights = choice.weights(edges);
            hypothesis = Hypothesis::new(edges, choice, (&edges.network(&weights)?, &weights))?;
        }
        Ok(Self { hypothesis, cut, settled })
    }
}

/// Judges the edges, and gives the next choice to try if there is one. `flips` counts how often
/// each edge has changed sides.
fn round<T: Field>(
    edges: &Edges<'_, T>,
    hypothesis: Hypothesis<T>,
    network: &Network<'_>,
    outliers: Prevalence,
    flips: &mut [u8],
) -> Result<(Judgement<T>, Option<Choice<T>>), Error> {
    let cut = Cut::new(edges, &hypothesis, outliers);
    let kept = &hypothesis.choice.kept;
    let mut misplaced = misplaced(edges, &hypothesis, &cut);
    edges.report(misplaced.len() as f64 / edges.len() as f64)?;
    misplaced.retain(|&(edge, _)| kept[edge] || flips[edge] < MAX_FLIPS);
    let settled = misplaced.iter().all(|&(_, excess)| excess.max(excess.recip()) < MARGINAL);
    let negligible = if outliers == Prevalence::Common && settled { edges.len() / 500 } else { 0 };
    let mut next = None;
    if misplaced.len() > negligible {
        let mut choice = hypothesis.choice.clone();
        let mut changes = independent(edges, &hypothesis, &misplaced);
        if edges.wiring.is_exact()
            && (outliers == Prevalence::Rare || changes.len() < WORTH_A_BATCH)
        {
            let is_free = |edge: usize| flips[edge] < MAX_FLIPS;
            changes = snooping::flips(edges, &hypothesis, &cut, network, is_free)?;
        }
        changes.into_iter().for_each(|edge| choice.kept[edge] ^= true);
        choice.connect(edges);
        next = Some(choice).filter(|choice| choice.kept != *kept);
    }
    if next.is_none() && outliers == Prevalence::Common {
        let is_fresh = |next: &Choice<T>| {
            (0..edges.len()).any(|edge| next.kept[edge] && !kept[edge] && flips[edge] < MAX_FLIPS)
        };
        next = realign(edges, &hypothesis, &cut).filter(is_fresh);
    }
    for (edge, now) in next.iter().flat_map(|next| next.kept.iter().enumerate()) {
        flips[edge] += u8::from(*now != kept[edge]);
    }
    Ok((Judgement { hypothesis, cut, settled }, next))
}

/// The edges on the wrong side of the cut with their excess: first the kept, from the worst, and
/// then the rejected, from the one that misses least.
fn misplaced<T: Field>(
    edges: &Edges<'_, T>,
    hypothesis: &Hypothesis<T>,
    cut: &Cut,
) -> Vec<(usize, f64)> {
    let Hypothesis { choice, deletion, .. } = hypothesis;
    let judged = edges.originals().map(|edge| (edge, cut.excess(edges, hypothesis, edge)));
    let mut misplaced: Vec<_> =
        judged.filter(|&(edge, excess)| choice.kept[edge] == (excess > 1.0)).collect();
    let place = |&(edge, excess): &(usize, f64)| match choice.kept[edge] {
        true => -excess,
        false => deletion.misses[edge] / edges.standings[edge].price(),
    };
    misplaced.sort_by(|a, b| place(a).total_cmp(&place(b)));
    misplaced
}

/// Those of the `misplaced` edges that can change sides together, since each disturbs few others.
fn independent<T: Field>(
    edges: &Edges<'_, T>,
    Hypothesis { choice, deletion, .. }: &Hypothesis<T>,
    misplaced: &[(usize, f64)],
) -> Vec<usize> {
    let worst = misplaced.first().map_or(0.0, |first| first.1);
    let mut is_disturbed = vec![false; edges.nodes()];
    let mut can_change = |edge: usize, excess: f64| {
        // Taking back an edge that fits as things stand can only lower the truncated cost.
        let fits_already = !choice.kept[edge] && excess * deletion.spreads[edge] <= 1.0;
        if fits_already || deletion.redundancy(edge) > REDUNDANT {
            return true;
        }
        let reaches_far = edges.wiring.is_exact() && deletion.redundancy(edge) < REDUNDANT / 2.0;
        let ends = edges.ends(edge);
        let is_first = !reaches_far && !ends.iter().any(|&node| is_disturbed[node]);
        ends.iter().for_each(|&node| is_disturbed[node] |= is_first);
        is_first
    };
    let due =
        misplaced.iter().filter(|&&(_, excess)| excess <= 1.0 || excess >= NEAR_WORST * worst);
    due.filter(|&&(edge, excess)| can_change(edge, excess)).map(|due| due.0).collect()
}
