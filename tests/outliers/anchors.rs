//! Anchors take part in the optimisation.

use groupsynch::baselines::{Anchored, Gpm, Mle, RejectOutliers};
use groupsynch::groups::{Phase, Rotation, Sign, Unitary};
use groupsynch::linalg::block;
use groupsynch::models::{Design, Graph, Model, Noise, Study};
use groupsynch::prelude::*;
use groupsynch::{Error, Method};

fn held_at<G: CompactGroup, E>(
    inner: E,
    nodes: &[usize],
    values: &Assignment<G>,
) -> Anchored<G, E> {
    let blocks = nodes.iter().flat_map(|&node| values.block(node)).copied().collect();
    Anchored::new(
        inner,
        nodes.to_vec(),
        Assignment::from_blocks(values.group().clone(), blocks).unwrap(),
    )
}

/// With no alignment.
fn mean_squared_error<G: CompactGroup>(found: &Assignment<G>, truth: &Assignment<G>) -> f64 {
    block::distance_squared(found.blocks(), truth.blocks()) / truth.len() as f64
}

#[test]
fn a_path_shares_out_the_disagreement_of_its_ends_by_weight() {
    let edges = vec![[0, 1], [2, 1]];
    let data = Measurements::new(Phase, 3, edges, vec![c64::cis(-0.5), c64::cis(0.25)]).unwrap();
    let data = data.with_weights(vec![1.0, 3.0]).unwrap();
    let ends = Assignment::from_elements(Phase, &[c64::cis(2.0), c64::cis(1.0)]);
    let found = Anchored::new(Mle::new(), vec![2, 0], ends).estimate(&data).unwrap().assignment;
    let expected = [1.0, (c64::cis(1.5) + c64::cis(1.75) * 3.0).arg(), 2.0];
    assert!(
        mean_squared_error(&found, &Assignment::from_elements(Phase, &expected.map(c64::cis)))
            < 1e-20
    );
}

#[test]
fn every_method_returns_the_truth_itself_without_noise() {
    let instance = Model::paper(Unitary::new(2), 30, 0.4, 0.0).sample(0).unwrap();
    for method in Method::ALL {
        let anchored = held_at(method.estimator(), &[17, 3, 4], &instance.truth);
        let found = anchored.estimate(&instance.measurements).unwrap().assignment;
        assert!(mean_squared_error(&found, &instance.truth) < 1e-18, "{method}");
    }
}

#[test]
fn a_certified_cost_is_the_least_among_all_signs_that_respect_the_anchors() {
    let mut certified = 0;
    for seed in 0..20 {
        let instance = Model::paper(Sign, 9, 0.8, 0.8).sample(seed).unwrap();
        let data = &instance.measurements;
        let estimate = held_at(Mle::new(), &[0, 1, 2], &instance.truth).estimate(data).unwrap();
        let cost = |code: u32| {
            let mut signs: Vec<i8> = instance.truth.elements().collect();
            (0..6).filter(|bit| code >> bit & 1 == 1).for_each(|bit| signs[3 + bit] *= -1);
            data.cost(&Assignment::from_elements(Sign, &signs)).unwrap()
        };
        let (least, certificate) =
            ((0..64).map(cost).fold(f64::MAX, f64::min), estimate.certificate.unwrap());
        assert!((estimate.cost - data.cost(&estimate.assignment).unwrap()).abs() < 1e-10);
        assert!(certificate.lower_bound <= least + 1e-10);
        if certificate.certified {
            assert!(
                (estimate.cost - least).abs() < 1e-10 && least - certificate.lower_bound < 1e-6
            );
            certified += 1;
        }
    }
    assert!(certified >= 10);
}

#[test]
fn each_component_follows_its_own_anchor_from_any_start() {
    let graph = Graph::from_edges(7, vec![[0, 1], [1, 2], [3, 4], [5, 6]]);
    let model = Model::new(Rotation::new(3), graph, Noise::gaussian(0.0));
    let (instance, start) = (model.sample(0).unwrap(), model.sample(1).unwrap().truth);
    let anchored = held_at(Mle::new(), &[4, 1], &instance.truth);
    for run in [Run::new(), Run::new().start_at(&start)] {
        let estimate = anchored.estimate_with(&instance.measurements, run).unwrap();
        let anchored = ..5 * 9;
        let (found, truth) =
            (&estimate.assignment.blocks()[anchored], &instance.truth.blocks()[anchored]);
        assert!(block::distance_squared(found, truth) < 1e-18 && estimate.cost < 1e-18);
        assert_eq!(estimate.assignment.components().unwrap().count(), 3);
    }
}

#[test]
fn anchors_and_rejection_compose_in_either_order() {
    let noise = Noise::on_group(0.02).with_outliers(0.3);
    let instance =
        Model::new(Rotation::new(3), Graph::erdos_renyi(60, 0.5), noise).sample(0).unwrap();
    let (nodes, truth) = ([5, 50, 20], &instance.truth);
    let outside = RejectOutliers::auto(held_at(Mle::new(), &nodes, truth));
    let inside = held_at(RejectOutliers::auto(Mle::new()), &nodes, truth);
    let inliers = crate::rejection::without(&instance.measurements, &instance.outliers);
    let oracle = held_at(Mle::new(), &nodes, truth).estimate(&inliers).unwrap();
    let least_error = mean_squared_error(&oracle.assignment, truth);
    for estimator in [&outside as &dyn Estimator<_>, &inside] {
        let estimate = estimator.estimate(&instance.measurements).unwrap();
        assert!(mean_squared_error(&estimate.assignment, truth) < 1.1 * least_error);
        assert!(estimate.rejected.len().abs_diff(instance.outliers.len()) < 10);
        assert!(block::distance_squared(estimate.assignment.block(50), truth.block(50)) < 1e-28);
    }
}

#[test]
fn both_run_in_a_study_under_their_own_names() {
    let design = Design { outlier_rate: 0.2, trials: 3, ..Design::new([50], [0.6], [0.05]) };
    let anchored = Anchored::new(Gpm::new(), vec![0], Assignment::identity(Phase, 1));
    let study =
        Study::new(Phase, design).method(anchored).method(RejectOutliers::always(Mle::new()));
    let rows = study.run().unwrap().rows;
    assert_eq!([&rows[0].method, &rows[1].method], ["gpm+anchors", "mle+reject"]);
    assert!(rows[1].mean_loss.unwrap() < rows[0].mean_loss.unwrap() / 10.0);
}

#[test]
fn bad_anchors_are_refused_with_their_node() {
    let data = Measurements::new(Phase, 2, vec![[0, 1]], vec![c64::ONE]).unwrap();
    let error = |nodes: &[usize], values| -> Error {
        let values = Assignment::identity(Phase, values);
        Anchored::new(Mle::new(), nodes.to_vec(), values).estimate(&data).unwrap_err()
    };
    assert_eq!(
        error(&[2], 1).to_string(),
        "an anchor's node is 2; it must be below the number of nodes"
    );
    assert_eq!(error(&[1, 1], 2).to_string(), "an anchor's node is 1; it must be listed once");
    assert_eq!(error(&[1], 2).to_string(), "found 2 anchor values where 1 are needed");
}
