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
