//! A quick acquittal for dense graphs, where a search would take many times as long as the fit.
//!
//! No edge there has much leverage, so residuals can be judged as they are: a sample of them for the
//! noise's shape, and the largest for outliers that are rare.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use synch_linalg::{Field, Topology, block, parallel};
use synch_traits::{AnyGroup, Assignment, CompactGroup, Components, Error, Measurements};

use super::baseline::Baseline;
use super::coherence::incoherent_nodes;
use super::cut::{Cut, FALSE_ALARM, Prevalence};
use super::edges::{Edges, Settings, Standing};
use super::fit::Fit;
use super::hypothesis::{Choice, Hypothesis};
use super::screen::may_be_masked;
use super::tails::Softening;

/// The sample's mean degree, and the least that shows a node to have many edges.
const DEGREE: (usize, usize) = (24, 3);
/// The sample is at most one in so many edges, and has no fewer than this many.
const LEAST_STRIDE: usize = 3;
const LEAST_SAMPLE: usize = 4096;

/// Whether a dense graph shows nothing against the least squares `fit`. False for other graphs.
pub(super) fn passes<G: CompactGroup>(
    group: &AnyGroup<G::Scalar>,
    data: &Measurements<G>,
    fit: &Assignment<G>,
) -> Result<bool, Error> {
    let stride = data.edges().len() / LEAST_SAMPLE.max(DEGREE.0 * data.nodes() / 2);
    if stride < LEAST_STRIDE {
        return Ok(false);
    }
    let (rng, all) = (&mut Xoshiro256PlusPlus::seed_from_u64(0), &data.edges()[..]);
    let weights = data.weights().map(|weights| &weights[..]);
    let strata = 0..all.len() / stride;
    let mut chosen: Vec<usize> =
        strata.map(|stratum| stratum * stride + rng.random_range(0..stride)).collect();
    chosen.extend(worst_edges(group.dim(), data.blocks(), &data.residuals(fit)?, weights));
    chosen.retain(|&edge| all[edge][0] != all[edge][1] && data.weight(edge) > 0.0);
    chosen.sort_unstable();
    chosen.dedup();

    let ends: Vec<[u32; 2]> = chosen.iter().map(|&edge| all[edge]).collect();
    let weights: Vec<f64> = chosen.iter().map(|&edge| data.weight(edge)).collect();
    let indices: Vec<u32> = chosen.iter().map(|&edge| edge as u32).collect();
    if Components::new(data.nodes(), ends.iter().copied()).count() > 1 {
        return Ok(false);
    }
    let graph = Topology::new(data.nodes(), ends.into(), *data.tuning());
    is_clean(group, (&graph, &weights), (data.blocks(), &indices), fit.blocks())
}

/// The edge that is turned farthest from the fit, by its weight, in each of some stretches of edges.
fn worst_edges<T: Field>(
    d: usize,
    blocks: &[T],
    residuals: &[f64],
    weights: Option<&[f64]>,
) -> Vec<usize> {
    /// So few that they leave the sample's shape as it is.
    const STRETCHES: usize = 4;
    let misfit = |edge: usize| {
        let excess = block::norm_squared(block::at(blocks, d * d, edge)).sqrt() - (d as f64).sqrt();
        weights.map_or(1.0, |weights| weights[edge]) * (residuals[edge].powi(2) - excess * excess)
    };
    let stretches = parallel::ranges(residuals.len(), residuals.len().div_ceil(STRETCHES));
    let worst = parallel::map(stretches, |edges| {
        edges.map(|edge| (misfit(edge), edge)).max_by(|a, b| a.0.total_cmp(&b.0))
    });
    worst.into_iter().flatten().map(|(_, edge)| edge).collect()
}

fn is_clean<T: Field>(
    group: &AnyGroup<T>,
    (graph, weights): (&Topology, &[f64]),
    measured: (&[T], &[u32]),
    fit: &[T],
) -> Result<bool, Error> {
    let settings =
        Settings { insists: false, false_alarm: FALSE_ALARM, observer: None, component: 0 };
    let standings = vec![Standing::Ordinary; weights.len()];
    let edges = &Edges::new(group.clone(), (graph, Some(weights)), measured, standings, settings)?;
    if !edges.wiring.is_well_connected() || edges.degrees().iter().any(|&degree| degree < DEGREE.1)
    {
        return Ok(false);
    }
    let choice = Choice::new(edges, Fit::new(edges, fit.to_vec()), |_, _| true);
    let sample = &Hypothesis::without_leverage(edges, choice);
    let cut = Cut::new(edges, sample, Prevalence::Rare);
    Ok(edges.originals().all(|edge| cut.excess(edges, sample, edge) <= 1.0)
        && Baseline::new(edges, sample, may_be_masked(edges, sample)).is_plain()
        && incoherent_nodes(edges, &sample.choice).is_empty()
        && Softening::find(edges, sample, None).is_none())
}
