//! Means and their errors over the trials of a study.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::Serialize;
use synch_traits::Error;

use super::Record;
use super::mean::{Mean, to_keys};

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
    /// `√(np)/σ`, unless `σ` is zero.
    #[serde(rename = "snr")]
    pub signal_to_noise: Option<f64>,
    /// The method's name.
    pub method: String,
    /// The trials run, failed ones included.
    pub trials: usize,
    /// The mean loss over every trial that did not fail, unless some gave soft estimates.
    pub mean_loss: Option<f64>,
    /// The standard error of that mean, given two trials or more.
    pub std_error: Option<f64>,
    /// The setting's [minimax risk](crate::minimax_risk), where that limit applies.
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
    /// The other scores by name, as `mean_NAME` and `std_error_NAME`.
    #[serde(flatten, serialize_with = "to_keys")]
    pub scores: BTreeMap<String, Mean>,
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
    /// The same differences in the other scores, as `mean_NAME` and `std_error_NAME`.
    #[serde(flatten, serialize_with = "to_keys")]
    pub scores: BTreeMap<String, Mean>,
}

/// One method's records at one setting, by trial number and seed.
type Trials<'a> = BTreeMap<(usize, u64), &'a Record>;

impl Summary {
    /// Summarises records from any number of runs or shards, in any order. A trial that is given
    /// twice counts once, by the record with more scores.
    ///
    /// # Errors
    /// If the records differ in group, kind of graph, kind of noise or outlier rate.
    pub fn new(records: Vec<Record>) -> Result<Self, Error> {
        check_one_model(records.iter())?;
        let records = without_repeats(records);
        let names = score_names(&records);
        let (mut rows, mut differences) = (Vec::new(), Vec::new());
        for methods in by_setting_and_method(&records) {
            for (place, trials) in methods.iter().enumerate() {
                rows.extend(Row::new(trials, &names));
                let earlier = methods[..place].iter();
                differences
                    .extend(earlier.flat_map(|baseline| Difference::new(trials, baseline, &names)));
            }
        }
        Ok(Self { warnings: warnings(&rows, &records), rows, differences, records })
    }

    /// The names of the scores other than the loss, in alphabetical order.
    pub fn score_names(&self) -> Vec<&str> {
        score_names(&self.records)
    }

    /// Whether the study went over values of `√(np)/σ`.
    pub fn is_over_signal_to_noise(&self) -> bool {
        self.records.iter().any(|record| record.signal_to_noise.is_some())
    }

    /// The model in words, such as `u1, erdos-renyi graph, gaussian noise`.
    pub fn model(&self) -> String {
        self.records.first().map(describe_model).unwrap_or_default()
    }
}

fn without_repeats(records: Vec<Record>) -> Vec<Record> {
    let mut places = HashMap::new();
    let mut kept: Vec<Record> = Vec::new();
    for record in records {
        let key = (record.number, record.seed, record.method.clone());
        let place = *places.entry(key).or_insert(kept.len());
        match kept.get_mut(place) {
            Some(earlier) if earlier.scores.len() < record.scores.len() => *earlier = record,
            Some(_) => {}
            None => kept.push(record),
        }
    }
    kept
}

fn score_names(records: &[Record]) -> Vec<&str> {
    let names = records.iter().flat_map(|record| record.scores.keys()).map(String::as_str);
    names.collect::<BTreeSet<_>>().into_iter().collect()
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
    fn new(trials: &Trials<'_>, names: &[&str]) -> Option<Self> {
        let first = trials.values().next()?;
        let count =
            |test: fn(&Record) -> bool| trials.values().filter(|record| test(record)).count();
        let scored = || trials.values().filter(|record| !record.failed());
        let score =
            |name: &str| Mean::of_all(scored().map(|record| record.scores.get(name).copied()));
        let loss = Mean::of_all(scored().map(|record| record.loss));
        let limit = |k: usize| trials.values().map(move |record| record.limits_that_apply()[k]);
        let minimax_risk = limit(0).next().flatten();
        let ratio = loss.value.zip(minimax_risk).map(|(loss, risk)| loss / risk);
        let signal_to_noise =
            (first.nodes as f64 * first.edge_probability).sqrt() / first.noise_level;
        Some(Self {
            nodes: first.nodes,
            edge_probability: first.edge_probability,
            noise_level: first.noise_level,
            signal_to_noise: first
                .signal_to_noise
                .or(signal_to_noise.is_finite().then_some(signal_to_noise)),
            method: first.method.clone(),
            trials: trials.len(),
            mean_loss: loss.value,
            std_error: loss.std_error,
            minimax_risk,
            ratio: ratio.filter(|ratio| ratio.is_finite()),
            cramer_rao: Mean::of_all(limit(1)).value,
            seconds: Mean::of_all(trials.values().map(|record| Some(record.seconds))).value?,
            failed: count(Record::failed),
            disconnected: count(|record| record.components > 1),
            unconverged: count(|record| !record.failed() && !record.converged),
            scores: names.iter().map(|&name| (name.to_owned(), score(name))).collect(),
        })
    }
}

impl Difference {
    fn new(trials: &Trials<'_>, baseline: &Trials<'_>, names: &[&str]) -> Option<Self> {
        let first = trials.values().next()?;
        let pairs =
            trials.iter().filter_map(|(trial, &record)| Some([record, *baseline.get(trial)?]));
        let pairs: Vec<_> =
            pairs.filter(|pair| !pair.iter().any(|record| record.failed())).collect();
        let paired = |score: &dyn Fn(&Record) -> Option<f64>| {
            Mean::of_all(pairs.iter().map(|[later, earlier]| Some(score(later)? - score(earlier)?)))
        };
        let loss = paired(&|record| record.loss);
        let score = |name: &str| paired(&|record| record.scores.get(name).copied());
        Some(Self {
            nodes: first.nodes,
            edge_probability: first.edge_probability,
            noise_level: first.noise_level,
            method: first.method.clone(),
            baseline: baseline.values().next()?.method.clone(),
            trials: pairs.len(),
            mean: loss.value,
            std_error: loss.std_error,
            scores: names.iter().map(|&name| (name.to_owned(), score(name))).collect(),
        })
    }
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
