use synch_io::ReadOptions;

use crate::open3d;
use crate::support::*;

const HEADER: &str = "i,j,qw,qx,qy,qz,h11,h12,h13,h22,h23,h33";

/// The translation's rows of a 6×6 upper triangle that has the identity there.
const POSITION: &str = "1 0 0 0 0 0 1 0 0 0 0 1 0 0 0";

fn table(upper: &str) -> String {
    format!("{HEADER}\n0,1,1,0,0,0,1,0,0,1,0,1\n1,2,1,0,0,0,{upper}\n")
}

fn full() -> ReadOptions {
    ReadOptions { full_weights: true, ..ReadOptions::default() }
}

#[test]
fn a_tables_triangle_becomes_a_symmetric_matrix() {
    for options in [ReadOptions::default(), full()] {
        let dataset = read_with(table("9,1,2,8,3,7"), &options).unwrap();
        assert_eq!(dataset.information.unwrap()[9..], [9., 1., 2., 1., 8., 3., 2., 3., 7.]);
        assert!(dataset.weights.is_none() && dataset.notes.is_empty());
    }
    let unit = ReadOptions { unit_weights: true, ..ReadOptions::default() };
    assert!(read_with(table("-1,0,0,0,0,0"), &unit).unwrap().information.is_none());
}

#[test]
fn a_matrix_may_be_singular_up_to_rounding_but_not_indefinite() {
    // The last is vvᵀ for v = (1, 2, 3)/√7, to six digits.
    let rounded = "0.142857,0.285714,0.428571,0.571429,0.857143,1.28571";
    for upper in ["0,0,0,0,0,0", "0,0,0,0,0,5", "1,1,0,1,0,0", rounded] {
        assert!(read(table(upper)).information.is_some());
    }
    for upper in ["1,2,0,1,0,1", "-1,0,0,-1,0,-1", "0,1,0,0,0,0", "1,0,0,1,0,-0.001"] {
        assert_refused(table(upper), 3, "not positive semidefinite");
    }
}

#[test]
fn a_matrix_of_zeros_drops_the_translation_too() {
    let dataset = read(format!("{HEADER},x,y,z\n0,1,1,0,0,0,0,0,0,0,0,0,1,2,3\n"));
    assert_eq!(dataset.position_weights.unwrap()[..], [0.0]);
}

#[test]
fn columns_that_cannot_be_information_are_refused() {
    let row = "0,1,1,0,0,0,9,1,2,8,3,7";
    assert_refused(format!("{HEADER},weight\n{row},1\n"), 1, "weight and h11");
    assert_refused(format!("{HEADER},sigma\n{row},1\n"), 1, "sigma and h11");
    assert_refused("i,j,qw,qx,qy,qz,h11,h22,h33\n0,1,1,0,0,0,1,1,1\n", 1, "h12 is missing");
    assert_refused(format!("{HEADER},h21,h31,h32\n{row},1,5,3\n"), 2, "h31 is \"5\"");
    assert!(read(format!("{HEADER},h21,h31,h32\n{row},1,2,3\n")).notes.is_empty());
    let error = read_with(table("1,0,0,1,0,1"), &group("o3")).unwrap_err();
    assert!(error.to_string().contains("for so3, not o3"), "{error}");
}

#[test]
fn a_pose_graph_gives_half_of_its_rotations_block() {
    let graphs = [
        format!("EDGE_SE3:QUAT 0 1 0 0 0 0 0 0 1 {POSITION} 4 2 0 6 0 8\n"),
        format!("EDGE3 0 1 0 0 0 0 0 0 {POSITION} 4 2 0 6 0 8\n"),
        "EDGE_SE3:EXPMAP 0 1 0 0 0 0 0 0 1 4 2 0 0 0 0 6 0 0 0 0 8 0 0 0 1 0 0 1 0 1\n".into(),
    ];
    for graph in graphs {
        let dataset = read_with(&graph, &full()).unwrap();
        assert_eq!(dataset.information.unwrap()[..], [2., 1., 0., 1., 3., 0., 0., 0., 4.]);
        // tr B⁻¹ = 10/20 + 1/8.
        assert_close(&dataset.weights.unwrap(), &[2.4]);
        assert_eq!(dataset.warnings.len(), usize::from(graph.contains("EXPMAP")));
        assert!(read(&graph).information.is_none());
    }
}

#[test]
fn an_isotropic_block_gives_the_weight_times_the_identity() {
    let graph = open3d::graph(&[open3d::edge(1, [6.0; 6]), open3d::edge(2, [0.0; 6])]);
    let dataset = read_with(graph, &full()).unwrap();
    assert_close(&dataset.weights.unwrap(), &[3.0, 0.0]);
    let expected = [[3., 0., 0., 0., 3., 0., 0., 0., 3.], [0.0; 9]].concat();
    assert_eq!(dataset.information.unwrap()[..], expected);
}

#[test]
fn an_offset_turns_the_information_to_the_vertexs_axes() {
    // The second sensor's x, y and z are its vertex's y, z and x.
    let offsets = "PARAMS_SE3OFFSET 0 0 0 0 0 0 0 1\nPARAMS_SE3OFFSET 1 0 0 0 0.5 0.5 0.5 0.5";
    let graph =
        format!("{offsets}\nEDGE_SE3_OFFSET 0 1 0 1 0 0 0 0 0 0 1 {POSITION} 2 0 0 4 0 6\n");
    let information = read_with(graph, &full()).unwrap().information.unwrap();
    assert_close(&information, &[3., 0., 0., 0., 1., 0., 0., 0., 2.]);
}

#[test]
fn a_singular_block_is_accepted_only_in_full() {
    let graph = format!("EDGE_SE3:QUAT 0 1 0 0 0 0 0 0 1 {POSITION} 2 0 0 2 0 0\n");
    assert_refused(&graph, 1, "not positive definite");
    assert_eq!(read_with(&graph, &full()).unwrap().information.unwrap()[..2], [1.0, 0.0]);
}

#[test]
fn full_weights_are_refused_where_there_are_none() {
    let spatial = format!("EDGE_SE3:QUAT 0 1 0 0 0 0 0 0 1 {POSITION} 2 0 0 2 0 2\n");
    let cases = [
        ("i,j,qw,qx,qy,qz,weight\n0,1,1,0,0,0,2\n", "so3", "this file has none"),
        ("EDGE_SE3:QUAT 0 1 0 0 0 0 0 0 1\n", "so3", "this file has none"),
        ("EDGE_SE2 0 1 1 0 0.2 5 0 0 5 0 9\n", "so2", "for so3, not so2"),
        (&spatial, "se3", "for so3, not se3"),
    ];
    for (text, name, cause) in cases {
        let error = read_with(text, &ReadOptions { full_weights: true, ..group(name) });
        assert!(error.unwrap_err().to_string().contains(cause), "{text}");
    }
}
