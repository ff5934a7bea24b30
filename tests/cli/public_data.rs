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
fn the_default_certifies_each_optimum_and_rejects_nothing() {
    for (file, group, optimum) in optima() {
        let [unit, own] = ["unit", "file"]
            .map(|weights| solve(&Folder::new(), &file, &format!("{group} --weights {weights}")));
        assert!((number(&unit, "cost") / optimum - 1.0).abs() < 1e-8, "{file}: {unit:#}");
        for report in [unit, own] {
            assert!(
                report["certified"] == true && report["rejected_edges"] == 0,
                "{file}: {report:#}"
            );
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
