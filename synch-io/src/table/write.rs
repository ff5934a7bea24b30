//! Writing tables as CSV.

use std::io::{self, Write};

use rayon::prelude::*;
use synch_groups::GroupName;
use synch_traits::{Assignment, CompactGroup, Measurements};

use super::missing::is_missing;
use crate::{Convention, Labels, Layout, number};

/// The cells that one thread formats at a time.
const PIECE_CELLS: usize = 8192;

/// The pieces that are held before they are written.
const BATCH_PIECES: usize = 32;

/// What makes a spreadsheet take a cell for a formula.
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// The row of a table that is being written. Each call adds cells to it.
#[derive(Debug, Default)]
pub struct Row(Vec<u8>);

impl Row {
    /// A number, in the fewest digits that read back exactly. NaN is an empty cell.
    pub fn number(&mut self, value: f64) {
        if !value.is_nan() {
            number::write(value, &mut self.0);
        }
        self.0.push(b',');
    }

    pub(crate) fn numbers(&mut self, values: impl IntoIterator<Item = f64>) {
        values.into_iter().for_each(|value| self.number(value));
    }

    /// An integer.
    pub fn integer(&mut self, value: i64) {
        self.0.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
        self.0.push(b',');
    }

    /// A node's label.
    pub fn label(&mut self, labels: &Labels, node: usize) {
        match labels {
            Labels::Indices(_) => self.integer(node as i64),
            Labels::Integers(labels) => self.integer(labels[node]),
            Labels::Text(labels) => self.text(&labels[node]),
        }
    }

    /// Text. If a spreadsheet would run it, it gets an apostrophe in front, which reading removes.
    pub fn text(&mut self, text: &str) {
        let guard = if needs_guard(text) { "'" } else { "" };
        // Spreadsheets in some languages split at semicolons too.
        let would_split = text.contains([',', ';', '\t', '"', '\n', '\r']);
        if would_split || text.starts_with('#') || is_missing(text.as_bytes()) {
            self.0.extend(format!("\"{guard}{}\",", text.replace('"', "\"\"")).bytes());
        } else {
            self.0.extend([guard, text, ","].iter().flat_map(|part| part.bytes()));
        }
    }

    fn end(&mut self) {
        self.0.pop();
        self.0.push(b'\n');
    }
}

fn needs_guard(text: &str) -> bool {
    text.trim_start_matches(['\'', ' ']).starts_with(FORMULA_STARTS)
        && number::parse(text.as_bytes()).is_none()
}

/// A cell without the apostrophe that [`Row::text`] may have put in front.
pub(crate) fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| needs_guard(text)).unwrap_or(cell)
}

/// Writes a header and `rows` rows as CSV. `fill` is called in parallel, with each row's index.
pub fn write_table(
    out: &mut dyn Write,
    columns: &[String],
    rows: usize,
    fill: &(dyn Fn(usize, &mut Row) + Sync),
) -> io::Result<()> {
    writeln!(out, "{}", columns.join(","))?;
    let piece_rows = PIECE_CELLS.div_ceil(columns.len().max(1));
    let format_piece = |&first: &usize| {
        let mut text = Row::default();
        for index in first..rows.min(first + piece_rows) {
            fill(index, &mut text);
            text.end();
        }
        text.0
    };
    for batch in (0..rows).step_by(piece_rows).collect::<Vec<_>>().chunks(BATCH_PIECES) {
        let pieces: Vec<_> = batch.par_iter().map(format_piece).collect();
        pieces.iter().try_for_each(|piece| out.write_all(piece))?;
    }
    Ok(())
}

/// Writes measurements of the group called `name` as a table of edges, under a line that states
/// their convention. The columns are those of [`Layout::new`].
pub fn write_measurements<G: CompactGroup>(
    out: &mut dyn Write,
    name: &GroupName,
    data: &Measurements<G>,
) -> io::Result<()> {
    let layout = layout_of(name, data.group())?;
    let weight = data.weights().map(|_| "weight".to_owned());
    let columns: Vec<_> =
        ["i".into(), "j".into()].into_iter().chain(layout.columns()).chain(weight).collect();
    writeln!(out, "# convention: {}", Convention::IInvJ)?;
    write_table(out, &columns, data.edges().len(), &|edge, row| {
        data.edges()[edge].iter().for_each(|&node| row.integer(node.into()));
        layout.encode(data.block(edge), row);
        row.numbers(data.weights().map(|weights| weights[edge]));
    })
}

/// Writes elements of the group called `name` as a table of nodes, numbered from 0.
pub fn write_assignment<G: CompactGroup>(
    out: &mut dyn Write,
    name: &GroupName,
    assignment: &Assignment<G>,
) -> io::Result<()> {
    let layout = layout_of(name, assignment.group())?;
    let columns: Vec<_> = ["node".into()].into_iter().chain(layout.columns()).collect();
    write_table(out, &columns, assignment.len(), &|node, row| {
        row.integer(node as i64);
        layout.encode(assignment.block(node), row);
    })
}

fn layout_of(name: &GroupName, group: &impl CompactGroup) -> io::Result<Layout> {
    let checked = synch_traits::Error::check_size("rows in a block", group.dim(), name.dim());
    checked.map(|()| Layout::new(name)).map_err(io::Error::other)
}
