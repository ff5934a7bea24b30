//! The choice of a kernel for each shape of block and of padded vectors.

use pulp::{Simd, WithSimd};

use super::blocks::add_block;
use super::rows::Rows;
use super::scatter::{add_any_edges, add_edges};
use super::share::Share;
use crate::block;
use crate::registers::dispatch_within;

/// Rows of a block summed together where its size is not a constant.
const ROW_GROUP: usize = 5;

/// What to multiply by.
#[derive(Clone, Copy)]
pub(super) enum Blocks<'a> {
    /// One share of the matrix, whose nodes are to be fetched ahead if it `misses` the cache.
    Edges { share: &'a Share, misses: bool },
    /// Some rows of a matrix of scalars, for which `y` has the places.
    Rows(&'a Rows),
    /// A block diagonal matrix.
    Nodes(&'a [f32]),
}

/// `y = blocks·x`.
pub(super) struct Product<'a> {
    pub dim: usize,
    pub parts: usize,
    pub blocks: Blocks<'a>,
    pub lanes: usize,
    pub x: &'a [f32],
    pub y: &'a mut [f32],
}

impl Product<'_> {
    pub(super) fn run(self) {
        macro_rules! shapes {
            ($(($d:literal, $parts:literal, $lanes:literal))*; $(($any_parts:literal, $any_lanes:literal))*) => {
                match (self.dim, self.parts, self.lanes) {
                    $(($d, $parts, $lanes) => dispatch_within(4 * $lanes, Shaped::<$d, $d, $parts, $lanes>(self)),)*
                    $((_, $any_parts, $any_lanes) => dispatch_within(4 * $any_lanes, Shaped::<0, ROW_GROUP, $any_parts, $any_lanes>(self)),)*
                    _ => dispatch_within(64, Shaped::<0, ROW_GROUP, 2, 16>(self)),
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

/// Blocks have size `D` (0 for any), and `R` of their rows are summed together. Each shape is a
/// function of its own, since in a shared one the loops run out of registers.
struct Shaped<'a, const D: usize, const R: usize, const PARTS: usize, const LANES: usize>(
    Product<'a>,
);

impl<const D: usize, const R: usize, const PARTS: usize, const LANES: usize> WithSimd
    for Shaped<'_, D, R, PARTS, LANES>
{
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Product { dim, blocks, x, y, .. } = self.0;
        let d = block::size::<D>(dim);
        let (x, y) = (x.as_chunks::<LANES>().0, y.as_chunks_mut::<LANES>().0);
        match blocks {
            Blocks::Nodes(blocks) => {
                let nodes = x.chunks_exact(d).zip(y.chunks_exact_mut(d));
                for ((x, y), entries) in nodes.zip(blocks.chunks_exact(d * d * PARTS)) {
                    add_block::<S, R, PARTS, LANES, false>(simd, d, entries, false, x, y);
                }
            }
            Blocks::Rows(rows) if D == 1 => rows.multiply::<S, PARTS, LANES>(simd, x, y),
            Blocks::Rows(_) => unreachable!("only scalars are stored by rows"),
            Blocks::Edges { share, misses } => {
                y.fill([0.0; LANES]);
                match D {
                    0 => add_any_edges::<S, R, PARTS, LANES>(simd, d, share, x, y),
                    _ => add_edges::<S, R, PARTS, LANES>(
                        simd,
                        share,
                        misses,
                        x.as_chunks().0,
                        y.as_chunks_mut().0,
                    ),
                }
            }
        }
    }
}
