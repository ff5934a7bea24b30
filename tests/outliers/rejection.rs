//! Rejection on random models, against least squares on the true inliers.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use groupsynch::baselines::{Mle, RejectOutliers};
use groupsynch::groups::*;
use groupsynch::models::{Graph, Instance, Model, Noise};
use groupsynch::prelude::*;
use groupsynch::{AnyGroup, Error, Field, Step};

const SO3: Rotation = Rotation::new(3);

pub fn least_squares() -> Mle {
    Mle::new().without_certificate()
}

pub fn auto() -> RejectOutliers<Mle> {
    RejectOutliers::auto(least_squares())
}

pub fn always() -> RejectOutliers<Mle> {
    RejectOutliers::always(least_squares())
}

pub fn without<G: CompactGroup>(data: &Measurements<G>, edges: &[usize]) -> Measurements<G> {
    let mut weights: Vec<_> = (0..data.edges().len()).map(|edge| data.weight(edge)).collect();
    edges.iter().for_each(|&edge| weights[edge] = 0.0);
    data.with_weights(weights).unwrap()
}

struct Score {
    /// The mean loss over that of least squares on the true inliers.
    ratio: f64,
    /// The share named, of the outliers whose true residual exceeds every inlier's.
    named: f64,
}

fn score<T: Field>(
    estimator: &RejectOutliers<Mle>,
    model: &Model<AnyGroup<T>>,
    trials: u64,
) -> Score {
    let (mut loss, mut oracle, mut named, mut gross) = (0.0, 0.0, 0, 0);
    for seed in 0..trials {
        let Instance { measurements: data, truth, outliers, .. } = model.sample(seed).unwrap();
        let (estimate, inliers) = (estimator.estimate(&data).unwrap(), without(&data, &outliers));
        loss += estimate.assignment.loss(&truth).unwrap();
        oracle += least_squares().estimate(&inliers).unwrap().assignment.loss(&truth).unwrap();
        let residuals = data.residuals(&truth).unwrap();
        let noise = inliers.active_edges().map(|(edge, ..)| residuals[edge]).fold(0.0, f64::max);
        for edge in outliers.iter().filter(|&&edge| residuals[edge] > noise) {
            gross += 1;
            named += usize::from(estimate.rejected.binary_search(edge).is_ok());
        }
    }
    let score = Score { ratio: loss / oracle, named: named as f64 / gross as f64 };
    let Model { group, noise, .. } = model;
    println!("{group:?}, {noise:?}: {:.3} times the loss, {:.4} named", score.ratio, score.named);
    score
}

fn dense<G: CompactGroup>(group: G, noise: Noise) -> Model<AnyGroup<G::Scalar>> {
    Model::new(AnyGroup::new(group), Graph::erdos_renyi(200, 0.5), noise)
}

/// Seven nodes from `first` on.
fn clique(first: u32) -> impl Iterator<Item = [u32; 2]> {
    (first..first + 7).flat_map(move |j| (first..j).map(move |i| [i, j]))
}

fn noises(level: f64, outlier_rate: f64) -> [Noise; 2] {
    [Noise::gaussian(level), Noise::on_group(level)].map(|noise| noise.with_outliers(outlier_rate))
}

#[test]
fn rotations_survive_up_to_70_percent_outliers() {
    for rate in [0.05, 0.2, 0.4, 0.6, 0.7] {
        for noise in noises(0.1, rate) {
            let Score { ratio, named } = score(&auto(), &dense(SO3, noise), 10);
            assert!(ratio <= 1.5 && named >= 0.98);
        }
    }
}

#[test]
fn rotations_survive_80_percent_outliers_when_told_to_reject() {
    for noise in noises(0.1, 0.8) {
        assert!(score(&always(), &dense(SO3, noise), 10).ratio <= 2.0);
    }
}

#[test]
fn phases_survive_up_to_60_percent_outliers() {
    for (rate, allowed) in [(0.05, 1.5), (0.2, 1.5), (0.4, 1.5), (0.5, 1.5), (0.6, 2.0)] {
        for noise in noises(0.1, rate) {
            let Score { ratio, named } = score(&auto(), &dense(Phase, noise), 10);
            assert!(ratio <= allowed && named >= 0.98);
        }
    }
}

#[test]
fn other_groups_survive_30_percent_outliers() {
    fn check<G: CompactGroup>(group: G) {
        for noise in noises(0.05, 0.3) {
            let model =
                Model::new(AnyGroup::new(group.clone()), Graph::erdos_renyi(60, 0.5), noise);
            let Score { ratio, named } = score(&auto(), &model, 3);
            assert!(ratio <= 1.5 && named >= 0.98);
        }
    }
    check(Rotation::new(2));
    check(Orthogonal::new(4));
    check(Unitary::new(2));
    check(SpecialUnitary2);
    check(Product::new(SO3, Phase));
}

#[test]
fn a_cluster_follows_the_good_edges_among_its_few_links() {
    let pairs = |first: u32| (first..first + 30).flat_map(move |j| (first..j).map(move |i| [i, j]));
    let links = (0..12).map(|k| [k, 30 + k]);
    let graph = Graph::from_edges(60, links.chain(pairs(0)).chain(pairs(30)).collect::<Vec<_>>());
    let model = Model::new(AnyGroup::new(SO3), graph, Noise::on_group(0.02).with_outliers(0.3));
    assert!(score(&auto(), &model, 10).ratio <= 1.5);
}

#[test]
fn a_sparse_cluster_leaves_one_heavy_wrong_link_for_many_light_right_ones() {
    let cluster = |first: u32| {
        let edges = Graph::erdos_renyi(150, 0.12).sample(first.into()).unwrap();
        Vec::from_iter(edges.iter().map(|ends| ends.map(|end| first + end)))
    };
    let links = Vec::from_iter((0..10).map(|k| [k, 150 + k]));
    let graph = Graph::from_edges(300, [links, cluster(0), cluster(150)].concat());
    let model = Model::new(SO3, graph, Noise::on_group(0.02).with_outliers(0.35));
    for seed in 0..10 {
        let Instance { measurements: data, truth, outliers, .. } = model.sample(seed).unwrap();
        let weight = |edge| if edge == outliers[0] { 50.0 } else { 1.0 };
        let data = data.with_weights(Vec::from_iter((0..data.edges().len()).map(weight))).unwrap();
        let loss = auto().estimate(&data).unwrap().assignment.loss(&truth).unwrap();
        assert!(loss < 0.1, "seed {seed}: {loss}");
    }
}

#[test]
fn a_sequence_of_cameras_survives_30_percent_outliers() {
    let pairs = (0..300).flat_map(|i| (i + 1..300.min(i + 13)).map(move |j| [i, j]));
    let graph = Graph::from_edges(300, pairs.collect::<Vec<_>>());
    let model = Model::new(AnyGroup::new(SO3), graph, Noise::on_group(0.05).with_outliers(0.3));
    assert!(score(&auto(), &model, 5).ratio <= 1.5);
}

#[test]
fn a_lattice_survives_a_few_outliers() {
    let noise = Noise::on_group(0.02).with_outliers(0.02);
    let Score { ratio, named } =
        score(&auto(), &Model::new(AnyGroup::new(SO3), Graph::grid(400), noise), 4);
    assert!(ratio <= 1.5 && named >= 0.98);
}

#[test]
fn without_noise_exactly_the_outliers_are_named() {
    fn check<G: CompactGroup>(group: G) {
        let instance = dense(group, Noise::gaussian(0.0).with_outliers(0.3)).sample(1).unwrap();
        let residuals = instance.measurements.residuals(&instance.truth).unwrap();
        let wrong: Vec<_> = (0..residuals.len()).filter(|&edge| residuals[edge] > 1e-8).collect();
        let estimate = always().estimate(&instance.measurements).unwrap();
        assert!(estimate.rejected == wrong, "{} of {}", estimate.rejected.len(), wrong.len());
        assert!(estimate.assignment.loss(&instance.truth).unwrap() < 1e-16);
    }
    check(SO3);
    check(Phase);
    check(Sign);
    check(Permutation::new(4));
}

#[test]
fn one_moderate_outlier_among_precise_edges_is_found() {
    let clean = dense(Phase, Noise::on_group(1e-4)).sample(0).unwrap().measurements;
    let mut ratios = clean.blocks().to_vec();
    ratios[7] *= c64::cis(15f64.to_radians());
    let data = Measurements::new(Phase, 200, clean.edges().clone(), ratios).unwrap();
    assert!(auto().estimate(&data).unwrap().rejected.contains(&7));
}

#[test]
fn a_noisy_link_is_kept_rather_than_cutting_the_graph() {
    // Two exact cliques, joined by two edges that disagree by 0.01.
    let links = [[0, 8], [1, 9]].into_iter();
    let edges: Vec<_> = links.chain(clique(0)).chain(clique(8)).collect();
    let mut ratios = vec![c64::ONE; edges.len()];
    ratios[0] = c64::cis(0.01);
    let estimate =
        always().estimate(&Measurements::new(Phase, 15, edges, ratios).unwrap()).unwrap();
    let labels = estimate.assignment.components().unwrap().labels();
    assert_eq!(labels[0], labels[8]);
}

#[test]
fn gaussian_noise_raises_no_alarm_at_any_level() {
    fn alarms<G: CompactGroup>(group: G, nodes: usize, level: f64) -> usize {
        let model = Model::paper(AnyGroup::new(group), nodes, 0.5, level);
        let alarm = |&seed: &u64| {
            let data = model.sample(seed).unwrap().measurements;
            auto().estimate(&data).unwrap().cost != least_squares().estimate(&data).unwrap().cost
        };
        (0..100).filter(alarm).count()
    }
    for (nodes, level) in [(6, 0.5), (30, 0.01), (30, 0.3), (30, 1.0), (12, 100.0)] {
        let counts = [
            alarms(Phase, nodes, level),
            alarms(Rotation::new(2), nodes, level),
            alarms(SO3, nodes, level),
        ];
        assert!(counts.iter().all(|&count| count <= 1), "{counts:?} at n = {nodes}, σ = {level}");
    }
}

#[test]
fn noise_on_the_group_costs_little_even_when_it_raises_the_alarm() {
    for level in [0.1, 0.3, 0.5, 1.0] {
        assert!(score(&auto(), &dense(SO3, Noise::on_group(level)), 3).ratio <= 1.1);
        assert!(score(&auto(), &dense(Phase, Noise::on_group(level)), 10).ratio <= 1.1);
    }
}

#[test]
fn a_finite_group_keeps_its_edges_unless_told_to_reject() {
    let instance = dense(Sign, Noise::gaussian(0.0).with_outliers(0.2)).sample(0).unwrap();
    assert_eq!(auto().estimate(&instance.measurements).unwrap().rejected, [0_usize; 0]);
}

#[test]
fn the_cost_and_the_certificate_speak_of_the_kept_edges() {
    let data = dense(SO3, Noise::on_group(0.05).with_outliers(0.3)).sample(0).unwrap().measurements;
    let estimate = RejectOutliers::auto(Mle::new()).estimate(&data).unwrap();
    let cost = without(&data, &estimate.rejected).cost(&estimate.assignment).unwrap();
    let certificate = estimate.certificate.unwrap();
    assert!((estimate.cost / cost - 1.0).abs() < 1e-12 && certificate.certified);
    assert!((certificate.lower_bound / cost - 1.0).abs() < 1e-6);
}

#[test]
fn an_edge_that_declares_its_noise_is_not_an_outlier() {
    let [quiet, loud] =
        [0.01, 0.2].map(|level| dense(SO3, Noise::on_group(level)).sample(0).unwrap().measurements);
    let is_loud = |edge: usize| edge.is_multiple_of(5);
    let edges = 0..quiet.edges().len();
    let blocks =
        edges.clone().flat_map(|edge| if is_loud(edge) { &loud } else { &quiet }.block(edge));
    let weights: Vec<_> = edges.map(|edge| if is_loud(edge) { 1.0 } else { 400.0 }).collect();
    let data =
        Measurements::new(SO3, 200, quiet.edges().clone(), blocks.copied().collect::<Vec<_>>());
    let rejected =
        always().estimate(&data.unwrap().with_weights(weights).unwrap()).unwrap().rejected;
    assert!(rejected.len() < quiet.edges().len() / 100, "{}", rejected.len());
}

#[test]
fn indices_count_self_loops_dropped_edges_and_other_components() {
    let edges: Vec<_> = [[0, 0], [0, 8]].into_iter().chain(clique(0)).chain(clique(8)).collect();
    let (mut ratios, mut weights) = (vec![c64::ONE; edges.len()], vec![1e-30; edges.len()]);
    [0, 1, 4, 40].into_iter().for_each(|edge| ratios[edge] = c64::cis(2.5));
    weights[1] = 0.0;
    let data = Measurements::new(Phase, 16, edges, ratios).unwrap().with_weights(weights).unwrap();
    for estimator in [auto(), always()] {
        let estimate = estimator.estimate(&data).unwrap();
        assert_eq!(estimate.rejected, [4, 40]);
        assert_eq!(estimate.assignment.components().unwrap().count(), 4);
    }
}

#[test]
fn edges_that_nothing_can_check_are_kept() {
    for (nodes, edges) in
        [(0, vec![]), (3, vec![]), (2, vec![[0, 1]]), (4, vec![[0, 1], [1, 2], [3, 1]])]
    {
        let ratios: Vec<_> =
            (1..=edges.len()).map(|k| c64::cis(k as f64) * k.pow(2) as f64).collect();
        let data = Measurements::new(Phase, nodes, edges, ratios).unwrap();
        assert_eq!(always().estimate(&data).unwrap().rejected, [0_usize; 0]);
    }
}

#[test]
fn no_relaxation_is_solved_on_edges_that_are_about_to_be_rejected() {
    let model = Model::new(SO3, Graph::grid(400), Noise::on_group(0.02).with_outliers(0.1));
    let data = model.sample(0).unwrap().measurements;
    let relaxation_steps = |estimator: &dyn Estimator<Rotation>| {
        let steps = AtomicUsize::new(0);
        let count = |step: &Step| {
            steps.fetch_add((step.stage == "sdp").into(), Ordering::Relaxed);
            ControlFlow::Continue(())
        };
        estimator.estimate_with(&data, Run::new().observed_by(&count)).unwrap();
        steps.into_inner()
    };
    assert!(relaxation_steps(&Mle::new()) > 1);
    assert_eq!(relaxation_steps(&RejectOutliers::auto(Mle::new())), 0);
}

#[test]
fn the_search_can_be_cancelled() {
    let data = dense(SO3, Noise::on_group(0.05).with_outliers(0.3)).sample(0).unwrap().measurements;
    let stop = |step: &Step| match step.stage {
        "outliers" => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    let result = auto().estimate_with(&data, Run::new().observed_by(&stop));
    assert_eq!(result.unwrap_err(), Error::Cancelled);
}
