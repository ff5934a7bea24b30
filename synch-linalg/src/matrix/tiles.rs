//! Sparse single precision storage: each edge once, in tiles whose vectors stay in the cache.

use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};

use super::exact::copies;
use super::rough::{Entries, Scratch};
use crate::{Buffer, block, parallel, vectorised, with_size};

/// Nodes on a side of a tile are numbered with this many bits at most.
const LOCAL_BITS: u32 = 16;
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
    /// The first node on each side of a tile, and its records.
    tiles: Vec<([usize; 2], Range<usize>)>,
    /// Both ends within the tile, as the bits of an `f32`, and then the block.
    records: Buffer<f32>,
}

/// Reals to a row of the padded vectors.
fn lanes(dim: usize, width: usize) -> usize {
    match (dim, width) {
        (1, 1..=2) | (2..=3, 1) => width,
        _ => width.next_power_of_two().clamp(4, 16),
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
        let lanes = lanes(self.dim, width);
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
        let bits =
            (CACHED_BYTES / (8 * d * lanes(d, d * PARTS))).clamp(256, 1 << LOCAL_BITS).ilog2();
        let across = (nodes >> LOCAL_BITS) + 1;
        let tile = |[i, j]: [u32; 2]| (j >> bits) as usize * across + (i >> LOCAL_BITS) as usize;
        let mut next = vec![0; ((nodes >> bits) + 1) * across];
        ends.iter().for_each(|&ends| next[tile(ends)] += 1 + length);
        let (mut tiles, mut total) = (Vec::new(), 0);
        for (index, slot) in next.iter_mut().enumerate().filter(|(_, size)| **size > 0) {
            tiles.push((
                [(index % across) << LOCAL_BITS, (index / across) << bits],
                total..total + *slot,
            ));
            total += std::mem::replace(slot, total);
        }
        let mut buffer = Buffer::try_zeros(total)?;
        let records = &mut *buffer;
        for ((edge, &[i, j]), source) in
            edges.clone().zip(ends).zip(entries.blocks[edges.start * length..].chunks_exact(length))
        {
            let (slot, factor) = (&mut next[tile([i, j])], entries.factor(edge));
            let record = &mut records[*slot..][..1 + length];
            *slot += 1 + length;
            record[0] = f32::from_bits(i << LOCAL_BITS | j & ((1 << bits) - 1));
            record[1..].iter_mut().zip(source).for_each(|(to, from)| *to = (from * factor) as f32);
        }
        Some(Self { tiles, records: buffer })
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
            (1, 4) (1, 8) (1, 16) (2, 4) (2, 8)
        }
    }
}

impl Product<'_> {
    /// Blocks have size `D` (0 for any), and `R` of their rows are summed together.
    #[inline(always)]
    fn run<S: Simd, const D: usize, const R: usize, const PARTS: usize, const LANES: usize>(self) {
        let d = block::size::<D>(self.tiles.dim);
        let (size, all) = (1 + d * d * PARTS, &*self.share.records);
        let (x, y) = (self.x.as_chunks::<LANES>().0, self.y.as_chunks_mut::<LANES>().0);
        let y = &mut y[..x.len()];
        for (firsts, range) in &self.share.tiles {
            // Neighbouring records add to one node, so two distant streams keep the core busy.
            let (records, count) = (&all[range.clone()], range.len() / size);
            for turn in 0..count {
                let record = block::at(records, size, turn / 2 + turn % 2 * count.div_ceil(2));
                let ends = record[0].to_bits() as usize;
                let (i, j) =
                    (firsts[0] + (ends >> LOCAL_BITS), firsts[1] + ends % (1 << LOCAL_BITS));
                let (at_i, at_j) = (i * d..i * d + d, j * d..j * d + d);
                add_block::<S, R, PARTS, LANES>(
                    d,
                    &record[1..],
                    false,
                    &x[at_j.clone()],
                    &mut y[at_i.clone()],
                );
                add_block::<S, R, PARTS, LANES>(d, &record[1..], true, &x[at_i], &mut y[at_j]);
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
    let add =
        |a: f32, b: f32, sum: f32| if S::F32_LANES > 1 { a.mul_add(b, sum) } else { a * b + sum };
    let signs = if adjoint { [1.0, -1.0] } else { [-1.0, 1.0] };
    for top in (0..d.div_ceil(R)).map(|group| group * R) {
        let mut sums = [[-0.0f32; LANES]; R];
        for (c, &x) in x.iter().enumerate() {
            let turned: [f32; LANES] =
                std::array::from_fn(|lane| x[(lane ^ 1) % LANES] * signs[lane % 2]);
            for (r, sum) in sums.iter_mut().enumerate() {
                let r = (top + r).min(d - 1);
                let entry = block::at(entries, PARTS, if adjoint { c * d + r } else { r * d + c });
                for (&factor, x) in entry.iter().zip([x, turned]) {
                    *sum = std::array::from_fn(|lane| add(factor, x[lane], sum[lane]));
                }
            }
        }
        for (y, sum) in y[top..].iter_mut().zip(sums) {
            *y = std::array::from_fn(|lane| y[lane] + sum[lane]);
        }
    }
}
