//! Sparse single precision storage: each edge once, in tiles whose vectors stay in the cache.

use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};

use super::exact::copies;
use super::grid::Grid;
use super::rough::{Entries, Scratch, add_into};
use crate::cache::{AHEAD, prefetch};
use crate::{Buffer, block, parallel, vectorised, with_size};

/// Rows of a block summed together where its size is not a constant.
const ROW_GROUP: usize = 5;

pub(super) struct Tiles {
    dim: usize,
    parts: usize,
    grid: Grid,
    /// Consecutive edges, each share multiplied on one thread.
    shares: Vec<Share>,
}

struct Share {
    /// The first node on each side of a tile, and its edges.
    tiles: Vec<([usize; 2], Range<usize>)>,
    /// Both ends of each edge, within its tile, and padding to look ahead into.
    ends: Buffer<[u16; 2]>,
    blocks: Buffer<f32>,
}

/// Reals to a row of the padded vectors.
fn lanes(dim: usize, parts: usize, width: usize) -> usize {
    match (dim, width) {
        (1, 1..=2) | (2..=3, 1) => width,
        _ if dim <= 2 && width <= 4 => 4,
        _ => width.next_power_of_two().clamp(4 * parts, 16),
    }
}

impl Tiles {
    pub(super) fn new(entries: &Entries<'_>) -> Option<Self> {
        let (dim, parts, [nodes, edges]) = (entries.dim, entries.parts, entries.graph.sizes());
        let count = copies([nodes, edges], (dim * parts).pow(2) + 8);
        let grid = Grid::new([nodes, edges], 8 * dim * lanes(dim, parts, dim * parts));
        let shares = parallel::map(parallel::ranges(edges, edges.div_ceil(count)), |edges| {
            with_size!(dim, D => match parts {
                1 => Share::new::<D, 1>(entries, grid, edges),
                _ => Share::new::<D, 2>(entries, grid, edges),
            })
        });
        Some(Self { dim, parts, grid, shares: shares.into_iter().collect::<Option<_>>()? })
    }

    pub(super) fn multiply(
        &self,
        columns: usize,
        x: &[f64],
        y: &mut [f64],
        [before, after]: [f64; 2],
        scratch: &mut Scratch,
    ) {
        let width = columns * self.parts;
        let lanes = lanes(self.dim, self.parts, width);
        let length = x.len() / width * lanes;
        let (input, sums) = scratch.get((1 + self.shares.len()) * length).split_at_mut(length);
        for group in parallel::ranges(width, lanes) {
            let shape = Shape { width, lanes, taken: group.len() };
            parallel::sweep_items(input, lanes, |first, input| {
                shape.narrow(&x[first * width + group.start..], before, input)
            });
            let x = &*input;
            parallel::map(self.shares.iter().zip(sums.chunks_exact_mut(length)), |(share, y)| {
                y.fill(0.0);
                Arch::new().dispatch(Product { tiles: self, share, lanes, x, y });
            });
            let (total, others) = sums.split_at_mut(length);
            let rows = parallel::LIGHT_PIECE.div_ceil(width);
            let pieces = y.chunks_mut(rows * width).zip(total.chunks_mut(rows * lanes));
            parallel::map(pieces.enumerate(), |(piece, (y, total))| {
                for other in others.chunks_exact(length) {
                    add_into(&other[piece * rows * lanes..], total);
                }
                shape.widen(total, after, &mut y[group.start..]);
            });
        }
    }
}

/// Rows of `width` reals, of which `taken` go into padded rows of `lanes`.
#[derive(Clone, Copy)]
struct Shape {
    width: usize,
    lanes: usize,
    taken: usize,
}

impl Shape {
    /// Visits each entry's place in the wide rows and in the padded ones.
    #[inline(always)]
    fn each_entry(self, rows: usize, mut visit: impl FnMut(usize, usize)) {
        match (self.width, self.lanes) {
            (width, lanes) if width == lanes => (0..rows * width).for_each(|k| visit(k, k)),
            (3, 4) => Self { width: 3, lanes: 4, taken: 3 }.each_in_rows(rows, visit),
            (5, 8) => Self { width: 5, lanes: 8, taken: 5 }.each_in_rows(rows, visit),
            _ => self.each_in_rows(rows, visit),
        }
    }

    #[inline(always)]
    fn each_in_rows(self, rows: usize, mut visit: impl FnMut(usize, usize)) {
        for row in 0..rows {
            (0..self.taken).for_each(|k| visit(self.width * row + k, self.lanes * row + k));
        }
    }

    fn narrow(self, x: &[f64], factor: f64, padded: &mut [f32]) {
        vectorised!(self.each_entry(padded.len() / self.lanes, |wide, narrow| padded[narrow] =
            (x[wide] * factor) as f32));
    }

    fn widen(self, padded: &[f32], factor: f64, y: &mut [f64]) {
        vectorised!(self.each_entry(padded.len() / self.lanes, |wide, narrow| y[wide] =
            f64::from(padded[narrow]) * factor));
    }
}

impl Share {
    fn new<const D: usize, const PARTS: usize>(
        entries: &Entries<'_>,
        grid: Grid,
        edges: Range<usize>,
    ) -> Option<Self> {
        let (d, ends) = (block::size::<D>(entries.dim), &entries.graph.ends()[edges.clone()]);
        let length = d * d * PARTS;
        let mut next = vec![0; grid.len()];
        ends.iter().for_each(|&ends| next[grid.tile(ends)] += 1);
        let (mut tiles, mut total) = (Vec::new(), 0);
        for (index, slot) in next.iter_mut().enumerate().filter(|(_, size)| **size > 0) {
            tiles.push((grid.first_nodes(index), total..total + *slot));
            total += std::mem::replace(slot, total);
        }
        let mut share = Self {
            tiles,
            ends: Buffer::try_zeros(total + AHEAD)?,
            blocks: Buffer::try_zeros(total * length)?,
        };
        let (local, blocks) = (&mut *share.ends, &mut *share.blocks);
        let sources = entries.blocks[edges.start * length..].chunks_exact(length);
        for ((edge, &ends), source) in edges.zip(ends).zip(sources) {
            let (slot, factor) = (&mut next[grid.tile(ends)], entries.factor(edge));
            local[*slot] = grid.within(ends);
            let pairs = block::at_mut(blocks, length, *slot).iter_mut().zip(source);
            pairs.for_each(|(to, from)| *to = (from * factor) as f32);
            *slot += 1;
        }
        Some(share)
    }
}

/// Adds one share of the matrix times `x` into `y`.
struct Product<'a> {
    tiles: &'a Tiles,
    share: &'a Share,
    lanes: usize,
    x: &'a [f32],
    y: &'a mut [f32],
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        macro_rules! shapes {
            ($(($d:literal, $parts:literal, $lanes:literal))*; $(($any_parts:literal, $any_lanes:literal))*) => {
                match (self.tiles.dim, self.tiles.parts, self.lanes) {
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

impl Product<'_> {
    /// Blocks have size `D` (0 for any), and `R` of their rows are summed together.
    #[inline(always)]
    fn run<S: Simd, const D: usize, const R: usize, const PARTS: usize, const LANES: usize>(self) {
        let d = block::size::<D>(self.tiles.dim);
        let (length, ends, blocks) = (d * d * PARTS, &*self.share.ends, &*self.share.blocks);
        let (x, y) = (self.x.as_chunks::<LANES>().0, self.y.as_chunks_mut::<LANES>().0);
        let misses = D > 0 && self.tiles.grid.misses;
        for &(firsts, ref range) in &self.share.tiles {
            let nodes =
                |ends: &[u16; 2]| (firsts[0] + ends[0] as usize, firsts[1] + ends[1] as usize);
            let edges = ends[range.clone()].iter().zip(&ends[range.start + AHEAD..]);
            for ((ends, later), own) in
                edges.zip(blocks[range.start * length..].chunks_exact(length))
            {
                let (i, j) = nodes(ends);
                if misses {
                    let (i, j) = nodes(later);
                    for node in [i, j] {
                        prefetch(x, d, node);
                        prefetch(y, d, node);
                    }
                }
                if D == 0 {
                    let (at_i, at_j) = (block::at(x, d, i), block::at(x, d, j));
                    add_block::<S, R, PARTS, LANES>(d, own, false, at_j, block::at_mut(y, d, i));
                    add_block::<S, R, PARTS, LANES>(d, own, true, at_i, block::at_mut(y, d, j));
                    continue;
                }
                if D > 1 {
                    prefetch(own, 1, 2 * AHEAD * length);
                }
                // As arrays, each node needs one bounds check.
                let x = x.as_chunks::<R>().0;
                let y = &mut y.as_chunks_mut::<R>().0[..x.len()];
                let (at_i, at_j) = (x[i], x[j]);
                add_to_node::<S, R, PARTS, LANES>(own, false, &at_j, &mut y[i]);
                add_to_node::<S, R, PARTS, LANES>(own, true, &at_i, &mut y[j]);
            }
        }
    }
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
