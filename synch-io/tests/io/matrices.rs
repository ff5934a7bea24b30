use synch_io::{Dataset, HermitianMatrix, read_graph, read_matrix};
use synch_linalg::c64;

use crate::support::*;

fn market(text: &str) -> String {
    format!("%%MatrixMarket matrix {text}\n")
}

#[test]
fn every_way_to_store_a_hermitian_matrix_gives_the_same_one() {
    let expected = [c64::new(5.0, 0.0), c64::new(1.0, -2.0), c64::new(1.0, 2.0), c64::ZERO];
    for text in [
        "coordinate complex hermitian\n% comment\n2 2 2\n1 1 5 0\n2 1 1 2",
        "coordinate complex hermitian\n2 2 2\n1 2 1 -2\n1 1 5 0",
        "coordinate complex general\n2 2 4\n2 1 1 1\n1 2 1 -2\n2 1 0 1\n1 1 5 1e-17",
        "array complex hermitian\n2 2\n5 0\n1 2\n0 0",
        "ARRAY Complex General\n2 2\n5 0\n1 2\n1 -2\n0 0",
    ] {
        assert_eq!(
            read_matrix(file(market(text))).unwrap().to_dense::<c64>().unwrap(),
            expected,
            "{text}"
        );
    }
    let direct = HermitianMatrix::from_fn(2, |row, column| expected[2 * row + column]).unwrap();
    assert_eq!(direct.to_dense::<c64>().unwrap(), expected);
}

#[test]
fn each_nonzero_block_above_the_diagonal_is_an_edge() {
    let text = market("coordinate real symmetric\n6 6 4\n2 1 9\n5 2 3\n6 1 2\n3 1 1");
    let dataset = read_with(&text, &group("o2")).unwrap();
    assert_eq!(dataset.edges[..], [[0, 1], [0, 2]]);
    assert_eq!(numbers(&dataset.blocks), [1.0, 0.0, 0.0, 0.0, 0.0, 2.0, 3.0, 0.0]);
    assert!(read_with(&text, &group("o4")).unwrap_err().to_string().contains("no multiple"));
    assert_refused(text, None, "give --group");
}

#[test]
fn a_matrix_that_is_not_hermitian_is_refused_with_an_entry() {
    for text in [
        "coordinate complex symmetric\n2 2 1\n2 1 1 2",
        "coordinate real skew-symmetric\n2 2 1\n2 1 1",
        "coordinate real general\n2 2 1\n1 2 1",
        "array real general\n2 2\n0\n1\n1.001\n0",
    ] {
        assert_refused(market(text), None, "not Hermitian: row 1, column 2");
    }
}

#[test]
fn one_percent_sign_and_fortrans_exponents_are_read() {
    let text = "%MatrixMarket matrix coordinate real symmetric\n3 3 2\n2 1 1.5D+01\n3 1 -.25d-1\n";
    let dataset = read_with(text, &group("z2")).unwrap();
    assert_eq!(dataset.edges[..], [[0, 1], [0, 2]]);
    assert_eq!(numbers(&dataset.blocks), [15.0, -0.025]);
}

#[test]
fn a_graph_has_an_edge_for_an_entry_on_either_side() {
    for text in [
        "coordinate pattern general\n4 4 3\n1 2\n2 3\n3 1",
        "coordinate real general\n4 4 6\n1 2 1\n2 1 -1\n2 3 5\n3 1 2\n3 3 1\n1 4 0",
        "coordinate real skew-symmetric\n4 4 3\n2 1 1\n3 2 1\n3 1 1",
        "coordinate complex symmetric\n4 4 3\n2 1 0 1\n3 2 0 1\n3 1 1 1",
    ] {
        let graph = read_graph(file(market(text))).unwrap();
        assert_eq!((graph.nodes, &graph.edges[..]), (4, &[[0, 1], [0, 2], [1, 2]][..]), "{text}");
    }
}

#[test]
fn asymmetry_is_judged_against_the_size_of_its_row_and_column() {
    let both_ways = |gap: f64, corner: f64| {
        let entries = [[1.0, 1e-3 + gap, 0.0], [1e-3 - gap, 1.0, 0.0], [0.0, 0.0, corner]];
        let cells: Vec<_> = entries.as_flattened().iter().map(f64::to_string).collect();
        let text = market(&format!("array real general\n3 3\n{}", cells.join("\n")));
        let dense = Dataset::from_dense(&"z2".parse().unwrap(), 3, entries.as_flattened());
        [dense.ok(), read_with(text, &group("z2")).ok()]
    };
    for dataset in both_ways(3e-7, 1.0) {
        assert_close(&numbers(&dataset.unwrap().blocks), &[1e-3]);
    }
    assert!(both_ways(1e-4, 1e6).iter().all(Option::is_none));
}

#[test]
fn entries_that_add_up_past_the_limit_are_refused() {
    let text = market("coordinate complex hermitian\n2 2 2\n2 1 1e100 0\n2 1 1e100 0");
    assert_refused(text, None, "row 1, column 2 (counting from 1) is \"2e100\"");
}

#[test]
fn bad_sizes_and_entries_are_refused_with_their_line() {
    assert_refused(market("coordinate real general\n9 9 1000000000000"), 2, "past the limit");
    assert_refused(market("array real general\n1000000 1000000"), 2, "past the limit");
    let mistyped = market("coordinate complex hermitian\n99999999 99999999 1\n2 1 1 0");
    assert_refused(mistyped, None, "nodes without an entry are past the limit");
    assert_refused(market("coordinate real general\n2 3 0"), 2, "square");
    assert_refused(market("coordinate real symmetric\n2 2 2\n2 1 1"), 2, "found 1 entries where 2");
    assert_refused(market("coordinate real symmetric\n2 2 1\n2 0 1"), 3, "from 1 to 2");
    assert_refused(
        market("coordinate complex hermitian\n2 2 1\n2 1 1"),
        3,
        "found 3 fields where 4",
    );
    assert_refused(market("coordinate real symmetric\n2 2 1\n2 1 NaN"), 3, "finite");
}
