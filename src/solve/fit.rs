//! Running the estimator that the options describe.

use std::collections::BTreeSet;
use std::sync::Arc;

use synch_inference::{Anchored, RejectOutliers};
use synch_io::{Dataset, Format};
use synch_linalg::block;
use synch_traits::{AnyGroup, CompactGroup, Components, Error, Estimate, Estimator, Field, Run};

use super::known::Known;
use super::options::{Options, Outliers};
use super::types::Data;

/// A problem with its estimate, in the convention `i_invj`.
pub(super) struct Solved<T: Field> {
    pub(super) data: Data<T>,
    /// The same with the rejected edges at weight zero, under any new weights.
    pub(super) kept: Data<T>,
    pub(super) anchors: Vec<usize>,
    pub(super) estimate: Estimate<AnyGroup<T>>,
}

impl<T: Field> Solved<T> {
    pub(super) fn new(
        dataset: &Dataset,
        data: Data<T>,
        anchors: Option<Known<T>>,
        options: &Options,
        run: Run<'_, AnyGroup<T>>,
    ) -> Result<Self, Error> {
        let nodes = anchors.as_ref().map_or(Vec::new(), |anchors| anchors.nodes.clone());
        let mut estimate = estimator(dataset, anchors, options).estimate_with(&data, run)?;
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
    pub(super) fn origins(&self) -> Vec<Option<usize>> {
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

    pub(super) fn is_supported(&self, node: usize) -> bool {
        self.estimate.unsupported.binary_search(&node).is_err()
    }

    /// The elements, `inverted` if the input's convention asks for it. Each component with no anchor
    /// is moved so that its origin has the matrix that `target` gives, or else the identity.
    pub(super) fn elements(
        &self,
        inverted: bool,
        target: &dyn Fn(usize) -> Option<Vec<T>>,
    ) -> Vec<T> {
        let d = self.data.group().dim();
        let target_of = |origin: usize| {
            let given = target(origin).unwrap_or_else(|| block::identities(d, 1));
            let mut wanted = given.clone();
            if inverted {
                block::adjoint(d, &given, &mut wanted);
            }
            (origin, wanted)
        };
        let targets: Vec<_> = self.origins().into_iter().flatten().map(target_of).collect();
        let targets: Vec<_> =
            targets.iter().map(|(origin, wanted)| (*origin, &wanted[..])).collect();
        let assignment =
            self.estimate.assignment.clone().with_components(self.components().clone());
        let moved = assignment.and_then(|assignment| assignment.aligned_at(&targets));
        let moved = moved.expect("the estimate and the targets are of these data");
        if inverted { moved.inverted() } else { moved }.into_blocks()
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
    let mut estimator = options.method().estimator_with(options.stopping);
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
