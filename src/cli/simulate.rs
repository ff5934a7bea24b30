//! `groupsynch simulate`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use synch_groups::{GroupName, NamedGroup};
use synch_io::Outputs;
use synch_io::{write_assignment, write_measurements};
use synch_models::Model;

use super::model::{GROUP_HELP, Variant, compact_group, failure};
use super::{Console, Ending, Failure};
use crate::CompactGroup;

const EXAMPLES: &str = "\
Examples:
  groupsynch simulate --group so3 --n 200 --p 0.5 --sigma 0.1 --output edges.csv --truth truth.csv
  groupsynch simulate --group u1 --graph grid --n 900 --sigma 0.2 --outlier-rate 0.1 --output edges.csv";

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

    #[command(flatten)]
    variant: Variant,

    /// Where to write the edges
    #[arg(long, value_name = "EDGES.csv", display_order = 20)]
    output: PathBuf,

    /// Where to write the true elements
    #[arg(long, value_name = "TRUTH.csv", display_order = 20)]
    truth: Option<PathBuf>,
}

pub(super) fn run(arguments: &SimulateArguments, console: &Console) -> Result<Ending, Failure> {
    match arguments.group.build() {
        NamedGroup::Real(group) => simulate(group, arguments, console),
        NamedGroup::Complex(group) => simulate(group, arguments, console),
    }
}

fn simulate<G: CompactGroup>(
    group: G,
    arguments: &SimulateArguments,
    console: &Console,
) -> Result<Ending, Failure> {
    let SimulateArguments { group: name, n, p, sigma, variant, output, truth } = arguments;
    let (graph, noise) = variant.at((*n, *p, *sigma), console)?;
    let outputs = Outputs::new([output].into_iter().chain(truth), variant.input())?;
    let instance = Model::new(group, graph, noise).sample(variant.seed).map_err(failure)?;
    let data = &instance.measurements;
    outputs.write(output, |out| write_measurements(out, name, data))?;
    if let Some(truth) = truth {
        outputs.write(truth, |out| write_assignment(out, name, &instance.truth))?;
    }
    outputs.commit()?;

    let (nodes, edges, outliers) = (data.nodes(), data.edges().len(), instance.outliers.len());
    let components = data.components().count();
    if components > 1 {
        console.warn(format_args!(
            "the graph has {components} components; a node with no edge is absent from the edges"
        ));
    }
    let summary = format!(
        "wrote {edges} edges of {name} on {nodes} nodes, {outliers} of them outliers, to {}",
        output.display()
    );
    let fields = json!({
        "group": name.to_string(),
        "nodes": nodes,
        "edges": edges,
        "components": components,
        "outliers": outliers,
        "seed": variant.seed,
    });
    console.report(summary, &fields)?;
    Ok(Ending::Done)
}
