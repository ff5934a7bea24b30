//! The result of [`solve`](super::solve), and its tables.

use std::fmt;
use std::io::{self, Write};
use std::sync::Arc;

use serde_json::{Value, json};
use synch_io::{Blocks, Dataset, G2oFile, Row, write_table};
use synch_linalg::block;
use synch_traits::{Components, Field};

use super::{Inspection, Report, Solved};

/// One element per node, with all that is known about them.
#[derive(Clone)]
#[non_exhaustive]
pub struct Solution {
    /// The input. Node `k` has the label `dataset.labels.get(k)`.
    pub dataset: Dataset,
    /// Each node's matrix, in the input's convention. In a component with no anchor, the first
    /// supported node's is the identity.
    pub elements: Blocks,
    /// The components of the edges that were kept.
    pub components: Arc<Components>,
    /// The indices of the edges rejected as outliers, in increasing order.
    pub rejected: Vec<usize>,
    /// The nodes that their edges do not pin down, in increasing order.
    pub unsupported: Vec<usize>,
    /// Each node's standard error, relative to the anchors or else to its component's first
    /// supported node. For rotations it is an angle, in the input's unit or else in radians. It is
    /// NaN for an unsupported node.
    pub std_errors: Option<Vec<f64>>,
    /// The facts about the run.
    pub report: Report,
    pub(super) fit: Arc<dyn AnyFit>,
}

/// A [`Solved`] over either scalar.
pub(super) trait AnyFit: Send + Sync {
    fn residuals(&self) -> Vec<f64>;
    fn inspect(&self) -> Inspection;
    /// The elements' real parts, each free component moved to where `file` has its first node.
    fn in_frame_of(&self, file: &G2oFile, inverted: bool) -> Vec<f64>;
}

impl<T: Field> AnyFit for Solved<T> {
    fn residuals(&self) -> Vec<f64> {
        self.data.residuals(&self.estimate.assignment).expect("the estimate is of these data")
    }

    fn inspect(&self) -> Inspection {
        Inspection::new(&self.kept, self.residuals())
    }

    fn in_frame_of(&self, file: &G2oFile, inverted: bool) -> Vec<f64> {
        let target =
            |node| Some(file.rotation(node)?.iter().map(|entry| entry.to_field()).collect());
        self.elements(inverted, &target).into_iter().map(Field::re).collect()
    }
}

impl Solution {
    /// `‖X_ij − Z_i Z_jᴴ‖_F` for every edge of the input, without its weight.
    pub fn residuals(&self) -> Vec<f64> {
        self.fit.residuals()
    }

    /// Finds the bridges and the worst edges, which takes a few passes over the edges.
    pub fn inspect(&self) -> Inspection {
        self.fit.inspect()
    }

    /// The labels of an edge's first and second node. Like indexing, it panics past the last edge.
    pub fn ends(&self, edge: usize) -> [String; 2] {
        self.dataset.edges[edge].map(|node| self.dataset.labels.get(node as usize).into())
    }

    /// The [report](Report::to_json) with this solution's [`inspection`](Self::inspect).
    pub fn to_json(&self, inspection: &Inspection) -> Value {
        let mut object = self.report.to_json();
        let describe = |&(edge, residual): &(usize, f64)| {
            let [i, j] = self.ends(edge);
            json!({ "i": i, "j": j, "residual": residual })
        };
        object["bridges"] = inspection.bridges.len().into();
        object["rms_residual"] = inspection.rms_residual.into();
        object["worst_edges"] = inspection.worst_edges.iter().map(describe).collect();
        object
    }

    /// Writes a table of `node`, `component`, the element in the input's own columns and, if errors
    /// were found, `std_error`.
    pub fn write_nodes(&self, out: &mut dyn Write) -> io::Result<()> {
        let (layout, length) = (self.dataset.layout.for_results(), self.report.group.dim().pow(2));
        let mut columns = vec!["node".to_owned(), "component".to_owned()];
        columns.extend(layout.columns());
        columns.extend(self.std_errors.as_ref().map(|_| "std_error".to_owned()));
        write_table(out, &columns, self.report.nodes, &|node, row| {
            row.label(&self.dataset.labels, node);
            row.integer(self.components.labels()[node].into());
            match &self.elements {
                Blocks::Real(blocks) => layout.encode(block::at(blocks, length, node), row),
                Blocks::Complex(blocks) => layout.encode(block::at(blocks, length, node), row),
            }
            self.std_errors.iter().for_each(|errors| row.number(errors[node]));
        })
    }

    /// Writes a table of `i`, `j`, `residual` and `rejected`, with a row for each edge of the input.
    pub fn write_residuals(&self, out: &mut dyn Write) -> io::Result<()> {
        let (Dataset { labels, edges, .. }, residuals) = (&self.dataset, self.residuals());
        let columns = ["i", "j", "residual", "rejected"].map(String::from);
        write_table(out, &columns, edges.len(), &|edge, row: &mut Row| {
            edges[edge].iter().for_each(|&node| row.label(labels, node as usize));
            row.number(residuals[edge]);
            row.integer(self.rejected.binary_search(&edge).is_ok().into());
        })
    }

    /// Writes the g2o `file` that was solved, with its vertices' rotations replaced. In a component
    /// with no anchor, the first supported vertex keeps its rotation.
    pub fn write_g2o(&self, file: &G2oFile, out: &mut dyn Write) -> io::Result<()> {
        let inverted = self.dataset.convention.unwrap_or_default().inverts_elements();
        file.write(out, &self.dataset.labels, &self.fit.in_frame_of(file, inverted))
    }
}

impl fmt::Debug for Solution {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Solution").field("report", &self.report).finish_non_exhaustive()
    }
}
