//! `groupsynch bound`.

use std::path::PathBuf;

use clap::Args;
use synch_groups::{GroupName, NamedGroup};
use synch_io::read_matrix;
use synch_models::Model;
use synch_spectral::bounds::{BoundError, Report};

use super::model::{GROUP_HELP, Variant, compact_group, failure};
use super::{Console, Ending, Failure};
use crate::study::{check_matrices, check_model};

const EXAMPLES: &str = "\
Examples:
  groupsynch bound --group u1 --n 1000 --p 0.2 --sigma 0.5
  groupsynch bound --matrix y.mtx --reference y_star.mtx --dim 3";

const MODEL: [&str; 8] = ["group", "n", "p", "sigma", "graph", "noise", "outlier_rate", "seed"];

/// Check the perturbation bounds on two matrices, or on an instance of a model
#[derive(Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub(super) struct BoundArguments {
    /// The perturbed matrix Y, in Matrix Market format
    #[arg(long, value_name = "Y.mtx", requires = "reference", conflicts_with_all = MODEL)]
    matrix: Option<PathBuf>,

    /// The matrix Y* that it perturbs
    #[arg(long, value_name = "YSTAR.mtx", requires = "matrix", conflicts_with_all = MODEL)]
    reference: Option<PathBuf>,

    /// The number of top eigenvectors; a model takes it from its group
    #[arg(long, value_name = "D", default_value_t = 1, conflicts_with_all = MODEL)]
    dim: usize,

    #[arg(long, value_name = "G", help = GROUP_HELP, value_parser = compact_group, requires = "sigma")]
    group: Option<GroupName>,

    /// The number of nodes
    #[arg(long)]
    n: Option<usize>,

    /// The share of pairs that are measured, on a random graph
    #[arg(long)]
    p: Option<f64>,

    /// The noise level
    #[arg(long, value_name = "S")]
    sigma: Option<f64>,

    #[command(flatten)]
    variant: Variant,
}

pub(super) fn run(arguments: &BoundArguments, console: &Console) -> Result<Ending, Failure> {
    let report = check(arguments, console)?;
    if !report.converged {
        console
            .warn("an eigenvalue or eigenvector did not converge, so the figures are approximate");
    }
    console.report(&report, &serde_json::to_value(&report)?)?;
    Ok(if report.is_trusted() { Ending::Done } else { Ending::Untrusted })
}

fn check(arguments: &BoundArguments, console: &Console) -> Result<Report, Failure> {
    let report = match arguments {
        BoundArguments { matrix: Some(y), reference: Some(y_star), dim, .. } => {
            check_matrices(&read_matrix(y)?, &read_matrix(y_star)?, *dim)
        }
        BoundArguments { group: Some(name), n, p, sigma: Some(sigma), variant, .. } => {
            let (graph, noise) = variant.at((*n, *p, *sigma), console)?;
            match name.build() {
                NamedGroup::Real(group) => {
                    check_model(&Model::new(group, graph, noise), variant.seed)
                }
                NamedGroup::Complex(group) => {
                    check_model(&Model::new(group, graph, noise), variant.seed)
                }
            }
        }
        _ => {
            return Err(Failure::usage(
                "give --matrix and --reference, or --group, --n, --p and --sigma",
            ));
        }
    };
    report.map_err(|error| match error {
        BoundError::Input(error) => failure(error),
        error => Failure::refused(error),
    })
}
