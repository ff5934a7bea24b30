//! From eigenvectors, known only up to a unitary `Q`, to group elements.

use synch_linalg::{Field, block, parallel, polar_factors, with_size};
use synch_traits::CompactGroup;
use synch_traits::engine::{Kind, Part};

/// Starting blocks tried in the search for `Q`.
const STARTS: usize = 4;
/// Blocks that the search looks at; all of them refine its result.
const SEARCHED: usize = 1024;
const MAX_ALTERNATIONS: usize = 100;
/// In a finite group, a smaller relative gain only moves nodes that could go either way.
const LEAST_GAIN: f64 = 1e-4;

/// Replaces blocks `B_j ≈ c_j·Z_j·Qᴴ`, for positive `c_j` and an unknown unitary `Q`, by elements
/// `Z_j`. Rounding each block alone would do only if `Q` lay in the group.
pub fn round_eigenvectors<T: Field>(part: &Part<T>, blocks: &mut [T]) {
    let d = part.group.dim();
    match part.group.kind() {
        Kind::Unitary => part.round(blocks),
        Kind::Rotations => {
            let vote = |own: &[T]| {
                block::determinant(d, own).re().partial_cmp(&0.0).map_or(0, |sign| sign as i64)
            };
            rescale(blocks);
            if blocks.chunks_exact(d * d).map(vote).sum::<i64>() < 0 {
                blocks.iter_mut().step_by(d).for_each(|entry| *entry = -*entry);
            }
            part.round(blocks);
        }
        Kind::Subgroup => {
            rescale(blocks);
            let rounded = search(part, blocks);
            blocks.copy_from_slice(&rounded);
        }
    }
}

/// Brings the root mean square of the entries to one.
pub(crate) fn rescale<T: Field>(blocks: &mut [T]) {
    let size = (synch_linalg::vector::dot(blocks, blocks) / blocks.len() as f64).sqrt();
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

fn search<T: Field>(part: &Part<T>, blocks: &[T]) -> Vec<T> {
    let (d, nodes) = (part.group.dim(), part.matrix.nodes());
    let sample: Vec<T> =
        blocks.chunks_exact(d * d).step_by(nodes.div_ceil(SEARCHED)).flatten().copied().collect();
    let mut candidates: Vec<(f64, &[T])> =
        sample.chunks_exact(d * d).map(|own| (inverse_size(d, own), own)).collect();
    candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut best: Option<Alignment<T>> = None;
    for (_, start) in candidates.into_iter().take(STARTS) {
        let mut shift = vec![T::ZERO; d * d];
        block::adjoint(d, start, &mut shift);
        polar_factors(d, &mut shift);
        let found = alternate(part, &sample, shift);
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
        Some(best) if sample.len() < blocks.len() => alternate(part, blocks, best.shift).elements,
        Some(best) => best.elements,
        None => block::identities(d, nodes),
    }
}

/// Alternates `Z_j = project(B_j·Q)` and `Q = polar(Σ B_jᴴ·Z_j)` until `Q` settles.
fn alternate<T: Field>(part: &Part<T>, blocks: &[T], mut shift: Vec<T>) -> Alignment<T> {
    let (d, finite) = (part.group.dim(), part.group.degrees_of_freedom() == 0);
    let (mut elements, mut fit) = (vec![T::ZERO; blocks.len()], 0.0);
    for _ in 0..MAX_ALTERNATIONS {
        let sums = parallel::map_items(&mut elements, d * d, |first, elements| {
            let (own, rows) = (&blocks[first * d * d..][..elements.len()], elements.len() / d);
            let mut sum = vec![T::ZERO; d * d];
            elements.fill(T::ZERO);
            T::add_product([rows, d, d], 1.0, own, false, &shift, elements);
            part.group.round(elements);
            T::add_product([d, rows, d], 1.0, own, true, elements, &mut sum);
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

/// `‖B⁻¹‖²_F`: infinite where `B` is singular to about seven digits.
#[inline]
pub(crate) fn inverse_size<T: Field>(d: usize, own: &[T]) -> f64 {
    if d == 1 {
        return own[0].modulus_squared().recip();
    }
    with_size!(d, D => {
        let d = block::size::<D>(d);
        let (mut fixed, mut sized) = ([[[T::ZERO; D]; D]; 2], vec![T::ZERO; if D == 0 { 2 * d * d } else { 0 }]);
        let spare = if D == 0 { &mut sized[..] } else { fixed.as_flattened_mut().as_flattened_mut() };
        let (gram, root) = spare.split_at_mut(d * d);
        block::adjoint_mul([d; 3], own, own, gram);
        let size = block::inverse_root(d, gram, root).map(|()| block::norm_squared(root));
        size.filter(|size| size * block::norm_squared(own) < 1e14).unwrap_or(f64::INFINITY)
    })
}
