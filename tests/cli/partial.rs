//! Common lines, matches with gaps, information matrices and gravity.

use std::fmt::Write;

use crate::support::*;

/// `vector` under a rotation.
fn turned(turn: Turn, [x, y, z]: [f64; 3]) -> [f64; 3] {
    let [x, y, z, _] = turn.times(Turn([x, y, z, 0.0])).times(turn.inverse()).0;
    [x, y, z]
}

fn line_table(images: &[Turn]) -> String {
    let mut table = String::from("i,j,line_i_deg,line_j_deg\n");
    for (i, j) in (0..images.len()).flat_map(|j| (0..j).map(move |i| (i, j))) {
        let [[a, b, c], [d, e, f]] = [i, j].map(|k| turned(images[k], [0.0, 0.0, 1.0]));
        let line = [b * f - c * e, c * d - a * f, a * e - b * d];
        let [first, second] = [i, j]
            .map(|k| turned(images[k].inverse(), line))
            .map(|[x, y, _]| y.atan2(x).to_degrees());
        writeln!(table, "{i},{j},{first},{second}").unwrap();
    }
    table
}

fn gravity_table(readings: impl IntoIterator<Item = [f64; 3]>) -> String {
    let rows =
        readings.into_iter().enumerate().map(|(node, [x, y, z])| format!("{node},{x},{y},{z}\n"));
    rows.fold("node,gx,gy,gz\n".into(), |table, row| table + &row)
}

const DOWN: [f64; 3] = [0.0, 0.0, -1.0];

#[test]
fn the_bias_of_eigenvectors_on_exact_lines_is_not_trusted() {
    let folder = Folder::new();
    folder.write("lines.csv", line_table(&Turn::random(25, 2.0, 1)));
    for method in ["spectral", "spectral-plain"] {
        folder.run(&format!("solve lines.csv --method {method}")).expect(3).says("is biased");
    }
    assert!(number(&folder.json("solve lines.csv --method gpm"), "rms_residual") < 1e-4);
}

#[test]
fn exact_lines_give_the_truth_or_its_mirror_image_and_the_summary_says_so() {
    let (folder, images) = (Folder::new(), Turn::random(25, 2.0, 1));
    folder.write("lines.csv", line_table(&images));
    let mirror = |&Turn([x, y, z, w]): &Turn| Turn([-x, -y, z, w]);
    let both = [images.clone(), images.iter().map(mirror).collect()];
    for truth in &both {
        folder.write("truth.csv", node_table(truth.iter().copied().enumerate()));
        let report = folder.json("solve lines.csv --truth truth.csv --output found.csv");
        assert!(number(&report, "loss") < 1e-8 && number(&report, "rms_residual") < 1e-4);
        assert!(report["common_lines"] == true && report["partial"] == true);
    }
    let found = Turn::read_all(&folder, "found.csv");
    let is_found = |truth: &Vec<Turn>| {
        (0..25).all(|k| found[k].distance(truth[0].inverse().times(truth[k])) < 1e-4)
    };
    assert!(both.iter().any(is_found));
    assert!(folder.run("solve lines.csv").expect(0).stdout.contains("mirror image"));
}

#[test]
fn simulated_lines_are_solved_among_outliers_and_doubted_when_all_are_random() {
    let folder = Folder::new();
    let model = "simulate --group so3 --common-lines --graph complete --n 80 --sigma 0.02";
    folder.json(&format!("{model} --outlier-rate 0.5 --output lines.csv --truth truth.csv"));
    assert!(number(&folder.json("solve lines.csv --truth truth.csv"), "loss") < 1e-3);
    folder.json(&format!("{model} --outlier-rate 1 --output noise.csv"));
    folder.run("solve noise.csv").expect(3);
    folder.run("solve noise.csv --outliers keep").expect(3).says("too noisy");
    let other_group = model.replace("so3", "u1");
    folder.run(&format!("{other_group} --output no.csv")).expect(2).says("so3 for common lines");
}

#[test]
fn matches_with_gaps_are_joined_into_tracks() {
    let folder = Folder::new();
    // The views hold the points xyz, wyx and zw.
    let rows = "a,b,-1 1 0\na,c,2 -1\nb,c,-1 0\n";
    folder.write("matches.csv", format!("# convention: i_invj\ni,j,perm\n{rows}"));
    let report = folder.json("solve matches.csv --group s4 --output places.csv");
    assert!(report["partial"] == true && number(&report, "rms_residual") < 1e-6);
    let places = folder.column("places.csv", "perm");
    let place = |view: usize, point| places[view].split(' ').position(|held| held == point);
    assert_eq!(place(0, "0"), place(1, "2"));
    assert_eq!(place(0, "1"), place(1, "1"));
    assert_eq!(place(0, "2"), place(2, "0"));
    assert_eq!(place(1, "0"), place(2, "1"));
}

#[test]
fn each_of_two_edges_decides_the_axis_that_it_knows() {
    let folder = Folder::new();
    let header = "# convention: i_invj\ni,j,qx,qy,qz,qw,h11,h12,h13,h22,h23,h33\n";
    let rows = "a,b,0.001,0,0,1,9,0,0,1,0,1\na,b,0,0.001,0,1,1,0,0,4,0,1\n";
    folder.write("edges.csv", format!("{header}{rows}"));
    let first = |options: &str| {
        let report = folder.json(&format!("solve edges.csv --output found.csv {options}"));
        (report["information"] == true, Turn::read_all(&folder, "found.csv")[1].inverse())
    };
    let (is_used, found) = first("");
    assert!(is_used && found.distance(Turn([0.0009, 0.0008, 0.0, 1.0])) < 1e-5);
    let (is_used, found) = first("--weights unit");
    assert!(!is_used && found.distance(Turn([0.0005, 0.0005, 0.0, 1.0])) < 1e-5);
}

#[test]
fn gravity_sets_the_vertical_and_a_wrong_reading_is_named() {
    let (folder, truth) = (Folder::new(), Turn::random(30, 2.0, 2));
    folder.write("edges.csv", rotation_table(&truth, "j_invi", 5, 0.005));
    let noise = Turn::random(30, 0.001, 3);
    let mut readings: Vec<_> = (0..30).map(|k| turned(noise[k].times(truth[k]), DOWN)).collect();
    readings[4].rotate_left(1);
    folder.write("down.csv", gravity_table(readings));
    let command = "solve edges.csv --convention j_invi --output found.csv --gravity";
    let report = folder.json(&format!("{command} down.csv"));
    assert!(report["gravity_readings"] == 30 && report["rejected_readings"][0] == "4");
    for (found, right) in Turn::read_all(&folder, "found.csv").into_iter().zip(truth) {
        assert_close(&turned(found, DOWN), &turned(right, DOWN), 0.01);
    }
    assert!(folder.run(&format!("{command} down.csv")).stdout.contains("30 readings, 1 rejected"));
    assert!(folder.json(&format!("{command} none"))["gravity_readings"] == 0);
}

#[test]
fn a_pose_graph_that_is_written_back_stays_level() {
    let folder = Folder::with_samples();
    folder.write("down.csv", gravity_table([[0.6, 0.0, -0.8]]));
    folder
        .json("solve examples/data/ramp.g2o --weights full --gravity down.csv --output level.g2o");
    let written = folder.read("level.g2o");
    let vertex = written.lines().find(|line| line.starts_with("VERTEX_SE3:QUAT 0 ")).unwrap();
    let numbers: Vec<f64> = vertex.split(' ').skip(5).map(|cell| cell.parse().unwrap()).collect();
    assert_close(&turned(Turn(numbers.try_into().unwrap()), [0.6, 0.0, -0.8]), &DOWN, 1e-6);
}

#[test]
fn what_cannot_be_combined_is_refused() {
    let folder = Folder::with_samples();
    folder.write("down.csv", gravity_table([DOWN]));
    folder.write("other.csv", "node,gx,gy,gz\nelsewhere,0,0,1\n");
    let run = |options| folder.run(&format!("solve examples/data/ramp.g2o {options}"));
    run("--group se3 --gravity down.csv").expect(1).says("so3, not se3");
    run("--group se3 --weights full").expect(1).says("se3");
    run("--gravity other.csv").expect(1).says("other.csv: node \"elsewhere\"");
    run("--gravity down.csv --output down.csv").expect(2);
}
