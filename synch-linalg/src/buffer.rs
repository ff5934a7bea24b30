//! Zeroed working memory.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

/// From this size on, memory is mapped and asked for in huge pages.
const HUGE_PAGE: usize = 2 << 20;
const CACHE_LINE: usize = 64;

/// A zeroed array that starts on a cache line.
///
/// Large ones use huge pages: faulting in small pages costs as much as several matrix products.
pub struct Buffer<T>(Memory<T>, usize);

enum Memory<T> {
    Heap { entries: Vec<T>, skipped: usize },
    Mapped(MmapMut),
}

impl<T: Pod> Buffer<T> {
    /// `length` zeros.
    pub fn zeros(length: usize) -> Self {
        Self::mapped(length).unwrap_or_else(|| Self::on_heap(length))
    }

    /// `length` zeros, or `None` if the system refuses that much memory.
    pub fn try_zeros(length: usize) -> Option<Self> {
        let small = length.checked_mul(size_of::<T>())? < HUGE_PAGE;
        if small { Some(Self::on_heap(length)) } else { Self::mapped(length) }
    }

    /// A copy of `entries`.
    pub fn copy_of(entries: &[T]) -> Self {
        let mut buffer = Self::zeros(entries.len());
        buffer.copy_from_slice(entries);
        buffer
    }

    fn on_heap(length: usize) -> Self {
        let spare = CACHE_LINE / size_of::<T>();
        let entries: Vec<T> = bytemuck::zeroed_vec(length + spare);
        let skipped = entries.as_ptr().addr().wrapping_neg() % CACHE_LINE / size_of::<T>();
        Self(Memory::Heap { entries, skipped }, length)
    }

    fn mapped(length: usize) -> Option<Self> {
        let bytes = length.checked_mul(size_of::<T>()).filter(|&bytes| bytes >= HUGE_PAGE)?;
        let map = MmapMut::map_anon(bytes.checked_next_multiple_of(HUGE_PAGE)?).ok()?;
        // Only a hint: small pages work too.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Some(Self(Memory::Mapped(map), length))
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match &self.0 {
            Memory::Heap { entries, skipped } => &entries[*skipped..][..self.1],
            Memory::Mapped(map) => bytemuck::cast_slice(&map[..self.1 * size_of::<T>()]),
        }
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.0 {
            Memory::Heap { entries, skipped } => &mut entries[*skipped..][..self.1],
            Memory::Mapped(map) => bytemuck::cast_slice_mut(&mut map[..self.1 * size_of::<T>()]),
        }
    }
}

impl<T: Pod> AsRef<[T]> for Buffer<T> {
    fn as_ref(&self) -> &[T] {
        self
    }
}
