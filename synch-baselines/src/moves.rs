//! Single-node moves: the jumps that no smooth step can make.

use std::collections::VecDeque;

use synch_engine::Problem;
use synch_linalg::block::{self, at, at_mut};
use synch_linalg::{Field, dense};
use synch_traits::CompactGroup;

/// In a continuous group, a shorter squared distance than this is left to smooth steps.
const JUMP: f64 = 1.0;
/// Visits per node. A few settle a coarse group, and a fine one would creep on without end.
const SWEEPS: usize = 8;

/// Moves one node at a time to the element that suits its neighbours best, until none gains.
/// `image` is `X·Z`. Returns the new blocks, if any moved.
pub(crate) fn settle<T: Field>(problem: &Problem<T>, blocks: &[T], image: &[T]) -> Option<Vec<T>> {
    let (matrix, d) = (&problem.matrix, problem.group.dim());
    let jump = if problem.is_finite() { 0.0 } else { JUMP };
    let (degrees, least_gain) = (matrix.degrees(), 1e-11 * matrix.block_scale());
    let gains = |node: usize, old: &[T], new: &[T], pull: &[T]| {
        block::distance_squared(old, new) > jump
            && block::inner(new, pull) - block::inner(old, pull) > least_gain * degrees[node]
    };
    let mut best = image.to_vec();
    problem.round(&mut best);
    let wants_to_move = |&node: &usize| {
        gains(node, at(blocks, d * d, node), at(&best, d * d, node), at(image, d * d, node))
    };
    let mut queue: VecDeque<usize> = (0..matrix.nodes()).filter(wants_to_move).collect();
    if queue.is_empty() {
        return None;
    }

    let (mut blocks, mut image, mut queued) =
        (blocks.to_vec(), image.to_vec(), vec![false; matrix.nodes()]);
    queue.iter().for_each(|&node| queued[node] = true);
    let incidence = matrix.graph().incidence();
    for _ in 0..SWEEPS * matrix.nodes() {
        let Some(node) = queue.pop_front() else { break };
        queued[node] = false;
        let (old, pull) = (at_mut(&mut blocks, d * d, node), at(&image, d * d, node));
        let mut new = pull.to_vec();
        problem.group.round(&mut new);
        if !gains(node, old, &new, pull) {
            continue;
        }
        let change: Vec<T> = new.iter().zip(&*old).map(|(&new, &old)| new - old).collect();
        old.copy_from_slice(&new);
        for edge in incidence.get(node).iter().map(|&edge| edge as usize) {
            let [i, j] = matrix.graph().ends()[edge].map(|end| end as usize);
            let other = i ^ j ^ node;
            dense::add_product(
                [d; 3],
                matrix.weight(edge),
                at(matrix.blocks(), d * d, edge),
                other == j,
                &change,
                at_mut(&mut image, d * d, other),
            );
            if !std::mem::replace(&mut queued[other], true) {
                queue.push_back(other);
            }
        }
    }
    Some(blocks)
}
