//! Fetching ahead, for loops over edges whose nodes lie all over memory.

/// Bytes that stay in the second-level cache beside a stream of edges.
pub(crate) const CACHED_BYTES: usize = 1 << 19;
/// Edges by which fetching runs ahead of use.
pub(crate) const AHEAD: usize = 24;

/// Reals by which fetching runs ahead in a stream of blocks.
pub(crate) const STREAM_AHEAD: usize = 256;

/// Bytes in a cache line.
pub(crate) const LINE: usize = 64;

/// Asks for block `index`, among blocks of `length` entries. Any index will do.
#[inline(always)]
pub(crate) fn prefetch<T>(blocks: &[T], length: usize, index: usize) {
    let first = blocks.as_ptr().wrapping_add(index.wrapping_mul(length)).cast::<i8>();
    let bytes = length * size_of::<T>();
    (0..bytes.min(4 * LINE))
        .step_by(LINE)
        .for_each(|offset| fetch_line(first.wrapping_add(offset)));
    if bytes > 16 {
        fetch_line(first.wrapping_add(bytes - 1));
    }
}

#[inline(always)]
fn fetch_line(_address: *const i8) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse) = pulp::core_arch::x86::Sse::try_new() {
        sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_address);
    }
}

/// Whether the nodes' `blocks` are too many to stay in the cache.
pub(crate) fn misses<T>(blocks: &[T]) -> bool {
    size_of_val(blocks) > 2 * CACHED_BYTES
}

/// The edges to fetch ahead for, which are none where the nodes' `blocks` stay in the cache.
#[derive(Clone, Copy)]
pub(crate) struct Lookahead<'a>(&'a [[u32; 2]]);

impl<'a> Lookahead<'a> {
    #[inline(always)]
    pub(crate) fn new<T>(ends: &'a [[u32; 2]], blocks: &[T]) -> Self {
        Self(ends.get(AHEAD..).filter(|_| misses(blocks)).unwrap_or(&[]))
    }

    /// To be called on reaching `edge`.
    #[inline(always)]
    pub(crate) fn fetch<T>(self, edge: usize, blocks: &[T], length: usize) {
        if let Some(&[i, j]) = self.0.get(edge) {
            prefetch(blocks, length, i as usize);
            prefetch(blocks, length, j as usize);
        }
    }
}
