//! What `solve` says when the answer may be wrong, and what it is told beforehand.

use std::fmt::Write;

use serde_json::json;

use crate::support::*;

const HEADER: &str = "# convention: i_invj\ni,j,angle_deg\n";

/// Node `k` lies at `10k` degrees.
fn true_angle([i, j]: [usize; 2]) -> f64 {
    10.0 * (i as f64 - j as f64)
}

/// A number in `[-1, 1]` that stands in for noise.
fn wobble([i, j]: [usize; 2]) -> f64 {
    ((i * 131 + j * 71) as f64).powi(2).sin()
}

fn all_pairs(nodes: usize) -> impl Iterator<Item = [usize; 2]> + Clone {
    (0..nodes).flat_map(move |i| (i + 1..nodes).map(move |j| [i, j]))
}

/// Angles with half a degree of noise, plus each edge's `error`.
fn angle_table(
    pairs: impl Iterator<Item = [usize; 2]>,
    error: impl Fn([usize; 2]) -> f64,
) -> String {
    let row = |ends @ [i, j]: [usize; 2]| {
        format!("{i},{j},{}\n", true_angle(ends) + 0.5 * wobble(ends) + error(ends))
    };
    pairs.map(row).fold(HEADER.to_owned(), |table, row| table + &row)
}

fn rejected(folder: &Folder) -> Vec<String> {
    let [i, j, flags] = ["i", "j", "rejected"].map(|column| folder.column("edges.csv", column));
    (0..i.len())
        .filter(|&row| flags[row] == "1")
        .map(|row| format!("{},{}", i[row], j[row]))
        .collect()
}

#[test]
fn a_dead_node_is_named_and_gets_no_standard_error_wherever_it_stands() {
    for dead in [0, 7] {
        let folder = Folder::new();
        let noise =
            |ends: [usize; 2]| if ends.contains(&dead) { 1e4 * wobble(ends) % 180.0 } else { 0.0 };
        folder.write("in.csv", angle_table(all_pairs(16), noise));
        let ending = folder.run("solve in.csv --errors --output out.csv --json").expect(3);
        assert_eq!(ending.says("is unsupported").json()["unsupported"], json!([dead.to_string()]));
        let (errors, angles) =
            (folder.column("out.csv", "std_error"), folder.numbers("out.csv", "angle_deg"));
        assert_eq!(errors[dead], "");
        let origin = usize::from(dead == 0);
        for node in (0..16).filter(|&node| node != dead) {
            assert_close(&[angles[node]], &[true_angle([node, origin])], 0.5);
            assert!(errors[node].parse::<f64>().unwrap() < 0.3);
        }
    }
}

#[test]
fn a_proof_about_the_kept_edges_is_not_given_as_the_verdict() {
    let folder = Folder::new();
    folder
        .write("in.csv", angle_table(all_pairs(8), |ends| if ends == [2, 5] { 30.0 } else { 0.0 }));
    let default = folder.run("solve in.csv").expect(0).stdout;
    assert!(default.contains("on the kept edges, proved"), "{default}");
    assert!(default.contains("provided that the rejected edges are the wrong ones"), "{default}");
    let kept = folder.run("solve in.csv --outliers keep").expect(0).stdout;
    assert!(kept.contains("provided that no edge is an outlier"), "{kept}");
}

#[test]
fn a_certain_edge_is_never_rejected_though_that_leaves_open_which_end_moves() {
    let folder = Folder::new();
    let table = angle_table(all_pairs(8), |ends| if ends == [2, 5] { 90.0 } else { 0.0 });
    let mark = |row: &str| match row {
        "# convention: i_invj" => format!("{row}\n"),
        "i,j,angle_deg" => format!("{row},certain\n"),
        _ => format!("{row},{}\n", row.starts_with("2,5,")),
    };
    folder.write("in.csv", table.lines().map(mark).collect::<String>());
    for outliers in ["auto", "reject"] {
        folder.run(&format!("solve in.csv --residuals edges.csv --outliers {outliers}")).expect(3);
        assert!(!rejected(&folder).is_empty() && !rejected(&folder).contains(&"2,5".into()));
    }
}

/// A chain of 60 nodes with closures along most of it, and one alone across its end.
fn chain_with_closures() -> impl Iterator<Item = [usize; 2]> {
    (0..59).map(|i| [i, i + 1]).chain((0..45).map(|i| [i, i + 3])).chain([[50, 58]])
}

#[test]
fn a_closure_is_blamed_before_the_consecutive_edges_that_it_spans() {
    let error = |ends| if ends == [50, 58] { 120.0 } else { 0.0 };
    let folder = Folder::new();
    folder.write("in.csv", angle_table(chain_with_closures(), error));
    let mut graph = String::new();
    for ends @ [i, j] in chain_with_closures() {
        let heading = (0.5 * wobble(ends) + error(ends) - true_angle(ends)).to_radians();
        writeln!(graph, "EDGE_SE2 {i} {j} 1 0 {heading} 1 0 0 1 0 1").unwrap();
    }
    folder.write("in.g2o", graph);
    for file in ["in.csv", "in.g2o"] {
        folder.run(&format!("solve {file} --residuals edges.csv")).expect(0);
        assert_eq!(rejected(&folder), ["50,58"]);
    }
}

#[test]
fn a_conflict_that_nothing_can_settle_is_not_trusted() {
    let folder = Folder::new();
    let table =
        angle_table(chain_with_closures(), |ends| if ends == [50, 58] { 120.0 } else { 0.0 });
    let name = |row: &str| format!("n{}\n", row.replacen(',', ",n", 1));
    folder.write("in.csv", table.lines().skip(2).map(name).fold(HEADER.to_owned(), |a, b| a + &b));
    let ending = folder.run("solve in.csv").expect(3).says("unsupported");
    assert!(ending.stdout.contains("not trusted"));
}

#[test]
fn odometry_is_rejected_where_every_closure_contradicts_it() {
    let mut graph = String::new();
    for ends @ [i, j] in all_pairs(30).filter(|[i, j]| j - i <= 4) {
        let error = if ends == [12, 13] { 70.0 } else { 0.5 * wobble(ends) };
        writeln!(graph, "EDGE_SE2 {i} {j} 1 0 {} 1 0 0 1 0 1", error.to_radians()).unwrap();
    }
    let folder = Folder::new();
    folder.write("in.g2o", graph);
    folder.run("solve in.g2o --residuals edges.csv").expect(0);
    assert_eq!(rejected(&folder), ["12,13"]);
}

#[test]
fn an_anchor_that_the_data_contradict_is_named() {
    let folder = Folder::new();
    folder.write("in.csv", angle_table(all_pairs(12), |_| 0.0));
    folder.write("good.csv", "node,angle_deg\n0,0\n4,40\n9,90\n11,110\n");
    folder.run("solve in.csv --anchors good.csv").expect(0);
    folder.write("bad.csv", "node,angle_deg\n0,0\n4,40\n9,100\n11,110\n");
    folder.run("solve in.csv --anchors bad.csv").expect(3).says("anchors conflict").says("node 9");
}

#[test]
fn reflections_given_as_rotations_are_named() {
    let table = |mirrored: &dyn Fn([usize; 2]) -> bool| {
        let row = |ends @ [i, j]: [usize; 2]| {
            let (sine, cosine) = (true_angle(ends) + wobble(ends)).to_radians().sin_cos();
            let hand = if mirrored(ends) { -1.0 } else { 1.0 };
            let entries = [cosine, -sine, hand * sine, hand * cosine];
            let [a, b, c, d] = std::array::from_fn(|k| entries[k] + 0.25 * wobble([i + 20 * k, j]));
            format!("{i},{j},{a},{b},{c},{d}\n")
        };
        all_pairs(10)
            .map(row)
            .fold("# convention: i_invj\ni,j,m11,m12,m21,m22\n".to_owned(), |a, b| a + &b)
    };
    let folder = Folder::new();
    folder.write("in.csv", table(&|_| false));
    folder.run("solve in.csv --group so2").expect(0);
    folder.write("in.csv", table(&|[i, _]| i == 0));
    folder.run("solve in.csv --group so2").expect(3).says("reflections, not rotations: 9");
    folder.run("solve in.csv --group o2").expect(0);
}

#[test]
fn a_cost_above_the_truths_is_named() {
    // The plain spectral method is far from least squares where degrees differ this much.
    let folder = Folder::new();
    let pairs = all_pairs(10).chain((9..16).map(|i| [i, i + 1])).chain([[9, 16]]);
    folder
        .write("in.csv", angle_table(pairs, |[i, j]| if i >= 9 && j == i + 1 { 1.0 } else { 0.0 }));
    let truth = (0..17).map(|node| format!("{node},{}\n", true_angle([node, 0])));
    folder.write("truth.csv", truth.fold("node,angle_deg\n".to_owned(), |a, b| a + &b));
    assert_eq!(folder.json("solve in.csv --truth truth.csv --method mle")["warnings"], json!([]));
    folder
        .run("solve in.csv --truth truth.csv --method spectral-plain")
        .says("above that of the truth");
}

#[test]
fn a_zero_block_joins_nothing_and_is_no_evidence() {
    let folder = Folder::new();
    let table = "# convention: i_invj\ni,j,re,im\na,b,1,0.1\nb,c,1,0\na,c,1,0\n";
    folder.write("plain.csv", table);
    folder.write("zeros.csv", format!("{table}a,b,0,0\nc,d,0,0\n"));
    let plain = folder.json("solve plain.csv --errors");
    let zeros =
        folder.run("solve zeros.csv --errors --json").says("left out for being zero").json();
    assert!(zeros["components"] == 2 && zeros["unsupported"] == json!(["d"]), "{zeros:#}");
    for key in ["cost", "noise_level"] {
        assert_close(&[number(&zeros, key)], &[number(&plain, key)], 1e-12);
    }
}

#[test]
fn an_edge_listed_both_ways_counts_once() {
    let folder = Folder::new();
    let once = angle_table(all_pairs(9), |ends| if ends == [1, 6] { 40.0 } else { 0.0 });
    let reverse = |row: &str| {
        let [i, j, angle] = row.split(',').collect::<Vec<_>>()[..] else { panic!("{row}") };
        format!("{j},{i},{}\n", -angle.parse::<f64>().unwrap())
    };
    folder.write("twice.csv", once.lines().skip(2).map(reverse).fold(once.clone(), |a, b| a + &b));
    folder.write("once.csv", once);
    let [once, twice] = ["once", "twice"].map(|name| {
        folder.run(&format!("solve {name}.csv --errors --output {name}_out.csv")).expect(0);
        folder.numbers(&format!("{name}_out.csv"), "std_error")
    });
    assert_close(&twice, &once, 1e-9);
}

#[test]
fn the_verdict_does_not_depend_on_the_scale() {
    let folder = Folder::new();
    // One outlier, a dead node, and pure noise.
    type Test = fn([usize; 2]) -> bool;
    let cases: [(Test, i32); 3] =
        [(|ends| ends == [2, 5], 0), (|ends| ends.contains(&3), 3), (|_| true, 3)];
    for (is_wrong, status) in cases {
        let findings = [1.0, 0.01, 100.0].map(|scale| {
            let row = |ends @ [i, j]: [usize; 2]| {
                let error = wobble(ends) * if is_wrong(ends) { 1e4 } else { 0.5 };
                let (sine, cosine) = (true_angle(ends) + error).to_radians().sin_cos();
                format!("{i},{j},{},{}\n", scale * cosine, scale * sine)
            };
            folder.write(
                "in.csv",
                all_pairs(14)
                    .map(row)
                    .fold("# convention: i_invj\ni,j,re,im\n".to_owned(), |a, b| a + &b),
            );
            let ending = folder.run("solve in.csv --residuals edges.csv").expect(status);
            (rejected(&folder), ending.stderr)
        });
        assert!(findings.iter().all(|finding| *finding == findings[0]), "{findings:?}");
    }
}
