use groupsynch::baselines::{Anchored, Mle};
use groupsynch::groups::{Phase, Rotation};
use groupsynch::linalg::block;
use groupsynch::models::{Graph, Instance, Model, Noise, Reference, standard_errors};
use groupsynch::{AnyGroup, Assignment, CompactGroup, Estimator, Field};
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
