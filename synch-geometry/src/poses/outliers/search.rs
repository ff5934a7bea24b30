//! The search for bars whose positions are wrong.
//!
//! Two explanations compete. One starts from the rotations' own choice, and peels the worst bars off
//! the positions' least squares, which is linear however far they miss. The other grows from the
//! odometry, which false closures that agree with each other cannot mislead. Both are settled on the
//! whole pose.

use std::collections::BTreeSet;

use synch_linalg::price_of_exact_factor;
use synch_traits::{Error, Observer, Step};

use super::cut::{Cut, FEW_CYCLES, GROSS, LONG, SUSPECT};
use super::exchange::{Judge, ODOMETRY_PRICE, Rules, Verdict};
use super::explanations::{grow, is_tied, left_unchecked, noise_beside, peel, pick, skeleton};
use super::judge::{by_poses, by_positions};
use super::sizes::Sizes;
use crate::poses::motion::Motion;
use crate::poses::truss::Truss;

/// The closures that it takes to outvote odometry on short loops, where a slip is the likelier fault.
const SHORT_LOOP_PRICE: f64 = 6.0;
/// The squared distance of 60°, by which most random rotations miss.
const WILD: f64 = 2.0;
/// That of 15°.
const FAR_TURN: f64 = 0.136;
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
    let (topology, sizes) = (truss.topology.clone(), Sizes::new(truss));
    let (step, [least_turn, least_shift]) = (sizes.step, sizes.least_noise(truss));
    let rules = Rules { joints: truss.size(), ends: topology.ends(), prices, step };
    let turned_away: Vec<usize> = (0..kept.len()).filter(|&bar| !kept[bar]).collect();
    let rotation_misses: Vec<f64> =
        truss.bars.iter().map(|bar| bar.costs(&poses)[0] / bar.kappa).collect();
    let rotation_cost: f64 = (0..kept.len())
        .filter(|&bar| kept[bar])
        .map(|bar| truss.bars[bar].kappa * rotation_misses[bar])
        .sum();
    rules.join(&mut kept, turned_away.clone());

    let mut iteration = 0;
    let linear = &mut |kept: &[bool]| {
        let hearings = by_positions(truss, &mut poses, kept)?;
        let cut = Cut::new(&hearings, [kept, &sizes.at_rest], D, least_shift);
        iteration += 1;
        Step { stage: "outliers", component: 0, iteration, cost: None, residual: cut.median }
            .report_to(observer)?;
        // Drift in the rotations adds to the miss of a long loop, so it gets no nearer cut.
        Ok((hearings, cut.at(cut.limit)))
    };
    let first = Verdict::new(kept, linear)?;
    let rotation_noise = rotation_cost / (A as f64 * first.cut.cycles);
    let (cuts, closures): (Vec<_>, Vec<_>) =
        turned_away.iter().partition(|&&bar| prices[bar] > 1.0);
    let far_cuts: Vec<usize> = cuts
        .iter()
        .copied()
        .filter(|&bar| rules.is_far(&first, bar) || rotation_misses[bar] > FAR_TURN)
        .collect();
    let is_in_series = !far_cuts.is_empty()
        && left_unchecked(&rules, &first, &far_cuts).iter().any(|&bar| prices[bar] > 1.0);
    let mut prices = prices.to_vec();
    for &bar in &cuts {
        // It may have been cut to make way for false closures, unless short loops find it a little off.
        let is_far = far_cuts.contains(&bar);
        prices[bar] = match rules.is_far(&first, bar) && first.hearings[bar].redundancy < LONG {
            true => ODOMETRY_PRICE,
            false if rotation_misses[bar] > WILD || is_far && is_in_series => SHORT_LOOP_PRICE,
            false => 1.0,
        };
    }
    let is_doubted = is_open
        || cuts.iter().any(|&bar| prices[bar] > 1.0)
        || has_run(truss, closures.into_iter().filter(|&bar| rotation_misses[bar] > WILD));
    let rules = Rules { prices: &prices, ..rules };
    let skeleton = skeleton(&rules, &first);
    let looks_clean = |verdict: &Verdict, linear: &mut Judge<'_>| {
        if is_doubted || is_strained(&rules, verdict, truss.unit.recip()) {
            return Ok(false);
        }
        let is_far = |bar: usize| verdict.kept[bar] && rules.is_far(verdict, bar);
        if !(0..prices.len()).any(is_far) {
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
    let ratio = position_noise.max(least_shift) / rotation_noise.max(least_turn);
    let balance =
        if ratio.is_normal() && ratio.max(ratio.recip()) > IMBALANCE { ratio } else { 1.0 };
    truss.bars.iter_mut().for_each(|bar| bar.kappa *= balance);
    let (truss, sizes) = (&*truss, &sizes);
    let whole = |mut poses: Vec<Motion<D>>| {
        move |kept: &[bool]| {
            let hearings = by_poses::<D, A, K>(truss, &mut poses, kept, step, observer)?;
            let cut = Cut::new(
                &hearings,
                [kept, &sizes.at_rest],
                K,
                least_shift.min(balance * least_turn),
            );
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
            || rules.exceeds(&hearings[bar], cut.at(GROSS * stated))
    })
}

/// Whether two of these closures are wild and side by side. Such runs may have kin that fit well
/// enough to hide each other.
fn has_run<const D: usize>(truss: &Truss<D>, closures: impl Iterator<Item = usize>) -> bool {
    let sorted = |bar: usize| {
        let [i, j] = truss.bars[bar].nodes;
        [i.min(j), i.max(j)]
    };
    let all: BTreeSet<[u32; 2]> = closures.map(sorted).collect();
    all.iter().any(|&[i, j]| [j - 1, j + 1].iter().any(|&next| all.contains(&[i + 1, next])))
}
