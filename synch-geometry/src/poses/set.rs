//! One pose for each node.

use synch_groups::Rotation;
use synch_linalg::{block, nearest_rotations};
use synch_traits::{AnyGroup, Assignment, Error};

use super::motion::Motion;

/// How far from `0 … 0 1` rounding may leave a homogeneous matrix's last row.
const LAST_ROW_TOLERANCE: f64 = 1e-6;

/// Rigid motions of the plane or of space, each taking a body's frame to the world's.
#[derive(Clone, Debug, PartialEq)]
pub struct Poses {
    dim: usize,
    matrices: Vec<f64>,
}

/// Nodes that must keep given poses.
#[derive(Clone, Debug)]
pub struct Held {
    /// The nodes, each once.
    pub nodes: Vec<usize>,
    /// One pose for each.
    pub poses: Poses,
}

impl Held {
    /// No nodes, in this dimension.
    pub fn none(dim: usize) -> Self {
        Self { nodes: Vec::new(), poses: Poses { dim, matrices: Vec::new() } }
    }
}

impl Poses {
    /// From homogeneous matrices of size `dim + 1`, by rows and end to end.
    ///
    /// # Errors
    /// Unless `dim` is 2 or 3, and each matrix is a rigid motion up to rounding, which is removed.
    pub fn new(dim: usize, matrices: Vec<f64>) -> Result<Self, Error> {
        check_dimension(dim)?;
        let (size, mut poses) = (dim + 1, Self { dim, matrices });
        Error::check_size("entries of poses", poses.matrices.len(), poses.len() * size * size)?;
        let rotations = Assignment::from_blocks(Rotation::new(dim), poses.transposed_rotations())?
            .into_blocks();
        for (node, matrix) in poses.matrices.chunks_exact_mut(size * size).enumerate() {
            let is_finite = matrix.iter().all(|entry| entry.abs() <= 1e100);
            let last = &mut matrix[dim * size..];
            let distance = block::norm_squared(&last[..dim]).sqrt().hypot(last[dim] - 1.0);
            if !is_finite || distance > LAST_ROW_TOLERANCE {
                let distance = if is_finite { distance } else { f64::INFINITY };
                return Err(Error::NotInGroup { node, distance });
            }
            last.fill(0.0);
            last[dim] = 1.0;
            for (k, &entry) in block::at(&rotations, dim * dim, node).iter().enumerate() {
                matrix[k % dim * size + k / dim] = entry;
            }
        }
        Ok(poses)
    }

    pub(super) fn from_motions<const D: usize>(motions: &[Motion<D>]) -> Self {
        let mut matrices = Vec::with_capacity(motions.len() * (D + 1).pow(2));
        motions.iter().for_each(|motion| motion.push_matrix(&mut matrices));
        Self { dim: D, matrices }
    }

    pub(super) fn motions<const D: usize>(&self) -> Vec<Motion<D>> {
        self.matrices.chunks_exact((D + 1).pow(2)).map(Motion::from_matrix).collect()
    }

    /// 2 in the plane, and 3 in space.
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// The number of poses.
    pub fn len(&self) -> usize {
        self.matrices.len() / (self.dim + 1).pow(2)
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.matrices.is_empty()
    }

    /// The homogeneous matrices, by rows and end to end.
    pub fn matrices(&self) -> &[f64] {
        &self.matrices
    }

    /// The same, without a copy.
    pub fn into_matrices(self) -> Vec<f64> {
        self.matrices
    }

    /// One node's matrix. Like indexing, it panics past the last node.
    pub fn matrix(&self, node: usize) -> &[f64] {
        block::at(&self.matrices, (self.dim + 1).pow(2), node)
    }

    /// One node's position. Like indexing, it panics past the last node.
    pub fn position(&self, node: usize) -> Vec<f64> {
        self.matrix(node)
            .chunks_exact(self.dim + 1)
            .take(self.dim)
            .map(|row| row[self.dim])
            .collect()
    }

    /// The inverse of each.
    pub fn inverted(&self) -> Self {
        fn invert<const D: usize>(poses: &Poses) -> Poses {
            Poses::from_motions(&Vec::from_iter(poses.motions::<D>().iter().map(Motion::inverse)))
        }
        if self.dim == 2 { invert::<2>(self) } else { invert::<3>(self) }
    }

    /// `Z = Rᵀ`, the elements that estimators of the rotations alone work with.
    pub fn rotations(&self) -> Assignment<AnyGroup<f64>> {
        Assignment::unchecked(AnyGroup::new(Rotation::new(self.dim)), self.transposed_rotations())
    }

    fn transposed_rotations(&self) -> Vec<f64> {
        let (d, size) = (self.dim, self.dim + 1);
        let matrices = self.matrices.chunks_exact(size * size);
        matrices.flat_map(|matrix| (0..d * d).map(move |k| matrix[k % d * size + k / d])).collect()
    }

    /// The mean squared Frobenius distance from the `truth`, after the best change of the world's frame.
    pub fn loss(&self, truth: &Self) -> Result<f64, Error> {
        Error::check_size("dimensions of the truth", truth.dim, self.dim)?;
        Error::check_size("poses in the truth", truth.len(), self.len())?;
        let (d, size) = (self.dim, self.dim + 1);
        let [found, wanted] = [self, truth].map(Self::centred_rows);
        let pairs = || found.chunks_exact(d * size).zip(wanted.chunks_exact(d * size));
        let [mut turn, mut term] = [(); 2].map(|()| vec![0.0; d * d]);
        for (found, wanted) in pairs() {
            block::mul_adjoint([d, size, d], wanted, found, &mut term);
            block::add_scaled(1.0, &term, &mut turn);
        }
        nearest_rotations(d, &mut turn);
        let mut moved = vec![0.0; d * size];
        let distances = pairs().map(|(found, wanted)| {
            block::mul([d, d, size], &turn, found, &mut moved);
            block::distance_squared(&moved, wanted)
        });
        Ok(distances.sum::<f64>() / self.len().max(1) as f64)
    }

    /// Each `[R p]`, with the mean position at the origin.
    fn centred_rows(&self) -> Vec<f64> {
        let (d, size) = (self.dim, self.dim + 1);
        let mut rows: Vec<f64> =
            (0..self.len()).flat_map(|node| &self.matrix(node)[..d * size]).copied().collect();
        for first in (d..d * size).step_by(size) {
            let mean = rows.iter().skip(first).step_by(d * size).sum::<f64>() / self.len() as f64;
            rows.iter_mut().skip(first).step_by(d * size).for_each(|entry| *entry -= mean);
        }
        rows
    }
}

pub(super) fn check_dimension(dim: usize) -> Result<(), Error> {
    match dim {
        2 | 3 => Ok(()),
        _ => Err(Error::parameter("the dimension of poses", dim, "2 or 3")),
    }
}
