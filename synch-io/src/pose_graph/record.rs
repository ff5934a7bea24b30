//! One line of a pose graph.

use crate::text::Words;
use crate::{Format, Problem, quaternion};

/// A kind of line that holds a pose.
pub(super) struct Tag {
    pub(super) name: &'static str,
    pub(super) format: Format,
    pub(super) planar: bool,
    pub(super) is_edge: bool,
}

const TAGS: [Tag; 10] = [
    Tag { name: "EDGE_SE3:QUAT", format: Format::G2o, planar: false, is_edge: true },
    Tag { name: "EDGE_SE2", format: Format::G2o, planar: true, is_edge: true },
    Tag { name: "VERTEX_SE3:QUAT", format: Format::G2o, planar: false, is_edge: false },
    Tag { name: "VERTEX_SE2", format: Format::G2o, planar: true, is_edge: false },
    Tag { name: "EDGE3", format: Format::Toro, planar: false, is_edge: true },
    Tag { name: "EDGE2", format: Format::Toro, planar: true, is_edge: true },
    Tag { name: "EDGE", format: Format::Toro, planar: true, is_edge: true },
    Tag { name: "VERTEX3", format: Format::Toro, planar: false, is_edge: false },
    Tag { name: "VERTEX2", format: Format::Toro, planar: true, is_edge: false },
    Tag { name: "VERTEX", format: Format::Toro, planar: true, is_edge: false },
];

impl Tag {
    #[inline]
    pub(super) fn named(word: &[u8]) -> Option<&'static Self> {
        TAGS.iter().find(|tag| tag.name.as_bytes().eq_ignore_ascii_case(word))
    }

    /// Whether a word starts as the tags of vertices and edges do, known or not.
    pub(super) fn is_of_family(word: &[u8]) -> bool {
        TAGS.iter().any(|tag| {
            word.get(..tag.name.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(tag.name.as_bytes()))
        })
    }

    /// How many numbers give the pose, and how many the information.
    fn lengths(&self) -> (usize, usize) {
        let (pose, information) = match (self.planar, self.format) {
            (true, _) => (3, 6),
            (false, Format::G2o) => (7, 21),
            (false, _) => (6, 21),
        };
        (pose, if self.is_edge { information } else { 0 })
    }
}

pub(super) struct Record<'a> {
    pub(super) tag: &'static Tag,
    /// A vertex has only the first.
    pub(super) ids: [&'a [u8]; 2],
    pose: &'a [f64],
    /// The upper triangle, or nothing.
    pub(super) information: &'a [f64],
}

impl<'a> Record<'a> {
    /// `None` for a line that is blank, a comment or of an unknown kind.
    #[inline]
    pub(super) fn parse(
        line: &'a [u8],
        numbers: &'a mut Vec<f64>,
    ) -> Result<Option<Self>, Problem> {
        let mut words = Words::new(line);
        let Some(word) = words.next() else { return Ok(None) };
        let Some(tag) = Tag::named(word) else {
            let is_stump = |tag: &Tag| tag.name.as_bytes().starts_with(word);
            return match words.next() {
                None if TAGS.iter().any(is_stump) => Err(Problem::cut_off(1, "more")),
                _ => Ok(None),
            };
        };
        let first = words.next().unwrap_or_default();
        let ids = [first, if tag.is_edge { words.next().unwrap_or_default() } else { first }];
        let before = 2 + usize::from(tag.is_edge);
        words.numbers(before, numbers)?;
        let (pose, information) = tag.lengths();
        if numbers.len() != pose && numbers.len() != pose + information {
            let (short, long) = (before + pose, before + pose + information);
            let expected =
                if tag.is_edge { format!("{short} or {long}") } else { short.to_string() };
            return Err(Problem::cut_off(Words::new(line).count(), expected));
        }
        let (pose, information) = numbers.split_at(pose);
        Ok(Some(Self { tag, ids, pose, information }))
    }

    /// The quaternion, or in the first place the angle.
    #[inline]
    pub(super) fn rotation(&self) -> [f64; 4] {
        match *self.pose {
            [_, _, _, x, y, z, w] => [w, x, y, z],
            [_, _, _, roll, pitch, yaw] => quaternion::from_euler(roll, pitch, yaw),
            _ => [self.pose[2], 0.0, 0.0, 0.0],
        }
    }
}
