//! The arguments that `simulate`, `compare` and `bound` share.

use std::path::PathBuf;

use clap::Args;
use synch_groups::GroupName;
use synch_models::{Graph, GraphKind, Graphs, Noise, NoiseKind};

use super::{Console, Failure};
use crate::Error;
use crate::names::require_compact;
use crate::study::{GraphError, graphs_named};

pub(super) const GROUP_HELP: &str =
    "The group: u1, o3, so3, u2, su2, z2, z8, s5, any other size, or a product such as so3xz2";

pub(super) fn compact_group(
    text: &str,
) -> Result<GroupName, Box<dyn std::error::Error + Send + Sync>> {
    Ok(require_compact(text.parse()?)?)
}

/// What a model has beyond its group, `n`, `p` and `σ`.
#[derive(Args)]
pub(super) struct Variant {
    /// erdos-renyi, complete, cycle, grid, geometric, small-world, power-law, two-communities, or
    /// a file of edges
    #[arg(long, value_name = "KIND", default_value = "erdos-renyi", display_order = 10)]
    pub(super) graph: PathBuf,

    /// gaussian (added to each matrix, as in the paper) or group (then rounded to the group)
    #[arg(long, value_name = "KIND", default_value_t, display_order = 10)]
    pub(super) noise: NoiseKind,

    /// The probability that a measurement is replaced by a uniform element
    #[arg(long, value_name = "Q", default_value_t = 0.0, display_order = 10)]
    pub(super) outlier_rate: f64,

    /// The seed
    #[arg(long, value_name = "K", default_value_t = 0, display_order = 10)]
    pub(super) seed: u64,
}

impl Variant {
    /// The graphs, with a warning if `n` or `p` was given and plays no part in them.
    pub(super) fn graphs(&self, [n, p]: [bool; 2], console: &Console) -> Result<Graphs, Failure> {
        let graphs = graphs_named(&self.graph).map_err(|error| match error {
            GraphError::Unknown(_) => Failure::usage(error),
            GraphError::Unreadable(_) => Failure::refused(error),
        })?;
        match graphs {
            Graphs::Given(_) if n || p => {
                console.warn("--n and --p are ignored: the file gives the graph")
            }
            Graphs::Kind(kind) if p && !kind.is_random() => {
                console.warn(format_args!("--p is ignored: a {kind} graph is not random"));
            }
            _ => {}
        }
        Ok(graphs)
    }

    /// The graph and the noise of a single model.
    pub(super) fn at(
        &self,
        (n, p, level): (Option<usize>, Option<f64>, f64),
        console: &Console,
    ) -> Result<(Graph, Noise), Failure> {
        let graph = self.graphs([n.is_some(), p.is_some()], console)?.at(n, p).map_err(failure)?;
        Ok((graph, Noise { kind: self.noise, level, outlier_rate: self.outlier_rate }))
    }

    /// The file that the graph comes from, if it does.
    pub(super) fn input(&self) -> Option<&PathBuf> {
        Some(&self.graph).filter(|name| name.to_string_lossy().parse::<GraphKind>().is_err())
    }
}

/// A parameter out of range is wrong usage; anything else is refused input.
pub(super) fn failure(error: Error) -> Failure {
    match error {
        Error::InvalidParameter { .. } => Failure::usage(error),
        _ => Failure::refused(error),
    }
}
