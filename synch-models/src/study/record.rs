//! What one method did on one trial.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Trial;

/// Below this many nodes, fixing the free element lowers a loss by over 5%, which the minimax risk ignores.
const LEAST_NODES: usize = 20;
/// The share of the noise at the threshold of recovery, in variance, up to which the Cramér–Rao loss is
/// within a few percent of a bound. Past it, distances on the group fall short of the angles.
const SMALL_ERRORS: f64 = 0.2;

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
    /// `√(np)/σ`, if that is what the study went over.
    #[serde(rename = "snr", default, skip_serializing_if = "Option::is_none")]
    pub signal_to_noise: Option<f64>,
    /// The trial's number within its setting.
    #[serde(rename = "trial")]
    pub number: usize,
    /// The seed of the trial's instance.
    pub seed: u64,
    /// The method's name.
    pub method: String,
    /// The loss against the truth, each component aligned alone. `None` if the method failed, or
    /// gave a soft estimate.
    pub loss: Option<f64>,
    /// The estimate's cost, if it has a loss.
    pub cost: Option<f64>,
    /// The method's time, without that of drawing the instance and building its matrix.
    pub seconds: f64,
    /// Whether the method converged and trusts its result.
    pub converged: bool,
    /// Whether the result is proved optimal; `None` if that was not checked.
    pub certified: Option<bool>,
    /// The connected components of the trial's graph.
    pub components: usize,
    /// The setting's [minimax risk](crate::minimax_risk), where that limit applies.
    pub minimax_risk: Option<f64>,
    /// The Cramér–Rao loss on the trial's graph, for graphs that the paper's model does not cover,
    /// where errors are small enough for it.
    pub cramer_rao: Option<f64>,
    /// Why the method failed.
    pub error: Option<String>,
    /// The other scores by name, each in a column `score_NAME`.
    #[serde(flatten, serialize_with = "to_columns", deserialize_with = "from_columns")]
    pub scores: BTreeMap<String, f64>,
}

impl Record {
    /// What a score's name follows in the name of its column.
    pub const SCORE_PREFIX: &str = "score_";

    /// Whether the method gave nothing that could be scored.
    pub fn failed(&self) -> bool {
        self.loss.is_none() && self.scores.is_empty()
    }

    /// The minimax risk and the Cramér–Rao loss, each only where it is a limit on the loss. Both grow
    /// without end in `σ`, and a loss does not.
    pub(super) fn limits_that_apply(&self) -> [Option<f64>; 2] {
        let Some(risk) = self.minimax_risk else { return [None, self.cramer_rao] };
        let degree = self.nodes as f64 * self.edge_probability;
        // The risk is c·σ²/(np), and recovery ends near σ²/(np) = 1/√(2c), which is 1/d.
        let constant = risk * degree / self.noise_level.powi(2);
        let is_within = |loss: f64, share: f64| {
            loss == 0.0 || loss <= (1.0 + 1e-12) * share * (constant / 2.0).sqrt()
        };
        if let Some(loss) = self.cramer_rao {
            return [None, is_within(loss, SMALL_ERRORS).then_some(loss)];
        }
        let is_connected = self.nodes >= LEAST_NODES && degree >= (self.nodes as f64).ln();
        [(is_connected && is_within(risk, 1.0)).then_some(risk), None]
    }

    /// The trial, to [replay](crate::Study::run_trial) it or
    /// [draw its instance](crate::Study::instance).
    pub fn trial(&self) -> Trial {
        let Self { nodes, edge_probability, noise_level, number, seed, .. } = *self;
        Trial { nodes, edge_probability, noise_level, number, seed }
    }
}

fn to_columns<S: Serializer>(scores: &BTreeMap<String, f64>, out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(
        scores.iter().map(|(name, score)| (format!("{}{name}", Record::SCORE_PREFIX), score)),
    )
}

fn from_columns<'de, D: Deserializer<'de>>(source: D) -> Result<BTreeMap<String, f64>, D::Error> {
    let named = |(column, score): (String, f64)| {
        Some((column.strip_prefix(Record::SCORE_PREFIX)?.to_owned(), score))
    };
    Ok(BTreeMap::deserialize(source)?.into_iter().filter_map(named).collect())
}
