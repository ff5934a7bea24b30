//! The edges that one thread multiplies, sorted into tiles.

use std::ops::Range;

use super::grid::Grid;
use crate::cache::{AHEAD, LINE, prefetch};
use crate::matrix::entries::Entries;
use crate::{Buffer, block, vectorised};

pub(super) struct Share {
    /// The first node on each side of a tile, and its edges.
    pub tiles: Vec<([usize; 2], Range<usize>)>,
    /// Both ends of each edge, within its tile, and padding to look ahead into.
    pub ends: Buffer<[u16; 2]>,
    pub blocks: Buffer<f32>,
}

impl Share {
    pub(super) fn new<const D: usize, const PARTS: usize>(
        entries: &Entries<'_>,
        grid: Grid,
        edges: Range<usize>,
    ) -> Option<Self> {
        let (d, ends) = (block::size::<D>(entries.dim), &entries.graph.ends()[edges.clone()]);
        let length = d * d * PARTS;
        let mut next = vec![0; grid.len()];
        ends.iter().for_each(|&ends| next[grid.tile(ends)] += 1);
        let (mut tiles, mut total) = (Vec::new(), 0);
        for (index, slot) in next.iter_mut().enumerate().filter(|(_, size)| **size > 0) {
            tiles.push((grid.first_nodes(index), total..total + *slot));
            total += std::mem::replace(slot, total);
        }
        let mut share = Self {
            tiles,
            ends: Buffer::try_zeros(total + AHEAD)?,
            blocks: Buffer::try_zeros(total * length)?,
        };
        vectorised!({
            // Copies, which stay in registers where what a closure borrows would not.
            let (grid, next, entries) = (grid, &mut next[..], *entries);
            let length = block::size::<D>(entries.dim).pow(2) * PARTS;
            let (local, blocks) = (&mut *share.ends, &mut *share.blocks);
            let sources = entries.blocks[edges.start * length..].chunks_exact(length);
            for ((edge, &ends), source) in edges.zip(ends).zip(sources) {
                let (next, factor) = (&mut next[grid.tile(ends)], entries.factor(edge));
                let slot = std::mem::replace(next, *next + 1);
                // There are too many tiles for the processor to follow by itself.
                prefetch(blocks, 1, slot * length + LINE / 2);
                prefetch(local, 1, slot + LINE / 4);
                local[slot] = grid.within(ends);
                let pairs = block::at_mut(blocks, length, slot).iter_mut().zip(source);
                pairs.for_each(|(to, from)| *to = (from * factor) as f32);
            }
        });
        Some(share)
    }
}
