//! The result of [`solve`](super::solve), and its tables.

use std::fmt;
use std::io::{self, Write};
use std::sync::Arc;

use serde_json::{Value, json};
use synch_geometry::{Held, Poses};
use synch_groups::GroupName;
use synch_io::{Blocks, Dataset, PoseFile, Row, write_table};
use synch_linalg::block;
use synch_traits::{Components, Error, c64};

use super::diagnostics::conflicting_positions;
use super::frame::Positions;
use super::{Inspection, Report, Solved};
use crate::pose_sets::{select, world_from_body};

/// One element per node, with all that is known about them.
#[derive(Clone)]
#[non_exhaustive]
pub struct Solution {
    /// The input. Node `k` has the label `dataset.labels.get(k)`.
    pub dataset: Dataset,
    /// Each node's matrix, in the input's convention. In a component with no anchor, the first
    /// supported node's is the identity, or with gravity has no heading.
    pub elements: Blocks,
    /// The components of the edges that were kept.
    pub components: Arc<Components>,
    /// The indices of the edges rejected as outliers, in increasing order.
    pub rejected: Vec<usize>,
    /// The nodes that their edges do not pin down, in increasing order.
    pub unsupported: Vec<usize>,
    /// The nodes whose gravity readings were rejected.
    pub rejected_readings: Vec<usize>,
    /// Each node's standard error, relative to the anchors or else to its component's first
    /// supported node. For rotations it is an angle, in the input's unit or else in radians. It is
    /// NaN for an unsupported node.
    pub std_errors: Option<Vec<f64>>,
    /// For whole poses, the same for each node's position in the world. `std_errors` is then that of
    /// its rotation.
    pub position_errors: Option<Vec<f64>>,
    /// The facts about the run.
    pub report: Report,
    pub(super) fit: Arc<AnyFit>,
}

/// A [`Solved`] over either scalar.
#[expect(clippy::large_enum_variant, reason = "a solution has one, behind a pointer")]
pub(super) enum AnyFit {
    Real(Solved<f64>, Positions),
    Complex(Solved<c64>),
}

impl Solution {
    /// `‖X_ij − Z_i Z_j⁻¹‖_F` for every edge of the input, without its weight. For partial
    /// measurements it is the root of what that square exceeds the edge's least by.
    pub fn residuals(&self) -> Vec<f64> {
        match &*self.fit {
            AnyFit::Real(_, Positions::Solved(graph, poses)) => graph.residuals(poses),
            AnyFit::Real(fit, _) => fit.residuals(),
            AnyFit::Complex(fit) => fit.residuals(),
        }
        .expect("the estimate is of these data")
    }

    /// Finds the bridges and the worst edges, which takes a few passes over the edges.
    pub fn inspect(&self) -> Inspection {
        match &*self.fit {
            AnyFit::Real(fit, _) => Inspection::new(&fit.kept, self.residuals()),
            AnyFit::Complex(fit) => Inspection::new(&fit.kept, self.residuals()),
        }
    }

    /// Each node's world-from-body pose, if the input has positions. Under `so2` or `so3` they are
    /// fitted to the rotations now, with each component's first supported node at zero.
    pub fn poses(&self) -> Result<Option<Poses>, Error> {
        match &*self.fit {
            AnyFit::Real(fit, positions) => {
                fit.poses(positions, self.dataset.convention.unwrap_or_default())
            }
            AnyFit::Complex(_) => Ok(None),
        }
    }

    pub(super) fn is_rejected(&self, edge: usize) -> bool {
        self.rejected.binary_search(&edge).is_ok()
    }

    /// Whether an edge is neither a self-loop nor of weight zero.
    #[cfg(feature = "plot")]
    pub(super) fn counts(&self, edge: usize) -> bool {
        let [i, j] = self.dataset.edges[edge];
        i != j && self.dataset.weights.as_ref().is_none_or(|weights| weights[edge] > 0.0)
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
    /// were found, `std_error` and for whole poses `position_error`.
    pub fn write_nodes(&self, out: &mut dyn Write) -> io::Result<()> {
        let (layout, length) = (self.dataset.layout.for_results(), self.report.group.dim().pow(2));
        let mut columns = vec!["node".to_owned(), "component".to_owned()];
        columns.extend(layout.columns());
        columns.extend(self.std_errors.as_ref().map(|_| "std_error".to_owned()));
        columns.extend(self.position_errors.as_ref().map(|_| "position_error".to_owned()));
        write_table(out, &columns, self.report.nodes, &|node, row| {
            row.label(&self.dataset.labels, node);
            row.integer(self.components.labels()[node].into());
            match &self.elements {
                Blocks::Real(blocks) => layout.encode(block::at(blocks, length, node), row),
                Blocks::Complex(blocks) => layout.encode(block::at(blocks, length, node), row),
            }
            let errors = self.std_errors.iter().chain(&self.position_errors);
            errors.for_each(|errors| row.number(errors[node]));
        })
    }

    /// Writes a table of `i`, `j`, `residual` and `rejected`, with a row for each edge of the input.
    pub fn write_residuals(&self, out: &mut dyn Write) -> io::Result<()> {
        let (Dataset { labels, edges, .. }, residuals) = (&self.dataset, self.residuals());
        let columns = ["i", "j", "residual", "rejected"].map(String::from);
        write_table(out, &columns, edges.len(), &|edge, row: &mut Row| {
            edges[edge].iter().for_each(|&node| row.label(labels, node as usize));
            row.number(residuals[edge]);
            row.integer(self.is_rejected(edge).into());
        })
    }

    /// Withdraws trust if the `file` fixes vertices at positions that the edges contradict. Whole poses
    /// have been checked as anchors already, but the rotations alone do not see them.
    pub fn check_fixed_positions(&mut self, file: &PoseFile) -> Result<(), Error> {
        let AnyFit::Real(fit, positions @ Positions::Unfitted(graph)) = &*self.fit else {
            return Ok(());
        };
        let fixed: Vec<usize> =
            (0..self.report.nodes).filter(|&node| file.is_fixed(node)).collect();
        if fixed.len() < 2 {
            return Ok(());
        }
        let convention = self.dataset.convention.unwrap_or_default();
        let poses = world_from_body(
            Poses::new(graph.dim(), fit.poses_for(file, positions, convention)?)?,
            convention,
        );
        let nodes = fit.with_origins(fixed);
        let held = Held { poses: select(&poses, &nodes)?, nodes };
        let finding =
            conflicting_positions(&self.dataset, fit, (&graph.kept(&fit.estimate)?, &held), None)?;
        self.report.add_findings(Vec::from_iter(finding));
        Ok(())
    }

    /// Writes the `file` that was solved, with new poses and without the rejected edges. Its fixed
    /// vertices keep their places, as does the first supported one of a component with none held.
    pub fn write_pose_file(&self, file: &PoseFile, out: &mut dyn Write) -> io::Result<()> {
        let (AnyFit::Real(fit, positions), GroupName::Rotation(_) | GroupName::Pose(_)) =
            (&*self.fit, &self.report.group)
        else {
            let expected = "one of rotations or poses for a pose graph";
            return Err(io::Error::other(Error::parameter(
                "the group",
                &self.report.group,
                expected,
            )));
        };
        let poses = fit.poses_for(file, positions, self.dataset.convention.unwrap_or_default());
        file.write(out, &self.dataset.labels, &poses.map_err(io::Error::other)?, &self.rejected)
    }
}

impl fmt::Debug for Solution {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Solution").field("report", &self.report).finish_non_exhaustive()
    }
}
