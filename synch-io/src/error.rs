//! Why a file is refused.

use std::fmt;
use std::path::{Path, PathBuf};

use synch_groups::GroupName;
use synch_traits::limits::MAX_ENTRY;

use crate::quoting::excerpt;
use crate::{Convention, Flaw, UnknownName};

/// The longest line of a text file, in bytes.
pub(crate) const MAX_LINE_BYTES: usize = 16 << 20;

/// A refused file: where, and why.
#[derive(Debug, thiserror::Error)]
pub struct ReadError {
    /// The file.
    pub path: PathBuf,
    /// The line, counted from 1, if one line is at fault.
    pub line: Option<u64>,
    /// What is wrong.
    pub problem: Box<Problem>,
}

impl fmt::Display for ReadError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(", line {line}")).unwrap_or_default();
        write!(formatter, "{}{line}: {}", self.path.display(), self.problem)
    }
}

/// What is wrong with some input.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum Problem {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Invalid(#[from] synch_traits::Error),
    #[error(transparent)]
    UnknownName(#[from] UnknownName),
    #[error("the file is empty")]
    Empty,
    #[error("the file is {kind}; {remedy}")]
    Packed { kind: &'static str, remedy: &'static str },
    #[error("the line is longer than the limit of {MAX_LINE_BYTES} bytes")]
    LineTooLong,
    #[error("there are no {what}")]
    Nothing { what: String },
    #[error("{what} is {value:?}; it must be {expected}")]
    BadValue { what: String, value: String, expected: String },
    #[error("found {found} fields where {expected} are needed; {hint}")]
    FieldCount { found: usize, expected: String, hint: &'static str },
    #[error("the quaternion is zero, which is no rotation")]
    ZeroQuaternion,

    #[error(
        "found no header that names a measurement (re,im; angle_rad; angle_deg; qw,qx,qy,qz; m11…; \
         sign; shift; perm; line_i_deg,line_j_deg) in {first:?} or below it; name the columns with --columns, such as \
         i,j,sign, or the kind of file with --format"
    )]
    NoHeader { first: String },
    #[error("the column \"angle\" has no unit; name it angle_rad or angle_deg")]
    AngleWithoutUnit,
    #[error("the column {missing} is missing, and {present} needs it")]
    MissingColumn { missing: String, present: String },
    #[error("the columns {first} and {second} give the same thing; keep or rename one")]
    RivalColumns { first: String, second: String },
    #[error("besides the measurement, {count} must name the nodes")]
    NoNodeColumns { count: &'static str },
    #[error(
        "the column {second} stands before {first}, so it is unclear which is an edge's first node; \
         say so with --columns, naming the first node i"
    )]
    NodeOrder { first: String, second: String },
    #[error("{what} does not say which group is meant; give --group, such as {example}")]
    GroupNeeded { what: String, example: String },
    #[error("{what} cannot hold elements of {group}")]
    WrongGroup { what: String, group: GroupName },
    #[error(
        "the table does not say which way an edge points, and a wrong guess can fit perfectly with \
         every element inverted; give --convention, or a first line such as \"# convention: \
         i_invj\". With i the first node, an edge measures Z_i Z_j⁻¹ (i_invj, for angles i-j), \
         Z_j Z_i⁻¹ (j_invi, j-i; COLMAP), Z_i⁻¹ Z_j (invi_j; g2o) or Z_j⁻¹ Z_i (invj_i)"
    )]
    NoConvention,
    #[error("the convention {second} contradicts {first}, stated above")]
    TwoConventions { first: Convention, second: Convention },
    #[error("common lines always have the convention invi_j, not {given}; state none")]
    LineConvention { given: Convention },
    #[error(
        "perm is {perm:?}, which needs a group of at least {needed} points, not {dim}; if it counts \
         from 0, as it must, give the group s{needed} or a larger one"
    )]
    TooManyPoints { perm: String, needed: u64, dim: usize },
    #[error(
        "perm has {found} entries where the first row has {dim}; fill it up with -1, or give the \
         group, such as s{dim}, if the views differ in their numbers of points"
    )]
    TooFewPoints { found: usize, dim: usize },
    #[error(
        "the information h11,h12,h13,h22,h23,h33 is {upper:?}, which is not positive \
         semidefinite; mend it or use --weights unit"
    )]
    NegativeInformation { upper: [f64; 6] },
    #[error("3×3 information matrices are for so3, not {group}; use that group or other weights")]
    InformationGroup { group: GroupName },
    #[error(
        "full weights need a 3×3 information matrix on each edge, from a 3D pose graph or the \
         columns h11,h12,h13,h22,h23,h33, and this file has none"
    )]
    NoInformation,
    #[error("a quotation mark is never closed")]
    OpenQuote,
    #[error("the comma in {value:?} may mark decimals or thousands; write numbers like 1234.5")]
    AmbiguousComma { value: String },
    #[error(
        "a node's label is {marker}, which marks a missing value; mend or remove the row, or if a \
         node has that name, write it in quotes: {marker:?}"
    )]
    MissingLabel { marker: String },
    #[error("node {label:?} has more than one row")]
    RepeatedNode { label: String },

    #[error("{tag} is in a file whose other poses are {others}; split the file")]
    MixedDimensions { tag: &'static str, others: &'static str },
    #[error(
        "this edge has no information matrix but others do; if the line is not cut off, \
         use --weights unit"
    )]
    MissingInformation,
    #[error("the rotation's information is not positive definite; mend it or use --weights unit")]
    IndefiniteInformation,
    #[error(
        "the information is positive definite only in g2o's order, not in TORO's; rename the tag \
         to EDGE_SE2 or use --weights unit"
    )]
    InformationOrder,
    #[error(
        "the covariance of an ODOMETRY line must be diagonal and positive, as \"x 0 0 y 0 θ\" or \
         \"x 0 y θ 0 0\"; mend it or use --weights unit"
    )]
    CovarianceOrder,
    #[error("the edge uses offset {id}, which no {tag} line gives")]
    UnknownOffset { id: String, tag: &'static str },
    #[error("offset {id} was given above with another pose")]
    TwoOffsets { id: String },
    #[error(
        "the position's information on {edge} is not positive definite; mend it, use --weights \
         unit, or solve for the rotations alone with --group {rotations}"
    )]
    SingularPositionInformation { edge: String, rotations: GroupName },
    #[error("the matrix of {what} is no rigid motion: {flaw}")]
    NotRigid { what: String, flaw: Flaw },
    #[error(
        "poses of {group} are not elements of a compact group; split them first, with split_poses"
    )]
    WholePoses { group: GroupName },
    #[error("cannot read it as an Open3D pose graph: {0}")]
    Json(String),
    #[error("only g2o and Open3D files can be written back with new poses")]
    NotRewritable,
    #[error("the file has {found} {what} where it had {before}; was it changed meanwhile?")]
    Changed { what: &'static str, found: usize, before: usize },

    #[error(
        "the matrix is not Hermitian: row {row}, column {column} holds {value} and its mirror {mirror} (counting from 1)"
    )]
    NotHermitian { row: usize, column: usize, value: String, mirror: String },
    #[error("the matrix has {size} rows, which is no multiple of {group}'s block size {}", group.dim())]
    NotInBlocks { size: usize, group: GroupName },

    #[error("cannot read it as a COLMAP database: {0}")]
    Database(String),
    #[error(
        "none of the {pairs} image pairs has a relative pose, since default matching stores none; \
         on a copy of the database, run COLMAP's view graph calibration (colmap \
         view_graph_calibrator, or pycolmap.calibrate_view_graph), which finds focal lengths and \
         poses; if the focal lengths are known, match with compute_relative_pose instead"
    )]
    NoPoses { pairs: usize },
    #[error("COLMAP marks all {pairs} image pairs as degenerate, watermarks or multiple models")]
    NoUsablePairs { pairs: usize },
}

impl Problem {
    pub(crate) fn bad_value(what: impl ToString, value: &[u8], expected: impl ToString) -> Self {
        Self::BadValue {
            what: what.to_string(),
            value: excerpt(value),
            expected: expected.to_string(),
        }
    }

    pub(crate) fn bad_number(what: impl ToString, value: &[u8]) -> Self {
        Self::bad_value(what, value, format!("a finite number, at most {MAX_ENTRY:e} in size"))
    }

    pub(crate) fn cut_off(found: usize, expected: impl ToString) -> Self {
        let hint = "is the line cut off, or joined to the next?";
        Self::FieldCount { found, expected: expected.to_string(), hint }
    }

    pub(crate) fn no_edges() -> Self {
        Self::Nothing { what: "edges".into() }
    }

    pub(crate) fn at(self, line: u64) -> Fault {
        Fault { line: Some(line), problem: Box::new(self) }
    }
}

/// A [`ReadError`] that does not know its file yet.
pub(crate) struct Fault {
    line: Option<u64>,
    problem: Box<Problem>,
}

impl Fault {
    pub(crate) fn in_file(self, path: &Path) -> ReadError {
        ReadError { path: path.to_owned(), line: self.line, problem: self.problem }
    }
}

impl<E: Into<Problem>> From<E> for Fault {
    fn from(problem: E) -> Self {
        Self { line: None, problem: Box::new(problem.into()) }
    }
}

pub(crate) fn in_file<T>(
    path: &Path,
    read: impl FnOnce(&Path) -> Result<T, Fault>,
) -> Result<T, ReadError> {
    read(path).map_err(|fault| fault.in_file(path))
}
