use std::ops::ControlFlow;
use std::sync::Mutex;

use groupsynch::baselines::RandomStart;
use groupsynch::linalg::block;
use groupsynch::models::{Model, Noise};
use groupsynch::prelude::*;
use groupsynch::{AnyGroup, Error, Field, Status, Step};

use crate::support::*;

#[test]
fn gpm_ends_where_the_dense_power_iteration_does() {
    fn check<T: Field>(group: AnyGroup<T>) {
        let instance = Model::paper(group.clone(), 60, 0.5, 0.7).sample(1).unwrap();
        let (data, d) = (&instance.measurements, group.dim());
        let (matrix, mut expected) = (dense_matrix(data), instance.truth.clone());
        for _ in 0..60 {
            let mut image = expected.blocks().to_vec();
            block::mul([60 * d, 60 * d, d], &matrix, expected.blocks(), &mut image);
            expected = Assignment::rounded(group.clone(), image).unwrap();
        }
        let estimators: [&dyn Estimator<_>; 2] = [&Gpm::new(), &Mle::new()];
        for estimate in estimators.map(|estimator| estimator.estimate(data).unwrap()) {
            assert!(
                estimate.converged() && estimate.assignment.loss(&expected).unwrap() < 1e-14,
                "{estimate:?}"
            );
        }
    }
    for_groups!("u1 o3 so2 so4 u2 su2 z2 s3 so3xz2", check);
}

#[test]
fn gpm_settles_on_a_bipartite_graph_from_a_random_start() {
    let edges = (0..20).flat_map(|i| (20..50).map(move |j| [i, j])).collect();
    let instance = on_edges(&real("o3"), &edges, Noise::gaussian(0.0), 1);
    let estimate =
        Gpm::new().start_with(RandomStart::new(1)).estimate(&instance.measurements).unwrap();
    assert!(
        estimate.converged() && estimate.assignment.loss(&instance.truth).unwrap() < 1e-14,
        "{estimate:?}"
    );
}

#[test]
fn gpm_does_not_mistake_crawling_for_convergence() {
    let data = on_edges(&real("so3"), &cycle(2000), Noise::on_group(0.05), 1).measurements;
    let estimate =
        Gpm::new().max_iterations(200).start_with(RandomStart::new(1)).estimate(&data).unwrap();
    assert_eq!((estimate.status, estimate.iterations), (Status::IterationLimit, 200));
}

#[test]
fn the_trace_holds_the_cost_of_each_iterate() {
    let data = Model::paper(real("so2"), 50, 0.5, 0.5).sample(2).unwrap().measurements;
    let start = RandomStart::new(3).estimate(&data).unwrap().assignment;
    let trace = Mutex::new(Vec::new());
    let record = |step: &Step| {
        trace.lock().unwrap().push(step.cost.unwrap());
        ControlFlow::Continue(())
    };
    let estimate =
        Gpm::new().estimate_with(&data, Run::new().start_at(&start).observed_by(&record)).unwrap();
    let trace = trace.into_inner().unwrap();
    assert_eq!(trace.len(), estimate.iterations);
    for steps in [1, 4, trace.len()] {
        let stopped = Gpm::new()
            .max_iterations(steps)
            .estimate_with(&data, Run::new().start_at(&start))
            .unwrap();
        assert!((trace[steps - 1] / stopped.cost - 1.0).abs() < 1e-5, "{steps} {trace:?}");
    }
}

#[test]
fn every_estimator_can_be_cancelled() {
    let data = Model::paper(real("so3"), 50, 0.5, 0.5).sample(2).unwrap().measurements;
    let stop = |_: &Step| ControlFlow::Break(());
    let estimators: [&dyn Estimator<_>; 4] =
        [&Spectral::new(), &Gpm::new(), &Mle::new(), &Sdp::new()];
    for estimator in estimators {
        assert_eq!(
            estimator.estimate_with(&data, Run::new().observed_by(&stop)).unwrap_err(),
            Error::Cancelled
        );
    }
}
