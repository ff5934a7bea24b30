//! Whether noise alone would fit as well as the data do.

use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use synch_linalg::block;
use synch_traits::{AnyGroup, CompactGroup, Field};

use super::{POOR_FIT, Totals, mean_against_nearest};
use crate::solve::Data;

/// On pure noise the optimum aligns about as well as each node could with the sum of its own
/// edges: 0.96 times as well for signs, which is Parisi's constant, and a little more for rotations.
const MARGIN: f64 = 1.08;

/// The numbers drawn to estimate a group's Gaussian width.
const WIDTH_DRAWS: usize = 1 << 13;

const SAMPLED_EDGES: usize = 1024;

pub(super) fn explains_the_fit<T: Field>(data: &Data<T>, totals: &Totals) -> bool {
    let d = data.group().dim();
    // Cauchy–Schwarz bounds what noise reaches without a pass over the nodes.
    let ceiling = (2.0 * totals.power * (data.nodes() * d) as f64).sqrt();
    if totals.alignment > MARGIN * ceiling {
        return false;
    }
    // On a thin graph noise fits nearly perfectly too, so only a poor fit is evidence of it.
    let best = totals.weight * mean_against_nearest(data, SAMPLED_EDGES, block::inner);
    totals.alignment < (1.0 - POOR_FIT) * best
        && totals.alignment < MARGIN * noise_alignment(data, totals)
}

fn noise_alignment<T: Field>(data: &Data<T>, totals: &Totals) -> f64 {
    let mut power = vec![0.0; data.nodes()];
    for (edge, ends, weight) in data.active_edges() {
        let term = (weight / totals.largest_weight).powi(2) * block::norm_squared(data.block(edge));
        ends.iter().for_each(|&node| power[node as usize] += term);
    }
    let deviations: f64 = power.iter().map(|power| power.sqrt()).sum();
    gaussian_width(data.group()) * deviations / data.group().dim() as f64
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
