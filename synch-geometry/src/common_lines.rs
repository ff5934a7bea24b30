//! Common lines of cryo-EM images, `R_i·c_ij = R_j·c_ji`.
//!
//! With `Z = Rᵀ`, each is the partial measurement `c_ij·c_jiᵀ` of rank one.

use synch_traits::{AnyGroup, Assignment, CompactGroup};

/// `J·Z·J` for `J = diag(1, …, 1, −1)`: the mirror image, which fits any common lines equally well.
pub fn mirrored(rotations: &Assignment<AnyGroup<f64>>) -> Assignment<AnyGroup<f64>> {
    let d = rotations.group().dim();
    let flip = |(k, &entry): (usize, &f64)| {
        if (k / d % d == d - 1) == (k % d == d - 1) { entry } else { -entry }
    };
    let mirror = Assignment::unchecked(
        rotations.group().clone(),
        rotations.blocks().iter().enumerate().map(flip).collect(),
    );
    let labelled = rotations
        .components()
        .and_then(|components| mirror.clone().with_components(components.clone()).ok());
    labelled.unwrap_or(mirror)
}
