//! From a fit to what is reported of it.

use std::sync::Arc;

use synch_io::Blocks;
use synch_traits::{Error, Field};

use super::diagnostics::{self, Diagnosis};
use super::errors::NodeErrors;
use super::fit::Solved;
use super::loss::loss;
use super::pose_fit::WholePoses;
use super::report::{Report, Seconds};
use super::solution::{AnyFit, Solution};
use super::task::Task;
use super::types::SolveError;
use crate::pose_sets::world_from_body;

/// The parts of a [`Solution`] that depend on the kind of group.
pub(super) struct Results {
    pub(super) report: Report,
    elements: Blocks,
    errors: NodeErrors,
}

impl Results {
    pub(super) fn new<T: Field>(task: &Task<T>, fit: &Solved<T>) -> Result<Self, SolveError> {
        let mut report = Report::new(task, fit);
        report.loss = task.truth.as_ref().map(|truth| loss(truth, &task.given, fit)).transpose()?;
        let errors = match task.options.errors {
            true => NodeErrors::new(&task.given, fit, &mut report)?,
            false => NodeErrors::default(),
        };
        report.add_findings(diagnostics::findings(task, fit)?);
        let inverted = task.given.convention.unwrap_or_default().inverts_elements();
        Ok(Self { report, elements: fit.elements(inverted, &|_| None).into(), errors })
    }

    pub(super) fn of_poses(
        task: &Task<f64>,
        fit: &Solved<f64>,
        whole: &WholePoses,
        findings: Vec<Diagnosis>,
    ) -> Result<Self, Error> {
        let (mut report, poses) = (Report::new(task, fit), whole.placed.poses());
        if let Some(truth) = &task.truth {
            report.loss = truth.pose_loss(poses, fit.components())?;
        }
        let errors = match task.options.errors {
            true => NodeErrors::of_poses(&task.given, fit, whole, &mut report)?,
            false => NodeErrors::default(),
        };
        report.add_findings(findings);
        let elements = world_from_body(poses.clone(), task.given.convention.unwrap_or_default());
        Ok(Self { report, elements: elements.into_matrices().into(), errors })
    }

    pub(super) fn into_solution<T: Field>(
        self,
        task: Task<T>,
        fit: Solved<T>,
        erase: impl FnOnce(Solved<T>) -> AnyFit,
    ) -> Solution {
        let Self { mut report, elements, errors } = self;
        let Task { given: dataset, began, built, .. } = task;
        report.seconds = Seconds::new(dataset.read_time, built - began, built.elapsed());
        Solution {
            dataset,
            elements,
            components: fit.components().clone(),
            rejected: fit.estimate.rejected.clone(),
            unsupported: fit.estimate.unsupported.clone(),
            rejected_readings: fit
                .cameras
                .as_ref()
                .map_or(Vec::new(), |fit| fit.rejected_readings.clone()),
            std_errors: errors.elements,
            position_errors: errors.positions,
            report,
            fit: Arc::new(erase(fit)),
        }
    }
}
