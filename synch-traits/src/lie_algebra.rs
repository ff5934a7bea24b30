//! A group's Lie algebra, from its projection alone.

use synch_linalg::{Field, block};

/// Balances the truncation error of a central difference against rounding.
const STEP: f64 = 1e-5;

/// The derivative of the projection at the identity is the orthogonal projector onto the Lie
/// algebra, so its images of a basis of the skew-Hermitian matrices span the algebra.
pub(crate) fn from_rounding<T: Field>(d: usize, round: &dyn Fn(&mut [T])) -> Vec<T> {
    let units = &[T::ONE, T::from_parts(0.0, 1.0)][..T::PARTS];
    let pairs = (0..d).flat_map(|row| (0..=row).map(move |column| (row, column)));
    // Some image that is still needed always leaves at least this much, and noise far less.
    let negligible = 0.25 / (d * d) as f64;
    let mut basis: Vec<T> = Vec::new();
    for ((row, column), &unit) in pairs.flat_map(|pair| units.iter().map(move |unit| (pair, unit)))
    {
        let mut direction = vec![T::ZERO; d * d];
        direction[row * d + column] += unit;
        direction[column * d + row] -= unit.conjugate();
        let mut image = derivative(d, round, &direction);
        for known in basis.chunks_exact(d * d) {
            block::add_scaled(-block::inner(known, &image), known, &mut image);
        }
        let size = block::norm_squared(&image);
        if size > negligible {
            basis.extend(image.iter().map(|&entry| entry / size.sqrt()));
        }
    }
    basis
}

fn derivative<T: Field>(d: usize, round: &dyn Fn(&mut [T]), direction: &[T]) -> Vec<T> {
    let mut both = block::identities(d, 2);
    block::add_scaled(STEP, direction, &mut both[..d * d]);
    block::add_scaled(-STEP, direction, &mut both[d * d..]);
    round(&mut both);
    let change = |row: usize, column: usize| both[row * d + column] - both[(d + row) * d + column];
    let skew = |k: usize| change(k / d, k % d) - change(k % d, k / d).conjugate();
    (0..d * d).map(|k| skew(k) / (4.0 * STEP)).collect()
}
