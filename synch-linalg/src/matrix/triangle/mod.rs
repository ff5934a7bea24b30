//! Dense storage at reduced precision: the upper triangle, each entry read once and used twice.

mod fill;
mod kernel;

use self::fill::fill;
use self::kernel::{ALIGN, PanelProduct, first_column, group_size};
use super::entries::{Entries, add_into};
use crate::edge_sums::THREAD_WORK;
use crate::{Buffer, Scratch, block, parallel, vectorised, with_size};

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
        let pieces = 1
            << (work >> 21)
                .clamp(1 + usize::from(work >= THREAD_WORK), 16)
                .min(self.size / 128 + 1)
                .ilog2();
        let band_offsets: Vec<usize> = self.offsets.iter().copied().step_by(ALIGN).collect();
        let ranges = parallel::balance(&band_offsets, pieces);

        let (length, group) = (width * padded, group_size(parts));
        let starts: Vec<[usize; 2]> = parallel::ranges(width, group)
            .flat_map(|group| {
                (0..group.len())
                    .map(move |k| [group.start * padded + k * ALIGN, group.len() * ALIGN])
            })
            .collect();
        let place = |band: usize, column: usize| starts[column][0] + band * starts[column][1];
        let scratch = scratch.get::<f32>((1 + ranges.len()) * length);
        scratch.fill(0.0);
        let (input, sums) = scratch.split_at_mut(length);
        with_size!(width, W => vectorised!({
            let width = block::size::<W>(width);
            for (rows, band) in x.chunks(ALIGN * width).zip(0..) {
                for column in 0..width {
                    let targets = input[place(band, column)..][..ALIGN].iter_mut();
                    for (to, row) in targets.zip(rows.chunks_exact(width)) {
                        *to = (row[column] * before) as f32;
                    }
                }
            }
        }));
        let x = input.as_chunks().0;
        let planes = if halved { self.planes().1 } else { self.planes().0 }.as_chunks().0;
        parallel::map(ranges.into_iter().zip(sums.chunks_mut(length)), |(bands, sums)| {
            let (offsets, y) = (&self.offsets[..], sums.as_chunks_mut().0);
            PanelProduct { offsets, planes, parts, halved, bands, x, y }.run();
        });

        let (total, others) = sums.split_at_mut(length);
        others.chunks_exact(length).for_each(|other| add_into(other, total));
        with_size!(width, W => vectorised!({
            let width = block::size::<W>(width);
            for (rows, band) in y.chunks_mut(ALIGN * width).zip(0..) {
                for column in 0..width {
                    let sums = &total[place(band, column)..][..ALIGN];
                    for (row, &sum) in rows.chunks_exact_mut(width).zip(sums) {
                        row[column] = f64::from(sum) * after;
                    }
                }
            }
        }));
    }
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
