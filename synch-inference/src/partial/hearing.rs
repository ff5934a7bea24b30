//! What each edge adds to the least cost, whether it is in the fit or not.

use synch_linalg::block::{self, at};
use synch_traits::{Assignment, CompactGroup, Error, Measurements};

use super::information::{Information, active_edges};
use super::lattice::{Lattice, apart, with_origins};
use crate::chance::chi_squared;

/// Below this share of its error left in its residual, a direction counts as unchecked.
const UNCHECKED: f64 = 1e-6;

/// One edge against the fit to the other kept edges. All is zero for one that does not count.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Hearing {
    /// What it adds to the least cost. Under Gaussian noise that is `σ²χ²`, with `rank` degrees of freedom.
    pub cost: f64,
    /// The number of directions that it measures.
    pub rank: usize,
    /// The share of its error that a fit with it leaves in its residual.
    pub redundancy: f64,
    /// About the squared distance by which it misses, in the directions that it measures.
    pub miss: f64,
}

/// Hears every edge at the least-squares `estimate` without the `rejected` ones, which are in increasing order.
///
/// # Errors
/// For a finite group.
pub fn hear<G: CompactGroup>(
    data: &Measurements<G>,
    rejected: &[usize],
    estimate: &Assignment<G>,
) -> Result<Vec<Hearing>, Error> {
    data.check(estimate)?;
    if data.group().degrees_of_freedom() == 0 {
        return Err(Error::parameter("the group", data.group().name(), "continuous"));
    }
    let indices = active_edges(data, usize::MAX);
    let information = Information::new(data, estimate, &indices);
    let kept: Vec<f64> =
        indices.iter().map(|edge| f64::from(rejected.binary_search(edge).is_err())).collect();
    let held = with_origins(data.components(), &[], |_| 0.0);
    let lattice = Lattice::new(&information, &kept, &apart(data.nodes()), &held, *data.tuning());
    let mut hearings = vec![Hearing::default(); data.edges().len()];
    let (covariance, length) = (lattice.rough_covariance(), information.freedom.pow(2));
    let mut room = vec![0.0; 5 * length];
    for (link, &place) in lattice.links.iter().enumerate() {
        let covariance = at(&covariance.of_links, length, link);
        let is_kept = kept[place] > 0.0;
        let hearing = match information.freedom {
            3 => deleted(3, (&information, place, is_kept), covariance, &mut room),
            freedom => deleted(freedom, (&information, place, is_kept), covariance, &mut room),
        };
        hearings[indices[place]] = hearing.unwrap_or_default();
    }
    Ok(hearings)
}

/// With `C = RᵀR` the covariance of the fitted ratio and `u = R·pull`, leaving an edge out saves its
/// excess and `uᵀ(I − RHRᵀ)⁻¹u`. Taking one in costs its excess less `uᵀ(I + RHRᵀ)⁻¹u`.
#[inline(always)]
fn deleted(
    f: usize,
    (information, place, is_kept): (&Information, usize, bool),
    covariance: &[f64],
    room: &mut [f64],
) -> Option<Hearing> {
    let sign = if is_kept { -1.0 } else { 1.0 };
    let (rank, excess) = (information.ranks[place], information.excesses[place]);
    let [spoilt, inverse, root, half, spread] =
        room.get_disjoint_mut([0, 1, 2, 3, 4].map(|k| k * f * f..(k + 1) * f * f)).ok()?;
    spoilt.copy_from_slice(covariance);
    match block::inverse_root(f, spoilt, inverse) {
        Some(()) => block::mul([f; 3], inverse, covariance, root),
        None => root.fill(0.0),
    }
    block::mul([f; 3], root, information.matrix(place), half);
    block::mul_adjoint([f; 3], half, root, spread);
    let leverage = block::trace(f, spread) / rank.max(1) as f64;
    spread.iter_mut().for_each(|entry| *entry *= sign);
    block::shift(f, 1.0 + UNCHECKED, spread);
    block::inverse_root(f, spread, inverse)?;
    block::mul([f, f, 1], root, at(&information.pulls, f, place), &mut half[..f]);
    block::mul([f, f, 1], inverse, &half[..f], &mut spoilt[..f]);
    let cost = (excess - sign * block::norm_squared(&spoilt[..f])).max(0.0);
    let redundancy = if is_kept { 1.0 - leverage } else { (1.0 + leverage).recip() };
    let miss = if is_kept { cost / redundancy } else { excess } / information.strength(place);
    (redundancy > UNCHECKED && rank > 0).then_some(Hearing { cost, rank, redundancy, miss })
}

/// The `σ²` that these hearings show, by their median; `None` if nothing checks them.
pub fn noise_variance<'a>(hearings: impl IntoIterator<Item = &'a Hearing>) -> Option<f64> {
    let checked = hearings.into_iter().filter(|hearing| hearing.redundancy > 0.0);
    let mut costs: Vec<_> = checked
        .map(|hearing| (hearing.cost / chi_squared(hearing.rank, 0.0), hearing.redundancy))
        .collect();
    costs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    // Edges in series are together one look at the noise.
    let mut left = costs.iter().map(|(_, redundancy)| redundancy).sum::<f64>() / 2.0;
    costs.into_iter().find_map(|(cost, redundancy)| {
        left -= redundancy;
        (left <= 0.0).then_some(cost)
    })
}
