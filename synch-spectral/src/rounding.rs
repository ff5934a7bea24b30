//! From eigenvectors, known only up to a unitary `Q`, to group elements.

use synch_linalg::{Field, block, dense, inverse_size, parallel, polar_factors, vector};
use synch_traits::{AnyGroup, Assignment, CompactGroup, Error, Kind};

/// Starting blocks tried in the search for `Q`.
const STARTS: usize = 4;
/// Blocks that the search looks at; all of them refine its result.
const SEARCHED: usize = 1024;
const MAX_ALTERNATIONS: usize = 100;
/// In a finite group, a smaller relative gain only moves nodes that could go either way.
const LEAST_GAIN: f64 = 1e-4;

/// The elements behind `d` eigenvectors, given as an `nd × d` matrix by rows.
///
/// Eigenvectors are known only up to a unitary matrix on the right, which need not lie in the group.
/// This finds it, and then [projects](project) each block.
///
/// ```
/// use synch_groups::Rotation;
///
/// // The identity and a half turn, both mirrored.
/// let mirrored = [1.0, 0.0, 0.0, -1.0, -1.0, 0.0, 0.0, 1.0];
/// let elements = synch_spectral::round(&Rotation::new(2), &mirrored)?.with_first_at_identity();
/// assert_eq!(elements.block(1), [-1.0, 0.0, 0.0, -1.0]);
/// # Ok::<(), synch_traits::Error>(())
/// ```
pub fn round<G: CompactGroup>(group: &G, vectors: &[G::Scalar]) -> Result<Assignment<G>, Error> {
    Assignment::check_blocks(group, vectors)?;
    let mut blocks = vectors.to_vec();
    if !blocks.is_empty() {
        let largest = vector::largest(&blocks).max(f64::MIN_POSITIVE);
        blocks.iter_mut().for_each(|entry| *entry = *entry / largest);
        blocks = round_as_the_paper_does(&AnyGroup::new(group.clone()), blocks);
    }
    Ok(Assignment::unchecked(group.clone(), blocks))
}

/// The element nearest to each d×d block. For eigenvectors use [`round`].
pub fn project<G: CompactGroup>(group: &G, blocks: &[G::Scalar]) -> Result<Assignment<G>, Error> {
    Assignment::rounded(group.clone(), blocks.to_vec())
}

/// The elements `Z_j` behind blocks `B_j ≈ c_j·Z_j·Qᴴ`, for positive `c_j` and an unknown unitary
/// `Q`. Rounding each block alone does only if `Q` lies in the group.
#[inline(never)]
pub fn round_eigenvectors<T: Field>(group: &AnyGroup<T>, mut blocks: Vec<T>) -> Vec<T> {
    let d = group.dim();
    match group.kind() {
        Kind::Unitary => {}
        Kind::Rotations => {
            let vote = |entries: &[T]| {
                block::determinant(d, entries).re().partial_cmp(&0.0).map_or(0, |sign| sign as i64)
            };
            rescale(&mut blocks);
            if blocks.chunks_exact(d * d).map(vote).sum::<i64>() < 0 {
                blocks.iter_mut().step_by(d).for_each(|entry| *entry = -*entry);
            }
        }
        Kind::Subgroup => {
            rescale(&mut blocks);
            return search(group, &blocks);
        }
    }
    group.round_in_parallel(&mut blocks);
    blocks
}

/// The same, but in O(d) and U(d) a singular block gives the identity.
pub(crate) fn round_as_the_paper_does<T: Field>(group: &AnyGroup<T>, mut blocks: Vec<T>) -> Vec<T> {
    let d = group.dim();
    if d > 1 && group.kind() == Kind::Unitary {
        parallel::map_items(&mut blocks, d * d, |_, blocks| {
            let singular = blocks
                .chunks_exact_mut(d * d)
                .filter(|entries| inverse_size(d, entries).is_infinite());
            singular.for_each(|entries| block::set_identity(d, entries));
        });
    }
    round_eigenvectors(group, blocks)
}

/// Brings the root mean square of the entries to one.
pub(crate) fn rescale<T: Field>(blocks: &mut [T]) {
    let size = (vector::dot(blocks, blocks) / blocks.len() as f64).sqrt();
    if size > 0.0 {
        let factor = size.recip();
        blocks.iter_mut().for_each(|entry| *entry *= factor);
    }
}

/// A choice of `Q`, with the elements nearest to `B_j·Q` and their inner product with those.
struct Alignment<T> {
    shift: Vec<T>,
    elements: Vec<T>,
    fit: f64,
}

fn search<T: Field>(group: &AnyGroup<T>, blocks: &[T]) -> Vec<T> {
    let d = group.dim();
    let nodes = blocks.len() / (d * d);
    let sample: Vec<T> =
        blocks.chunks_exact(d * d).step_by(nodes.div_ceil(SEARCHED)).flatten().copied().collect();
    let mut candidates: Vec<(f64, &[T])> =
        sample.chunks_exact(d * d).map(|entries| (inverse_size(d, entries), entries)).collect();
    candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut best: Option<Alignment<T>> = None;
    for (_, start) in candidates.into_iter().take(STARTS) {
        let mut shift = vec![T::ZERO; d * d];
        block::adjoint(d, start, &mut shift);
        polar_factors(d, &mut shift);
        let found = alternate(group, &sample, shift);
        let gain = best.as_ref().map_or(f64::INFINITY, |best| (found.fit - best.fit) / found.fit);
        if gain.abs() < 1e-12 {
            // Two starts agree.
            break;
        }
        if gain > 0.0 {
            best = Some(found);
        }
    }
    match best {
        Some(best) if sample.len() < blocks.len() => alternate(group, blocks, best.shift).elements,
        Some(best) => best.elements,
        None => block::identities(d, nodes),
    }
}

/// Alternates `Z_j = project(B_j·Q)` and `Q = polar(Σ B_jᴴ·Z_j)` until `Q` settles.
fn alternate<T: Field>(group: &AnyGroup<T>, blocks: &[T], mut shift: Vec<T>) -> Alignment<T> {
    let d = group.dim();
    let finite = group.degrees_of_freedom() == 0;
    let (mut elements, mut fit) = (vec![T::ZERO; blocks.len()], 0.0);
    for _ in 0..MAX_ALTERNATIONS {
        let sums = parallel::map_items(&mut elements, d * d, |first, elements| {
            let (entries, rows) = (&blocks[first * d * d..][..elements.len()], elements.len() / d);
            let mut sum = vec![T::ZERO; d * d];
            elements.fill(T::ZERO);
            dense::add_product([rows, d, d], 1.0, entries, false, &shift, elements);
            group.round(elements);
            dense::add_product([d, rows, d], 1.0, entries, true, elements, &mut sum);
            sum
        });
        let mut sum = vec![T::ZERO; d * d];
        sums.iter().for_each(|piece| block::add_scaled(1.0, piece, &mut sum));
        let mut next = sum.clone();
        polar_factors(d, &mut next);
        let before = std::mem::replace(&mut fit, block::inner(&sum, &next));
        let moved = block::distance_squared(&next, &shift);
        shift = next;
        if moved < 1e-20 || (finite && fit - before < LEAST_GAIN * fit) {
            break;
        }
    }
    Alignment { shift, elements, fit }
}
