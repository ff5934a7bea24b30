//! Zeroed working memory.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

use crate::cache::LINE;

/// From this size on, memory is mapped and asked for in huge pages.
const HUGE_PAGE: usize = 2 << 20;

/// A zeroed array that starts on a cache line.
///
/// Large ones use huge pages: faulting in small pages costs as much as several matrix products.
pub struct Buffer<T> {
    memory: Memory,
    length: usize,
    entries: PhantomData<T>,
}

enum Memory {
    Heap { bytes: Vec<u8>, skipped: usize },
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
        let bytes = vec![0; length * size_of::<T>() + LINE];
        let skipped = bytes.as_ptr().addr().wrapping_neg() % LINE;
        Self { memory: Memory::Heap { bytes, skipped }, length, entries: PhantomData }
    }

    fn mapped(length: usize) -> Option<Self> {
        let bytes = length.checked_mul(size_of::<T>()).filter(|&bytes| bytes >= HUGE_PAGE)?;
        let map = MmapMut::map_anon(bytes.checked_next_multiple_of(HUGE_PAGE)?).ok()?;
        // Only a hint: small pages work too.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Some(Self { memory: Memory::Mapped(map), length, entries: PhantomData })
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        let bytes = match &self.memory {
            Memory::Heap { bytes, skipped } => &bytes[*skipped..],
            Memory::Mapped(map) => map,
        };
        bytemuck::cast_slice(&bytes[..self.length * size_of::<T>()])
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        let bytes = match &mut self.memory {
            Memory::Heap { bytes, skipped } => &mut bytes[*skipped..],
            Memory::Mapped(map) => map,
        };
        bytemuck::cast_slice_mut(&mut bytes[..self.length * size_of::<T>()])
    }
}

impl<T: Pod> AsRef<[T]> for Buffer<T> {
    fn as_ref(&self) -> &[T] {
        self
    }
}
