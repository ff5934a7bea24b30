use groupsynch::baselines::{Gpm, Mle};
use groupsynch::groups::{Orthogonal, Phase};
use groupsynch::models::{Design, GraphKind, Study};
use groupsynch::spectral::Spectral;
use groupsynch::{AnyGroup, CompactGroup, Field};

const NODES: usize = 500;

/// The mean loss of the plain spectral estimator and of the power method over the minimax risk,
/// and how far from its mean either may fall.
fn ratios<T: Field>(group: &AnyGroup<T>, degree: f64, s: f64, trials: usize) -> ([f64; 2], f64) {
    let design =
        Design { trials, ..Design::new([NODES], [degree / NODES as f64], [(s * degree).sqrt()]) };
    let summary = Study::new(group.clone(), design)
        .method(Spectral::plain())
        .method(Gpm::new())
        .run()
        .unwrap();
    let tolerance =
        0.03 + 4.0 * (2.0 / (NODES * trials * group.degrees_of_freedom()) as f64).sqrt();
    ([0, 1].map(|method| summary.rows[method].ratio.unwrap()), tolerance)
}

#[test]
fn losses_match_the_ratios_of_an_independent_implementation() {
    let (phase, orthogonal) = (AnyGroup::new(Phase), AnyGroup::new(Orthogonal::new(3)));
    for (degree, s, for_phase, for_orthogonal) in [
        (20.0, 0.001, [1.17, 1.11], [1.17, 1.11]),
        (50.0, 0.01, [1.07, 1.05], [1.09, 1.05]),
        (200.0, 0.01, [1.03, 1.02], [1.03, 1.01]),
        (500.0, 0.001, [0.98, 0.98], [1.00, 1.00]),
    ] {
        let found = [ratios(&phase, degree, s, 20), ratios(&orthogonal, degree, s, 8)];
        for ((found, tolerance), expected) in found.into_iter().zip([for_phase, for_orthogonal]) {
            assert!(
                (0..2).all(|k| (found[k] - expected[k]).abs() < tolerance),
                "{found:?} at np = {degree}"
            );
        }
    }
}

#[test]
fn the_ratio_falls_to_one_as_the_degree_grows() {
    for d in [2, 5] {
        let group = AnyGroup::new(Orthogonal::new(d));
        let [(sparse, _), (dense, tolerance)] =
            [16.0, 250.0].map(|degree| ratios(&group, degree, 0.001, 50 / d / d));
        assert!(
            sparse[0] > 1.12 && (dense[0] - 1.0).abs() < tolerance,
            "o{d}: {sparse:?} then {dense:?}"
        );
    }
}

#[test]
fn least_squares_reaches_the_cramer_rao_loss_on_a_grid() {
    let design =
        Design { graph: GraphKind::Grid.into(), trials: 300, ..Design::new([64], [], [0.05]) };
    let row = &Study::new(Phase, design).method(Mle::new()).run().unwrap().rows[0];
    let ratio = row.mean_loss.unwrap() / row.cramer_rao.unwrap();
    assert!((ratio - 1.0).abs() < 0.08, "{ratio}");
}
