use std::io::Write;

use synch_io::{Blocks, Dataset, ReadError, ReadOptions};
use tempfile::NamedTempFile;

pub fn file(contents: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(contents.as_ref()).unwrap();
    file
}

pub fn group(name: &str) -> ReadOptions {
    ReadOptions { group: Some(name.parse().unwrap()), ..ReadOptions::default() }
}

pub fn columns(names: &str) -> ReadOptions {
    ReadOptions {
        columns: Some(names.split(',').map(String::from).collect()),
        ..ReadOptions::default()
    }
}

pub fn read_with(contents: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Dataset, ReadError> {
    synch_io::read(file(contents), options)
}

#[track_caller]
pub fn read(contents: impl AsRef<[u8]>) -> Dataset {
    read_with(contents, &ReadOptions::default()).unwrap()
}

/// Asserts that a file is refused at `line`, with a message that holds `cause`.
#[track_caller]
pub fn assert_refused(contents: impl AsRef<[u8]>, line: impl Into<Option<u64>>, cause: &str) {
    let error = read_with(contents, &ReadOptions::default()).unwrap_err();
    assert!(error.to_string().contains(cause), "{error}");
    assert_eq!(error.line, line.into(), "{error}");
}

/// The entries, a complex one as two numbers.
pub fn numbers(blocks: &Blocks) -> Vec<f64> {
    match blocks {
        Blocks::Real(entries) => entries.to_vec(),
        Blocks::Complex(entries) => entries.iter().flat_map(|entry| [entry.re, entry.im]).collect(),
    }
}

pub fn labels(dataset: &Dataset) -> Vec<String> {
    (0..dataset.labels.len()).map(|node| dataset.labels.get(node).into()).collect()
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64]) {
    let close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 1e-12 * b.abs().max(1.0));
    assert!(close && found.len() == expected.len(), "{found:?} is not {expected:?}");
}

/// A quarter turn about z, by rows.
pub const QUARTER_TURN: [f64; 9] = [0.0, -1.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0];

/// The same turn at (1, 2, 3), as a homogeneous matrix.
pub const QUARTER_TURN_AT_123: [f64; 16] =
    [0.0, -1.0, 0.0, 1.0, 1.0, 0.0, 0.0, 2.0, 0.0, 0.0, 1.0, 3.0, 0.0, 0.0, 0.0, 1.0];
