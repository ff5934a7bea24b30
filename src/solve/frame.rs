//! A pose graph's poses, placed in the frame of its file.

use synch_geometry::{Held, PoseGraph, Poses};
use synch_io::{Convention, PoseFile};
use synch_linalg::block;
use synch_traits::{CompactGroup, Error};

use super::fit::Solved;
use crate::pose_sets::world_from_body;

/// What a solution knows of positions.
pub(super) enum Positions {
    /// The input has none that can be used.
    Unknown,
    /// Only the rotations were solved for, and positions can be fitted to them.
    Unfitted(PoseGraph),
    /// Whole poses were solved for.
    Solved(PoseGraph, Poses),
}

impl Solved<f64> {
    /// Each node's world-from-body pose, if there are positions.
    pub(super) fn poses(
        &self,
        positions: &Positions,
        convention: Convention,
    ) -> Result<Option<Poses>, Error> {
        match positions {
            Positions::Unknown => Ok(None),
            Positions::Solved(_, poses) => Ok(Some(poses.clone())),
            Positions::Unfitted(graph) => {
                let rotations = self.elements(convention.inverts_elements(), &|_| None);
                let matrices = self.with_positions(&rotations, &|_| None);
                self.fit_around(graph, self.with_origins(Vec::new()), &matrices, convention)
                    .map(Some)
            }
        }
    }

    /// Each node's homogeneous matrix as the `file` should have it. The fixed vertices keep their
    /// places, and so does the first supported vertex of a component in which nothing is held.
    pub(super) fn poses_for(
        &self,
        file: &PoseFile,
        positions: &Positions,
        convention: Convention,
    ) -> Result<Vec<f64>, Error> {
        let d = self.data.group().dim();
        let rotation = |node| Some(corner(file.pose(node)?, d + 1, d));
        let rotations = self.elements(convention.inverts_elements(), &rotation);
        let mut matrices = self.with_positions(&rotations, &|node| file.pose(node));
        let mut is_held: Vec<_> = (0..self.data.nodes()).map(|node| file.is_fixed(node)).collect();
        let graph = match positions {
            Positions::Unknown => return Ok(matrices),
            Positions::Unfitted(graph) => graph,
            Positions::Solved(graph, poses) => {
                let solved = world_from_body(poses.clone(), convention);
                for &node in &self.anchors {
                    is_held[node] = true;
                    block::at_mut(&mut matrices, (d + 1).pow(2), node)
                        .copy_from_slice(solved.matrix(node));
                }
                graph
            }
        };
        let pins = self.with_origins((0..is_held.len()).filter(|&node| is_held[node]).collect());
        let is_tied = self.is_tied();
        // A lone fixed vertex is no anchor, and if it is unsupported it is not the origin either.
        for &node in &pins {
            let is_free = !is_tied[self.components().labels()[node] as usize];
            if let Some(pose) = file.pose(node).filter(|_| is_free) {
                block::at_mut(&mut matrices, pose.len(), node).copy_from_slice(pose);
            }
        }
        let poses = self.fit_around(graph, pins, &matrices, convention)?;
        Ok(world_from_body(poses, convention).into_matrices())
    }

    /// Homogeneous matrices of these `rotations`, each at the position of its `pose` or at zero.
    fn with_positions<'a>(
        &self,
        rotations: &[f64],
        pose: &dyn Fn(usize) -> Option<&'a [f64]>,
    ) -> Vec<f64> {
        let d = self.data.group().dim();
        let mut matrices = block::identities(d + 1, self.data.nodes());
        for (node, matrix) in matrices.chunks_exact_mut((d + 1).pow(2)).enumerate() {
            pose(node).inspect(|pose| matrix.copy_from_slice(pose));
            set_corner(matrix, d + 1, block::at(rotations, d * d, node), d);
        }
        matrices
    }

    /// Positions fitted to the rotations, with the `nodes` held at their `matrices`.
    fn fit_around(
        &self,
        graph: &PoseGraph,
        nodes: Vec<usize>,
        matrices: &[f64],
        convention: Convention,
    ) -> Result<Poses, Error> {
        let d = self.data.group().dim();
        let given = nodes.iter().flat_map(|&node| block::at(matrices, (d + 1).pow(2), node));
        let poses = world_from_body(Poses::new(d, given.copied().collect())?, convention);
        graph.kept(&self.estimate)?.fit_positions(&self.estimate.assignment, &Held { nodes, poses })
    }
}

/// The first `dim` rows and columns of a `matrix` that has `size` of each.
pub(super) fn corner(matrix: &[f64], size: usize, dim: usize) -> Vec<f64> {
    matrix.chunks_exact(size).take(dim).flat_map(|row| &row[..dim]).copied().collect()
}

/// Replaces that [`corner`] by a `block`.
fn set_corner(matrix: &mut [f64], size: usize, block: &[f64], dim: usize) {
    for (out, row) in matrix.chunks_exact_mut(size).zip(block.chunks_exact(dim)) {
        out[..dim].copy_from_slice(row);
    }
}
