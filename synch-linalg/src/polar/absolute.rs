//! Sums of the absolute values `(XXᴴ)^½` and `(XᴴX)^½` of a graph's blocks.

use bytemuck::{cast_slice, cast_slice_mut};

use super::sums::Sums;
use super::{closed_form, invariants, newton_schulz};
use crate::{Field, c64};

/// For each edge `[i, j]` with block `X` and weight `w`, adds `w(XXᴴ)^½` to block `i` of `sums`
/// and `w(XᴴX)^½` to block `j`. Each term is accurate to about 1e-13 of `‖X‖`.
pub(crate) fn add_absolute_values<T: Field>(
    d: usize,
    edges: &[[u32; 2]],
    blocks: &[T],
    weights: Option<&[f64]>,
    sums: &mut [T],
) {
    let blocks = &blocks[..edges.len() * d * d];
    if T::IS_COMPLEX {
        add_complex(
            d,
            Sums { edges, blocks: cast_slice(blocks), weights, sums: cast_slice_mut(sums) },
        );
    } else {
        add_real(
            d,
            Sums { edges, blocks: cast_slice(blocks), weights, sums: cast_slice_mut(sums) },
        );
    }
}

// The two entry points are not generic, so that the kernels are compiled in this crate alone.
fn add_real(d: usize, sums: Sums<'_, f64>) {
    if d == 3 { invariants::add_absolute_values(sums) } else { add_all(d, sums) }
}

fn add_complex(d: usize, sums: Sums<'_, c64>) {
    add_all(d, sums);
}

fn add_all<T: Field>(d: usize, mut sums: Sums<'_, T>) {
    match d {
        0 => {}
        3.. if sums.blocks.chunks_exact(d * d).all(|entries| is_monomial(d, entries)) => {
            add_monomial(d, sums)
        }
        1 => sums.add_moduli(),
        2 => {
            for (edge, entries) in sums.blocks.as_chunks().0.iter().enumerate() {
                match closed_form::absolute_values(entries) {
                    Some([left, right]) => sums.add(2, edge, [&left, &right]),
                    None => sums.add_by_svd(2, edge),
                }
            }
        }
        3..=newton_schulz::MAX_SIZE => newton_schulz::add_absolute_values(d, sums),
        _ => (0..sums.edges.len()).for_each(|edge| sums.add_by_svd(d, edge)),
    }
}

/// Whether no row or column has two entries, as in a permutation with gaps.
fn is_monomial<T: Field>(d: usize, entries: &[T]) -> bool {
    let is_single = |first: usize, step: usize| {
        entries[first..].iter().step_by(step).take(d).filter(|&&entry| entry != T::ZERO).count()
            <= 1
    };
    (0..d).all(|k| is_single(k * d, 1) && is_single(k, d))
}

fn add_monomial<T: Field>(d: usize, Sums { edges, blocks, weights, sums }: Sums<'_, T>) {
    for (k, entry) in blocks.iter().enumerate().filter(|(_, entry)| **entry != T::ZERO) {
        let (edge, row, column) = (k / (d * d), k / d % d, k % d);
        for (node, place) in edges[edge].into_iter().zip([row, column]) {
            sums[node as usize * d * d + place * (d + 1)] +=
                T::from_real(entry.modulus() * weights.map_or(1.0, |all| all[edge]));
        }
    }
}
