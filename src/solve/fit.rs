//! Running the estimator that the options describe.

use std::collections::BTreeSet;
use std::f64::consts::FRAC_1_SQRT_2;
use std::sync::Arc;

use synch_groups::GroupName;
use synch_inference::{Anchored, Reference, RejectOutliers, standard_errors};
use synch_io::{AngleUnit, Dataset, Format};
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
    /// The same with the rejected edges at weight zero, under any new weights.
    pub(super) kept: Data<T>,
    pub(super) anchors: Vec<usize>,
    pub(super) estimate: Estimate<AnyGroup<T>>,
}

impl<T: Field> Fit<T> {
    pub(super) fn new(
        dataset: &Dataset,
        data: Data<T>,
        anchors: Option<Known<T>>,
        options: &Options,
        observer: Option<&dyn Observer>,
    ) -> Result<Self, Error> {
        let nodes = anchors.as_ref().map_or(Vec::new(), |anchors| anchors.nodes.clone());
        let mut estimate = estimator(dataset, anchors, options)
            .estimate_with(&data, Run { start: None, observer })?;
        estimate.unsupported.extend(silent_nodes(&data).filter(|node| !nodes.contains(node)));
        estimate.unsupported.sort_unstable();
        let kept = estimate.kept(&data)?;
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

    /// For each component with no anchor, the node that the others are given relative to: its
    /// first, unless that is unsupported.
    fn origins(&self) -> Vec<Option<usize>> {
        let (labels, anchored) = (self.components().labels(), self.is_anchored());
        let mut origins = vec![None; anchored.len()];
        let nodes = (0..labels.len()).filter(|&node| self.is_supported(node));
        for node in nodes.chain(self.estimate.unsupported.iter().copied()) {
            let component = labels[node] as usize;
            if !anchored[component] {
                origins[component].get_or_insert(node);
            }
        }
        origins
    }

    fn is_supported(&self, node: usize) -> bool {
        self.estimate.unsupported.binary_search(&node).is_err()
    }

    /// The elements, `inverted` if the input's convention asks for it. Each component with no anchor
    /// is moved so that its origin has the matrix that `target` gives, or else the identity.
    pub(super) fn elements(
        &self,
        inverted: bool,
        target: &dyn Fn(usize) -> Option<Vec<T>>,
    ) -> Vec<T> {
        let (assignment, d) = (&self.estimate.assignment, self.data.group().dim());
        let given = if inverted { assignment.inverted() } else { assignment.clone() };
        let place = |origin: usize| {
            let wanted = target(origin).unwrap_or_else(|| block::identities(d, 1));
            let mut shift = vec![T::ZERO; d * d];
            match inverted {
                true => block::mul_adjoint([d; 3], &wanted, given.block(origin), &mut shift),
                false => block::adjoint_mul([d; 3], given.block(origin), &wanted, &mut shift),
            }
            (origin, wanted, shift)
        };
        let placed: Vec<_> = self.origins().into_iter().map(|origin| origin.map(place)).collect();
        let (mut blocks, labels) = (given.blocks().to_vec(), self.components().labels());
        with_size!(d => for (node, element) in blocks.chunks_exact_mut(d * d).enumerate() {
            match &placed[labels[node] as usize] {
                Some((origin, wanted, _)) if *origin == node => element.copy_from_slice(wanted),
                Some((.., shift)) if inverted => block::mul([d; 3], shift, given.block(node), element),
                Some((.., shift)) => block::mul([d; 3], given.block(node), shift, element),
                None => {}
            }
        });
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

/// The nodes that have measurements, all of which are zero.
fn silent_nodes<T: Field>(data: &Data<T>) -> impl Iterator<Item = usize> {
    let ends = data.zero_blocks().iter().flat_map(|&edge| data.edges()[edge]);
    let mut nodes: BTreeSet<u32> = ends.collect();
    if !nodes.is_empty() {
        data.active_edges().flat_map(|(_, ends, _)| ends).for_each(|node| _ = nodes.remove(&node));
    }
    nodes.into_iter().map(|node| node as usize)
}

fn estimator<T: Field>(
    dataset: &Dataset,
    anchors: Option<Known<T>>,
    options: &Options,
) -> Box<dyn Estimator<AnyGroup<T>>> {
    let mut estimator = options.method().estimator();
    if let Some(Known { nodes, elements }) = anchors {
        estimator = Box::new(Anchored::new(estimator, nodes, elements));
    }
    let mut robust = match options.outliers() {
        Outliers::Keep => return estimator,
        Outliers::Auto => RejectOutliers::auto(estimator),
        Outliers::Reject => RejectOutliers::always(estimator),
    };
    if let Some(certain) = &dataset.certain {
        robust = robust.certain(certain.clone());
    }
    let is_pose_graph = matches!(dataset.format, Some(Format::G2o | Format::Toro));
    Box::new(match dataset.odometry() {
        Some(consecutive) if is_pose_graph => robust.odometry(consecutive),
        Some(consecutive) => robust.favoured(consecutive),
        None => robust,
    })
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
