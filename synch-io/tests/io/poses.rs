use synch_groups::{GroupName, Rotation};
use synch_io::{
    AngleUnit, Dataset, Labels, Layout, PoseFile, ReadOptions, read_nodes, write_table,
};

use crate::support::*;

/// `[[2,1,0],[1,2,0],[0,0,4]]`, whose inverse has trace 19/12, and then five times the identity.
const INFORMATION: &str = "2 1 0 9 9 9 2 0 9 9 9 4 9 9 9 5 0 0 5 0 5";

fn read_as(name: &str, contents: &str) -> Dataset {
    read_with(contents, &group(name)).unwrap()
}

fn refusal(name: &str, contents: &str) -> String {
    read_with(contents, &group(name)).unwrap_err().to_string()
}

fn planar_poses(matrices: &[[f64; 9]]) -> Dataset {
    let (labels, edges) = (Labels::Integers(vec![4, 7]), vec![[1, 0]; matrices.len()]);
    Dataset::new(&GroupName::Pose(2), labels, edges, matrices.concat().into())
}

#[test]
fn a_position_is_weighted_by_its_own_block_in_every_order() {
    // The planar block is [[2,1],[1,4]], whose inverse has trace 6/7.
    for (line, weight) in [
        ("EDGE_SE2 0 1 1 2 0 2 1 0.5 4 0.5 9".to_owned(), 7.0 / 3.0),
        ("EDGE2 0 1 1 2 0 2 1 4 9 0.5 0.5".to_owned(), 7.0 / 3.0),
        ("ODOMETRY 0 1 1 2 0 3 0 0 5 0 9".to_owned(), 0.25),
        ("ODOMETRY 0 1 1 2 0 3 0 5 9 0 0".to_owned(), 0.25),
        (format!("EDGE_SE3:QUAT 0 1 1 2 3 0 0 0 1 {INFORMATION}"), 36.0 / 19.0),
        (format!("EDGE3 0 1 1 2 3 0 0 0 {INFORMATION}"), 36.0 / 19.0),
        (format!("EDGE_SE3:EXPMAP 0 1 1 2 3 0 0 0 1 {INFORMATION}"), 5.0),
    ] {
        let dataset = read(&line);
        assert_eq!(
            dataset.translations.as_ref().unwrap()[..],
            [1.0, 2.0, 3.0][..dataset.group().dim()]
        );
        assert_close(&dataset.position_weights.unwrap(), &[weight]);
    }
}

#[test]
fn poses_are_homogeneous_and_split_into_what_rotations_read() {
    let text = format!("EDGE_SE3:QUAT 0 1 1 2 3 0 0 1 1 {INFORMATION}\n").repeat(3000);
    let (poses, rotations) = (read_as("se3", &text), read(&text));
    assert_close(&numbers(&poses.blocks), &QUARTER_TURN_AT_123.repeat(3000));
    assert!(poses.translations.is_none());
    assert!(poses.to_measurements(Rotation::new(3)).is_err());
    let split = poses.split_poses().unwrap();
    assert_eq!(
        (&split.layout, numbers(&split.blocks)),
        (&rotations.layout, numbers(&rotations.blocks))
    );
    assert_eq!(split.translations.unwrap()[..], rotations.translations.unwrap()[..]);
    assert!(read_as("o3", &text).translations.is_none());
    assert!(refusal("se2", &text).contains("3D poses cannot hold elements of se2"));
}

#[test]
fn formats_without_positions_refuse_poses() {
    assert!(refusal("se3", "8 3 0 -1 0 1 0 0 0 0 1 0.6 0.8 0\n").contains("cannot hold"));
    let matrix = "%%MatrixMarket matrix coordinate real symmetric\n6 6 1\n4 1 2\n";
    assert!(refusal("se2", matrix).contains("cannot hold"));
    assert!(Dataset::from_dense(&GroupName::Pose(2), 6, &[1.0; 36]).is_err());
}

#[test]
fn offsets_move_an_edges_translation() {
    // The first sensor stands at (1, 0) and faces along y, so it sees the second at (1, 2). That
    // faces along y too, and is 3 ahead of its vertex.
    let right = std::f64::consts::FRAC_PI_2;
    let planar = format!(
        "EDGE_SE2 0 1 8 9 0\nEDGE_SE2_OFFSET 0 1 0 1 2 0 0\nPARAMS_SE2OFFSET 0 1 0 {right}\nPARAMS_SE2OFFSET 1 3 0 0\n"
    );
    assert_close(&read(&planar).translations.unwrap(), &[8.0, 9.0, 1.0, -1.0]);
    let spatial = "PARAMS_SE3OFFSET 0 1 0 5 0 0 1 1\nPARAMS_SE3OFFSET 1 0 0 2 0 0 0 1\n\
                   EDGE_SE3_OFFSET 0 1 0 1 2 0 0 0 0 0 1\n";
    assert_close(&numbers(&read_as("se3", spatial).blocks), &QUARTER_TURN_AT_123);
}

#[test]
fn missing_information_weighs_one_and_zero_information_nothing() {
    let bare = read_as("se2", "EDGE_SE2 0 1 1 2 0\n");
    assert!(bare.weights.is_none() && bare.position_weights.is_none());
    let zero = read_as("se2", "EDGE_SE2 0 1 1 2 0 0 0 0 0 0 0\nEDGE_SE2 0 1 1 2 0 3 0 0 3 0 5\n");
    assert_eq!(zero.weights.unwrap()[..], [0.0, 5.0]);
    assert_eq!(zero.position_weights.unwrap()[..], [0.0, 3.0]);
}

#[test]
fn singular_position_information_stops_poses_but_not_rotations() {
    let sound = "EDGE_SE2 0 1 1 2 0 1 0 0 1 0 1\n".repeat(5000);
    for information in ["0 0 0 0 0 5", "0.1 0.3 0 0.9 0 5", "1 2 0 1 0 5", "-1 0 0 -1 0 5"] {
        let text = format!("# map\n{sound}EDGE_SE2 7 3 1 2 0 {information}\n{sound}");
        let expected = "line 5002: the position's information on edge 5000 (between nodes 7 and 3)";
        assert!(refusal("se2", &text).contains(expected));
        let rotations = read(&text);
        assert!(rotations.translations.is_none() && rotations.position_weights.is_none());
        assert!(rotations.notes[0].starts_with("only the rotations are judged"));
        assert!(read_with(&text, &ReadOptions { unit_weights: true, ..group("se2") }).is_ok());
    }
}

#[test]
fn a_matrix_that_is_no_rigid_motion_is_refused_with_its_edge() {
    let sound = [1.0, 0.0, 5.0, 0.0, 1.0, 6.0, 0.0, 0.0, 1.0];
    for (matrix, cause) in [
        ([1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 5.0, 6.0, 1.0], "last row is [5.0, 6.0, 1.0]"),
        ([0.0, 1.0, 5.0, 1.0, 0.0, 6.0, 0.0, 0.0, 1.0], "reflection"),
        ([1.1, 0.0, 5.0, 0.0, 1.1, 6.0, 0.0, 0.0, 1.0], "not orthogonal"),
        ([1.0, 0.0, f64::NAN, 0.0, 1.0, 6.0, 0.0, 0.0, 1.0], "holds NaN"),
    ] {
        let error = planar_poses(&[sound, matrix]).split_poses().unwrap_err().to_string();
        assert!(
            error.contains("edge 1 (between nodes 7 and 4)") && error.contains(cause),
            "{error}"
        );
    }
}

#[test]
fn rounded_digits_are_projected_away() {
    let rounded = planar_poses(&[[0.707, -0.707, 5.0, 0.707, 0.707, 6.0, 0.0, 0.0, 1.0]]);
    let root = std::f64::consts::FRAC_1_SQRT_2;
    assert_close(&numbers(&rounded.split_poses().unwrap().blocks), &[root, -root, root, root]);
}

#[test]
fn a_table_has_positions_in_columns_of_their_own_or_in_its_matrix() {
    let text = "x,y,a,b,angle_deg,position_weight\n1,2,p,q,90,4\n";
    let poses = read_as("se2", text);
    assert_close(&numbers(&poses.blocks), &[0.0, -1.0, 1.0, 1.0, 0.0, 2.0, 0.0, 0.0, 1.0]);
    assert_eq!(labels(&poses), ["p", "q"]);
    assert_eq!(
        (poses.layout.angle_unit(), poses.position_weights.unwrap()[0]),
        (Some(AngleUnit::Degrees), 4.0)
    );

    let text = "i,j,x,y,z,qx,qy,qz,qw,weight\n0,1,1,2,3,0,0,1,1,0\n";
    assert_close(&numbers(&read_as("se3", text).blocks), &QUARTER_TURN_AT_123);
    assert_eq!(read(text).translations.unwrap()[..], [1.0, 2.0, 3.0]);
    assert_eq!(read(text).position_weights.unwrap()[..], [0.0]);

    let whole = read_as("se2", "i,j,m11,m12,m13,m21,m22,m23,m31,m32,m33\n0,1,0,-1,1,1,0,2,0,0,1\n");
    assert_eq!(whole.split_poses().unwrap().translations.unwrap()[..], [1.0, 2.0]);
    assert_eq!(whole.layout.for_results().columns(), ["m11", "m12", "m21", "m22", "x", "y"]);
}

#[test]
fn a_tables_positions_are_checked() {
    assert!(
        refusal("se2", "i,j,angle_rad,x\n0,1,0,1\n").contains("y is missing, and se2 needs it")
    );
    assert!(refusal("se2", "i,j,angle_rad,x,y,X\n0,1,0,1,2,3\n").contains("give the same thing"));
    let header = "i,j,angle_rad,x,y,position_weight\n";
    assert!(
        refusal("se2", &format!("{header}0,1,0,1,2,-1\n")).contains("position_weight is \"-1\"")
    );
    assert!(refusal("se2", &format!("{header}0,1,0,1,2,0\n")).contains("line 2: the position's"));
}

#[test]
fn nodes_named_x_and_y_are_no_position() {
    let dataset = read_as("so2", "x,y,angle_rad,day,who\n3,4,0,1,2\n");
    assert_eq!(labels(&dataset), ["3", "4"]);
    assert!(dataset.translations.is_none());
}

#[test]
fn poses_come_back_from_a_table_of_results() {
    let name = GroupName::Pose(3);
    let quaternions = read_as("se3", "EDGE3 0 1 0 0 0 0 0 0\n").layout.for_results();
    assert_eq!(quaternions.columns(), ["qx", "qy", "qz", "qw", "x", "y", "z"]);
    for layout in [quaternions, Layout::new(&name)] {
        assert_eq!(Layout::with_columns(&name, &layout.columns()).unwrap(), layout);
        let (columns, mut out) = ([vec!["node".to_owned()], layout.columns()].concat(), Vec::new());
        write_table(&mut out, &columns, 1, &|_, row| {
            row.integer(5);
            layout.encode(&QUARTER_TURN_AT_123, row);
        })
        .unwrap();
        assert_close(&numbers(&read_nodes(file(out), &name).unwrap().blocks), &QUARTER_TURN_AT_123);
    }
    let mirrored = file("node,m11,m12,m21,m22,x,y\na,1,0,0,-1,0,0\n");
    let error = read_nodes(mirrored, &GroupName::Pose(2)).unwrap_err().to_string();
    assert!(error.contains("node \"a\" is no rigid motion"), "{error}");
}

#[test]
fn rewriting_moves_vertices_adds_missing_ones_and_comments_out_outliers() {
    let input = file(
        "# kept\r\nVERTEX_SE2  1 2.50 3.0  0.0 # too\r\nVERTEX_SE2 2 0 0 0.1\r\nFIX 1\r\n\
         EDGE_SE2 1 5 0 0 0.3\r\nEDGE_SE2_XY 1 9 0 0 1 0 1\r\n EDGE_SE2 1 2 0 0 0.3",
    );
    let dataset = synch_io::read(&input, &ReadOptions::default()).unwrap();
    let g2o = PoseFile::read(&input, &dataset).unwrap();
    let (sin, cos) = 0.1f64.sin_cos();
    assert_close(g2o.pose(1).unwrap(), &[cos, -sin, 0.0, sin, cos, 0.0, 0.0, 0.0, 1.0]);
    assert!(g2o.is_fixed(0) && !g2o.is_fixed(1) && g2o.pose(2).is_none());
    let at = |x: f64, y: f64| [1.0, 0.0, x, 0.0, 1.0, y, 0.0, 0.0, 1.0];
    assert!(g2o.is_fixed_at(0, &[1.0, 0.0, 0.0, 1.0]) && !g2o.is_fixed_at(0, &at(2.5, 3.001)));

    let half_turn = [-1.0, 0.0, 6.0, -0.0, -1.0, 7.0, 0.0, 0.0, 1.0];
    let (poses, mut out) = ([at(2.5, 3.0 + 1e-12), half_turn, at(8.0, 9.0)].concat(), Vec::new());
    g2o.write(&mut out, &dataset.labels, &poses, &[1]).unwrap();
    let expected = "VERTEX_SE2 5 8 9 0\n# kept\r\nVERTEX_SE2  1 2.50 3.0  0.0 # too\r\n\
                    VERTEX_SE2 2 6 7 3.141592653589793\r\nFIX 1\r\nEDGE_SE2 1 5 0 0 0.3\r\n\
                    EDGE_SE2_XY 1 9 0 0 1 0 1\r\n #EDGE_SE2 1 2 0 0 0.3";
    assert_eq!(String::from_utf8(out).unwrap(), expected);
    assert!(g2o.write(&mut Vec::new(), &dataset.labels, &poses[1..], &[]).is_err());
    let changed = PoseFile::read(file("EDGE_SE2 1 5 0 0 0.3\n"), &dataset).unwrap_err();
    assert!(changed.to_string().contains("1 edges where it had 2"));
}
