//! The lines of a pose graph, a piece of the file at a time.

use std::collections::BTreeMap;

use synch_groups::GroupName;

use super::offsets::Offsets;
use super::record::PoseRecord;
use super::tag::{Role, Tag, Uncertainty};
use super::weights;
use crate::dataset::RowPart;
use crate::family::Family;
use crate::labels::LabelPart;
use crate::poses::SINGULAR;
use crate::quoting::excerpt;
use crate::text::{Lines, Words};
use crate::{AngleUnit, Layout, Problem, ReadOptions, information};

/// The first vertex or edge, which settles the format, the dimension and so the layout.
#[derive(Clone)]
pub(super) struct FirstPose {
    pub(super) tag: &'static Tag,
    pub(super) layout: Layout,
    keeps_information: bool,
}

impl FirstPose {
    pub(super) fn new(tag: &'static Tag, options: &ReadOptions) -> Result<Self, Problem> {
        let group = options.group.as_ref();
        let layout = if tag.planar {
            let angle = Family::Angle(AngleUnit::Radians);
            Layout::choose(group.unwrap_or(&GroupName::Rotation(2)), &[angle])?
        } else {
            Layout::spatial_poses(group)?
        };
        let keeps_information =
            options.needs_information() && *layout.group() == GroupName::Rotation(3);
        Ok(Self { tag, layout, keeps_information })
    }

    #[inline]
    pub(super) fn check_dimension(&self, tag: &Tag) -> Result<(), Problem> {
        if tag.planar == self.tag.planar {
            return Ok(());
        }
        let others = if self.tag.planar { "planar" } else { "3D" };
        Err(Problem::MixedDimensions { tag: tag.name, others })
    }
}

/// One piece of a file.
#[derive(Default)]
pub(super) struct PosePart {
    /// With its line, if the start of the file had none.
    pub(super) first_pose: Option<(u64, FirstPose)>,
    pub(super) edges: RowPart,
    pub(super) vertices: LabelPart,
    pub(super) offsets: Offsets,
    pub(super) unknown: BTreeMap<String, usize>,
    pub(super) first_unweighted: Option<u64>,
    /// The line of the first edge whose position has no usable information.
    pub(super) first_singular: Option<u64>,
    pub(super) has_covariances: bool,
    /// Whether a matrix was kept that g2o applies in the world's frame, which is not known yet.
    pub(super) has_world_information: bool,
}

impl PosePart {
    pub(super) fn parse(
        lines: &mut Lines<'_>,
        known: Option<&FirstPose>,
        options: &ReadOptions,
    ) -> Result<Self, Problem> {
        let (mut part, mut numbers, mut found) = (Self::default(), Vec::new(), None);
        while let Some(line) = lines.next() {
            let Some(record) = PoseRecord::parse(line, &mut numbers)? else {
                if let Some(word) = Words::new(line).next() {
                    *part.unknown.entry(excerpt(word)).or_default() += 1;
                }
                continue;
            };
            if record.tag.role == Role::Offset {
                part.offsets.push_offset(&record, lines.number())?;
                continue;
            }
            let first = match (known, &found) {
                (Some(first), _) | (None, Some((_, first))) => first,
                _ => &found.insert((lines.number(), FirstPose::new(record.tag, options)?)).1,
            };
            first.check_dimension(record.tag)?;
            if record.tag.role == Role::Vertex {
                part.vertices.push_id(record.ids[0])?;
                continue;
            }
            part.push_edge(&record, lines.number(), &first.layout)?;
            if !options.unit_weights {
                part.push_weights(&record, lines.number(), first)?;
            }
        }
        Ok(Self { first_pose: found, ..part })
    }

    #[inline]
    fn push_edge(
        &mut self,
        record: &PoseRecord<'_>,
        line: u64,
        layout: &Layout,
    ) -> Result<(), Problem> {
        let RowPart { labels, numbers, translations, .. } = &mut self.edges;
        let edge = labels.len() / 2;
        record.ids[..2].iter().try_for_each(|id| labels.push_id(id))?;
        let block = layout.push_block(numbers);
        if record.tag.role == Role::OffsetEdge {
            self.offsets.push_edge(record, line, edge)?;
        } else {
            layout.decode(0, &record.rotation(), block)?;
        }
        layout.set_translation(edge, record.translation(), numbers, translations);
        Ok(())
    }

    #[inline]
    fn push_weights(
        &mut self,
        record: &PoseRecord<'_>,
        line: u64,
        first: &FirstPose,
    ) -> Result<(), Problem> {
        if record.uncertainty.is_empty() {
            self.first_unweighted.get_or_insert(line);
            return Ok(());
        }
        let mut weight = weights::of_rotation(record.tag, record.uncertainty);
        if first.keeps_information {
            let block = weights::rotation_block(record.tag, record.uncertainty);
            self.edges.information.extend(information::of_rotation_block(block));
            self.has_world_information |= record.tag.role == Role::Edge(Uncertainty::RotationFirst);
            // A singular block still says something about the other axes.
            if information::is_semidefinite(block) {
                weight = weight.or(Ok(0.0));
            }
        }
        self.edges.weights.push(weight?);
        self.has_covariances |= record.tag.role == Role::Edge(Uncertainty::Covariance);
        if first.layout.keeps_translations() {
            let weight = weights::of_position(record.tag, record.uncertainty);
            if weight.is_none() {
                self.first_singular.get_or_insert(line);
            }
            self.edges.position_weights.push(weight.unwrap_or(SINGULAR));
        }
        Ok(())
    }
}
