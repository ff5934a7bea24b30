//! The pose on a line of a pose graph.

use super::record::PoseRecord;
use crate::Problem;
use crate::quaternion::{self, Quaternion};

/// A rigid motion. A planar one turns about the third axis.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Pose {
    pub(super) rotation: Quaternion,
    pub(super) translation: [f64; 3],
}

impl Pose {
    pub(super) fn of(record: &PoseRecord<'_>) -> Result<Self, Problem> {
        let rotation = if record.tag.planar {
            quaternion::from_euler(0.0, 0.0, record.rotation()[0])
        } else {
            quaternion::normalised(record.rotation())?
        };
        Ok(Self { rotation, translation: record.translation() })
    }

    /// The pose at a position, with no rotation.
    pub(super) fn at(translation: [f64; 3]) -> Self {
        Self { rotation: [1.0, 0.0, 0.0, 0.0], translation }
    }

    pub(super) fn times(self, other: Self) -> Self {
        let turned = turn(self.rotation, other.translation);
        Self {
            rotation: quaternion::product(self.rotation, other.rotation),
            translation: [0, 1, 2].map(|k| self.translation[k] + turned[k]),
        }
    }

    pub(super) fn inverse(self) -> Self {
        let rotation = quaternion::conjugate(self.rotation);
        Self { rotation, translation: turn(rotation, self.translation).map(|part| -part) }
    }

    /// The angle of a planar pose.
    pub(super) fn angle(self) -> f64 {
        2.0 * self.rotation[3].atan2(self.rotation[0])
    }

    /// The entries of its homogeneous matrix in `d` dimensions, by rows.
    pub(super) fn entries(self, d: usize) -> impl Iterator<Item = f64> {
        let rows = quaternion::to_rotation(self.rotation).into_iter().zip(self.translation).take(d);
        let upper = rows.flat_map(move |(row, last)| row.into_iter().take(d).chain([last]));
        upper.chain((0..=d).map(move |k| f64::from(k == d)))
    }
}

fn turn(rotation: Quaternion, [x, y, z]: [f64; 3]) -> [f64; 3] {
    quaternion::to_rotation(rotation).map(|[a, b, c]| a * x + b * y + c * z)
}
