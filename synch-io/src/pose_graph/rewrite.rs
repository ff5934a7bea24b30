//! Writing a g2o file back with new rotations.

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use synch_linalg::c64;

use super::record::Record;
use crate::read::in_file;
use crate::text::{Lines, Words, decode};
use crate::{Format, Labels, Layout, Problem, ReadError, family, labels, number, quaternion};

/// The text of a g2o file, ready to have its vertices' rotations replaced.
#[derive(Clone, Debug)]
pub struct G2oFile {
    text: Vec<u8>,
    planar: bool,
    /// Each vertex line's node, and where in the text its rotation stands.
    vertices: Vec<(usize, Range<usize>)>,
    /// The matrix of each node that has a vertex.
    rotations: Vec<Option<Vec<f64>>>,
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
            let planar = super::first_tag(Lines::new(&text)).ok_or_else(super::no_edges)?.planar;
            let rotations = vec![None; labels.len()];
            let mut file = Self { text: Vec::new(), planar, vertices: Vec::new(), rotations };
            let (mut lines, mut start) = (Lines::new(&text), 0);
            while let Some(line) = lines.next() {
                let found = file.note_vertex(line, start, labels, layout);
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
        if words.next().and_then(super::Tag::named).is_none_or(|tag| tag.is_edge) {
            return Ok(());
        }
        let Some(record) = Record::parse(line, &mut numbers)? else { return Ok(()) };
        if record.tag.format != Format::G2o {
            return Err(Problem::bad_value("the tag", record.tag.name.as_bytes(), "one of g2o's"));
        }
        let unknown =
            || Problem::bad_value("the vertex", record.ids[0], "one that was there before");
        let node = labels.find(&labels::id(record.ids[0])?).ok_or_else(unknown)?;
        let mut block = Vec::new();
        // Some files fill their vertices with zeros for want of an estimate.
        let decoded = layout.decode(0, &record.rotation(), layout.push_block(&mut block));
        if decoded.is_err() {
            layout.decode(0, &[1.0, 0.0, 0.0, 0.0], &mut block)?;
        }
        self.rotations[node] = Some(block);
        let place = |word: &[u8]| start + word.as_ptr().addr() - line.as_ptr().addr();
        let spans: Vec<_> = words.map(|word| place(word)..place(word) + word.len()).collect();
        let first = if record.tag.planar { 3 } else { 4 };
        self.vertices.push((node, spans[first].start..spans[spans.len() - 1].end));
        Ok(())
    }

    /// The matrix that the file gives a node, by rows, if it has a vertex.
    pub fn rotation(&self, node: usize) -> Option<&[f64]> {
        self.rotations.get(node)?.as_deref()
    }

    /// Writes the file with new `rotations`, 2×2 or 3×3 and one per node, and all else as it was.
    /// Nodes that have no vertex get one at the origin.
    pub fn write(&self, out: &mut dyn Write, labels: &Labels, rotations: &[f64]) -> io::Result<()> {
        let (tag, origin) =
            if self.planar { ("VERTEX_SE2", "0 0") } else { ("VERTEX_SE3:QUAT", "0 0 0") };
        for node in (0..labels.len()).filter(|&node| self.rotation(node).is_none()) {
            write!(out, "{tag} {} {origin} ", labels.get(node))?;
            out.write_all(&self.fields(rotations, node))?;
            writeln!(out)?;
        }
        let mut written = 0;
        for (node, span) in &self.vertices {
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
