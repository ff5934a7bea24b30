use groupsynch::baselines::RandomStart;
use groupsynch::models::{Model, Noise};
use groupsynch::prelude::*;
use groupsynch::{AnyGroup, Check, Field};
use synch_linalg::vector;

use crate::support::*;

#[test]
fn a_twisted_minimum_is_not_certified() {
    fn check<T: Field>(group: AnyGroup<T>) {
        for nodes in [7, 50, 3000] {
            let (data, twisted) = twisted_cycle(&group, nodes);
            let certificate = certify(&data, &twisted).unwrap();
            assert!(
                !certificate.certified && certificate.lower_bound < 1e-20,
                "{group:?} {certificate:?}"
            );
        }
    }
    for_groups!("u1 so2 o2 so3", check);
}

#[test]
fn signs_are_certified_only_at_the_brute_force_optimum() {
    let mut certified = 0;
    for seed in 0..150 {
        let (nodes, sigma) = (4 + seed as usize % 11, [0.3, 1.0, 2.0][seed as usize % 3]);
        let data = Model::paper(real("o1"), nodes, 0.7, sigma).sample(seed).unwrap().measurements;
        let optimum = brute_force(&data);
        let estimators: [&dyn Estimator<_>; 4] =
            [&Mle::new(), &Sdp::new(), &Spectral::new(), &RandomStart::new(seed)];
        for estimate in estimators.map(|estimator| estimator.estimate(&data).unwrap()) {
            for certificate in
                estimate
                    .certificate
                    .into_iter()
                    .chain([certify(&data, &estimate.assignment).unwrap()])
            {
                assert!(
                    certificate.lower_bound <= optimum * (1.0 + 1e-14),
                    "{seed} {certificate:?}"
                );
                assert!(
                    !certificate.certified || estimate.cost <= optimum + 1e-9,
                    "{seed} {estimate:?}"
                );
                certified += usize::from(certificate.certified);
            }
        }
    }
    assert!(certified > 200, "{certified}");
}

#[test]
fn a_perturbed_optimum_is_within_its_stated_slack_by_either_kind_of_check() {
    fn check<T: Field>(group: AnyGroup<T>) {
        for (edges, kind) in
            [(lattice(&[20, 20]), Check::Cholesky), (clique(0..200), Check::Iterative)]
        {
            let data = on_edges(&group, &edges, Noise::on_group(0.1), 1).measurements;
            let optimum = Mle::new().estimate(&data).unwrap();
            let exact = certify(&data, &optimum.assignment).unwrap();
            assert!(exact.certified && exact.check == kind, "{group:?} {exact:?}");
            // The stated slack: η = 1e-13 times the trace of the degrees.
            assert!(
                (exact.slack / (2e-13 * (edges.len() * group.dim()) as f64) - 1.0).abs() < 1e-6
            );
            for size in [1e-9, 1e-7, 1e-6, 1e-5, 1e-3, 1e-1] {
                let mut blocks = optimum.assignment.blocks().to_vec();
                vector::fill_random(7, &mut blocks);
                vector::combine(1.0, optimum.assignment.blocks(), size, &mut blocks);
                let moved = Assignment::rounded(group.clone(), blocks).unwrap();
                let (excess, certificate) =
                    (data.cost(&moved).unwrap() - optimum.cost, certify(&data, &moved).unwrap());
                assert!(excess <= certificate.slack, "{group:?} {size} {excess} {certificate:?}");
                assert!(size < 1e-5 || !certificate.certified);
                // The bound is of some use, too.
                assert!(
                    kind == Check::Cholesky || certificate.slack < 30.0 * excess.max(exact.slack),
                    "{group:?} {size} {excess} {certificate:?}"
                );
            }
        }
    }
    for_groups!("u1 so2 so3 su2", check);
}

#[test]
fn a_tree_is_certified_edge_by_edge_where_the_relaxation_is_loose() {
    fn check<T: Field>(group: AnyGroup<T>) {
        let data = on_edges(&group, &path(0..30), Noise::gaussian(1.0), 1).measurements;
        let certificate = Mle::new().estimate(&data).unwrap().certificate.unwrap();
        assert!(
            certificate.certified && certificate.check == Check::EdgeByEdge,
            "{group:?} {certificate:?}"
        );
    }
    for_groups!("z8 s4 so3", check);
}
