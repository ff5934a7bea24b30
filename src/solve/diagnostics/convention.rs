//! Whether the edges fit far better when read the other way round.
//!
//! Only exchanging `i` and `j` changes the fit, and only where elements do not commute. Inverting
//! every element never does, so the data cannot tell `i_invj` from `invi_j`.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use synch_groups::GroupName;
use synch_io::{Convention, Dataset};
use synch_linalg::{block, forest};
use synch_spectral::Spectral;
use synch_traits::{CompactGroup, Error, Estimator, Field, Observer, Run};

use super::sample::{FEW_EDGES, enough_edges, spread, sum_against_nearest};
use super::{POOR_FIT, Totals};
use crate::solve::wording::figure;
use crate::solve::{Data, SolveError};

/// The share of the cost, lying off the group, from which no convention can do far better.
const OFF_GROUP_SHARE: f64 = 0.25;

/// A misfit per cycle that a wrong reading of partial measurements exceeds.
const BROKEN_FIT: f64 = 0.4;

/// How much better one reading must close the cycles of a spanning forest to settle the matter.
const CLEAR_LEAD: f64 = 1.5;

/// The standard errors by which short cycles must favour the reading at hand to clear it.
const CLEAR_DEVIATE: f64 = 6.0;

/// The fewest edges whose cycles can show that, however large their blocks.
const LEAST_CYCLES: usize = 128;

/// A reading far better than a poor one shows within so many steps. One that is no better looks
/// like noise, on which the eigensolver would take hundreds.
const FEW_STEPS: usize = 12;

/// How many times less the other reading must cost to be worth a mention.
const BETTER: f64 = 2.0;

/// The other reading of the edges, which fits better.
pub(super) struct RivalConvention {
    /// Whether it fits better than luck can explain.
    pub(super) is_clear: bool,
    pub(super) warning: String,
}

pub(super) fn check<T: Field>(
    dataset: &Dataset,
    data: &Data<T>,
    (totals, [cost, alignment]): (&Totals, [f64; 2]),
    observer: Option<&dyn Observer>,
) -> Result<Option<RivalConvention>, SolveError> {
    let commutes = data.group().dim() == 1 || *dataset.group() == GroupName::Rotation(2);
    let has_choice = !commutes && !dataset.is_common_lines;
    let Some(convention) =
        dataset.convention.filter(|_| has_choice && is_in_doubt(data, totals, alignment))
    else {
        return Ok(None);
    };
    let mut turned = dataset.clone();
    turned.convention = Some(exchanged(convention)[0]);
    let turned = turned.to_measurements(data.group().clone())?;
    // The result at hand may be anchored, robust or stuck, so both sides get the same estimator.
    let poor = totals.misfit_per_cycle(alignment) > POOR_FIT;
    let spectral = if poor { Spectral::new().max_iterations(FEW_STEPS) } else { Spectral::new() };
    let solve = |data| {
        let found = spectral.estimate_with(data, Run { start: None, observer })?;
        Ok::<_, Error>([found.cost, totals.excess((data, &found.assignment), found.cost)])
    };
    let [better_cost, better] = solve(&turned)?;
    if better * BETTER >= totals.unit_cost(alignment) {
        return Ok(None);
    }
    let [own_cost, own] = solve(data)?;
    let as_read = own.min(totals.unit_cost(alignment));
    Ok(rival(convention, [better_cost, own_cost.min(cost)], totals.cycles, |lead| {
        better * lead < as_read
    }))
}

/// The convention that exchanges `i` and `j`, and the one that also inverts every element.
pub(super) fn exchanged(convention: Convention) -> [Convention; 2] {
    match convention {
        Convention::IInvJ => [Convention::JInvI, Convention::InvJI],
        Convention::JInvI => [Convention::IInvJ, Convention::InvIJ],
        Convention::InvIJ => [Convention::InvJI, Convention::JInvI],
        Convention::InvJI => [Convention::InvIJ, Convention::IInvJ],
    }
}

/// The [`exchanged`] reading, if it `is_ahead` by a factor that is worth a mention.
pub(super) fn rival(
    convention: Convention,
    [better, as_read]: [f64; 2],
    cycles: usize,
    is_ahead: impl Fn(f64) -> bool,
) -> Option<RivalConvention> {
    let [other, inverse] = exchanged(convention);
    // A few cycles can close well by luck.
    let is_clear = is_ahead(BETTER + 200.0 / (cycles as f64).powi(2));
    let degree = if is_clear { "far better" } else { "better, though perhaps by luck," };
    let warning = format!(
        "the edges fit {degree} under the convention {other} or {inverse} (cost {}) than under \
         {convention} (cost {}); those two differ by inverting every element, so only the data's \
         source can tell which is right",
        figure(better, 3),
        figure(as_read, 3)
    );
    is_ahead(BETTER).then_some(RivalConvention { is_clear, warning })
}

/// A screen that costs far less than solving again.
fn is_in_doubt<T: Field>(data: &Data<T>, totals: &Totals, alignment: f64) -> bool {
    let (misfit, amplitude) = (totals.misfit_per_cycle(alignment), totals.amplitude());
    // Partial measurements do not carry elements along a tree, so only the fit can tell.
    if data.is_partial() {
        return totals.cycles > 0 && misfit > BROKEN_FIT;
    }
    let off_group = || {
        let distance = |edge, nearest: &[T]| unit_distance(data.block(edge), amplitude, nearest);
        let weight: f64 = spread(data, FEW_EDGES).map(|edge| data.weight(edge)).sum();
        totals.weight * sum_against_nearest(data, FEW_EDGES, distance) / weight
    };
    if totals.cycles == 0
        || misfit == 0.0
        || off_group() > OFF_GROUP_SHARE * totals.unit_cost(alignment)
    {
        return false;
    }
    let active = || data.active_edges().map(|(edge, ..)| edge);
    let gaps_under = |tree: Vec<[u32; 2]>| {
        [false, true].map(|turned| cycle_gaps(data, amplitude, &tree, turned))
    };
    let [as_read, turned] =
        gaps_under(forest::spanning_forest(data.nodes(), data.edges(), active()))
            .map(|gaps| gaps.iter().sum::<f64>());
    if turned * CLEAR_LEAD < as_read {
        return true;
    }
    // Where the cycles cannot tell, a wrong reading would look like noise.
    if misfit <= POOR_FIT || totals.is_beyond_noise(alignment) || turned >= as_read * CLEAR_LEAD {
        return false;
    }
    // On a thin graph, many cycles of a random forest are so short that they close despite the noise.
    let mut shuffled: Vec<usize> = active().collect();
    shuffled.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(0));
    let [as_read, turned] =
        gaps_under(forest::spanning_forest(data.nodes(), data.edges(), shuffled));
    let leads = || turned.iter().zip(&as_read).map(|(turned, as_read)| turned - as_read);
    leads().sum::<f64>() <= CLEAR_DEVIATE * leads().map(|lead| lead * lead).sum::<f64>().sqrt()
}

/// The squared distance from a `given` block, over the `amplitude`, to an `element`.
fn unit_distance<T: Field>(given: &[T], amplitude: f64, element: &[T]) -> f64 {
    let mut difference = element.to_vec();
    block::add_scaled(-amplitude.recip(), given, &mut difference);
    block::norm_squared(&difference)
}

/// The residuals of a sample of edges, when those of the `tree` are fitted exactly.
fn cycle_gaps<T: Field>(
    data: &Data<T>,
    amplitude: f64,
    tree: &[[u32; 2]],
    turned: bool,
) -> Vec<f64> {
    let (d, edges) = (data.group().dim(), &data.edges()[..]);
    let ends = |edge: usize| [turned, !turned].map(|end| edges[edge][usize::from(end)]);
    let blocks = &data.blocks()[..];
    let link = |&[node, edge]: &[u32; 2]| {
        (node, ends(edge as usize), block::at(blocks, d * d, edge as usize))
    };
    let elements = forest::propagate([data.nodes(), d], tree.iter().map(link));
    let mut product = vec![T::ZERO; d * d];
    let gap = |edge| {
        let [from, to] = ends(edge).map(|node| block::at(&elements, d * d, node as usize));
        block::mul_adjoint([d; 3], from, to, &mut product);
        unit_distance(data.block(edge), amplitude, &product).sqrt()
    };
    spread(data, enough_edges(data).max(LEAST_CYCLES)).map(gap).collect()
}
