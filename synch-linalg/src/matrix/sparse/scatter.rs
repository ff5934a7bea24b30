//! The product of one share of the tiles, which adds each edge's terms at both its ends.

use std::cell::Cell;

use bytemuck::{cast, cast_slice, pod_read_unaligned};
use pulp::Simd;

use super::blocks::add_block;
use super::share::Share;
use crate::block;
use crate::cache::{AHEAD, prefetch};

/// `y_i += B·x_j` and `y_j += Bᴴ·x_i` for each edge, with blocks of size `d`.
#[inline(always)]
pub(super) fn add_any_edges<S: Simd, const R: usize, const PARTS: usize, const LANES: usize>(
    simd: S,
    d: usize,
    share: &Share,
    x: &[[f32; LANES]],
    y: &mut [[f32; LANES]],
) {
    let (ends, blocks, length) = (&*share.ends, &*share.blocks, d * d * PARTS);
    for (firsts, range) in share.tiles.iter().cloned() {
        let entries = blocks[range.start * length..].chunks_exact(length);
        for (ends, entries) in ends[range].iter().zip(entries) {
            let [i, j] = [0, 1].map(|end| firsts[end] + ends[end] as usize);
            let (at_i, at_j) = (block::at(x, d, i), block::at(x, d, j));
            add_block::<S, R, PARTS, LANES, true>(
                simd,
                d,
                entries,
                false,
                at_j,
                block::at_mut(y, d, i),
            );
            add_block::<S, R, PARTS, LANES, true>(
                simd,
                d,
                entries,
                true,
                at_i,
                block::at_mut(y, d, j),
            );
        }
    }
}

/// The vectors' rows at one node.
type Node<const R: usize, const LANES: usize> = [[f32; LANES]; R];

/// The input and the output on one side of a tile. The two sides may overlap.
#[derive(Clone, Copy)]
struct Side<'a, N> {
    x: &'a [N],
    y: &'a [Cell<N>],
}

/// The same for blocks of size `R`.
#[inline(always)]
pub(super) fn add_edges<S: Simd, const R: usize, const PARTS: usize, const LANES: usize>(
    simd: S,
    share: &Share,
    misses: bool,
    x: &[Node<R, LANES>],
    y: &mut [Node<R, LANES>],
) {
    let (ends, blocks, length) = (&*share.ends, &*share.blocks, R * R * PARTS);
    let y = Cell::from_mut(&mut y[..x.len()]).as_slice_of_cells();
    for (firsts, range) in share.tiles.iter().cloned() {
        let sides = firsts.map(|first| Side { x: &x[first..], y: &y[first..] });
        let entries = blocks[range.start * length..].chunks_exact(length);
        let edges = ends[range.clone()].iter().zip(entries);
        // Two loops, since a test inside one leaves too few registers for the shortest edges.
        if !misses {
            for (&ends, entries) in edges {
                add_edge::<S, R, PARTS, LANES>(simd, sides, ends, entries);
            }
            continue;
        }
        for ((&ends, entries), later) in edges.zip(&ends[range.start + AHEAD..]) {
            for (side, &node) in sides.iter().zip(later) {
                prefetch(side.x, 1, node.into());
                prefetch(side.y, 1, node.into());
            }
            add_edge::<S, R, PARTS, LANES>(simd, sides, ends, entries);
        }
    }
}

#[inline(always)]
fn add_edge<S: Simd, const R: usize, const PARTS: usize, const LANES: usize>(
    simd: S,
    [rows, columns]: [Side<'_, Node<R, LANES>>; 2],
    ends: [u16; 2],
    entries: &[f32],
) {
    if R > 1 {
        prefetch(entries, 1, 2 * AHEAD * entries.len());
    }
    let [i, j] = ends.map(usize::from);
    let (at_i, at_j) = (rows.x[i], columns.x[j]);
    if R == 1 && PARTS == 2 && 2 * LANES == S::F32_LANES {
        // One phase fills half a register, so both ends share one.
        let word = |reals: &[f32]| pod_read_unaligned::<f64>(cast_slice(reals));
        let conjugating = cast([0.0, 0.0, 0.0, -0.0_f32]);
        let entries = simd.xor_f32s(cast(simd.splat_f64s(word(entries))), conjugating);
        let inputs = cast([word(&at_j[0]), word(&at_i[0])]);
        let terms = simd.mul_e_c32s(cast(entries), inputs);
        let sums = cast([word(&rows.y[i].get()[0]), word(&columns.y[j].get()[0])]);
        let [to_i, to_j]: [f64; 2] = cast(simd.add_c32s(sums, terms));
        rows.y[i].set(cast(to_i));
        return columns.y[j].set(cast(to_j));
    }
    // A copy, which stays in registers for both ends.
    let copy: [[[f32; PARTS]; R]; R] = entries.as_chunks().0.as_chunks().0.as_chunks().0[0];
    let entries = copy.as_flattened().as_flattened();
    add_to_node::<S, R, PARTS, LANES>(simd, entries, false, &at_j, &rows.y[i]);
    add_to_node::<S, R, PARTS, LANES>(simd, entries, true, &at_i, &columns.y[j]);
}

/// As [`add_block`], for blocks of `R` rows.
#[inline(always)]
fn add_to_node<S: Simd, const R: usize, const PARTS: usize, const LANES: usize>(
    simd: S,
    entries: &[f32],
    adjoint: bool,
    x: &Node<R, LANES>,
    y: &Cell<Node<R, LANES>>,
) {
    let mut sum = y.get();
    if R > 1 {
        add_block::<S, R, PARTS, LANES, true>(simd, R, entries, adjoint, x, &mut sum);
    } else {
        // So short a sum is best made apart from `y`, whose last store it would wait for.
        let mut term = [[0.0; LANES]];
        add_block::<S, 1, PARTS, LANES, false>(simd, 1, entries, adjoint, x, &mut term);
        (0..LANES).for_each(|lane| sum[0][lane] += term[0][lane]);
    }
    y.set(sum);
}
