//! Edges that g2o measures between sensors, turned into edges between their vertices.

use foldhash::HashMap;

use super::record::PoseRecord;
use crate::error::Fault;
use crate::quaternion::{conjugate, normalised, product};
use crate::{Layout, Problem, labels};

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
    rotation: [f64; 4],
}

struct OffsetEdge {
    line: u64,
    /// Its place among all the edges.
    place: usize,
    offsets: [i128; 2],
    rotation: [f64; 4],
}

impl Offsets {
    pub(super) fn push_offset(
        &mut self,
        record: &PoseRecord<'_>,
        line: u64,
    ) -> Result<(), Problem> {
        let id = offset_id(record.ids[0])?;
        self.offsets.push(Offset {
            line,
            id,
            planar: record.tag.planar,
            rotation: record.rotation(),
        });
        Ok(())
    }

    pub(super) fn push_edge(
        &mut self,
        record: &PoseRecord<'_>,
        line: u64,
        place: usize,
    ) -> Result<(), Problem> {
        let offsets = [offset_id(record.ids[2])?, offset_id(record.ids[3])?];
        self.edges.push(OffsetEdge { line, place, offsets, rotation: record.rotation() });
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

    /// Replaces the block of each such edge. It measures `M = (R_i P_i)⁻¹ R_j P_j` for offsets `P`,
    /// so `R_i⁻¹ R_j = P_i M P_j⁻¹`.
    pub(super) fn apply(
        &self,
        planar: bool,
        layout: &Layout,
        blocks: &mut [f64],
    ) -> Result<(), Fault> {
        if self.edges.is_empty() {
            return Ok(());
        }
        let rotations = self.by_id(planar)?;
        let tag = if planar { "PARAMS_SE2OFFSET" } else { "PARAMS_SE3OFFSET" };
        let offset = |id: i128| {
            rotations
                .get(&id)
                .copied()
                .ok_or_else(|| Problem::UnknownOffset { id: id.to_string(), tag })
        };
        let mut replace = |edge: &OffsetEdge| {
            let [first, second] = edge.offsets.map(offset);
            let rotation = if planar {
                [first?[0] + edge.rotation[0] - second?[0], 0.0, 0.0, 0.0]
            } else {
                product(product(first?, normalised(edge.rotation)?), conjugate(second?))
            };
            let length = layout.block_length();
            layout.decode(0, &rotation, &mut blocks[edge.place * length..][..length])
        };
        self.edges
            .iter()
            .try_for_each(|edge| replace(edge).map_err(|problem| problem.at(edge.line)))
    }

    /// Each offset's angle or unit quaternion. Files that were joined may repeat an offset.
    fn by_id(&self, planar: bool) -> Result<HashMap<i128, [f64; 4]>, Fault> {
        let mut rotations = HashMap::default();
        for offset in self.offsets.iter().filter(|offset| offset.planar == planar) {
            let rotation = if planar { Ok(offset.rotation) } else { normalised(offset.rotation) };
            let rotation = rotation.map_err(|problem| problem.at(offset.line))?;
            if *rotations.entry(offset.id).or_insert(rotation) != rotation {
                return Err(Problem::TwoOffsets { id: offset.id.to_string() }.at(offset.line));
            }
        }
        Ok(rotations)
    }
}

fn offset_id(word: &[u8]) -> Result<i128, Problem> {
    labels::parse_id(word).ok_or_else(|| Problem::bad_value("an offset's id", word, "an integer"))
}
