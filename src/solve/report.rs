//! The facts about one run.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Value, json};
use synch_groups::GroupName;
use synch_io::{Convention, Dataset, Format};
use synch_traits::{Certificate, Check, Field, Relaxation, Stage, Status};

use super::diagnostics::Diagnosis;
use super::fit::CameraFit;
use super::matches::have_gaps;
use super::task::Task;
use super::types::Data;
use super::wording::describe_edge;
use super::{Outliers, Solved};
use crate::Method;

/// The facts about one run of [`solve`](super::solve).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The group.
    pub group: GroupName,
    /// The estimator.
    pub method: Method,
    /// The kind of file that was read.
    pub format: Option<Format>,
    /// What an edge measures; `None` where that makes no difference.
    pub convention: Option<Convention>,
    /// Whether each edge shows only a part of its ratio, as common lines and matches with gaps do.
    pub partial: bool,
    /// Whether the edges are common lines, which the mirror image of the result fits equally well.
    pub common_lines: bool,
    /// Whether the edges were weighted by information matrices.
    pub information: bool,
    /// The number of the rigs' frames, if there are rigs.
    pub rig_frames: Option<usize>,
    /// What became of the gravity readings, if there are any.
    pub gravity: Option<GravityReport>,
    /// The number of nodes.
    pub nodes: usize,
    /// The number of edges in the input, less the self-loops.
    pub edges: usize,
    /// The edges from a node to itself, which are left out.
    pub self_loops: usize,
    /// The connected components of the edges that were kept.
    pub components: usize,
    /// The nodes that were held fixed.
    pub anchors: usize,
    /// `Σ w‖X_ij − Z_i Z_jᴴ‖²_F` over the edges that were kept. For whole poses it is
    /// `Σ κ‖R_j − R_i R_ij‖²_F + τ‖t_j − t_i − R_i t_ij‖²`.
    pub cost: f64,
    /// Why the estimator stopped.
    pub status: Status,
    /// The stage that gave the answer.
    pub stage: Stage,
    /// The estimator's steps.
    pub iterations: usize,
    /// Whether the estimator converged and no check cast doubt on the result.
    pub trusted: bool,
    /// The check of global optimality, if one was made.
    pub certificate: Option<Certificate>,
    /// The semidefinite relaxation, if it was solved.
    pub relaxation: Option<Relaxation>,
    /// The number of edges rejected as outliers.
    pub rejected_edges: usize,
    /// Whether each edge was judged against the others.
    pub outliers_checked: bool,
    /// Whether the edges got new weights, since the noise has heavy tails.
    pub reweighted: bool,
    /// The labels of the nodes that their edges do not pin down.
    pub unsupported: Vec<String>,
    /// The mean squared distance to the truth, if one was given.
    pub loss: Option<f64>,
    /// The estimated σ of an edge of weight one, if errors were asked for and can be had.
    pub noise_level: Option<f64>,
    /// What was left out or assumed, in plain words.
    pub notes: Vec<String>,
    /// What may make the result wrong, in plain words.
    pub warnings: Vec<String>,
    /// Where the time went.
    pub seconds: Seconds,
}

/// What became of the gravity readings.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GravityReport {
    /// The number of nodes that have one.
    pub readings: usize,
    /// The labels of those whose reading was rejected.
    pub rejected: Vec<String>,
    /// The noise of a reading about each axis in radians, if it was estimated.
    pub noise: Option<f64>,
}

impl GravityReport {
    fn new(dataset: &Dataset, fit: &CameraFit) -> Self {
        Self {
            readings: fit.kept_readings.len() + fit.rejected_readings.len(),
            rejected: labels(dataset, &fit.rejected_readings),
            noise: fit.gravity_noise,
        }
    }
}

fn labels(dataset: &Dataset, nodes: &[usize]) -> Vec<String> {
    nodes.iter().map(|&node| dataset.labels.get(node).into()).collect()
}

/// Where the time went.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Seconds {
    /// From the file to parsed edges.
    pub read: f64,
    /// From parsed edges to the matrices.
    pub build: f64,
    /// From those to the result, with its certificate and checks.
    pub solve: f64,
    /// Everything.
    pub total: f64,
}

impl Seconds {
    pub(super) fn new(read: Duration, build: Duration, solve: Duration) -> Self {
        let [read, build, solve] = [read, build, solve].map(|time| time.as_secs_f64());
        Self { read, build, solve, total: read + build + solve }
    }
}

impl Report {
    pub(super) fn new<T: Field>(task: &Task<T>, fit: &Solved<T>) -> Self {
        let (dataset, options) = (task.dataset(), task.options);
        let Solved { data, estimate, .. } = fit;
        let mut report = Self {
            group: task.given.group().clone(),
            method: options.method(),
            format: dataset.format,
            convention: dataset.convention,
            partial: data.is_partial(),
            common_lines: dataset.is_common_lines,
            information: dataset.information.is_some(),
            rig_frames: dataset.rigs.as_ref().map(|rigs| BTreeSet::from_iter(&rigs.frames).len()),
            gravity: (fit.cameras.as_ref().filter(|_| dataset.gravity.is_some()))
                .map(|cameras| GravityReport::new(dataset, cameras)),
            nodes: data.nodes(),
            edges: data.edges().len() - data.self_loops(),
            self_loops: data.self_loops(),
            components: fit.components().count(),
            anchors: fit.anchors.len(),
            cost: estimate.cost,
            status: estimate.status,
            stage: estimate.stage,
            iterations: estimate.iterations,
            trusted: estimate.converged(),
            certificate: estimate.certificate,
            relaxation: estimate.relaxation,
            rejected_edges: estimate.rejected.len(),
            outliers_checked: options.outliers() != Outliers::Keep,
            reweighted: estimate.reweighting.is_some(),
            unsupported: labels(dataset, &estimate.unsupported),
            loss: None,
            noise_level: None,
            notes: dataset.notes.clone(),
            warnings: dataset.warnings.clone(),
            seconds: Seconds::default(),
        };
        report.add_notes(dataset, data);
        report.add_warnings(dataset, fit);
        report.warnings.extend(task.truth.as_ref().and_then(|truth| truth.coverage(data.nodes())));
        report
    }

    pub(super) fn add_findings(&mut self, findings: Vec<Diagnosis>) {
        for finding in findings {
            self.trusted &= !finding.affects_result;
            self.warnings.push(finding.text);
        }
    }

    fn add_notes<T: Field>(&mut self, dataset: &Dataset, data: &Data<T>) {
        let zero_blocks = data.zero_blocks().len();
        let weights = data.weights().map_or(&[][..], |weights| weights);
        let weightless = weights.iter().filter(|&&weight| weight == 0.0).count() - zero_blocks;
        if weightless > 0 {
            self.notes.push(format!("edges left out for having weight zero: {weightless}"));
        }
        if let Some((table, used)) = dataset.gravity.as_ref().zip(self.gravity.as_ref())
            && let unused @ 1.. = table.labels.len() - used.readings
        {
            self.notes.push(format!("gravity readings left out for being of no node: {unused}"));
        }
        if self.common_lines {
            self.notes.push(
                "common lines cannot tell this result from its mirror image, which has J·R·J for \
                 every R, with J = diag(1, 1, −1); a loss is that of the nearer one"
                    .into(),
            );
        } else if have_gaps(dataset, data) {
            self.notes.push(
                "a point that has no match in any edge is put in any free place; a loss leaves \
                 those out"
                    .into(),
            );
        }
    }

    fn add_warnings<T: Field>(&mut self, dataset: &Dataset, fit: &Solved<T>) {
        if self.self_loops > 0 {
            self.warnings.push(format!("self-loops left out: {}", self.self_loops));
        }
        if let zeros @ [first, ..] = fit.data.zero_blocks() {
            self.warnings.push(format!(
                "measurements left out for being zero, which says nothing: {}, the first on edge {}",
                zeros.len(),
                describe_edge(dataset, *first)
            ));
        }
        if dataset.angles_past_one_turn > 0 {
            self.warnings.push(format!(
                "angles that exceed one turn: {}; all angles wrap around, so offsets that do not \
                 are not recovered",
                dataset.angles_past_one_turn
            ));
        }
        if self.components > 1 && fit.is_anchored().contains(&false) {
            let before = fit.data.components().count();
            let cause = if before < self.components {
                format!(" ({before} before rejecting outliers)")
            } else {
                String::new()
            };
            self.warnings.push(format!(
                "the graph has {} components{cause}; nothing relates the elements of one to those \
                 of another",
                self.components
            ));
        }
        if !self.converged() {
            self.warnings.push(format!("{} {}", self.method, self.status));
        }
    }

    /// Whether the estimator met its tolerance.
    pub fn converged(&self) -> bool {
        self.status == Status::Converged
    }

    /// The report as one JSON object. What was not computed is null.
    pub fn to_json(&self) -> Value {
        let Seconds { read, build, solve, total } = self.seconds;
        let gravity = self.gravity.as_ref();
        json!({
            "group": self.group.to_string(),
            "method": self.method.to_string(),
            "format": self.format.map(Format::name),
            "convention": self.convention.map(Convention::name),
            "frame": self.frame(),
            "partial": self.partial,
            "common_lines": self.common_lines,
            "information": self.information,
            "rig_frames": self.rig_frames,
            "nodes": self.nodes,
            "edges": self.edges,
            "self_loops": self.self_loops,
            "components": self.components,
            "anchors": self.anchors,
            "cost": self.cost,
            "converged": self.converged(),
            "trusted": self.trusted,
            "stage": self.stage.to_string(),
            "iterations": self.iterations,
            "certified": self.certificate.map(|certificate| certificate.certified),
            "check": self.certificate.map(|certificate| check_name(certificate.check)),
            "lower_bound": self.certificate.map(|certificate| certificate.lower_bound),
            "relaxation": self.relaxation.map(|sdp| json!({ "value": sdp.value, "rank": sdp.rank })),
            "rejected_edges": self.rejected_edges,
            "reweighted": self.reweighted,
            "unsupported": self.unsupported,
            "gravity_readings": gravity.map_or(0, |gravity| gravity.readings),
            "rejected_readings": gravity.map_or(&[][..], |gravity| &gravity.rejected),
            "gravity_noise_deg": gravity.and_then(|gravity| gravity.noise).map(f64::to_degrees),
            "loss": self.loss,
            "noise_level": self.noise_level,
            "notes": self.notes,
            "warnings": self.warnings,
            "seconds": { "read": read, "build": build, "solve": solve, "total": total },
        })
    }

    /// What a node's rotation maps, if the format says.
    pub fn frame(&self) -> Option<&'static str> {
        self.format.filter(|format| format.convention() == self.convention)?.frame()
    }
}

pub(super) fn check_name(check: Check) -> &'static str {
    match check {
        Check::EdgeByEdge => "edge-by-edge",
        Check::Cholesky => "cholesky",
        Check::Iterative => "iterative",
    }
}
