//! Sparse single precision storage, and its products with padded vectors.

mod blocks;
mod grid;
mod kernel;
mod rows;
mod scatter;
mod share;

use self::grid::Grid;
use self::kernel::{Blocks, Product};
use self::rows::Rows;
use self::share::Share;
use super::entries::{Entries, add_into};
use crate::edge_sums::{THREAD_WORK, copies};
use crate::padded::Padding;
use crate::{Precision, Scratch, parallel, with_size};

pub(super) struct SparseMatrix {
    dim: usize,
    parts: usize,
    /// The typical relative error of a product, which grows with a hub's long sum.
    pub error: f64,
    storage: Storage,
}

/// In pieces, each multiplied on one thread.
enum Storage {
    /// Each edge once, in tiles whose vectors stay in the cache. A share holds consecutive edges.
    Tiles(Grid, Vec<Share>),
    /// Consecutive rows, for a matrix of scalars that stays in the cache.
    Rows(Vec<Rows>),
}

/// Reals to a row of the padded vectors.
fn lanes(dim: usize, parts: usize, width: usize) -> usize {
    match (dim, width) {
        (1, 1..=2) | (2..=3, 1) => width,
        _ if dim <= 2 && width <= 4 => 4,
        _ => width.next_power_of_two().clamp(4 * parts, 16),
    }
}

impl Storage {
    fn in_tiles(entries: &Entries<'_>) -> Option<Self> {
        let (dim, parts, [nodes, edges]) = (entries.dim, entries.parts, entries.graph.sizes());
        let lanes = lanes(dim, parts, dim * parts);
        let count = copies([nodes, edges], dim * dim * parts * lanes / 2 + 12 * dim);
        let grid = Grid::new([nodes, edges], 8 * dim * lanes);
        let shares = parallel::map(parallel::ranges(edges, edges.div_ceil(count)), |edges| {
            with_size!(dim, D => match parts {
                1 => Share::new::<D, 1>(entries, grid, edges),
                _ => Share::new::<D, 2>(entries, grid, edges),
            })
        });
        Some(Self::Tiles(grid, shares.into_iter().collect::<Option<_>>()?))
    }

    /// A row's sum is the same however the rows are shared out.
    fn by_rows(entries: &Entries<'_>) -> Option<Self> {
        let mut offsets = vec![0];
        for (node, &degree) in entries.graph.degrees().iter().enumerate() {
            offsets.push(offsets[node] + degree as usize);
        }
        let worthwhile = (4 * offsets[offsets.len() - 1] / THREAD_WORK + 1).min(8);
        let ranges = parallel::balance(&offsets, worthwhile.min(rayon::current_num_threads()));
        let pieces = parallel::map(ranges, |nodes| match entries.parts {
            1 => Rows::new::<1>(entries, nodes),
            _ => Rows::new::<2>(entries, nodes),
        });
        Some(Self::Rows(pieces.into_iter().collect::<Option<_>>()?))
    }
}

impl SparseMatrix {
    pub(super) fn new(entries: &Entries<'_>) -> Option<Self> {
        let Entries { dim, parts, graph, .. } = *entries;
        let storage = match Rows::suit(entries) {
            true => Storage::by_rows(entries),
            false => Storage::in_tiles(entries),
        }?;
        let longest = graph.degrees().iter().max().map_or(0.0, |&degree| f64::from(degree));
        let error = Precision::Single.error() * (longest / 100.0).sqrt().max(1.0);
        Some(Self { dim, parts, error, storage })
    }

    pub(super) fn padding(&self, width: usize) -> Padding {
        Padding::new(width, lanes(self.dim, self.parts, width))
    }

    /// The copies of the result that a product adds up.
    pub(super) fn shares(&self) -> usize {
        match &self.storage {
            Storage::Tiles(_, shares) => shares.len(),
            Storage::Rows(_) => 1,
        }
    }

    /// `y = after·X·(before·x)`.
    pub(super) fn multiply(
        &self,
        columns: usize,
        x: &[f64],
        y: &mut [f64],
        [before, after]: [f64; 2],
        scratch: &mut Scratch,
    ) {
        let padding @ Padding { width, lanes, .. } = self.padding(columns * self.parts);
        let length = x.len() / width * lanes;
        let (input, sums) = scratch.get((1 + self.shares()) * length).split_at_mut(length);
        let (total, spare) = sums.split_at_mut(length);
        for group in parallel::ranges(width, lanes) {
            let padding = Padding { taken: group.len(), ..padding };
            padding.pad(&x[group.start..], before, input);
            self.multiply_padded(lanes, input, total, spare);
            padding.unpad(total, after, &mut y[group.start..]);
        }
    }

    /// `y = X·x`, where `spare` is as long as `y` for each share but one.
    pub(super) fn multiply_padded(
        &self,
        lanes: usize,
        x: &[f32],
        y: &mut [f32],
        spare: &mut [f32],
    ) {
        let (grid, shares) = match &self.storage {
            Storage::Tiles(grid, shares) => (grid, shares),
            Storage::Rows(pieces) => {
                let targets = parallel::split(y, pieces.iter().map(|rows| rows.len() * lanes));
                parallel::map(pieces.iter().zip(targets), |(rows, y)| {
                    self.run(lanes, Blocks::Rows(rows), x, y)
                });
                return;
            }
        };
        let sums = std::iter::once(&mut *y).chain(spare.chunks_exact_mut(x.len()));
        parallel::map(shares.iter().zip(sums), |(share, y)| {
            self.run(lanes, Blocks::Edges { share, misses: grid.misses }, x, y);
        });
        parallel::map_items(y, 1, |first, y| {
            spare.chunks_exact(x.len()).for_each(|other| add_into(&other[first..], y));
        });
    }

    /// `y_j = B_j·x_j`, with one block for each node.
    pub(super) fn multiply_nodes(&self, lanes: usize, blocks: &[f32], x: &[f32], y: &mut [f32]) {
        let (length, rows) = (self.dim * self.dim * self.parts, self.dim * lanes);
        parallel::map_items(y, rows, |first, y| {
            self.run(lanes, Blocks::Nodes(&blocks[first * length..]), &x[first * rows..], y);
        });
    }

    fn run(&self, lanes: usize, blocks: Blocks<'_>, x: &[f32], y: &mut [f32]) {
        Product { dim: self.dim, parts: self.parts, blocks, lanes, x, y }.run();
    }
}
