use std::assert_matches;

use synch_groups::{Orthogonal, Permutation, Phase, Rotation};
use synch_models::{Graph, Model, Noise};
use synch_traits::{Assignment, CompactGroup, Error, Field};

/// The mean square of the real and of the imaginary parts of the noise.
fn noise_variances<G: CompactGroup>(group: G) -> [f64; 2] {
    let instance = Model::paper(group, 300, 0.5, 0.7).sample(1).unwrap();
    let noiseless = instance.noiseless().unwrap();
    assert!(noiseless.cost(&instance.truth).unwrap() < 1e-20);
    let noise =
        instance.measurements.blocks().iter().zip(noiseless.blocks().iter()).map(|(&x, &y)| x - y);
    let count = noise.len() as f64;
    [Field::re, Field::im].map(|part| noise.clone().map(|w| part(w).powi(2)).sum::<f64>() / count)
}

#[test]
fn the_papers_noise_has_unit_variance_per_entry_whether_real_or_complex() {
    let [real, complex] = [noise_variances(Orthogonal::new(3)), noise_variances(Phase)];
    for (found, expected) in [(real[0], 0.49), (complex[0], 0.245), (complex[1], 0.245)] {
        assert!((found / expected - 1.0).abs() < 0.03, "{found} is not {expected}");
    }
}

#[test]
fn outliers_are_listed_and_leave_the_other_edges_as_they_were() {
    let draw = |noise| Model::new(Rotation::new(3), Graph::complete(150), noise).sample(2).unwrap();
    let (clean, mixed) =
        (draw(Noise::on_group(0.1)), draw(Noise::on_group(0.1).with_outliers(0.3)));
    let edges = clean.measurements.edges().len();
    let changed =
        (0..edges).filter(|&edge| clean.measurements.block(edge) != mixed.measurements.block(edge));
    assert_eq!(changed.collect::<Vec<_>>(), mixed.outliers);
    assert!((mixed.outliers.len() as f64 / edges as f64 - 0.3).abs() < 0.02);
    assert!(
        Assignment::from_blocks(Rotation::new(3), mixed.measurements.blocks().to_vec()).is_ok()
    );
    // A uniform rotation has mean zero, so its mean squared distance from any other is 2d.
    let residuals = mixed.measurements.residuals(&mixed.truth).unwrap();
    let squares: f64 = mixed.outliers.iter().map(|&edge| residuals[edge].powi(2)).sum();
    assert!((squares / mixed.outliers.len() as f64 - 6.0).abs() < 0.15);
}

#[test]
fn a_given_graph_keeps_its_edges() {
    let edges = vec![[2, 0], [0, 1], [2, 0]];
    let model =
        Model::new(Permutation::new(4), Graph::from_edges(4, edges.clone()), Noise::gaussian(0.0));
    let instance = model.sample(3).unwrap();
    assert_eq!(instance.measurements.edges()[..], edges);
    assert_eq!(instance.measurements.cost(&instance.truth), Ok(0.0));
}

#[test]
fn a_large_instance_is_the_same_on_any_number_of_threads() {
    let model = Model::new(Phase, Graph::complete(1600), Noise::gaussian(1.0).with_outliers(0.01));
    let pool = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    let [one, three] = [1, 3].map(|threads| pool(threads).install(|| model.sample(4).unwrap()));
    assert!(one.measurements.blocks()[..] == three.measurements.blocks()[..]);
    assert_eq!(one.outliers, three.outliers);
}

#[test]
fn bad_or_oversized_models_are_refused() {
    let huge = Model::paper(Orthogonal::new(200), 40_000, 1.0, 1.0).sample(0);
    assert_matches!(huge, Err(Error::TooLarge { .. }));
    for noise in
        [Noise::gaussian(-1.0), Noise::gaussian(f64::NAN), Noise::gaussian(1.0).with_outliers(1.1)]
    {
        let refused = Model::new(Phase, Graph::cycle(5), noise).sample(0);
        assert_matches!(refused, Err(Error::InvalidParameter { .. }));
    }
}
