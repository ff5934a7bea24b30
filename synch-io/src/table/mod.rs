//! Tables: CSV, TSV and their kin.

mod body;
mod cells;
mod columns;
mod decimal;
mod fields;
mod gravity;
mod guard;
mod header;
mod look_alikes;
mod missing;
mod names;
mod perm;
mod row;
mod rows;
mod write;

use synch_groups::GroupName;

use crate::error::Fault;
use crate::text::Text;
use crate::{
    Blocks, Convention, Dataset, Format, Layout, NodeTable, Problem, ReadOptions, motion, poses,
};
use body::Body;
use columns::Columns;
pub use fields::Fields;
pub(crate) use fields::read as read_fields;
pub(crate) use gravity::read as read_gravity;
pub(crate) use guard::unguarded;
use header::Header;
pub use row::Row;
pub use write::{write_assignment, write_common_lines, write_measurements, write_table};

pub(crate) fn read_edges(text: Text<'_>, options: &ReadOptions) -> Result<Dataset, Fault> {
    let header = Header::find(text.head(), options.columns.as_deref())?;
    let mut columns =
        Columns::of_edges(&header, options).map_err(|problem| header.blame(problem))?;
    let body = Body::read(text, &header, &columns)?;
    let layout = columns.layout.take().ok_or_else(Problem::no_edges)?;
    let mut dataset = body.rows.into_dataset(layout, Format::Table, &[])?;
    dataset.convention = body.convention.or(dataset.is_common_lines.then_some(Convention::InvIJ));
    dataset.angles_past_one_turn = body.angles_past_one_turn;
    poses::refuse_or_drop_singular(&mut dataset, body.first_singular)?;
    poses::drop_unweighted_positions(&mut dataset);
    if !columns.ignored.is_empty() {
        dataset.notes.push(format!("columns ignored: {}", columns.ignored.join(", ")));
    }
    dataset.warnings.extend(columns.doubt_about_nodes(&header));
    if let Some((line, text)) = &header.first_skipped {
        let note = format!("text above the table was skipped, from line {line}: {text:?}");
        // Where no header marks the table's start, a mistyped first row looks the same.
        if options.columns.is_some() { &mut dataset.warnings } else { &mut dataset.notes }
            .push(note);
    }
    if body.comments > 0 {
        dataset.warnings.push(format!(
            "rows skipped as comments: {}; put a label that starts with # in quotes",
            body.comments
        ));
    }
    if let Some([first, second]) = look_alikes::find(&dataset.labels) {
        dataset
            .warnings
            .push(format!("the labels {first:?} and {second:?} are taken as two nodes"));
    }
    Ok(dataset)
}

/// A dataset whose blocks are missing.
pub(crate) fn read_graph(text: Text<'_>) -> Result<Dataset, Fault> {
    let header = Header::find(text.head(), None).or_else(|_| Header::of_bare_graph(text.head()))?;
    let columns = Columns::of_graph(&header).map_err(|problem| header.blame(problem))?;
    let rows = Body::read(text, &header, &columns)?.rows;
    Ok(rows.into_dataset(Layout::new(&GroupName::Sign), Format::Table, &[])?)
}

pub(crate) fn read_nodes(text: Text<'_>, group: &GroupName) -> Result<NodeTable, Fault> {
    let header = Header::find(text.head(), None)?;
    let columns = Columns::of_nodes(&header, group).map_err(|problem| header.blame(problem))?;
    let mut rows = Body::read(text, &header, &columns)?.rows;
    let labels = rows.labels.into_distinct()?;
    if labels.is_empty() {
        return Err(Problem::Nothing { what: "rows under the header".into() }.into());
    }
    if let GroupName::Pose(d) = *group {
        for (block, label) in rows.numbers.chunks_mut((d + 1).pow(2)).zip(&labels) {
            motion::make_rigid(d, block)
                .map_err(|flaw| Problem::NotRigid { what: format!("node {label:?}"), flaw })?;
        }
    }
    Ok(NodeTable { labels, blocks: Blocks::from_numbers(rows.numbers, group.is_complex()) })
}
