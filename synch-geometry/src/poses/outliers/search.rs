//! The search for bars whose positions are wrong.
//!
//! Two explanations compete. One starts from the rotations' own choice, and peels the worst bars off
//! the positions' least squares, which is linear however far they miss. The other grows from the
//! odometry, which false closures that agree with each other cannot mislead. Both are settled on the
//! whole pose.

use synch_linalg::price_of_exact_factor;
use synch_traits::{Error, Observer, Step};

use super::cut::{Cut, LONG};
use super::exchange::{Judge, Rules, Verdict};
use super::judge::{Hearing, by_poses, by_positions};
use crate::poses::motion::{Motion, dot};
use crate::poses::truss::Truss;

/// The loop closures that it takes to outvote one step of odometry.
pub(super) const ODOMETRY_PRICE: f64 = 16.0;
/// In medians: a cost that noise often reaches, but so does an outlier that has inflated the median.
const SUSPECT: f64 = 4.0;
/// In medians: a cost that Gaussian noise never reaches, and real noise seldom.
const GROSS: f64 = 30.0;
/// With fewer cycles, one outlier strains most of them.
const FEW_CYCLES: f64 = 100.0;
/// No real noise has shown a ninth decile of this many medians.
const HEAVIEST_TAIL: f64 = 15.0;
/// The factor by which a file may misstate the noise of positions against that of rotations, before
/// its residuals are believed instead.
const IMBALANCE: f64 = 30.0;
/// The most that a factor may cost, in iterations, to be inverted in every round.
const DEAREST_FACTOR: f64 = 2000.0;
/// The share of a typical step by which a position must miss to be rejected.
const FLOOR: f64 = 0.01;
/// The rounds in which the odometry takes on the better half of the closures that are left.
const GROWTH_ROUNDS: usize = 5;

/// What the rotations alone make of the bars.
pub(super) struct FirstOpinion<const D: usize> {
    pub poses: Vec<Motion<D>>,
    pub kept: Vec<bool>,
    pub is_open: bool,
}

pub(super) struct Finding {
    pub rejected: Vec<usize>,
    /// Whether the data leave the choice open.
    pub is_open: bool,
}

/// `None` if the positions give no cause to doubt the `first` opinion.
pub(super) fn search<const D: usize, const A: usize, const K: usize>(
    truss: &mut Truss<D>,
    FirstOpinion { mut poses, mut kept, is_open }: FirstOpinion<D>,
    prices: &[f64],
    observer: Option<&dyn Observer>,
) -> Result<Option<Finding>, Error> {
    if truss.bars.len() <= truss.size() {
        return Ok(None);
    }
    let (topology, step) = (truss.topology.clone(), typical_step(truss));
    let rules =
        Rules { joints: truss.size(), ends: topology.ends(), prices, floor: FLOOR * FLOOR * step };
    let turned_away: Vec<usize> = (0..kept.len()).filter(|&bar| !kept[bar]).collect();
    let rotation_cost: f64 = truss
        .bars
        .iter()
        .zip(&kept)
        .filter(|(_, kept)| **kept)
        .map(|(bar, _)| bar.costs(&poses)[0])
        .sum();
    rules.join(&mut kept, turned_away.clone(), &vec![Hearing::default(); prices.len()]);

    let mut iteration = 0;
    let linear = &mut |kept: &[bool]| {
        let hearings = by_positions(truss, &mut poses, kept)?;
        let cut = Cut::new(&hearings, kept, D);
        iteration += 1;
        Step { stage: "outliers", component: 0, iteration, cost: None, residual: cut.median }
            .report_to(observer)?;
        // Drift in the rotations adds to the miss of a long loop, so it gets no nearer cut.
        Ok((hearings, cut.at(cut.limit)))
    };
    let first = Verdict::new(kept, linear)?;
    let rotation_noise = rotation_cost / (A as f64 * first.cut.cycles);
    // Odometry on a long loop may have been cut to make way for a false closure.
    let is_cut = |&bar: &usize| {
        prices[bar] > 1.0
            && first.hearings[bar].miss > step
            && first.hearings[bar].redundancy < LONG
    };
    let is_doubted = is_open || turned_away.iter().any(is_cut);
    let scales = [rotation_noise, truss.unit.recip()];
    if !is_doubted && !is_strained(&rules, &first, step, scales) {
        return Ok(None);
    }
    let peeled = peel(&rules, &first, linear)?;

    let is_plain = !is_doubted
        && peeled.rejected().all(|bar| prices[bar] == 1.0 || !first.kept[bar])
        && !is_strained(&rules, &peeled, step, scales);
    let skeleton = skeleton(&rules, &first)
        .filter(|_| !is_plain)
        .map(|kept| Verdict::new(kept, linear))
        .transpose()?;
    let position_noise = skeleton.iter().map(noise_beside).fold(peeled.cut.median, f64::min);
    let ratio = (position_noise / rotation_noise).clamp(1e-5, 1e5);
    let balance =
        if ratio.is_nan() { 1.0 } else { ratio / ratio.clamp(IMBALANCE.recip(), IMBALANCE) };
    truss.bars.iter_mut().for_each(|bar| bar.kappa *= balance);
    let truss = &*truss;
    let whole = |mut poses: Vec<Motion<D>>| {
        move |kept: &[bool]| {
            let hearings = by_poses::<D, A, K>(truss, &mut poses, kept, step, observer)?;
            let cut = Cut::new(&hearings, kept, K);
            Ok((hearings, cut))
        }
    };
    let (peeled, grown) =
        if price_of_exact_factor(&topology, K).is_some_and(|price| price <= DEAREST_FACTOR) {
            let (peeled, grown) = rayon::join(
                || {
                    let judge = &mut whole(poses);
                    rules.settle(Verdict::new(peeled.kept, judge)?, ODOMETRY_PRICE, judge)
                },
                || {
                    let skeleton = skeleton?.kept;
                    let judge = &mut whole(truss.along(&skeleton));
                    Some(Verdict::new(skeleton, judge).and_then(|start| grow(&rules, start, judge)))
                },
            );
            (peeled?, grown.transpose()?)
        } else {
            (peeled, None)
        };
    let (best, is_open) = pick(&rules, step, (peeled, is_open), grown);
    let is_open = is_open || !best.is_stable || is_tied(&rules, &first, &best);
    Ok(Some(Finding { rejected: best.rejected().collect(), is_open }))
}

/// Whether some bar is past the cut, or outliers may have pushed the cut past themselves. Besides
/// the cut there are two scales to go by: the `rotations'` noise, and the one that the weights `state`.
fn is_strained(
    rules: &Rules<'_>,
    Verdict { kept, hearings, cut, .. }: &Verdict,
    step: f64,
    [rotations, stated]: [f64; 2],
) -> bool {
    let any_beyond = |cut: Cut, least_miss: f64| {
        hearings.iter().zip(kept).any(|(hearing, &kept)| {
            kept && hearing.miss > least_miss && rules.exceeds(hearing, cut)
        })
    };
    let is_masked = cut.cycles < FEW_CYCLES || cut.tail > HEAVIEST_TAIL;
    let far_limit = if cut.median > IMBALANCE * rotations { cut.median } else { GROSS * stated };
    any_beyond(if is_masked { cut.at(cut.median) } else { *cut }, 0.0)
        || any_beyond(cut.at(far_limit), step)
}

/// The squared length that three translations in four stay below.
fn typical_step<const D: usize>(truss: &Truss<D>) -> f64 {
    let mut steps: Vec<f64> = truss
        .bars
        .iter()
        .map(|bar| dot(&bar.measured.translation, &bar.measured.translation))
        .collect();
    *steps.select_nth_unstable_by(truss.bars.len() * 3 / 4, f64::total_cmp).1
}

/// Drops the worst bars until even mild suspects have gone, and so shows the noise unmasked.
fn peel(rules: &Rules<'_>, all: &Verdict, judge: &mut Judge<'_>) -> Result<Verdict, Error> {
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
fn skeleton(rules: &Rules<'_>, first: &Verdict) -> Option<Vec<bool>> {
    let mut kept: Vec<bool> = rules.prices.iter().map(|&price| price > 1.0).collect();
    kept.contains(&true).then_some(())?;
    let closures = (0..kept.len()).filter(|&bar| !kept[bar] && first.kept[bar]).collect();
    rules.join(&mut kept, closures, &first.hearings);
    Some(kept)
}

/// About the median cost of a true closure. Against the `skeleton` alone, no false one spoils it.
fn noise_beside(skeleton: &Verdict) -> f64 {
    let mut costs: Vec<f64> = skeleton.rejected().map(|bar| skeleton.hearings[bar].cost).collect();
    costs.sort_by(f64::total_cmp);
    costs
        .get(costs.len() / 4)
        .map_or(f64::INFINITY, |quartile| (2.0 * quartile).max(f64::MIN_POSITIVE))
}

/// Adds closures, the likeliest first, since each cuts the drift by which the next is judged.
fn grow(rules: &Rules<'_>, mut verdict: Verdict, judge: &mut Judge<'_>) -> Result<Verdict, Error> {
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
        let mut kept = verdict.kept;
        welcome[..welcome.len().div_ceil(if round == 0 { 4 } else { 2 })]
            .iter()
            .for_each(|&bar| kept[bar] = true);
        verdict = Verdict::new(kept, judge)?;
    }
    rules.settle(verdict, 1.0, judge)
}

/// The explanation of least truncated cost, and whether that is in doubt: the rotations' own
/// doubts stand unless the odometry settles them, and the other may win if odometry is no dearer than
/// closures.
fn pick(
    rules: &Rules<'_>,
    step: f64,
    (peeled, was_open): (Verdict, bool),
    grown: Option<Verdict>,
) -> (Verdict, bool) {
    let Some(grown) = grown else { return (peeled, was_open) };
    let limit = peeled.cut.limit.min(grown.cut.limit);
    let penalty = |verdict: &Verdict, dearest: f64| {
        let each = verdict.hearings.iter().zip(&verdict.kept).zip(rules.prices);
        let term = |((hearing, &kept), &price): ((&Hearing, &bool), &f64)| match kept {
            true if hearing.miss > rules.floor => hearing.cost * hearing.redundancy / limit,
            true => 0.0,
            false => price.min(dearest),
        };
        each.map(term).sum::<f64>()
    };
    let prefers_peeled = penalty(&peeled, ODOMETRY_PRICE) < penalty(&grown, ODOMETRY_PRICE);
    let (best, other) = if prefers_peeled { (peeled, grown) } else { (grown, peeled) };
    let has_rival = penalty(&other, 1.0) + 1.0 < penalty(&best, 1.0);
    let differs = best.rejected().any(|bar| other.kept[bar] && best.hearings[bar].miss > step);
    (best, differs && (has_rival || was_open && prefers_peeled))
}

/// Whether a bar that is left unchecked could as well have gone in place of a rejected one.
fn is_tied(rules: &Rules<'_>, all: &Verdict, best: &Verdict) -> bool {
    let dearest = best.rejected().map(|bar| rules.prices[bar]).fold(0.0, f64::max);
    (0..best.kept.len()).any(|bar| {
        rules.prices[bar] <= dearest
            && best.hearings[bar].redundancy == 0.0
            && all.hearings[bar].redundancy > 0.0
    })
}
