//! Copies of a problem with random changes.

use std::sync::Arc;

use rand::{Rng, RngExt};
use synch_engine::Problem;
use synch_linalg::{BlockMatrix, Field, Topology, block, vector};

/// The relative change in a measurement that breaks ties: far above rounding, far below noise.
const TIE_BREAK: f64 = 1e-7;
/// The least share of its weight that an edge keeps. Much lower, and one wrong edge often
/// outvotes several right ones.
const LEAST_SHARE: f64 = 0.4;

/// The problem with slightly changed measurements. Exact ones tie all the time, and rounding would
/// settle those ties differently at each scale.
pub(super) fn without_ties<'a, T: Field>(problem: &Problem<'a, T>) -> Problem<'a, T> {
    let (exact, length) = (problem.matrix.blocks(), problem.matrix.dim().pow(2));
    let mut blocks = vec![T::ZERO; exact.len()];
    vector::fill_random(0, &mut blocks);
    for (noise, measured) in blocks.chunks_exact_mut(length).zip(exact.chunks_exact(length)) {
        let size = TIE_BREAK * block::largest_part(measured);
        noise.iter_mut().zip(measured).for_each(|(entry, &exact)| *entry = exact + *entry * size);
    }
    on_same_edges(problem, blocks, problem.matrix.weights().map(<[f64]>::to_vec))
}

/// The problem with random weights near its own, so that each solution errs in other places.
pub(super) fn reweighted<'a, T: Field>(
    problem: &Problem<'a, T>,
    rng: &mut impl Rng,
) -> Problem<'a, T> {
    let weight = |edge: usize| problem.matrix.weight(edge) * rng.random_range(LEAST_SHARE..1.0);
    let weights = (0..problem.matrix.graph().ends().len()).map(weight).collect();
    on_same_edges(problem, problem.matrix.blocks().to_vec(), Some(weights))
}

fn on_same_edges<'a, T: Field>(
    problem: &Problem<'a, T>,
    blocks: Vec<T>,
    weights: Option<Vec<f64>>,
) -> Problem<'a, T> {
    let old = &problem.matrix;
    let graph =
        Arc::new(Topology::new(old.nodes(), old.graph().ends().to_vec().into(), *old.tuning()));
    let weights = weights.map(Into::into);
    let matrix = BlockMatrix::new(graph, old.dim(), blocks.into(), weights, old.entry_scale());
    problem.with_matrix(matrix)
}
