//! The objects in Open3D's JSON. Their matrices are stored by columns.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::Problem;
use crate::error::Fault;
use crate::text::{Lines, span_of};

/// A whole file, whose nodes and edges are not parsed yet, so that each knows its place in the text.
#[derive(Deserialize)]
#[serde(expecting = "an object with nodes and edges")]
struct Document<'a> {
    class_name: Option<String>,
    version_major: Option<f64>,
    #[serde(borrow, default)]
    nodes: Option<Vec<&'a RawValue>>,
    #[serde(borrow, default)]
    edges: Option<Vec<&'a RawValue>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a node")]
pub(super) struct Node<'a> {
    #[serde(borrow)]
    pub(super) pose: &'a RawValue,
}

#[derive(Deserialize)]
#[serde(expecting = "an edge")]
pub(super) struct Edge {
    /// Open3D takes `1.0` for an integer too.
    pub(super) source_node_id: f64,
    pub(super) target_node_id: f64,
    pub(super) transformation: Matrix,
    pub(super) information: Option<Matrix>,
    #[serde(default)]
    pub(super) uncertain: bool,
}

/// Open3D writes NaN as `null`.
#[derive(Deserialize)]
#[serde(transparent)]
pub(super) struct Matrix(Vec<Option<f64>>);

impl Matrix {
    pub(super) fn entries<const COUNT: usize>(&self, name: &str) -> Result<[f64; COUNT], Problem> {
        let found = self.0.len();
        if found != COUNT {
            return Err(Problem::Json(format!("the {name} has {found} numbers, not {COUNT}")));
        }
        Ok(std::array::from_fn(|k| self.0[k].unwrap_or(f64::NAN)))
    }
}

/// The text of each node and each edge.
pub(super) struct Lists<'a> {
    pub(super) nodes: Vec<&'a RawValue>,
    pub(super) edges: Vec<&'a RawValue>,
}

impl<'a> Lists<'a> {
    pub(super) fn parse(text: &'a [u8]) -> Result<Self, Fault> {
        let document: Document<'_> =
            serde_json::from_slice(text).map_err(|error| blame(&error, 1))?;
        if let Some(name) = document.class_name.filter(|name| name != "PoseGraph") {
            return Err(Problem::bad_value("class_name", name.as_bytes(), "PoseGraph").into());
        }
        if let Some(version) = document.version_major.filter(|&version| version != 1.0) {
            return Err(
                Problem::bad_value("version_major", version.to_string().as_bytes(), 1).into()
            );
        }
        let list = |items: Option<Vec<_>>, what: &str| {
            let what = format!("{what}, which an Open3D pose graph lists under that name");
            items.filter(|items| !items.is_empty()).ok_or(Problem::Nothing { what })
        };
        Ok(Self { edges: list(document.edges, "edges")?, nodes: list(document.nodes, "nodes")? })
    }
}

/// Parses a value that stands in `text`.
pub(super) fn parse<'a, T: Deserialize<'a>>(value: &'a RawValue, text: &[u8]) -> Result<T, Fault> {
    serde_json::from_str(value.get()).map_err(|error| blame(&error, line_of(value, text)))
}

/// The line on which a value starts. It takes a pass over the text, and so is only for messages.
pub(super) fn line_of(value: &RawValue, text: &[u8]) -> u64 {
    Lines::new(&text[..=span_of(value.get().as_bytes(), text).start]).count() as u64
}

/// Places an error in some JSON that starts on line `first`.
fn blame(error: &serde_json::Error, first: u64) -> Fault {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    Problem::Json(cause.into()).at(first + error.line().saturating_sub(1) as u64)
}
