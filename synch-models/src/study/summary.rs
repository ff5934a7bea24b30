//! Means and their errors over the trials of a study.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Serialize;
use synch_traits::Error;

use super::Record;

/// The results of a study. It displays as a table, and serialises without its records.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// One per setting and method, in the order of the records.
    pub rows: Vec<Row>,
    /// One per setting and pair of methods.
    pub differences: Vec<Difference>,
    /// What the means alone would hide: failed, unconverged and disconnected trials.
    pub warnings: Vec<String>,
    /// The records that were summarised.
    #[serde(skip)]
    pub records: Vec<Record>,
}

/// One method at one setting.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Row {
    /// `n`.
    #[serde(rename = "n")]
    pub nodes: usize,
    /// `p`.
    #[serde(rename = "p")]
    pub edge_probability: f64,
    /// `σ`.
    #[serde(rename = "sigma")]
    pub noise_level: f64,
    /// The method's name.
    pub method: String,
    /// The trials run, failed ones included.
    pub trials: usize,
    /// The mean loss over every trial that did not fail.
    pub mean_loss: Option<f64>,
    /// The standard error of that mean, given two trials or more.
    pub std_error: Option<f64>,
    /// The setting's [minimax risk](crate::minimax_risk).
    pub minimax_risk: Option<f64>,
    /// The mean loss over the minimax risk.
    pub ratio: Option<f64>,
    /// The mean Cramér–Rao loss, on graphs that the paper's model does not cover.
    pub cramer_rao: Option<f64>,
    /// The mean time per trial.
    pub seconds: f64,
    /// The trials in which the method gave an error or panicked.
    pub failed: usize,
    /// The trials whose graph has several components. They count in the mean.
    pub disconnected: usize,
    /// The trials in which the method gave an estimate that it does not trust. They count in the
    /// mean.
    pub unconverged: usize,
}

/// The loss of one method less that of an earlier one, trial by trial. Pairing cancels the luck
/// of the instances, so this shows differences far smaller than either mean's standard error.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// `n`.
    #[serde(rename = "n")]
    pub nodes: usize,
    /// `p`.
    #[serde(rename = "p")]
    pub edge_probability: f64,
    /// `σ`.
    #[serde(rename = "sigma")]
    pub noise_level: f64,
    /// The later method.
    pub method: String,
    /// The earlier method.
    pub baseline: String,
    /// The trials in which neither failed.
    pub trials: usize,
    /// The mean difference: negative where `method` is better.
    pub mean: Option<f64>,
    /// The standard error of that mean.
    pub std_error: Option<f64>,
}

/// One method's records at one setting, by trial number and seed.
type Trials<'a> = BTreeMap<(usize, u64), &'a Record>;

impl Summary {
    /// Summarises records from any number of runs or shards, in any order. A trial that is given
    /// twice counts once.
    ///
    /// # Errors
    /// If the records differ in group, kind of graph, kind of noise or outlier rate.
    pub fn new(mut records: Vec<Record>) -> Result<Self, Error> {
        check_one_model(records.iter())?;
        let mut seen = HashSet::new();
        records.retain(|record| seen.insert((record.number, record.seed, record.method.clone())));
        let (mut rows, mut differences) = (Vec::new(), Vec::new());
        for methods in by_setting_and_method(&records) {
            for (place, trials) in methods.iter().enumerate() {
                rows.extend(Row::new(trials));
                let earlier = methods[..place].iter();
                differences.extend(earlier.flat_map(|baseline| Difference::new(trials, baseline)));
            }
        }
        Ok(Self { warnings: warnings(&rows, &records), rows, differences, records })
    }

    /// The model in words, such as `u1, erdos-renyi graph, gaussian noise`.
    pub fn model(&self) -> String {
        self.records.first().map(describe_model).unwrap_or_default()
    }
}

fn describe_model(Record { group, graph, noise, outlier_rate, .. }: &Record) -> String {
    let model = format!("{group}, {graph} graph, {noise} noise");
    if *outlier_rate == 0.0 { model } else { format!("{model}, outlier rate {outlier_rate}") }
}

pub(super) fn check_one_model<'a>(records: impl Iterator<Item = &'a Record>) -> Result<(), Error> {
    let mut models = records.map(describe_model);
    let first = models.next().unwrap_or_default();
    models.find(|model| *model != first).map_or(Ok(()), |other| {
        let both = format!("both \"{first}\" and \"{other}\"");
        Err(Error::parameter("the model of the trials", both, "the same in all"))
    })
}

fn by_setting_and_method(records: &[Record]) -> Vec<Vec<Trials<'_>>> {
    let (mut setting_places, mut method_places) = (HashMap::new(), HashMap::new());
    let mut settings: Vec<Vec<Trials<'_>>> = Vec::new();
    for record in records {
        let key = (record.nodes, record.edge_probability.to_bits(), record.noise_level.to_bits());
        let setting = *setting_places.entry(key).or_insert(settings.len());
        settings.resize_with(setting_places.len(), Vec::new);
        let known = method_places.len();
        let method = *method_places.entry(&record.method).or_insert(known);
        settings[setting].resize_with(method_places.len(), Trials::new);
        settings[setting][method].insert((record.number, record.seed), record);
    }
    settings
}

impl Row {
    fn new(trials: &Trials<'_>) -> Option<Self> {
        let first = trials.values().next()?;
        let values = |field: fn(&Record) -> Option<f64>| -> Vec<f64> {
            trials.values().flat_map(|record| field(record)).collect()
        };
        let count =
            |test: fn(&Record) -> bool| trials.values().filter(|record| test(record)).count();
        let losses = values(|record| record.loss);
        let ratio = mean(&losses).zip(first.minimax_risk).map(|(loss, risk)| loss / risk);
        Some(Self {
            nodes: first.nodes,
            edge_probability: first.edge_probability,
            noise_level: first.noise_level,
            method: first.method.clone(),
            trials: trials.len(),
            mean_loss: mean(&losses),
            std_error: std_error(&losses),
            minimax_risk: first.minimax_risk,
            ratio: ratio.filter(|ratio| ratio.is_finite()),
            cramer_rao: mean(&values(|record| record.cramer_rao)),
            seconds: mean(&values(|record| Some(record.seconds)))?,
            failed: count(|record| record.loss.is_none()),
            disconnected: count(|record| record.components > 1),
            unconverged: count(|record| record.loss.is_some() && !record.converged),
        })
    }
}

impl Difference {
    fn new(trials: &Trials<'_>, baseline: &Trials<'_>) -> Option<Self> {
        let first = trials.values().next()?;
        let paired =
            |(trial, record): (_, &&Record)| Some(record.loss? - baseline.get(trial)?.loss?);
        let differences: Vec<f64> = trials.iter().flat_map(paired).collect();
        Some(Self {
            nodes: first.nodes,
            edge_probability: first.edge_probability,
            noise_level: first.noise_level,
            method: first.method.clone(),
            baseline: baseline.values().next()?.method.clone(),
            trials: differences.len(),
            mean: mean(&differences),
            std_error: std_error(&differences),
        })
    }
}

fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

fn std_error(values: &[f64]) -> Option<f64> {
    let (mean, count) = (mean(values)?, values.len() as f64);
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (values.len() > 1).then(|| (squares / (count - 1.0) / count).sqrt())
}

fn warnings(rows: &[Row], records: &[Record]) -> Vec<String> {
    let mut totals: BTreeMap<&str, [usize; 3]> = BTreeMap::new();
    for row in rows {
        let [failed, unconverged, disconnected] = totals.entry(&row.method).or_default();
        *failed += row.failed;
        *unconverged += row.unconverged;
        *disconnected += row.disconnected;
    }
    let mut warnings = Vec::new();
    for (&method, &[failed, unconverged, _]) in &totals {
        let of_method = records.iter().filter(|record| record.method == method);
        if let Some(error) = of_method.flat_map(|record| &record.error).next() {
            warnings.push(format!(
                "{method} failed in {failed} of its trials, which its means leave out; \
                 the first error: {error}"
            ));
        }
        if unconverged > 0 {
            warnings.push(format!(
                "{method} did not converge in {unconverged} of its trials, which its means include"
            ));
        }
    }
    if let Some(count @ 1..) = totals.values().map(|&[.., disconnected]| disconnected).max() {
        warnings.push(format!(
            "the graph is disconnected in {count} of the trials; the means include them, with \
             each component aligned alone"
        ));
    }
    warnings
}
