use groupsynch::baselines::RandomStart;
use groupsynch::linalg::{block, dense, vector};
use groupsynch::models::{Model, Noise};
use groupsynch::prelude::*;
use groupsynch::{AnyGroup, Check, Field};

use crate::support::*;

#[test]
fn a_twisted_minimum_is_not_certified() {
    fn check<T: Field>(group: AnyGroup<T>) {
        for nodes in [7, 50, 3000] {
            let (data, twisted) = twisted_cycle(&group, nodes);
            let certificate = certify(&data, &twisted).unwrap();
            assert!(
                !certificate.certified && certificate.lower_bound < 1e-20,
                "{group:?} {certificate:?}"
            );
        }
    }
    for_groups!("u1 so2 o2 so3", check);
}

#[test]
fn signs_are_certified_only_at_the_brute_force_optimum() {
    let mut certified = 0;
    for seed in 0..150 {
        let (nodes, sigma) = (4 + seed as usize % 11, [0.3, 1.0, 2.0][seed as usize % 3]);
        let data = Model::paper(real("o1"), nodes, 0.7, sigma).sample(seed).unwrap().measurements;
        let optimum = brute_force(&data);
        let estimators: [&dyn Estimator<_>; 4] =
            [&Mle::new(), &Sdp::new(), &Spectral::new(), &RandomStart::new(seed)];
        for estimate in estimators.map(|estimator| estimator.estimate(&data).unwrap()) {
            for certificate in
                estimate
                    .certificate
                    .into_iter()
                    .chain([certify(&data, &estimate.assignment).unwrap()])
            {
                assert!(
                    certificate.lower_bound <= optimum * (1.0 + 1e-14),
                    "{seed} {certificate:?}"
                );
                assert!(
                    !certificate.certified || estimate.cost <= optimum + 1e-9,
                    "{seed} {estimate:?}"
                );
                certified += usize::from(certificate.certified);
            }
        }
    }
    assert!(certified > 200, "{certified}");
}

#[test]
fn a_perturbed_optimum_is_within_its_stated_slack_by_either_kind_of_check() {
    fn check<T: Field>(group: AnyGroup<T>) {
        for (edges, kind) in
            [(lattice(&[20, 20]), Check::Cholesky), (clique(0..200), Check::Iterative)]
        {
            let data = on_edges(&group, &edges, Noise::on_group(0.1), 1).measurements;
            let optimum = Mle::new().estimate(&data).unwrap();
            let exact = certify(&data, &optimum.assignment).unwrap();
            assert!(exact.certified && exact.check == kind, "{group:?} {exact:?}");
            // The stated slack: η = 1e-13 times the trace of the degrees.
            assert!(
                (exact.slack / (2e-13 * (edges.len() * group.dim()) as f64) - 1.0).abs() < 1e-6
            );
            for size in [1e-9, 1e-7, 1e-6, 1e-5, 1e-3, 1e-1] {
                let mut blocks = optimum.assignment.blocks().to_vec();
                vector::fill_random(7, &mut blocks);
                vector::combine(1.0, optimum.assignment.blocks(), size, &mut blocks);
                let moved = Assignment::rounded(group.clone(), blocks).unwrap();
                let (excess, certificate) =
                    (data.cost(&moved).unwrap() - optimum.cost, certify(&data, &moved).unwrap());
                assert!(excess <= certificate.slack, "{group:?} {size} {excess} {certificate:?}");
                assert!(size < 1e-5 || !certificate.certified);
                // The bound is of some use, too.
                assert!(
                    kind == Check::Cholesky || certificate.slack < 30.0 * excess.max(exact.slack),
                    "{group:?} {size} {excess} {certificate:?}"
                );
            }
        }
    }
    for_groups!("u1 so2 so3 su2", check);
}

/// The least eigenvalue of `D^-½·(Λ − X)·D^-½`, with `D` the degrees.
fn least_eigenvalue<T: Field>(
    data: &Measurements<AnyGroup<T>>,
    z: &Assignment<AnyGroup<T>>,
) -> f64 {
    let (d, size, mut matrix) = (z.group().dim(), z.len() * z.group().dim(), dense_matrix(data));
    let (mut image, mut own) = (z.blocks().to_vec(), vec![T::ZERO; d * d]);
    block::mul([size, size, d], &matrix, z.blocks(), &mut image);
    for node in 0..z.len() {
        block::mul_adjoint([d; 3], block::at(&image, d * d, node), z.block(node), &mut own);
        for (r, c) in (0..d * d).map(|k| (k / d, k % d)) {
            matrix[(node * d + r) * size + node * d + c] -=
                (own[r * d + c] + own[c * d + r].conjugate()) * 0.5;
        }
    }
    let mut degrees = vec![0.0f64; z.len()];
    data.edges().as_flattened().iter().for_each(|&node| degrees[node as usize] += 1.0);
    for (k, entry) in matrix.iter_mut().enumerate() {
        *entry = *entry / (degrees[k / size / d] * degrees[k % size / d]).sqrt();
    }
    -dense::eigen(size, &matrix).unwrap().values[0]
}

#[test]
fn the_iterative_verdict_is_that_of_a_dense_eigendecomposition_near_the_threshold() {
    fn check<T: Field>(group: AnyGroup<T>, nodes: usize, sigmas: [f64; 2]) {
        let mut verdicts = [0; 2];
        for seed in 0..12 {
            let sigma = sigmas[0] + (sigmas[1] - sigmas[0]) * seed as f64 / 11.0;
            let data = Model::paper(group.clone(), nodes, 20.0 / nodes as f64, sigma)
                .sample(seed)
                .unwrap()
                .measurements;
            let local = Mle::new().without_certificate().estimate(&data).unwrap();
            let (certificate, least) = (
                certify(&data, &local.assignment).unwrap(),
                least_eigenvalue(&data, &local.assignment),
            );
            assert_eq!(certificate.certified, least > -1e-11, "{least}");
            // The best bound of this kind is the cost less |λ|·tr D.
            let tightest = -least * (2 * data.edges().len() * group.dim()) as f64;
            assert!(
                certificate.certified || (tightest..4.0 * tightest).contains(&certificate.slack),
                "{tightest} {certificate:?}"
            );
            verdicts[usize::from(certificate.certified)] +=
                usize::from(certificate.check == Check::Iterative);
        }
        assert!(verdicts[0] >= 2 && verdicts[1] >= 2, "{verdicts:?}");
    }
    for_groups!("u1", check, 400, [1.0, 2.3]);
    for_groups!("o2", check, 330, [0.6, 1.5]);
}

#[test]
fn a_tree_is_certified_edge_by_edge_where_the_relaxation_is_loose() {
    fn check<T: Field>(group: AnyGroup<T>) {
        let data = on_edges(&group, &path(0..30), Noise::gaussian(1.0), 1).measurements;
        let certificate = Mle::new().estimate(&data).unwrap().certificate.unwrap();
        assert!(
            certificate.certified && certificate.check == Check::EdgeByEdge,
            "{group:?} {certificate:?}"
        );
    }
    for_groups!("z8 s4 so3", check);
}
