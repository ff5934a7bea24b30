//! The product of one share of the tiles with padded vectors.

use pulp::{Simd, WithSimd};

use super::share::Share;
use crate::block;
use crate::cache::{AHEAD, prefetch};

/// Rows of a block summed together where its size is not a constant.
const ROW_GROUP: usize = 5;

/// Adds one share of the matrix times `x` into `y`.
pub(super) struct TileProduct<'a> {
    pub dim: usize,
    pub parts: usize,
    /// Whether to fetch nodes ahead.
    pub misses: bool,
    pub share: &'a Share,
    pub lanes: usize,
    pub x: &'a [f32],
    pub y: &'a mut [f32],
}

impl WithSimd for TileProduct<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        macro_rules! shapes {
            ($(($d:literal, $parts:literal, $lanes:literal))*; $(($any_parts:literal, $any_lanes:literal))*) => {
                match (self.dim, self.parts, self.lanes) {
                    $(($d, $parts, $lanes) => self.run::<S, $d, $d, $parts, $lanes>(),)*
                    $((_, $any_parts, $any_lanes) => self.run::<S, 0, ROW_GROUP, $any_parts, $any_lanes>(),)*
                    _ => self.run::<S, 0, ROW_GROUP, 2, 16>(),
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

impl TileProduct<'_> {
    /// Blocks have size `D` (0 for any), and `R` of their rows are summed together.
    #[inline(always)]
    fn run<S: Simd, const D: usize, const R: usize, const PARTS: usize, const LANES: usize>(self) {
        let d = block::size::<D>(self.dim);
        let length = d * d * PARTS;
        let (ends, blocks) = (&*self.share.ends, &*self.share.blocks);
        let (x, y) = (self.x.as_chunks::<LANES>().0, self.y.as_chunks_mut::<LANES>().0);
        for (firsts, range) in self.share.tiles.iter().cloned() {
            let nodes = |&[i, j]: &[u16; 2]| [firsts[0] + i as usize, firsts[1] + j as usize];
            let entries = blocks[range.start * length..].chunks_exact(length);
            let edges = ends[range.clone()].iter().map(nodes).zip(entries);
            // Two loops, since a test inside one leaves too few registers for the shortest edges.
            if D == 0 || !self.misses {
                for (nodes, entries) in edges {
                    add_edge::<S, D, R, PARTS, LANES>(d, nodes, entries, x, y);
                }
                continue;
            }
            for ((ends, entries), later) in edges.zip(&ends[range.start + AHEAD..]) {
                for node in nodes(later) {
                    prefetch(x, d, node);
                    prefetch(y, d, node);
                }
                add_edge::<S, D, R, PARTS, LANES>(d, ends, entries, x, y);
            }
        }
    }
}

/// `y_i += B·x_j` and `y_j += Bᴴ·x_i`.
#[inline(always)]
fn add_edge<S: Simd, const D: usize, const R: usize, const PARTS: usize, const LANES: usize>(
    d: usize,
    [i, j]: [usize; 2],
    entries: &[f32],
    x: &[[f32; LANES]],
    y: &mut [[f32; LANES]],
) {
    if D == 0 {
        let (at_i, at_j) = (block::at(x, d, i), block::at(x, d, j));
        add_block::<S, R, PARTS, LANES>(d, entries, false, at_j, block::at_mut(y, d, i));
        return add_block::<S, R, PARTS, LANES>(d, entries, true, at_i, block::at_mut(y, d, j));
    }
    if D > 1 {
        prefetch(entries, 1, 2 * AHEAD * entries.len());
    }
    // As arrays, each node needs one bounds check.
    let x = x.as_chunks::<R>().0;
    let y = &mut y.as_chunks_mut::<R>().0[..x.len()];
    let (at_i, at_j) = (x[i], x[j]);
    add_to_node::<S, R, PARTS, LANES>(entries, false, &at_j, &mut y[i]);
    add_to_node::<S, R, PARTS, LANES>(entries, true, &at_i, &mut y[j]);
}

/// As [`add_block`], for blocks of `R` rows.
#[inline(always)]
fn add_to_node<S: Simd, const R: usize, const PARTS: usize, const LANES: usize>(
    entries: &[f32],
    adjoint: bool,
    x: &[[f32; LANES]; R],
    y: &mut [[f32; LANES]; R],
) {
    if R > 1 {
        return add_block::<S, R, PARTS, LANES>(R, entries, adjoint, x, y);
    }
    // So short a sum is best made apart from `y`, whose last store it would wait for.
    let mut term = [[-0.0; LANES]];
    add_block::<S, 1, PARTS, LANES>(1, entries, adjoint, x, &mut term);
    (0..LANES).for_each(|lane| y[0][lane] += term[0][lane]);
}

/// `y += B·x`, or with the adjoint of `B`.
#[inline(always)]
fn add_block<S: Simd, const R: usize, const PARTS: usize, const LANES: usize>(
    d: usize,
    entries: &[f32],
    adjoint: bool,
    x: &[[f32; LANES]],
    y: &mut [[f32; LANES]],
) {
    let (entries, x, y) = (&entries[..d * d * PARTS], &x[..d], &mut y[..d]);
    let signs = if adjoint { [1.0, -1.0] } else { [-1.0, 1.0] };
    for group in 0..d.div_ceil(R) {
        // The last group may repeat its last row.
        let row = |r: usize| (group * R + r).min(d - 1);
        let mut sums = [[0.0; LANES]; R];
        for (r, sum) in sums.iter_mut().enumerate() {
            *sum = y[row(r)];
        }
        for (c, x) in x.iter().enumerate() {
            for (r, sum) in sums.iter_mut().enumerate() {
                let entry = block::at(
                    entries,
                    PARTS,
                    if adjoint { c * d + row(r) } else { row(r) * d + c },
                );
                for (part, &factor) in entry.iter().enumerate() {
                    for lane in 0..LANES {
                        let value = if part == 0 { x[lane] } else { x[lane ^ 1] * signs[lane % 2] };
                        sum[lane] = match S::F32_LANES {
                            1 => factor * value + sum[lane],
                            _ => factor.mul_add(value, sum[lane]),
                        };
                    }
                }
            }
        }
        for (r, sum) in sums.iter().enumerate() {
            y[row(r)] = *sum;
        }
    }
}
