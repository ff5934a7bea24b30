//! With noise, each group reaches the error that theory predicts.

use groupsynch::groups::{Cyclic, Permutation, Rotation, Sign, SpecialUnitary2, Unitary};
use groupsynch::linalg::{block, dense};
use groupsynch::models::{Instance, Model};
use groupsynch::prelude::*;
use groupsynch::{AnyGroup, Field, Method};

fn instances<G: CompactGroup>(model: Model<G>, trials: u64) -> impl Iterator<Item = Instance<G>> {
    (0..trials).map(move |seed| model.sample(seed).unwrap())
}

/// The minimax risk is `constant·σ²/(np)`, with second-order terms in `1/(np)` and `σ²/(np)`.
fn assert_reaches_risk<T: Field>(group: AnyGroup<T>, freedom: f64, constant: f64) {
    let (n, p, sigma, trials) = (200.0, 0.5, 0.7, 10);
    let (s, d) = (sigma * sigma / (n * p), group.dim() as f64);
    let tolerance = 0.03 + 4.0 * (2.0 / (n * trials as f64 * freedom)).sqrt();
    let plain = 1.0 + 3.0 * (1.0 - p) / (n * p) + 1.3 * d * s;
    let refined = 1.0 + 2.0 * (1.0 - p) / (n * p) + 0.5 * d * s;
    use Method::*;
    for (method, expected) in
        [(SpectralPlain, plain), (Spectral, plain), (Gpm, refined), (Mle, refined)]
    {
        let loss = |Instance { measurements, truth, .. }| {
            method.estimator().estimate(&measurements).unwrap().assignment.loss(&truth).unwrap()
        };
        let model = Model::paper(group.clone(), n as usize, p, sigma);
        let ratio =
            instances(model, trials).map(loss).sum::<f64>() / trials as f64 / (constant * s);
        println!("{group:?}, {method}: {ratio:.3} times the risk, against {expected:.3}");
        assert!((ratio - expected).abs() <= tolerance);
    }
}

#[test]
fn continuous_groups_reach_the_minimax_risk() {
    assert_reaches_risk(AnyGroup::new(Rotation::new(3)), 3.0, 3.0);
    assert_reaches_risk(AnyGroup::new(Unitary::new(2)), 4.0, 2.0);
    assert_reaches_risk(AnyGroup::new(SpecialUnitary2), 3.0, 1.5);
}

fn wrong_nodes<G: CompactGroup>(found: &Assignment<G>, truth: &Assignment<G>) -> usize {
    let wrong =
        |&node: &usize| block::distance_squared(found.block(node), truth.block(node)) > 1e-9;
    (0..truth.len()).filter(wrong).count()
}

fn wrong_after_alignment<G: CompactGroup>(
    estimator: impl Estimator<G>,
    instance: &Instance<G>,
) -> usize {
    let estimate = estimator.estimate(&instance.measurements).unwrap();
    wrong_nodes(&estimate.assignment.aligned_to(&instance.truth).unwrap(), &instance.truth)
}

#[test]
fn the_share_of_wrong_signs_follows_the_normal_tail() {
    // √(np) = 15, and the tails are Φ(−3) and Φ(−2.5). The formula is a limit, which leaves out
    // that a node's neighbours are wrong too and that its degree varies.
    for (sigma, tail) in [(5.0, 0.001350), (6.0, 0.006210)] {
        let model = Model::paper(Sign, 450, 0.5, sigma);
        let wrong: usize = instances(model, 150)
            .map(|x| wrong_after_alignment(Mle::new().without_certificate(), &x))
            .sum();
        let ratio = wrong as f64 / (450.0 * 150.0) / tail;
        println!("σ = {sigma}: {ratio:.2} times the tail");
        assert!((0.75..1.5).contains(&ratio));
    }
}

/// Rounds the top eigenvectors of the measurements, found by plain subspace iteration, under
/// the unitary matrix that best aligns them with the truth.
fn rounded_with_true_alignment<G: CompactGroup>(instance: &Instance<G>) -> Assignment<G> {
    let Instance { measurements: data, truth, .. } = instance;
    let (d, rows) = (data.group().dim(), data.nodes() * data.group().dim());
    let (mut vectors, mut term) = (truth.blocks().to_vec(), vec![G::Scalar::ZERO; d * d]);
    for _ in 0..30 {
        let mut product = vec![G::Scalar::ZERO; rows * d];
        for (edge, &[i, j]) in data.edges().iter().enumerate() {
            let (i, j) = (i as usize, j as usize);
            block::mul([d; 3], data.block(edge), block::at(&vectors, d * d, j), &mut term);
            block::add_scaled(1.0, &term, block::at_mut(&mut product, d * d, i));
            block::adjoint_mul([d; 3], data.block(edge), block::at(&vectors, d * d, i), &mut term);
            block::add_scaled(1.0, &term, block::at_mut(&mut product, d * d, j));
        }
        vectors = dense::svd(rows, d, &product).unwrap().left;
    }
    block::adjoint_mul([d, rows, d], &vectors, truth.blocks(), &mut term);
    groupsynch::linalg::polar_factors(d, &mut term);
    let mut aligned = vectors.clone();
    block::mul([rows, d, d], &vectors, &term, &mut aligned);
    Assignment::rounded(data.group().clone(), aligned).unwrap()
}

fn assert_rounds_like_an_oracle<G: CompactGroup>(group: G) {
    let (mut own, mut oracle) = (0, 0);
    for instance in instances(Model::paper(group.clone(), 200, 0.5, 3.0), 30) {
        own += wrong_after_alignment(Spectral::new(), &instance);
        oracle += wrong_nodes(&rounded_with_true_alignment(&instance), &instance.truth);
    }
    println!("{}: {own} nodes wrong, against {oracle}", group.name());
    assert!(oracle > 0 && own as f64 <= 1.2 * oracle as f64);
}

#[test]
fn shifts_round_almost_as_well_as_with_the_true_alignment() {
    assert_rounds_like_an_oracle(Cyclic::new(8));
}

#[test]
fn permutations_round_almost_as_well_as_with_the_true_alignment() {
    assert_rounds_like_an_oracle(Permutation::new(5));
}
