use std::ops::ControlFlow;

use groupsynch::baselines::RandomStart;
use groupsynch::groups::{Cyclic, Phase};
use groupsynch::linalg::block;
use groupsynch::models::{Instance, Noise};
use groupsynch::prelude::*;
use groupsynch::rand::seq::SliceRandom;
use groupsynch::rand::{RngExt, SeedableRng};
use groupsynch::{AnyGroup, Error, Field, Status, Step};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::support::*;

/// A user's group: the 60 rotations of the icosahedron.
#[derive(Clone)]
struct Icosahedral(Vec<[f64; 9]>);

impl Icosahedral {
    fn new() -> Self {
        let phi = (1.0 + 5f64.sqrt()) / 2.0;
        let third_turn = [0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0];
        let fifth_turn = [1.0, -phi, phi - 1.0, phi, phi - 1.0, -1.0, phi - 1.0, 1.0, phi];
        let generators = [third_turn, fifth_turn.map(|entry| entry / 2.0)];
        let mut elements = generators.to_vec();
        let mut next = 0;
        while let Some(&element) = elements.get(next) {
            for generator in &generators {
                let mut product = [0.0; 9];
                block::mul([3; 3], &element, generator, &mut product);
                if elements.iter().all(|known| block::distance_squared(known, &product) > 0.1) {
                    elements.push(product);
                }
            }
            next += 1;
        }
        assert_eq!(elements.len(), 60);
        Self(elements)
    }
}

impl CompactGroup for Icosahedral {
    type Scalar = f64;
    type Element = [f64; 9];

    fn dim(&self) -> usize {
        3
    }
    fn embed(&self, element: &[f64; 9], mut out: MatMut<'_, f64>) {
        out.copy_from(block::view(3, element));
    }
    fn project(&self, measured: MatRef<'_, f64>) -> [f64; 9] {
        let entries = block::from_matrix(measured);
        let fits = self.0.iter().map(|element| (block::inner(element, &entries), element));
        *fits.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap().1
    }
}

fn cyclic(order: usize) -> AnyGroup<c64> {
    AnyGroup::new(Cyclic::new(order))
}

/// Each node joined to the next `overlap`.
fn sequence(nodes: u32, overlap: u32) -> Edges {
    (0..nodes).flat_map(|i| (i + 1..nodes.min(i + 1 + overlap)).map(move |j| [i, j])).collect()
}

fn shuffled(edges: &Edges) -> Edges {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut numbers: Vec<u32> = (0..=*edges.as_flattened().iter().max().unwrap()).collect();
    numbers.shuffle(&mut rng);
    let mut edges: Edges = edges.iter().map(|ends| ends.map(|end| numbers[end as usize])).collect();
    edges.shuffle(&mut rng);
    edges
}

/// Exact measurements, but for a share of uniform ones.
fn outliers(rate: f64) -> Noise {
    Noise::gaussian(0.0).with_outliers(rate)
}

fn cost_over_planted<T: Field>(mle: Mle, instance: &Instance<AnyGroup<T>>) -> f64 {
    let estimate = mle.estimate(&instance.measurements).unwrap();
    assert!(estimate.converged(), "{estimate:?}");
    estimate.cost / instance.measurements.cost(&instance.truth).unwrap()
}

fn assert_planted_cost_in_nine_of_ten<T: Field>(group: AnyGroup<T>, edges: Edges, noise: Noise) {
    let draw = |seed| cost_over_planted(Mle::new(), &on_edges(&group, &edges, noise, seed));
    let ratios: Vec<f64> = (0..10).map(draw).collect();
    println!("{group:?} on {} edges: {ratios:.4?}", edges.len());
    assert!(ratios.iter().filter(|&&ratio| ratio <= 1.01).count() >= 9);
}

#[test]
fn planted_cost_is_reached_for_z4_on_a_grid() {
    assert_planted_cost_in_nine_of_ten(cyclic(4), lattice(&[50, 50]), Noise::gaussian(0.5));
}

#[test]
fn planted_cost_is_reached_for_z8_on_a_sequence() {
    assert_planted_cost_in_nine_of_ten(cyclic(8), sequence(2000, 3), Noise::gaussian(0.2));
}

#[test]
fn planted_cost_is_reached_for_a_users_group_on_a_grid() {
    let group = AnyGroup::new(Icosahedral::new());
    assert_planted_cost_in_nine_of_ten(group, lattice(&[20, 20]), Noise::gaussian(0.4));
}

#[test]
fn planted_cost_is_reached_for_flipped_signs_on_a_grid() {
    for side in [30, 100] {
        // Half of the uniform signs are wrong.
        assert_planted_cost_in_nine_of_ten(real("z2"), lattice(&[side, side]), outliers(0.1));
    }
}

#[test]
fn planted_cost_is_reached_for_permutations_with_outliers_on_a_grid() {
    assert_planted_cost_in_nine_of_ten(real("s5"), lattice(&[30, 30]), outliers(0.03));
}

#[test]
fn thin_graphs_in_any_order_are_solved_with_or_without_the_certificate() {
    fn check<T: Field>(group: AnyGroup<T>) {
        let shortcuts = (0..15).map(|k| [20 * k, 20 * k + 299]).collect();
        let small_world = [sequence(600, 2), shortcuts].concat();
        for edges in [lattice(&[20, 20]), lattice(&[40, 3, 3]), cycle(300), small_world] {
            let instance = on_edges(&group, &shuffled(&edges), Noise::gaussian(0.35), 1);
            for mle in [Mle::new(), Mle::new().without_certificate()] {
                let ratio = cost_over_planted(mle, &instance);
                assert!(ratio <= 1.01, "{group:?} on {} edges: {ratio}", edges.len());
            }
        }
    }
    for_groups!("z3 z16 s3 z4xs3 u1xz4", check);
}

#[test]
fn permutations_too_many_to_list_reach_the_planted_cost() {
    let instance = on_edges(&real("s20"), &lattice(&[8, 8]), Noise::gaussian(0.35), 1);
    assert!(cost_over_planted(Mle::new(), &instance) <= 1.01);
}

#[test]
fn a_very_fine_cyclic_group_converges_to_the_optimum_of_the_phases() {
    let group = cyclic(1_000_000_000);
    let data = on_edges(&group, &lattice(&[20, 20]), Noise::gaussian(0.3), 1).measurements;
    let phases = Measurements::new(Phase, 400, data.edges().clone(), data.blocks().clone());
    let optimum = Mle::new().estimate(&phases.unwrap()).unwrap();
    assert_eq!(optimum.certified(), Some(true));
    let estimate = Mle::new().without_certificate().estimate(&data).unwrap();
    assert!(estimate.converged() && estimate.cost / optimum.cost < 1.0 + 1e-10, "{estimate:?}");
}

/// The least cost over all assignments of Z_3 whose last node is zero.
fn brute_force_z3(data: &Measurements<AnyGroup<c64>>) -> f64 {
    let cost = |digits: u32| -> f64 {
        let angle =
            |node: u32| f64::from(digits / 3u32.pow(node) % 3) * std::f64::consts::TAU / 3.0;
        let misfit = |(edge, [i, j], weight): (usize, [u32; 2], f64)| {
            weight * (data.block(edge)[0] - c64::cis(angle(i) - angle(j))).norm_sqr()
        };
        data.active_edges().map(misfit).sum()
    };
    (0..3u32.pow(data.nodes() as u32 - 1)).map(cost).fold(f64::INFINITY, f64::min)
}

#[test]
fn tiny_weighted_graphs_reach_the_brute_force_optimum_without_the_relaxation() {
    fn draw<T: Field>(group: AnyGroup<T>, sides: &[u32], seed: u64) -> Measurements<AnyGroup<T>> {
        let data = on_edges(&group, &lattice(sides), Noise::gaussian(1.0), seed).measurements;
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let weights: Vec<f64> = data.edges().iter().map(|_| rng.random_range(0.1..1.0)).collect();
        data.with_weights(weights).unwrap()
    }
    let mle = Mle::new().without_certificate();
    for seed in 0..20 {
        let signs = draw(real("z2"), &[4, 4], seed);
        assert!(mle.estimate(&signs).unwrap().cost <= brute_force(&signs) + 1e-9, "{seed}");
        let thirds = draw(cyclic(3), &[5, 2], seed);
        assert!(mle.estimate(&thirds).unwrap().cost <= brute_force_z3(&thirds) + 1e-9, "{seed}");
    }
}

#[test]
fn a_given_start_is_never_made_worse() {
    // So noisy that a search by itself ends above the start, which several have improved.
    let instance = on_edges(&cyclic(4), &lattice(&[20, 20]), Noise::gaussian(1.5), 1);
    let data = &instance.measurements;
    let mut start = instance.truth.clone();
    for mle in [Mle::new(), Mle::new().without_certificate(), Mle::new().max_iterations(0)] {
        let estimate = mle.estimate_with(data, Run::new().start_at(&start)).unwrap();
        assert!(estimate.cost <= data.cost(&start).unwrap() * (1.0 + 1e-14), "{estimate:?}");
        start = estimate.assignment;
    }
}

#[test]
fn a_wall_in_a_given_start_is_removed() {
    let edges = lattice(&[20, 20]);
    let data = Measurements::new(real("z2"), 400, edges.clone(), vec![1.0; edges.len()]).unwrap();
    let halves = Assignment::from_blocks(real("z2"), [[1.0; 200], [-1.0; 200]].concat()).unwrap();
    let run = Run::new().start_at(&halves);
    assert_eq!(Mle::new().without_certificate().estimate_with(&data, run).unwrap().cost, 0.0);
}

#[test]
fn ties_are_settled_alike_at_any_scale_of_measurements_and_weights() {
    fn check<T: Field>(group: AnyGroup<T>) {
        let data = on_edges(&group, &lattice(&[25, 25]), outliers(0.12), 1).measurements;
        let expected = Mle::new().estimate(&data).unwrap().assignment;
        for scale in [3.7e-15, 1.3e15] {
            let blocks: Vec<T> = data.blocks().iter().map(|&entry| entry * scale).collect();
            let scaled = Measurements::new(group.clone(), 625, data.edges().clone(), blocks);
            let heavier = data.with_weights(vec![scale; data.edges().len()]);
            for other in [scaled, heavier] {
                let found = Mle::new().estimate(&other.unwrap()).unwrap().assignment;
                assert!(found.loss(&expected).unwrap() < 1e-20, "{group:?} {scale}");
            }
        }
    }
    for_groups!("z2 z6 s4", check);
}

#[test]
fn the_search_among_regions_is_the_same_on_any_number_of_threads() {
    // Large enough for its products and roundings to be cut into pieces.
    let solve = |threads| {
        on_threads(threads, || {
            let data = on_edges(&real("s4"), &lattice(&[50, 50]), outliers(0.1), 1).measurements;
            Mle::new().estimate(&data).unwrap().assignment.into_blocks()
        })
    };
    assert!(solve(1) == solve(3));
}

#[test]
fn an_observer_can_cancel_the_search_among_regions() {
    let data = on_edges(&cyclic(4), &lattice(&[20, 20]), Noise::gaussian(0.6), 1).measurements;
    let stop = |step: &Step| match (step.stage, step.iteration) {
        ("regions", 1) => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    };
    let result = Mle::new().estimate_with(&data, Run::new().observed_by(&stop));
    assert_eq!(result.err(), Some(Error::Cancelled));
}

#[test]
fn a_finite_group_reports_its_iteration_limit() {
    let data = on_edges(&cyclic(8), &clique(0..80), Noise::gaussian(3.0), 1).measurements;
    let status = |mle: Mle| mle.start_with(RandomStart::new(1)).estimate(&data).unwrap().status;
    assert_eq!(status(Mle::new().max_iterations(1)), Status::IterationLimit);
    assert_eq!(status(Mle::new()), Status::Converged);
}

#[test]
fn gpm_does_not_swap_signs_for_ever_at_the_same_cost() {
    let data = on_edges(&real("z2"), &lattice(&[30, 30]), outliers(0.1), 1).measurements;
    let estimate = Gpm::new().start_with(RandomStart::new(1)).estimate(&data).unwrap();
    assert!(estimate.converged(), "{estimate:?}");
}
