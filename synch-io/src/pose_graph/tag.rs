//! The kinds of line in a pose graph.

use crate::Format::{self, G2o, Toro};

/// A kind of line that holds a pose.
pub(super) struct Tag {
    pub(super) name: &'static str,
    pub(super) format: Format,
    pub(super) planar: bool,
    pub(super) role: Role,
}

/// What a line's pose is of.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Vertex,
    Edge(Uncertainty),
    /// An edge between two sensors, whose offsets are named after the vertices.
    OffsetEdge,
    /// A sensor's pose in the frame of its vertex.
    Offset,
}

/// What the numbers after an edge's pose are.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Uncertainty {
    /// The upper triangle of the information, with the rotation last.
    RotationLast,
    /// The same with the rotation first, as in g2o's `SE3Quat::log`.
    RotationFirst,
    /// Planar information in TORO's order.
    AngleFourth,
    /// A diagonal covariance, in either order that GTSAM's `load2D` recognises.
    Covariance,
}

/// g2o inverts both the vertices and the edges of `EXPMAP` as it reads them, so in a file they mean
/// what those of `QUAT` do.
const TAGS: [Tag; 17] = {
    use Role::*;
    use Uncertainty::*;
    [
        Tag::spatial("EDGE_SE3:QUAT", G2o, Edge(RotationLast)),
        Tag::planar("EDGE_SE2", G2o, Edge(RotationLast)),
        Tag::spatial("VERTEX_SE3:QUAT", G2o, Vertex),
        Tag::planar("VERTEX_SE2", G2o, Vertex),
        Tag::spatial("EDGE3", Toro, Edge(RotationLast)),
        Tag::planar("EDGE2", Toro, Edge(AngleFourth)),
        Tag::planar("EDGE", Toro, Edge(AngleFourth)),
        Tag::spatial("VERTEX3", Toro, Vertex),
        Tag::planar("VERTEX2", Toro, Vertex),
        Tag::planar("VERTEX", Toro, Vertex),
        Tag::planar("ODOMETRY", Toro, Edge(Covariance)),
        Tag::spatial("EDGE_SE3:EXPMAP", G2o, Edge(RotationFirst)),
        Tag::spatial("VERTEX_SE3:EXPMAP", G2o, Vertex),
        Tag::spatial("EDGE_SE3_OFFSET", G2o, OffsetEdge),
        Tag::planar("EDGE_SE2_OFFSET", G2o, OffsetEdge),
        Tag::spatial("PARAMS_SE3OFFSET", G2o, Offset),
        Tag::planar("PARAMS_SE2OFFSET", G2o, Offset),
    ]
};

/// How the tags of pose graphs start, whether they are read or not.
const FAMILIES: [&str; 6] = ["VERTEX", "EDGE", "PARAMS_", "ODOMETRY", "LANDMARK", "POINT"];

impl Tag {
    const fn planar(name: &'static str, format: Format, role: Role) -> Self {
        Self { name, format, planar: true, role }
    }

    const fn spatial(name: &'static str, format: Format, role: Role) -> Self {
        Self { name, format, planar: false, role }
    }

    #[inline]
    pub(super) fn named(word: &[u8]) -> Option<&'static Self> {
        TAGS.iter().find(|tag| tag.name.as_bytes().eq_ignore_ascii_case(word))
    }

    /// Whether a word starts as the tags of pose graphs do, known or not.
    pub(super) fn is_of_family(word: &[u8]) -> bool {
        let starts_with = |family: &&str| {
            word.get(..family.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(family.as_bytes()))
        };
        FAMILIES.iter().any(starts_with)
    }

    /// Whether a word is what is left of a tag that was cut off.
    pub(super) fn is_stump(word: &[u8]) -> bool {
        TAGS.iter().any(|tag| tag.name.as_bytes().starts_with(word))
    }

    /// The tag of the vertices that go with this one in a g2o file.
    pub(super) fn vertex_name(&self) -> &'static str {
        match self.planar {
            true => "VERTEX_SE2",
            false if self.name.ends_with(":EXPMAP") => "VERTEX_SE3:EXPMAP",
            false => "VERTEX_SE3:QUAT",
        }
    }

    /// How many ids follow the tag, how many numbers give the pose, and how many its uncertainty.
    #[inline]
    pub(super) fn lengths(&self) -> (usize, usize, usize) {
        let (pose, uncertainty) = match (self.planar, self.format) {
            (true, _) => (3, 6),
            (false, G2o) => (7, 21),
            (false, _) => (6, 21),
        };
        match self.role {
            Role::Vertex | Role::Offset => (1, pose, 0),
            Role::Edge(_) => (2, pose, uncertainty),
            Role::OffsetEdge => (4, pose, uncertainty),
        }
    }
}
