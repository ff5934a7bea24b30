//! Products, factorisations and eigenspaces against dense arithmetic.

use std::ops::ControlFlow;
use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Generator;
use synch_linalg::eigen::{Eigensolver, Operator};
use synch_linalg::{
    BlockMatrix, Field, Precision, Route, Scratch, Topology, Tuning, block, c64, dense,
    inverse_size, tall,
};

fn gaussian<T: Field>(count: usize, rng: &mut Generator) -> Vec<T> {
    (0..count).map(|_| T::standard_normal(rng)).collect()
}

/// A weighted path with random extra edges, some repeated or reversed, and its dense matrix.
fn random_matrix<T: Field>(
    nodes: usize,
    extra: usize,
    d: usize,
    rng: &mut Generator,
) -> (BlockMatrix<T>, Vec<T>) {
    let mut ends: Vec<[u32; 2]> = (1..nodes as u32).map(|node| [node - 1, node]).collect();
    ends.extend(
        (0..extra)
            .map(|_| [(); 2].map(|()| rng.random_range(0..nodes as u32)))
            .filter(|[i, j]| i != j),
    );
    let blocks = gaussian::<T>(ends.len() * d * d, rng);
    let weights: Vec<f64> = ends.iter().map(|_| rng.random_range(0.1..1.0)).collect();
    let (size, mut whole) = (nodes * d, vec![T::ZERO; (nodes * d).pow(2)]);
    for (index, &entry) in blocks.iter().enumerate() {
        let (edge, [i, j]) = (index / (d * d), ends[index / (d * d)].map(|node| node as usize));
        let (row, column) = (i * d + index / d % d, j * d + index % d);
        whole[row * size + column] += entry * weights[edge];
        whole[column * size + row] += entry.conjugate() * weights[edge];
    }
    let graph = Arc::new(Topology::new(nodes, ends.into(), Tuning::default()));
    (BlockMatrix::new(graph, d, blocks.into(), Some(weights.into()), 4.0), whole)
}

fn product<T: Field>(matrix: &[T], columns: usize, x: &[T]) -> Vec<T> {
    let (size, mut y) = (x.len() / columns, x.to_vec());
    block::mul_rows([size, size, columns], matrix, x, &mut y);
    y
}

fn relative_distance<T: Field>(a: &[T], b: &[T]) -> f64 {
    (block::distance_squared(a, b) / block::norm_squared(b)).sqrt()
}

fn check_products<T: Field>() {
    let mut rng = Generator::seed_from_u64(1);
    for d in 1..=7 {
        for (nodes, extra) in
            [(2, 3), (13, 60), (90, 40)].into_iter().chain((d == 3).then_some((270, 23_000)))
        {
            let (matrix, whole) = random_matrix::<T>(nodes, extra, d, &mut rng);
            for columns in [1, 2, 3, 4, d, 9, 19] {
                let x = gaussian::<T>(nodes * d * columns, &mut rng);
                let (expected, mut y) = (product(&whole, columns, &x), x.clone());
                matrix.multiply(columns, &x, &mut y);
                assert!(relative_distance(&y, &expected) < 1e-14, "{d} {nodes} {columns}");
                for precision in [Precision::Single, Precision::Half] {
                    let error =
                        matrix.multiply_to(precision, columns, &x, &mut y, &mut Scratch::default());
                    assert!(error <= precision.error());
                    assert!(
                        relative_distance(&y, &expected) < 4.0 * error,
                        "{d} {nodes} {columns}"
                    );
                }
            }
        }
    }
}

#[test]
fn products_match_the_dense_matrix() {
    check_products::<f64>();
    check_products::<c64>();
}

#[test]
fn low_precision_products_match_exact_ones_where_the_vectors_outgrow_the_caches() {
    fn check<T: Field>(d: usize, nodes: u32, edges: usize) {
        let rng = &mut Generator::seed_from_u64(4);
        let ends = (0..edges).map(|_| [(); 2].map(|()| rng.random_range(0..nodes)));
        let ends: Vec<[u32; 2]> = ends.filter(|[i, j]| i != j).collect();
        let blocks = gaussian::<T>(ends.len() * d * d, rng);
        let graph = Arc::new(Topology::new(nodes as usize, ends.into(), Tuning::default()));
        let matrix = BlockMatrix::new(graph, d, blocks.into(), None, 4.0);
        let x = gaussian::<T>(nodes as usize * d * d, rng);
        let (mut expected, mut y) = (x.clone(), x.clone());
        matrix.multiply(d, &x, &mut expected);
        let error = matrix.multiply_to(Precision::Single, d, &x, &mut y, &mut Scratch::default());
        assert!(relative_distance(&y, &expected) < 4.0 * error, "{d} {nodes}");
    }
    check::<f64>(1, 2_200_000, 300_000);
    check::<c64>(1, 70_000, 400_000);
    check::<c64>(1, 65_536, 200_000);
    check::<f64>(1, 2000, 280_000);
    check::<f64>(3, 9000, 100_000);
    check::<f64>(3, 70_000, 100_000);
    check::<f64>(7, 3000, 9000);
}

#[test]
fn a_low_precision_product_owns_up_to_the_error_of_a_hub() {
    let leaves = 200_000;
    let graph = Topology::new(
        leaves + 1,
        (1..=leaves as u32).map(|leaf| [0, leaf]).collect::<Vec<_>>().into(),
        Tuning::default(),
    );
    let rng = &mut Generator::seed_from_u64(5);
    let blocks: Vec<f64> = (0..leaves).map(|_| rng.random_range(0.5..1.0)).collect();
    let expected: f64 = blocks.iter().sum();
    let matrix = BlockMatrix::new(Arc::new(graph), 1, blocks.into(), None, 1.0);
    let (x, mut y) = (vec![1.0; leaves + 1], vec![0.0; leaves + 1]);
    let error = matrix.multiply_to(Precision::Single, 1, &x, &mut y, &mut Scratch::default());
    assert!((y[0] / expected - 1.0).abs() < 4.0 * error, "{} {expected} {error}", y[0]);
}

#[test]
fn rows_of_a_nearly_complete_graph_are_stored_whole_and_the_last_check_agrees() {
    fn check<T: Field>(d: usize, is_weighted: bool) {
        let (nodes, rng) = (150, &mut Generator::seed_from_u64(6));
        let mut ends = Vec::new();
        for [i, j] in (0..nodes).flat_map(|i| (i + 1..nodes).map(move |j| [i, j])) {
            match rng.random_range(0..60) {
                0 => {}
                1 => ends.push([j, i]),
                2 => ends.extend([[i, j]; 2]),
                _ => ends.push([i, j]),
            }
        }
        let blocks = gaussian::<T>(ends.len() * d * d, rng);
        let weights: Vec<f64> = ends.iter().map(|_| rng.random_range(0.1..1.0)).collect();
        let graph = Arc::new(Topology::new(nodes as usize, ends.into(), Tuning::default()));
        let weights = is_weighted.then(|| weights.into());
        let matrix = BlockMatrix::new(graph, d, blocks.into(), weights, 4.0);
        let [x, elements] = [(); 2].map(|()| gaussian::<T>(nodes as usize * d * d, rng));
        let (mut expected, mut y) = (x.clone(), x.clone());
        matrix.multiply(d, &x, &mut expected);
        let error = matrix.multiply_to(Precision::Single, d, &x, &mut y, &mut Scratch::default());
        assert!(relative_distance(&y, &expected) < 4.0 * error, "{d}");
        let misfit = matrix.multiply_and_misfit(&x, &mut y, &elements);
        assert!(relative_distance(&y, &expected) < 1e-14, "{d}");
        assert!((misfit / matrix.misfit(d, &elements) - 1.0).abs() < 1e-13, "{d}");
    }
    for is_weighted in [false, true] {
        check::<f64>(1, is_weighted);
        check::<c64>(1, is_weighted);
        check::<f64>(3, is_weighted);
    }
}

#[test]
fn the_size_of_an_inverse_is_that_of_the_singular_values() {
    fn check<T: Field>(d: usize) {
        let mut entries = gaussian::<T>(d * d, &mut Generator::seed_from_u64(7));
        let values = dense::svd(d, d, &entries).unwrap().values;
        let expected: f64 = values.iter().map(|value| value.powi(-2)).sum();
        assert!((inverse_size(d, &entries) / expected - 1.0).abs() < 1e-10, "{d}");
        entries.copy_within(..d, d);
        assert!(inverse_size(d, &entries).is_infinite(), "{d}");
        for seed in 0..50 {
            let sides = gaussian::<T>(2 * d, &mut Generator::seed_from_u64(seed));
            block::mul_adjoint([d, 1, d], &sides[..d], &sides[d..], &mut entries);
            assert!(inverse_size(d, &entries).is_infinite(), "rank one, {d} {seed}");
        }
    }
    for d in 2..=5 {
        check::<f64>(d);
        check::<c64>(d);
    }
}

#[test]
fn a_dense_decomposition_ignores_imaginary_parts_on_the_diagonal() {
    let matrix = [(2.0, 0.5), (9.0, 9.0), (9.0, 9.0), (0.0, 1.0), (2.0, -0.3), (9.0, 9.0)];
    let matrix = matrix.into_iter().chain([(0.0, 0.0), (1.0, 0.0), (2.0, 0.7)]);
    let matrix: Vec<c64> = matrix.map(|(re, im)| c64::new(re, im)).collect();
    let expected = [2.0 + 2f64.sqrt(), 2.0, 2.0 - 2f64.sqrt()];
    assert!(relative_distance(&dense::eigen(3, &matrix).unwrap().values, &expected) < 1e-14);
}

fn check_factors<T: Field>() {
    let mut rng = Generator::seed_from_u64(2);
    for (d, nodes, extra) in
        [(1, 2, 2), (1, 60, 30), (2, 40, 50), (3, 40, 20), (4, 9, 9), (6, 20, 9), (3, 90, 3000)]
    {
        let (matrix, whole) = random_matrix::<T>(nodes, extra, d, &mut rng);
        let top = dense::eigen(nodes * d, &whole).unwrap().values[0];
        let diagonal = |value: f64| -> Vec<T> {
            block::identities::<T>(d, nodes).iter().map(|&one| one * value).collect()
        };
        assert!(matrix.factorise(&diagonal(top * (1.0 - 1e-9))).is_none());
        assert!(matrix.factorise(&diagonal(top * (1.0 + 1e-9))).is_some());
        let factor = matrix.factorise(&diagonal(2.0 * top)).unwrap();
        for columns in [1, d, 5] {
            let right = gaussian::<T>(nodes * d * columns, &mut rng);
            let mut x = right.clone();
            factor.solve(columns, &mut x);
            let image: Vec<T> = product(&whole, columns, &x)
                .iter()
                .zip(&x)
                .map(|(&y, &x)| x * (2.0 * top) - y)
                .collect();
            assert!(relative_distance(&image, &right) < 1e-13, "{d} {nodes} {columns}");
        }
    }
}

#[test]
fn cholesky_succeeds_just_above_the_top_eigenvalue_and_solves() {
    check_factors::<f64>();
    check_factors::<c64>();
}

#[test]
fn a_laplacian_factor_is_exact_or_else_within_a_small_factor_in_every_mode() {
    let rng = &mut Generator::seed_from_u64(6);
    for (nodes, extra, spread) in
        [(2, 0, 1.0), (80, 0, 1e-6), (120, 300, 1.0), (120, 300, 1e-6), (90, 6000, 0.1)]
    {
        let ends = random_matrix::<f64>(nodes, extra, 1, rng).0.graph().ends().to_vec();
        let weights: Vec<f64> = ends.iter().map(|_| f64::powf(spread, rng.random())).collect();
        let mut laplacian = vec![0.0; nodes * nodes];
        for (ends, weight) in ends.iter().zip(&weights) {
            let [i, j] = ends.map(|end| end as usize);
            for (row, column, sign) in [(i, i, 1.0), (j, j, 1.0), (i, j, -1.0), (j, i, -1.0)] {
                laplacian[row * nodes + column] += sign * weight;
            }
        }
        let eigen = dense::eigen(nodes, &laplacian).unwrap();
        // `L = R·Rᵀ`, so `RᵀL⁺R` is the identity.
        let rank = nodes - 1;
        let root: Vec<f64> = (0..nodes * rank)
            .map(|k| eigen.vectors[k / rank * nodes + k % rank] * eigen.values[k % rank].sqrt())
            .collect();
        for route in [Route::ExactFactor, Route::ApproximateFactor] {
            let graph =
                Arc::new(Topology::new(nodes, ends.clone().into(), Tuning::on_route(route)));
            let matrix = BlockMatrix::new(
                graph,
                1,
                vec![1.0; ends.len()].into(),
                Some(weights.clone().into()),
                1.0,
            );
            let mut solved = root.clone();
            matrix.laplacian(0.0).unwrap().precondition(rank, &mut solved, 0.0);
            let ratios =
                dense::eigen(rank, &tall::inner_products(rank, &root, &solved)).unwrap().values;
            let most = if route == Route::ExactFactor || extra == 0 { 1.0 + 1e-4 } else { 3.0 };
            assert!(
                ratios[0] < most && ratios[rank - 1] > 1.0 / most,
                "{route:?} {nodes} {ratios:?}"
            );
        }
    }
}

struct Dense<T>(usize, Vec<T>);

impl<T: Field> Operator<T> for Dense<T> {
    fn size(&self) -> usize {
        self.0
    }

    fn apply(&mut self, _: Precision, columns: usize, x: &[T], y: &mut [T]) -> f64 {
        y.copy_from_slice(&product(&self.1, columns, x));
        0.0
    }
}

fn check_eigenspace<T: Field>(values: &[f64], count: usize, rng: &mut Generator) {
    let size = values.len();
    let basis = dense::svd(size, size, &gaussian::<T>(size * size, rng)).unwrap().left;
    let scaled: Vec<T> =
        basis.iter().enumerate().map(|(k, &entry)| entry * values[k % size]).collect();
    let mut matrix = Dense(size, scaled.clone());
    block::mul_adjoint([size; 3], &scaled, &basis, &mut matrix.1);
    let found = Eigensolver::new(&matrix, count, None, &Tuning::default())
        .run(&mut matrix, 1e-10, 10_000, &mut |_, _| ControlFlow::Continue(()))
        .unwrap();
    assert!(found.converged, "{values:?} {count}");
    for (found, expected) in found.values.iter().zip(values) {
        assert!((found - expected).abs() < 1e-10, "{values:?} {count}");
    }
    let mut coordinates = found.vectors.clone();
    block::adjoint_mul([size, size, count], &basis, &found.vectors, &mut coordinates);
    let inside = values.partition_point(|&value| value >= values[count - 1]);
    assert!(
        block::norm_squared(&coordinates[inside * count..]).sqrt() < 1e-8,
        "{values:?} {count}"
    );
    assert!((block::norm_squared(&coordinates) - count as f64).abs() < 1e-9);
}

#[test]
fn the_top_eigenspace_is_found_whatever_repeats_or_lies_below_zero() {
    let mut rng = Generator::seed_from_u64(3);
    for size in (2..40).chain([64, 65, 130]) {
        for count in 1..=size.min(5) {
            let mut values: Vec<f64> = (0..size).map(|_| rng.random_range(-9.0..3.0)).collect();
            match (size + count) % 4 {
                0 => values.iter_mut().for_each(|value| *value = value.round()),
                1 => values[..count].fill(4.0),
                2 => values[count..].fill(0.0),
                _ => {}
            }
            values.sort_by(|a, b| b.total_cmp(a));
            check_eigenspace::<f64>(&values, count, &mut rng);
            check_eigenspace::<c64>(&values, count, &mut rng);
        }
    }
}

/// A diagonal matrix whose products are no more precise than they must be.
struct Diagonal(Vec<f64>);

impl<T: Field> Operator<T> for Diagonal {
    fn size(&self) -> usize {
        self.0.len()
    }

    fn apply(&mut self, precision: Precision, columns: usize, x: &[T], y: &mut [T]) -> f64 {
        let entry = |row: usize| self.0[row] * (1.0 + precision.error() * (row as f64).sin());
        let spill = |k: usize| x[(k + 7 * columns) % x.len()] * (0.5 * precision.error());
        (0..x.len()).for_each(|k| y[k] = x[k] * entry(k / columns) + spill(k));
        precision.error()
    }
}

#[test]
fn no_shape_of_spectrum_misleads_the_polynomials() {
    fn check<T: Field>(name: &str, top: &[f64], others: &[f64]) {
        let bulk = (0..2000).map(|k| (f64::from(k) * 0.1).cos() * (f64::from(k) * 0.37).cos());
        let mut matrix = Diagonal(top.iter().chain(others).copied().chain(bulk).collect());
        // Each solver goes on from one tolerance to the next.
        let runs = [&[1e-6, 1e-11][..], &[1e-2, 1e-6, 1e-11]];
        for (unseen_gain, tolerances) in
            [1.0, 8.0].into_iter().flat_map(|gain| runs.map(|run| (gain, run)))
        {
            let mut solver = Eigensolver::<T>::new(&matrix, top.len(), None, &Tuning::default());
            solver.allow_last_step(unseen_gain);
            for &tolerance in tolerances {
                let go_on = &mut |_, _| ControlFlow::Continue(());
                let found = solver.run(&mut matrix, tolerance, 2000, go_on).unwrap();
                let overlaps = tall::inner_products(top.len(), &found.vectors, &found.vectors);
                assert!(relative_distance(&overlaps, &block::identities(top.len(), 1)) < 1e-12);
                // So loose a tolerance cannot tell the clusters apart.
                let outside = block::norm_squared(&found.vectors[top.len().pow(2)..]).sqrt();
                let is_near = outside < 3.0 * tolerance || tolerance == 1e-2;
                assert!(found.converged && is_near, "{name} {tolerance} {outside}");
            }
        }
    }
    for (name, top, others) in [
        ("one clear of the bulk", &[5.0][..], &[][..]),
        ("bipartite", &[5.0], &[-5.0]),
        ("bipartite blocks", &[5.0, 5.0, 5.0], &[-5.0, -5.0, -5.0]),
        ("larger below zero", &[2.0, 1.9], &[-40.0, -30.0]),
        ("far apart", &[900.0, 30.0, 1.5], &[]),
        ("two clusters", &[5.0, 5.0], &[4.99, 4.99]),
        ("at the edge", &[1.02, 1.01], &[]),
        ("a tie at the edge", &[1.01, 1.01], &[]),
    ] {
        check::<f64>(name, top, others);
        check::<c64>(name, top, others);
    }
}

#[test]
fn an_eigenvalue_just_below_the_wanted_ones_does_not_hold_them_up() {
    let top = [1.06, 1.05, 1.04, 1.03999, 1.0399];
    let bulk = (0..2000).map(|k| (f64::from(k) * 0.1).cos());
    let mut matrix = Diagonal(top.into_iter().chain(bulk).collect());
    let found = Eigensolver::<f64>::new(&matrix, 3, None, &Tuning::default())
        .run(&mut matrix, 1e-6, 20_000, &mut |_, _| ControlFlow::Continue(()))
        .unwrap();
    assert!(found.converged && block::norm_squared(&found.vectors[9..]).sqrt() < 3e-6);
    // A polynomial that had to tell the third from the fourth would have a degree of 3,000.
    assert!(found.iterations < 400, "{}", found.iterations);
}
