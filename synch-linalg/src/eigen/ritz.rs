//! The small eigenproblem of one LOBPCG step.

use std::cmp::Ordering;

use crate::{Field, block, dense, vectorised};

/// `SᴴS` and `SᴴAS` for `S = [X G P W]`, by rows; only their lower triangles are filled in.
pub(super) struct Gram<T> {
    pub size: usize,
    pub overlaps: Vec<T>,
    pub products: Vec<T>,
}

/// The best vectors within the span of `S`.
pub(super) struct Ritz<T> {
    /// The wanted Ritz values.
    pub values: Vec<f64>,
    /// The next Ritz value, or −∞.
    pub next_value: f64,
    /// The one after those of G, or −∞.
    pub dropped_value: f64,
    /// The least Ritz value.
    pub least: f64,
    /// The new `[X G P]` is `S` times this.
    pub factors: Vec<T>,
    /// The angle by which X moves.
    pub step: f64,
    /// How much of the new X comes from G, P and W, counting cancellation.
    pub new_share: f64,
}

/// Rounding grows as columns near dependence, so one with a smaller squared sine is left out.
const DEPENDENT: f64 = 1e-3;

/// Keeps up to `guards` vectors as G. Vectors of X count as `preference` higher than they are.
pub(super) fn rayleigh_ritz<T: Field>(
    gram: &Gram<T>,
    [count, guards]: [usize; 2],
    preference: f64,
) -> Option<Ritz<T>> {
    let size = gram.size;
    let (basis, kept) = orthonormal_rows(size, &gram.overlaps, DEPENDENT);
    // The first step has W alone.
    let old = count.min(size - count);
    let (rank, kept_of_x) = (kept.len(), kept.partition_point(|&column| column < old));
    if rank < count {
        return None;
    }
    let mut products = gram.products.clone();
    for i in 0..size {
        products[i * size + i] = T::from_real(products[i * size + i].re());
        (0..i).for_each(|j| products[j * size + i] = products[i * size + j].conjugate());
    }
    let (mut half, mut reduced) = (vec![T::ZERO; rank * size], vec![T::ZERO; rank * rank]);
    dense::add_product([rank, size, size], 1.0, &basis, false, &products, &mut half);
    dense::mul_adjoint([rank, size, rank], &half, &basis, &mut reduced);
    (0..kept_of_x).for_each(|i| reduced[i * rank + i] += T::from_real(preference));
    let eigen = dense::eigen(rank, &reduced)?;

    let column = |j: usize| (0..rank).map(|i| eigen.vectors[i * rank + j]).collect::<Vec<T>>();
    let mut chosen: Vec<Vec<T>> = (0..rank.min(count + guards)).map(column).collect();
    let mut step = 0.0;
    for j in 0..count {
        let mut moved = chosen[j].clone();
        moved[..kept_of_x].fill(T::ZERO);
        step += block::norm_squared(&moved);
        chosen.extend(orthonormalised(moved, &chosen));
    }
    let columns = chosen.len();
    let mut coordinates = vec![T::ZERO; rank * columns];
    for (j, vector) in chosen.iter().enumerate() {
        (0..rank).for_each(|i| coordinates[i * columns + j] = vector[i]);
    }
    let mut factors = vec![T::ZERO; size * columns];
    dense::add_product([size, rank, columns], 1.0, &basis, true, &coordinates, &mut factors);
    let share = |i: usize| {
        gram.overlaps[i * size + i].re() * block::norm_squared(&factors[i * columns..][..count])
    };
    Some(Ritz {
        values: eigen.values[..count].iter().map(|value| value - preference).collect(),
        next_value: eigen.values.get(count).copied().unwrap_or(f64::NEG_INFINITY),
        dropped_value: eigen.values.get(count + guards).copied().unwrap_or(f64::NEG_INFINITY),
        least: eigen.values[rank - 1],
        step: step.sqrt(),
        new_share: (old..size).map(share).sum::<f64>().sqrt(),
        factors,
    })
}

/// Rows `b` such that the vectors `S·bᴴ` are orthonormal, skipping each column of `S` whose
/// squared sine to the earlier ones is below `floor`; and the columns that were kept.
pub(super) fn orthonormal_rows<T: Field>(
    size: usize,
    overlaps: &[T],
    floor: f64,
) -> (Vec<T>, Vec<usize>) {
    let (mut rows, mut kept) = (block::identities::<T>(size, 1), Vec::new());
    // What is left of the overlaps once the kept columns are taken out.
    let (mut rest, mut along) = (overlaps.to_vec(), vec![T::ZERO; size]);
    vectorised!(for k in 0..size {
        let square = rest[k * size + k].re();
        if square.partial_cmp(&(floor * overlaps[k * size + k].re())) != Some(Ordering::Greater) {
            continue;
        }
        let factor = square.sqrt().recip();
        let (known, later) = rows[k * size..].split_at_mut(size);
        known[..=k].iter_mut().for_each(|entry| *entry *= factor);
        for (i, row) in (k + 1..size).zip(later.chunks_exact_mut(size)) {
            let share = rest[i * size + k] * factor;
            along[i] = share.conjugate();
            if share != T::ZERO {
                subtract(share, &known[..=k], row);
                subtract(share, &along[k + 1..=i], &mut rest[i * size + k + 1..]);
            }
        }
        kept.push(k);
    });
    (kept.iter().map(|&k| block::at(&rows, size, k)).collect::<Vec<_>>().concat(), kept)
}

/// `y −= factor·x`.
#[inline(always)]
fn subtract<T: Field>(factor: T, x: &[T], y: &mut [T]) {
    y.iter_mut().zip(x).for_each(|(y, &x)| *y -= factor * x);
}

/// The unit part of `vector` orthogonal to `known`, if it has any to speak of.
fn orthonormalised<T: Field>(mut vector: Vec<T>, known: &[Vec<T>]) -> Option<Vec<T>> {
    let before = block::norm_squared(&vector);
    // Twice, since once leaves the rounding of what cancels.
    for other in known.iter().chain(known) {
        let along: T = other.iter().zip(&vector).map(|(&o, &v)| o.conjugate() * v).sum();
        subtract(along, other, &mut vector);
    }
    let after = block::norm_squared(&vector);
    let factor = after.sqrt().recip();
    vector.iter_mut().for_each(|entry| *entry *= factor);
    (after > 1e-12 * before).then_some(vector)
}
