//! Whether noise alone would fit as well as the data do.

use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use synch_engine::component_graphs;
use synch_groups::GroupName;
use synch_linalg::block;
use synch_traits::{AnyGroup, CompactGroup, Field};

use super::sample::{enough_edges, spread, sum_against_nearest};
use super::totals::{Fitted, MARGIN, POOR_FIT, Totals, alignment_of_edge};
use crate::solve::Data;

/// On a graph that is spread out, far regions lose their bearing on each other while each still fits
/// better than noise would. At this margin the loss is about what it is at [`MARGIN`] on a random graph.
const SPREAD_OUT_MARGIN: f64 = 1.2;

/// The numbers drawn to estimate a group's Gaussian width.
const WIDTH_DRAWS: usize = 1 << 13;

/// `reached` is the fit's [alignment](Totals::alignment).
pub(super) fn explains<T: Field>(
    fit: Fitted<'_, T>,
    group: &GroupName,
    (totals, reached): (&Totals, f64),
) -> bool {
    // Any two permutations align in their mean, which is no evidence of anything.
    let has_mean = matches!(group, GroupName::Permutation(_));
    let is_clear = !has_mean && totals.is_beyond_noise(reached);
    !is_clear && is_poor(fit) && is_within_reach_of_noise(fit.0, reached, has_mean, totals)
}

/// On a thin graph noise fits nearly perfectly too, so only a poor fit is evidence of it.
fn is_poor<T: Field>(fit @ (data, _): Fitted<'_, T>) -> bool {
    let mut ratio = vec![T::ZERO; data.group().dim().pow(2)];
    let count = enough_edges(data);
    let weighted = |edge| data.weight(edge) * alignment_of_edge(fit, edge, &mut ratio);
    let best =
        sum_against_nearest(data, count, |edge, nearest| block::inner(data.block(edge), nearest));
    spread(data, count).map(weighted).sum::<f64>() < (1.0 - POOR_FIT) * best
}

fn is_within_reach_of_noise<T: Field>(
    data: &Data<T>,
    mut reached: f64,
    has_mean: bool,
    totals: &Totals,
) -> bool {
    let d = data.group().dim();
    let mut power = vec![0.0; data.nodes()];
    for (edge, ends, weight) in data.active_edges() {
        let (weight, block) = (weight / totals.largest_weight, data.block(edge));
        let mean = if has_mean { block.iter().copied().sum::<T>().re() / d as f64 } else { 0.0 };
        reached -= weight * mean;
        let term = weight * weight * (block::norm_squared(block) - mean * mean).max(0.0);
        ends.iter().for_each(|&node| power[node as usize] += term);
    }
    let free_rows = (d - usize::from(has_mean)) as f64;
    let deviations = power.iter().map(|power| power.sqrt()).sum::<f64>() / free_rows;
    let reach = gaussian_width(data.group()) * deviations;
    reached < MARGIN * reach || (reached < SPREAD_OUT_MARGIN * reach && is_spread_out(data))
}

/// Whether most nodes lie in components that are many steps across, as those in a plane are.
fn is_spread_out<T: Field>(data: &Data<T>) -> bool {
    let components = component_graphs(data).unwrap_or_default();
    let deep = components
        .iter()
        .map(|component| component.graph)
        .filter(|graph| graph.nodes() > data.tuning().few_nodes && !graph.is_shallow());
    2 * deep.map(|graph| graph.nodes()).sum::<usize>() > data.nodes()
}

/// The mean alignment of a standard Gaussian block with its nearest element.
fn gaussian_width<T: Field>(group: &AnyGroup<T>) -> f64 {
    let length = group.dim().pow(2);
    let (count, mut rng) = (WIDTH_DRAWS.div_ceil(length), Xoshiro256PlusPlus::seed_from_u64(0));
    let noise: Vec<T> = (0..count * length).map(|_| T::standard_normal(&mut rng)).collect();
    let mut nearest = noise.clone();
    group.round(&mut nearest);
    block::inner(&noise, &nearest) / count as f64
}
