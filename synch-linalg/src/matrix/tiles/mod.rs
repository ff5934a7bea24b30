//! Sparse single precision storage: each edge once, in tiles whose vectors stay in the cache.

mod grid;
mod kernel;
mod share;

use pulp::Arch;

use self::grid::Grid;
use self::kernel::TileProduct;
use self::share::Share;
use super::entries::{Entries, Scratch, add_into};
use crate::edge_sums::copies;
use crate::{Precision, parallel, vectorised, with_size};

pub(super) struct Tiles {
    dim: usize,
    parts: usize,
    grid: Grid,
    /// The typical relative error of a product, which grows with a hub's long sum.
    pub error: f64,
    /// Consecutive edges, each share multiplied on one thread.
    shares: Vec<Share>,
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
        let longest = entries.graph.degrees().iter().max().map_or(0.0, |&degree| f64::from(degree));
        let error = Precision::Single.error() * (longest / 100.0).sqrt().max(1.0);
        Some(Self { dim, parts, grid, error, shares: shares.into_iter().collect::<Option<_>>()? })
    }

    pub(super) fn multiply(
        &self,
        columns: usize,
        x: &[f64],
        y: &mut [f64],
        [before, after]: [f64; 2],
        scratch: &mut Scratch,
    ) {
        let Self { dim, parts, grid, .. } = *self;
        let width = columns * parts;
        let lanes = lanes(dim, parts, width);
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
                Arch::new().dispatch(TileProduct {
                    dim,
                    parts,
                    misses: grid.misses,
                    share,
                    lanes,
                    x,
                    y,
                });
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
