//! Edges into the rows of the triangle.

use std::array::from_fn;
use std::ops::Range;

use super::kernel::first_column;
use crate::cache::{STREAM_AHEAD, prefetch};
use crate::matrix::entries::Entries;
use crate::{block, vectorised};

/// Edges that are passed over together.
const BATCH: usize = 1024;
/// Edges that are added together.
const GROUP: usize = 8;

/// Adds the edges whose lesser end is among `nodes` into those nodes' rows.
pub(super) fn fill<const D: usize, const PARTS: usize>(
    entries: &Entries<'_>,
    offsets: &[usize],
    nodes: Range<usize>,
    planes: [&mut [f32]; PARTS],
) {
    let rows = nodes.start * entries.dim..nodes.end * entries.dim;
    let origin = |row: usize| (offsets[row] - offsets[rows.start]).wrapping_sub(first_column(row));
    let origins: Vec<usize> = rows.clone().map(origin).collect();
    let (least, count) = (nodes.start as u32, nodes.len() as u32);
    let mut rows = Rows { dim: entries.dim, least, origins: &origins, planes };
    let blocks = entries.blocks;
    for (first, batch) in (0..).step_by(BATCH).zip(entries.graph.ends().chunks(BATCH)) {
        // Edges mostly come sorted, so whole batches belong to another thread.
        if least_of(&batch[..1], least) >= count && least_of(batch, least) >= count {
            continue;
        }
        let length = block::size::<D>(entries.dim).pow(2) * PARTS;
        let mut edge = first;
        while let Some(&[i, j]) = batch.get(edge - first) {
            let (sources, factor) = (&blocks[edge * length..], entries.factor(edge));
            let starts_row = batch.get(edge - first + 1).is_some_and(|next| next[0] == i);
            if D == 1 && entries.weights.is_none() && starts_row && i < j {
                edge += rows.add_scalars(&batch[edge - first..], sources.as_chunks().0, factor);
                continue;
            }
            match i < j {
                true => rows.add::<D, false>([i, j], sources, factor),
                false => rows.add::<D, true>([j, i], sources, factor),
            }
            edge += 1;
        }
    }
}

/// The rows of the nodes from `least` on.
struct Rows<'a, 'p, const PARTS: usize> {
    dim: usize,
    least: u32,
    /// Where column 0 of each row would lie.
    origins: &'a [usize],
    planes: [&'p mut [f32]; PARTS],
}

impl<const PARTS: usize> Rows<'_, '_, PARTS> {
    /// Adds `factor` times a block or its adjoint, if its rows are among these.
    #[inline(always)]
    fn add<const D: usize, const ADJOINT: bool>(
        &mut self,
        [i, j]: [u32; 2],
        source: &[f64],
        factor: f64,
    ) {
        prefetch(source, 1, STREAM_AHEAD);
        let d = block::size::<D>(self.dim);
        let (source, row) = (&source[..d * d * PARTS], i.wrapping_sub(self.least) as usize * d);
        let Some(origins) = self.origins.get(row..row + d) else { return };
        for (r, origin) in origins.iter().enumerate() {
            let place = origin.wrapping_add(j as usize * d);
            for part in 0..PARTS {
                let factor = if ADJOINT && part == 1 { -factor } else { factor };
                prefetch(self.planes[part], 1, place + STREAM_AHEAD);
                for (c, target) in self.planes[part][place..][..d].iter_mut().enumerate() {
                    let entry = if ADJOINT { c * d + r } else { r * d + c };
                    *target += (source[entry * PARTS + part] * factor) as f32;
                }
            }
        }
    }

    /// Adds the first edges, for as long as they stay in one row, and counts them.
    #[inline(never)]
    fn add_scalars(&mut self, ends: &[[u32; 2]], sources: &[[f64; PARTS]], factor: f64) -> usize {
        let i = ends[0][0];
        let Some(&origin) = self.origins.get(i.wrapping_sub(self.least) as usize) else { return 1 };
        let start = origin.wrapping_add(i as usize + 1);
        let length = self.planes[0].len() - start;
        vectorised!({
            let (ends, sources, first, factor) = (ends, &sources[..ends.len()], i + 1, factor);
            let mut rows = self.planes.each_mut().map(|plane| &mut plane[start..][..length]);
            let is_in_row = |[i, j]: [u32; 2]| i + 1 == first && j >= first;
            let mut edge = 0;
            // In a complete graph the second ends count up, and whole registers can be added.
            while let Some(group @ &[[i, j], ..]) = ends[edge..].first_chunk::<GROUP>()
                && is_in_row([i, j])
                && (0..GROUP).fold(true, |all, k| all & (group[k] == [i, j + k as u32]))
            {
                let (sources, place) = (&sources[edge..][..GROUP], (j - first) as usize);
                for (part, row) in rows.iter_mut().enumerate() {
                    let terms: [f32; GROUP] = from_fn(|k| (sources[k][part] * factor) as f32);
                    row[place..][..GROUP].iter_mut().zip(terms).for_each(|(to, term)| *to += term);
                }
                edge += GROUP;
            }
            while edge < ends.len() && is_in_row(ends[edge]) {
                let place = (ends[edge][1] - first) as usize;
                for (row, part) in rows.iter_mut().zip(sources[edge]) {
                    row[place] += (part * factor) as f32;
                }
                edge += 1;
            }
            edge
        })
    }
}

/// The least of the edges' lesser ends, counting from `first` and wrapping around below it.
fn least_of(edges: &[[u32; 2]], first: u32) -> u32 {
    vectorised!(
        edges.iter().fold(u32::MAX, |least, &[i, j]| i.min(j).wrapping_sub(first).min(least))
    )
}
