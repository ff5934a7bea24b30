//! Each node's standard error, in the input's unit.

use std::f64::consts::FRAC_1_SQRT_2;

use synch_groups::GroupName;
use synch_inference::{Reference, standard_errors};
use synch_io::{AngleUnit, Dataset};
use synch_traits::{CompactGroup, Error, Field};

use super::fit::Solved;
use super::report::Report;

/// With fewer independent cycles, the noise level can be off by a third.
const FEW_CYCLES: usize = 10;

impl<T: Field> Solved<T> {
    /// Each node's standard error. The noise level, or why there is none, goes in the report.
    pub(super) fn standard_errors(
        &self,
        dataset: &Dataset,
        report: &mut Report,
    ) -> Result<Option<Vec<f64>>, Error> {
        if self.data.group().degrees_of_freedom() == 0 {
            report.warnings.push("there are no standard errors for a finite group".into());
            return Ok(None);
        }
        let origins = self.origins().into_iter().flatten();
        let held: Vec<usize> = self.anchors.iter().copied().chain(origins).collect();
        let errors =
            standard_errors(&self.kept, &self.estimate.assignment, Reference::Anchors(&held))?;
        report.noise_level = errors.noise_level;
        if errors.per_node.is_none() {
            report.warnings.push(
                "there are no standard errors: without a cycle, nothing shows the noise".into(),
            );
        } else if errors.redundant_edges < FEW_CYCLES {
            let count = errors.redundant_edges;
            report.warnings.push(format!(
                "the standard errors are rough, since few cycles ({count}) show the noise"
            ));
        }
        let scale = angle_scale(dataset).map_or(1.0, |(unit, radians)| unit.express(radians));
        let scale = scale * self.estimate.reweighting.as_ref().map_or(1.0, |new| new.error_factor);
        // Relative to an unsupported anchor, nothing is known.
        let labels = self.components().labels();
        let mut is_founded = vec![false; self.components().count()];
        held.iter().for_each(|&node| is_founded[labels[node] as usize] |= self.is_supported(node));
        let express = |(node, error): (usize, f64)| {
            let is_known = self.is_supported(node) && is_founded[labels[node] as usize];
            if is_known { error * scale } else { f64::NAN }
        };
        Ok(errors.per_node.map(|errors| errors.into_iter().enumerate().map(express).collect()))
    }
}

/// For a group of rotations: the unit of its angles, and the radians in a small Frobenius distance of one.
pub(super) fn angle_scale(dataset: &Dataset) -> Option<(AngleUnit, f64)> {
    let radians = match dataset.group() {
        GroupName::Phase => 1.0,
        GroupName::Rotation(_) | GroupName::Orthogonal(_) => FRAC_1_SQRT_2,
        _ => return None,
    };
    Some((dataset.layout.angle_unit().unwrap_or(AngleUnit::Radians), radians))
}
