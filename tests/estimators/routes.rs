//! Every route, and every way of tuning one, gives the same answer.

use groupsynch::models::{Graph, Model, Noise};
use groupsynch::prelude::*;
use groupsynch::{AnyGroup, Check, Field, Precision, Route, Tuning};
use rand::seq::SliceRandom;

use crate::support::*;

fn tunings() -> Vec<Tuning> {
    let routes = [Route::Products, Route::ExactFactor, Route::ApproximateFactor];
    let changes: [fn(&mut Tuning); 6] = [
        |tuning| tuning.patience = 2,
        |tuning| tuning.least_precision = Precision::Double,
        |tuning| tuning.polynomial_degree = 1,
        |tuning| tuning.shift_step = 1.0,
        // The exact scalar factor under a matrix that gets none.
        |tuning| {
            (tuning.exact_work, tuning.proof_work, tuning.exact_work_per_item) = (0.0, 0.0, 150.0)
        },
        |tuning| {
            (tuning.route, tuning.sampled_edges_per_node) = (Some(Route::ApproximateFactor), 2.0)
        },
    ];
    let changed = changes.map(|change| {
        let mut tuning = Tuning::default();
        change(&mut tuning);
        tuning
    });
    routes.map(Tuning::on_route).into_iter().chain(changed).collect()
}

fn graphs() -> [Edges; 4] {
    let rng = &mut generator(1);
    let with_tail = [expander(0..70, 6, rng), path(69..85)].concat();
    [expander(0..90, 9, rng), lattice(&[9, 10]), ring_of_clusters(3, 30, 5, rng), with_tail]
}

#[test]
fn every_route_gives_the_eigenvectors_of_a_dense_decomposition() {
    fn check<T: Field>(group: AnyGroup<T>) {
        for edges in graphs() {
            let data = on_edges(&group, &edges, Noise::gaussian(0.03), 1).measurements;
            let expected = DenseSpectral::new(&data, &dense_normaliser(&data)).assignment;
            for tuning in tunings() {
                let estimate = Spectral::new().estimate(&data.with_tuning(tuning)).unwrap();
                let loss = estimate.assignment.loss(&expected).unwrap();
                assert!(estimate.converged() && loss < 1e-10, "{loss} {tuning:?} {estimate:?}");
            }
        }
    }
    for_groups!("u1 o2 o3 u2", check);
}

#[test]
fn every_route_reaches_the_optimum_that_a_factorisation_proves() {
    fn check<T: Field>(group: AnyGroup<T>) {
        for edges in graphs() {
            let data = on_edges(&group, &edges, Noise::gaussian(0.1), 2).measurements;
            let exact = data.with_tuning(Tuning::on_route(Route::ExactFactor));
            for tuning in tunings() {
                let estimators: [&dyn Estimator<_>; 2] = [&Mle::new(), &Sdp::new()];
                for estimator in estimators {
                    let estimate = estimator.estimate(&data.with_tuning(tuning)).unwrap();
                    let proof = certify(&exact, &estimate.assignment).unwrap();
                    assert!(
                        proof.certified && proof.check == Check::Cholesky,
                        "{tuning:?} {estimate:?}"
                    );
                    assert!(
                        estimate.converged() && estimate.certified() == Some(true),
                        "{tuning:?} {estimate:?}"
                    );
                }
            }
        }
    }
    for_groups!("u1 so3 su2 so4", check);
}

#[test]
fn no_route_certifies_a_local_minimum_or_bounds_the_cost_above_the_optimum() {
    fn check<T: Field>(group: AnyGroup<T>) {
        let (data, twisted) = twisted_cycle(&group, 120);
        for tuning in tunings() {
            let data = data.with_tuning(tuning);
            let certificate = certify(&data, &twisted).unwrap();
            assert!(
                !certificate.certified && certificate.lower_bound < 1e-20,
                "{tuning:?} {certificate:?}"
            );
            let estimate = Mle::new().estimate_with(&data, Run::new().start_at(&twisted)).unwrap();
            assert!(estimate.cost < 1e-12, "{tuning:?} {estimate:?}");
        }
    }
    for_groups!("u1 so3", check);
}

#[test]
fn the_route_follows_the_graph_and_not_its_numbering() {
    let rng = &mut generator(2);
    let sequence = (0..1500).flat_map(|i| (i + 1..1500.min(i + 13)).map(move |j| [i, j])).collect();
    for (edges, check) in
        [(sequence, Check::Cholesky), (expander(0..1500, 12, rng), Check::Iterative)]
    {
        let mut numbers: Vec<u32> = (0..1500).collect();
        for _ in 0..3 {
            let renumbered =
                edges.iter().map(|ends| ends.map(|end| numbers[end as usize])).collect();
            let data = on_edges(&real("so3"), &renumbered, Noise::gaussian(0.05), 1).measurements;
            // An exact factor reached by way of products would show in the count.
            assert!(Spectral::new().estimate(&data).unwrap().iterations < 30);
            assert_eq!(Mle::new().estimate(&data).unwrap().certificate.unwrap().check, check);
            numbers.shuffle(rng);
        }
    }
}

#[test]
fn graphs_that_are_neither_thin_nor_well_connected_take_few_iterations() {
    let rng = &mut generator(3);
    let with_chain = [expander(0..2000, 7, rng), path(1999..4000)].concat();
    let dense_clusters = ring_of_clusters(2, 1200, 40, rng);
    for edges in
        [ring_of_clusters(4, 1000, 7, rng), with_chain, lattice(&[16, 16, 16]), dense_clusters]
    {
        let data = on_edges(&real("so3"), &edges, Noise::gaussian(0.05), 1).measurements;
        let solve = |threads| {
            on_threads(threads, || {
                Mle::new().estimate(&data.with_tuning(Tuning::default())).unwrap()
            })
        };
        let estimate = solve(1);
        assert!(estimate.certified() == Some(true) && estimate.iterations <= 5, "{estimate:?}");
        assert!(estimate.assignment.blocks() == solve(3).assignment.blocks());
        let spectral = Spectral::new().estimate(&data).unwrap();
        assert!(spectral.converged() && spectral.iterations < 100, "{spectral:?}");
    }
}

#[test]
fn an_approximate_factor_that_does_not_help_gives_way_to_an_exact_one() {
    // Along the chain the blocks are far from unitary.
    let edges = [expander(0..1500, 5, &mut generator(4)), path(1499..3000)].concat();
    let data = on_edges(&real("o2"), &edges, Noise::gaussian(0.5), 1).measurements;
    let exact =
        Spectral::new().estimate(&data.with_tuning(Tuning::on_route(Route::ExactFactor))).unwrap();
    let estimate = Spectral::new().estimate(&data).unwrap();
    assert!(
        estimate.iterations < 1000 && estimate.status == exact.status,
        "{estimate:?} {exact:?}"
    );
    assert!((estimate.cost / exact.cost - 1.0).abs() < 1e-6);
}

#[test]
fn an_approximate_factor_that_does_worse_than_none_gives_way_to_products() {
    // Under this noise no gauge fits, and the leaves' blocks of D are far from even.
    let graph = Graph::erdos_renyi(5000, 4.0 / 5000.0);
    let model = Model::new(real("so3"), graph, Noise::gaussian(0.6));
    let data = model.sample(1).unwrap().measurements;
    let by_products = data.with_tuning(Tuning::on_route(Route::Products));
    let [estimate, expected] =
        [&data, &by_products].map(|data| Spectral::new().estimate(data).unwrap());
    assert!(estimate.converged() && estimate.iterations < 250, "{estimate:?}");
    assert!((estimate.cost / expected.cost - 1.0).abs() < 1e-6);
}

/// A wrong polynomial would change no result, only the number of products.
#[test]
fn polynomials_gain_as_much_in_single_precision_as_in_double() {
    fn check<T: Field>(group: AnyGroup<T>) {
        let noise = Noise::gaussian(1.2 / (group.dim() as f64).sqrt());
        let edges = expander(0..600, 5, &mut generator(5));
        let data = on_edges(&group, &edges, noise, 1).measurements;
        for spectral in [Spectral::new(), Spectral::plain()] {
            let [single, double] = [Precision::Single, Precision::Double].map(|precision| {
                let mut tuning = Tuning::on_route(Route::Products);
                tuning.least_precision = precision;
                spectral.estimate(&data.with_tuning(tuning)).unwrap()
            });
            assert!(single.converged() && double.converged());
            assert!(4 * single.iterations <= 5 * double.iterations, "{single:?} {double:?}");
        }
    }
    for_groups!("z2 u1 o2 u2 so3 u3 o4 o5 o7 o10", check);
}
