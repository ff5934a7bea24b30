//! Pose graphs in the formats of g2o and TORO, which differ only in their tags.

mod information;
mod record;
mod rewrite;

use std::collections::BTreeMap;

use synch_groups::GroupName;

use crate::dataset::{RowPart, Rows};
use crate::error::{Fault, excerpt};
use crate::family::Family;
use crate::labels::LabelPart;
use crate::text::{Lines, MAX_PREAMBLE, Text, Words};
use crate::{AngleUnit, Dataset, Format, Layout, Problem, ReadOptions};
use record::{Record, Tag};
pub use rewrite::G2oFile;

/// How many kinds of unknown line are named.
const NAMED_TAGS: usize = 8;

pub(crate) fn recognise(head: Lines<'_>) -> Option<Format> {
    // Landmarks may fill many lines before the first pose, but a table is given up on early.
    let mut words = head.clone().filter_map(|line| Words::new(line).next()).take(MAX_PREAMBLE);
    words.find(|word| Tag::is_of_family(word)).and_then(|_| first_tag(head)).map(|tag| tag.format)
}

/// The tag of the first line that starts with a known one and then an id.
fn first_tag(head: Lines<'_>) -> Option<&'static Tag> {
    head.map(Words::new).find_map(|mut words| {
        let tag = Tag::named(words.next()?)?;
        crate::labels::id(words.next()?).ok().map(|_| tag)
    })
}

pub(crate) fn read(text: Text<'_>, options: &ReadOptions) -> Result<Dataset, Fault> {
    let first = first_tag(text.head()).ok_or_else(no_edges)?;
    let group = options.group.as_ref();
    let layout = if first.planar {
        Layout::choose(
            group.unwrap_or(&GroupName::Rotation(2)),
            &[Family::Angle(AngleUnit::Radians)],
        )?
    } else {
        Layout::spatial(group)?
    };
    let (mut rows, mut vertices) = (Rows::default(), Vec::new());
    let (mut unknown, mut first_unweighted) = (BTreeMap::new(), None);
    text.parse(
        |lines| Part::parse(lines, first, &layout, options.unit_weights),
        |part, lines_before| {
            vertices.push(part.vertices);
            for (tag, count) in part.unknown {
                *unknown.entry(tag).or_default() += count;
            }
            first_unweighted =
                first_unweighted.or(part.first_unweighted.map(|line| lines_before + line));
            Ok(rows.append(&part.edges)?)
        },
    )?;
    if let Some(line) = first_unweighted.filter(|_| !rows.weights.is_empty()) {
        return Err(Problem::MissingInformation.at(line));
    }
    if rows.numbers.is_empty() {
        return Err(no_edges().into());
    }
    let mut dataset = rows.into_dataset(layout, first.format, &vertices)?;
    dataset.notes.push("translations are not estimated".into());
    if first_unweighted.is_some() {
        dataset.notes.push("the file has no information matrices, so every weight is 1".into());
    }
    if unknown.remove("FIX").is_some() {
        dataset.notes.push("FIX lines are ignored; --anchors holds nodes fixed".into());
    }
    if !unknown.is_empty() {
        dataset.warnings.push(name_unknown(unknown));
    }
    Ok(dataset)
}

fn no_edges() -> Problem {
    let what = "EDGE_SE2, EDGE_SE3:QUAT, EDGE2 or EDGE3 lines with spaces between their fields";
    Problem::Nothing { what: what.into() }
}

fn name_unknown(counts: BTreeMap<String, usize>) -> String {
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let others: usize = counts.iter().skip(NAMED_TAGS).map(|(_, count)| count).sum();
    let named = counts
        .iter()
        .take(NAMED_TAGS)
        .map(|(tag, count)| format!("{count} {}", tag.escape_debug()));
    let names: Vec<_> = named.chain((others > 0).then(|| format!("{others} others"))).collect();
    format!("lines of kinds that are not read were left out: {}", names.join(", "))
}

/// One piece of a file.
#[derive(Default)]
struct Part {
    edges: RowPart,
    vertices: LabelPart,
    unknown: BTreeMap<String, usize>,
    first_unweighted: Option<u64>,
}

impl Part {
    fn parse(
        lines: &mut Lines<'_>,
        first: &Tag,
        layout: &Layout,
        unit_weights: bool,
    ) -> Result<Self, Problem> {
        let (mut part, mut numbers) = (Self::default(), Vec::new());
        while let Some(line) = lines.next() {
            let Some(record) = Record::parse(line, &mut numbers)? else {
                if let Some(word) = Words::new(line).next() {
                    *part.unknown.entry(excerpt(word)).or_default() += 1;
                }
                continue;
            };
            if record.tag.planar != first.planar {
                let others = if first.planar { "planar" } else { "3D" };
                return Err(Problem::MixedDimensions { tag: record.tag.name, others });
            }
            if !record.tag.is_edge {
                part.vertices.push_id(record.ids[0])?;
                continue;
            }
            record.ids.iter().try_for_each(|id| part.edges.labels.push_id(id))?;
            layout.decode(0, &record.rotation(), layout.push_block(&mut part.edges.numbers))?;
            match record.information {
                _ if unit_weights => {}
                [] => _ = part.first_unweighted.get_or_insert(lines.number()),
                entries => part.edges.weights.push(information::weight(record.tag, entries)?),
            }
        }
        Ok(part)
    }
}
