//! Each node's standard error, in the input's unit.

use std::f64::consts::FRAC_1_SQRT_2;

use synch_groups::GroupName;
use synch_inference::{Reference, standard_errors};
use synch_io::{AngleUnit, Dataset};
use synch_traits::{CompactGroup, Error, Field};

use super::fit::Solved;
use super::pose_fit::WholePoses;
use super::report::Report;

/// With fewer independent cycles, the noise level can be off by a third.
const FEW_CYCLES: usize = 10;

/// Each node's standard errors, where they can be had.
#[derive(Default)]
pub(super) struct NodeErrors {
    /// Those of the elements, or for whole poses of their rotations.
    pub(super) elements: Option<Vec<f64>>,
    pub(super) positions: Option<Vec<f64>>,
}

impl NodeErrors {
    /// The noise level, or why there is none, goes in the report.
    pub(super) fn new<T: Field>(
        dataset: &Dataset,
        fit: &Solved<T>,
        report: &mut Report,
    ) -> Result<Self, Error> {
        if fit.data.group().degrees_of_freedom() == 0 {
            report.warnings.push("there are no standard errors for a finite group".into());
            return Ok(Self::default());
        }
        let held = fit.held();
        let errors = match fit.cameras.as_ref().map(|cameras| cameras.errors.clone()) {
            None => {
                standard_errors(&fit.kept, &fit.estimate.assignment, Reference::Anchors(&held))?
            }
            Some(Some(errors)) => errors,
            Some(None) => {
                report.warnings.push("there are no standard errors for these cameras".into());
                return Ok(Self::default());
            }
        };
        report.noise_level = errors.noise_level;
        report.warnings.extend(caveat(errors.per_node.is_some(), errors.redundant_edges));
        let scale = angle_scale(dataset).map_or(1.0, |(unit, radians)| unit.express(radians));
        let elements = errors.per_node.map(|errors| reported(fit, &held, errors, scale));
        Ok(Self { elements, positions: None })
    }

    /// The same for whole poses.
    pub(super) fn of_poses(
        dataset: &Dataset,
        fit: &Solved<f64>,
        whole: &WholePoses,
        report: &mut Report,
    ) -> Result<Self, Error> {
        let held = &whole.held.nodes;
        let errors = whole.kept.standard_errors(whole.placed.poses(), held)?;
        report.noise_level = errors.noise_level;
        report.warnings.extend(match (&errors.per_node, errors.noise_level) {
            (None, Some(_)) => {
                Some("there are no standard errors: the poses are too densely linked".into())
            }
            (per_node, _) => caveat(per_node.is_some(), errors.redundant_edges),
        });
        let Some(per_node) = errors.per_node else { return Ok(Self::default()) };
        let part = |part: usize, scale| {
            Some(reported(fit, held, per_node.iter().map(|pair| pair[part]).collect(), scale))
        };
        let radian = angle_scale(dataset).map_or(1.0, |(unit, _)| unit.express(1.0));
        Ok(Self { elements: part(0, radian), positions: part(1, 1.0) })
    }
}

fn caveat(are_known: bool, cycles: usize) -> Option<String> {
    if !are_known {
        return Some(
            "there are no standard errors: without a cycle, nothing shows the noise".into(),
        );
    }
    (cycles < FEW_CYCLES).then(|| {
        format!("the standard errors are rough, since few cycles ({cycles}) show the noise")
    })
}

/// `errors` relative to the `held` nodes, times `scale`, and NaN where they mean nothing.
fn reported<T: Field>(fit: &Solved<T>, held: &[usize], errors: Vec<f64>, scale: f64) -> Vec<f64> {
    let scale = scale * fit.estimate.reweighting.as_ref().map_or(1.0, |new| new.error_factor);
    // Relative to an unsupported anchor, nothing is known.
    let labels = fit.components().labels();
    let mut is_founded = vec![false; fit.components().count()];
    held.iter().for_each(|&node| is_founded[labels[node] as usize] |= fit.is_supported(node));
    let express = |(node, error): (usize, f64)| {
        let is_known = fit.is_supported(node) && is_founded[labels[node] as usize];
        if is_known { error * scale } else { f64::NAN }
    };
    errors.into_iter().enumerate().map(express).collect()
}

/// For a group of rotations: the unit of its angles, and the radians in a small Frobenius distance of one.
pub(super) fn angle_scale(dataset: &Dataset) -> Option<(AngleUnit, f64)> {
    let radians = match dataset.group() {
        GroupName::Phase => 1.0,
        GroupName::Rotation(_) | GroupName::Orthogonal(_) | GroupName::Pose(_) => FRAC_1_SQRT_2,
        _ => return None,
    };
    Some((dataset.layout.angle_unit().unwrap_or(AngleUnit::Radians), radians))
}
