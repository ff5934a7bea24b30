//! An information matrix for each edge, as a partial measurement.

use synch_linalg::block::{self, at};
use synch_traits::Error;

use super::types::Data;

/// A matrix may be asymmetric or indefinite by this share of its trace, as printing leaves it.
const ROUNDING: f64 = 1e-5;
/// No edge has less than this share of its mean information as a scalar weight.
const LEAST_SHARE: f64 = 1e-3;

/// The rotations under one weight each, that of their mean variance, and as the blocks
/// `X = Q·(tr(H)/2·I − H)`, scaled so that `H = h·I` gives the block `Q` of weight `h`.
pub(super) fn scalar_and_full(data: &Data, matrices: &[f64]) -> Result<[Data; 2], Error> {
    let edges = data.edges().len();
    Error::check_size("entries of information matrices", matrices.len(), 9 * edges)?;
    let mut rotations = data.blocks().to_vec();
    synch_linalg::nearest_rotations(3, &mut rotations);
    let (mut blocks, mut scalar, mut full) =
        (rotations.clone(), vec![0.0; edges], vec![0.0; edges]);
    for (edge, ..) in data.active_edges() {
        let given = at(matrices, 9, edge);
        if given.iter().all(|&entry| entry == 0.0) {
            continue;
        }
        let mean = block::trace(3, given) / 3.0;
        let shape: [f64; 9] =
            std::array::from_fn(|k| (given[k] + given[k % 3 * 3 + k / 3]) / (2.0 * mean));
        let (mut lifted, mut root) = (shape, [0.0; 9]);
        block::shift(3, ROUNDING, &mut lifted);
        let is_symmetric = (0..9).all(|k| (given[k] / mean - shape[k]).abs() <= ROUNDING);
        if !(mean > 0.0 && is_symmetric && block::inverse_root(3, &mut lifted, &mut root).is_some())
        {
            return Err(Error::parameter(
                "an information matrix",
                format!("{given:?} on edge {edge}"),
                "symmetric and positive semidefinite",
            ));
        }
        let mut stretch = shape.map(|entry| -2.0 * entry);
        block::shift(3, 3.0, &mut stretch);
        block::mul([3; 3], at(&rotations, 9, edge), &stretch, block::at_mut(&mut blocks, 9, edge));
        (full[edge], scalar[edge]) =
            (mean, mean * (3.0 / block::norm_squared(&root) - ROUNDING).max(LEAST_SHARE));
    }
    let shaped = Data::new(data.group().clone(), data.nodes(), data.edges().clone(), blocks)?;
    Ok([
        data.with_weights(scalar)?,
        shaped.with_tuning(*data.tuning()).with_weights(full)?.partial(),
    ])
}
