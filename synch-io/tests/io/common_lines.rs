use std::f64::consts::{FRAC_PI_2, FRAC_PI_6};

use synch_groups::{GroupName, Rotation};
use synch_io::{Convention, Dataset, Labels, Layout, ReadOptions, write_common_lines, write_table};

use crate::support::*;

const TABLE: &str = "i,j,line_i_deg,line_j_deg\n0,1,30,90\n";

/// (cos 30°, sin 30°, 0)ᵀ (0, 1, 0).
fn block() -> [f64; 9] {
    [0.0, 0.75f64.sqrt(), 0.0, 0.0, 0.5, 0.0, 0.0, 0.0, 0.0]
}

#[test]
fn every_source_gives_the_outer_product_of_the_two_directions() {
    let datasets = [
        read(TABLE),
        read("# convention: invi_j\nLine j (degrees);i;j;Line i (°)\n-270,0;0;1;390\n"),
        read(format!("i j line_i_rad line_j_rad\n0 1 {FRAC_PI_6} {FRAC_PI_2}\n")),
        read_with("0,1,30,90\n", &columns("i,j,line_i_deg,line_j_deg")).unwrap(),
        Dataset::from_common_lines(Labels::Indices(2), vec![[0, 1]], &[[FRAC_PI_6, FRAC_PI_2]]),
    ];
    for dataset in datasets {
        assert!(dataset.is_common_lines && *dataset.group() == GroupName::Rotation(3));
        assert_eq!(dataset.convention, Some(Convention::InvIJ));
        assert_close(&numbers(&dataset.blocks), &block());
        assert_eq!(dataset.layout.for_results().columns(), ["qx", "qy", "qz", "qw"]);
        let again = Layout::with_columns(dataset.group(), &dataset.layout.columns());
        assert_eq!(again.unwrap(), dataset.layout);
    }
    assert!(!read("i,j,qw,qx,qy,qz\n0,1,1,0,0,0\n").is_common_lines);
}

#[test]
fn another_convention_is_refused_wherever_it_is_stated() {
    assert_refused(format!("# convention: j_invi\n{TABLE}"), None, "invi_j, not j_invi");
    let options = ReadOptions { convention: Some(Convention::IInvJ), ..ReadOptions::default() };
    assert!(read_with(TABLE, &options).is_err());
    let mut dataset = read(TABLE);
    dataset.read_as(Convention::InvJI);
    assert!(dataset.to_measurements(Rotation::new(3)).is_err());
}

#[test]
fn lines_are_measurements_of_so3_and_of_nothing_else() {
    let table = "i,j,line_i_deg,line_j_deg,sign,x,y,z\n0,1,30,90,1,0,0,0\n";
    for name in ["o3", "su2", "se3", "so3xz2", "u1"] {
        assert!(read_with(table, &group(name)).is_err(), "{name}");
    }
    assert!(read_with(table, &group("so3")).unwrap().translations.is_none());
    let nodes = file("node,line_i_deg,line_j_deg\n0,1,2\n");
    assert!(synch_io::read_nodes(nodes, &GroupName::Rotation(3)).is_err());
    assert_refused("i,j,line_i_deg,line_j_rad\n0,1,2,3\n", 1, "is missing");
    assert_refused(format!("{TABLE}1,2,5,\n"), 3, "line_j_deg");
}

#[test]
fn whole_degrees_are_written_whole() {
    let angles: Vec<_> = (0..360).map(|k| [f64::from(k).to_radians(), 0.5]).collect();
    let mut text = Vec::new();
    write_common_lines(&mut text, &[[0, 1]; 360], &angles).unwrap();
    let text = String::from_utf8(text).unwrap();
    assert_eq!(text.lines().next(), TABLE.lines().next());
    for (degrees, line) in (0..).zip(text.lines().skip(1)) {
        let cells: Vec<f64> = line.split(',').map(|cell| cell.parse().unwrap()).collect();
        assert_eq!(cells[2], f64::from(degrees));
        assert_close(&cells[3..], &[28.64788975654116]);
    }
    assert!(write_common_lines(&mut Vec::new(), &[[0, 1]], &[]).is_err());
}

#[test]
fn a_block_is_encoded_as_angles_that_give_it_back() {
    for angles in ["30,90", "200,10", "359,181", "0,180"] {
        let dataset = read(format!("i,j,line_i_deg,line_j_deg\n0,1,{angles}\n"));
        let (block, mut text) = (numbers(&dataset.blocks), Vec::new());
        let names = [vec!["i".into(), "j".into()], dataset.layout.columns()].concat();
        let written = write_table(&mut text, &names, 1, &|_, row| {
            (0..2).for_each(|node| row.integer(node));
            dataset.layout.encode(&block, row);
        });
        written.unwrap();
        assert_close(&numbers(&read(text).blocks), &block);
    }
}
