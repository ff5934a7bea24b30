//! The building blocks, against dense matrices and the built-in estimator.

use std::assert_matches;
use std::f64::consts::TAU;

use groupsynch::baselines::RandomStart;
use groupsynch::groups::{
    Cyclic, Orthogonal, Permutation, Phase, Product, Rotation, Sign, Unitary,
};
use groupsynch::linalg::{block, dense};
use groupsynch::models::{Graph, GraphKind, Instance, Model, Noise};
use groupsynch::prelude::*;
use groupsynch::spectral::bounds::{Hermitian, first_order_approximation};
use groupsynch::{Error, Field, Precision, Status, spectral};

fn papers_estimator<G: CompactGroup>(data: &Measurements<G>) -> Result<Assignment<G>, Error> {
    let top = Spectral::plain().eigenspace(data, data.group().dim())?;
    spectral::round(data.group(), &top.vectors)
}

fn assert_same_loss<G: CompactGroup>(group: G, noise_level: f64) {
    for seed in 0..4 {
        let Instance { measurements: data, truth, .. } =
            Model::paper(group.clone(), 120, 0.3, noise_level).sample(seed).unwrap();
        let ours = Spectral::plain().estimate(&data).unwrap().assignment.loss(&truth).unwrap();
        let theirs = papers_estimator(&data).unwrap().loss(&truth).unwrap();
        assert!(ours > 1e-4 && (theirs / ours - 1.0).abs() < 1e-5, "{data:?} {ours} {theirs}");
    }
}

#[test]
fn the_papers_estimator_from_the_blocks_has_the_built_in_loss() {
    assert_same_loss(Phase, 1.0);
    assert_same_loss(Orthogonal::new(3), 1.0);
    assert_same_loss(Rotation::new(3), 1.0);
    assert_same_loss(Cyclic::new(8), 2.0);
    assert_same_loss(Permutation::new(4), 2.2);
}

/// Uneven weights, some of them zero, with a self-loop and a repeated edge.
fn untidy<G: CompactGroup>(group: G, graph: Graph, seed: u64) -> Instance<G> {
    let mut edges = graph.sample(seed).unwrap().to_vec();
    edges.extend([[1, 1], [edges[0][1], edges[0][0]]]);
    let weights: Vec<f64> = (0..edges.len()).map(|edge| (edge * 7 % 23) as f64).collect();
    let graph = Graph::from_edges(graph.nodes(), edges);
    let model = Model::new(group, graph, Noise::gaussian(0.3));
    let mut instance = model.sample(seed).unwrap();
    instance.measurements = instance.measurements.with_weights(weights).unwrap();
    instance
}

fn product<T: Field>(shape: [usize; 3], a: &[T], b: &[T]) -> Vec<T> {
    let mut out = vec![T::ZERO; shape[0] * shape[2]];
    block::mul(shape, a, b, &mut out);
    out
}

/// `X`, or `D^-½·X·D^-½`, from the definitions.
fn dense_matrix<G: CompactGroup>(data: &Measurements<G>, normalised: bool) -> Vec<G::Scalar> {
    let (d, size) = (data.group().dim(), data.nodes() * data.group().dim());
    let power = |matrix: &[G::Scalar], exponent: f64| {
        let dense::Eigen { values, vectors } = dense::eigen(d, matrix).unwrap();
        let raised = |k: usize| if values[k] > 0.0 { values[k].powf(exponent) } else { 0.0 };
        let scaled: Vec<_> = (0..d * d).map(|k| vectors[k] * raised(k % d)).collect();
        let mut out = scaled.clone();
        block::mul_adjoint([d; 3], &scaled, &vectors, &mut out);
        out
    };
    let mut matrix = vec![G::Scalar::ZERO; size * size];
    let mut degrees = vec![G::Scalar::ZERO; size * d];
    for (edge, [i, j], weight) in data.active_edges() {
        let mut adjoint = data.block(edge).to_vec();
        block::adjoint(d, data.block(edge), &mut adjoint);
        for (i, j, x, x_adjoint) in
            [(i, j, data.block(edge), &adjoint[..]), (j, i, &adjoint, data.block(edge))]
        {
            let corner = (i as usize * size + j as usize) * d;
            (0..d * d).for_each(|k| matrix[corner + k / d * size + k % d] += x[k] * weight);
            let absolute = power(&product([d; 3], x, x_adjoint), 0.5);
            block::add_scaled(weight, &absolute, block::at_mut(&mut degrees, d * d, i as usize));
        }
    }
    if !normalised {
        return matrix;
    }
    let mut scaling = vec![G::Scalar::ZERO; size * size];
    for (node, degree) in degrees.chunks(d * d).enumerate() {
        let root = power(degree, -0.5);
        (0..d * d).for_each(|k| scaling[(node * d + k / d) * size + node * d + k % d] = root[k]);
    }
    product([size; 3], &product([size; 3], &scaling, &matrix), &scaling)
}

fn assert_dense_eigenpairs<G: CompactGroup>(group: G) {
    let d = group.dim();
    let graphs = [
        Graph::erdos_renyi(50, 0.4),
        Graph::erdos_renyi(50, 0.04),
        Graph::cycle(50),
        Graph::grid(49),
        Graph::new(GraphKind::PowerLaw, 50, 0.1),
        Graph::complete(4),
    ];
    for (seed, graph) in (0..).zip(graphs) {
        let data = untidy(group.clone(), graph, seed).measurements;
        let size = data.nodes() * d;
        for (search, normalised) in [(Spectral::plain(), false), (Spectral::new(), true)] {
            let matrix = dense_matrix(&data, normalised);
            let exact = dense::eigen(size, &matrix).unwrap().values;
            for count in [1, d, d + 2, size] {
                let top = search.tolerance(1e-10).eigenspace(&data, count).unwrap();
                let case = format!("{data:?}, normalised {normalised}, {count} vectors");
                assert!(top.converged(), "{case}");
                let image = product([size, size, count], &matrix, &top.vectors);
                let residual = (0..image.len())
                    .map(|k| (image[k] - top.vectors[k] * top.values[k % count]).modulus());
                assert!(residual.fold(0.0, f64::max) < 1e-8 * exact[0], "{case}");
                assert!(
                    block::distance_squared(&top.values, &exact).sqrt() < 1e-9 * exact[0],
                    "{case}"
                );
                let mut overlaps = vec![G::Scalar::ZERO; count * count];
                block::adjoint_mul([count, size, count], &top.vectors, &top.vectors, &mut overlaps);
                assert!(
                    block::distance_squared(&overlaps, &block::identities(count, 1)) < 1e-18,
                    "{case}"
                );
            }
        }
    }
}

#[test]
fn eigenpairs_are_those_of_the_dense_matrix_on_any_graph() {
    assert_dense_eigenpairs(Phase);
    assert_dense_eigenpairs(Rotation::new(2));
    assert_dense_eigenpairs(Orthogonal::new(3));
    assert_dense_eigenpairs(Product::new(Sign, Phase));
}

#[test]
fn products_and_entries_are_those_of_the_dense_matrix() {
    for graph in [Graph::erdos_renyi(40, 0.5), Graph::erdos_renyi(40, 0.04)] {
        let data = untidy(Unitary::new(2), graph, 3).measurements;
        let (matrix, x) = (dense_matrix(&data, false), spectral::operator(&data).unwrap());
        let mut summed = vec![c64::ZERO; matrix.len()];
        x.entries().for_each(|(row, column, value)| summed[row * 80 + column] += value);
        assert!(block::distance_squared(&summed, &matrix) < 1e-24 * block::norm_squared(&matrix));
        for columns in [1, 2, 7] {
            let vectors: Vec<c64> = (0..80 * columns).map(|k| c64::cis((k * k) as f64)).collect();
            let exact = product([80, 80, columns], &matrix, &vectors);
            for (precision, error) in [(Precision::Double, 1e-14), (Precision::Single, 1e-6)] {
                let found = x.clone().with_precision(precision).multiply(&vectors).unwrap();
                assert!(
                    block::distance_squared(&found, &exact)
                        < error * error * block::norm_squared(&exact)
                );
            }
        }
        assert_matches!(x.multiply(&[c64::ONE; 81]), Err(Error::WrongSize { .. }));
    }
}

#[test]
fn bad_requests_are_refused_and_a_cut_search_says_so() {
    let data = Model::paper(Rotation::new(3), 60, 0.3, 1.0).sample(0).unwrap().measurements;
    for count in [0, 181, usize::MAX] {
        assert_matches!(
            Spectral::new().eigenspace(&data, count),
            Err(Error::InvalidParameter { .. })
        );
    }
    let cut = Spectral::new().max_iterations(2).eigenspace(&data, 3).unwrap();
    assert_eq!(cut.status, Status::IterationLimit);
    assert_matches!(spectral::round(data.group(), &[1.0; 10]), Err(Error::WrongSize { .. }));
    assert_matches!(spectral::round(data.group(), &[f64::NAN; 9]), Err(Error::NotInGroup { .. }));
    assert!(spectral::round(data.group(), &[]).unwrap().is_empty());
}

#[test]
fn rounding_finds_the_free_unitary_at_any_scale_where_projecting_does_not() {
    let group = Rotation::new(3);
    let truth = Model::paper(group, 50, 0.5, 0.0).sample(1).unwrap().truth;
    let mirror = [0.0, 0.6, 0.8, 1.0, 0.0, 0.0, 0.0, -0.8, 0.6];
    assert!(block::determinant(3, &mirror) < 0.0);
    for scale in [1e-200, 1.0, 1e200] {
        let stretched: Vec<f64> = (0..9).map(|k| mirror[k] * scale).collect();
        let vectors = product([150, 3, 3], truth.blocks(), &stretched);
        assert!(spectral::round(&group, &vectors).unwrap().loss(&truth).unwrap() < 1e-25);
        assert!(spectral::project(&group, &vectors).unwrap().loss(&truth).unwrap() > 0.1);
    }
}

#[test]
fn the_spectral_estimator_begins_at_its_start() {
    fn check<G: CompactGroup>(group: G) {
        let Instance { measurements: data, truth, .. } =
            Model::paper(group, 300, 0.1, 0.1).sample(2).unwrap();
        let random = RandomStart::new(1).estimate(&data).unwrap().assignment;
        for search in [Spectral::plain(), Spectral::new()] {
            let run = Run::new().start_at(&truth);
            let early =
                |run| search.max_iterations(1).estimate_with(&data, run).unwrap().assignment;
            let [cold, warm] =
                [Run::new().start_at(&random), run].map(|run| early(run).loss(&truth).unwrap());
            assert!(warm < 1e-3 && cold > 0.5, "{data:?}: {cold} {warm}");
            let [cold, warm] =
                [Run::new(), run].map(|run| search.estimate_with(&data, run).unwrap());
            assert!(warm.converged() && warm.assignment.loss(&cold.assignment).unwrap() < 1e-10);
        }
    }
    check(Phase);
    check(Rotation::new(3));
    check(Permutation::new(4));
}

#[test]
fn a_start_that_is_a_lower_eigenvector_is_left() {
    // On a ring of near neighbours that all agree, every Fourier mode is an exact eigenvector.
    for (nodes, reach) in [(200, 1), (60, 12), (3000, 40)] {
        let edges: Vec<_> =
            (0..nodes).flat_map(|i| (1..=reach).map(move |k| [i, (i + k) % nodes])).collect();
        let ones = vec![c64::ONE; edges.len()];
        let data = Measurements::new(Phase, nodes as usize, edges, ones).unwrap();
        let twist: Vec<_> =
            (0..nodes).map(|j| c64::cis(TAU * f64::from(j) / f64::from(nodes))).collect();
        let start = Assignment::from_elements(Phase, &twist);
        for search in [Spectral::plain(), Spectral::new()] {
            let estimate = search.estimate_with(&data, Run::new().start_at(&start)).unwrap();
            assert!(estimate.converged() && estimate.cost < 1e-9, "{nodes}: {estimate:?}");
        }
    }
}

#[test]
fn the_first_order_approximation_spans_that_of_the_two_matrices_and_lies_near_the_truth() {
    let Instance { measurements: data, truth, .. } =
        untidy(Orthogonal::new(2), Graph::erdos_renyi(60, 0.5), 4);
    let ours = spectral::first_order(&data, &truth).unwrap();
    let [y, y_star] = [&data, &data.noiseless(&truth).unwrap()].map(Hermitian::from_measurements);
    let general = first_order_approximation(&y, &y_star, 2).unwrap();
    let mut overlaps = [0.0; 4];
    block::adjoint_mul([2, 120, 2], &ours, &general, &mut overlaps);
    assert!((block::norm_squared(&overlaps) - 2.0).abs() < 1e-12);
    let nearest = spectral::project(data.group(), &ours).unwrap();
    assert!(block::distance_squared(nearest.blocks(), truth.blocks()) / 60.0 < 0.02);
}

#[test]
fn the_lemmas_terms_follow_their_formulas_under_weights() {
    let Instance { measurements: data, truth, .. } = untidy(Phase, Graph::complete(80), 5);
    let report = spectral::bound(&data, &truth).unwrap();
    let [y, y_star] =
        [&data, &data.noiseless(&truth).unwrap()].map(|data| dense_matrix(data, false));
    let mu = dense::eigen(80, &y_star).unwrap().values;
    let noise: Vec<c64> = y.iter().zip(&y_star).map(|(a, b)| a - b).collect();
    let epsilon = block::largest_part(&dense::eigen(80, &noise).unwrap().values);
    let (delta, m) = (mu[0] - mu[1], block::largest_part(&mu[1..]));
    let factor = 40.0 * 2f64.sqrt() / (9.0 * delta);
    let expected =
        [factor * (4.0 / delta + 2.0 / mu[0]) * epsilon * epsilon, factor * m * epsilon / mu[0]];
    let terms = report.lemma_terms.unwrap();
    assert!(block::distance_squared(&[terms.epsilon_squared, terms.m_epsilon], &expected) < 1e-22);
    assert_eq!(report.lemma.value(), Some(terms.epsilon_squared + terms.m_epsilon));
}
