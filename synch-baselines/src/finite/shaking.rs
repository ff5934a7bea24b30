//! Copies of a problem with random changes.

use std::sync::Arc;

use rand::{Rng, RngExt};
use synch_linalg::{BlockMatrix, Field, Graph, block, vector};
use synch_traits::engine::Part;

/// The relative change in a measurement that breaks ties: far above rounding, far below noise.
const TIE_BREAK: f64 = 1e-7;
/// The least share of its weight that an edge keeps. Much lower, and one wrong edge often
/// outvotes several right ones.
const LEAST_SHARE: f64 = 0.4;

/// The part with slightly changed measurements. Exact ones tie all the time, and rounding would
/// settle those ties differently at each scale.
pub(super) fn without_ties<T: Field>(part: &Part<T>) -> Part<T> {
    let (exact, length) = (part.matrix.blocks(), part.matrix.dim().pow(2));
    let mut blocks = vec![T::ZERO; exact.len()];
    vector::fill_random(0, &mut blocks);
    for (noise, measured) in blocks.chunks_exact_mut(length).zip(exact.chunks_exact(length)) {
        let size = TIE_BREAK * block::largest_part(measured);
        noise.iter_mut().zip(measured).for_each(|(entry, &exact)| *entry = exact + *entry * size);
    }
    on_same_edges(part, blocks, part.matrix.weights().map(<[f64]>::to_vec))
}

/// The part with random weights near its own, so that each solution errs in other places.
pub(super) fn reweighted<T: Field>(part: &Part<T>, rng: &mut impl Rng) -> Part<T> {
    let weight = |edge: usize| {
        part.matrix.weights().map_or(1.0, |all| all[edge]) * rng.random_range(LEAST_SHARE..1.0)
    };
    let weights = (0..part.matrix.graph().ends().len()).map(weight).collect();
    on_same_edges(part, part.matrix.blocks().to_vec(), Some(weights))
}

fn on_same_edges<T: Field>(part: &Part<T>, blocks: Vec<T>, weights: Option<Vec<f64>>) -> Part<T> {
    let old = &part.matrix;
    let graph = Arc::new(Graph::new(old.nodes(), old.graph().ends().to_vec().into()));
    let weights = weights.map(Into::into);
    let matrix = BlockMatrix::new(graph, old.dim(), blocks.into(), weights, old.entry_scale());
    Part { group: part.group.clone(), matrix }
}
