//! What a reader is told.

use synch_groups::GroupName;

use crate::{Convention, Format};

/// What a file cannot say itself. By default, nothing.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The group, in place of the one that the file suggests.
    pub group: Option<GroupName>,
    /// What an edge measures, in place of what the file or its format says.
    pub convention: Option<Convention>,
    /// The kind of file, which is otherwise told from its contents.
    pub format: Option<Format>,
    /// The names of a table's columns, for one with no header or with other names.
    pub columns: Option<Vec<String>>,
    /// Whether to ignore the file's weights, and so not check them either.
    pub unit_weights: bool,
    /// Whether to keep the whole of each rotation's [information](crate::Dataset::information) from
    /// a 3D pose graph, and refuse a file that has none. `unit_weights` overrides it.
    pub full_weights: bool,
}

impl ReadOptions {
    pub(crate) fn needs_information(&self) -> bool {
        self.full_weights && !self.unit_weights
    }
}
