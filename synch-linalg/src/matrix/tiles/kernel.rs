//! The product of one share of the tiles with padded vectors.

use std::array::from_fn;
use std::cell::Cell;

use bytemuck::{cast, cast_slice, pod_read_unaligned};
use pulp::{Simd, WithSimd};

use super::share::Share;
use crate::block;
use crate::cache::{AHEAD, prefetch};
use crate::padded::Real;
use crate::registers::dispatch_within;

/// Rows of a block summed together where its size is not a constant.
const ROW_GROUP: usize = 5;

/// What to multiply by.
#[derive(Clone, Copy)]
pub(super) enum Blocks<'a> {
    /// One share of the matrix, whose nodes are to be fetched ahead if it `misses` the cache.
    Edges { share: &'a Share, misses: bool },
    /// A block diagonal matrix.
    Nodes(&'a [f32]),
}

/// `y = blocks·x`.
pub(super) struct TileProduct<'a> {
    pub dim: usize,
    pub parts: usize,
    pub blocks: Blocks<'a>,
    pub lanes: usize,
    pub x: &'a [f32],
    pub y: &'a mut [f32],
}

impl TileProduct<'_> {
    pub(super) fn run(self) {
        macro_rules! shapes {
            ($(($d:literal, $parts:literal, $lanes:literal))*; $(($any_parts:literal, $any_lanes:literal))*) => {
                match (self.dim, self.parts, self.lanes) {
                    $(($d, $parts, $lanes) => dispatch_within(4 * $lanes, Shaped::<$d, $d, $parts, $lanes>(self)),)*
                    $((_, $any_parts, $any_lanes) => dispatch_within(4 * $any_lanes, Shaped::<0, ROW_GROUP, $any_parts, $any_lanes>(self)),)*
                    _ => dispatch_within(64, Shaped::<0, ROW_GROUP, 2, 16>(self)),
                }
            };
        }
        shapes! {
            (1, 1, 1) (1, 1, 2) (1, 1, 4) (1, 1, 8) (1, 1, 16) (1, 2, 2) (1, 2, 4) (1, 2, 8)
            (1, 2, 16) (2, 1, 1) (2, 1, 4) (2, 2, 4) (2, 2, 16) (3, 1, 1) (3, 1, 4) (3, 1, 8)
            (3, 1, 16) (4, 1, 4) (5, 1, 8);
            (1, 4) (1, 8) (1, 16) (2, 8)
        }
    }
}

/// Blocks have size `D` (0 for any), and `R` of their rows are summed together. Each shape is a
/// function of its own, since in a shared one the loops run out of registers.
struct Shaped<'a, const D: usize, const R: usize, const PARTS: usize, const LANES: usize>(
    TileProduct<'a>,
);

impl<const D: usize, const R: usize, const PARTS: usize, const LANES: usize> WithSimd
    for Shaped<'_, D, R, PARTS, LANES>
{
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let TileProduct { dim, blocks, x, y, .. } = self.0;
        let d = block::size::<D>(dim);
        let (x, y) = (x.as_chunks::<LANES>().0, y.as_chunks_mut::<LANES>().0);
        match blocks {
            Blocks::Nodes(blocks) => {
                let nodes = x.chunks_exact(d).zip(y.chunks_exact_mut(d));
                for ((x, y), entries) in nodes.zip(blocks.chunks_exact(d * d * PARTS)) {
                    add_block::<S, R, PARTS, LANES, false>(simd, d, entries, false, x, y);
                }
            }
            Blocks::Edges { share, misses } => {
                y.fill([0.0; LANES]);
                match D {
                    0 => add_any_edges::<S, R, PARTS, LANES>(simd, d, share, x, y),
                    _ => add_edges::<S, R, PARTS, LANES>(
                        simd,
                        share,
                        misses,
                        x.as_chunks().0,
                        y.as_chunks_mut().0,
                    ),
                }
            }
        }
    }
}

/// `y_i += B·x_j` and `y_j += Bᴴ·x_i` for each edge, with blocks of size `d`.
#[inline(always)]
fn add_any_edges<S: Simd, const R: usize, const PARTS: usize, const LANES: usize>(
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
fn add_edges<S: Simd, const R: usize, const PARTS: usize, const LANES: usize>(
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

/// `y += B·x`, or with the adjoint of `B`. Without `KEEP`, `y` counts as zero.
#[inline(always)]
fn add_block<S: Simd, const R: usize, const PARTS: usize, const LANES: usize, const KEEP: bool>(
    simd: S,
    d: usize,
    entries: &[f32],
    adjoint: bool,
    x: &[[f32; LANES]],
    y: &mut [[f32; LANES]],
) {
    let (entries, x, y) = (&entries.as_chunks::<PARTS>().0[..d * d], &x[..d], &mut y[..d]);
    for group in 0..d.div_ceil(R) {
        // The last group may repeat its last row.
        let rows: [usize; R] = from_fn(|r| (group * R + r).min(d - 1));
        let mut sums: [_; R] = from_fn(|r| if KEEP { y[rows[r]] } else { [-0.0; LANES] });
        // Slices of length `d` need no bounds check inside the loop.
        if adjoint {
            for (c, x) in x.iter().enumerate() {
                let line = block::at(entries, d, c);
                add_column::<S, R, PARTS, LANES>(
                    simd,
                    from_fn(|r| line[rows[r]]),
                    true,
                    x,
                    &mut sums,
                );
            }
        } else {
            let lines: [_; R] = from_fn(|r| block::at(entries, d, rows[r]));
            for (c, x) in x.iter().enumerate() {
                add_column::<S, R, PARTS, LANES>(
                    simd,
                    from_fn(|r| lines[r][c]),
                    false,
                    x,
                    &mut sums,
                );
            }
        }
        (0..R).for_each(|r| y[rows[r]] = sums[r]);
    }
}

/// `sums += column·x`, or with the `conjugate` of the column.
#[inline(always)]
fn add_column<S: Simd, const R: usize, const PARTS: usize, const LANES: usize>(
    simd: S,
    column: [[f32; PARTS]; R],
    conjugate: bool,
    x: &[f32; LANES],
    sums: &mut [[f32; LANES]; R],
) {
    let sign = if conjugate { 1.0 } else { -1.0 };
    for (sum, entry) in sums.iter_mut().zip(column) {
        if S::F32_LANES == 1 || LANES < S::F32_LANES {
            for lane in 0..LANES {
                sum[lane] = sum[lane].add_product(entry[0], x[lane]);
                if PARTS == 2 {
                    sum[lane] =
                        sum[lane].add_product(entry[1], x[lane ^ 1] * [sign, -sign][lane % 2]);
                }
            }
            continue;
        }
        let signs = cast(simd.splat_c32s(pulp::c32::new(sign, -sign)));
        for (sum, &x) in S::as_mut_simd_f32s(sum).0.iter_mut().zip(S::as_simd_f32s(x).0) {
            *sum = simd.mul_add_e_f32s(simd.splat_f32s(entry[0]), x, *sum);
            if PARTS == 2 {
                let turned = simd.mul_f32s(cast(simd.swap_re_im_c32s(cast(x))), signs);
                *sum = simd.mul_add_e_f32s(simd.splat_f32s(entry[1]), turned, *sum);
            }
        }
    }
}
