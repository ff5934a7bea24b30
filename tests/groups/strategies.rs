//! The public strategies give what they promise, and shrink to small cases.

use groupsynch::groups::{Permutation, Phase};
use groupsynch::linalg::{block, dense};
use groupsynch::testing::strategies::*;
use groupsynch::{Components, c64};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestError, TestRunner};

/// The same cases on every run, and no files written.
pub fn seeded(cases: u32) -> Config {
    let max_shrink_iters = 100_000;
    let rng_seed = RngSeed::Fixed(0);
    Config { cases, rng_seed, max_shrink_iters, failure_persistence: None, ..Config::default() }
}

fn smallest<S: Strategy>(strategy: S, fails: impl Fn(&S::Value) -> bool) -> S::Value {
    let test = |value| if fails(&value) { Err(TestCaseError::fail("")) } else { Ok(()) };
    match TestRunner::new(seeded(256)).run(&strategy, test) {
        Err(TestError::Fail(_, value)) => value,
        other => panic!("no case failed: {other:?}"),
    }
}

#[test]
fn every_strategy_shrinks_to_its_smallest_case() {
    assert_eq!(*smallest(elements(Permutation::new(4)), |_| true), [0, 1, 2, 3]);
    let graph = smallest(connected_graphs(30), |_| true);
    assert_eq!(graph, ConnectedGraph { nodes: 2, edges: vec![[0, 1]] });
    let problem = smallest(problems(Phase, 30, 0.25..=1.0), |_| true);
    assert_eq!((problem.measurements.edges().len(), problem.noise_level), (1, 0.25));
    let pair = smallest(hermitian_pairs::<f64>(9), |_| true);
    assert_eq!((pair.size, pair.reference[1], &pair.perturbed), (2, 0.0, &pair.reference));
}

#[test]
fn a_failure_that_needs_a_cycle_shrinks_to_one_cycle() {
    let graph = smallest(connected_graphs(30), |graph| graph.edges.len() >= graph.nodes);
    assert_eq!(graph.edges.len(), graph.nodes);
    assert!(graph.nodes <= 5, "{graph:?}");
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn graphs_are_connected(graph in connected_graphs(30)) {
        prop_assert!(graph.nodes <= 30 && graph.edges.iter().all(|[i, j]| i != j));
        prop_assert_eq!(Components::new(graph.nodes, graph.edges).count(), 1);
    }

    #[test]
    fn pairs_are_hermitian_and_meet_the_hypothesis_of_the_lemma(pair in hermitian_pairs::<c64>(8)) {
        let HermitianPair { size, perturbed: mut change, reference } = pair;
        let mut adjoint = change.clone();
        block::adjoint(size, &change, &mut adjoint);
        prop_assert_eq!(&adjoint, &change);
        block::add_scaled(-1.0, &reference, &mut change);
        let epsilon = dense::svd(size, size, &change).unwrap().values[0];
        let mu = dense::eigen(size, &reference).unwrap().values;
        prop_assert!(epsilon <= (mu[0] - mu[1]).min(mu[0]) / 4.0);
    }
}
