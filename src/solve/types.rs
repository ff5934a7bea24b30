//! What every step of the pipeline takes and may fail with.

use synch_io::Problem;
use synch_traits::{AnyGroup, Assignment, Error, Measurements};

pub(super) type Data<T> = Measurements<AnyGroup<T>>;
pub(super) type Elements<T> = Assignment<AnyGroup<T>>;

/// Why [`solve`](super::solve) gave no result.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum SolveError {
    #[error(transparent)]
    Input(#[from] Problem),
    /// From an estimator; this includes [`Error::Cancelled`].
    #[error(transparent)]
    Solver(#[from] Error),
    #[error("every edge is a self-loop or has weight zero, so there is nothing to solve")]
    NoActiveEdges,
    #[error("node {label:?} of the {table} is in no edge")]
    UnknownNode { table: &'static str, label: String },
    #[error("node {label:?} is missing from the {table}, which must have every node")]
    MissingNode { table: &'static str, label: String },
    #[error("node {label:?} is listed twice in the {table}")]
    RepeatedNode { table: &'static str, label: String },
    #[error("node {label:?} of the {table} is no element of {group}: it lies {distance:.2e} away")]
    NotInGroup { table: &'static str, label: String, group: String, distance: f64 },
    #[error("{what} need whole rotations in so3, not {found}")]
    NeedsRotations { what: &'static str, found: String },
    #[error("only edges with scalar weights can be certified, and this dataset has {what}")]
    Uncertifiable { what: &'static str },
}

impl SolveError {
    /// The table of nodes that is at fault, if one is: `"anchors"`, `"truth"`, `"start"` or
    /// `"gravity readings"`.
    pub fn table(&self) -> Option<&'static str> {
        match self {
            Self::UnknownNode { table, .. }
            | Self::MissingNode { table, .. }
            | Self::RepeatedNode { table, .. }
            | Self::NotInGroup { table, .. } => Some(table),
            _ => None,
        }
    }
}
