//! Sparse single precision storage: each edge once, in tiles whose vectors stay in the cache.

use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};

use super::exact::copies;
use super::rough::{Entries, Scratch};
use crate::{Buffer, block, parallel, vectorised, with_size};

/// Nodes on a side of a tile are numbered with this many bits at most.
const LOCAL_BITS: u32 = u16::BITS;
/// Bytes of input and output that the second ends of a tile may span.
const CACHED_BYTES: usize = 1 << 19;
/// Rows of a block summed together where its size is not a constant.
const ROW_GROUP: usize = 5;

pub(super) struct Tiles {
    dim: usize,
    parts: usize,
    /// Consecutive edges, each share multiplied on one thread.
    shares: Vec<Share>,
}

struct Share {
    /// The first node on each side of a tile, and its edges.
    tiles: Vec<([usize; 2], Range<usize>)>,
    /// Both ends of each edge, within its tile.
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
        let shares = parallel::map(parallel::ranges(edges, edges.div_ceil(count)), |edges| {
            with_size!(dim, D => match parts {
                1 => Share::new::<D, 1>(entries, edges),
                _ => Share::new::<D, 2>(entries, edges),
            })
        });
        Some(Self { dim, parts, shares: shares.into_iter().collect::<Option<_>>()? })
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
            parallel::map_items(input, lanes, |first, input| {
                shape.narrow(&x[first * width + group.start..], before, input)
            });
            let x = &*input;
            parallel::map(self.shares.iter().zip(sums.chunks_exact_mut(length)), |(share, y)| {
                y.fill(0.0);
                Arch::new().dispatch(Product { tiles: self, share, lanes, x, y });
            });
            let sums = &*sums;
            parallel::map_items(y, width, |first, y| {
                let rows = first * lanes..(first + y.len() / width) * lanes;
                let mut total = sums[rows.clone()].to_vec();
                for other in sums.chunks_exact(length).skip(1) {
                    total
                        .iter_mut()
                        .zip(&other[rows.clone()])
                        .for_each(|(total, other)| *total += other);
                }
                shape.widen(&total, after, &mut y[group.start..]);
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
            (3, 4) => {
                (0..rows).for_each(|row| (0..3).for_each(|k| visit(3 * row + k, 4 * row + k)))
            }
            (width, lanes) => (0..rows).for_each(|row| {
                (0..self.taken).for_each(|k| visit(width * row + k, lanes * row + k))
            }),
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
        edges: Range<usize>,
    ) -> Option<Self> {
        let (d, nodes, ends) = (
            block::size::<D>(entries.dim),
            entries.graph.nodes(),
            &entries.graph.ends()[edges.clone()],
        );
        let length = d * d * PARTS;
        // Edges mostly come sorted by their first end, which is then read in order anyway.
        let bits = (CACHED_BYTES / (8 * d * lanes(d, PARTS, d * PARTS)))
            .clamp(256, 1 << LOCAL_BITS)
            .ilog2();
        let across = (nodes >> LOCAL_BITS) + 1;
        let tile = |[i, j]: [u32; 2]| (j >> bits) as usize * across + (i >> LOCAL_BITS) as usize;
        let mut next = vec![0; ((nodes >> bits) + 1) * across];
        ends.iter().for_each(|&ends| next[tile(ends)] += 1);
        let (mut tiles, mut total) = (Vec::new(), 0);
        for (index, slot) in next.iter_mut().enumerate().filter(|(_, size)| **size > 0) {
            tiles.push((
                [(index % across) << LOCAL_BITS, (index / across) << bits],
                total..total + *slot,
            ));
            total += std::mem::replace(slot, total);
        }
        let mut share = Self {
            tiles,
            ends: Buffer::try_zeros(total)?,
            blocks: Buffer::try_zeros(total * length)?,
        };
        let (local, blocks) = (&mut *share.ends, &mut *share.blocks);
        let sources = entries.blocks[edges.start * length..].chunks_exact(length);
        for ((edge, &[i, j]), source) in edges.zip(ends).zip(sources) {
            let (slot, factor) = (&mut next[tile([i, j])], entries.factor(edge));
            local[*slot] = [i as u16, (j & ((1 << bits) - 1)) as u16];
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
            (1, 1, 1) (1, 1, 2) (1, 1, 4) (1, 2, 2) (1, 2, 4) (2, 1, 1) (2, 1, 4) (2, 2, 4)
            (3, 1, 1) (3, 1, 4) (4, 1, 4) (5, 1, 8);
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
        for (firsts, range) in &self.share.tiles {
            let edges =
                ends[range.clone()].iter().zip(blocks[range.start * length..].chunks_exact(length));
            let edges = edges.map(|(ends, own)| {
                (firsts[0] + ends[0] as usize, firsts[1] + ends[1] as usize, own)
            });
            if D == 0 {
                for (i, j, own) in edges {
                    add_block::<S, R, PARTS, LANES>(
                        d,
                        own,
                        false,
                        block::at(x, d, j),
                        block::at_mut(y, d, i),
                    );
                    add_block::<S, R, PARTS, LANES>(
                        d,
                        own,
                        true,
                        block::at(x, d, i),
                        block::at_mut(y, d, j),
                    );
                }
                continue;
            }
            // As arrays, each node needs one bounds check.
            let x = x.as_chunks::<R>().0;
            let y = &mut y.as_chunks_mut::<R>().0[..x.len()];
            for (i, j, own) in edges {
                let (at_i, at_j) = (x[i], x[j]);
                add_block::<S, R, PARTS, LANES>(d, own, false, &at_j, &mut y[i]);
                add_block::<S, R, PARTS, LANES>(d, own, true, &at_i, &mut y[j]);
            }
        }
    }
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
