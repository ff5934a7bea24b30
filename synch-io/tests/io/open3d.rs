use synch_io::{Convention, Format, PoseFile, ReadOptions};

use crate::support::*;

/// `QUARTER_TURN_AT_123`, by columns.
const MOTION: &str = "[0,1,0,0,-1,0,0,0,0,0,1,0,1,2,3,1]";
const IDENTITY: &str = "[1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1]";

/// An edge from node `source` to node 0, on one line, with diagonal information.
pub fn edge(source: i32, diagonal: [f64; 6]) -> String {
    let information: Vec<_> =
        (0..36).map(|k| if k % 7 == 0 { diagonal[k / 7] } else { 0.0 }).collect();
    format!(
        r#"{{"information":{information:?},"source_node_id":{source},"target_node_id":0,"transformation":{MOTION},"uncertain":true}}"#
    )
}

/// A graph of three nodes whose edges start on line 2.
pub fn graph(edges: &[String]) -> String {
    let nodes = vec![format!(r#"{{"pose":{IDENTITY},"name":"scan"}}"#); 3].join(",");
    format!(
        "{{\"class_name\":\"PoseGraph\",\"edges\":[\n{}\n],\"nodes\":[{nodes}]}}",
        edges.join(",\n")
    )
}

#[test]
fn the_target_is_the_first_node_and_the_rotations_information_comes_first() {
    let certain = edge(1, [1.0; 6]).replace("true", "false").replace("id\":1", "id\":1.0");
    let text = graph(&[edge(2, [1.0, 2.0, 4.0, 5.0, 5.0, 5.0]), certain]);
    let dataset = read(&text);
    assert_eq!(
        (dataset.format, dataset.convention),
        (Some(Format::Open3d), Some(Convention::InvIJ))
    );
    assert_eq!(
        (&dataset.edges[..], dataset.certain),
        (&[[0, 2], [0, 1]][..], Some(vec![false, true]))
    );
    assert_eq!(numbers(&dataset.blocks), QUARTER_TURN.repeat(2));
    assert_eq!(dataset.translations.unwrap()[..3], [1.0, 2.0, 3.0]);
    assert_close(&dataset.weights.unwrap(), &[1.5 / 1.75, 0.5]);
    assert_close(&dataset.position_weights.unwrap(), &[5.0, 1.0]);
    let poses = read_with(&text, &group("se3")).unwrap();
    assert_eq!(numbers(&poses.blocks), QUARTER_TURN_AT_123.repeat(2));
}

#[test]
fn registrations_that_matched_one_point_or_none_have_no_weight() {
    let none = edge(1, [0.0; 6]).replace(MOTION, &format!("[{}]", ["null"; 16].join(",")));
    let one = edge(1, [0.0, 4.0, 4.0, 1.0, 1.0, 1.0]);
    let dataset = read_with(graph(&[none, one, edge(2, [2.0; 6])]), &group("se3")).unwrap();
    assert!(dataset.split_poses().is_ok() && dataset.notes[0].ends_with("rotation: 1"));
    assert_close(&dataset.weights.unwrap(), &[0.0, 0.0, 1.0]);
    assert_close(&dataset.position_weights.unwrap(), &[0.0, 0.0, 2.0]);
}

#[test]
fn a_bad_edge_is_refused_with_its_line() {
    let sound = edge(1, [1.0; 6]);
    for (bad, cause) in [
        (edge(3, [1.0; 6]), "source_node_id is \"3\""),
        (edge(1, [1.0, 1.0, -1.0, 1.0, 1.0, 1.0]), "not positive definite"),
        (sound.replace("[0,1,", "[0,-1,"), "edge 1 (between nodes 0 and 1) is no rigid motion"),
        (sound.replace("[0,1,", "["), "has 14 numbers, not 16"),
        (sound.replace("information", "other"), "no information matrix but others do"),
        (sound.replace("target_node_id", "other"), "missing field `target_node_id`"),
        (sound.replace("true", "yes"), "expected value"),
    ] {
        assert_refused(graph(&[sound.clone(), bad]), 3, cause);
    }
    assert_refused(graph(&[]), None, "no edges");
    assert_refused(graph(&[sound]).replace("PoseGraph", "Camera"), None, "must be PoseGraph");
    let flat = graph(&[edge(1, [1.0, 1.0, 1.0, 1.0, 1.0, 0.0])]);
    assert_eq!(read_with(&flat, &group("se3")).unwrap_err().line, Some(2));
    assert!(read(flat).translations.is_none());
}

#[test]
fn json_is_recognised_on_one_long_line_and_in_utf16() {
    let text = graph(&[edge(1, [1.0; 6])]).replace('\n', "");
    assert_eq!(read(text.clone() + &" ".repeat(17 << 20)).edges.len(), 1);
    let wide: Vec<_> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(wide).edges.len(), 1);
}

#[test]
fn rewriting_changes_the_poses_and_leaves_out_any_set_of_edges() {
    let edges = [1.0, 2.0, 3.0].map(|weight| edge(1, [weight; 6]));
    let input = file(graph(&edges));
    let dataset = synch_io::read(&input, &ReadOptions::default()).unwrap();
    let json = PoseFile::read(&input, &dataset).unwrap();
    assert!(json.pose(2).is_some() && !json.is_fixed(2));
    for set in 0..8 {
        let (rejected, kept): (Vec<usize>, Vec<_>) = (0..3).partition(|edge| set >> edge & 1 == 1);
        let mut out = Vec::new();
        json.write(&mut out, &dataset.labels, &QUARTER_TURN_AT_123.repeat(3), &rejected).unwrap();
        let kept: Vec<_> = kept.into_iter().map(|edge| edges[edge].clone()).collect();
        let expected = graph(&kept).replace(IDENTITY, MOTION);
        assert_eq!(String::from_utf8(out).unwrap().replace(".0", ""), expected.replace(".0", ""));
    }
}
