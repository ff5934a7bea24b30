//! An estimate with the edges and the anchors that it was fitted to.

use std::collections::BTreeSet;
use std::sync::Arc;

use synch_geometry::{Averaged, Cameras};
use synch_inference::{StandardErrors, unpinned_nodes};
use synch_linalg::block;
use synch_traits::{AnyGroup, CompactGroup, Components, Error, Estimate, Field};

use super::cameras::misses;
use super::task::Task;
use super::types::Data;

/// A problem with its estimate, in the convention `i_invj`.
pub(super) struct Solved<T: Field> {
    pub(super) data: Data<T>,
    /// The same with the rejected edges at weight zero, under any new weights.
    pub(super) kept: Data<T>,
    pub(super) anchors: Vec<usize>,
    pub(super) estimate: Estimate<AnyGroup<T>>,
    /// Under information matrices, gravity or rigs. The estimate's cost is then not that of `kept`.
    pub(super) cameras: Option<CameraFit>,
}

/// What was found beside the rotations of cameras.
pub(super) struct CameraFit {
    /// A rig joins nodes that no edge does.
    components: Arc<Components>,
    /// The nodes whose gravity readings were used.
    pub(super) kept_readings: Vec<usize>,
    pub(super) rejected_readings: Vec<usize>,
    /// In radians about each axis.
    pub(super) gravity_noise: Option<f64>,
    /// The mean angle between a kept reading and the vertical that was found, in radians.
    pub(super) gravity_miss: Option<f64>,
    pub(super) errors: Option<StandardErrors>,
}

impl Solved<f64> {
    pub(super) fn of_cameras(
        task: &Task<f64>,
        cameras: &Cameras,
        averaged: Averaged,
    ) -> Result<Self, Error> {
        let Averaged { estimate, components, rejected_readings, gravity_noise, errors, .. } =
            averaged;
        let rejected = BTreeSet::from_iter(&rejected_readings);
        let misses = cameras.gravity.iter().flat_map(|all| misses(all, &estimate.assignment));
        let (kept_readings, misses): (Vec<_>, Vec<_>) =
            misses.filter(|(node, _)| !rejected.contains(node)).unzip();
        let gravity_miss =
            (!misses.is_empty()).then(|| misses.iter().sum::<f64>() / misses.len() as f64);
        let cameras = CameraFit {
            components,
            kept_readings,
            rejected_readings,
            gravity_noise,
            gravity_miss,
            errors,
        };
        Ok(Self { cameras: Some(cameras), ..Self::as_estimated(task, estimate)? })
    }
}

impl<T: Field> Solved<T> {
    /// Whatever the method, the nodes that the measurements say too little about are unsupported.
    pub(super) fn new(task: &Task<T>, estimate: Estimate<AnyGroup<T>>) -> Result<Self, Error> {
        let mut fit = Self::as_estimated(task, estimate)?;
        let unpinned = unpinned_nodes(&fit.kept, &fit.estimate.assignment)?;
        let free = silent_nodes(&fit.data).chain(unpinned).chain(unseen_nodes(&fit.data));
        let unsupported = &mut fit.estimate.unsupported;
        unsupported.extend(free.filter(|node| fit.anchors.binary_search(node).is_err()));
        unsupported.sort_unstable();
        unsupported.dedup();
        Ok(fit)
    }

    fn as_estimated(task: &Task<T>, estimate: Estimate<AnyGroup<T>>) -> Result<Self, Error> {
        Ok(Self {
            data: task.data.clone(),
            kept: estimate.kept(&task.data)?,
            anchors: task.anchors.as_ref().map_or(Vec::new(), |anchors| anchors.nodes.clone()),
            estimate,
            cameras: None,
        })
    }

    pub(super) fn components(&self) -> &Arc<Components> {
        self.cameras.as_ref().map_or_else(|| self.kept.components(), |fit| &fit.components)
    }

    /// The cost of the `kept` edges alone, each under its scalar weight.
    pub(super) fn edge_cost(&self) -> Result<f64, Error> {
        match self.cameras {
            Some(_) => self.kept.cost(&self.estimate.assignment),
            None => Ok(self.estimate.cost),
        }
    }

    /// Each edge's distance from its fit. For a partial one, what no element could fit is left out.
    pub(super) fn residuals(&self) -> Result<Vec<f64>, Error> {
        if !self.data.is_partial() {
            return self.data.residuals(&self.estimate.assignment);
        }
        let excesses = self.data.excesses(&self.estimate.assignment)?;
        Ok(excesses.into_iter().map(|excess| excess.max(0.0).sqrt()).collect())
    }

    /// The nodes that tie their components to the world: the anchors, and those that read gravity.
    fn tied_nodes(&self) -> Vec<usize> {
        let read = self.cameras.iter().flat_map(|fit| &fit.kept_readings);
        self.anchors.iter().chain(read).copied().collect()
    }

    /// For each component, whether it has one of those, and so cannot be turned at will.
    pub(super) fn is_tied(&self) -> Vec<bool> {
        self.has_any(&self.tied_nodes())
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
        let mut missing = anchored.iter().filter(|&&anchored| !anchored).count();
        for node in nodes.chain(self.estimate.unsupported.iter().copied()) {
            if missing == 0 {
                break;
            }
            let component = labels[node] as usize;
            if !anchored[component] && origins[component].is_none() {
                origins[component] = Some(node);
                missing -= 1;
            }
        }
        origins
    }

    pub(super) fn is_supported(&self, node: usize) -> bool {
        self.estimate.unsupported.binary_search(&node).is_err()
    }

    /// The elements, `inverted` if the input's convention asks for it. Each component that is not
    /// [tied](Self::is_tied) is moved so that its origin has `target`'s matrix, or else the identity.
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
            self.origins(&self.tied_nodes()).into_iter().flatten().map(target_of).collect();
        let targets: Vec<_> =
            targets.iter().map(|(origin, wanted)| (*origin, &wanted[..])).collect();
        let assignment =
            self.estimate.assignment.clone().with_components(self.components().clone());
        let moved = assignment.and_then(|assignment| assignment.aligned_at(&targets));
        let moved = moved.expect("the estimate and the targets are of these data");
        if inverted { moved.inverted() } else { moved }.into_blocks()
    }
}

/// Among partial measurements, the nodes that have none, as an image with no common line.
fn unseen_nodes<T: Field>(data: &Data<T>) -> Vec<usize> {
    if data.components().count() == 1 || !data.is_partial() {
        return Vec::new();
    }
    let mut is_seen = vec![false; data.nodes()];
    data.active_edges()
        .flat_map(|(_, ends, _)| ends)
        .for_each(|node| is_seen[node as usize] = true);
    (0..data.nodes()).filter(|&node| !is_seen[node]).collect()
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
