//! Pose graphs that are solved and written back.

use std::fmt::Write;

use crate::scene::{Pose, assert_same_poses};
use crate::support::*;

/// The numbers after the id of each vertex.
pub fn vertices(folder: &Folder, name: &str) -> Vec<Vec<f64>> {
    let text = folder.read(name);
    let numbers = |line: &str| line.split(' ').skip(2).map(|word| word.parse().unwrap()).collect();
    text.lines().filter(|line| line.starts_with("VERTEX")).map(numbers).collect()
}

fn headings(folder: &Folder) -> Vec<f64> {
    vertices(folder, "out.g2o").iter().map(|pose| pose[2]).collect()
}

/// Three poses in a row, each measured half a radian on from the last.
fn chain(fixed: &str) -> Folder {
    let folder = Folder::new();
    let vertices = "VERTEX_SE2 0 0 0 0.1\nVERTEX_SE2 1 1 0 1.50\nVERTEX_SE2 2 2 0 1.3\n";
    let edges = "EDGE_SE2 0 1 1 0 0.5\nEDGE_SE2 1 2 1 0 0.5\n";
    folder.write("in.g2o", format!("{vertices}FIX {fixed}\n{edges}"));
    folder
}

#[test]
fn a_fixed_vertex_keeps_its_heading_in_a_g2o_output_only() {
    let folder = chain("1 99");
    folder.json("solve in.g2o --output out.g2o");
    assert_close(&headings(&folder), &[1.0, 1.5, 2.0], 1e-9);
    assert!(folder.read("out.g2o").contains("VERTEX_SE2 1 1 0 1.50\n"));
    folder.json("solve in.g2o --output out.csv");
    assert_close(&folder.numbers("out.csv", "angle_rad"), &[0.0, 0.5, 1.0], 1e-9);
}

#[test]
fn several_fixed_vertices_are_anchors() {
    for (fixed, expected) in
        [("0", [0.1, 0.6, 1.1]), ("0 2", [0.1, 0.7, 1.3]), ("2\nFIX 0", [0.1, 0.7, 1.3])]
    {
        let folder = chain(fixed);
        folder.json("solve in.g2o --output out.g2o");
        assert_close(&headings(&folder), &expected, 1e-7);
    }
}

#[test]
fn given_anchors_join_the_fixed_vertices_and_override_them() {
    let folder = chain("0");
    let solve = "solve in.g2o --anchors known.csv --output out.g2o";
    folder.write("known.csv", "node,angle_rad\n2,0.9\n");
    folder.run(solve).expect(0);
    assert_close(&headings(&folder), &[0.1, 0.5, 0.9], 1e-7);
    folder.write("known.csv", "node,angle_rad\n0,-1\n");
    folder.run(solve).expect(0).says("the anchors turn 1 of the FIX vertices");
    assert_close(&headings(&folder), &[-1.0, -0.5, 0.0], 1e-7);
}

/// Solves noiseless `edges` from a file in which only one fixed vertex has its true pose.
fn assert_recovered(truth: &[Pose], vertex_tag: &str, edges: &str) {
    let (folder, mut graph) = (Folder::new(), String::new());
    for (node, pose) in truth.iter().enumerate() {
        let pose = if node == 2 { pose.text(" ") } else { "1 2 3 0 0 0 1".into() };
        writeln!(graph, "{vertex_tag} {node} {pose}").unwrap();
    }
    folder.write("in.g2o", graph + "FIX 2\n" + edges);
    for group in ["so3", "se3"] {
        folder.json(&format!("solve in.g2o --group {group} --output out.g2o"));
        let written = vertices(&folder, "out.g2o");
        let poses: Vec<_> = written.iter().map(|numbers| Pose::from_numbers(numbers)).collect();
        assert!(folder.read("out.g2o").ends_with(edges));
        assert_same_poses(&poses, truth, 1e-7);
    }
}

const PAIRS: [[usize; 2]; 5] = [[0, 1], [1, 2], [3, 2], [3, 0], [0, 2]];

#[test]
fn expmap_vertices_come_back_as_g2o_would_write_them() {
    // g2o holds camera-from-world poses and C = T_j T_i⁻¹, and writes the inverse of each.
    let held = Pose::random(4, 1.0, 3.0, 1);
    let edges = PAIRS.map(|[i, j]| {
        let written = held[j].times(held[i].inverse()).inverse();
        format!("EDGE_SE3:EXPMAP {i} {j} {}\n", written.text(" "))
    });
    let written: Vec<_> = held.iter().map(|pose| pose.inverse()).collect();
    assert_recovered(&written, "VERTEX_SE3:EXPMAP", &edges.concat());
}

#[test]
fn edges_between_sensors_give_the_poses_of_their_vertices() {
    let (truth, offsets) = (Pose::random(4, 1.0, 3.0, 1), Pose::random(2, 1.0, 1.0, 2));
    let parameters = [0, 1].map(|id| format!("PARAMS_SE3OFFSET {id} {}\n", offsets[id].text(" ")));
    let edges = PAIRS.map(|[i, j]| {
        let measured = truth[i].times(offsets[1]).inverse().times(truth[j].times(offsets[0]));
        format!("EDGE_SE3_OFFSET {i} {j} 1 0 {}\n", measured.text(" "))
    });
    assert_recovered(&truth, "VERTEX_SE3:QUAT", &(parameters.concat() + &edges.concat()));
}

#[test]
fn without_usable_positions_a_g2o_output_keeps_the_files_own() {
    let folder = Folder::new();
    let vertices_given = "VERTEX_SE2 0 5 6 0.1\nVERTEX_SE2 1 7 8 0\n";
    folder.write("in.g2o", format!("{vertices_given}EDGE_SE2 0 1 1 0 0.5 1 0 0 0 0 1\n"));
    folder.json("solve in.g2o --output out.g2o");
    assert_close(&vertices(&folder, "out.g2o").concat(), &[5.0, 6.0, 0.1, 7.0, 8.0, 0.6], 1e-9);
    folder.run("solve in.g2o --group se2").expect(1).says("between nodes 0 and 1");
}

#[test]
fn gtsams_odometry_is_solved_but_not_written_as_g2o() {
    let folder = Folder::new();
    folder.write("in.txt", "ODOMETRY 0 1 1 0 0.25 1e-4 0 0 4e-6 0 4e-6\n");
    folder.json("solve in.txt --output out.csv");
    assert_close(&folder.numbers("out.csv", "angle_rad"), &[0.0, 0.25], 1e-9);
    folder.run("solve in.txt --output out.g2o").expect(2).says("only a g2o file");
}
