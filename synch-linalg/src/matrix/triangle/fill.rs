//! Edges into the rows of the triangle.

use std::ops::Range;

use super::kernel::first_column;
use crate::cache::{STREAM_AHEAD, prefetch};
use crate::matrix::entries::Entries;
use crate::{block, vectorised};

/// Edges that are passed over together.
const BATCH: usize = 256;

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
    let Entries { blocks, weights, factor, .. } = *entries;
    for (first, batch) in (0..).step_by(BATCH).zip(entries.graph.ends().chunks(BATCH)) {
        // Edges mostly come sorted, so whole batches belong to another thread.
        if least_of(&batch[..1], least) >= count && least_of(batch, least) >= count {
            continue;
        }
        let length = block::size::<D>(entries.dim).pow(2) * PARTS;
        let sources = blocks[first * length..].chunks_exact(length);
        for ((edge, &[i, j]), source) in (first..).zip(batch).zip(sources) {
            let factor = weights.map_or(factor, |weights| factor * weights[edge]);
            prefetch(source, 1, STREAM_AHEAD);
            match i < j {
                true => rows.add::<D, false>([i, j], source, factor),
                false => rows.add::<D, true>([j, i], source, factor),
            }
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
}

/// The least of the edges' lesser ends, counting from `first` and wrapping around below it.
fn least_of(edges: &[[u32; 2]], first: u32) -> u32 {
    vectorised!(
        edges.iter().fold(u32::MAX, |least, &[i, j]| i.min(j).wrapping_sub(first).min(least))
    )
}
