//! What one method did on one trial.

use serde::{Deserialize, Serialize};

use super::Trial;

/// One method on one trial: a row of the table of trials, whose columns are its serde names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    /// The group's name.
    pub group: String,
    /// The kind of graph, or `given`.
    pub graph: String,
    /// The kind of noise.
    pub noise: String,
    /// The probability that a measurement is an outlier.
    pub outlier_rate: f64,
    /// `n`.
    #[serde(rename = "n")]
    pub nodes: usize,
    /// `p`.
    #[serde(rename = "p")]
    pub edge_probability: f64,
    /// `σ`.
    #[serde(rename = "sigma")]
    pub noise_level: f64,
    /// The trial's number within its setting.
    #[serde(rename = "trial")]
    pub number: usize,
    /// The seed of the trial's instance.
    pub seed: u64,
    /// The method's name.
    pub method: String,
    /// The loss against the truth, each component aligned alone. `None` if the method failed.
    pub loss: Option<f64>,
    /// The estimate's cost. `None` if the method failed.
    pub cost: Option<f64>,
    /// The method's time, without that of drawing the instance and building its matrix.
    pub seconds: f64,
    /// Whether the method converged and trusts its result.
    pub converged: bool,
    /// Whether the result is proved optimal; `None` if that was not checked.
    pub certified: Option<bool>,
    /// The connected components of the trial's graph.
    pub components: usize,
    /// The setting's [minimax risk](crate::minimax_risk).
    pub minimax_risk: Option<f64>,
    /// The Cramér–Rao loss on the trial's graph, for graphs that the paper's model does not cover.
    pub cramer_rao: Option<f64>,
    /// Why the method failed.
    pub error: Option<String>,
}

impl Record {
    /// The trial, to [replay](crate::Study::run_trial) it or
    /// [draw its instance](crate::Study::instance).
    pub fn trial(&self) -> Trial {
        let Self { nodes, edge_probability, noise_level, number, seed, .. } = *self;
        Trial { nodes, edge_probability, noise_level, number, seed }
    }
}
