//! Whether the edges fit far better when read the other way round.
//!
//! Only exchanging `i` and `j` changes the fit, and only where elements do not commute. Inverting
//! every element never does, so the data cannot tell `i_invj` from `invi_j`.

use synch_groups::GroupName;
use synch_io::{Convention, Dataset};
use synch_linalg::{block, with_size};
use synch_spectral::Spectral;
use synch_traits::{CompactGroup, Error, Estimator, Field, Observer, Run};

use super::{Forest, POOR_FIT, SAMPLED_EDGES, Totals, spread, sum_against_nearest};
use crate::solve::summary::figure;
use crate::solve::{Data, SolveError};

/// A misfit that is only rounding.
const EXACT_FIT: f64 = 1e-14;

/// The share of the cost, lying off the group, from which no convention can do far better.
const OFF_GROUP_SHARE: f64 = 0.25;

/// Enough to estimate that share.
const FEW_EDGES: usize = 32;

/// How much better one reading must close the cycles of a spanning forest to settle the matter.
const CLEAR_LEAD: f64 = 1.5;

/// A reading far better than a poor one shows within so many steps. One that is no better looks
/// like noise, on which the eigensolver would take hundreds.
const ROUGH_STEPS: usize = 12;

/// How many times less the other reading must cost to be worth a mention.
const BETTER: f64 = 2.0;

/// The other reading of the edges, which fits better.
pub(super) struct Rival {
    /// Whether it fits better than luck can explain.
    pub(super) is_clear: bool,
    pub(super) warning: String,
}

pub(super) fn check<T: Field>(
    dataset: &Dataset,
    data: &Data<T>,
    totals: &Totals,
    observer: Option<&dyn Observer>,
) -> Result<Option<Rival>, SolveError> {
    let commutes = data.group().dim() == 1 || *dataset.group() == GroupName::Rotation(2);
    let Some(convention) = dataset.convention.filter(|_| !commutes && is_in_doubt(data, totals))
    else {
        return Ok(None);
    };
    let (other, inverse) = match convention {
        Convention::IInvJ => (Convention::JInvI, Convention::InvJI),
        Convention::JInvI => (Convention::IInvJ, Convention::InvIJ),
        Convention::InvIJ => (Convention::InvJI, Convention::JInvI),
        Convention::InvJI => (Convention::InvIJ, Convention::IInvJ),
    };
    let mut turned = dataset.clone();
    turned.convention = Some(other);
    let turned = turned.to_measurements(data.group().clone())?;
    // The result at hand may be anchored, robust or stuck, so both sides get the same estimator.
    let poor = totals.misfit_per_cycle(data) > POOR_FIT;
    let spectral = if poor { Spectral::new().max_iterations(ROUGH_STEPS) } else { Spectral::new() };
    let cost =
        |data| Ok::<_, Error>(spectral.estimate_with(data, Run { start: None, observer })?.cost);
    let (own, better) = (cost(data)?.min(totals.cost * totals.largest_weight), cost(&turned)?);
    // A few cycles can close well by luck.
    let is_clear = better * (BETTER + 200.0 / (totals.cycles(data) as f64).powi(2)) < own;
    let is_inexact = own / totals.largest_weight > EXACT_FIT * totals.weight;
    let degree = if is_clear { "far better" } else { "better, though perhaps by luck," };
    let warning = format!(
        "the edges fit {degree} under the convention {other} or {inverse} (cost {}) than under \
         {convention} (cost {}); those two differ by inverting every element, so only the data's \
         source can tell which is right",
        figure(better, 3),
        figure(own, 3)
    );
    Ok((is_inexact && better * BETTER < own).then_some(Rival { is_clear, warning }))
}

/// A screen that costs far less than solving again.
fn is_in_doubt<T: Field>(data: &Data<T>, totals: &Totals) -> bool {
    let misfit = totals.misfit_per_cycle(data);
    let off_group = || {
        let distance = |edge, nearest: &[T]| block::distance_squared(data.block(edge), nearest);
        let weight: f64 = spread(data, FEW_EDGES).map(|edge| data.weight(edge)).sum();
        totals.weight * sum_against_nearest(data, FEW_EDGES, distance) / weight
    };
    if totals.cycles(data) == 0 || misfit < EXACT_FIT || off_group() > OFF_GROUP_SHARE * totals.cost
    {
        return false;
    }
    let forest = Forest::new(data);
    let [own, turned] = [false, true].map(|turned| cycle_gaps(data, &forest, turned));
    turned * CLEAR_LEAD < own || (misfit > POOR_FIT && turned < own * CLEAR_LEAD)
}

/// The summed residuals of a sample of edges, when those of the forest are fitted exactly.
fn cycle_gaps<T: Field>(data: &Data<T>, forest: &Forest, turned: bool) -> f64 {
    let (d, edges) = (data.group().dim(), &data.edges()[..]);
    let ends = |edge: usize| {
        [usize::from(turned), usize::from(!turned)].map(|end| edges[edge][end] as usize)
    };
    let (mut elements, mut product) =
        (block::identities::<T>(d, data.nodes()), vec![T::ZERO; d * d]);
    for &(child, edge) in forest.links.iter().rev() {
        let ([i, j], ratio) = (ends(edge as usize), data.block(edge as usize));
        if child as usize == i {
            with_size!(d => block::mul([d; 3], ratio, block::at(&elements, d * d, j), &mut product));
        } else {
            with_size!(d => block::adjoint_mul([d; 3], ratio, block::at(&elements, d * d, i), &mut product));
        }
        block::at_mut(&mut elements, d * d, child as usize).copy_from_slice(&product);
    }
    let gap = |edge| {
        let [from, to] = ends(edge).map(|node| block::at(&elements, d * d, node));
        block::mul_adjoint([d; 3], from, to, &mut product);
        block::distance_squared(&product, data.block(edge)).sqrt()
    };
    spread(data, SAMPLED_EDGES).map(gap).sum()
}
