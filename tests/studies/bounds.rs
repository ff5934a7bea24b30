use groupsynch::groups::{Orthogonal, Phase};
use groupsynch::linalg::dense;
use groupsynch::models::Model;
use groupsynch::spectral::bounds::{self, Hermitian};
use groupsynch::study::check_model;
use groupsynch::{Measurements, c64};

#[test]
fn the_noiseless_matrix_has_the_graphs_own_spectrum() {
    let model = Model::paper(Orthogonal::new(3), 120, 0.4, 0.1);
    let mut adjacency = vec![0.0; 120 * 120];
    for &[i, j] in model.graph.sample(1).unwrap().iter() {
        adjacency[j as usize * 120 + i as usize] = 1.0;
    }
    let expected = dense::eigen(120, &adjacency).unwrap().values;
    let report = check_model(&model, 1).unwrap();
    let found = report.eigenvalues;
    for (found, k) in
        [(found.first, 0), (found.last_wanted, 0), (found.next, 1), (found.least, 119)]
    {
        assert!((found - expected[k]).abs() < 1e-8, "{found} is not {}", expected[k]);
    }
    assert!(report.is_trusted() && report.sharp.applies());
}

#[test]
fn on_the_papers_model_the_lemma_needs_noise_below_an_eighth_of_the_root_degree() {
    let [quiet, loud] =
        [1.0, 3.0].map(|level| check_model(&Model::paper(Phase, 400, 0.64, level), 2).unwrap());
    assert_eq!((quiet.lemma.holds(), loud.lemma.holds()), (Some(true), None));
    // The semicircle law puts the noise's norm at 2σ√(np).
    assert!(
        (quiet.epsilon / 32.0 - 1.0).abs() < 0.04
            && (loud.epsilon / quiet.epsilon - 3.0).abs() < 1e-9
    );
    assert!(quiet.distance.unwrap() < 0.2 * quiet.distance_to_reference.unwrap());
}

#[test]
fn measurements_give_the_matrix_of_their_weighted_edges_without_self_loops() {
    let [one, i, zero] = [c64::ONE, c64::I, c64::ZERO];
    let data =
        Measurements::new(Phase, 3, vec![[0, 1], [1, 1], [1, 0], [1, 2]], vec![i, one, one, one])
            .unwrap();
    let found = Hermitian::from_measurements(&data.with_weights(vec![2.0, 1.0, 3.0, 0.0]).unwrap());
    let entry = c64::new(3.0, 2.0);
    let expected =
        Hermitian::from_dense(3, &[zero, entry, zero, entry.conj(), zero, zero, zero, zero, zero]);
    assert_eq!(bounds::check(&found, &expected.unwrap(), 1).unwrap().epsilon, 0.0);
}
