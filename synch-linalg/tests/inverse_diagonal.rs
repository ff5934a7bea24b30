//! The diagonal of a Laplacian's inverse, against closed forms and dense decompositions.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use synch_linalg::{InverseDiagonal, Topology, Tuning, dense};

fn invert(
    nodes: u32,
    ends: &[[u32; 2]],
    weights: Option<&[f64]>,
    fixed: &[u32],
) -> InverseDiagonal {
    let fixed: Vec<bool> = (0..nodes).map(|node| fixed.contains(&node)).collect();
    InverseDiagonal::new(
        &Topology::new(nodes as usize, ends.to_vec().into(), Tuning::default()),
        weights,
        &fixed,
    )
    .unwrap()
}

#[test]
fn selected_inversion_matches_a_dense_inverse() {
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(1);
    for (nodes, extra, fixed) in
        [(2, 1, &[1][..]), (40, 15, &[0]), (90, 200, &[7, 8, 50]), (120, 5000, &[3])]
    {
        let mut ends: Vec<[u32; 2]> =
            (1..nodes).map(|node| [node, rng.random_range(0..node)]).collect();
        ends.extend(
            (0..extra).map(|_| [0; 2].map(|_| rng.random_range(0..nodes))).filter(|[i, j]| i != j),
        );
        let weights: Vec<f64> = ends.iter().map(|_| rng.random_range(0.01..1.0)).collect();
        let found = invert(nodes, &ends, Some(&weights), fixed);

        let free: Vec<u32> = (0..nodes).filter(|node| !fixed.contains(node)).collect();
        let size = free.len();
        let mut laplacian = vec![0.0; size * size];
        for (ends, weight) in ends.iter().zip(&weights) {
            let [i, j] = ends.map(|node| free.binary_search(&node).ok());
            for (row, column, sign) in [(i, i, 1.0), (j, j, 1.0), (i, j, -1.0), (j, i, -1.0)] {
                if let Some((row, column)) = row.zip(column) {
                    laplacian[row * size + column] += sign * weight;
                }
            }
        }
        let dense::Eigen { values, vectors } = dense::eigen(size, &laplacian).unwrap();
        let entry = |i: usize, j: usize| {
            (0..size)
                .map(|k| vectors[i * size + k] * vectors[j * size + k] / values[k])
                .sum::<f64>()
        };
        for (row, &node) in free.iter().enumerate() {
            let row_sum: f64 = (0..size).map(|column| entry(row, column)).sum();
            assert!((found.diagonal[node as usize] / entry(row, row) - 1.0).abs() < 1e-10);
            assert!((found.row_sums[node as usize] / row_sum - 1.0).abs() < 1e-10);
        }
        assert!(
            fixed
                .iter()
                .all(|&node| found.diagonal[node as usize] + found.row_sums[node as usize] == 0.0)
        );
    }
}

#[test]
fn a_chain_adds_resistances_however_far_apart_its_weights_are() {
    let ends: Vec<[u32; 2]> = (0..60).map(|node| [node, node + 1]).collect();
    let weights: Vec<f64> = (0..60).map(|edge| 10_f64.powi(-(edge * 7 % 31))).collect();
    let found = invert(61, &ends, Some(&weights), &[0]).diagonal;
    for (node, found) in found.iter().enumerate().skip(1) {
        let resistance: f64 = weights[..node].iter().map(|weight| weight.recip()).sum();
        assert!((found / resistance - 1.0).abs() < 1e-13);
    }
}

const CUBE_DIM: u32 = 13;
const CUBE: u32 = 1 << CUBE_DIM;

fn hypercube(first: u32) -> impl Iterator<Item = [u32; 2]> {
    let pairs = (0..CUBE).flat_map(|node| (0..CUBE_DIM).map(move |bit| [node, node ^ (1 << bit)]));
    pairs.filter(|[i, j]| i < j).map(move |ends| ends.map(|node| first + node))
}

/// From the walk's hitting times, which depend on the number of ones alone.
fn cube_resistance(node: u32) -> f64 {
    let choose =
        |k: u32| (0..k).map(|i| f64::from(CUBE_DIM - i) / f64::from(i + 1)).product::<f64>();
    let step = |k: u32| (k..=CUBE_DIM).map(choose).sum::<f64>() / (choose(k) * f64::from(k));
    (1..=node.count_ones()).map(step).sum::<f64>() * 2.0 / f64::from(CUBE)
}

#[test]
fn sampling_finds_resistances_across_clusters_a_weak_bridge_and_a_tail() {
    let tail = (2 * CUBE..2 * CUBE + 300).map(|node| [node - 1, node]);
    let ends: Vec<_> =
        [[1, CUBE]].into_iter().chain(hypercube(0)).chain(hypercube(CUBE)).chain(tail).collect();
    let mut weights = vec![1.0; ends.len()];
    weights[0] = 0.01;
    let found = invert(2 * CUBE + 300, &ends, Some(&weights), &[0]);
    assert!(found.sampling_error > 0.0 && found.sampling_error <= 0.04, "{}", found.sampling_error);
    let expected = |node: u32| {
        let beyond = cube_resistance(1) + 100.0;
        match node / CUBE {
            0 => cube_resistance(node),
            1 => beyond + cube_resistance(node - CUBE),
            _ => beyond + cube_resistance(CUBE - 1) + f64::from(node + 1 - 2 * CUBE),
        }
    };
    let errors =
        || (1..2 * CUBE + 300).map(|node| found.diagonal[node as usize] / expected(node) - 1.0);
    let worst = errors().map(f64::abs).fold(0.0, f64::max);
    assert!(worst < 4.0 * found.sampling_error, "{worst} against {}", found.sampling_error);
    assert_eq!(found.diagonal[0], 0.0);
}

#[test]
fn sampling_has_no_bias() {
    let found = invert(CUBE, &hypercube(0).collect::<Vec<_>>(), None, &[0]);
    let errors = (1..CUBE).map(|node| found.diagonal[node as usize] / cube_resistance(node) - 1.0);
    let bias = errors.sum::<f64>() / f64::from(CUBE);
    assert!(found.sampling_error > 0.0 && bias.abs() < 1e-3, "{bias}");
}

#[test]
fn a_large_random_graph_swings_about_its_one_fixed_node() {
    const NODES: u32 = 60_000;
    let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
    let chords = (0..10 * NODES).map(|k| [k % NODES, (k + rng.random_range(1..NODES)) % NODES]);
    let graph = Topology::new(NODES as usize, Vec::from_iter(chords).into(), Tuning::default());
    let fixed: Vec<bool> = (0..NODES).map(|node| node == 0).collect();
    let found = InverseDiagonal::new(&graph, None, &fixed).unwrap().diagonal;
    // The graph is locally a tree, whose resistance to infinity is about 1/(degree − 1).
    let resistance = |node: usize| 1.0 / (0.95 * f64::from(graph.degrees()[node]));
    for (node, variance) in found.iter().enumerate().skip(1).step_by(97) {
        let ratio = variance / (resistance(0) + resistance(node));
        assert!((0.9..1.1).contains(&ratio), "{node} {ratio}");
    }
}
