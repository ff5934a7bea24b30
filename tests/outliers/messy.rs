//! Moderate outliers, heavy tails and uneven noise, judged against the truth.

use groupsynch::baselines::RejectOutliers;
use groupsynch::models::Graph;
use groupsynch::prelude::*;
use groupsynch::rand::{RngExt, SeedableRng};
use groupsynch::{AnyGroup, Field, Status};

use crate::rejection::{always, auto, least_squares};
use crate::scene::*;

/// Runs a function that is generic over the scalar on U(1) and on SO(3).
macro_rules! on_both {
    ($check:ident($($argument:expr),*)) => {[$check(u1(), $($argument),*), $check(so3(), $($argument),*)]};
}

/// The default's mean loss over the oracle's, and over the better of keeping and rejecting.
fn ratios<T: Field>(
    group: AnyGroup<T>,
    graph: &Graph,
    flaw: impl Fn([u32; 2], &mut Random) -> Flaw + Copy,
    trials: u64,
) -> [f64; 2] {
    let losses = |seed| {
        let Scene { truth, data, oracle } = Scene::new(&group, graph, flaw, seed);
        let estimates = [
            auto().estimate(&data),
            least_squares().estimate(&oracle),
            least_squares().estimate(&data),
            always().estimate(&data),
        ];
        estimates.map(|estimate| estimate.unwrap().assignment.loss(&truth).unwrap())
    };
    let all: Vec<_> = (0..trials).map(losses).collect();
    let [own, oracle, keep, reject] =
        std::array::from_fn(|k| all.iter().map(|row| row[k]).sum::<f64>());
    [own / oracle, own / keep.min(reject)]
}

fn redundant_graphs() -> [(&'static str, Graph); 3] {
    [
        ("degree 12", random_graph(200, 12)),
        ("degree 50", random_graph(200, 50)),
        ("overlap 8", sequence(300, 8)),
    ]
}

fn student(_: [u32; 2], rng: &mut Random) -> Flaw {
    Flaw::Noise((-rng.random::<f64>().ln()).sqrt().recip())
}

#[test]
fn moderate_outliers_cost_little_more_than_the_true_inliers_do() {
    for (rate, skipped) in [(0.1, 0), (0.3, 1)] {
        for (name, graph) in &redundant_graphs()[skipped..] {
            let found = on_both!(ratios(graph, moderate(rate), 20)).map(|ratios| ratios[0]);
            println!("{name}, {rate} outliers: {found:.2?} times the inliers' loss");
            assert!(found.iter().all(|&ratio| ratio <= 1.5));
        }
    }
}

#[test]
fn heavy_tails_cost_little_more_than_knowing_each_variance() {
    for (name, graph) in &redundant_graphs() {
        let found = on_both!(ratios(graph, student, 20)).map(|ratios| ratios[0]);
        println!("{name}, t₂: {found:.2?} times the oracle's loss");
        assert!(found.iter().all(|&ratio| ratio <= 2.5));
    }
}

#[test]
fn on_thin_and_small_graphs_the_default_is_near_the_better_choice() {
    let graphs = [
        ("grid", Graph::grid(400)),
        ("overlap 3", sequence(100, 3)),
        ("overlap 2", sequence(30, 2)),
        ("6 nodes", Graph::complete(6)),
        ("10 nodes", Graph::complete(10)),
    ];
    for (name, graph) in &graphs {
        for rate in [0.0, 0.1] {
            let found = on_both!(ratios(graph, moderate(rate), 30)).map(|ratios| ratios[1]);
            println!("{name}, {rate} outliers: {found:.2?} times the better choice's loss");
            assert!(found.iter().all(|&ratio| ratio <= 1.2));
        }
    }
}

#[test]
fn under_uneven_noise_the_default_is_near_the_better_choice() {
    type Noise = fn([u32; 2], &mut Random) -> Flaw;
    let noises: [(&str, Noise); 4] = [
        ("by edge", |_, rng| Flaw::Noise((0.7 * normal(rng)).exp())),
        ("two kinds", |_, rng| Flaw::Noise(if rng.random_bool(0.3) { 5.0 } else { 1.0 })),
        ("by region", |[i, _], _| Flaw::Noise(if i < 100 { 1.0 } else { 5.0 })),
        ("by node", |ends, _| {
            Flaw::Noise(if ends.iter().any(|end| end.wrapping_mul(2_654_435_761) < u32::MAX / 10) {
                5.0
            } else {
                1.0
            })
        }),
    ];
    // On a grid a few slow modes carry the loss, so its mean needs more trials.
    let graphs = redundant_graphs().map(|(name, graph)| (name, graph, 10));
    for (name, graph, trials) in graphs.into_iter().chain([("grid", Graph::grid(400), 50)]) {
        for (noise, flaw) in noises {
            let found = on_both!(ratios(&graph, flaw, trials)).map(|ratios| ratios[1]);
            println!("{name}, uneven {noise}: {found:.2?} times the better choice's loss");
            assert!(found.iter().all(|&ratio| ratio <= 1.2));
        }
    }
}

#[test]
fn the_scale_of_the_measurements_changes_no_finding() {
    fn check<T: Field>(group: AnyGroup<T>, graph: &Graph, seed: u64) {
        let scene = Scene::new(&group, graph, moderate(0.1), seed);
        let findings = [1.0, 0.01, 0.8, 100.0].map(|scale| {
            let found =
                RejectOutliers::auto(Mle::new()).estimate(&scene.amplified(|_| scale)).unwrap();
            (found.rejected, found.unsupported, found.status)
        });
        assert!(findings.iter().all(|finding| *finding == findings[0]), "{seed}: {findings:?}");
        assert!(!findings[0].0.is_empty());
    }
    for graph in [random_graph(100, 12), Graph::grid(100), sequence(60, 4), Graph::complete(12)] {
        (0..5).for_each(|seed| _ = on_both!(check(&graph, seed)));
    }
}

#[test]
fn uneven_amplitudes_raise_no_alarm() {
    fn check<T: Field>(group: AnyGroup<T>, graph: &Graph, seed: u64) {
        let scene = Scene::new(&group, graph, moderate(0.0), seed);
        let rng = &mut Random::seed_from_u64(seed);
        let amplitudes: Vec<f64> = scene.data.edges().iter().map(|_| normal(rng).exp()).collect();
        let found = auto().estimate(&scene.amplified(|edge| amplitudes[edge])).unwrap();
        assert!(found.rejected.is_empty() && found.unsupported.is_empty() && found.converged());
    }
    for graph in [random_graph(100, 12), Graph::grid(100), Graph::complete(12)] {
        (0..10).for_each(|seed| _ = on_both!(check(&graph, seed)));
    }
}

#[test]
fn one_loud_wrong_measurement_is_rejected() {
    fn check<T: Field>(group: AnyGroup<T>, loudness: f64) {
        let flaw = |ends, _: &mut Random| {
            if ends == [0, 4] { Flaw::Outlier(100.0) } else { Flaw::Noise(0.5) }
        };
        let scene = Scene::new(&group, &sequence(7, 6), flaw, 0);
        let found = auto()
            .estimate(&scene.amplified(|edge| if edge == 3 { loudness } else { 1.0 }))
            .unwrap();
        assert_eq!((found.rejected, found.status), (vec![3], Status::Converged), "{loudness}");
    }
    [1.0, 10.0, 1e3, 1e6].into_iter().for_each(|loudness| _ = on_both!(check(loudness)));
}

#[test]
fn a_node_that_heard_only_noise_is_unsupported_however_faint() {
    fn check<T: Field>(group: AnyGroup<T>, dead: u32, amplitude: f64) {
        let flaw = |ends: [u32; 2], rng: &mut Random| match ends.contains(&dead) {
            true => Flaw::Outlier(rng.random_range(0.0..180.0)),
            false => Flaw::Noise(2.0),
        };
        let scene = Scene::new(&group, &Graph::complete(24), flaw, dead.into());
        let size =
            |edge: usize| if scene.data.edges()[edge].contains(&dead) { amplitude } else { 1.0 };
        let found = auto().estimate(&scene.amplified(size)).unwrap();
        assert_eq!(found.unsupported, [dead as usize], "{group:?} at {amplitude}");
    }
    for (dead, amplitude) in [(0, 1.0), (7, 1.0), (0, 0.01), (23, 0.1)] {
        check(u1(), dead, amplitude);
    }
    check(so3(), 5, 1.0);
}

#[test]
fn a_node_whose_edges_split_evenly_is_unsupported() {
    // The last node has four edges, of which two agree on a place 30° away.
    let mut edges = sequence(20, 6).sample(0).unwrap().to_vec();
    edges.extend([2, 6, 11, 15].map(|node| [node, 20]));
    let scene =
        Scene::new(&u1(), &Graph::from_edges(21, edges.clone()), |_, _| Flaw::Noise(0.5), 0);
    let mut blocks = scene.data.blocks().to_vec();
    blocks.iter_mut().rev().take(2).for_each(|ratio| *ratio *= c64::cis(0.5));
    let found = auto().estimate(&Measurements::new(u1(), 21, edges, blocks).unwrap()).unwrap();
    assert_eq!((found.rejected.len(), found.unsupported), (2, vec![20]));
}

#[test]
fn a_dense_graph_is_left_alone_when_clean_and_searched_for_a_single_fault() {
    fn check<T: Field>(group: AnyGroup<T>) {
        let solve = |flaw: &dyn Fn([u32; 2], &mut Random) -> Flaw| {
            auto().estimate(&Scene::new(&group, &sequence(300, 299), flaw, 0).data).unwrap()
        };
        let clean = solve(&moderate(0.0));
        assert!(clean.rejected.is_empty() && clean.reweighting.is_none());
        let one =
            solve(&|ends, _| if ends == [0, 8] { Flaw::Outlier(15.0) } else { Flaw::Noise(1.0) });
        assert_eq!(one.rejected, [7]);
        assert!(solve(&student).reweighting.is_some());
    }
    on_both!(check());
}

#[test]
fn outliers_too_many_to_find_on_a_grid_are_not_trusted() {
    let is_trusted = |&seed: &u64| {
        let scene = Scene::new(&u1(), &Graph::grid(400), moderate(0.25), seed);
        let found = auto().estimate(&scene.data).unwrap();
        found.converged() && found.unsupported.is_empty()
    };
    assert!((0..10).filter(is_trusted).count() <= 1);
}

#[test]
fn a_dead_node_is_unsupported_even_if_one_of_its_edges_is_favoured() {
    for seed in 0..10 {
        let flaw = |[i, _]: [u32; 2], rng: &mut Random| match i {
            0 => Flaw::Outlier(rng.random_range(30.0..180.0)),
            _ => Flaw::Noise(1.0),
        };
        let data = Scene::new(&so3(), &sequence(10, 9), flaw, seed).data;
        let consecutive = data.edges().iter().map(|[i, j]| j - i == 1).collect();
        assert_eq!(auto().favoured(consecutive).estimate(&data).unwrap().unsupported, [0]);
    }
}
