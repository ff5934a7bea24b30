//! Outliers that may be most of the edges, as among common lines.
//!
//! Least squares is no start for those: it prefers elements under which every measurement fits a
//! little. So from the spectral estimate, power steps follow the Geman–McClure loss of each excess
//! while its scale falls.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use synch_linalg::block::{self, at, at_mut};
use synch_linalg::{Field, parallel, vector, with_size};
use synch_traits::{
    AnyGroup, Assignment, CompactGroup, Error, Measurements, Observer, Reweighting, Step,
};

use super::information::{Information, active_edges};
use crate::chance::{REACH, chi_squared, of_at_least, quantile};
use crate::review::Review;

/// The edges that stand for all.
const SAMPLE: usize = 8192;
/// Edges measure this many times as much as there is to know, where power steps suffice.
const REDUNDANCY: f64 = 4.0;
/// The scale, as a squared distance for a typical edge: where it starts, which is about 60°; where
/// it is taken whatever the residuals, about 9°; and where rounding ends it.
const SCALES: [f64; 3] = [2.0, 0.045, 1e-12];
/// The factor by which it shrinks in a step down to there, and the least beyond.
const SHRINK: [f64; 2] = [0.95, 0.7];
/// The scale that suits the noise, in weighted mean excesses.
const SUITED: f64 = 4.0;
/// Steps at a scale that hardly moves, and steps in all.
const STEPS: [usize; 2] = [8, 250];
/// An edge is rejected at this many scales, where its weight is a hundredth.
const CUT: f64 = 9.0;
/// The fit must agree with the edges this many times better than with the same edges shuffled.
const BEYOND_CHANCE: f64 = 6.0;
/// Without it, the two sides of a bipartite graph would trade places.
const DAMPING: f64 = 0.05;

/// Whether the graph is so well connected, and measures so much, that no edge has much leverage.
pub(crate) fn is_redundant<G: CompactGroup>(data: &Measurements<G>) -> bool {
    let identity = Assignment::identity(data.group().clone(), data.nodes());
    let sample = Information::new(data, &identity, &active_edges(data, 64));
    let rank = sample.ranks.iter().sum::<usize>() as f64 / sample.ranks.len().max(1) as f64;
    rank * data.active_edges().count() as f64 >= REDUNDANCY * (sample.freedom * data.nodes()) as f64
}

pub(crate) fn anneal<G: CompactGroup>(
    data: &Measurements<G>,
    certain: &[bool],
    start: &Assignment<G>,
    observer: Option<&dyn Observer>,
) -> Result<Review<G::Scalar>, Error> {
    let sample = active_edges(data, SAMPLE);
    let information = Information::new(data, start, &active_edges(data, 256));
    let rank = quantile(0.5, information.ranks.iter().map(|&rank| rank as f64)).max(1.0) as usize;
    let unit = quantile(0.5, (0..information.ends.len()).map(|place| information.strength(place)));
    let (mut weights, mut best_fits) = (vec![0.0; certain.len()], data.least_misfits());
    data.active_edges().for_each(|(edge, _, weight)| weights[edge] = weight / unit);
    for (edge, least) in best_fits.iter_mut().enumerate() {
        *least = block::norm_squared(data.block(edge)) + data.group().dim() as f64 - *least;
    }
    let group = AnyGroup::new(data.group().clone());
    let edges = Edges {
        group,
        ends: data.edges(),
        blocks: data.blocks(),
        weights,
        best_fits,
        certain,
        rank,
        sample,
    };
    let (blocks, scale) = edges.follow(start.blocks().to_vec(), observer)?;
    Ok(edges.conclude(blocks, scale, unit))
}

struct Edges<'a, T: Field> {
    group: AnyGroup<T>,
    ends: &'a [[u32; 2]],
    blocks: &'a [T],
    /// Such that a typical edge has unit information. Zero for one that does not count.
    weights: Vec<f64>,
    /// Each edge's greatest `2·Re tr(XᴴG)` over the group.
    best_fits: Vec<f64>,
    certain: &'a [bool],
    /// The rank of a typical edge.
    rank: usize,
    sample: Vec<usize>,
}

fn weight(excess: f64, scale: f64) -> f64 {
    (scale / (scale + excess)).powi(2)
}

impl<T: Field> Edges<'_, T> {
    /// The elements at the end, and the scale there.
    fn follow(
        &self,
        mut elements: Vec<T>,
        observer: Option<&dyn Observer>,
    ) -> Result<(Vec<T>, f64), Error> {
        let (mut scale, mut calm) = (SCALES[0], 0);
        for iteration in 0..STEPS[1] {
            let mean_excess = self.power_step(&mut elements, scale);
            let next = match scale > SCALES[1] {
                true => SHRINK[0] * scale,
                false => (SUITED * mean_excess).max(SHRINK[1] * scale).max(SCALES[2]).min(scale),
            };
            calm = if scale <= SCALES[1] && next > 0.98 * scale { calm + 1 } else { 0 };
            scale = next;
            Step { stage: "outliers", component: 0, iteration, cost: None, residual: scale.sqrt() }
                .report_to(observer)?;
            if calm == STEPS[0] {
                break;
            }
        }
        Ok((elements, scale))
    }

    /// Weighs the edges and moves the `elements` in one pass. Returns the weighted mean excess.
    fn power_step(&self, elements: &mut [T], scale: f64) -> f64 {
        let (d, z) = (self.group.dim(), &*elements);
        let share = self.ends.len().div_ceil(8).max(parallel::PIECE / 4).max(2 * z.len() / (d * d));
        let mut pieces = parallel::map(parallel::ranges(self.ends.len(), share), |edges| {
            let (mut pulls, mut sums) = (vec![T::ZERO; z.len()], [0.0; 2]);
            with_size!(d, D => synch_linalg::vectorised!({
                let d = block::size::<D>(d);
                let (mut fixed, mut sized) = ([[T::ZERO; D]; D], vec![T::ZERO; if D == 0 { d * d } else { 0 }]);
                let pull = if D == 0 { &mut sized[..] } else { fixed.as_flattened_mut() };
                for edge in edges.filter(|&edge| self.weights[edge] > 0.0) {
                    let ([i, j], measured) = (self.ends[edge].map(|node| node as usize), at(self.blocks, d * d, edge));
                    block::mul([d; 3], measured, at(z, d * d, j), pull);
                    let excess = self.weights[edge] * (self.best_fits[edge] - 2.0 * block::inner(at(z, d * d, i), pull)).max(0.0);
                    let soft = if self.certain[edge] { 1.0 } else { weight(excess, scale) };
                    sums = [sums[0] + soft * excess, sums[1] + soft];
                    block::add_scaled(soft * self.weights[edge], pull, at_mut(&mut pulls, d * d, i));
                    block::adjoint_mul([d; 3], measured, at(z, d * d, i), pull);
                    block::add_scaled(soft * self.weights[edge], pull, at_mut(&mut pulls, d * d, j));
                }
            }));
            (pulls, sums)
        });
        let Some((mut pulls, mut sums)) = pieces.pop() else { return 0.0 };
        for (more, [excess, soft]) in pieces {
            vector::combine(1.0, &more, 1.0, &mut pulls);
            sums = [sums[0] + excess, sums[1] + soft];
        }
        for (pull, element) in pulls.chunks_exact_mut(d * d).zip(z.chunks_exact(d * d)) {
            let size = (block::norm_squared(pull) / d as f64).sqrt();
            block::add_scaled((DAMPING * size).max(1e-150), element, pull);
        }
        self.group.round_in_parallel(&mut pulls);
        elements.copy_from_slice(&pulls);
        sums[0] / sums[1]
    }

    /// That of one edge's measurement between the ends of another.
    fn excess(&self, elements: &[T], [edge, between]: [usize; 2], room: &mut [T]) -> f64 {
        let d = self.group.dim();
        let [from, to] = self.ends[between].map(|node| at(elements, d * d, node as usize));
        with_size!(d => block::mul([d; 3], at(self.blocks, d * d, edge), to, room));
        self.weights[edge] * (self.best_fits[edge] - 2.0 * block::inner(from, room)).max(0.0)
    }

    fn conclude(&self, blocks: Vec<T>, scale: f64, unit: f64) -> Review<T> {
        let (room, rng) = (
            &mut vec![T::ZERO; self.group.dim().pow(2)],
            &mut Xoshiro256PlusPlus::seed_from_u64(0),
        );
        let excesses: Vec<f64> =
            (0..self.ends.len()).map(|edge| self.excess(&blocks, [edge; 2], room)).collect();
        let mut pick = || self.sample[rng.random_range(0..self.sample.len())];
        let shuffled: Vec<f64> =
            (0..2 * SAMPLE).map(|_| self.excess(&blocks, [pick(), pick()], room)).collect();
        let sampled = || self.sample.iter().map(|&edge| excesses[edge]);
        let median = quantile(0.5, sampled());
        let reach = chi_squared(self.rank, REACH) / chi_squared(self.rank, 0.0);
        let is_noise = excesses.iter().all(|&excess| excess <= (reach * median).max(SCALES[2]));
        let mut result = Review::of(blocks);
        // Random measurements have a median so large that they would pass for noise.
        if is_noise && reach * median < quantile(0.9, shuffled.iter().copied()) {
            return result;
        }

        let agreement =
            sampled().map(|excess| weight(excess, scale)).sum::<f64>() / self.sample.len() as f64;
        let by_chance = shuffled.iter().map(|&excess| weight(excess, scale)).sum::<f64>()
            / shuffled.len() as f64;
        result.unsettled = median > scale && agreement < BEYOND_CHANCE * by_chance;
        let rate = (1 + shuffled.iter().filter(|&&excess| excess < scale).count()) as f64
            / shuffled.len() as f64;
        result.unsupported =
            self.unsupported(result.blocks.len() / room.len(), &excesses, scale, rate);
        let factor = |edge: usize| match excesses[edge] {
            _ if self.certain[edge] => 1.0,
            excess if excess > CUT * scale => 0.0,
            excess => weight(excess, scale),
        };
        let weights: Vec<f64> =
            (0..self.ends.len()).map(|edge| factor(edge) * self.weights[edge] * unit).collect();
        result.rejected = (0..weights.len())
            .filter(|&edge| weights[edge] == 0.0 && self.weights[edge] > 0.0)
            .collect();
        let error_factor =
            self.error_factor(sampled().filter(|&excess| excess <= CUT * scale), scale);
        Review {
            reweighting: Some(Reweighting { weights: weights.into(), error_factor }),
            ..result
        }
    }

    /// The nodes that lost most of their edges, and fit no more than some element would by chance, at
    /// this `rate` for each.
    fn unsupported(&self, nodes: usize, excesses: &[f64], scale: f64, rate: f64) -> Vec<usize> {
        let mut counts = vec![[0; 2]; nodes];
        for edge in (0..self.ends.len()).filter(|&edge| self.weights[edge] > 0.0) {
            for node in self.ends[edge] {
                counts[node as usize][0] +=
                    usize::from(self.certain[edge] || excesses[edge] < 2.0 * scale);
                counts[node as usize][1] += 1;
            }
        }
        // So many edges fit whatever they say, and each choice of them is another try.
        let free = self.group.degrees_of_freedom().div_ceil(self.rank);
        let is_chance = |[fitted, all]: [usize; 2]| {
            let tries: f64 =
                (0..free).map(|k| all.saturating_sub(k) as f64 / (k + 1) as f64).product();
            2 * fitted < all
                && tries
                    * of_at_least(fitted.saturating_sub(free), all.saturating_sub(free), 2.0 * rate)
                    > 0.1
        };
        (0..nodes).filter(|&node| is_chance(counts[node])).collect()
    }

    /// Huber's sandwich variance, over what least squares would report had the weights been given.
    fn error_factor(&self, excesses: impl Iterator<Item = f64>, scale: f64) -> f64 {
        let terms = excesses.map(|excess| {
            let soft = weight(excess, scale);
            let slope = soft * (1.0 - 4.0 * excess / (scale + excess) / self.rank as f64);
            [soft * soft * excess, slope, soft * excess, soft, 1.0]
        });
        let [scatter, slope, cost, soft, count] =
            terms.fold([0.0; 5], |sums, terms| std::array::from_fn(|k| sums[k] + terms[k]));
        (scatter / (slope * slope) * count * soft / cost).sqrt().max(1.0)
    }
}
