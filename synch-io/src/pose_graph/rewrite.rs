//! Writing a g2o file back with new rotations.

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use synch_linalg::c64;

use super::FIX;
use super::record::PoseRecord;
use super::tag::{Role, Tag};
use crate::error::in_file;
use crate::text::{Lines, Words, decode};
use crate::{Format, Labels, Layout, Problem, ReadError, family, labels, number, quaternion};

/// How far rounding may move an entry of a rotation that is held.
const HELD_TOLERANCE: f64 = 1e-9;

/// The text of a g2o file, ready to have its vertices' rotations replaced.
#[derive(Clone, Debug)]
pub struct G2oFile {
    text: Vec<u8>,
    planar: bool,
    /// The tag of the vertices that are added.
    vertex_name: &'static str,
    vertices: Vec<Vertex>,
    /// The matrix of each node that has a vertex.
    rotations: Vec<Option<Vec<f64>>>,
    /// Whether a `FIX` line names each node.
    fixed: Vec<bool>,
}

/// The line of a vertex.
#[derive(Clone, Debug)]
struct Vertex {
    node: usize,
    /// Where in the text its rotation stands.
    span: Range<usize>,
    /// Whether that is a rotation. Some files have zeros there, for want of an estimate.
    is_valid: bool,
}

impl G2oFile {
    /// Reads a file again, given the `labels` and `layout` of the dataset that was read from it.
    pub fn read(
        path: impl AsRef<Path>,
        labels: &Labels,
        layout: &Layout,
    ) -> Result<Self, ReadError> {
        in_file(path.as_ref(), |path| {
            let mut text = Vec::new();
            io::copy(&mut decode(std::fs::File::open(path)?), &mut text)?;
            let first = super::first_tag(Lines::new(&text)).ok_or_else(|| super::no_edges(None))?;
            let mut file = Self {
                text: Vec::new(),
                planar: first.planar,
                vertex_name: first.vertex_name(),
                vertices: Vec::new(),
                rotations: vec![None; labels.len()],
                fixed: vec![false; labels.len()],
            };
            let (mut lines, mut start) = (Lines::new(&text), 0);
            while let Some(line) = lines.next() {
                let found = file
                    .note_vertex(line, start, labels, layout)
                    .and_then(|()| file.note_fixed(line, labels));
                found.map_err(|problem| problem.at(lines.number()))?;
                start = text.len() - lines.rest().len();
            }
            Ok(Self { text, ..file })
        })
    }

    fn note_vertex(
        &mut self,
        line: &[u8],
        start: usize,
        labels: &Labels,
        layout: &Layout,
    ) -> Result<(), Problem> {
        let (mut words, mut numbers) = (Words::new(line), Vec::new());
        if words.next().and_then(Tag::named).is_none_or(|tag| tag.role != Role::Vertex) {
            return Ok(());
        }
        let Some(record) = PoseRecord::parse(line, &mut numbers)? else { return Ok(()) };
        if record.tag.format != Format::G2o {
            return Err(Problem::bad_value("the tag", record.tag.name.as_bytes(), "one of g2o's"));
        }
        let unknown =
            || Problem::bad_value("the vertex", record.ids[0], "one that was there before");
        let node = labels.find(&labels::id(record.ids[0])?).ok_or_else(unknown)?;
        let mut block = Vec::new();
        let is_valid = layout.decode(0, &record.rotation(), layout.push_block(&mut block)).is_ok();
        if !is_valid {
            layout.decode(0, &[1.0, 0.0, 0.0, 0.0], &mut block)?;
        }
        self.rotations[node] = Some(block);
        let place = |word: &[u8]| start + word.as_ptr().addr() - line.as_ptr().addr();
        let spans: Vec<_> = words.map(|word| place(word)..place(word) + word.len()).collect();
        let first = if record.tag.planar { 3 } else { 4 };
        let span = spans[first].start..spans[spans.len() - 1].end;
        self.vertices.push(Vertex { node, span, is_valid });
        Ok(())
    }

    fn note_fixed(&mut self, line: &[u8], labels: &Labels) -> Result<(), Problem> {
        let mut words = Words::new(line);
        if words.next().is_some_and(|word| word.eq_ignore_ascii_case(FIX.as_bytes())) {
            for word in words {
                // An id that is no node's is a landmark's.
                if let Some(node) = labels.find(&labels::id(word)?) {
                    self.fixed[node] = true;
                }
            }
        }
        Ok(())
    }

    /// Whether a node has a vertex that a `FIX` line names.
    pub fn is_fixed(&self, node: usize) -> bool {
        self.rotation(node).is_some() && self.fixed[node]
    }

    /// Whether a node [is fixed](Self::is_fixed) at this matrix, up to rounding.
    pub fn is_fixed_at(&self, node: usize, matrix: &[f64]) -> bool {
        let is_near = |fixed: &[f64]| {
            fixed.iter().zip(matrix).all(|(old, new)| (old - new).abs() <= HELD_TOLERANCE)
        };
        self.is_fixed(node) && self.rotation(node).is_some_and(is_near)
    }

    /// The matrix that the file gives a node, by rows, if it has a vertex.
    pub fn rotation(&self, node: usize) -> Option<&[f64]> {
        self.rotations.get(node)?.as_deref()
    }

    /// Writes the file with new `rotations`, 2×2 or 3×3 and one per node, and all else as it was.
    /// Nodes that have no vertex get one at the origin. A fixed vertex that has not turned keeps
    /// its digits.
    pub fn write(&self, out: &mut dyn Write, labels: &Labels, rotations: &[f64]) -> io::Result<()> {
        let (origin, length) = if self.planar { ("0 0", 4) } else { ("0 0 0", 9) };
        for node in (0..labels.len()).filter(|&node| self.rotation(node).is_none()) {
            write!(out, "{} {} {origin} ", self.vertex_name, labels.get(node))?;
            out.write_all(&self.fields(rotations, node))?;
            writeln!(out)?;
        }
        let mut written = 0;
        for Vertex { node, span, is_valid } in &self.vertices {
            if *is_valid && self.is_fixed_at(*node, &rotations[node * length..][..length]) {
                continue;
            }
            out.write_all(&self.text[written..span.start])?;
            out.write_all(&self.fields(rotations, *node))?;
            written = span.end;
        }
        out.write_all(&self.text[written..])
    }

    fn fields(&self, rotations: &[f64], node: usize) -> Vec<u8> {
        let values = if self.planar {
            vec![family::angle(c64::new(rotations[4 * node], rotations[4 * node + 2]))]
        } else {
            let matrix = [0, 1, 2].map(|i| [0, 1, 2].map(|j| rotations[9 * node + 3 * i + j]));
            let [w, x, y, z] = quaternion::from_rotation(matrix);
            vec![x, y, z, w]
        };
        let mut text = Vec::new();
        for value in values {
            number::write(value, &mut text);
            text.push(b' ');
        }
        text.pop();
        text
    }
}
