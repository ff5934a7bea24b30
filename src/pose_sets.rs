//! Sets of poses: their convention, a part of one, and the distance between two.

use synch_geometry::Poses;
use synch_io::Convention;
use synch_traits::{Components, Error};

/// From the elements of a `convention` to world-from-body poses, or back.
pub fn world_from_body(poses: Poses, convention: Convention) -> Poses {
    if convention.inverts_elements() { poses } else { poses.inverted() }
}

/// The mean squared Frobenius distance of `poses` to `truth`, each of the `components` aligned alone.
pub fn pose_loss(poses: &Poses, truth: &Poses, components: &Components) -> Result<f64, Error> {
    Error::check_size("nodes", truth.len(), poses.len())?;
    Error::check_size("nodes", components.labels().len(), poses.len())?;
    let mut sum = 0.0;
    for members in components.members() {
        let members: Vec<_> = members.into_iter().map(|node| node as usize).collect();
        sum += members.len() as f64 * select(poses, &members)?.loss(&select(truth, &members)?)?;
    }
    Ok(sum / poses.len().max(1) as f64)
}

/// The poses of some `nodes`, in that order.
pub(crate) fn select(poses: &Poses, nodes: &[usize]) -> Result<Poses, Error> {
    Poses::new(poses.dim(), nodes.iter().flat_map(|&node| poses.matrix(node)).copied().collect())
}
