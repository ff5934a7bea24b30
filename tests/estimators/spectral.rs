use groupsynch::linalg::block;
use groupsynch::models::{Graph, Model, Noise};
use groupsynch::prelude::*;
use groupsynch::{AnyGroup, Field, Status};
use rand::seq::SliceRandom;

use crate::support::*;

const PAPER_GROUPS: &str = "u1 o1 o2 o3 o4 o5 so2 so3 so4 so5";

fn awkward_graphs() -> Vec<(&'static str, Edges)> {
    vec![
        ("path", path(0..10_000)),
        ("cycle", cycle(501)),
        ("star", (1..400).map(|leaf| [0, leaf]).collect()),
        ("grid", lattice(&[30, 31])),
        ("bipartite", (0..25).flat_map(|i| (25..65).map(move |j| [i, j])).collect()),
        ("clique with a tail", [clique(0..60), path(59..260)].concat()),
        ("two cliques", [clique(0..70), clique(70..120), vec![[3, 99]]].concat()),
    ]
}

#[test]
fn both_forms_recover_noiseless_random_graphs_exactly() {
    fn check<T: Field>(group: AnyGroup<T>) {
        for (seed, (nodes, p)) in
            (0..).zip([(2, 1.0), (3, 1.0), (9, 0.7), (40, 0.3), (150, 0.5), (600, 0.03)])
        {
            let instance = Model::paper(group.clone(), nodes, p, 0.0).sample(seed).unwrap();
            for estimator in [Spectral::new(), Spectral::plain()] {
                let estimate = estimator.estimate(&instance.measurements).unwrap();
                let loss = estimate.assignment.loss(&instance.truth).unwrap();
                assert!(loss < 1e-14 && estimate.converged(), "{estimator:?} {loss} {estimate:?}");
            }
        }
    }
    for_groups!(PAPER_GROUPS, check);
}

#[test]
fn the_default_is_exact_on_awkward_graphs_and_the_plain_form_says_when_it_is_not() {
    fn check<T: Field>(group: AnyGroup<T>) {
        for (name, edges) in awkward_graphs() {
            let instance = on_edges(&group, &edges, Noise::gaussian(0.0), 1);
            let [default, plain] = [Spectral::new(), Spectral::plain()].map(|estimator| {
                let estimate = estimator.estimate(&instance.measurements).unwrap();
                (estimate.assignment.loss(&instance.truth).unwrap(), estimate.status)
            });
            assert!(
                default.0 < 1e-14 && default.1 == Status::Converged,
                "{group:?} {name} {default:?}"
            );
            assert!(plain.0 < 1e-14 || plain.1 == Status::Localised, "{group:?} {name} {plain:?}");
        }
    }
    for_groups!(PAPER_GROUPS, check);
}

#[test]
fn both_forms_round_the_vectors_of_a_dense_eigendecomposition() {
    fn check<T: Field>(group: AnyGroup<T>) {
        for nodes in [2, 3, 4, 5, 7, 9, 12, 17, 26, 45, 70] {
            let instance =
                Model::paper(group.clone(), nodes, 0.7, 0.6).sample(nodes as u64).unwrap();
            let (data, d) = (&instance.measurements, group.dim());
            if data.components().count() > 1 {
                continue;
            }
            let size = nodes * d;
            for (estimator, scaling) in [
                (Spectral::plain(), block::identities(size, 1)),
                (Spectral::new(), dense_normaliser(data)),
            ] {
                let DenseSpectral { assignment: expected, gap, .. } =
                    DenseSpectral::new(data, &scaling);
                if gap < 1e-6 {
                    continue;
                }
                // The loss is about the square of the tolerance, over that of the smallest block.
                for (estimator, most) in [(estimator.tolerance(1e-8), 1e-13), (estimator, 1e-10)] {
                    let loss =
                        estimator.estimate(data).unwrap().assignment.loss(&expected).unwrap();
                    assert!(loss < most, "{group:?} {nodes} {estimator:?} {loss}");
                }
            }
        }
    }
    for_groups!("u1 o1 o2 o3 o5 u2", check);
}

#[test]
fn dense_graphs_give_the_vectors_of_a_dense_decomposition_in_any_order_and_in_clusters() {
    fn check<T: Field>(group: AnyGroup<T>) {
        // Enough nodes for a start from a spanning tree.
        let nodes = 1 + 210 / group.dim() as u32;
        let mut shuffled = clique(0..nodes);
        shuffled.shuffle(&mut generator(1));
        let backwards = clique(0..nodes).into_iter().map(|[i, j]| [j, i]).collect();
        let joined = [vec![[0, nodes]], clique(0..nodes), clique(nodes..2 * nodes)].concat();
        let mut clusters = joined.clone();
        clusters[1..].shuffle(&mut generator(2));
        for edges in [clique(0..nodes), shuffled, backwards, joined, clusters] {
            let data = on_edges(&group, &edges, Noise::gaussian(0.7), 3).measurements;
            let identity = block::identities(data.nodes() * group.dim(), 1);
            for (estimator, scaling) in
                [(Spectral::plain(), identity), (Spectral::new(), dense_normaliser(&data))]
            {
                let expected = DenseSpectral::new(&data, &scaling);
                let estimate = estimator.estimate(&data).unwrap();
                let loss = estimate.assignment.loss(&expected.assignment).unwrap();
                let most = if data.nodes() == nodes as usize { 1e-11 } else { 1e-6 };
                assert!(loss < most, "{group:?} {:?} {estimator:?} {loss}", &edges[..3]);
            }
        }
    }
    for_groups!("u1 o1 o3", check);
}

#[test]
fn a_start_from_a_tree_finds_the_top_vectors_of_sparse_graphs_and_of_their_clusters() {
    let (group, rng) = (real("o3"), &mut generator(1));
    // The smaller cluster is the denser, so the plain form's top vectors lie on it.
    let uneven = [expander(0..110, 13, rng), expander(110..150, 16, rng), vec![[3, 120]]].concat();
    for (edges, most) in [(expander(0..150, 14, rng), 1e-11), (uneven, 1e-6)] {
        let data = on_edges(&group, &edges, Noise::gaussian(0.3), 2).measurements;
        for (estimator, scaling) in [
            (Spectral::plain(), block::identities(450, 1)),
            (Spectral::new(), dense_normaliser(&data)),
        ] {
            let expected = DenseSpectral::new(&data, &scaling).assignment;
            let loss = estimator.estimate(&data).unwrap().assignment.loss(&expected).unwrap();
            assert!(loss < most, "{} {estimator:?} {loss}", edges.len());
        }
    }
}

#[test]
fn the_next_eigenvector_of_faintly_joined_clusters_does_not_hold_the_search_up() {
    let (edges, group) = (clique(0..90), real("o3"));
    let weights = edges.iter().map(|&[i, j]| if (i < 30) == (j < 30) { 1.0 } else { 1e-4 });
    for seed in 0..3 {
        let data = on_edges(&group, &edges, Noise::gaussian(0.5), seed).measurements;
        let data = data.with_weights(Vec::from_iter(weights.clone())).unwrap();
        let iterations = Spectral::new().estimate(&data).unwrap().iterations;
        // A search that drops that vector at each step takes about 150.
        assert!(iterations < 70, "{iterations}");
    }
}

#[test]
fn the_number_of_threads_changes_no_bit() {
    fn check<T: Field>(group: AnyGroup<T>) {
        for (nodes, p) in [(700, 0.9), (15_000, 0.002)] {
            let solve = |threads| {
                on_threads(threads, || {
                    let instance = Model::paper(group.clone(), nodes, p, 0.5).sample(5).unwrap();
                    let estimate = Spectral::new().estimate(&instance.measurements).unwrap();
                    (estimate.cost, estimate.assignment.into_blocks())
                })
            };
            assert!(solve(1) == solve(3), "{group:?} {nodes}");
        }
    }
    for_groups!("u1 so3", check);
}

#[test]
fn the_scale_of_weights_and_entries_changes_nothing() {
    let group = real("so3");
    for edges in [clique(0..40), lattice(&[9, 9])] {
        let data = on_edges(&group, &edges, Noise::gaussian(0.05), 2).measurements;
        for estimator in [Spectral::new(), Spectral::plain()] {
            let expected = estimator.estimate(&data).unwrap().assignment;
            for scale in [1e-90, 1e-12, 1e12, 1e90] {
                let blocks: Vec<f64> = data.blocks().iter().map(|entry| entry * scale).collect();
                let scaled =
                    Measurements::new(group.clone(), data.nodes(), edges.clone(), blocks).unwrap();
                for data in [scaled, data.with_weights(vec![scale; edges.len()]).unwrap()] {
                    let loss =
                        estimator.estimate(&data).unwrap().assignment.loss(&expected).unwrap();
                    assert!(loss < 1e-14, "{estimator:?} {scale} {loss}");
                }
            }
        }
    }
}

#[test]
fn components_isolated_nodes_and_self_loops_are_solved_apart() {
    let edges = [clique(0..30), path(31..50), vec![[49, 48], [52, 53]]].concat();
    let instance = on_edges(&real("so3"), &edges, Noise::gaussian(0.0), 3);
    let data = &instance.measurements;
    let (ends, blocks) =
        ([&data.edges()[..], &[[7, 7]]].concat(), [&data.blocks()[..], &[5.0; 9]].concat());
    let data = Measurements::new(real("so3"), 55, ends, blocks).unwrap();
    let estimate = Spectral::new().estimate(&data).unwrap();
    assert_eq!((data.components().count(), data.self_loops()), (7, 1));
    assert!(estimate.cost < 1e-14 && data.cost(&estimate.assignment).unwrap() < 1e-14);
}

#[test]
fn the_reported_cost_is_the_sum_of_residuals_for_every_form_of_group() {
    fn check<T: Field>(group: AnyGroup<T>) {
        let instance = Model::paper(group.clone(), 40, 0.5, 0.2).sample(4).unwrap();
        let weights: Vec<f64> =
            (0..instance.measurements.edges().len()).map(|edge| (edge % 5) as f64).collect();
        let data = instance.measurements.with_weights(weights).unwrap();
        let estimate = Spectral::new().estimate(&data).unwrap();
        assert!(
            (estimate.cost / data.cost(&estimate.assignment).unwrap() - 1.0).abs() < 1e-12,
            "{group:?}"
        );
        assert!(estimate.cost <= data.cost(&instance.truth).unwrap() * 1.001, "{group:?}");
    }
    for_groups!("so2 su2 z8 s4 so3xz2 u1xo2 so2xsu2xs3", check);
}

#[test]
fn rounding_in_single_precision_does_not_stall_a_repeated_eigenvalue() {
    fn check<T: Field>(group: AnyGroup<T>) {
        let graph = Graph::new("power-law".parse().unwrap(), 5476, 0.00146);
        let instance = Model::new(group, graph, Noise::gaussian(1.6)).sample(24).unwrap();
        let estimate = Spectral::plain().estimate(&instance.measurements).unwrap();
        assert!(estimate.converged() && estimate.iterations < 200, "{estimate:?}");
    }
    for_groups!("su2", check);
}

#[test]
fn nearly_singular_measurements_do_not_magnify_the_error_of_low_precision_products() {
    let instance = Model::paper(real("so3"), 230, 0.6, 0.0).sample(1).unwrap();
    let (truth, edges) = (&instance.truth, instance.measurements.edges());
    for weak in [1e-3, 1e-6] {
        let mut blocks = vec![0.0; 9 * edges.len()];
        for (out, &[i, j]) in blocks.as_chunks_mut::<9>().0.iter_mut().zip(edges.iter()) {
            let flat: Vec<f64> =
                (0..9).map(|k| truth.block(i as usize)[k] * [1.0, 1.0, weak][k % 3]).collect();
            block::mul_adjoint([3; 3], &flat, truth.block(j as usize), out);
        }
        let data = Measurements::new(real("so3"), 230, edges.clone(), blocks).unwrap();
        let estimate = Spectral::new().estimate(&data).unwrap();
        let loss = estimate.assignment.loss(truth).unwrap();
        // These residuals are large, so the default angle is a millionth.
        assert!(estimate.converged() && loss < 1e-12, "{weak} {loss} {estimate:?}");
    }
}

#[test]
fn hubs_do_not_stall_either_form() {
    fn check<T: Field>(group: AnyGroup<T>) {
        let spokes = |hubs: u32| (0..hubs).flat_map(|hub| (4..10_000).map(move |leaf| [hub, leaf]));
        for edges in [spokes(4).collect(), (1..1000).map(|leaf| [0, leaf]).collect::<Edges>()] {
            let instance = on_edges(&group, &edges, Noise::gaussian(0.0), 1);
            for estimator in [Spectral::new(), Spectral::plain()] {
                let estimate = estimator.estimate(&instance.measurements).unwrap();
                let loss = estimate.assignment.loss(&instance.truth).unwrap();
                assert!(estimate.converged() && estimate.iterations < 200, "{estimate:?}");
                assert!(loss < 1e-14, "{loss} {estimate:?}");
            }
        }
    }
    for_groups!("u1 so3", check);
}

#[test]
fn noisy_cliques_that_one_light_edge_joins_are_aligned_as_a_dense_decomposition_does() {
    fn check<T: Field>(group: AnyGroup<T>) {
        let edges = [clique(0..120), clique(120..240), vec![[0, 120]]].concat();
        let mut weights = vec![1.0; edges.len()];
        weights[edges.len() - 1] = 1e-3;
        for (seed, level) in (0..6).zip([0.01, 0.3].into_iter().cycle()) {
            let data = on_edges(&group, &edges, Noise::gaussian(level), seed).measurements;
            let data = data.with_weights(weights.clone()).unwrap();
            let expected = DenseSpectral::new(&data, &dense_normaliser(&data)).assignment;
            let loss = Spectral::new().estimate(&data).unwrap().assignment.loss(&expected).unwrap();
            assert!(loss < 1e-7, "{seed} {level} {loss}");
        }
    }
    for_groups!("u1", check);
}
