//! The tiles into which a sparse matrix is cut, and their order.

use crate::cache::CACHED_BYTES;

/// Nodes on a side of a tile are numbered with this many bits at most.
const LOCAL_BITS: u32 = u16::BITS;
/// Bits of the nodes in a band that is meant for the last-level cache.
const FAR_BAND_BITS: u32 = 20;
/// Edges that a first end should have in a tile. With more, each addition waits for the last one's
/// store; with fewer, each loads a cache line of its own.
const EDGES_PER_ROW: f64 = 0.25;

/// First ends are cut into bands, whose vectors stay in a cache while the second ends go by.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    /// Bits of a node's number within its tile, for first and second ends.
    bits: [u32; 2],
    /// Bits of a tile's number down its band.
    depth: u32,
    bands: usize,
    across: usize,
    /// Whether edges often meet nodes that are not in the cache.
    pub misses: bool,
}

impl Grid {
    /// For vectors, input and output together, of `node_bytes` at each node.
    pub(super) fn new([nodes, edges]: [usize; 2], node_bytes: usize) -> Self {
        let cached = (CACHED_BYTES / node_bytes).clamp(256, 1 << LOCAL_BITS).ilog2();
        let wanted = EDGES_PER_ROW * (nodes as f64).powi(2) / (2 * edges) as f64;
        let narrow = (wanted as usize).clamp(32, 1 << LOCAL_BITS).ilog2();
        let large = nodes >> cached > 0;
        let far = large && narrow + 3 > cached;
        let band = if far { FAR_BAND_BITS } else { cached - 1 };
        let bits = [band.min(LOCAL_BITS), narrow];
        let [bands, across] = [band, narrow].map(|bits| (nodes >> bits) + 1);
        Self {
            bits,
            depth: band - bits[0],
            bands,
            across,
            misses: far || (large && node_bytes > 64),
        }
    }

    pub(super) fn len(self) -> usize {
        (self.bands * self.across) << self.depth
    }

    #[inline(always)]
    pub(super) fn tile(self, [i, j]: [u32; 2]) -> usize {
        let (row, column) = ((i >> self.bits[0]) as usize, (j >> self.bits[1]) as usize);
        (((row >> self.depth) * self.across + column) << self.depth) + low_bits(row, self.depth)
    }

    #[inline(always)]
    pub(super) fn within(self, [i, j]: [u32; 2]) -> [u16; 2] {
        [low_bits(i as usize, self.bits[0]) as u16, low_bits(j as usize, self.bits[1]) as u16]
    }

    pub(super) fn first_nodes(self, tile: usize) -> [usize; 2] {
        let (band, column) =
            ((tile >> self.depth) / self.across, (tile >> self.depth) % self.across);
        let row = (band << self.depth) + low_bits(tile, self.depth);
        [row << self.bits[0], column << self.bits[1]]
    }
}

#[inline(always)]
fn low_bits(number: usize, bits: u32) -> usize {
    number & ((1 << bits) - 1)
}
