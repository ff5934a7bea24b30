//! What "converged" and the stage say, above all where weights lie far apart.

use groupsynch::baselines::RandomStart;
use groupsynch::groups::Phase;
use groupsynch::models::{Model, Noise, NoiseKind};
use groupsynch::prelude::*;
use groupsynch::{AnyGroup, Field, Method, Route, Stage, Status, Tuning};
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::support::*;

#[test]
fn clusters_on_light_edges_are_right_or_untrusted_by_every_method() {
    let methods = [Method::Spectral, Method::SpectralPlain, Method::Gpm, Method::Mle, Method::Sdp];
    let cases = [(25, 12, 0.001), (60, 5, 0.01), (400, 7, 0.03)];
    for (seed, ((size, per_node, level), light)) in
        (0..).zip(cases.into_iter().flat_map(|case| [1e-4, 1e-5, 1e-6].map(|light| (case, light))))
    {
        let edges = ring_of_clusters(4, size, per_node, &mut generator(seed));
        let weights: Vec<f64> =
            (0..edges.len()).map(|edge| if edge + 4 < edges.len() { 1.0 } else { light }).collect();
        let kind = [NoiseKind::Gaussian, NoiseKind::OnGroup][seed as usize % 2];
        let instance =
            on_edges(&real("so3"), &edges, Noise { kind, ..Noise::gaussian(level) }, seed);
        let data = instance.measurements.with_weights(weights).unwrap();
        for method in methods {
            let estimate = method.estimator().estimate(&data).unwrap();
            // One edge holds each cluster, so its error is about that edge's: a loss of 3σ².
            let is_right =
                estimate.assignment.loss(&instance.truth).unwrap() < 15.0 * level * level;
            let may_give_up = !matches!(method, Method::Mle | Method::Sdp);
            assert!(
                if estimate.converged() { is_right } else { may_give_up },
                "{method} {seed} {estimate:?}"
            );
        }
    }
}

#[test]
fn clusters_on_light_edges_are_not_misaligned_and_trusted_under_more_noise_or_in_a_finite_group() {
    let links = |k: u32| (0..10).map(move |node| [50 * k + node, 50 * ((k + 1) % 4) + 20 + node]);
    let edges: Edges =
        (0..4).flat_map(|k| clique(50 * k..50 * (k + 1))).chain((0..4).flat_map(links)).collect();
    let weights: Vec<f64> =
        edges.iter().map(|[i, j]| if i / 50 == j / 50 { 1.0 } else { 1e-4 }).collect();
    for (seed, (group, level)) in
        (0..).zip([("so3", 0.15), ("so3", 0.25), ("so3", 0.35), ("s4", 0.1)])
    {
        let instance = on_edges(&real(group), &edges, Noise::gaussian(level), seed);
        let data = instance.measurements.with_weights(weights.clone()).unwrap();
        for method in [Method::Spectral, Method::SpectralPlain, Method::Gpm, Method::Mle] {
            let estimate = method.estimator().estimate(&data).unwrap();
            // Ten edges hold each cluster, so it errs by less than one edge does.
            let is_right = estimate.assignment.loss(&instance.truth).unwrap() < 3.0 * level * level;
            assert!(
                if estimate.converged() { is_right } else { method != Method::Mle },
                "{method} {estimate:?}"
            );
        }
    }
}

#[test]
fn the_mle_aligns_clusters_on_edges_too_light_for_double_precision() {
    for (seed, light) in (0..).zip([1e-12, 1e-16, 1e-25, 1e-100]) {
        let edges = ring_of_clusters(3, 30, 5, &mut generator(seed));
        let weights: Vec<f64> =
            (0..edges.len()).map(|edge| if edge + 3 < edges.len() { 1.0 } else { light }).collect();
        let instance = on_edges(&real("so3"), &edges, Noise::gaussian(0.001), seed);
        let data = instance.measurements.with_weights(weights).unwrap();
        for estimate in
            [Mle::new().estimate(&data), Mle::new().start_with(RandomStart::new(1)).estimate(&data)]
        {
            let loss = estimate.unwrap().assignment.loss(&instance.truth).unwrap();
            assert!(loss < 15e-6, "{light} {loss}");
        }
    }
}

#[test]
fn a_converged_spectral_estimate_is_that_of_a_dense_decomposition_whatever_the_weights() {
    fn check<T: Field>(group: AnyGroup<T>) {
        let mut compared = 0;
        for seed in 0..120 {
            let rng = &mut generator(seed);
            let size = rng.random_range(8..25);
            let edges = match seed % 4 {
                0 => [clique(0..size), path(size - 1..size + rng.random_range(3..30))].concat(),
                1 => ring_of_clusters(rng.random_range(2..5), size, rng.random_range(2..6), rng),
                2 => [clique(0..size), clique(size..2 * size), vec![[0, size]]].concat(),
                _ => lattice(&[size / 2, 5]),
            };
            let spread: f64 = *[1.0, 1e-3, 1e-6, 1e-12].choose(rng).unwrap();
            let mut weights: Vec<f64> = edges.iter().map(|_| spread.powf(rng.random())).collect();
            weights[edges.len() - 1] *= [1.0, 1e-3, 1e-6].choose(rng).unwrap();
            let noise = Noise::gaussian(*[0.0, 0.001, 0.02, 0.3].choose(rng).unwrap());
            let data =
                on_edges(&group, &edges, noise, seed).measurements.with_weights(weights).unwrap();
            let dense = DenseSpectral::new(&data, &dense_normaliser(&data));
            let dense_error = 1e-14 / (dense.gap * dense.smallest);
            for tuning in [Tuning::default(), Tuning::on_route(Route::ApproximateFactor)] {
                let estimate = Spectral::new().estimate(&data.with_tuning(tuning)).unwrap();
                if estimate.converged() && dense_error < 1e-4 {
                    let loss = estimate.assignment.loss(&dense.assignment).unwrap();
                    assert!(loss < 1e-6, "{group:?} {seed} {loss} {:?} {estimate:?}", tuning.route);
                    compared += 1;
                }
            }
        }
        assert!(compared > 120, "{group:?} {compared}");
    }
    for_groups!("u1 o2 o3", check);
}

#[test]
fn a_run_that_is_cut_short_at_any_step_says_so() {
    // Exact data make the eigensolver go on after its first tolerance is met.
    let data = Model::paper(real("so3"), 150, 0.2, 0.0).sample(1).unwrap().measurements;
    let whole = Spectral::new().estimate(&data).unwrap();
    for cap in 1..whole.iterations {
        let estimate = Spectral::new().max_iterations(cap).estimate(&data).unwrap();
        let is_done = estimate.residual <= 2e-10 && estimate.converged();
        assert!(is_done || estimate.status == Status::IterationLimit, "{cap} {estimate:?}");
    }
    let start = RandomStart::new(1);
    let data = on_edges(&real("so3"), &lattice(&[20, 20]), Noise::gaussian(0.1), 1).measurements;
    let estimators: [&dyn Estimator<_>; 3] = [
        &Gpm::new().max_iterations(2).start_with(start),
        &Mle::new().max_iterations(1).without_certificate().start_with(start),
        &Sdp::new().max_iterations(1).start_with(start),
    ];
    for estimator in estimators {
        assert_eq!(estimator.estimate(&data).unwrap().status, Status::IterationLimit);
    }
}

#[test]
fn an_estimate_names_the_stage_that_gave_it() {
    let group = real("so3");
    let data = Model::paper(group.clone(), 30, 0.5, 0.1).sample(1).unwrap().measurements;
    for (method, stage) in [
        (Method::Spectral, Stage::Eigenvectors),
        (Method::Gpm, Stage::PowerSteps),
        (Method::Mle, Stage::FirstDescent),
        (Method::Sdp, Stage::Relaxation),
    ] {
        assert_eq!(method.estimator().estimate(&data).unwrap().stage, stage);
    }
    assert_eq!(RandomStart::new(0).estimate(&data).unwrap().stage, Stage::Given);
    let (data, twisted) = twisted_cycle(&group, 40);
    let rescued = Mle::new().estimate_with(&data, Run::new().start_at(&twisted)).unwrap();
    assert_eq!(rescued.stage, Stage::SpectralRestart);
}

fn assert_exact_data_are_recovered<T: Field>(
    group: &AnyGroup<T>,
    edges: &Edges,
    weights: Vec<f64>,
    seed: u64,
    most_loss: f64,
) {
    let instance = on_edges(group, edges, Noise::gaussian(0.0), seed);
    let data = instance.measurements.with_weights(weights).unwrap();
    let estimate = Spectral::new().estimate(&data).unwrap();
    let loss = estimate.assignment.loss(&instance.truth).unwrap();
    assert!(estimate.converged() && loss < most_loss, "{seed} {loss} {estimate:?}");
}

#[test]
fn exact_clusters_in_a_chain_of_faint_edges_are_not_flipped() {
    fn check<T: Field>(group: AnyGroup<T>) {
        for seed in 0..6 {
            let rng = &mut generator(seed);
            let clusters = (0..5).flat_map(|k| expander(600 * k..600 * (k + 1), 6, rng));
            let edges: Edges = clusters.chain((1..5).map(|k| [600 * k - 600, 600 * k])).collect();
            let weight = |edge: usize| if edge + 4 < edges.len() { 1.0 } else { 1e-6 };
            let weights = (0..edges.len()).map(weight).collect();
            assert_exact_data_are_recovered(&group, &edges, weights, seed, 1e-8);
        }
    }
    for_groups!("u1 so3", check);
}

#[test]
fn an_exact_answer_is_trusted_whatever_the_range_of_the_weights() {
    fn check<T: Field>(group: AnyGroup<T>) {
        let edges = clique(0..150);
        for (seed, least) in (0..).zip([1e-15_f64, 1e-20].repeat(4)) {
            let rng = &mut generator(seed);
            let weights: Vec<f64> = edges.iter().map(|_| least.powf(rng.random())).collect();
            assert_exact_data_are_recovered(&group, &edges, weights, seed, 1e-18);
        }
    }
    for_groups!("u1 so3", check);
}

#[test]
fn the_nearly_tied_eigenvalues_of_a_cycle_with_half_a_turn_are_told_apart() {
    for (nodes, short) in (30..200).step_by(3).flat_map(|n| [1e-6, 1e-7, 1e-8].map(|s| (n, s))) {
        // The eigenvalues are 2·cos((twist + 2πk)/n), and the top vector spreads the twist evenly.
        let twist = std::f64::consts::PI - short;
        let blocks: Vec<c64> =
            (0..nodes).map(|edge| c64::cis(twist * f64::from(edge == 0))).collect();
        let data = Measurements::new(Phase, nodes as usize, cycle(nodes), blocks).unwrap();
        let least = f64::from(nodes) * (2.0 * (twist / f64::from(nodes) / 2.0).sin()).powi(2);
        let estimate = Spectral::plain().estimate(&data).unwrap();
        assert!(
            !estimate.converged() || estimate.cost < 1.01 * least,
            "{nodes} {short} {estimate:?}"
        );
    }
}
