use synch_io::{Convention, Format, PoseFile, ReadOptions};

use crate::support::*;

/// The first 15 numbers of a 6×6 upper triangle, far from positive definite.
const TRANSLATION_ROWS: &str = "-1 9 9 9 9 9 0 9 9 9 9 0 9 9 9";

#[test]
fn a_3d_edge_is_weighted_by_its_rotation_block_alone() {
    // The block [[2,1,0],[1,2,0],[0,0,4]] has an inverse of trace 2/3 + 2/3 + 1/4.
    let dataset = read(format!("EDGE_SE3:QUAT 4 2 7 7 7 0 0 3 3 {TRANSLATION_ROWS} 2 1 0 2 0 4\n"));
    assert_close(&numbers(&dataset.blocks), &QUARTER_TURN);
    assert_close(&dataset.weights.unwrap(), &[1.5 / (19.0 / 12.0)]);
    assert_eq!((dataset.convention, &dataset.edges[..]), (Some(Convention::InvIJ), &[[1, 0]][..]));
}

#[test]
fn the_angles_information_is_last_in_g2o_and_fourth_in_toro() {
    let g2o = read("EDGE_SE2 0 1 5 5 0 10 0 0 20 0 30\n");
    let toro = read("EDGE2 0 1 5 5 0 10 0 20 30 0 0\n");
    assert_eq!((g2o.format, toro.format), (Some(Format::G2o), Some(Format::Toro)));
    for dataset in [g2o, toro] {
        assert_eq!(
            (dataset.group().to_string(), dataset.weights.unwrap()[0]),
            ("so2".into(), 30.0)
        );
    }
    assert_refused("EDGE2 0 1 5 5 0 10 0 0 20 0 30\n", 1, "only in g2o's order");
}

#[test]
fn toro_turns_by_roll_then_pitch_then_yaw() {
    let right = std::f64::consts::FRAC_PI_2;
    let dataset = read(format!(
        "EDGE3 0 1 0 0 0 {right} 0 {right}\nEDGE3 0 1 0 0 0 {right} {right} 0\nEQUIV 0 1\n"
    ));
    let (z_after_x, y_after_x) =
        ([0., 0., 1., 1., 0., 0., 0., 1., 0.], [0., 1., 0., 0., 0., -1., -1., 0., 0.]);
    assert_close(&numbers(&dataset.blocks), &[z_after_x, y_after_x].concat());
    assert!(dataset.warnings[0].ends_with("1 EQUIV"));
}

#[test]
fn untidy_files_are_read_and_unknown_lines_are_named() {
    let dataset = read(
        "# a map\n\nvertex_se2 3 0 0 0\nFIX 3\n EDGE_SE2\t8646911284551352321 07 0 0 0 # loop\n\
         EDGE_SE2_XY 3 4 1 1 1 0 1\nEDGE_SE2_XY 3 5 1 1 1 0 1\n",
    );
    assert_eq!(labels(&dataset), ["3", "7", "8646911284551352321"]);
    assert!(dataset.weights.is_none());
    assert!(dataset.warnings.len() == 1 && dataset.warnings[0].ends_with("2 EDGE_SE2_XY"));
}

#[test]
fn a_pose_graph_is_recognised_under_thousands_of_landmarks() {
    for count in [3000, 200_000] {
        let text = "VERTEX_XY 9 0 0\n".repeat(count) + "EDGE_SE2 0 1 0 0 0\n";
        let dataset = read(&text);
        assert_eq!((dataset.format, &dataset.edges[..]), (Some(Format::G2o), &[[0, 1]][..]));
        assert!(dataset.warnings[0].ends_with(&format!("{count} VERTEX_XY")));
        let mixed = text.repeat(2).replacen("EDGE_SE2 0 1", "EDGE3 0 1 0 0 0", 1);
        assert_refused(mixed, 2 * count as u64 + 2, "other poses are 3D");
    }
}

#[test]
fn a_graph_of_unknown_lines_is_refused_with_their_tags() {
    assert_refused("EDGE_SIM3:EXPMAP 0 1 0 0 0 0 0 0 0\n", None, "1 EDGE_SIM3:EXPMAP");
}

#[test]
fn an_expmap_edge_has_its_rotations_information_first() {
    let input =
        file("EDGE_SE3:EXPMAP 0 1 7 7 7 0 0 3 3 2 1 0 9 9 9 2 0 9 9 9 4 9 9 9 -1 9 9 0 9 0\n");
    let dataset = synch_io::read(&input, &ReadOptions::default()).unwrap();
    assert_close(&numbers(&dataset.blocks), &QUARTER_TURN);
    assert_close(dataset.weights.as_ref().unwrap(), &[1.5 / (19.0 / 12.0)]);
    assert_eq!((dataset.convention, &dataset.edges[..]), (Some(Convention::InvIJ), &[[0, 1]][..]));
    let (g2o, mut out) = (PoseFile::read(&input, &dataset), Vec::new());
    g2o.unwrap().write(&mut out, &dataset.labels, &QUARTER_TURN_AT_123.repeat(2), &[]).unwrap();
    assert!(out.starts_with(b"VERTEX_SE3:EXPMAP 0 1 2 3 0 0 0.7071"));
}

#[test]
fn offsets_are_taken_out_of_an_edge_wherever_they_stand() {
    let plain = "EDGE_SE2 0 1 0 0 0\n".repeat(10_000);
    let planar = read(format!(
        "PARAMS_SE2OFFSET 4 9 9 0.5\n{plain}EDGE_SE2_OFFSET 1 2 4 7 1 0 0.25\nPARAMS_SE2OFFSET 7 9 9 2\n"
    ));
    let (sin, cos) = (0.5f64 + 0.25 - 2.0).sin_cos();
    assert_close(&numbers(&planar.blocks)[39_996..], &[1.0, 0.0, 0.0, 1.0, cos, -sin, sin, cos]);
    assert_eq!((planar.labels.len(), planar.warnings.len()), (3, 0));

    // A quarter turn about x carries y to z, so a turn about the sensors' y is one about z.
    let offset = "PARAMS_SE3OFFSET 3 9 9 9 1 0 0 1\n";
    let edge = "EDGE_SE3_OFFSET 0 1 3 3 1 0 0 0 1 0 1\n";
    assert_close(&numbers(&read([offset, offset, edge].concat()).blocks), &QUARTER_TURN);
    assert_refused(edge, 1, "offset 3, which no PARAMS_SE3OFFSET line gives");
    assert_refused([offset, &offset.replace("1 0 0", "0 1 0"), edge].concat(), 2, "another pose");
}

#[test]
fn odometry_ends_in_a_covariance_in_either_order() {
    let dataset = read("ODOMETRY 0 1 1 0 0.25 8 0 0 2 0 0.5\nODOMETRY 1 2 1 0 0 8 0 2 0.25 0 0\n");
    let (sin, cos) = 0.25f64.sin_cos();
    assert_close(&numbers(&dataset.blocks)[..4], &[cos, -sin, sin, cos]);
    assert_eq!(dataset.weights.unwrap()[..], [2.0, 4.0]);
    assert_refused("ODOMETRY 0 1 1 0 0.25 8 1 1 2 1 3\n", 1, "must be diagonal");
}

#[test]
fn bad_lines_are_refused_with_their_line() {
    for (line, cause) in [
        ("EDGE_SE2 1 2 0 0 nan 1 0 0 1 0 1", "field 6 is \"nan\""),
        ("EDGE_SE2 1 2 0 0 0 1 0 0 1", "found 10 fields where 6 or 12"),
        ("EDGE_SE2 1 2 0 0 0", "no information matrix but others do"),
        ("EDGE_S", "cut off"),
        ("EDGE_SE2 1 2 0 0 0 1 0 0 1 0 -1", "not positive definite"),
        ("EDGE_SE2 1 x 0 0 0 1 0 0 1 0 1", "id is \"x\""),
        ("EDGE_SE3:QUAT 1 2 0 0 0 0 0 0 1", "other poses are planar"),
    ] {
        assert_refused(format!("EDGE_SE2 0 1 0 0 0 1 0 0 1 0 1\n{line}"), 2, cause);
    }
    assert_refused("EDGE_SE3:QUAT 1 2 0 0 0 0 0 0 0\n", 1, "quaternion is zero");
    let indefinite = format!("EDGE_SE3:QUAT 1 2 0 0 0 0 0 0 1 {TRANSLATION_ROWS} 1 2 0 1 0 1\n");
    assert_refused(&indefinite, 1, "not positive definite");
    assert!(
        read_with(indefinite, &ReadOptions { unit_weights: true, ..ReadOptions::default() })
            .is_ok()
    );
}

#[test]
fn epipolar_geometries_hold_a_rotation_by_rows() {
    let dataset = read("8 3 0 -1 0 1 0 0 0 0 1 0.6 0.8 0\n");
    assert_eq!(numbers(&dataset.blocks), QUARTER_TURN);
    assert_eq!((dataset.convention, &dataset.edges[..]), (Some(Convention::IInvJ), &[[1, 0]][..]));
    assert_refused("8 3 0 -1 0 1 0 0 0 0 1 0.6 0.8 0\n8 4 0 -1 0\n", 2, "found 5 fields where 14");
}
