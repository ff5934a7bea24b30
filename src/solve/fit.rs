//! Running the estimator that the options describe.

use std::f64::consts::FRAC_1_SQRT_2;
use std::sync::Arc;

use synch_groups::GroupName;
use synch_inference::{Anchored, Reference, RejectOutliers, standard_errors};
use synch_io::{AngleUnit, Dataset};
use synch_linalg::{block, with_size};
use synch_traits::{
    AnyGroup, CompactGroup, Components, Error, Estimate, Estimator, Field, Observer, Run,
};

use super::{Data, Known, Options, Outliers, Report};

/// With fewer independent cycles, the noise level can be off by a third.
const FEW_CYCLES: usize = 10;

/// A problem with its estimate, in the convention `i_invj`.
pub(super) struct Fit<T: Field> {
    pub(super) data: Data<T>,
    /// The same with the rejected edges at weight zero.
    pub(super) kept: Data<T>,
    pub(super) anchors: Vec<usize>,
    pub(super) estimate: Estimate<AnyGroup<T>>,
}

impl<T: Field> Fit<T> {
    pub(super) fn new(
        data: Data<T>,
        anchors: Option<Known<T>>,
        options: &Options,
        observer: Option<&dyn Observer>,
    ) -> Result<Self, Error> {
        let nodes = anchors.as_ref().map_or(Vec::new(), |anchors| anchors.nodes.clone());
        let estimate =
            estimator(anchors, options).estimate_with(&data, Run { start: None, observer })?;
        let kept = data.without_edges(&estimate.rejected)?;
        Ok(Self { data, kept, anchors: nodes, estimate })
    }

    pub(super) fn components(&self) -> &Arc<Components> {
        self.kept.components()
    }

    /// For each component, whether it has an anchor.
    pub(super) fn is_anchored(&self) -> Vec<bool> {
        let mut anchored = vec![false; self.components().count()];
        self.anchors
            .iter()
            .for_each(|&node| anchored[self.components().labels()[node] as usize] = true);
        anchored
    }

    /// The elements, `inverted` if the input's convention asks for it. Each component with no anchor
    /// is moved so that its first node has the matrix that `target` gives, or else the identity.
    pub(super) fn elements(
        &self,
        inverted: bool,
        target: &dyn Fn(usize) -> Option<Vec<T>>,
    ) -> Vec<T> {
        let (assignment, d) = (&self.estimate.assignment, self.data.group().dim());
        let mut blocks =
            if inverted { assignment.inverted() } else { assignment.clone() }.into_blocks();
        let (anchored, labels) = (self.is_anchored(), self.components().labels());
        let (mut shifts, mut old) = (Vec::new(), vec![T::ZERO; d * d]);
        for (node, element) in blocks.chunks_exact_mut(d * d).enumerate() {
            let component = labels[node] as usize;
            old.copy_from_slice(element);
            if component * d * d == shifts.len() {
                let wanted = target(node).unwrap_or_else(|| block::identities(d, 1));
                shifts.resize(shifts.len() + d * d, T::ZERO);
                let shift = block::at_mut(&mut shifts, d * d, component);
                if inverted {
                    block::mul_adjoint([d; 3], &wanted, &old, shift)
                } else {
                    block::adjoint_mul([d; 3], &old, &wanted, shift)
                }
                element.copy_from_slice(if anchored[component] { &old } else { &wanted });
            } else if !anchored[component] {
                let shift = block::at(&shifts, d * d, component);
                let (left, right) = if inverted { (shift, &old[..]) } else { (&old[..], shift) };
                with_size!(d => block::mul([d; 3], left, right, element));
            }
        }
        blocks
    }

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
        let errors = standard_errors(
            &self.kept,
            &self.estimate.assignment,
            Reference::Anchors(&self.anchors),
        )?;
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
        Ok(errors.per_node.map(|errors| errors.iter().map(|error| error * scale).collect()))
    }
}

fn estimator<T: Field>(
    anchors: Option<Known<T>>,
    options: &Options,
) -> Box<dyn Estimator<AnyGroup<T>>> {
    let mut estimator = options.method().estimator();
    if let Some(Known { nodes, elements }) = anchors {
        estimator = Box::new(Anchored::new(estimator, nodes, elements));
    }
    match options.outliers() {
        Outliers::Keep => estimator,
        Outliers::Auto => Box::new(RejectOutliers::auto(estimator)),
        Outliers::Reject => Box::new(RejectOutliers::always(estimator)),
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
