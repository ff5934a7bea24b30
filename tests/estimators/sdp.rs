use std::f64::consts::PI;

use groupsynch::models::{Graph, Model, Noise};
use groupsynch::prelude::*;

use crate::support::*;

#[test]
fn odd_cycles_and_cliques_of_enemies_have_their_known_relaxed_values() {
    for nodes in [3, 5, 11, 101] {
        let n = f64::from(nodes);
        // Neighbours lie π(n − 1)/n apart on a circle; the clique's vectors sum to zero.
        for (edges, expected) in
            [(cycle(nodes), 2.0 * n * (1.0 - (PI / n).cos())), (clique(0..nodes), n * (n - 2.0))]
        {
            let data = Measurements::new(
                real("o1"),
                nodes as usize,
                edges.clone(),
                vec![-1.0; edges.len()],
            )
            .unwrap();
            let estimate = Sdp::new().estimate(&data).unwrap();
            let relaxation = estimate.relaxation.unwrap();
            assert!(
                (relaxation.value / expected - 1.0).abs() < 1e-7 && relaxation.rank >= 2,
                "{estimate:?}"
            );
            assert!(estimate.converged() && estimate.certified() == Some(false), "{estimate:?}");
        }
    }
}

#[test]
fn a_tight_relaxation_has_rank_d_and_the_optimum_as_its_value() {
    for name in ["o1", "so2", "o3", "so3xz2"] {
        let data = Model::paper(real(name), 80, 0.5, 0.5).sample(1).unwrap().measurements;
        let (relaxed, optimum) =
            (Sdp::new().estimate(&data).unwrap(), Mle::new().estimate(&data).unwrap().cost);
        let relaxation = relaxed.relaxation.unwrap();
        assert_eq!(
            (relaxation.rank, relaxed.certified()),
            (data.group().dim(), Some(true)),
            "{name}"
        );
        assert!(
            (relaxation.value / optimum - 1.0).abs() < 1e-10
                && (relaxed.cost / optimum - 1.0).abs() < 1e-10
        );
    }
}

#[test]
fn a_negative_direction_on_a_few_nodes_of_a_grid_does_not_stall_the_relaxation() {
    let model = Model::new(real("z2"), Graph::grid(400), Noise::gaussian(0.6));
    let data = model.sample(2).unwrap().measurements;
    let (relaxed, best) =
        (Sdp::new().estimate(&data).unwrap(), Mle::new().estimate(&data).unwrap());
    assert!(relaxed.converged() && relaxed.residual < 1e-7, "{relaxed:?}");
    assert!(relaxed.relaxation.unwrap().value <= best.cost, "{relaxed:?} {best:?}");
}

#[test]
fn a_tight_relaxation_is_certified_at_any_scale_of_the_measurements() {
    let data = Model::paper(real("o3"), 30, 0.5, 0.3).sample(1).unwrap().measurements;
    for scale in [1e-60, 1e-6, 1e6, 1e60] {
        let blocks: Vec<f64> = data.blocks().iter().map(|entry| entry * scale).collect();
        let scaled = Measurements::new(real("o3"), 30, data.edges().clone(), blocks).unwrap();
        let estimate = Sdp::new().estimate(&scaled).unwrap();
        let optimum = Mle::new().estimate(&data).unwrap().assignment;
        let optimal = estimate.assignment.loss(&optimum).unwrap() < 1e-12;
        assert_eq!((optimal, estimate.certified()), (true, Some(true)), "{scale}");
    }
}
