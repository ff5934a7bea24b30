//! The best of two assignments, region by region.
//!
//! Where both give the same ratios they are probably right. Each such region becomes one node of
//! a far smaller problem, in which a wall is the move of a single node.

use rand::Rng;
use synch_engine::{Clusters, Problem};
use synch_linalg::block::{self, at};
use synch_linalg::{Components, Field};

use super::fit::{SAME_ELEMENT, fits_better, settled};
use super::merging;

/// With more regions per node than this, the smaller problem would be about the same one.
const MOST_REGIONS: f64 = 0.75;

/// An assignment that fits at least as well as `best` and `rival`.
pub(super) fn fuse<T: Field>(
    problem: &Problem<T>,
    mut best: Vec<T>,
    mut rival: Vec<T>,
    rng: &mut impl Rng,
) -> Vec<T> {
    if fits_better(problem, &rival, &best) {
        std::mem::swap(&mut best, &mut rival);
    }
    let regions = common_regions(problem, &best, &rival);
    let count = regions.count();
    if count as f64 > MOST_REGIONS * problem.matrix.nodes() as f64 {
        return best;
    }
    let Some(clusters) = Clusters::new(problem, &best, regions) else { return best };
    let between = &clusters.between;
    let near = settled(between, block::identities(problem.matrix.dim(), count));
    let fresh = merging::rival(between, rng);
    let mut fused = clusters.moved(&best, &fuse(between, near, fresh, rng));
    // Products of elements drift off the group.
    problem.round(&mut fused);
    settled(problem, fused)
}

/// The connected regions on which two assignments differ by one element.
fn common_regions<T: Field>(problem: &Problem<T>, first: &[T], second: &[T]) -> Components {
    let d = problem.matrix.dim();
    let mut shifts = vec![T::ZERO; first.len()];
    for (node, shift) in shifts.chunks_exact_mut(d * d).enumerate() {
        block::adjoint_mul([d; 3], at(first, d * d, node), at(second, d * d, node), shift);
    }
    let agree = |ends: &[u32; 2]| {
        let [from, to] = ends.map(|end| at(&shifts, d * d, end as usize));
        block::distance_squared(from, to) <= SAME_ELEMENT
    };
    Components::new(
        problem.matrix.nodes(),
        problem.matrix.graph().ends().iter().copied().filter(agree),
    )
}
