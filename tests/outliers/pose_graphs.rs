//! Rejection on the public pose graphs, which `GROUPSYNCH_DATA` points to.

use std::path::PathBuf;

use groupsynch::baselines::RejectOutliers;
use groupsynch::groups::Rotation;
use groupsynch::io::{ReadOptions, read};
use groupsynch::linalg::block;
use groupsynch::prelude::*;
use groupsynch::rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::rejection::{least_squares, without};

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
            assert_eq!(estimate.rejected, [0_usize; 0], "{path:?}");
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
