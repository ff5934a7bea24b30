//! Lists stored end to end.

use std::ops::Range;

/// One list for each key from zero up.
pub struct Buckets<T> {
    pub(crate) offsets: Vec<u32>,
    pub(crate) items: Vec<T>,
}

impl<T: Copy + Default> Buckets<T> {
    /// Sorts items by their keys, which are below `count`, keeping their order otherwise.
    pub fn new(count: usize, keyed: impl Iterator<Item = (u32, T)> + Clone) -> Self {
        let mut offsets = vec![0; count + 2];
        keyed.clone().for_each(|(key, _)| offsets[key as usize + 2] += 1);
        (2..count + 2).for_each(|key| offsets[key] += offsets[key - 1]);
        let mut items = vec![T::default(); offsets[count + 1] as usize];
        keyed.for_each(|(key, item)| {
            items[offsets[key as usize + 1] as usize] = item;
            offsets[key as usize + 1] += 1;
        });
        offsets.pop();
        Self { offsets, items }
    }

    /// No lists yet, with room for so many items.
    pub(crate) fn with_capacity(items: usize) -> Self {
        Self { offsets: vec![0], items: Vec::with_capacity(items) }
    }

    /// Makes a list of the items pushed since the last.
    pub(crate) fn close_list(&mut self) {
        self.offsets.push(self.items.len() as u32);
    }

    #[inline(always)]
    pub(crate) fn range(&self, key: usize) -> Range<usize> {
        self.offsets[key] as usize..self.offsets[key + 1] as usize
    }

    /// The list of one key.
    #[inline(always)]
    pub fn get(&self, key: usize) -> &[T] {
        &self.items[self.range(key)]
    }

    /// Every list in turn.
    pub fn into_items(self) -> Vec<T> {
        self.items
    }
}
