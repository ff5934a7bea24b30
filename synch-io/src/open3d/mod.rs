//! Open3D's pose graphs. A pose is world-from-cloud and an edge measures `T_target⁻¹ T_source`, so
//! the target is an edge's first node.

mod document;
mod rewrite;
mod weights;

use std::io::Read;
use std::path::Path;

use memchr::memmem;
use rayon::prelude::*;
use serde_json::value::RawValue;
use synch_groups::GroupName;
use synch_traits::Error;
use synch_traits::limits::{MAX_EDGES, MAX_NODES};

use crate::error::Fault;
use crate::poses::{self, SINGULAR};
use crate::text::decode;
use crate::{Dataset, Format, Labels, Layout, Problem, ReadOptions, information, motion};
use document::{Edge, Lists, line_of};
pub(crate) use rewrite::JsonText;
use weights::Weights;

const IDENTITY: [f64; 16] =
    [1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0];

/// Whether a file shows two of three signs: JSON's first character, its extension, Open3D's words.
pub(crate) fn recognises(start: &[u8], path: &Path) -> bool {
    let mut text = Vec::new();
    let is_json = decode(start).read_to_end(&mut text).is_ok()
        && matches!(text.trim_ascii_start(), [b'{' | b'[', ..]);
    let has = |word: &str| memmem::find(&text, word.as_bytes()).is_some();
    let is_named = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"));
    let has_words = ["\"PoseGraph", "\"source_node_id\"", "\"pose\""].into_iter().any(has);
    [is_json, is_named, has_words].into_iter().filter(|&sign| sign).count() >= 2
}

pub(crate) fn read(text: &[u8], options: &ReadOptions) -> Result<Dataset, Fault> {
    let layout = Layout::spatial_poses(options.group.as_ref())?;
    let lists = Lists::parse(text)?;
    Error::check_limit("nodes", lists.nodes.len() as u128, MAX_NODES)?;
    Error::check_limit("edges", lists.edges.len() as u128, MAX_EDGES)?;
    let parser = Parser { text, nodes: lists.nodes.len(), unit_weights: options.unit_weights };
    let edges = parser.parse_all(&lists.edges)?;
    let first_line = |is_wanted: fn(&Registration) -> bool| {
        edges.iter().position(is_wanted).map(|edge| line_of(lists.edges[edge], text))
    };
    let mut dataset = to_dataset(&edges, parser.nodes, layout);
    if edges.iter().any(|edge| edge.weights.is_some()) {
        if let Some(line) = first_line(|edge| edge.weights.is_none()) {
            return Err(Problem::MissingInformation.at(line));
        }
        weigh(&mut dataset, &edges);
        if options.needs_information() && *dataset.group() == GroupName::Rotation(3) {
            let matrices = edges.iter().flat_map(Registration::information);
            dataset.information = Some(matrices.collect::<Vec<_>>().into());
        }
        let singular =
            first_line(|edge| matches!(edge.weights, Some(Weights::Given { position: None, .. })));
        poses::refuse_or_drop_singular(&mut dataset, singular)?;
    } else if !options.unit_weights {
        dataset.notes.push(poses::NO_INFORMATION.into());
    }
    Ok(dataset)
}

/// An edge that has been checked.
struct Registration {
    ends: [u32; 2],
    /// By rows.
    motion: [f64; 16],
    weights: Option<Weights>,
    certain: bool,
}

impl Registration {
    fn information(&self) -> [f64; 9] {
        match self.weights {
            Some(Weights::Given { rotation_block, .. }) => {
                information::of_rotation_block(rotation_block)
            }
            _ => [0.0; 9],
        }
    }
}

struct Parser<'a> {
    text: &'a [u8],
    nodes: usize,
    unit_weights: bool,
}

impl Parser<'_> {
    fn parse_all(&self, values: &[&RawValue]) -> Result<Vec<Registration>, Fault> {
        let parse = |(index, value): (usize, &&RawValue)| {
            let edge = document::parse(value, self.text)?;
            self.check(index, &edge).map_err(|problem| problem.at(line_of(value, self.text)))
        };
        let edges: Result<_, _> = values.par_iter().enumerate().map(parse).collect();
        // Threads stop at any fault, but the first is the one to report.
        edges.or_else(|_: Fault| values.iter().enumerate().map(parse).collect())
    }

    fn check(&self, index: usize, edge: &Edge) -> Result<Registration, Problem> {
        let source = self.node("source_node_id", edge.source_node_id)?;
        let target = self.node("target_node_id", edge.target_node_id)?;
        let information = edge.information.as_ref().filter(|_| !self.unit_weights);
        let weights =
            information.map(|matrix| Weights::of(&matrix.entries("information")?)).transpose()?;
        let mut motion = motion::transposed(&edge.transformation.entries::<16>("transformation")?);
        match (motion::make_rigid(3, &mut motion), weights) {
            (Ok(()), _) => {}
            // A registration that failed may leave any matrix, and is not used.
            (Err(_), Some(Weights::Zero | Weights::Degenerate)) => motion = IDENTITY,
            (Err(flaw), _) => {
                let what = format!("edge {index} (between nodes {target} and {source})");
                return Err(Problem::NotRigid { what, flaw });
            }
        }
        Ok(Registration { ends: [target, source], motion, weights, certain: !edge.uncertain })
    }

    fn node(&self, key: &str, id: f64) -> Result<u32, Problem> {
        if id.fract() == 0.0 && (0.0..self.nodes as f64).contains(&id) {
            return Ok(id as u32);
        }
        let expected = format!("the place of a node, from 0 to {}", self.nodes - 1);
        Err(Problem::bad_value(key, id.to_string().as_bytes(), expected))
    }
}

fn to_dataset(edges: &[Registration], nodes: usize, layout: Layout) -> Dataset {
    let motions = || edges.iter().map(|edge| &edge.motion);
    let blocks: Vec<f64> = match layout.group() {
        GroupName::Pose(_) => motions().flatten().copied().collect(),
        _ => motions().flat_map(|matrix| motion::rotation(3, matrix)).collect(),
    };
    let ends: Vec<_> = edges.iter().map(|edge| edge.ends).collect();
    let mut dataset = Dataset::new(layout.group(), Labels::Indices(nodes), ends, blocks.into());
    if let GroupName::Rotation(_) = layout.group() {
        let translations = motions().flat_map(|matrix| motion::translation(3, matrix));
        dataset.translations = Some(translations.collect::<Vec<_>>().into());
    }
    if !layout.keeps_translations() {
        dataset.notes.push(poses::TRANSLATIONS_IGNORED.into());
    }
    // `uncertain` is false unless it is set, and a graph with no loop has nothing to reject anyway.
    if edges.len() >= nodes && edges.iter().all(|edge| edge.certain) {
        dataset.notes.push("no edge is marked uncertain, so none can be rejected".into());
    }
    Dataset {
        layout,
        certain: Some(edges.iter().map(|edge| edge.certain).collect()),
        convention: Format::Open3d.convention(),
        format: Some(Format::Open3d),
        ..dataset
    }
}

fn weigh(dataset: &mut Dataset, edges: &[Registration]) {
    let both = |edge: &Registration| match edge.weights {
        Some(Weights::Given { rotation, position, .. }) => (rotation, position.unwrap_or(SINGULAR)),
        _ => (0.0, 0.0),
    };
    let (rotations, positions): (Vec<_>, Vec<_>) = edges.iter().map(both).unzip();
    dataset.weights = Some(rotations.into());
    dataset.position_weights = dataset.layout.keeps_translations().then(|| positions.into());
    let degenerate = edges.iter().filter(|edge| edge.weights == Some(Weights::Degenerate)).count();
    if degenerate > 0 {
        dataset.notes.push(format!(
            "edges given weight zero, since too few points were matched to fix a rotation: {degenerate}"
        ));
    }
}
