//! Writing tables as CSV.

use std::io::{self, Write};

use rayon::prelude::*;
use synch_groups::GroupName;
use synch_traits::{Assignment, CompactGroup, Measurements};

use super::row::Row;
use crate::{Convention, Layout};

/// The cells that one thread formats at a time.
const PIECE_CELLS: usize = 8192;

/// The pieces that are held before they are written.
const BATCH_PIECES: usize = 32;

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

/// Writes common lines as a table of edges, in degrees. `angles` holds each line's angle in its
/// edge's first and second image, in radians.
pub fn write_common_lines(
    out: &mut dyn Write,
    edges: &[[u32; 2]],
    angles: &[[f64; 2]],
) -> io::Result<()> {
    synch_traits::Error::check_size("pairs of angles", angles.len(), edges.len())
        .map_err(io::Error::other)?;
    let lines = Layout::of_common_lines().columns();
    let columns: Vec<_> = ["i".into(), "j".into()].into_iter().chain(lines).collect();
    write_table(out, &columns, edges.len(), &|edge, row| {
        edges[edge].iter().for_each(|&node| row.integer(node.into()));
        row.numbers(angles[edge].map(to_degrees));
    })
}

/// Keeps whole degrees whole, which converting them to radians and back does not.
fn to_degrees(radians: f64) -> f64 {
    let (degrees, whole) = (radians.to_degrees(), radians.to_degrees().round());
    if (degrees - whole).abs() <= 4.0 * f64::EPSILON * whole.abs() { whole } else { degrees }
}

fn layout_of(name: &GroupName, group: &impl CompactGroup) -> io::Result<Layout> {
    let checked = synch_traits::Error::check_size("rows in a block", group.dim(), name.dim());
    checked.map(|()| Layout::new(name)).map_err(io::Error::other)
}
