//! What `certify` answers.

use synch_groups::Cyclic;
use synch_linalg::{Field, c64, dense};
use synch_traits::{AnyGroup, Assignment, Check, CompactGroup, Measurements, Route};

use super::case::*;
use crate::certificate::{certify, edge_by_edge};

/// The cost if every edge had its own nearest unitary matrix.
fn edgewise<T: Field>(data: &Measurements<AnyGroup<T>>) -> f64 {
    let d = data.group().dim();
    let of_edge = |(edge, _, weight): (usize, _, f64)| {
        let values = dense::svd(d, d, data.block(edge)).unwrap().values;
        weight * values.iter().map(|value| (value - 1.0).powi(2)).sum::<f64>()
    };
    data.active_edges().map(of_edge).sum()
}

#[test]
fn the_verdict_and_the_slack_are_those_of_a_dense_eigendecomposition_on_every_route() {
    fn check<T: Field>(group: AnyGroup<T>, edges: Edges, spreads: [f64; 2], route: Check) {
        for (spread, optimal) in spreads.into_iter().zip([true, false]) {
            let case = Case::planted(&group, edges.clone(), spread, 1);
            let (certificate, least) = (case.certificate(), case.least_shift());
            let context = format!("{group:?} {spread} {least} {certificate:?}");
            assert_eq!([least < 1e-13, certificate.certified], [optimal; 2], "{context}");
            assert_eq!(certificate.check, route, "{context}");
            let ratio = certificate.slack / (least.max(1e-13) * case.trace());
            assert!(
                (1.0 - 1e-9..if optimal { 1.0 + 1e-9 } else { 1.3 }).contains(&ratio),
                "{context}"
            );
            assert_ratio(certificate.lower_bound + certificate.slack, case.cost(), 1e-14);
        }
    }
    check(orthogonal(3), expander(20, 8), [1.4, 1.6], Check::Cholesky);
    check(unitary(1), ring(160, 3), [1.4, 2.0], Check::Cholesky);
    check(orthogonal(3), expander(105, 8), [1.2, 2.2], Check::Iterative);
    check(unitary(2), expander(80, 8), [1.2, 2.6], Check::Iterative);
}

#[test]
fn an_approximate_factor_certifies_a_cluster_with_a_tail_only_at_its_optimum() {
    fn check<T: Field>(group: AnyGroup<T>, per_node: u32) {
        let tail = (2500..2540).map(|node| [node - 1, node]);
        let edges: Edges = expander(2500, per_node).into_iter().chain(tail).collect();
        let last = edges.len() - 1;
        // A few edges of the cluster disagree, so that no point meets the bound of the edges alone.
        let optimum = Case::planted(&group, edges, 0.2, 1).rescaled(|edge| match edge {
            _ if edge == last => 1e-4,
            _ if edge % 1000 == 400 => -0.5,
            _ => 1.0,
        });
        optimum.inspect(&|at| {
            assert_eq!(at.problem.route(), Route::ApproximateFactor);
        });
        let proof = optimum.certificate();
        assert!(proof.certified && proof.check == Check::Iterative, "{proof:?}");
        let mut flipped = optimum.clone();
        *flipped.blocks.last_mut().unwrap() *= -1.0;
        let refusal = flipped.certificate();
        assert!(!refusal.certified && refusal.lower_bound <= optimum.cost(), "{refusal:?}");
        assert!(refusal.check == Check::Iterative && refusal.slack < 3e-4 * optimum.trace());
    }
    check(orthogonal(1), 6);
    check(unitary(1), 6);
    check(unitary(1), 9);
}

#[test]
fn far_from_the_optimum_the_bound_is_that_of_the_edges_alone() {
    // Small and dense, then large and thin.
    for edges in [expander(12, 20), ring(2500, 3)] {
        let case = Case::planted(&orthogonal(3), edges, 0.3, 1).moved(3.0, 3);
        let certificate = case.certificate();
        assert!(!certificate.certified && certificate.check == Check::EdgeByEdge);
        assert_ratio(certificate.lower_bound, edgewise(&case.data), 1e-12);
    }
}

#[test]
fn the_edges_alone_certify_a_near_tie_only_within_the_stated_tolerance() {
    // One measurement lies nearly midway between 1 and i, where the relaxation is loose.
    let group = Cyclic::new(4);
    let trace = 2.0 * (2.0 + 0.5);
    for (excess, expected) in [(-1e-3, true), (1.5e-12, true), (2.5e-12, false), (1e-3, false)] {
        let lead = excess * trace / (2.0 * 0.5);
        let measured = vec![c64::ONE, c64::new(0.5_f64.sqrt(), 0.5_f64.sqrt() + lead)];
        let data = Measurements::new(group, 3, vec![[0, 1], [1, 2]], measured.clone()).unwrap();
        let data = data.with_weights(vec![2.0, 0.5]).unwrap();
        let certificate = certify(&data, &Assignment::identity(group, 3)).unwrap();
        assert_eq!((certificate.certified, certificate.check), (expected, Check::EdgeByEdge));
        let optimum = [c64::ONE, c64::I].map(|z| 0.5 * (measured[1] - z).norm_sqr());
        let optimum = optimum[0].min(optimum[1]);
        assert!((optimum * (1.0 - 1e-13)..optimum).contains(&certificate.lower_bound));
    }
}

#[test]
fn exact_measurements_are_certified_without_a_factorisation() {
    for (angle, expected) in [(1e-6, true), (1e-4, false)] {
        let case = Prism { tie: 0.5, angle }.case();
        let certificate = case.certificate();
        assert_eq!((certificate.certified, certificate.lower_bound), (expected, 0.0));
        assert!(!expected || certificate.check == Check::EdgeByEdge);
        assert_ratio(certificate.slack, case.cost(), 1e-9);
    }
}

#[test]
fn the_scale_of_the_measurements_does_not_change_the_verdict() {
    for scale in [1e-90, 1e-17, 1e-8, 1e8, 1e17, 1e90] {
        for edges in [expander(20, 4), expander(160, 8)] {
            let optimum = Case::planted(&unitary(1), edges, 1.2, 1).rescaled(|_| scale);
            assert!(optimum.certificate().certified, "{scale}");
            for distance in [1e-4, 1.0] {
                let certificate = optimum.moved(distance, 1).certificate();
                assert!(!certificate.certified, "{scale} {distance} {certificate:?}");
            }
        }
    }
}

#[test]
fn rounding_does_not_gather_in_the_bound_of_many_equal_edges() {
    let (nodes, entry) = (1_000_000, 0.7);
    let data = Measurements::new(orthogonal(1), nodes, ring(nodes as u32, 1), vec![entry; nodes]);
    let expected = nodes as f64 * (1.0 - entry) * (1.0 - entry);
    Case { data: data.unwrap(), blocks: vec![1.0; nodes] }
        .inspect(&|at| assert_ratio(edge_by_edge(at.problem), expected, 1e-12));
}

#[test]
fn near_the_optimum_the_slack_is_never_less_than_the_dense_eigenvalue_requires() {
    for edges in [expander(20, 4), expander(160, 8)] {
        let optimum = Case::planted(&unitary(1), edges, 1.2, 1);
        for (distance, expected) in [(1e-7, true), (7e-7, true), (2e-6, false)] {
            let case = optimum.moved(distance, 1);
            let certificate = case.certificate();
            assert!(certificate.slack >= case.least_shift() * case.trace(), "{distance}");
            assert_eq!(certificate.certified, expected, "{distance} {certificate:?}");
        }
    }
}
