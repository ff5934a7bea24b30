//! Writing Open3D's JSON back with new poses.

use std::io::{self, Write};
use std::ops::Range;

use serde_json::value::RawValue;

use super::IDENTITY;
use super::document::{self, Lists, Matrix, Node, line_of};
use crate::error::Fault;
use crate::text::span_of;
use crate::vertices::{Vertices, check_count};
use crate::{Dataset, motion};

/// A file, and the places in it that may change.
#[derive(Clone, Debug)]
pub(crate) struct JsonText {
    text: Vec<u8>,
    /// Each node's array of numbers.
    poses: Vec<Range<usize>>,
    /// Each edge's object.
    edges: Vec<Range<usize>>,
}

impl JsonText {
    pub(crate) fn read(text: Vec<u8>, dataset: &Dataset) -> Result<(Self, Vertices), Fault> {
        let lists = Lists::parse(&text)?;
        check_count("nodes", lists.nodes.len(), dataset.labels.len())?;
        check_count("edges", lists.edges.len(), dataset.edges.len())?;
        let span = |value: &RawValue| span_of(value.get().as_bytes(), &text);
        let (mut vertices, mut poses) = (Vertices::new(3, lists.nodes.len()), Vec::new());
        for (node, value) in lists.nodes.iter().enumerate() {
            let Node { pose } = document::parse(value, &text)?;
            let entries = document::parse::<Matrix>(pose, &text)?.entries::<16>("pose");
            let entries = entries.map_err(|problem| problem.at(line_of(pose, &text)))?;
            let mut matrix = motion::transposed(&entries);
            let is_rigid = motion::make_rigid(3, &mut matrix).is_ok();
            vertices.set(node, if is_rigid { matrix } else { IDENTITY });
            poses.push(span(pose));
        }
        let edges = lists.edges.into_iter().map(span).collect();
        Ok((Self { text, poses, edges }, vertices))
    }

    pub(crate) fn write(
        &self,
        out: &mut dyn Write,
        poses: &[f64],
        rejected: &[usize],
    ) -> io::Result<()> {
        let replaced = self.poses.iter().cloned().zip(poses.chunks(16).map(Some));
        let mut changes: Vec<_> =
            replaced.chain(self.cuts(rejected).map(|cut| (cut, None))).collect();
        changes.sort_by_key(|(span, _)| span.start);
        let mut written = 0;
        for (span, pose) in changes {
            out.write_all(&self.text[written..span.start])?;
            if let Some(pose) = pose {
                serde_json::to_writer(&mut *out, &motion::transposed(pose))?;
            }
            written = span.end;
        }
        out.write_all(&self.text[written..])
    }

    /// The text of each rejected edge, with one comma: that before it, once an edge has been kept.
    fn cuts(&self, rejected: &[usize]) -> impl Iterator<Item = Range<usize>> {
        let is_rejected = |edge: &usize| rejected.binary_search(edge).is_ok();
        let leading = (0..self.edges.len()).take_while(is_rejected).count();
        (0..self.edges.len()).filter(is_rejected).map(move |edge| {
            let Range { start, end } = self.edges[edge];
            if edge < leading {
                start..self.edges.get(edge + 1).map_or(end, |next| next.start)
            } else {
                self.edges[edge - 1].end..end
            }
        })
    }
}
