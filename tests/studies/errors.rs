use groupsynch::baselines::{Anchored, Mle};
use groupsynch::groups::{Phase, Rotation, Sign, SpecialUnitary2};
use groupsynch::linalg::block;
use groupsynch::models::{Graph, Instance, Model, Noise, Reference, standard_errors};
use groupsynch::{AnyGroup, Assignment, CompactGroup, Estimator, Field, Measurements, c64};
use rayon::prelude::*;

/// Of one trial's nodes that have an error: those within their 95% region, and all.
fn covered<T: Field>(model: &Model<AnyGroup<T>>, anchors: &[usize], seed: u64) -> [usize; 2] {
    let Instance { measurements: data, truth, .. } = model.sample(seed).unwrap();
    let (estimate, truth) = if anchors.is_empty() {
        let estimate = Mle::new().without_certificate().estimate(&data).unwrap().assignment;
        (estimate.with_first_at_identity(), truth.with_first_at_identity())
    } else {
        let values = anchors.iter().flat_map(|&node| truth.block(node)).copied().collect();
        let values = Assignment::from_blocks(model.group.clone(), values).unwrap();
        let anchored = Anchored::new(Mle::new().without_certificate(), anchors.to_vec(), values);
        (anchored.estimate(&data).unwrap().assignment, truth)
    };
    let errors =
        standard_errors(&data, &estimate, Reference::Anchors(anchors)).unwrap().per_node.unwrap();
    // The 95% point of chi-squared, per degree of freedom.
    let quantile = if model.group.degrees_of_freedom() == 1 { 3.8415 } else { 7.8147 / 3.0 };
    let free = || errors.iter().enumerate().filter(|&(_, &error)| error > 0.0);
    let is_inside = |&(node, error): &(usize, &f64)| {
        block::distance_squared(estimate.block(node), truth.block(node)) <= quantile * error * error
    };
    [free().filter(is_inside).count(), free().count()]
}

fn assert_coverage<T: Field>(group: AnyGroup<T>) {
    for (name, graph, level) in
        [("random", Graph::erdos_renyi(60, 0.3), 0.3), ("grid", Graph::grid(100), 0.1)]
    {
        for noise in [Noise::gaussian(level), Noise::on_group(level)] {
            for anchors in [&[][..], &[3, 27, 55]] {
                let model = Model::new(group.clone(), graph.clone(), noise);
                let counts: Vec<_> =
                    (0..400).into_par_iter().map(|seed| covered(&model, anchors, seed)).collect();
                let [inside, all] =
                    [0, 1].map(|k| counts.iter().map(|count| count[k]).sum::<usize>());
                let share = inside as f64 / all as f64;
                println!(
                    "{group:?}, {name}, {} noise, {} anchors: {share:.3}",
                    noise.kind,
                    anchors.len()
                );
                assert!((0.92..=0.97).contains(&share));
            }
        }
    }
}

#[test]
fn regions_of_95_percent_cover_the_truth_that_often() {
    assert_coverage(AnyGroup::new(Phase));
    assert_coverage(AnyGroup::new(Rotation::new(3)));
}

#[test]
fn the_noise_level_is_recovered_for_a_subgroup() {
    let data = Model::paper(SpecialUnitary2, 100, 0.5, 0.2).sample(1).unwrap().measurements;
    let estimate = Mle::new().estimate(&data).unwrap().assignment;
    let level = standard_errors(&data, &estimate, Reference::Mean).unwrap().noise_level.unwrap();
    assert!((level / 0.2 - 1.0).abs() < 0.03, "{level}");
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
