use synch_groups::{Orthogonal, Phase, Sign, SpecialUnitary2, Unitary};
use synch_models::{Graph, Model, Noise, cramer_rao_loss, minimax_risk};

#[test]
fn the_minimax_risk_has_the_papers_constants() {
    let base = 9.0 / (200.0 * 0.25);
    assert_eq!(minimax_risk(&Phase, 200, 0.25, 3.0), Some(0.5 * base));
    assert_eq!(minimax_risk(&Orthogonal::new(5), 200, 0.25, 3.0), Some(10.0 * 9.0 / 50.0));
    assert_eq!(minimax_risk(&Unitary::new(2), 200, 0.25, 3.0), Some(2.0 * base));
    assert_eq!(minimax_risk(&SpecialUnitary2, 200, 0.25, 3.0), Some(1.5 * base));
    assert_eq!(minimax_risk(&Sign, 200, 0.25, 3.0), None);
    assert_eq!(minimax_risk(&Phase, 200, 0.0, 3.0), None);
}

#[test]
fn the_cramer_rao_loss_matches_closed_forms() {
    let loss = |graph, weight: f64| {
        let data = Model::new(Orthogonal::new(4), graph, Noise::gaussian(0.0))
            .sample(0)
            .unwrap()
            .measurements;
        let data = data.with_weights(vec![weight; data.edges().len()]).unwrap();
        cramer_rao_loss(&data, 3.0).unwrap().unwrap() / (6.0 * 9.0)
    };
    let two_pairs_and_a_loner = Graph::from_edges(5, vec![[0, 3], [4, 2], [1, 1]]);
    for (found, expected) in [
        (loss(Graph::complete(40), 1.0), 39.0 / 1600.0),
        (loss(Graph::cycle(1000), 5.0), (1e6 - 1.0) / 12.0 / 1000.0 / 5.0),
        (loss(two_pairs_and_a_loner, 1.0), 1.0 / 5.0),
    ] {
        assert!((found / expected - 1.0).abs() < 1e-12, "{found} is not {expected}");
    }
    let signs = Model::paper(Sign, 5, 1.0, 1.0).sample(0).unwrap().measurements;
    assert_eq!(cramer_rao_loss(&signs, 1.0), Ok(None));
    assert!(cramer_rao_loss(&signs, f64::NAN).is_err());
}
