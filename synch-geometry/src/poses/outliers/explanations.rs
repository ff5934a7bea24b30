//! The two ways to an explanation of the data, and the choice between them.

use synch_linalg::forest;
use synch_traits::Error;

use super::cut::{Cut, FEW_CYCLES, GROSS, LONG, SUSPECT};
use super::exchange::{Judge, ODOMETRY_PRICE, Rules, Verdict};
use super::judge::Hearing;

/// The rounds in which the odometry takes on the better half of the closures that are left.
const GROWTH_ROUNDS: usize = 5;

/// Drops the worst bars until even mild suspects have gone, and so shows the noise unmasked.
pub(super) fn peel(
    rules: &Rules<'_>,
    all: &Verdict,
    judge: &mut Judge<'_>,
) -> Result<Verdict, Error> {
    let mut verdict = all.clone();
    while verdict.cut.cycles > 0.6 * all.cut.cycles {
        let Cut { median, limit, cycles, .. } = verdict.cut;
        let suspect = if cycles < FEW_CYCLES { median } else { (SUSPECT * median * limit).sqrt() };
        let kept = rules.without_worst(&verdict, verdict.cut.at(suspect), ODOMETRY_PRICE);
        if kept == verdict.kept {
            break;
        }
        verdict = Verdict::new(kept, judge)?;
    }
    rules.settle(verdict, ODOMETRY_PRICE, judge)
}

/// The odometry, with the best closures that join its pieces. `None` without odometry.
pub(super) fn skeleton(rules: &Rules<'_>, first: &Verdict) -> Option<Vec<bool>> {
    let mut kept: Vec<bool> = rules.prices.iter().map(|&price| price > 1.0).collect();
    kept.contains(&true).then_some(())?;
    let mut closures: Vec<usize> =
        (0..kept.len()).filter(|&bar| !kept[bar] && first.kept[bar]).collect();
    closures.sort_by(|&a, &b| first.hearings[a].cost.total_cmp(&first.hearings[b].cost));
    rules.join(&mut kept, closures);
    Some(kept)
}

/// About the median cost of a true closure. Against the `skeleton` alone, no false one spoils it.
pub(super) fn noise_beside(skeleton: &Verdict) -> f64 {
    let mut costs: Vec<f64> = skeleton.rejected().map(|bar| skeleton.hearings[bar].cost).collect();
    costs.sort_by(f64::total_cmp);
    costs
        .get(costs.len() / 4)
        .map_or(f64::INFINITY, |quartile| (2.0 * quartile).max(f64::MIN_POSITIVE))
}

/// Adds closures, the likeliest first, since each cuts the drift by which the next is judged.
pub(super) fn grow(
    rules: &Rules<'_>,
    mut verdict: Verdict,
    judge: &mut Judge<'_>,
) -> Result<Verdict, Error> {
    let mut noise = noise_beside(&verdict);
    for round in 0..GROWTH_ROUNDS {
        let Verdict { hearings, cut, .. } = &verdict;
        if round > 0 {
            noise = noise.min(2.0 * cut.median);
        }
        let gate = cut.at(GROSS * noise);
        let mut welcome: Vec<usize> =
            verdict.rejected().filter(|&bar| !rules.exceeds(&hearings[bar], gate)).collect();
        let surprise = |bar: usize| hearings[bar].cost / noise + hearings[bar].vagueness;
        welcome.sort_by(|&a, &b| surprise(a).total_cmp(&surprise(b)));
        // Only a long loop has the drift to hide a false closure.
        let (sure, mut kept) =
            (welcome.len().div_ceil(if round == 0 { 4 } else { 2 }), verdict.kept.clone());
        for (rank, &bar) in welcome.iter().enumerate() {
            kept[bar] = rank < sure || round > 0 && hearings[bar].redundancy >= LONG;
        }
        let is_last = round > 0 && welcome.iter().all(|&bar| kept[bar]);
        verdict = Verdict::new(kept, judge)?;
        if is_last {
            break;
        }
    }
    rules.settle(verdict, 1.0, judge)
}

/// The explanation of least truncated cost, and whether that is in doubt: the rotations' own
/// doubts stand unless the odometry settles them, and the other may win if odometry is no dearer than
/// closures.
pub(super) fn pick(
    rules: &Rules<'_>,
    (peeled, was_open): (Verdict, bool),
    grown: Option<Verdict>,
) -> (Verdict, bool) {
    let Some(grown) = grown else { return (peeled, was_open) };
    let limit = peeled.cut.limit.min(grown.cut.limit);
    let penalty = |verdict: &Verdict, dearest: f64| {
        let each = verdict.hearings.iter().zip(&verdict.kept).zip(rules.prices);
        let term = |((hearing, &kept), &price): ((&Hearing, &bool), &f64)| match kept {
            true if hearing.miss > rules.floor() => hearing.cost * hearing.redundancy / limit,
            true => 0.0,
            false => price.min(dearest),
        };
        each.map(term).sum::<f64>()
    };
    let prefers_peeled = penalty(&peeled, ODOMETRY_PRICE) < penalty(&grown, ODOMETRY_PRICE);
    let (best, other) = if prefers_peeled { (peeled, grown) } else { (grown, peeled) };
    let has_rival = penalty(&other, 1.0) + 1.0 < penalty(&best, 1.0);
    let differs = best.rejected().any(|bar| other.kept[bar] && rules.is_far(&best, bar));
    let cuts_odometry =
        best.rejected().any(|bar| rules.prices[bar] > 1.0 && rules.is_far(&best, bar));
    let stays_open = was_open && (cuts_odometry || differs && prefers_peeled);
    (best, stays_open || differs && has_rival)
}

/// Whether a bar that is left unchecked could as well have gone in place of a rejected one.
pub(super) fn is_tied(rules: &Rules<'_>, best: &Verdict) -> bool {
    let (rejected, cuts) = (
        Vec::from_iter(best.rejected()),
        Vec::from_iter(best.rejected().filter(|&bar| rules.prices[bar] > 1.0)),
    );
    left_unchecked(rules, best, &rejected).iter().any(|&bar| rules.prices[bar] == 1.0)
        || left_unchecked(rules, best, &cuts).iter().any(|&bar| rules.prices[bar].is_finite())
}

/// The kept bars that are on no cycle for want of these `rejected` ones.
pub(super) fn left_unchecked(
    rules: &Rules<'_>,
    verdict: &Verdict,
    rejected: &[usize],
) -> Vec<usize> {
    let kept = || (0..verdict.kept.len()).filter(|&bar| verdict.kept[bar]);
    let before = forest::bridges(rules.joints, rules.ends, kept().chain(rejected.iter().copied()));
    let mut after = forest::bridges(rules.joints, rules.ends, kept());
    after.retain(|bar| before.binary_search(bar).is_err());
    after
}
