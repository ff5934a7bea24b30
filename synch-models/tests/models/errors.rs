use synch_groups::{Phase, Rotation, Sign, SpecialUnitary2, Unitary};
use synch_inference::{Reference, standard_errors};
use synch_models::{Graph, Instance, Model, Noise};
use synch_traits::{Assignment, CompactGroup, Measurements, c64};

/// With every node anchored at the truth, the residuals are the noise itself.
fn noise_level<G: CompactGroup>(group: G) -> f64 {
    let Instance { measurements, truth, .. } =
        Model::paper(group, 150, 0.5, 0.2).sample(1).unwrap();
    let everyone: Vec<usize> = (0..150).collect();
    standard_errors(&measurements, &truth, Reference::Anchors(&everyone))
        .unwrap()
        .noise_level
        .unwrap()
}

#[test]
fn the_noise_level_is_recovered_for_whole_groups_and_subgroups() {
    let levels =
        [noise_level(Rotation::new(4)), noise_level(Unitary::new(3)), noise_level(SpecialUnitary2)];
    assert!(levels.iter().all(|level| (level / 0.2 - 1.0).abs() < 0.02), "{levels:?}");
}

#[test]
fn a_turn_about_one_axis_has_the_error_of_its_closed_form() {
    let (sin, cos) = 0.2_f64.sin_cos();
    let turn = |sin: f64| [cos, -sin, 0.0, sin, cos, 0.0, 0.0, 0.0, 1.0];
    let blocks = [turn(sin), turn(-sin)].concat();
    let data = Measurements::new(Rotation::new(3), 2, vec![[0, 1]; 2], blocks).unwrap();
    let errors =
        standard_errors(&data, &Assignment::identity(Rotation::new(3), 2), Reference::FirstNode);
    let expected = 2.0 * sin * 0.5_f64.sqrt() / ((2.0 * cos + 1.0) / 3.0);
    assert!((errors.unwrap().per_node.unwrap()[1] - expected).abs() < 1e-14);
}

/// A triangle that misses closing by 0.3, one node hanging from it, an idle edge and a lone node.
fn triangle(modulus: f64, weight: f64) -> Measurements<Phase> {
    let blocks = [0.1, 0.1, 0.1, 0.0, 1.0, 1.0].map(|angle| c64::from_polar(modulus, angle));
    let edges = vec![[0, 1], [1, 2], [2, 0], [2, 3], [3, 3], [3, 4]];
    let data = Measurements::new(Phase, 5, edges, blocks.to_vec()).unwrap();
    data.with_weights(vec![weight, weight, weight, weight / 4.0, weight, 0.0]).unwrap()
}

#[test]
fn errors_follow_effective_resistances_whatever_the_units() {
    let estimate = Assignment::identity(Phase, 5);
    let gain = (3.0 * 0.1_f64.cos() + 0.25) / 3.25;
    for (modulus, weight) in [(1.0, 1.0), (7.0, 1e-9)] {
        for (reference, redundant, resistances) in [
            (Reference::FirstNode, 1, [0.0, 2.0 / 3.0, 2.0 / 3.0, 14.0 / 3.0, 0.0]),
            (Reference::Anchors(&[1, 2, 2, 4]), 2, [0.5, 0.0, 0.0, 4.0, 0.0]),
        ] {
            let errors = standard_errors(&triangle(modulus, weight), &estimate, reference).unwrap();
            let per_edge = (3.0 / redundant as f64).sqrt() * 0.1_f64.sin();
            let level = per_edge * modulus * (2.0 * weight).sqrt();
            assert_eq!((errors.redundant_edges, errors.sampling_error), (redundant, 0.0));
            assert!((errors.noise_level.unwrap() / level - 1.0).abs() < 1e-12);
            for (found, resistance) in
                errors.per_node.unwrap().into_iter().zip::<[f64; 5]>(resistances)
            {
                assert!((found - per_edge / gain * resistance.sqrt()).abs() < 1e-12, "{found}");
            }
        }
    }
}

#[test]
fn a_tree_gives_no_estimate_and_a_finite_group_or_stray_anchor_an_error() {
    let tree = Model::new(Phase, Graph::from_edges(3, vec![[0, 1], [1, 2]]), Noise::gaussian(0.1));
    let Instance { measurements, truth, .. } = tree.sample(0).unwrap();
    let errors = standard_errors(&measurements, &truth, Reference::FirstNode).unwrap();
    assert_eq!((errors.noise_level, errors.per_node), (None, None));
    assert!(standard_errors(&measurements, &truth, Reference::Anchors(&[3])).is_err());
    let Instance { measurements, truth, .. } = Model::paper(Sign, 5, 1.0, 0.1).sample(0).unwrap();
    assert!(standard_errors(&measurements, &truth, Reference::Mean).is_err());
}
