//! How much of the truth an estimate has caught.

use synch_linalg::{dense, tall, vector};
use synch_traits::{Assignment, CompactGroup, Error};

/// The overlap `‖Σ Z_jᴴ V_j‖_* / (√(nd)·‖V‖_F)` of any blocks `V` with the truth `Z`, in the nuclear
/// norm: 1 for the truth times any unitary matrix and any number, and about `√(d/n)` for a blind guess.
///
/// `V` need not lie in the group, so this scores soft estimates and eigenvectors too.
///
/// ```
/// use synch_groups::Sign;
/// use synch_traits::Assignment;
///
/// let truth = Assignment::from_elements(Sign, &[1, 1, -1, -1]);
/// assert_eq!(synch_models::overlap(&[-0.3, 0.0, 0.0, 0.0], &truth)?, 0.5);
/// # Ok::<(), synch_traits::Error>(())
/// ```
pub fn overlap<G: CompactGroup>(blocks: &[G::Scalar], truth: &Assignment<G>) -> Result<f64, Error> {
    Error::check_size("block entries", blocks.len(), truth.blocks().len())?;
    Assignment::check_blocks(truth.group(), blocks)?;
    let largest = vector::largest(blocks);
    if largest == 0.0 {
        return Ok(0.0);
    }
    let d = truth.group().dim();
    let scaled: Vec<_> = blocks.iter().map(|&entry| entry / largest).collect();
    let sum = tall::inner_products(d, truth.blocks(), &scaled);
    let nuclear: f64 = dense::svd(d, d, &sum).iter().flat_map(|svd| &svd.values).sum();
    Ok((nuclear / ((truth.len() * d) as f64 * vector::dot(&scaled, &scaled)).sqrt()).min(1.0))
}
