//! What a search for outliers answers.

use synch_traits::Reweighting;

pub(crate) struct Review<T> {
    /// The elements that fit the kept edges.
    pub blocks: Vec<T>,
    pub rejected: Vec<usize>,
    pub reweighting: Option<Reweighting>,
    pub unsupported: Vec<usize>,
    pub unsettled: bool,
}

impl<T> Review<T> {
    /// One that finds nothing wrong with `blocks`.
    pub fn of(blocks: Vec<T>) -> Self {
        Self {
            blocks,
            rejected: Vec::new(),
            reweighting: None,
            unsupported: Vec::new(),
            unsettled: false,
        }
    }
}
