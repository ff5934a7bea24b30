use std::f64::consts::PI;

use crate::scene::Pose;
use crate::support::*;

const CONVENTIONS: [&str; 4] = ["i_invj", "j_invi", "invi_j", "invj_i"];

/// Three angles whose differences miss closing by 3°, which least squares shares out evenly.
const TRIANGLE: &str = "# convention: i-j\ni,j,angle_deg\na,b,11\nb,c,21\nc,a,-29\n";

#[test]
fn a_triangle_shares_its_gap_evenly_and_is_certified() {
    let folder = Folder::new();
    folder.write("in.csv", TRIANGLE);
    let report = folder.json("solve in.csv --errors --output out.csv --residuals edges.csv");
    assert!(folder.read("out.csv").starts_with("node,component,angle_deg,std_error\na,0,0,0\n"));
    assert_close(&folder.numbers("out.csv", "angle_deg"), &[0.0, -10.0, -30.0], 1e-6);
    // One cycle gives σ² = 3·(1°)², and a resistance of 2/3 lies between two nodes.
    assert_close(&folder.numbers("out.csv", "std_error"), &[0.0, 2f64.sqrt(), 2f64.sqrt()], 1e-3);
    let chord = 2.0 * (PI / 360.0).sin();
    assert_close(&folder.numbers("edges.csv", "residual"), &[chord; 3], 1e-8);
    assert_close(
        &[number(&report, "cost"), number(&report, "lower_bound")],
        &[3.0 * chord * chord; 2],
        1e-9,
    );
    assert!(
        report["method"] == "mle" && report["certified"] == true && report["converged"] == true
    );
    assert!(folder.run("solve in.csv").stdout.contains("proved to be the least"));
}

#[test]
fn every_convention_gives_back_the_rotations_it_was_made_from() {
    let folder = Folder::new();
    let truth = Turn::random(12, 2.0, 1);
    folder.write("truth.csv", node_table(truth.iter().copied().enumerate()));
    folder.write("anchors.csv", node_table([(5, truth[5])]));
    for convention in CONVENTIONS {
        folder.write("in.csv", rotation_table(&truth, convention, 3, 0.0));
        let solve =
            format!("solve in.csv --convention {convention} --truth truth.csv --output out.csv");
        assert!(number(&folder.json(&solve), "loss") < 1e-14);
        for (found, &own) in Turn::read_all(&folder, "out.csv").into_iter().zip(&truth) {
            let side = if convention.starts_with("inv") { "invj_i" } else { "i_invj" };
            assert!(found.distance(Turn::ratio(side, own, truth[0])) < 1e-7, "{convention}");
        }
        folder.json(&format!("{solve} --anchors anchors.csv"));
        let mut pairs = Turn::read_all(&folder, "out.csv").into_iter().zip(&truth);
        assert!(pairs.all(|(found, &own)| found.distance(own) < 1e-7), "{convention}");
    }
}

#[test]
fn a_table_needs_a_convention_unless_it_holds_signs() {
    let folder = Folder::new();
    folder.write("angles.csv", "i,j,angle_rad\n0,1,1\n");
    folder.run("solve angles.csv").expect(1).says("angles.csv").says("--convention");
    folder.write("signs.csv", "i,j,sign\n0,1,-2\n1,2,1\n");
    folder.json("solve signs.csv --output out.csv");
    assert_eq!(folder.read("out.csv"), "node,component,sign\n0,0,1\n1,0,-1\n2,0,-1\n");
}

#[test]
fn finite_groups_and_products_are_written_in_their_own_columns() {
    let folder = Folder::new();
    for (group, columns, edges, expected) in [
        ("z8", "shift", ["3", "-1"], ["0", "3", "2"]),
        ("s3", "perm", ["1 2 0", "1 0 2"], ["0 1 2", "1 2 0", "0 2 1"]),
        ("z4xz2", "shift,sign", ["1,-1", "2,-1"], ["0,1", "1,-1", "3,1"]),
    ] {
        folder.write("in.csv", format!("i,j,{columns}\na,b,{}\nb,c,{}\n", edges[0], edges[1]));
        folder.json(&format!("solve in.csv --group {group} --convention j_invi --output out.csv"));
        let [a, b, c] = expected;
        assert_eq!(
            folder.read("out.csv"),
            format!("node,component,{columns}\na,0,{a}\nb,0,{b}\nc,0,{c}\n")
        );
    }
}

#[test]
fn every_method_solves_and_only_some_certify() {
    let folder = Folder::with_samples();
    let best = number(&folder.json("solve examples/data/ramp.g2o"), "cost");
    for method in ["spectral", "gpm", "mle", "sdp"] {
        let report = folder.json(&format!("solve examples/data/ramp.g2o --method {method}"));
        assert!((1.0 - 1e-8..1.001).contains(&(number(&report, "cost") / best)), "{report:#}");
        assert_eq!(report["certified"].is_null(), ["spectral", "gpm"].contains(&method));
        assert_eq!(report["method"], method);
    }
}

#[test]
fn order_direction_labels_scale_and_threads_do_not_change_the_result() {
    let folder = Folder::new();
    folder.write("in.csv", "i,j,angle_deg,weight\n0,1,11,1\n1,2,21,2\n2,0,-29,3\n0,1,12,1\n");
    folder.json("solve in.csv --convention i-j --output plain.csv");
    for scale in ["e-12", "e12"] {
        let [a, b, c] = ["-4", "900", "9000000000000000000"];
        let rows = format!(
            "{a},{c},29,3{scale}\n{b},{a},-12,1{scale}\n{b},{b},5,1\n{b},{c},21,2{scale}\n{a},{b},11,1{scale}\n"
        );
        folder.write("in.csv", format!("i,j,angle_deg,weight\n{rows}"));
        let report = folder.json("solve in.csv --convention i-j --output out.csv --threads 3");
        assert_close(
            &folder.numbers("out.csv", "angle_deg"),
            &folder.numbers("plain.csv", "angle_deg"),
            1e-6,
        );
        assert_eq!(folder.column("out.csv", "node"), [a, b, c]);
        assert!(report["self_loops"] == 1 && report["certified"] == true);
    }
}

#[test]
fn a_wrong_edge_is_rejected_by_default_and_kept_by_a_named_method() {
    let folder = Folder::with_samples();
    let solve = "solve examples/data/antennas.csv --truth examples/data/antennas_truth.csv";
    let robust = folder.json(&format!("{solve} --residuals edges.csv"));
    let table = folder.read("edges.csv");
    let rejected: Vec<_> = table.lines().filter(|row| row.ends_with(",1")).collect();
    assert!(rejected.len() == 1 && rejected[0].starts_with("E2,N3,"), "{rejected:?}");
    for options in ["--method mle", "--outliers keep"] {
        let plain = folder.json(&format!("{solve} {options}"));
        assert!(
            plain["rejected_edges"] == 0 && number(&plain, "loss") > 10.0 * number(&robust, "loss")
        );
        assert!(plain["worst_edges"][0]["i"] == "E2" && plain["worst_edges"][0]["j"] == "N3");
    }
    assert_eq!(
        folder.json(&format!("{solve} --method spectral --outliers reject"))["rejected_edges"],
        1
    );
}

#[test]
fn anchors_are_held_in_the_fit_and_free_components_start_at_the_identity() {
    let folder = Folder::new();
    folder.write("in.csv", "i,j,angle_deg\na,b,10\nb,c,10\nx,y,-190\n");
    folder.write("anchors.csv", "node,angle_deg\nc,74\na,50\n");
    folder.json("solve in.csv --convention j-i --anchors anchors.csv --output out.csv");
    assert_close(&folder.numbers("out.csv", "angle_deg"), &[50.0, 62.0, 74.0, 0.0, 170.0], 1e-6);
    assert_eq!(folder.column("out.csv", "component"), ["0", "0", "0", "1", "1"]);
}

#[test]
fn tables_of_nodes_are_checked_against_the_edges() {
    let folder = Folder::new();
    folder.write("in.csv", TRIANGLE);
    folder.write("some.csv", "node,angle_deg\nb,90\nc,70\nd,0\n");
    let report =
        folder.run("solve in.csv --truth some.csv --json").expect(0).says("only 2 of the 3").json();
    assert!(number(&report, "loss") < 1e-14);
    folder.run("solve in.csv --anchors some.csv").expect(1).says("some.csv: node \"d\"");
    folder.write("off.csv", "node,re,im\na,2,0\n");
    folder
        .run("solve in.csv --truth off.csv")
        .expect(1)
        .says("off.csv: node \"a\" of the truth is no element of u1");
}

#[test]
fn a_rewritten_pose_graph_keeps_its_first_vertex_and_its_edges() {
    let folder = Folder::new();
    let truth = Turn::random(3, 2.0, 2);
    let edge = |i: usize, j: usize| {
        format!(
            "EDGE_SE3:QUAT {i} {j} 1 0 0 {}\n",
            Turn::ratio("invi_j", truth[i], truth[j]).text(" ")
        )
    };
    let edges = edge(1, 0) + &edge(1, 2);
    let vertices = format!(
        "VERTEX_SE3:QUAT 0 1 2 3 {}\nVERTEX_SE3:QUAT 1 4 5 6 0 0 0 1\nVERTEX_SE3:QUAT 2 7 8 9 0 0 0 1\n",
        truth[0].text(" ")
    );
    folder.write("in.g2o", vertices + &edges);
    assert_eq!(folder.json("solve in.g2o --output out.g2o")["frame"], "world-from-body");
    let written = folder.read("out.g2o");
    let [first, last] = [0, 2].map(|node| Turn::ratio("invi_j", truth[1], truth[node]));
    let start = Pose(truth[0], [1.0, 2.0, 3.0]);
    let middle = start.times(Pose(first, [1.0, 0.0, 0.0]).inverse());
    let expected = [start, middle, middle.times(Pose(last, [1.0, 0.0, 0.0]))];
    for (node, line) in written.strip_suffix(&edges).unwrap().lines().enumerate() {
        let fields: Vec<f64> =
            line.split(' ').skip(2).map(|field| field.parse().unwrap()).collect();
        assert_close(&fields[..3], &expected[node].1, 1e-7);
        assert!(Turn(fields[3..].try_into().unwrap()).distance(truth[node]) < 1e-7);
    }
}

#[test]
fn the_plot_shows_residuals_and_errors_and_keeps_a_name_as_text() {
    let folder = Folder::with_samples();
    folder.write("<b>&.csv", folder.read("examples/data/antennas.csv"));
    folder.json("solve <b>&.csv --errors --plot fit.svg");
    let svg = folder.read("fit.svg");
    for text in ["&lt;b&gt;&amp;.csv", "rejected edges", "standard error (degrees)"] {
        assert!(svg.contains(text), "{text}");
    }
}

#[test]
fn a_run_resumes_from_its_own_output_under_any_convention() {
    let folder = Folder::with_samples();
    let graph = "solve examples/data/ramp.g2o";
    let optimum = folder.json(&format!("{graph} --output best.csv"));
    let cut =
        folder.run(&format!("{graph} --method gpm --max-iterations 2 --json")).expect(3).json();
    assert_eq!(number(&cut, "iterations"), 2.0);
    let resumed = folder.json(&format!("{graph} --method gpm --max-iterations 2 --start best.csv"));
    assert_close(&[number(&resumed, "cost")], &[number(&optimum, "cost")], 1e-8);
    assert_eq!(folder.json(&format!("{graph} --method auto"))["cost"], optimum["cost"]);

    folder
        .write("part.csv", folder.read("best.csv").lines().take(4).collect::<Vec<_>>().join("\n"));
    folder
        .run(&format!("{graph} --start part.csv"))
        .expect(1)
        .says("part.csv: node \"3\" is missing");
    folder.run(&format!("{graph} --start best.csv --output best.csv")).expect(2);
    folder.run(&format!("{graph} --tolerance 1")).expect(2).says("the tolerance is 1");
}
