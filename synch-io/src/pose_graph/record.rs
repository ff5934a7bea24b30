//! One line of a pose graph.

use super::tag::Tag;
use crate::text::Words;
use crate::{Problem, quaternion};

pub(super) struct PoseRecord<'a> {
    pub(super) tag: &'static Tag,
    /// Of the vertices and then of their offsets, as far as the tag has them.
    pub(super) ids: [&'a [u8]; 4],
    pose: &'a [f64],
    /// The numbers after the pose, if any.
    pub(super) uncertainty: &'a [f64],
}

impl<'a> PoseRecord<'a> {
    /// `None` for a line that is blank, a comment or of an unknown kind.
    #[inline]
    pub(super) fn parse(
        line: &'a [u8],
        numbers: &'a mut Vec<f64>,
    ) -> Result<Option<Self>, Problem> {
        let mut words = Words::new(line);
        let Some(word) = words.next() else { return Ok(None) };
        let Some(tag) = Tag::named(word) else {
            return match words.next() {
                None if Tag::is_stump(word) => Err(Problem::cut_off(1, "more")),
                _ => Ok(None),
            };
        };
        let (id_count, pose, uncertainty) = tag.lengths();
        let mut ids = [&[][..]; 4];
        ids[..id_count].iter_mut().zip(&mut words).for_each(|(id, word)| *id = word);
        let before = 1 + id_count;
        words.numbers(before, numbers)?;
        if numbers.len() != pose && numbers.len() != pose + uncertainty {
            let (short, long) = (before + pose, before + pose + uncertainty);
            let expected =
                if short < long { format!("{short} or {long}") } else { short.to_string() };
            return Err(Problem::cut_off(Words::new(line).count(), expected));
        }
        let (pose, uncertainty) = numbers.split_at(pose);
        Ok(Some(Self { tag, ids, pose, uncertainty }))
    }

    /// The translation, whose last part is zero in the plane.
    #[inline]
    pub(super) fn translation(&self) -> [f64; 3] {
        [self.pose[0], self.pose[1], if self.tag.planar { 0.0 } else { self.pose[2] }]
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
