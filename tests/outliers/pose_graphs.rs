//! Rejection on the public pose graphs, which `GROUPSYNCH_DATA` points to.

use std::path::{Path, PathBuf};

use groupsynch::baselines::RejectOutliers;
use groupsynch::groups::Rotation;
use groupsynch::io::{Dataset, ReadOptions, read};
use groupsynch::linalg::block;
use groupsynch::prelude::*;
use groupsynch::rand::{RngExt, SeedableRng};
use groupsynch::solve::{Options, solve};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::rejection::{least_squares, without};
use crate::scene::{measure, turn};

fn folder() -> PathBuf {
    PathBuf::from(std::env::var_os("GROUPSYNCH_DATA").expect("GROUPSYNCH_DATA is set"))
        .join("pose-graphs")
}

/// The graph with unit weights and with the file's. An edge holds `Z_i⁻¹ Z_j`, so the unknowns
/// here are the inverses. Also tells which edges close loops.
fn load(path: PathBuf) -> ([Measurements<Rotation>; 2], Vec<bool>) {
    let file = read(path, &ReadOptions::default()).unwrap();
    let group = Rotation::new(file.group().dim());
    let id = |node: u32| file.labels.get(node as usize).to_string().parse::<u64>().unwrap();
    let closures = file.edges.iter().map(|&[i, j]| id(i).abs_diff(id(j)) != 1).collect();
    let unit =
        Measurements::new(group, file.labels.len(), file.edges, file.blocks.entries().unwrap())
            .unwrap();
    let weighted = file.weights.map_or(unit.clone(), |weights| unit.with_weights(weights).unwrap());
    ([unit, weighted], closures)
}

#[test]
#[ignore = "needs the public data"]
fn nothing_that_is_merely_noisy_is_rejected() {
    let paths: Vec<_> = folder().read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    for path in paths {
        for data in load(path.clone()).0 {
            let estimate = RejectOutliers::auto(Mle::new()).estimate(&data).unwrap();
            let allowed = if has_conflicts(&path) { data.edges().len() / 100 } else { 0 };
            assert!(estimate.rejected.len() <= allowed, "{path:?}: {estimate:?}");
        }
    }
}

/// These hold some edges that are tens of standard deviations off.
fn has_conflicts(path: &Path) -> bool {
    path.ends_with("cubicle.g2o") || path.ends_with("ais2klinik.g2o")
}

/// The default's elements, which are the inverses of the poses', and whether it trusts them.
fn solve_by_default(dataset: Dataset) -> (Assignment<Rotation>, bool) {
    let group = Rotation::new(dataset.group().dim());
    let solution = solve(dataset, &Options::default(), None).unwrap();
    let poses = Assignment::rounded(group, solution.elements.entries().unwrap().to_vec()).unwrap();
    (poses.inverted(), solution.report.trusted)
}

/// The `file` with a `run` of closures between neighbouring poses, of median weight, that agree with
/// each other and are 60° or more off the `poses`.
fn with_false_closures(
    file: &Dataset,
    poses: &Assignment<Rotation>,
    run: u32,
    seed: u64,
) -> Dataset {
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
    let starts = 0..poses.len() as u32 + 1 - run;
    let pairs = std::iter::repeat_with(|| [(); 2].map(|()| rng.random_range(starts.clone())));
    let ends = { pairs }.find(|[i, j]| i.abs_diff(*j) > 1).unwrap();
    let error = turn(poses.group().dim(), rng.random_range(60.0..180.0), rng);
    let add = |file, step| with_closure(&file, poses, ends.map(|end| end + step), &error);
    (0..run).fold(file.clone(), add)
}

fn with_closure(
    file: &Dataset,
    poses: &Assignment<Rotation>,
    ends: [u32; 2],
    error: &[f64],
) -> Dataset {
    let blocks =
        [&file.blocks.entries::<f64>().unwrap()[..], &measure(poses, ends, error)].concat();
    let mut changed = file.clone();
    // The closure has no position, so the rotations are judged alone.
    (changed.translations, changed.position_weights) = (None, None);
    (changed.edges, changed.blocks) = ([&file.edges[..], &[ends]].concat().into(), blocks.into());
    changed.weights = file.weights.as_ref().map(|weights| {
        let pairs = weights.iter().zip(file.odometry().unwrap());
        let mut closures: Vec<f64> = pairs.filter(|pair| !pair.1).map(|pair| *pair.0).collect();
        closures.sort_by(f64::total_cmp);
        [&weights[..], &[closures[closures.len() / 2]]].concat().into()
    });
    changed
}

#[test]
#[ignore = "needs the public data"]
fn one_false_closure_moves_the_poses_by_under_half_a_degree() {
    for path in folder().read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let file = read(&path, &ReadOptions::default()).unwrap();
        if file.edges.len() <= 1000 {
            continue;
        }
        let (clean, is_trusted) = solve_by_default(file.clone());
        let degrees = |seed| {
            let (found, _) = solve_by_default(with_false_closures(&file, &clean, 1, seed));
            (found.loss(&clean).unwrap() / 2.0).sqrt().to_degrees()
        };
        let good = (0..20).filter(|&seed| degrees(seed) < 0.5).count();
        let name = path.file_name().unwrap().to_string_lossy();
        println!("{name}: {good} of 20");
        let is_hard = name.starts_with("ais2klinik") || name.starts_with("sphere_bignoise");
        assert!(is_trusted && good >= if is_hard { 10 } else { 18 });
    }
}

#[test]
#[ignore = "needs the public data"]
fn false_closures_are_found_when_there_are_several_or_they_agree() {
    let file = read(folder().join("kitti_00.g2o"), &ReadOptions::default()).unwrap();
    let (clean, _) = solve_by_default(file.clone());
    for (count, run) in [(5u64, 1), (10, 1), (1, 2), (1, 3)] {
        for seed in 0..10 {
            let add = |file, index| with_false_closures(&file, &clean, run, 10 * seed + index);
            let (found, _) = solve_by_default((0..count).fold(file.clone(), add));
            let loss = found.loss(&clean).unwrap();
            assert!(loss < 1e-8, "{count} runs of {run}, seed {seed}: {loss}");
        }
    }
}

fn median_degrees(found: &Assignment<Rotation>, reference: &Assignment<Rotation>) -> f64 {
    let found = found.aligned_to(reference).unwrap();
    let chord = |node| block::distance_squared(found.block(node), reference.block(node)).sqrt();
    let mut chords: Vec<f64> = (0..found.len()).map(chord).collect();
    chords.sort_by(f64::total_cmp);
    2.0 * (chords[chords.len() / 2] / 8f64.sqrt()).asin().to_degrees()
}

#[test]
#[ignore = "needs the public data"]
fn wrong_loop_closures_move_the_median_pose_by_under_a_degree() {
    let mut worst: f64 = 0.0;
    for name in ["torus3D", "city10000", "parking-garage"] {
        let (weightings, closures) = load(folder().join(name).with_extension("g2o"));
        for (seed, clean) in (0..).zip(weightings) {
            let (group, rng) = (*clean.group(), &mut Xoshiro256PlusPlus::seed_from_u64(seed));
            let wrong: Vec<_> = (0..closures.len())
                .filter(|&edge| closures[edge] && rng.random_bool(0.05))
                .collect();
            let mut blocks = clean.blocks().to_vec();
            for &edge in &wrong {
                let random = group.to_block(&group.sample(rng));
                block::at_mut(&mut blocks, random.len(), edge).copy_from_slice(&random);
            }
            let weights: Vec<_> = (0..closures.len()).map(|edge| clean.weight(edge)).collect();
            let data =
                Measurements::new(group, clean.nodes(), clean.edges().clone(), blocks).unwrap();
            let found = RejectOutliers::auto(Mle::new())
                .estimate(&data.with_weights(weights).unwrap())
                .unwrap();
            let reference = least_squares().estimate(&without(&clean, &wrong)).unwrap();
            let degrees = median_degrees(&found.assignment, &reference.assignment);
            println!(
                "{name}: {degrees:.3}°, {} rejected for {} wrong",
                found.rejected.len(),
                wrong.len()
            );
            worst = worst.max(degrees);
        }
    }
    assert!(worst < 1.0);
}
