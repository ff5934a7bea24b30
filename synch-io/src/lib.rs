//! Readers and writers of measurement files for groupsynch.
//!
//! [`read`] turns a table, a pose graph from g2o, TORO or Open3D, 1DSfM's `EGs.txt`, a COLMAP
//! database or a Matrix Market file into a [`Dataset`].

#[cfg(feature = "colmap")]
mod colmap;
mod convention;
mod dataset;
mod epipolar;
mod error;
mod family;
mod format;
mod information;
mod labels;
mod layout;
mod matrix;
mod motion;
mod number;
mod open3d;
mod options;
#[cfg(feature = "files")]
mod output;
mod packed;
mod pose_file;
mod pose_graph;
mod poses;
mod quaternion;
mod quoting;
mod read;
mod table;
mod text;
mod vertices;

pub use convention::Convention;
pub use dataset::{Blocks, Dataset, Graph, NodeTable};
pub use error::{Problem, ReadError};
pub use family::AngleUnit;
pub use format::Format;
pub use labels::{LabelList, Labels};
pub use layout::Layout;
pub use matrix::{Entry, HermitianMatrix};
pub use motion::Flaw;
pub use options::ReadOptions;
#[cfg(feature = "files")]
pub use output::{Outputs, WriteError};
pub use pose_file::PoseFile;
pub use quoting::UnknownName;
pub use read::{read, read_graph, read_matrix, read_nodes, read_table};
pub use table::{Fields, Row, write_assignment, write_measurements, write_table};
