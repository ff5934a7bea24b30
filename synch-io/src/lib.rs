//! Readers and writers of measurement files for groupsynch.
//!
//! [`read`] turns a table, a pose graph from g2o, TORO or Open3D, 1DSfM's `EGs.txt`, a COLMAP
//! database or a Matrix Market file into a [`Dataset`].

#[cfg(feature = "colmap")]
mod colmap;
mod common_lines;
mod convention;
mod dataset;
mod epipolar;
mod error;
mod family;
mod format;
mod gravity;
mod information;
mod labels;
mod layout;
mod matching;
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
mod rig;
mod table;
mod text;
mod vertices;

pub use convention::Convention;
pub use dataset::{Blocks, Dataset, Graph, NodeTable};
pub use error::{Problem, ReadError};
pub use family::AngleUnit;
pub use format::Format;
pub use gravity::GravityTable;
pub use labels::{LabelList, Labels};
pub use layout::Layout;
pub use matching::matching_block;
pub use matrix::{Entry, HermitianMatrix};
pub use motion::Flaw;
pub use options::ReadOptions;
#[cfg(feature = "files")]
pub use output::{Outputs, WriteError};
pub use pose_file::PoseFile;
pub use quoting::UnknownName;
pub use read::{read, read_graph, read_gravity, read_matrix, read_nodes, read_table};
pub use rig::RigTable;
pub use table::{
    Fields, Row, write_assignment, write_common_lines, write_measurements, write_table,
};
