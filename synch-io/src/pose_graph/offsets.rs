//! Edges that g2o measures between sensors, turned into edges between their vertices.

use foldhash::HashMap;

use super::pose::Pose;
use super::record::PoseRecord;
use crate::dataset::Rows;
use crate::error::Fault;
use crate::{Layout, Problem, information, labels, quaternion};

/// The offsets of a file and the edges that use them, which may come in any order.
#[derive(Default)]
pub(super) struct Offsets {
    offsets: Vec<Offset>,
    edges: Vec<OffsetEdge>,
}

struct Offset {
    line: u64,
    id: i128,
    planar: bool,
    /// `None` if its quaternion is zero, which matters only if some edge has offsets.
    pose: Option<Pose>,
}

struct OffsetEdge {
    line: u64,
    /// Its place among all the edges.
    place: usize,
    offsets: [i128; 2],
    pose: Pose,
}

impl Offsets {
    pub(super) fn push_offset(
        &mut self,
        record: &PoseRecord<'_>,
        line: u64,
    ) -> Result<(), Problem> {
        let id = offset_id(record.ids[0])?;
        let pose = Pose::of(record).ok();
        self.offsets.push(Offset { line, id, planar: record.tag.planar, pose });
        Ok(())
    }

    pub(super) fn push_edge(
        &mut self,
        record: &PoseRecord<'_>,
        line: u64,
        place: usize,
    ) -> Result<(), Problem> {
        let offsets = [offset_id(record.ids[2])?, offset_id(record.ids[3])?];
        self.edges.push(OffsetEdge { line, place, offsets, pose: Pose::of(record)? });
        Ok(())
    }

    pub(super) fn append(&mut self, later: Self, lines_before: u64, edges_before: usize) {
        let move_offset = |offset: Offset| Offset { line: lines_before + offset.line, ..offset };
        self.offsets.extend(later.offsets.into_iter().map(move_offset));
        self.edges.extend(later.edges.into_iter().map(|edge| OffsetEdge {
            line: lines_before + edge.line,
            place: edges_before + edge.place,
            ..edge
        }));
    }

    /// Replaces the measurement of each such edge. It is `M = (T_i P_i)⁻¹ T_j P_j` for offsets `P`,
    /// so `T_i⁻¹ T_j = P_i M P_j⁻¹`, and an error on the right of `M` is turned by `P_j`.
    pub(super) fn apply(
        &self,
        planar: bool,
        layout: &Layout,
        rows: &mut Rows,
    ) -> Result<(), Fault> {
        if self.edges.is_empty() {
            return Ok(());
        }
        let poses = self.by_id(planar)?;
        let tag = if planar { "PARAMS_SE2OFFSET" } else { "PARAMS_SE3OFFSET" };
        let offset = |id: i128| {
            poses
                .get(&id)
                .copied()
                .ok_or_else(|| Problem::UnknownOffset { id: id.to_string(), tag })
        };
        let Rows { numbers, translations, information, .. } = rows;
        let mut replace = |edge: &OffsetEdge| {
            let [first, second] = [offset(edge.offsets[0])?, offset(edge.offsets[1])?];
            let pose = first.times(edge.pose).times(second.inverse());
            if let Some(matrix) = information.as_chunks_mut().0.get_mut(edge.place) {
                *matrix = information::turned(matrix, quaternion::to_rotation(second.rotation));
            }
            layout.set_translation(edge.place, pose.translation, numbers, translations);
            let rotation = if planar { [pose.angle(), 0.0, 0.0, 0.0] } else { pose.rotation };
            let length = layout.block_length();
            layout.decode(0, &rotation, &mut numbers[edge.place * length..][..length])
        };
        self.edges
            .iter()
            .try_for_each(|edge| replace(edge).map_err(|problem| problem.at(edge.line)))
    }

    /// Files that were joined may repeat an offset.
    fn by_id(&self, planar: bool) -> Result<HashMap<i128, Pose>, Fault> {
        let mut poses = HashMap::default();
        for offset in self.offsets.iter().filter(|offset| offset.planar == planar) {
            let pose = offset.pose.ok_or_else(|| Problem::ZeroQuaternion.at(offset.line))?;
            if *poses.entry(offset.id).or_insert(pose) != pose {
                return Err(Problem::TwoOffsets { id: offset.id.to_string() }.at(offset.line));
            }
        }
        Ok(poses)
    }
}

fn offset_id(word: &[u8]) -> Result<i128, Problem> {
    labels::parse_id(word).ok_or_else(|| Problem::bad_value("an offset's id", word, "an integer"))
}
