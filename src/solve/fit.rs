//! An estimate with the edges and the anchors that it was fitted to.

use std::collections::BTreeSet;
use std::sync::Arc;

use synch_linalg::block;
use synch_traits::{AnyGroup, CompactGroup, Components, Error, Estimate, Field};

use super::task::Task;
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
    pub(super) fn new(task: &Task<T>, mut estimate: Estimate<AnyGroup<T>>) -> Result<Self, Error> {
        let data = task.data.clone();
        let nodes = task.anchors.as_ref().map_or(Vec::new(), |anchors| anchors.nodes.clone());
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
        self.has_any(&self.anchors)
    }

    fn has_any(&self, nodes: &[usize]) -> Vec<bool> {
        let mut found = vec![false; self.components().count()];
        nodes.iter().for_each(|&node| found[self.components().labels()[node] as usize] = true);
        found
    }

    /// The anchors, and then the origins of the other components.
    pub(super) fn held(&self) -> Vec<usize> {
        self.with_origins(self.anchors.clone())
    }

    /// These `nodes`, and then the origins of the components that have none of them.
    pub(super) fn with_origins(&self, mut nodes: Vec<usize>) -> Vec<usize> {
        nodes.extend(self.origins(&nodes).into_iter().flatten());
        nodes
    }

    /// For each component with no `held` node, the one that the others are given relative to: its
    /// first, unless that is unsupported.
    fn origins(&self, held: &[usize]) -> Vec<Option<usize>> {
        let (labels, anchored) = (self.components().labels(), self.has_any(held));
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
        let targets: Vec<_> =
            self.origins(&self.anchors).into_iter().flatten().map(target_of).collect();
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
