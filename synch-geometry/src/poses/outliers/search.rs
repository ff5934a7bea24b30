//! The search for bars whose positions are wrong.
//!
//! Two explanations compete. One starts from the rotations' own choice, and peels the worst bars off
//! the positions' least squares, which is linear however far they miss. The other grows from the
//! odometry, which false closures that agree with each other cannot mislead. Both are settled on the
//! whole pose.

use synch_linalg::price_of_exact_factor;
use synch_traits::{Error, Observer, Step};

use super::cut::{Cut, FEW_CYCLES, GROSS, LONG, SUSPECT};
use super::exchange::{Judge, ODOMETRY_PRICE, Rules, Verdict};
use super::explanations::{grow, is_tied, noise_beside, peel, pick, skeleton};
use super::judge::{by_poses, by_positions};
use crate::poses::motion::{Motion, dot};
use crate::poses::truss::Truss;

/// No real noise has shown a ninth decile of this many medians.
const HEAVIEST_TAIL: f64 = 15.0;
/// The factor by which a file may misstate the noise of positions against that of rotations, before
/// its residuals are believed instead.
const IMBALANCE: f64 = 30.0;
/// The most that a factor may cost, in iterations, to be inverted in every round.
const DEAREST_FACTOR: f64 = 2000.0;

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
    let rules = Rules { joints: truss.size(), ends: topology.ends(), prices, step };
    let turned_away: Vec<usize> = (0..kept.len()).filter(|&bar| !kept[bar]).collect();
    let rotation_cost: f64 = truss
        .bars
        .iter()
        .zip(&kept)
        .filter(|(_, kept)| **kept)
        .map(|(bar, _)| bar.costs(&poses)[0])
        .sum();
    rules.join(&mut kept, turned_away.clone());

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
        prices[bar] > 1.0 && rules.is_far(&first, bar) && first.hearings[bar].redundancy < LONG
    };
    let is_doubted = is_open || turned_away.iter().any(is_cut);
    // Otherwise short loops have convicted it, and it is worth no more than a closure.
    let mut prices = prices.to_vec();
    turned_away.iter().filter(|_| !is_doubted).for_each(|&bar| prices[bar] = 1.0);
    let rules = Rules { prices: &prices, ..rules };
    let skeleton = skeleton(&rules, &first);
    let looks_clean = |verdict: &Verdict, linear: &mut Judge<'_>| {
        if is_doubted || is_strained(&rules, verdict, truss.unit.recip()) {
            return Ok(false);
        }
        if !(0..prices.len()).any(|bar| verdict.kept[bar] && rules.is_far(verdict, bar)) {
            return Ok(true);
        }
        // So many may miss by so far that they pass for noise, but not against the odometry.
        let Some(skeleton) = &skeleton else { return Ok(false) };
        let noise = noise_beside(&Verdict::new(skeleton.clone(), linear)?);
        Ok::<_, Error>(verdict.cut.median < SUSPECT * noise)
    };
    if looks_clean(&first, linear)? {
        return Ok(None);
    }
    let peeled = peel(&rules, &first, linear)?;
    let spares_odometry = peeled.rejected().all(|bar| prices[bar] == 1.0 || !first.kept[bar]);
    let is_plain = spares_odometry && looks_clean(&peeled, linear)?;
    let skeleton = skeleton.filter(|_| !is_plain);

    let beside = skeleton.clone().map(|kept| Verdict::new(kept, linear)).transpose()?;
    let position_noise = beside.iter().map(noise_beside).fold(peeled.cut.median, f64::min);
    let ratio = (position_noise / rotation_noise).clamp(1e-10, 1e10);
    let balance = if ratio.max(ratio.recip()) > IMBALANCE { ratio } else { 1.0 };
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
                    let skeleton = skeleton?;
                    let judge = &mut whole(truss.along(&skeleton));
                    Some(Verdict::new(skeleton, judge).and_then(|start| grow(&rules, start, judge)))
                },
            );
            (peeled?, grown.transpose()?)
        } else {
            (peeled, None)
        };
    let (best, is_open) = pick(&rules, (peeled, is_open), grown);
    let is_open = is_open || !best.is_stable || is_tied(&rules, &best);
    Ok(Some(Finding { rejected: best.rejected().collect(), is_open }))
}

/// Whether some bar is past the cut, or outliers may have pushed the cut past themselves. The noise
/// that the weights have `stated` may raise this alarm, but rejects nothing.
fn is_strained(rules: &Rules<'_>, verdict: &Verdict, stated: f64) -> bool {
    let Verdict { kept, hearings, cut, .. } = verdict;
    let is_masked = cut.cycles < FEW_CYCLES || cut.tail > HEAVIEST_TAIL;
    let alarm = if is_masked { cut.at(cut.median) } else { *cut };
    (0..kept.len()).filter(|&bar| kept[bar]).any(|bar| {
        rules.exceeds(&hearings[bar], alarm)
            || rules.is_far(verdict, bar) && hearings[bar].cost > GROSS * stated
    })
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
