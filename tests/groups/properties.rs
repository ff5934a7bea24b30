//! What holds for every group on every connected graph.

use groupsynch::linalg::block;
use groupsynch::prelude::*;
use groupsynch::rand::seq::SliceRandom;
use groupsynch::rand::{RngExt, SeedableRng};
use groupsynch::testing::strategies::{Problem, problems};
use groupsynch::{AnyGroup, Field, Method};
use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::strategies::seeded;

/// The plain spectral estimator is left out: it is right on Erdős–Rényi graphs only.
const METHODS: [Method; 4] = [Method::Spectral, Method::Gpm, Method::Mle, Method::Sdp];

/// Low enough that nothing ties, and a million times [`SAME`] as a loss.
const LOW_NOISE: f64 = 0.02;

/// The loss between two results that differ only by where their solvers stopped.
const SAME: f64 = 1e-10;

type Data<T> = Measurements<AnyGroup<T>>;
type Solution<T> = Assignment<AnyGroup<T>>;
type Outcome = Result<(), TestCaseError>;

fn for_all<T: Field>(
    group: AnyGroup<T>,
    noise_level: f64,
    property: impl Fn(&Problem<AnyGroup<T>>, &mut Xoshiro256PlusPlus) -> Outcome,
) {
    let test = |problem: Problem<_>| {
        property(&problem, &mut Xoshiro256PlusPlus::seed_from_u64(problem.seed))
    };
    let problems = problems(group, 16, noise_level..=noise_level);
    TestRunner::new(seeded(32)).run(&problems, test).unwrap();
}

/// Every method's result on `changed` is its result on `data` after `follow`.
fn results_follow<T: Field>(
    data: &Data<T>,
    changed: &Data<T>,
    follow: impl Fn(&Solution<T>) -> Vec<T>,
) -> Outcome {
    for method in METHODS {
        let before = method.estimator().estimate(data)?.assignment;
        let expected = Assignment::from_blocks(data.group().clone(), follow(&before))?;
        let loss = method.estimator().estimate(changed)?.assignment.loss(&expected)?;
        prop_assert!(loss < SAME, "{method} moved by {loss:e}");
    }
    Ok(())
}

fn unchanged<T: Field>(solution: &Solution<T>) -> Vec<T> {
    solution.blocks().to_vec()
}

fn rebuilt<T: Field>(data: &Data<T>, edges: Vec<[u32; 2]>, blocks: Vec<T>) -> Data<T> {
    Measurements::new(data.group().clone(), data.nodes(), edges, blocks).unwrap()
}

fn shuffled(count: usize, rng: &mut Xoshiro256PlusPlus) -> Vec<usize> {
    let mut order: Vec<_> = (0..count).collect();
    order.shuffle(rng);
    order
}

fn noiseless_problems_are_recovered_exactly<T: Field>(group: AnyGroup<T>) {
    for_all(group, 0.0, |problem, _| {
        for method in METHODS {
            let estimate = method.estimator().estimate(&problem.measurements)?;
            let loss = estimate.assignment.loss(&problem.truth)?;
            prop_assert!(loss < 1e-18 && estimate.converged(), "{method}: {loss:e}, {estimate:?}");
        }
        Ok(())
    });
}
for_every_group!(noiseless_problems_are_recovered_exactly);

fn node_labels_do_not_matter<T: Field>(group: AnyGroup<T>) {
    for_all(group, LOW_NOISE, |Problem { measurements: data, .. }, rng| {
        let old_label = shuffled(data.nodes(), rng);
        let new_label = |node: u32| old_label.iter().position(|&old| old == node as usize).unwrap();
        let edges = data.edges().iter().map(|ends| ends.map(|end| new_label(end) as u32)).collect();
        results_follow(data, &rebuilt(data, edges, data.blocks().to_vec()), |solution| {
            old_label.iter().flat_map(|&old| solution.block(old)).copied().collect()
        })
    });
}
for_every_group!(node_labels_do_not_matter);

fn edge_order_and_direction_do_not_matter<T: Field>(group: AnyGroup<T>) {
    for_all(group, LOW_NOISE, |Problem { measurements: data, .. }, rng| {
        let (mut edges, mut blocks) = (Vec::new(), Vec::new());
        for edge in shuffled(data.edges().len(), rng) {
            let (mut ends, mut entries) = (data.edges()[edge], data.block(edge).to_vec());
            if rng.random() {
                ends.reverse();
                block::adjoint(data.group().dim(), data.block(edge), &mut entries);
            }
            edges.push(ends);
            blocks.extend(entries);
        }
        results_follow(data, &rebuilt(data, edges, blocks), unchanged)
    });
}
for_every_group!(edge_order_and_direction_do_not_matter);

fn the_scale_of_the_weights_does_not_matter<T: Field>(group: AnyGroup<T>) {
    for_all(group, LOW_NOISE, |Problem { measurements: data, .. }, rng| {
        let weights: Vec<f64> = data.edges().iter().map(|_| rng.random_range(0.2..5.0)).collect();
        let scale = 1e40f64.powf(rng.random_range(-1.0..1.0));
        let scaled: Vec<f64> = weights.iter().map(|weight| weight * scale).collect();
        results_follow(&data.with_weights(weights)?, &data.with_weights(scaled)?, unchanged)
    });
}
for_every_group!(the_scale_of_the_weights_does_not_matter);

fn moving_each_node_moves_its_estimate<T: Field>(group: AnyGroup<T>) {
    for_all(group, LOW_NOISE, |Problem { measurements: data, .. }, rng| {
        let (d, moves) =
            (data.group().dim(), Assignment::random(data.group().clone(), data.nodes(), rng));
        let moved = |node: usize, entries: &[T]| {
            let mut product = entries.to_vec();
            block::mul([d; 3], moves.block(node), entries, &mut product);
            product
        };
        let mut blocks = data.blocks().to_vec();
        for (entries, &[i, j]) in blocks.chunks_mut(d * d).zip(data.edges().iter()) {
            block::mul_adjoint(
                [d; 3],
                &moved(i as usize, entries),
                moves.block(j as usize),
                entries,
            );
        }
        results_follow(data, &rebuilt(data, data.edges().to_vec(), blocks), |solution| {
            (0..data.nodes()).flat_map(|node| moved(node, solution.block(node))).collect()
        })
    });
}
for_every_group!(moving_each_node_moves_its_estimate);

fn gpm_and_the_mle_never_end_above_their_start<T: Field>(group: AnyGroup<T>) {
    for_all(group, 0.7, |Problem { measurements: data, truth, .. }, rng| {
        let random = Assignment::random(data.group().clone(), data.nodes(), rng);
        let spectral = Method::Spectral.estimator().estimate(data)?.assignment;
        for method in [Method::Gpm, Method::Mle] {
            for start in [Some(&random), Some(truth), None] {
                let estimate =
                    method.estimator().estimate_with(data, Run { start, observer: None })?;
                let before = data.cost(start.unwrap_or(&spectral))?;
                let after = data.cost(&estimate.assignment)?;
                prop_assert!(after <= before * (1.0 + 1e-12), "{method}: {before} to {after}");
            }
        }
        Ok(())
    });
}
for_every_group!(gpm_and_the_mle_never_end_above_their_start);
