//! Public benchmarks, which are not in the repository. `GROUPSYNCH_DATA` names their folder.

use serde_json::Value;

use crate::support::*;

fn data() -> std::path::PathBuf {
    std::env::var_os("GROUPSYNCH_DATA").expect("GROUPSYNCH_DATA must name the data's folder").into()
}

fn solve(folder: &Folder, file: &str, options: &str) -> Value {
    Ending::of(folder.command(&format!("solve --json {options}")).arg(data().join(file)))
        .expect(0)
        .json()
}

/// Each file, the option that gives its group, and its least cost under unit weights.
fn optima() -> Vec<(String, String, f64)> {
    let table = std::fs::read_to_string(data().join("optima.csv")).unwrap();
    let rows = table.lines().skip(1).map(|row| row.split(',').collect::<Vec<_>>());
    let optima: Vec<_> = rows
        .map(|row| (row[0].into(), format!("--group {}", row[1]), row[4].parse().unwrap()))
        .collect();
    assert!(!optima.is_empty());
    optima
}

#[test]
#[ignore = "needs GROUPSYNCH_DATA"]
fn the_spectral_estimate_is_within_half_a_percent_of_each_optimum() {
    for (file, group, optimum) in optima() {
        let report =
            solve(&Folder::new(), &file, &format!("{group} --method spectral --weights unit"));
        assert!(
            (1.0 - 1e-8..1.005).contains(&(number(&report, "cost") / optimum)),
            "{file}: {report:#}"
        );
    }
}

#[test]
#[ignore = "needs GROUPSYNCH_DATA"]
fn the_default_certifies_each_optimum_and_leaves_clean_data_alone() {
    for (file, group, optimum) in optima() {
        let run = |options: &str| solve(&Folder::new(), &file, &format!("{group} {options}"));
        let kept = run("--weights unit --outliers keep");
        assert!((number(&kept, "cost") / optimum - 1.0).abs() < 1e-8, "{file}: {kept:#}");
        if file.starts_with("sfm") {
            continue;
        }
        // These two hold some edges that are tens of standard deviations off.
        let has_conflicts = file.contains("cubicle") || file.contains("ais2klinik");
        let allowed = if has_conflicts { number(&kept, "edges") / 100.0 } else { 0.0 };
        for report in [run("--weights unit"), run("--weights file")] {
            let is_left_alone =
                number(&report, "rejected_edges") <= allowed && report["reweighted"] == false;
            assert!(report["certified"] == true && is_left_alone, "{file}: {report:#}");
        }
    }
}

#[test]
#[ignore = "needs GROUPSYNCH_DATA"]
fn written_rotations_have_the_optimal_cost_in_the_files_own_convention() {
    let (folder, file) = (Folder::new(), "pose-graphs/parking-garage.g2o");
    solve(&folder, file, "--weights unit --output out.csv");
    let (rotations, text) =
        (Turn::read_all(&folder, "out.csv"), std::fs::read_to_string(data().join(file)).unwrap());
    let edge_cost = |line: &str| {
        let fields: Vec<f64> =
            line.split_whitespace().map(|field| field.parse().unwrap()).collect();
        let fitted =
            Turn::ratio("invi_j", rotations[fields[0] as usize], rotations[fields[1] as usize]);
        let length: f64 = fields[5..9].iter().map(|part| part * part).sum();
        8.0 * Turn(fields[5..9].try_into().unwrap()).distance(fitted).powi(2) / length
    };
    let cost: f64 =
        text.lines().filter_map(|line| line.strip_prefix("EDGE_SE3:QUAT")).map(edge_cost).sum();
    let (.., optimum) = optima().into_iter().find(|(name, ..)| name == file).unwrap();
    assert!((cost / optimum - 1.0).abs() < 1e-8, "{cost}");
}

#[test]
#[ignore = "needs GROUPSYNCH_DATA"]
fn the_trust_network_has_five_components_and_a_low_cost() {
    let report = solve(&Folder::new(), "signed/bitcoin_alpha.csv", "--columns i,j,sign");
    assert!(report["components"] == 5 && number(&report, "cost") <= 17_900.0, "{report:#}");
}

#[test]
#[ignore = "needs GROUPSYNCH_DATA"]
fn real_cameras_end_nearer_their_reference_than_under_least_squares() {
    let truth = data().join("sfm/lu_sphinx_truth.csv");
    let [default, kept] = ["auto", "keep"].map(|outliers| {
        let options = format!("--group so3 --outliers {outliers} --truth {}", truth.display());
        solve(&Folder::new(), "sfm/lu_sphinx.csv", &options)
    });
    assert!(default["certified"] == true, "{default:#}");
    assert!(number(&default, "loss") < number(&kept, "loss"), "{default:#}");
}

#[test]
#[ignore = "needs GROUPSYNCH_DATA"]
fn whole_poses_reach_each_known_optimum_and_are_certified() {
    let table = std::fs::read_to_string(data().join("pose_optima.csv")).unwrap();
    let rows: Vec<_> = table.lines().skip(1).map(|row| row.split_once(',').unwrap()).collect();
    assert!(!rows.is_empty());
    for (file, optimum) in rows {
        let is_planar = std::fs::read_to_string(data().join(file)).unwrap().contains("EDGE_SE2");
        let group = if is_planar { "se2" } else { "se3" };
        let report = solve(&Folder::new(), file, &format!("--group {group} --method mle"));
        let ratio = number(&report, "cost") / optimum.parse::<f64>().unwrap();
        assert!((ratio - 1.0).abs() < 1e-6 && report["certified"] == true, "{file}: {report:#}");
    }
}

/// Each node's angle from the truth in degrees, given its offset, once the mean offset is taken out.
fn degrees_off(offsets: Vec<Turn>) -> Vec<f64> {
    let signed = |Turn(parts): Turn| {
        let agreement: f64 = parts.iter().zip(offsets[0].0).map(|(a, b)| a * b).sum();
        parts.map(|part| part * agreement.signum())
    };
    let sum = [0, 1, 2, 3].map(|k| offsets.iter().map(|&offset| signed(offset)[k]).sum::<f64>());
    let length = sum.iter().map(|part| part * part).sum::<f64>().sqrt();
    let mean = Turn(sum.map(|part| part / length));
    offsets.iter().map(|offset| 2.0 * offset.distance(mean).min(1.0).asin().to_degrees()).collect()
}

#[test]
#[ignore = "needs GROUPSYNCH_DATA"]
fn common_lines_beat_the_best_of_aspire_and_hopeless_ones_are_doubted() {
    let folder = Folder::new();
    folder.write("truth.csv", std::fs::read(data().join("cryo/truth.csv")).unwrap());
    let truth = Turn::read_all(&folder, "truth.csv");
    for (noise, most) in [(1, 0.75 * 1.34), (4, 0.5 * 7.16), (8, 0.5 * 15.7)] {
        solve(&folder, &format!("cryo/lines_{noise}.csv"), "--output found.csv");
        let found = Turn::read_all(&folder, "found.csv");
        let errors = [1.0, -1.0].map(|sign| {
            let offset = |(&Turn([x, y, z, w]), right): (&Turn, &Turn)| {
                right.times(Turn([sign * x, sign * y, z, w]).inverse())
            };
            let errors = degrees_off(found.iter().zip(&truth).map(offset).collect());
            errors.iter().sum::<f64>() / errors.len() as f64
        });
        assert!(errors[0].min(errors[1]) <= most, "lines_{noise}: {errors:?}");
    }
    Ending::of(folder.command("solve").arg(data().join("cryo/lines_16.csv"))).expect(3);
}

#[test]
#[ignore = "needs GROUPSYNCH_DATA"]
fn information_matrices_bring_the_sphinx_nearer_its_reference() {
    let folder = Folder::new();
    folder.write("truth.csv", std::fs::read(data().join("sfm/lu_sphinx_truth.csv")).unwrap());
    let report = solve(&folder, "sfm/lu_sphinx_information.csv", "--truth truth.csv");
    // A small angle θ is a squared distance of 2θ².
    assert!((number(&report, "loss") / 2.0).sqrt().to_degrees() <= 0.37, "{report:#}");
}
