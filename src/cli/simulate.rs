//! `groupsynch simulate`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use synch_groups::{GroupName, NamedGroup, Rotation};
use synch_io::{Outputs, write_assignment, write_common_lines, write_measurements};
use synch_models::Model;

use super::model::{GROUP_HELP, Variant, compact_group, failure};
use super::{Console, Ending, Failure};
use crate::names::group_of_lines;
use crate::{Assignment, CompactGroup, Components};

const EXAMPLES: &str = "\
Examples:
  groupsynch simulate --group so3 --n 200 --p 0.5 --sigma 0.1 --output edges.csv --truth truth.csv
  groupsynch simulate --group u1 --graph grid --n 900 --sigma 0.2 --outlier-rate 0.1 --output edges.csv
  groupsynch simulate --group so3 --common-lines --graph complete --n 100 --sigma 0.02 --output lines.csv";

/// Draw measurements from a random model
#[derive(Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub(super) struct SimulateArguments {
    #[arg(long, value_name = "G", help = GROUP_HELP, value_parser = compact_group)]
    group: GroupName,

    /// The number of nodes
    #[arg(long)]
    n: Option<usize>,

    /// The share of pairs that are measured, on a random graph
    #[arg(long)]
    p: Option<f64>,

    /// The noise level
    #[arg(long, value_name = "S")]
    sigma: f64,

    /// Measure the common lines of images in place of ratios, with S in radians on each angle
    #[arg(long)]
    common_lines: bool,

    #[command(flatten)]
    variant: Variant,

    /// Where to write the edges
    #[arg(long, value_name = "EDGES.csv", display_order = 20)]
    output: PathBuf,

    /// Where to write the true elements
    #[arg(long, value_name = "TRUTH.csv", display_order = 20)]
    truth: Option<PathBuf>,
}

/// What was drawn.
struct Counts {
    nodes: usize,
    edges: usize,
    components: usize,
    outliers: usize,
}

pub(super) fn run(arguments: &SimulateArguments, console: &Console) -> Result<Ending, Failure> {
    let SimulateArguments { group: name, n, p, sigma, variant, output, truth, .. } = arguments;
    let (graph, noise) = variant.at((*n, *p, *sigma), console)?;
    let outputs = Outputs::new([output].into_iter().chain(truth), variant.input())?;
    let counts = match name.build() {
        _ if arguments.common_lines => {
            let group = group_of_lines(name).map_err(failure)?;
            arguments.write_lines(&Model::new(group, graph, noise), &outputs)
        }
        NamedGroup::Real(group) => {
            arguments.write_ratios(&Model::new(group, graph, noise), &outputs)
        }
        NamedGroup::Complex(group) => {
            arguments.write_ratios(&Model::new(group, graph, noise), &outputs)
        }
    }?;
    outputs.commit()?;
    arguments.report(counts, console)?;
    Ok(Ending::Done)
}

impl SimulateArguments {
    fn write_ratios<G: CompactGroup>(
        &self,
        model: &Model<G>,
        outputs: &Outputs,
    ) -> Result<Counts, Failure> {
        let instance = model.sample(self.variant.seed).map_err(failure)?;
        let data = &instance.measurements;
        outputs.write(&self.output, |out| write_measurements(out, &self.group, data))?;
        self.write_truth(&instance.truth, outputs)?;
        Ok(Counts {
            nodes: data.nodes(),
            edges: data.edges().len(),
            components: data.components().count(),
            outliers: instance.outliers.len(),
        })
    }

    fn write_lines(&self, model: &Model<Rotation>, outputs: &Outputs) -> Result<Counts, Failure> {
        let lines = model.sample_common_lines(self.variant.seed).map_err(failure)?;
        outputs.write(&self.output, |out| write_common_lines(out, &lines.edges, &lines.angles))?;
        self.write_truth(&lines.truth, outputs)?;
        Ok(Counts {
            nodes: lines.truth.len(),
            edges: lines.edges.len(),
            components: Components::new(lines.truth.len(), lines.edges.iter().copied()).count(),
            outliers: lines.outliers.len(),
        })
    }

    fn write_truth<G: CompactGroup>(
        &self,
        truth: &Assignment<G>,
        outputs: &Outputs,
    ) -> Result<(), Failure> {
        if let Some(path) = &self.truth {
            outputs.write(path, |out| write_assignment(out, &self.group, truth))?;
        }
        Ok(())
    }

    fn report(&self, counts: Counts, console: &Console) -> Result<(), Failure> {
        let Counts { nodes, edges, components, outliers } = counts;
        if components > 1 {
            console.warn(format_args!(
                "the graph has {components} components; a node with no edge is absent from the edges"
            ));
        }
        let kind = match self.common_lines {
            true => "common lines".into(),
            false => format!("edges of {}", self.group),
        };
        let summary = format!(
            "wrote {edges} {kind} on {nodes} nodes, {outliers} of them outliers, to {}",
            self.output.display()
        );
        let fields = json!({
            "group": self.group.to_string(),
            "nodes": nodes,
            "edges": edges,
            "components": components,
            "outliers": outliers,
            "seed": self.variant.seed,
        });
        console.report(summary, &fields)
    }
}
