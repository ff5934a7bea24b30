//! Whole poses: `--group se2` and `se3`, and positions under `so2` and `so3`.

use serde_json::Value;

use crate::pose_graphs::vertices;
use crate::scene::*;
use crate::support::*;

const SOLVE: &str = "solve in.csv --group se3 --convention invi_j";

fn folder_with(scene: &Scene) -> Folder {
    let folder = Folder::new();
    folder.write("in.csv", scene.table());
    folder
}

fn written_poses(folder: &Folder) -> Vec<Pose> {
    vertices(folder, "out.g2o").iter().map(|numbers| Pose::from_numbers(numbers)).collect()
}

#[test]
fn noiseless_poses_come_back_in_every_convention() {
    for convention in ["i_invj", "j_invi", "invi_j", "invj_i"] {
        let scene = Scene::new(12, 3, convention, 0.0);
        let (folder, truth) = (folder_with(&scene), &scene.truth);
        folder.write("truth.csv", pose_table(truth.iter().copied().enumerate()));
        folder.write("known.csv", pose_table([(5, truth[5])]));
        let solve = format!("solve in.csv --group se3 --convention {convention} --output out.csv");

        let report = folder.json(&format!("{solve} --truth truth.csv"));
        assert!(number(&report, "loss") < 1e-15 && report["certified"] == true, "{report:#}");
        let free = truth[0].inverse();
        let moved = |&pose: &Pose| match convention.starts_with("inv") {
            true => free.times(pose),
            false => pose.times(free),
        };
        let expected: Vec<_> = truth.iter().map(moved).collect();
        assert_same_poses(&Pose::read_all(&folder, "out.csv"), &expected, 1e-8);

        folder.json(&format!("{solve} --anchors known.csv"));
        assert_same_poses(&Pose::read_all(&folder, "out.csv"), truth, 1e-8);
    }
}

#[test]
fn positions_show_that_a_planar_tables_ends_are_exchanged() {
    let heading = |Pose(Turn([.., z, w]), _): Pose| 2.0 * z.atan2(w);
    let flatten = |pose: Pose| {
        let (sine, cosine) = (heading(pose) / 2.0).sin_cos();
        Pose(Turn([0.0, 0.0, sine, cosine]), [pose.1[0], pose.1[1], 0.0])
    };
    let Scene { truth, edges } = Scene::new(20, 3, "invi_j", 0.0);
    let rows = edges.iter().map(|&([i, j], _)| {
        let ratio = Pose::ratio("invi_j", flatten(truth[i]), flatten(truth[j]));
        format!("{i},{j},{},{},{}\n", heading(ratio), ratio.1[0], ratio.1[1])
    });
    let folder = Folder::new();
    folder.write("in.csv", "i,j,angle_rad,x,y\n".to_owned() + &rows.collect::<String>());
    let solve = "solve in.csv --group se2 --outliers keep --convention";
    folder.json(&format!("{solve} invi_j"));
    folder.run(&format!("{solve} invj_i")).expect(3).says("far better under the convention invi_j");
}

#[test]
fn parallel_edges_are_averaged_by_their_position_weights() {
    let folder = Folder::new();
    folder.write("in.csv", "i,j,angle_deg,x,y,position_weight\na,b,90,1,0,3\na,b,90,1,4,1\n");
    let solve = "solve in.csv --group se2 --convention invi_j --outliers keep";
    let report = folder.json(&format!("{solve} --output out.csv --residuals edges.csv"));
    let found = ["angle_deg", "x", "y"].map(|column| folder.numbers("out.csv", column)[1]);
    assert_close(&found, &[90.0, 1.0, 1.0], 1e-9);
    assert_close(&[number(&report, "cost")], &[3.0 + 9.0], 1e-9);
    assert_close(&folder.numbers("edges.csv", "residual"), &[1.0, 3.0], 1e-9);
}

#[test]
fn each_method_reports_the_joint_cost_and_none_beats_the_certified_one() {
    let scene = Scene::new(30, 3, "invi_j", 0.05);
    let folder = folder_with(&scene);
    let cost = |method: &str| {
        let report = folder.json(&format!("{SOLVE} --method {method} --output out.csv"));
        let cost = scene.cost(&Pose::read_all(&folder, "out.csv"), [1.0; 2]);
        assert_close(&[number(&report, "cost")], &[cost], 1e-9);
        assert_eq!(report["certified"].as_bool(), matches!(method, "mle" | "auto").then_some(true));
        cost
    };
    let optimum = cost("mle");
    assert!(optimum < scene.cost(&scene.truth, [1.0; 2]));
    assert_close(&[cost("auto")], &[optimum], 1e-9);
    for method in ["spectral", "spectral-plain", "gpm"] {
        assert!(cost(method) > 1.001 * optimum, "{method}");
    }
    folder.run(&format!("{SOLVE} --method sdp")).expect(1).says("for whole poses");
}

#[test]
fn a_start_at_the_optimum_needs_no_steps_and_a_limit_is_reported() {
    let folder = folder_with(&Scene::new(30, 3, "invi_j", 0.05));
    folder.json(&format!("{SOLVE} --output first.csv"));
    let again = folder.json(&format!("{SOLVE} --start first.csv --max-iterations 1"));
    assert!(again["certified"] == true, "{again:#}");
    folder.run(&format!("{SOLVE} --max-iterations 1")).expect(3).says("iteration limit");
}

#[test]
fn the_loss_aligns_each_component_of_a_partial_truth_alone() {
    let mut scene = Scene::new(12, 3, "invi_j", 0.0);
    scene.edges.retain(|([i, j], _)| (*i < 6) == (*j < 6));
    let folder = folder_with(&scene);
    let mut truth: Vec<_> = [1, 2, 7, 8, 9].map(|node| (node, scene.truth[node])).into();
    folder.write("truth.csv", pose_table(truth.clone()));
    let report = folder.json(&format!("{SOLVE} --truth truth.csv"));
    assert!(report["components"] == 2 && number(&report, "loss") < 1e-15, "{report:#}");
    // Two nodes moved apart along the line between them are each off by half as much.
    let [first, second] = [0, 1].map(|row| truth[row].1.1);
    truth[1].1.1 = [0, 1, 2].map(|k| 2.0 * second[k] - first[k]);
    folder.write("truth.csv", pose_table(truth));
    let apart = scene.truth[1].squared_distances(scene.truth[2])[1];
    let loss = number(&folder.json(&format!("{SOLVE} --truth truth.csv")), "loss");
    assert_close(&[loss], &[apart / 2.0 / 5.0], 1e-9);
}

#[test]
fn an_anchor_in_the_wrong_place_is_not_trusted() {
    let scene = Scene::new(30, 3, "invi_j", 0.005);
    let (folder, mut last) = (folder_with(&scene), scene.truth[29]);
    let solve = format!("{SOLVE} --anchors known.csv --output out.csv");
    folder.write("known.csv", pose_table([(3, scene.truth[3]), (29, last)]));
    assert!(folder.json(&solve)["certified"] == true);
    last.1[0] += 5.0;
    folder.write("known.csv", pose_table([(3, scene.truth[3]), (29, last)]));
    folder.run(&solve).expect(3).says("positions conflict with the data").says("node 29");
    let poses = Pose::read_all(&folder, "out.csv");
    assert_same_poses(&[poses[3], poses[29]], &[scene.truth[3], last], 1e-12);
}

#[test]
fn fixed_vertices_that_the_edges_contradict_are_named_under_either_group() {
    let edges = [(0, 1, 1.0), (1, 2, 1.0), (2, 3, 1.0), (0, 2, 2.01), (1, 3, 1.99), (0, 3, 3.0)];
    let edges = edges.map(|(i, j, x)| format!("EDGE_SE2 {i} {j} {x} 0 0\n")).concat();
    let folder = Folder::new();
    for (group, (x, status)) in
        ["so2", "se2"].into_iter().flat_map(|group| [(group, (3, 0)), (group, (50, 3))])
    {
        folder
            .write("in.g2o", format!("VERTEX_SE2 0 0 0 0\nVERTEX_SE2 3 {x} 0 0\nFIX 0 3\n{edges}"));
        let ending =
            folder.run(&format!("solve in.g2o --group {group} --output out.g2o")).expect(status);
        assert_eq!(ending.stderr.contains("positions conflict"), status == 3);
    }
}

#[test]
fn a_closure_with_only_a_wrong_position_is_rejected_under_either_group() {
    let mut scene = Scene::new(30, 4, "invi_j", 0.002);
    scene.edge([10, 13]).1[1] += 4.0;
    let folder = Folder::new();
    folder.write("in.g2o", scene.g2o(&[0]));
    for group in ["so3", "se3"] {
        let solve = format!("solve in.g2o --group {group} --output out.g2o");
        assert!(folder.json(&format!("{solve} --outliers keep"))["rejected_edges"] == 0);
        assert!(folder.json(&solve)["rejected_edges"] == 1);
        let text = folder.read("out.g2o");
        let comments: Vec<_> = text.lines().filter(|line| line.starts_with('#')).collect();
        assert!(matches!(comments[..], [only] if only.contains("EDGE_SE3:QUAT 10 13 ")), "{text}");
        assert_same_poses(&written_poses(&folder), &scene.truth, 0.15);
    }
}

#[test]
fn fixed_vertices_stay_where_they_were_under_either_group() {
    let scene = Scene::new(20, 3, "invi_j", 0.002);
    for (group, fixed) in ["so3", "se3"]
        .into_iter()
        .flat_map(|group| [&[0][..], &[7], &[0, 19]].map(|fixed| (group, fixed)))
    {
        let (folder, text) = (Folder::new(), scene.g2o(fixed));
        let lines = fixed.iter().map(|node| format!("FIX {node}\n"));
        folder.write("in.g2o", text.clone() + &lines.collect::<String>());
        folder.json(&format!("solve in.g2o --group {group} --output out.g2o"));
        assert_same_poses(&written_poses(&folder), &scene.truth, 0.15);
        for &node in fixed {
            assert_eq!(folder.read("out.g2o").lines().nth(node), text.lines().nth(node));
        }
    }
}

#[test]
fn a_g2o_output_holds_the_certified_optimum() {
    let (scene, folder) = (Scene::new(20, 3, "invi_j", 0.05), Folder::new());
    folder.write("in.g2o", scene.g2o(&[0]));
    let report = folder.json("solve in.g2o --group se3 --output out.g2o");
    let cost = scene.cost(&written_poses(&folder), [1.0; 2]);
    assert_close(&[number(&report, "cost")], &[cost], 1e-9);
}

#[test]
fn ten_scans_with_failed_registrations_come_back_right() {
    let mut scene = Scene::new(10, 9, "invj_i", 0.002);
    let failed = [[0, 5], [1, 8], [2, 9], [3, 7]];
    for (ends, wrong) in failed.into_iter().zip(Pose::random(3, 1.0, 3.0, 7)) {
        *scene.edge(ends) = wrong;
    }
    scene.edge(failed[3]).1[2] += 1.0;
    let folder = Folder::new();
    folder.write("in.json", scene.open3d().to_string());
    for group in ["so3", "se3"] {
        let report = folder.json(&format!("solve in.json --group {group} --output out.json"));
        assert!(report["format"] == "open3d" && report["certified"] == true, "{report:#}");
        let (written, mut expected) = (folder.read("out.json"), scene.open3d());
        let written: Value = serde_json::from_str(&written).unwrap();
        expected["edges"].as_array_mut().unwrap().retain(|edge| {
            let ends = ["source_node_id", "target_node_id"].map(|key| number(edge, key) as usize);
            !failed.contains(&ends)
        });
        let ends = |graph: &Value| -> Vec<_> {
            let edges = graph["edges"].as_array().unwrap().iter();
            edges
                .map(|edge| ["source_node_id", "target_node_id"].map(|key| number(edge, key)))
                .collect()
        };
        assert_eq!(ends(&written), ends(&expected));
        for (node, pose) in written["nodes"].as_array().unwrap().iter().zip(&scene.truth) {
            let found: Vec<f64> = serde_json::from_value(node["pose"].clone()).unwrap();
            assert_close(&found, &pose.columns(), 0.03);
        }
    }
}

#[test]
fn a_registration_that_open3d_calls_certain_is_kept() {
    let (mut scene, folder) = (Scene::new(10, 9, "invj_i", 0.002), Folder::new());
    scene.edge([4, 5]).1[0] += 1.0;
    folder.write("in.json", scene.open3d().to_string());
    folder.run("solve in.json --group se3 --residuals edges.csv");
    let edge = scene.edges.iter().position(|edge| edge.0 == [4, 5]).unwrap();
    assert_eq!(folder.column("edges.csv", "rejected")[edge], "0");
}

#[test]
fn the_error_of_a_mean_of_positions_is_the_textbooks() {
    let rows = (0..20).map(|k| format!("a,b,0,{},0\n", [1.1, 0.9][k % 2]));
    let folder = Folder::new();
    folder.write("in.csv", "i,j,angle_deg,x,y\n".to_owned() + &rows.collect::<String>());
    let solve = "solve in.csv --group se2 --convention invi_j --outliers keep";
    let summary = folder.run(&format!("{solve} --errors --output out.csv")).expect(0).stdout;
    assert!(summary.contains("in position rms"), "{summary}");
    // The 20 edges have three residuals each, of which three in all are fitted.
    let variance: f64 = 20.0 * 0.01 / 57.0 / 20.0;
    let [angle, position] =
        ["std_error", "position_error"].map(|name| folder.numbers("out.csv", name));
    assert_close(&position, &[0.0, (2.0 * variance).sqrt()], 1e-9);
    assert_close(&angle, &[0.0, (variance / 2.0).sqrt().to_degrees()], 1e-9);
}

#[test]
fn the_plot_maps_a_square_as_a_square_and_marks_what_was_rejected() {
    // Two laps of a square whose sides are five steps, closed at every step, once wrongly.
    let turn = |step: usize| if step % 5 == 4 { 90 } else { 0 };
    let odometry = (0..39).map(|step| format!("{step},{},{},1,0\n", step + 1, turn(step)));
    let closures = (0..20).map(|step| format!("{step},{},0,0,0\n", step + 20));
    let rows: String = odometry.chain(closures).collect();
    let folder = Folder::new();
    folder.write("in.csv", format!("i,j,angle_deg,x,y\n{rows}2,12,0,1,0\n"));
    for group in ["so2", "se2"] {
        folder.json(&format!("solve in.csv --group {group} --convention invi_j --plot map.svg"));
        let svg = folder.read("map.svg");
        assert!(svg.contains("trajectory") && svg.contains("rejected\n"), "{svg}");
        let lines = svg.split("points=\"").skip(1).map(|rest| rest.split('"').next().unwrap());
        let points = lines.map(|line| line.split([' ', ',']).flat_map(str::parse::<i32>).collect());
        let path: Vec<i32> = points.into_iter().find(|path: &Vec<_>| path.len() == 80).unwrap();
        let [width, height] = [0, 1].map(|axis| {
            let values = || path.iter().skip(axis).step_by(2);
            values().max().unwrap() - values().min().unwrap()
        });
        assert!(width > 300 && width.abs_diff(height) <= 2, "{width} by {height}");
    }
}

#[test]
fn a_pose_graphs_summary_points_to_whole_poses() {
    let summary = Folder::with_samples().run("solve examples/data/ramp.g2o").expect(0).stdout;
    assert!(summary.starts_with("problem     so3") && summary.contains("se3 gives whole poses"));
}

#[test]
fn what_needs_a_compact_group_refuses_poses() {
    for command in ["simulate --output out.csv", "compare", "bound"] {
        let line = format!("{command} --group se3 --n 9 --p 1 --sigma 0.1");
        Folder::new().run(&line).expect(2).says("the group is se3; it must be compact");
    }
}
