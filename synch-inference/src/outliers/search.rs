//! The decision whether a component has outliers, and the search for them.
//!
//! Snooping from least squares finds outliers that are rare. If it leaves signs of more, the
//! exchange runs again from starts that owe less to least squares, and the best explanation wins.

use synch_linalg::{Field, Network};
use synch_traits::Error;

use super::baseline::{Baseline, Evidence, has_precise_core};
use super::cut::{Cut, ENOUGH_CYCLES, Prevalence};
use super::edges::{Edges, Standing};
use super::exchange::{Judgement, exchange, resume};
use super::fit::Fit;
use super::hypothesis::{Choice, Hypothesis};
use super::screen::{COMMON, may_be_masked};
use super::support::{self, Doubts};
use super::tails::{Softened, Softening};
use super::uneven::fall_evenly;
use super::{cycles, graduated, rivals};

/// Among this many cycles, outliers that hide each other are too many to be dropped one by one.
const CROWD: usize = 600;

/// What the search makes of one component.
pub(super) struct Finding<T> {
    pub choice: Choice<T>,
    /// What each edge's weight is multiplied by, and then standard errors, if tails are heavy.
    pub soft: Option<(Vec<f64>, f64)>,
    pub doubts: Doubts,
}

/// `start` is near the least squares fit to all edges.
pub(super) fn search<T: Field>(edges: &Edges<'_, T>, start: Vec<T>) -> Result<Finding<T>, Error> {
    let everything = Choice::new(edges, Fit::new(edges, start), |_, _| true);
    let weights = everything.weights(edges);
    let network = edges.network(&weights)?;
    let all = Hypothesis::new(edges, everything, (&network, &weights))?;
    let is_masked = |hypothesis: &_| edges.insists() || may_be_masked(edges, hypothesis);
    let (masked, plain) = (is_masked(&all), all.choice.fit.blocks.clone());

    if masked && all.choice.cycles(edges) > CROWD && !edges.has_odometry() {
        let mut found = search_common(edges, &plain, &Baseline::new(edges, &all, true))?;
        if found.is_empty() {
            found.push(snoop(edges, all, &network)?);
        }
        return conclude(edges, found);
    }
    let few = sparing_odometry(edges, snoop(edges, all, &network)?)?;
    let baseline = match few.hypothesis.choice.rejects(edges) {
        true => Baseline::new(edges, &few.hypothesis, is_masked(&few.hypothesis)),
        false => Baseline::new(edges, &few.hypothesis, masked),
    };
    if baseline.is_plain()
        && few.settled
        && are_rare(edges, few.hypothesis.choice.rejected(edges).count())
    {
        let doubts = support::doubts(edges, &few);
        if doubts.unsupported.is_empty() && Softening::find(edges, &few.hypothesis, None).is_none()
        {
            return Ok(Finding { choice: few.hypothesis.choice, soft: None, doubts });
        }
    }
    let mut found = search_common(edges, &plain, &baseline)?;
    found.insert(0, few);
    conclude(edges, found)
}

/// Drops single edges from the fit to `all`, which has this `network`.
fn snoop<T: Field>(
    edges: &Edges<'_, T>,
    all: Hypothesis<T>,
    network: &Network<'_>,
) -> Result<Judgement<T>, Error> {
    if all.choice.cycles(edges) > ENOUGH_CYCLES {
        return resume(edges, all, network, Prevalence::Rare);
    }
    // The few cycles that remain show the noise only roughly until they have been fitted anew.
    let few = resume(edges, all.clone(), network, Prevalence::Rare)?;
    Ok(match Baseline::new(edges, &all, false).evidence(edges, &few.hypothesis) {
        Evidence::Clear => few,
        evidence => unchanged(edges, all, evidence == Evidence::None),
    })
}

/// Odometry that went while false closures still strained it can stay out for good, where several
/// such edges share one cycle's drift. With those closures gone, it gets another hearing.
fn sparing_odometry<T: Field>(
    edges: &Edges<'_, T>,
    found: Judgement<T>,
) -> Result<Judgement<T>, Error> {
    let is_odometry = |&edge: &usize| edges.standings[edge] == Standing::Odometry;
    let (odometry, closures): (Vec<_>, Vec<_>) =
        found.hypothesis.choice.rejected(edges).partition(is_odometry);
    if odometry.len() < 2 || closures.is_empty() {
        return Ok(found);
    }
    let mut choice = found.hypothesis.choice.clone();
    odometry.into_iter().for_each(|edge| choice.kept[edge] = true);
    let spared = exchange(edges, choice, Prevalence::Rare)?;
    Ok(rivals::pick(edges, vec![spared, found]).0)
}

fn unchanged<T: Field>(
    edges: &Edges<'_, T>,
    hypothesis: Hypothesis<T>,
    settled: bool,
) -> Judgement<T> {
    Judgement { cut: Cut::new(edges, &hypothesis, Prevalence::Rare), hypothesis, settled }
}

/// The explanations that robust starts lead to. `plain` is the least squares fit to all edges.
fn search_common<T: Field>(
    edges: &Edges<'_, T>,
    plain: &[T],
    baseline: &Baseline<'_, T>,
) -> Result<Vec<Judgement<T>>, Error> {
    let from_least_squares = || {
        exchange(
            edges,
            graduated::start(edges, Fit::new(edges, plain.to_vec()))?,
            Prevalence::Common,
        )
    };
    let from_cycles = || {
        let is_thin = !edges.wiring.is_well_connected();
        is_thin.then(|| exchange(edges, cycles::start(edges), Prevalence::Common))
    };
    let (first, second) = rayon::join(from_least_squares, from_cycles);
    let outcomes: Vec<_> = [first].into_iter().chain(second).collect::<Result<_, _>>()?;
    if edges.insists() {
        return Ok(outcomes);
    }
    let trims_tails = baseline.is_heavy_tailed
        && outcomes.iter().all(|outcome| fall_evenly(edges, &outcome.hypothesis.choice));
    let judge = |outcome: Judgement<T>| {
        let evidence = if trims_tails {
            Evidence::Clear
        } else {
            baseline.compare(edges, &outcome.hypothesis)
        };
        match evidence {
            Evidence::Clear if !are_few_and_far(edges, &outcome) => Some(Ok(outcome)),
            Evidence::Clear => Some(as_rare(edges, outcome)),
            // Snooping may have blamed the wrong edges for outliers that agree with each other.
            _ if baseline.hypothesis.choice.rejects(edges) => Some(as_rare(edges, outcome)),
            Evidence::Suggestive => Some(Ok(unchanged(edges, baseline.hypothesis.clone(), false))),
            Evidence::None => None,
        }
    };
    outcomes.into_iter().filter_map(judge).collect()
}

fn as_rare<T: Field>(edges: &Edges<'_, T>, outcome: Judgement<T>) -> Result<Judgement<T>, Error> {
    exchange(edges, outcome.hypothesis.choice, Prevalence::Rare)
}

fn are_rare<T: Field>(edges: &Edges<'_, T>, outliers: usize) -> bool {
    outliers as f64 <= (COMMON * edges.len() as f64).max(1.0)
}

/// Whether the outcome has a few gross outliers, and besides them only trims a little noise.
fn are_few_and_far<T: Field>(
    edges: &Edges<'_, T>,
    Judgement { hypothesis, .. }: &Judgement<T>,
) -> bool {
    let rare = Cut::new(edges, hypothesis, Prevalence::Rare);
    let is_far = |&edge: &usize| rare.excess(edges, hypothesis, edge) > 1.0;
    let far = hypothesis.choice.rejected(edges).filter(is_far).count();
    let trimmed = hypothesis.choice.rejected(edges).count() - far;
    // True loop closures have longer tails than other noise.
    let usual = if edges.has_odometry() { (far + trimmed) / 4 } else { trimmed };
    far > 0 && trimmed > 0 && are_rare(edges, far) && are_rare(edges, usual)
}

/// Picks the best of what was `found`, softens it if the noise asks for that, and lists the doubts.
fn conclude<T: Field>(edges: &Edges<'_, T>, found: Vec<Judgement<T>>) -> Result<Finding<T>, Error> {
    let (best, has_rival) = rivals::pick(edges, found);
    let hard = best.hypothesis.choice.rejects(edges).then_some(&best.cut);
    if let Some(softening) = Softening::find(edges, &best.hypothesis, hard) {
        let Softened { choice, factors, error_factor } = softening.fit(edges, &best.hypothesis)?;
        let doubts =
            Doubts { unsupported: support::unsupported(edges, &best, &choice), unsettled: false };
        return Ok(Finding { choice, soft: Some((factors, error_factor)), doubts });
    }
    let mut doubts = support::doubts(edges, &best);
    doubts.unsettled |= has_rival || !best.settled || has_precise_core(edges, &best.hypothesis);
    Ok(Finding { choice: best.hypothesis.choice, soft: None, doubts })
}
