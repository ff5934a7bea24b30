//! Dense storage at reduced precision: the upper triangle, each entry read once and used twice.

mod kernel;

use std::ops::Range;

use pulp::Arch;

use self::kernel::{ALIGN, PanelProduct, first_column};
use super::entries::{Entries, Scratch, add_into};
use crate::cache::{STREAM_AHEAD, prefetch};
use crate::{Buffer, block, parallel, vectorised, with_size};

/// Bytes from which a product is bound by memory, so that a copy of half the size pays.
const WORTH_HALVING: usize = 3 << 18;

pub(super) struct Triangle {
    size: usize,
    /// Where each row starts, padding rows included.
    offsets: Vec<usize>,
    parts: usize,
    /// A plane for the symmetric real part, and one for any antisymmetric imaginary part. Then,
    /// unless they are small, the same to 16 bits, each word holding an entry of two rows. They
    /// share one allocation, which the allocator is likelier to keep for the next problem.
    entries: Buffer<f32>,
}

impl Triangle {
    pub(super) fn new(entries: &Entries<'_>) -> Option<Self> {
        let (d, nodes) = (entries.dim, entries.graph.nodes());
        let padded = (nodes * d).next_multiple_of(ALIGN);
        let mut offsets = vec![0];
        (0..padded).for_each(|row| offsets.push(offsets[row] + padded - first_column(row)));
        let (plane, length) = (offsets[padded], offsets[padded] * entries.parts);
        let mut memory =
            Buffer::try_zeros(length + length / 2 * usize::from(4 * length >= WORTH_HALVING))?;
        let (planes, halves) = memory.split_at_mut(length);

        let node_offsets: Vec<usize> = (0..=nodes).map(|node| offsets[node * d]).collect();
        let ranges = parallel::balance(&node_offsets, entries.builders());
        let lengths =
            || ranges.iter().map(|nodes| node_offsets[nodes.end] - node_offsets[nodes.start]);
        let mut cut = planes.chunks_exact_mut(plane).map(|plane| parallel::split(plane, lengths()));
        let (real, imaginary) = (cut.next()?, cut.next().unwrap_or_default());
        let imaginary = imaginary.into_iter().chain(std::iter::repeat_with(Default::default));
        parallel::map(ranges.iter().zip(real).zip(imaginary), |((nodes, real), imaginary)| {
            with_size!(d, D => match entries.parts {
                1 => fill::<D, 1>(entries, &offsets, nodes.clone(), [real]),
                _ => fill::<D, 2>(entries, &offsets, nodes.clone(), [real, imaginary]),
            });
        });
        for (whole, halves) in planes.chunks_exact(plane).zip(halves.chunks_exact_mut(plane / 2)) {
            halve(&offsets, whole, halves);
        }
        Some(Self { size: nodes * d, offsets, parts: entries.parts, entries: memory })
    }

    /// The planes in full, and halved.
    fn planes(&self) -> (&[f32], &[f32]) {
        self.entries.split_at(self.offsets[self.offsets.len() - 1] * self.parts)
    }

    pub(super) fn has_halves(&self) -> bool {
        !self.planes().1.is_empty()
    }

    pub(super) fn multiply(
        &self,
        halved: bool,
        columns: usize,
        x: &[f64],
        y: &mut [f64],
        [before, after]: [f64; 2],
        scratch: &mut Scratch,
    ) {
        let (padded, parts) = (self.offsets.len() - 1, self.parts);
        let width = columns * parts;
        let work = self.offsets[padded] * parts * (width + 2);
        let pieces = 1 << (work >> 21).clamp(1, 16).min(self.size / 128 + 1).ilog2();
        let band_offsets: Vec<usize> = self.offsets.iter().copied().step_by(ALIGN).collect();
        let ranges = parallel::balance(&band_offsets, pieces);

        let length = width * padded;
        let scratch = scratch.get((1 + ranges.len() * parts) * length);
        scratch.fill(0.0);
        let (input, sums) = scratch.split_at_mut(length);
        for (j, column) in input.chunks_exact_mut(padded).enumerate() {
            column
                .iter_mut()
                .zip(x.chunks_exact(width))
                .for_each(|(to, row)| *to = (row[j] * before) as f32);
        }
        let input = &*input;
        let planes = if halved { self.planes().1 } else { self.planes().0 };
        parallel::map(ranges.into_iter().zip(sums.chunks_mut(parts * length)), |(bands, sums)| {
            for (part, y) in sums.chunks_exact_mut(length).enumerate() {
                Arch::new().dispatch(PanelProduct {
                    offsets: &self.offsets,
                    plane: block::at(planes, planes.len() / parts, part),
                    halved,
                    part,
                    bands: bands.clone(),
                    x: input,
                    y,
                });
            }
        });

        let (total, others) = sums.split_at_mut(parts * length);
        for other in others.chunks_exact(parts * length) {
            add_into(other, total);
        }
        for j in 0..width {
            let real = &total[j * padded..][..self.size];
            let imaginary = &total[(parts - 1) * (length + (j ^ 1) * padded)..][..self.size];
            let sign = [[0.0, 0.0], [-1.0, 1.0]][parts - 1][j % 2];
            for ((row, real), imaginary) in y.chunks_exact_mut(width).zip(real).zip(imaginary) {
                row[j] = f64::from(real + sign * imaginary) * after;
            }
        }
    }
}

/// Adds the edges whose lesser end is among `nodes` into those nodes' rows.
fn fill<const D: usize, const PARTS: usize>(
    entries: &Entries<'_>,
    offsets: &[usize],
    nodes: Range<usize>,
    mut planes: [&mut [f32]; PARTS],
) {
    const BATCH: usize = 256;
    let d = block::size::<D>(entries.dim);
    let length = d * d * PARTS;
    // Where column 0 of each row would lie.
    let origin =
        |row: usize| (offsets[row] - offsets[nodes.start * d]).wrapping_sub(first_column(row));
    let origins: Vec<usize> = (nodes.start * d..nodes.end * d).map(origin).collect();
    let (least, count) = (nodes.start as u32, nodes.len() as u32);
    let local = |&[i, j]: &[u32; 2]| i.min(j).wrapping_sub(least);
    let Entries { blocks, weights, factor, .. } = *entries;
    for (first, batch) in (0..).step_by(BATCH).zip(entries.graph.ends().chunks(BATCH)) {
        // Edges mostly come sorted, so whole batches belong to another thread.
        if local(&batch[0]) >= count && least_of(batch, least) >= count {
            continue;
        }
        let sources = blocks[first * length..].chunks_exact(length);
        for ((edge, ends @ &[i, j]), source) in (first..).zip(batch).zip(sources) {
            if local(ends) >= count {
                continue;
            }
            prefetch(source, length, STREAM_AHEAD / length);
            let factor = weights.map_or(factor, |weights| factor * weights[edge]);
            let signed = [factor, if i < j { factor } else { -factor }];
            for (r, origin) in block::at(&origins, d, local(ends) as usize).iter().enumerate() {
                let place = origin.wrapping_add(i.max(j) as usize * d);
                for (part, plane) in planes.iter_mut().enumerate() {
                    prefetch(plane, 1, place + STREAM_AHEAD);
                    for (c, target) in plane[place..place + d].iter_mut().enumerate() {
                        let entry = if i < j { r * d + c } else { c * d + r };
                        *target += (source[entry * PARTS + part] * signed[part]) as f32;
                    }
                }
            }
        }
    }
}

/// The least of the edges' lesser ends, counting from `first` and wrapping around below it.
fn least_of(edges: &[[u32; 2]], first: u32) -> u32 {
    vectorised!(
        edges.iter().fold(u32::MAX, |least, &[i, j]| i.min(j).wrapping_sub(first).min(least))
    )
}

/// Makes each two rows one, of their entries' leading 16 bits.
fn halve(offsets: &[usize], plane: &[f32], halves: &mut [f32]) {
    let pairs: Vec<usize> = offsets.iter().step_by(2).map(|offset| offset / 2).collect();
    let ranges = parallel::balance(&pairs, plane.len() / (4 * parallel::LIGHT_PIECE) + 1);
    let pieces =
        parallel::split(halves, ranges.iter().map(|range| pairs[range.end] - pairs[range.start]));
    parallel::map(ranges.iter().zip(pieces), |(range, piece)| {
        let rounded = |entry: &f32| entry.to_bits() + 0x8000;
        vectorised!(for pair in range.clone() {
            let (start, end) = (pairs[pair], pairs[pair + 1]);
            let (upper, lower) = plane[2 * start..2 * end].split_at(end - start);
            let words = piece[start - pairs[range.start]..].iter_mut();
            for (word, (upper, lower)) in words.zip(upper.iter().zip(lower)) {
                *word = f32::from_bits(rounded(upper) & 0xffff_0000 | rounded(lower) >> 16);
            }
        });
    });
}
