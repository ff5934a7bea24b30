//! Writing a g2o file back with new poses.

use std::io::{self, Write};
use std::ops::Range;

use synch_linalg::c64;

use super::FIX;
use super::pose::Pose;
use super::record::PoseRecord;
use super::tag::{Role, Tag};
use crate::error::Fault;
use crate::text::{Lines, Words, span_of};
use crate::vertices::{Vertices, check_count};
use crate::{Dataset, Format, Labels, Problem, family, labels, motion, number, quaternion};

/// A g2o file, and the places in it that may change.
#[derive(Clone, Debug)]
pub(crate) struct G2oText {
    text: Vec<u8>,
    /// The tag of the vertices that are added.
    vertex_name: &'static str,
    places: Vec<Place>,
}

#[derive(Clone, Debug)]
enum Place {
    /// The numbers of a vertex. Some files have a zero quaternion there, for want of an estimate.
    Vertex { node: usize, span: Range<usize>, is_valid: bool },
    /// The start of an edge's tag.
    Edge { index: usize, start: usize },
}

impl G2oText {
    pub(crate) fn read(text: Vec<u8>, dataset: &Dataset) -> Result<(Self, Vertices), Fault> {
        let first = super::first_tag(Lines::new(&text)).ok_or_else(|| super::no_edges(None))?;
        let mut survey = Survey {
            text: &text,
            labels: &dataset.labels,
            vertices: Vertices::new(if first.planar { 2 } else { 3 }, dataset.labels.len()),
            places: Vec::new(),
            edges: 0,
        };
        let mut lines = Lines::new(&text);
        while let Some(line) = lines.next() {
            survey.note(line).map_err(|problem| problem.at(lines.number()))?;
        }
        let Survey { vertices, places, edges, .. } = survey;
        check_count("edges", edges, dataset.edges.len())?;
        Ok((Self { text, vertex_name: first.vertex_name(), places }, vertices))
    }

    pub(crate) fn write(
        &self,
        out: &mut dyn Write,
        vertices: &Vertices,
        labels: &Labels,
        poses: &[f64],
        rejected: &[usize],
    ) -> io::Result<()> {
        let pose = |node: usize| &poses[node * vertices.length()..][..vertices.length()];
        for node in (0..labels.len()).filter(|&node| vertices.pose(node).is_none()) {
            write!(out, "{} {} ", self.vertex_name, labels.get(node))?;
            out.write_all(&fields(vertices.dim(), pose(node)))?;
            writeln!(out)?;
        }
        let mut written = 0;
        for place in &self.places {
            let (span, replacement) = match *place {
                Place::Vertex { node, is_valid: true, .. }
                    if vertices.is_fixed_at(node, pose(node)) =>
                {
                    continue;
                }
                Place::Vertex { node, ref span, .. } => {
                    (span.clone(), fields(vertices.dim(), pose(node)))
                }
                Place::Edge { index, .. } if rejected.binary_search(&index).is_err() => continue,
                // GTSAM stops reading a planar graph at any line whose second word is not an id.
                Place::Edge { start, .. } => (start..start, b"#".to_vec()),
            };
            out.write_all(&self.text[written..span.start])?;
            out.write_all(&replacement)?;
            written = span.end;
        }
        out.write_all(&self.text[written..])
    }
}

/// What has been found in the lines so far.
struct Survey<'a> {
    text: &'a [u8],
    labels: &'a Labels,
    vertices: Vertices,
    places: Vec<Place>,
    edges: usize,
}

impl Survey<'_> {
    fn note(&mut self, line: &[u8]) -> Result<(), Problem> {
        let mut words = Words::new(line);
        let Some(word) = words.next() else { return Ok(()) };
        match Tag::named(word).map(|tag| tag.role) {
            Some(Role::Vertex) => self.note_vertex(line)?,
            Some(Role::Edge(_) | Role::OffsetEdge) => {
                let start = span_of(word, self.text).start;
                self.places.push(Place::Edge { index: self.edges, start });
                self.edges += 1;
            }
            None if word.eq_ignore_ascii_case(FIX.as_bytes()) => self.note_fixed(words)?,
            Some(Role::Offset) | None => {}
        }
        Ok(())
    }

    fn note_vertex(&mut self, line: &[u8]) -> Result<(), Problem> {
        let mut numbers = Vec::new();
        let Some(record) = PoseRecord::parse(line, &mut numbers)? else { return Ok(()) };
        if record.tag.format != Format::G2o {
            return Err(Problem::bad_value("the tag", record.tag.name.as_bytes(), "one of g2o's"));
        }
        let unknown =
            || Problem::bad_value("the vertex", record.ids[0], "one that was there before");
        let node = self.labels.find(&labels::id(record.ids[0])?).ok_or_else(unknown)?;
        let pose = Pose::of(&record);
        let is_valid = pose.is_ok();
        let pose = pose.unwrap_or_else(|_| Pose::at(record.translation()));
        self.vertices.set(node, pose.entries(self.vertices.dim()));
        let spans = Words::new(line).skip(2).map(|word| span_of(word, self.text));
        let span = spans.reduce(|first, last| first.start..last.end);
        self.places.extend(span.map(|span| Place::Vertex { node, span, is_valid }));
        Ok(())
    }

    fn note_fixed(&mut self, ids: Words<'_>) -> Result<(), Problem> {
        for id in ids {
            // An id that is no node's is a landmark's.
            if let Some(node) = self.labels.find(&labels::id(id)?) {
                self.vertices.fix(node);
            }
        }
        Ok(())
    }
}

/// The numbers on a vertex's line.
fn fields(d: usize, pose: &[f64]) -> Vec<u8> {
    let mut values: Vec<_> = motion::translation(d, pose).collect();
    if d == 2 {
        values.push(family::angle(c64::new(pose[0], pose[3])));
    } else {
        let matrix = [0, 1, 2].map(|i| [0, 1, 2].map(|j| pose[4 * i + j]));
        let [w, x, y, z] = quaternion::from_rotation(matrix);
        values.extend([x, y, z, w]);
    }
    let mut text = Vec::new();
    for value in values {
        number::write(value, &mut text);
        text.push(b' ');
    }
    text.pop();
    text
}
