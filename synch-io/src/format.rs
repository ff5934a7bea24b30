//! The kinds of input file.

use std::fmt;
use std::str::FromStr;

use crate::{Convention, UnknownName};

/// A kind of input file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// `table`: one edge a row, under a header (CSV, TSV).
    Table,
    /// `g2o`: a pose graph.
    G2o,
    /// `toro`: a pose graph.
    Toro,
    /// `open3d`: a pose graph, in Open3D's JSON.
    Open3d,
    /// `1dsfm`: the epipolar geometries of `EGs.txt`.
    OneDSfm,
    /// `colmap`: a COLMAP database.
    Colmap,
    /// `mtx`: the matrix `X`, in Matrix Market form.
    MatrixMarket,
}

impl Format {
    const ALL: [Self; 7] = [
        Self::Table,
        Self::G2o,
        Self::Toro,
        Self::Open3d,
        Self::OneDSfm,
        Self::Colmap,
        Self::MatrixMarket,
    ];

    /// Its name, such as `g2o`.
    pub fn name(self) -> &'static str {
        ["table", "g2o", "toro", "open3d", "1dsfm", "colmap", "mtx"][self as usize]
    }

    /// Whether its edges are whole poses, of which those between consecutive nodes are odometry.
    pub fn is_pose_graph(self) -> bool {
        matches!(self, Self::G2o | Self::Toro | Self::Open3d)
    }

    /// The convention that the format fixes. A table has none.
    pub fn convention(self) -> Option<Convention> {
        match self {
            Self::Table => None,
            Self::G2o | Self::Toro | Self::Open3d => Some(Convention::InvIJ),
            Self::OneDSfm | Self::MatrixMarket => Some(Convention::IInvJ),
            Self::Colmap => Some(Convention::JInvI),
        }
    }

    /// The direction of gravity in the world's frame.
    pub fn down(self) -> [f64; 3] {
        if self == Self::Colmap { [0.0, 1.0, 0.0] } else { [0.0, 0.0, -1.0] }
    }

    /// What a node's rotation maps, under the format's own convention.
    pub fn frame(self) -> Option<&'static str> {
        match self {
            Self::G2o | Self::Toro => Some("world-from-body"),
            Self::Open3d => Some("world-from-cloud"),
            Self::OneDSfm | Self::Colmap => Some("camera-from-world"),
            Self::Table | Self::MatrixMarket => None,
        }
    }
}

impl FromStr for Format {
    type Err = UnknownName;

    fn from_str(text: &str) -> Result<Self, UnknownName> {
        let name = match text.to_lowercase().as_str() {
            "csv" | "tsv" => return Ok(Self::Table),
            name => name.to_owned(),
        };
        Self::ALL.into_iter().find(|known| known.name() == name).ok_or_else(|| {
            UnknownName::new("format", text, "table, g2o, toro, open3d, 1dsfm, colmap or mtx")
        })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}
