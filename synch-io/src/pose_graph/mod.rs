//! Pose graphs in the formats of g2o and TORO, which differ only in their tags.

mod offsets;
mod part;
mod pose;
mod record;
mod rewrite;
mod tag;
mod weights;

use std::collections::BTreeMap;

use crate::dataset::Rows;
use crate::error::Fault;
use crate::labels::{LabelPart, parse_id};
use crate::text::{Lines, MAX_PREAMBLE, Text, Words};
use crate::{Dataset, Format, Problem, ReadOptions, number, poses};
use offsets::Offsets;
use part::{FirstPose, PosePart};
pub(crate) use rewrite::G2oText;
use tag::{Role, Tag};

/// How many kinds of unknown line are named.
const NAMED_TAGS: usize = 8;

/// The tag of a line that lists vertices to hold.
const FIX: &str = "FIX";

const WORLD_INFORMATION: &str = "g2o takes an EXPMAP edge's information about the world's axes, \
                                 but full weights take it about those of the second vertex";

pub(crate) fn recognise(head: Lines<'_>) -> Option<Format> {
    // Landmarks may fill many lines before the first pose, but a table is given up on early.
    let mut words = head.clone().filter_map(|line| Words::new(line).next()).take(MAX_PREAMBLE);
    words.find(|word| Tag::is_of_family(word))?;
    let format = first_tag(head.clone()).map(|tag| tag.format);
    format.or_else(|| starts_with_record(head).then_some(Format::G2o))
}

/// Whether the first line is a tag, known or not, and then numbers, which no table's header is.
fn starts_with_record(head: Lines<'_>) -> bool {
    let Some(mut words) = head.map(Words::new).find(|words| words.clone().next().is_some()) else {
        return false;
    };
    words.next().is_some_and(Tag::is_of_family)
        && words.clone().count() > 2
        && words.all(|word| number::parse(word).is_some())
}

/// The tag of the first line that starts with that of a vertex or an edge, an id and a number.
fn first_tag(head: Lines<'_>) -> Option<&'static Tag> {
    head.map(Words::new).find_map(|mut words| {
        let tag = Tag::named(words.next()?).filter(|tag| tag.role != Role::Offset)?;
        parse_id(words.next()?).and(number::parse(words.next()?)).map(|_| tag)
    })
}

pub(crate) fn read(text: Text<'_>, options: &ReadOptions) -> Result<Dataset, Fault> {
    let known = first_tag(text.head()).map(|tag| FirstPose::new(tag, options)).transpose()?;
    let mut graph = PoseGraph { first_pose: known.clone(), ..PoseGraph::default() };
    text.parse(
        |lines| PosePart::parse(lines, known.as_ref(), options),
        |part, lines_before| graph.append(part, lines_before),
    )?;
    graph.into_dataset()
}

/// The pieces of a file so far.
#[derive(Default)]
struct PoseGraph {
    first_pose: Option<FirstPose>,
    edges: Rows,
    vertices: Vec<LabelPart>,
    offsets: Offsets,
    unknown: BTreeMap<String, usize>,
    first_unweighted: Option<u64>,
    first_singular: Option<u64>,
    has_covariances: bool,
    has_world_information: bool,
}

impl PoseGraph {
    fn append(&mut self, part: PosePart, lines_before: u64) -> Result<(), Fault> {
        if let Some((line, pose)) = part.first_pose {
            let tag = pose.tag;
            let checked = self.first_pose.get_or_insert(pose).check_dimension(tag);
            checked.map_err(|problem| problem.at(lines_before + line))?;
        }
        self.vertices.push(part.vertices);
        self.offsets.append(part.offsets, lines_before, self.edges.labels.len() / 2);
        for (tag, count) in part.unknown {
            *self.unknown.entry(tag).or_default() += count;
        }
        let unweighted = part.first_unweighted.map(|line| lines_before + line);
        self.first_unweighted = self.first_unweighted.or(unweighted);
        let singular = part.first_singular.map(|line| lines_before + line);
        self.first_singular = self.first_singular.or(singular);
        self.has_covariances |= part.has_covariances;
        self.has_world_information |= part.has_world_information;
        Ok(self.edges.append(&part.edges)?)
    }

    fn into_dataset(mut self) -> Result<Dataset, Fault> {
        if let Some(line) = self.first_unweighted.filter(|_| !self.edges.weights.is_empty()) {
            return Err(Problem::MissingInformation.at(line));
        }
        let has_fix =
            self.unknown.extract_if(.., |tag, _| tag.eq_ignore_ascii_case(FIX)).count() > 0;
        let unknown = name_unknown(self.unknown);
        let Some(FirstPose { tag, layout, .. }) =
            self.first_pose.filter(|_| !self.edges.numbers.is_empty())
        else {
            return Err(no_edges(unknown).into());
        };
        self.offsets.apply(tag.planar, &layout, &mut self.edges)?;
        let mut dataset = self.edges.into_dataset(layout, tag.format, &self.vertices)?;
        poses::refuse_or_drop_singular(&mut dataset, self.first_singular)?;
        let notes = [
            (!dataset.layout.keeps_translations(), poses::TRANSLATIONS_IGNORED),
            (self.first_unweighted.is_some(), poses::NO_INFORMATION),
            (self.has_covariances, "ODOMETRY lines are taken to end in covariances, as in GTSAM"),
            (has_fix, "FIX lines hold their vertices only if the output is a .g2o file"),
        ];
        dataset.notes.extend(notes.into_iter().filter(|note| note.0).map(|note| note.1.into()));
        dataset.warnings.extend(self.has_world_information.then(|| WORLD_INFORMATION.into()));
        dataset.warnings.extend(unknown);
        Ok(dataset)
    }
}

fn no_edges(unknown: Option<String>) -> Problem {
    let edges =
        "edges such as EDGE_SE2, EDGE_SE3:QUAT, EDGE2 or EDGE3, with spaces between their fields";
    Problem::Nothing { what: unknown.map_or(edges.into(), |unknown| format!("{edges}; {unknown}")) }
}

fn name_unknown(counts: BTreeMap<String, usize>) -> Option<String> {
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let others: usize = counts.iter().skip(NAMED_TAGS).map(|(_, count)| count).sum();
    let named = counts
        .iter()
        .take(NAMED_TAGS)
        .map(|(tag, count)| format!("{count} {}", tag.escape_debug()));
    let names: Vec<_> = named.chain((others > 0).then(|| format!("{others} others"))).collect();
    (!names.is_empty())
        .then(|| format!("lines of kinds that are not read were left out: {}", names.join(", ")))
}
