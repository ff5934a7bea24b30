//! A pose graph that is written back with new poses.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use synch_traits::Error;

use crate::error::in_file;
use crate::open3d::JsonText;
use crate::pose_graph::G2oText;
use crate::text::read_whole;
use crate::vertices::Vertices;
use crate::{Dataset, Format, Labels, Problem, ReadError};

/// The text of a g2o or Open3D file, ready to have its poses replaced and its outliers removed.
#[derive(Clone, Debug)]
pub struct PoseFile {
    vertices: Vertices,
    text: Source,
}

#[derive(Clone, Debug)]
enum Source {
    G2o(G2oText),
    Open3d(JsonText),
}

impl PoseFile {
    /// Reads a file again, given the dataset that was read from it.
    pub fn read(path: impl AsRef<Path>, dataset: &Dataset) -> Result<Self, ReadError> {
        in_file(path.as_ref(), |path| {
            let contents = || read_whole(File::open(path)?);
            let (text, vertices) = match dataset.format {
                Some(Format::G2o) => G2oText::read(contents()?, dataset)
                    .map(|(text, vertices)| (Source::G2o(text), vertices))?,
                Some(Format::Open3d) => JsonText::read(contents()?, dataset)
                    .map(|(text, vertices)| (Source::Open3d(text), vertices))?,
                _ => return Err(Problem::NotRewritable.into()),
            };
            Ok(Self { vertices, text })
        })
    }

    /// Whether a node has a vertex that a `FIX` line names.
    pub fn is_fixed(&self, node: usize) -> bool {
        self.vertices.is_fixed(node)
    }

    /// Whether a node [is fixed](Self::is_fixed) at this matrix, up to rounding. The matrix is
    /// homogeneous, or else the rotation alone.
    pub fn is_fixed_at(&self, node: usize, matrix: &[f64]) -> bool {
        self.vertices.is_fixed_at(node, matrix)
    }

    /// The homogeneous matrix, by rows and world-from-body, of a node that has a vertex. Where the
    /// file holds no valid rotation, that is the identity.
    pub fn pose(&self, node: usize) -> Option<&[f64]> {
        self.vertices.pose(node)
    }

    /// Writes the file with new `poses`, one homogeneous matrix per node, and all else as it was.
    /// The `rejected` edges, given by their sorted indices, are commented out of g2o and left out of
    /// JSON. A node that has no vertex gets one, and a fixed vertex that has not moved keeps its
    /// digits.
    pub fn write(
        &self,
        out: &mut dyn Write,
        labels: &Labels,
        poses: &[f64],
        rejected: &[usize],
    ) -> io::Result<()> {
        self.check(labels, poses)
            .map_err(|error| io::Error::new(io::ErrorKind::InvalidInput, error))?;
        match &self.text {
            Source::G2o(text) => text.write(out, &self.vertices, labels, poses, rejected),
            Source::Open3d(text) => text.write(out, poses, rejected),
        }
    }

    fn check(&self, labels: &Labels, poses: &[f64]) -> Result<(), Error> {
        Error::check_size("labels", labels.len(), self.vertices.given.len())?;
        Error::check_size("entries of the poses", poses.len(), self.vertices.poses.len())?;
        let bad = poses.iter().find(|entry| !entry.is_finite());
        bad.map_or(Ok(()), |entry| Err(Error::parameter("an entry of a pose", entry, "finite")))
    }
}
