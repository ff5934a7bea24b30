//! Sparse single precision storage: each node's blocks in a row, each after its neighbour's index.

use std::ops::Range;

use pulp::{Arch, Simd, WithSimd};

use super::rough::{Entries, Scratch};
use crate::{Buffer, block, parallel, with_size};

/// Rows of a block summed together where its size is not a constant.
const ROW_GROUP: usize = 5;

pub(super) struct Rows {
    dim: usize,
    parts: usize,
    /// Where each node's records start.
    offsets: Vec<usize>,
    /// Records of an index, as the bits of an `f32`, and then a block.
    records: Buffer<f32>,
}

impl Rows {
    pub(super) fn new(entries: &Entries<'_>) -> Option<Self> {
        let (dim, parts) = (entries.dim, entries.parts);
        let offsets = entries.graph.offsets();
        let record = 1 + dim * dim * parts;
        let mut records = Buffer::try_zeros(2 * entries.graph.ends().len() * record)?;
        let ranges = parallel::balance(&offsets, entries.builders());
        let lengths =
            ranges.iter().map(|nodes| (offsets[nodes.end] - offsets[nodes.start]) * record);
        parallel::map(
            ranges.iter().zip(parallel::split(&mut records, lengths)),
            |(nodes, records)| {
                with_size!(dim, D => match parts {
                    1 => fill::<D, 1>(entries, &offsets, nodes.clone(), records),
                    _ => fill::<D, 2>(entries, &offsets, nodes.clone(), records),
                });
            },
        );
        Some(Self { dim, parts, offsets, records })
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
        let lanes = self.lanes(width);
        let pieces = ((self.records.len() * width.div_ceil(4)) >> 18).clamp(1, 256);
        let ranges = parallel::balance(&self.offsets, pieces);
        let input = scratch.get(x.len() / width * lanes);
        for group in parallel::ranges(width, lanes) {
            parallel::map_items(input, lanes, |first, input| {
                let (x, taken) = (&x[first * width..], group.len());
                with_size!(taken => {
                    for (to, row) in input.chunks_exact_mut(lanes).zip(x.chunks_exact(width)) {
                        let pairs = to[..taken].iter_mut().zip(&row[group.start..][..taken]);
                        pairs.for_each(|(to, from)| *to = (from * before) as f32);
                    }
                });
            });
            let outputs =
                parallel::split(y, ranges.iter().map(|nodes| nodes.len() * self.dim * width));
            let x = &*input;
            parallel::map(ranges.iter().cloned().zip(outputs), |(nodes, y)| {
                let group = group.clone();
                Arch::new().dispatch(Product {
                    rows: self,
                    nodes,
                    lanes,
                    x,
                    y,
                    width,
                    group,
                    after,
                });
            });
        }
    }

    /// Reals to a row of the padded input.
    fn lanes(&self, width: usize) -> usize {
        match (self.dim, width) {
            (1, 1..=2) | (2..=3, 1) => width,
            _ => width.next_power_of_two().clamp(4, 16),
        }
    }
}

/// Writes the rows of `nodes`.
fn fill<const D: usize, const PARTS: usize>(
    entries: &Entries<'_>,
    offsets: &[usize],
    nodes: Range<usize>,
    records: &mut [f32],
) {
    /// Edges sifted at a time: a branch on each would be mispredicted half the time.
    const BATCH: usize = 512;
    let d = block::size::<D>(entries.dim);
    let length = d * d * PARTS;
    let mut next: Vec<u32> =
        offsets[nodes.clone()].iter().map(|at| (at - offsets[nodes.start]) as u32).collect();
    let mut ours = [0; BATCH + 1];
    for (batch, ends) in entries.graph.ends().chunks(BATCH).enumerate() {
        for side in 0..2 {
            let mut found = 0;
            for (index, ends) in ends.iter().enumerate() {
                ours[found] = index;
                found += usize::from((ends[side] as usize).wrapping_sub(nodes.start) < next.len());
            }
            for &index in &ours[..found] {
                let edge = batch * BATCH + index;
                let slot = &mut next[ends[index][side] as usize - nodes.start];
                let record = block::at_mut(records, 1 + length, *slot as usize);
                *slot += 1;
                record[0] = f32::from_bits(ends[index][1 - side]);
                let (factor, source) =
                    (entries.factor(edge), block::at(entries.blocks, length, edge));
                if side == 0 {
                    record[1..]
                        .iter_mut()
                        .zip(source)
                        .for_each(|(to, from)| *to = (from * factor) as f32);
                    continue;
                }
                for r in 0..d {
                    for c in 0..d {
                        for part in 0..PARTS {
                            let value =
                                source[(c * d + r) * PARTS + part] * [factor, -factor][part];
                            record[1 + (r * d + c) * PARTS + part] = value as f32;
                        }
                    }
                }
            }
        }
    }
}

/// Writes the columns `group` of the rows of `nodes`, which are `width` reals long, into `y`.
struct Product<'a> {
    rows: &'a Rows,
    nodes: Range<usize>,
    lanes: usize,
    x: &'a [f32],
    y: &'a mut [f64],
    width: usize,
    group: Range<usize>,
    after: f64,
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        macro_rules! shapes {
            ($(($d:literal, $parts:literal, $lanes:literal))*; $(($any_parts:literal, $any_lanes:literal))*) => {
                match (self.rows.dim, self.rows.parts, self.lanes) {
                    $(($d, $parts, $lanes) => self.run::<S, $d, $d, $parts, $lanes>(),)*
                    $((_, $any_parts, $any_lanes) => self.run::<S, 0, ROW_GROUP, $any_parts, $any_lanes>(),)*
                    _ => self.run::<S, 0, ROW_GROUP, 2, 16>(),
                }
            };
        }
        shapes! {
            (1, 1, 1) (1, 1, 2) (1, 1, 4) (1, 2, 2) (1, 2, 4) (2, 1, 1) (2, 1, 4) (2, 2, 4)
            (3, 1, 1) (3, 1, 4) (3, 2, 8) (4, 1, 4) (5, 1, 8);
            (1, 4) (1, 8) (1, 16) (2, 4) (2, 8)
        }
    }
}

impl Product<'_> {
    /// Blocks have size `D` (0 for any), and `R` of their rows are summed together.
    #[inline(always)]
    fn run<S: Simd, const D: usize, const R: usize, const PARTS: usize, const LANES: usize>(self) {
        let d = block::size::<D>(self.rows.dim);
        let (record, x) = (1 + d * d * PARTS, self.x.as_chunks::<LANES>().0);
        let (offsets, all_records) = (&self.rows.offsets, &*self.rows.records);
        for (node, y) in self.nodes.zip(self.y.chunks_exact_mut(d * self.width)) {
            let records = &all_records[offsets[node] * record..offsets[node + 1] * record];
            for top in (0..d).step_by(R) {
                let mut sums = [[[0.0f32; LANES]; PARTS]; R];
                for record in records.chunks_exact(record) {
                    let x = block::at(x, d, record[0].to_bits() as usize);
                    for (c, x) in x.iter().enumerate() {
                        for (r, sums) in sums.iter_mut().enumerate() {
                            let entry =
                                &record[1 + ((top + r).min(d - 1) * d + c) * PARTS..][..PARTS];
                            for part in 0..PARTS {
                                add_multiple::<S, LANES>(entry[part], x, &mut sums[part]);
                            }
                        }
                    }
                }
                for (sums, y) in sums.iter().zip(y[top * self.width..].chunks_exact_mut(self.width))
                {
                    let mut total = sums[0];
                    for lane in 0..LANES * (PARTS - 1) {
                        total[lane] += sums[PARTS - 1][lane ^ 1] * [-1.0, 1.0][lane % 2];
                    }
                    let y = y[self.group.clone()].iter_mut();
                    y.zip(total).for_each(|(y, total)| *y = f64::from(total) * self.after);
                }
            }
        }
    }
}

#[inline(always)]
fn add_multiple<S: Simd, const LANES: usize>(
    factor: f32,
    x: &[f32; LANES],
    sum: &mut [f32; LANES],
) {
    // Narrow sums are bound by latency, which is lower for a plain addition.
    let fused = S::F32_LANES > 1 && LANES > 2;
    for lane in 0..LANES {
        sum[lane] =
            if fused { factor.mul_add(x[lane], sum[lane]) } else { factor * x[lane] + sum[lane] };
    }
}
