//! What the search for outliers is asked, and what it answers.

use synch_traits::{AnyGroup, Field, Observer, Reweighting};

use super::edges::Standing;

pub(super) struct Task<'a, T: Field> {
    pub group: AnyGroup<T>,
    pub standings: &'a [Standing],
    pub insists: bool,
    pub observer: Option<&'a dyn Observer>,
}

pub(super) struct Review<T> {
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
