//! From a point of the relaxation to an assignment.

use synch_engine::Problem;
use synch_linalg::tall::{first_columns, principal_axes, times};
use synch_linalg::{Field, vector};
use synch_spectral::round_eigenvectors;

use crate::point::ManifoldPoint;

/// Random projections tried in rounding a relaxation that is not tight.
const PROJECTIONS: u64 = 8;

/// The cheapest rounding of a point onto the group, and the point's numerical rank.
///
/// Beside its top `d` axes, random projections are tried, as by Goemans and Williamson. They also
/// break the symmetry that would keep the phases of real data real.
pub(crate) fn round<T: Field>(
    problem: &Problem<T>,
    point: &ManifoldPoint<T>,
) -> (ManifoldPoint<T>, usize) {
    let (d, (values, axes)) = (problem.matrix.dim(), principal_axes(point.rank, &point.blocks));
    let rounded = |blocks| ManifoldPoint::new(problem, round_eigenvectors(&problem.group, blocks));
    let mut best = rounded(match point.rank > d && values.len() >= d {
        true => times(point.rank, &point.blocks, &first_columns(values.len(), &axes, d)),
        false => first_columns(point.rank, &point.blocks, d),
    });
    for seed in 0..if values.len() > d { PROJECTIONS } else { 0 } {
        let mut projection = vec![T::ZERO; point.rank * d];
        vector::fill_random(seed, &mut projection);
        let other = rounded(times(point.rank, &point.blocks, &projection));
        best = std::cmp::min_by(best, other, |a, b| a.cost.total_cmp(&b.cost));
    }
    (best, values.len())
}
