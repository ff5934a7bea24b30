//! Elements that the caller gives for some nodes.

use std::sync::Arc;

use synch_geometry::Poses;
use synch_groups::GroupName;
use synch_io::{Blocks, Dataset, NodeTable};
use synch_linalg::block;
use synch_traits::{AnyGroup, Assignment, Components, Error, Field};

use super::{Elements, SolveError};
use crate::pose_sets::{pose_loss, select, world_from_body};

/// The elements of a table that lists every node, in the dataset's order and the convention `i_invj`.
/// Errors call the table by its `name`.
pub fn assignment<T: Field>(
    name: &'static str,
    table: &NodeTable,
    dataset: &Dataset,
    group: &AnyGroup<T>,
) -> Result<Assignment<AnyGroup<T>>, SolveError> {
    Ok(Known::all(name, table, dataset, group)?.elements)
}

/// Each node that has one of these `labels`, with its row, in the order of the nodes.
pub(super) fn matched_rows(
    table: &'static str,
    labels: &[String],
    dataset: &Dataset,
) -> Result<Vec<(usize, usize)>, SolveError> {
    let find = |(row, label): (usize, &String)| Some((dataset.labels.find(label)?, row));
    let mut rows: Vec<_> = labels.iter().enumerate().filter_map(find).collect();
    rows.sort_unstable();
    if rows.is_empty() {
        let label = labels.first().cloned().unwrap_or_default();
        return Err(SolveError::UnknownNode { table, label });
    }
    match rows.array_windows().find(|[a, b]| a.0 == b.0) {
        Some(&[(_, row), _]) => Err(SolveError::RepeatedNode { table, label: labels[row].clone() }),
        None => Ok(rows),
    }
}

/// A table of nodes, matched to a dataset and turned to the convention `i_invj`.
pub(super) struct Known<T: Field> {
    /// In increasing order.
    pub(super) nodes: Vec<usize>,
    /// One for each of `nodes`.
    pub(super) elements: Elements<T>,
    /// For whole poses, of which `elements` holds the rotations: each as world-from-body.
    pub(super) poses: Option<Poses>,
}

impl<T: Field> Known<T> {
    /// A table that must list every node.
    pub(super) fn all(
        name: &'static str,
        table: &NodeTable,
        dataset: &Dataset,
        group: &AnyGroup<T>,
    ) -> Result<Self, SolveError> {
        let known = Self::new(name, table, dataset, group)?;
        match (0..dataset.labels.len()).find(|&node| known.nodes.get(node) != Some(&node)) {
            Some(node) => {
                Err(SolveError::MissingNode { table: name, label: dataset.labels.get(node).into() })
            }
            None => Ok(known),
        }
    }

    pub(super) fn anchors(
        table: &NodeTable,
        dataset: &Dataset,
        group: &AnyGroup<T>,
    ) -> Result<Self, SolveError> {
        match table.labels.iter().find(|label| dataset.labels.find(label).is_none()) {
            Some(label) => Err(SolveError::UnknownNode { table: "anchors", label: label.clone() }),
            None => Self::new("anchors", table, dataset, group),
        }
    }

    /// A truth may cover more nodes than were measured, or fewer.
    pub(super) fn truth(
        table: &NodeTable,
        dataset: &Dataset,
        group: &AnyGroup<T>,
    ) -> Result<Self, SolveError> {
        Self::new("truth", table, dataset, group)
    }

    fn new(
        name: &'static str,
        table: &NodeTable,
        dataset: &Dataset,
        group: &AnyGroup<T>,
    ) -> Result<Self, SolveError> {
        let (blocks, length) = (table.blocks.entries::<T>()?, dataset.group().dim().pow(2));
        Error::check_size("block entries", blocks.len(), table.labels.len() * length)?;
        let rows = matched_rows(name, &table.labels, dataset)?;
        let blocks =
            rows.iter().flat_map(|&(_, row)| block::at(&blocks, length, row)).copied().collect();
        let nodes = rows.iter().map(|&(node, _)| node).collect();
        Self::from_blocks(nodes, blocks, dataset, group).map_err(|error| match error {
            Error::NotInGroup { node, distance } => SolveError::NotInGroup {
                table: name,
                label: table.labels[rows[node].1].clone(),
                group: dataset.group().to_string(),
                distance,
            },
            error => error.into(),
        })
    }

    fn from_blocks(
        nodes: Vec<usize>,
        blocks: Vec<T>,
        dataset: &Dataset,
        group: &AnyGroup<T>,
    ) -> Result<Self, Error> {
        let convention = dataset.convention.unwrap_or_default();
        let &GroupName::Pose(d) = dataset.group() else {
            let given = Assignment::from_blocks(group.clone(), blocks)?;
            let elements = if convention.inverts_elements() { given.inverted() } else { given };
            return Ok(Self { nodes, elements, poses: None });
        };
        let poses = Poses::new(d, blocks.into_iter().map(Field::re).collect())?;
        let poses = world_from_body(poses, convention);
        let rotations = Blocks::from(poses.rotations().into_blocks()).entries()?.to_vec();
        let elements = Assignment::unchecked(group.clone(), rotations);
        Ok(Self { nodes, elements, poses: Some(poses) })
    }

    /// The loss of `estimate` over these nodes, each of its components aligned alone.
    pub(super) fn loss(&self, estimate: &Elements<T>) -> Result<f64, Error> {
        if self.nodes.len() == estimate.len() {
            return estimate.loss(&self.elements);
        }
        let blocks = self.nodes.iter().flat_map(|&node| estimate.block(node)).copied().collect();
        let components = self.among(estimate.components().map(Arc::as_ref));
        Assignment::rounded(estimate.group().clone(), blocks)?
            .with_components(Arc::new(components))?
            .loss(&self.elements)
    }

    /// The [loss](Self::loss) of whole poses, if these are.
    pub(super) fn pose_loss(
        &self,
        estimate: &Poses,
        components: &Components,
    ) -> Result<Option<f64>, Error> {
        let loss = |truth| {
            pose_loss(&select(estimate, &self.nodes)?, truth, &self.among(Some(components)))
        };
        self.poses.as_ref().map(loss).transpose()
    }

    /// Which of these nodes share one of the `components`.
    fn among(&self, components: Option<&Components>) -> Components {
        let mut firsts = vec![None; components.map_or(1, Components::count)];
        let links = self.nodes.iter().zip(0..).map(|(&node, place)| {
            let component = components.map_or(0, |components| components.labels()[node]);
            [*firsts[component as usize].get_or_insert(place), place]
        });
        Components::new(self.nodes.len(), links)
    }

    /// A warning if these are not all the nodes.
    pub(super) fn coverage(&self, nodes: usize) -> Option<String> {
        let known = self.nodes.len();
        (known < nodes).then(|| {
            format!("the truth has only {known} of the {nodes} nodes; the loss is over those")
        })
    }
}
