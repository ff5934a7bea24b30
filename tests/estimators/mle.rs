use groupsynch::baselines::{RandomStart, RejectOutliers};
use groupsynch::models::{Model, Noise};
use groupsynch::prelude::*;
use groupsynch::{AnyGroup, Field};

use crate::support::*;

#[test]
fn a_cycle_spreads_its_closing_error_evenly() {
    for (nodes, error) in [(3, 1.0), (100, 3.0), (20_000, -2.5)] {
        let mut ratios = vec![c64::new(1.0, 0.0); nodes];
        ratios[1] = c64::cis(error);
        let data = Measurements::new(groupsynch::groups::Phase, nodes, cycle(nodes as u32), ratios)
            .unwrap();
        let (estimate, n) = (Mle::new().estimate(&data).unwrap(), nodes as f64);
        assert!(
            (estimate.cost / (4.0 * n * (error / (2.0 * n)).sin().powi(2)) - 1.0).abs() < 1e-10
        );
        assert_eq!(estimate.certified(), Some(true));
    }
}

#[test]
fn both_the_mle_and_the_sdp_leave_a_twisted_minimum() {
    fn check<T: Field>(group: AnyGroup<T>) {
        for nodes in [12, 300] {
            let (data, twisted) = twisted_cycle(&group, nodes);
            let estimators: [&dyn Estimator<_>; 2] = [&Mle::new(), &Sdp::new()];
            for estimator in estimators {
                let estimate =
                    estimator.estimate_with(&data, Run::new().start_at(&twisted)).unwrap();
                assert!(
                    estimate.cost < 1e-12 && estimate.certified() == Some(true),
                    "{} {estimate:?}",
                    estimator.name()
                );
            }
        }
    }
    for_groups!("u1 so2 o2 so3", check);
}

#[test]
fn every_shape_of_graph_ends_certified_in_a_few_steps() {
    fn check<T: Field>(group: AnyGroup<T>) {
        let cluster = Model::paper(group.clone(), 1500, 0.02, 0.0)
            .sample(1)
            .unwrap()
            .measurements
            .edges()
            .to_vec();
        let looped_chain = [cluster, path(1499..4000), vec![[3999, 5]]].concat();
        for edges in [lattice(&[40, 40]), lattice(&[14, 14, 14]), clique(0..150), looped_chain] {
            let data = on_edges(&group, &edges, Noise::on_group(0.05), 2).measurements;
            let estimate = Mle::new().estimate(&data).unwrap();
            assert!(
                estimate.certified() == Some(true) && estimate.iterations <= 12,
                "{estimate:?}"
            );
        }
    }
    for_groups!("u1 so3", check);
}

#[test]
fn no_method_beats_the_mle_or_its_bound_under_heavy_noise() {
    fn check<T: Field>(group: AnyGroup<T>) {
        for (seed, edges, sigma) in [(1, clique(0..30), 3.0), (2, lattice(&[7, 7]), 0.7)] {
            let data = on_edges(&group, &edges, Noise::gaussian(sigma), seed).measurements;
            let estimators: [&dyn Estimator<_>; 5] = [
                &Mle::new(),
                &Spectral::new(),
                &Sdp::new(),
                &Gpm::new(),
                &Mle::new().start_with(RandomStart::new(seed)),
            ];
            let estimates = estimators.map(|estimator| estimator.estimate(&data).unwrap());
            assert!(
                estimates[0].converged() && estimates[0].cost <= estimates[1].cost,
                "{estimates:?}"
            );
            let least =
                estimates.iter().map(|estimate| estimate.cost).fold(f64::INFINITY, f64::min);
            for certificate in estimates.iter().filter_map(|estimate| estimate.certificate) {
                assert!(certificate.lower_bound <= least, "{estimates:?}");
            }
        }
    }
    for_groups!("u1 o1 o2 so3 su2 z8 s3", check);
}

#[test]
fn weights_spread_over_many_orders_still_give_the_truth() {
    for edges in [lattice(&[12, 12]), [clique(0..40), clique(39..80)].concat()] {
        let instance = on_edges(&real("so3"), &edges, Noise::gaussian(0.0), 3);
        let weights: Vec<f64> =
            (0..edges.len()).map(|edge| 10f64.powi(-((edge * edge % 13) as i32))).collect();
        let data = instance.measurements.with_weights(weights).unwrap();
        let estimators: [&dyn Estimator<_>; 2] = [&Mle::new(), &Spectral::new()];
        for estimate in estimators.map(|estimator| estimator.estimate(&data).unwrap()) {
            let loss = estimate.assignment.loss(&instance.truth).unwrap();
            assert!(estimate.converged() && loss < 1e-12, "{loss} {estimate:?}");
        }
    }
}

#[test]
fn the_number_of_threads_changes_no_bit() {
    let solve = |threads| {
        on_threads(threads, || {
            let data = Model::paper(real("so3"), 8000, 0.004, 0.3).sample(5).unwrap().measurements;
            let estimators: [&dyn Estimator<_>; 2] = [&Mle::new(), &Gpm::new()];
            estimators.map(|estimator| estimator.estimate(&data).unwrap().assignment.into_blocks())
        })
    };
    assert!(solve(1) == solve(3));
}

#[test]
fn clusters_joined_by_single_edges_are_aligned() {
    fn check<T: Field>(group: AnyGroup<T>) {
        for (count, sigma, weight) in [(2, 0.0, 1.0), (2, 0.0, 1e-4), (2, 0.1, 1.0), (5, 0.1, 1.0)]
        {
            let cluster =
                Model::paper(group.clone(), 300, 0.08, 0.0).sample(1).unwrap().measurements;
            let shifted =
                |k: u32| cluster.edges().iter().map(move |ends| ends.map(|node| node + 300 * k));
            let bridges = (1..count).map(|k| [300 * k - 1, 300 * k]);
            let edges: Edges = (0..count).flat_map(shifted).chain(bridges).collect();
            let instance = on_edges(&group, &edges, Noise::gaussian(sigma), 2);
            let ends = instance.measurements.edges().iter();
            let weights: Vec<f64> =
                ends.map(|[i, j]| if i / 300 == j / 300 { 1.0 } else { weight }).collect();
            let data = instance.measurements.with_weights(weights).unwrap();
            let estimators: [&dyn Estimator<_>; 4] =
                [&Mle::new(), &RejectOutliers::auto(Mle::new()), &Spectral::new(), &Gpm::new()];
            // Noise localises the eigenvectors along a longer chain.
            for estimator in &estimators[..if count == 2 { 4 } else { 2 }] {
                let estimate = estimator.estimate(&data).unwrap();
                let loss = estimate.assignment.loss(&instance.truth).unwrap();
                assert!(
                    loss < 1e-10 + 2.0 * sigma && estimate.rejected.is_empty(),
                    "{} {count} {sigma} {weight} {loss} {estimate:?}",
                    estimator.name()
                );
            }
        }
    }
    for_groups!("z2 z8 s3 o3 so3xz2", check);
}

#[test]
fn real_data_does_not_hold_phases_at_a_saddle() {
    for nodes in [3, 4, 8, 24, 25] {
        let mut ratios = vec![c64::new(1.0, 0.0); nodes];
        ratios[0] = -ratios[0];
        let data = Measurements::new(groupsynch::groups::Phase, nodes, cycle(nodes as u32), ratios)
            .unwrap();
        let optimum = 2.0 * nodes as f64 * (1.0 - (std::f64::consts::PI / nodes as f64).cos());
        let estimate = Mle::new().estimate(&data).unwrap();
        assert!(
            (estimate.cost / optimum - 1.0).abs() < 1e-10 && estimate.certified() == Some(true),
            "{estimate:?}"
        );
        // Every assignment of signs costs at least 4.
        assert!(Sdp::new().estimate(&data).unwrap().cost < (1.5 * optimum).min(3.9));
    }
}

#[test]
fn a_half_turn_is_spread_over_a_cycle_in_the_least_steps_of_a_cyclic_group() {
    for nodes in [5, 8, 24, 50] {
        let mut ratios = vec![c64::new(1.0, 0.0); nodes];
        ratios[0] = -ratios[0];
        let group = groupsynch::groups::Cyclic::new(8);
        let data = Measurements::new(group, nodes, cycle(nodes as u32), ratios).unwrap();
        let cost = Mle::new().estimate(&data).unwrap().cost;
        assert!((cost - 4.0 * (2.0 - 2f64.sqrt())).abs() < 1e-12, "{nodes} {cost}");
    }
}
