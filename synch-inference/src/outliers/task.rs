//! What the search for outliers is asked.

use synch_traits::{AnyGroup, Field, Observer};

use super::edges::Standing;

pub(super) struct Task<'a, T: Field> {
    pub group: AnyGroup<T>,
    pub standings: &'a [Standing],
    pub insists: bool,
    pub observer: Option<&'a dyn Observer>,
}
