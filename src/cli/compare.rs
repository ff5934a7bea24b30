//! `groupsynch compare`.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Mutex;

use clap::Args;
use indicatif::ProgressBar;
use synch_groups::{GroupName, NamedGroup};
use synch_io::Outputs;
use synch_models::{Design, Monitor, Record, Shard, Study, Summary, Trial};

use super::interrupt::{lock, saving_on_interrupt};
use super::model::{GROUP_HELP, Variant, compact_group, failure};
use super::{Console, Ending, Failure};
use crate::study::{BuiltInScore, DEFAULT_METHODS, StudyFiles, StudyMethod, read_records};
use crate::{CompactGroup, Stopping};

const EXAMPLES: &str = "\
Examples:
  groupsynch compare --group u1 --n 500 --p 0.2 --sigma 0.5,1,2,4 --plot loss.svg
  groupsynch compare --group u1 --n 500 --p 1 --snr 0.5,1,1.5,2 --scores overlap --plot overlap.svg
  groupsynch compare --group o3 --n 500 --p 0.2 --sigma 1,2 --shard 3/10 --output part3.csv
  groupsynch compare --merge part*.csv --plot loss.svg

To replay a trial, give its row's group, n, p, sigma and seed to `simulate`.";

/// Compare methods on the same random instances, over a grid of n, p and sigma
#[derive(Args)]
#[command(after_help = EXAMPLES, allow_negative_numbers = true)]
pub(super) struct CompareArguments {
    #[arg(long, value_name = "G", help = GROUP_HELP, value_parser = compact_group, required_unless_present = "merge")]
    #[arg(requires = "levels")]
    group: Option<GroupName>,

    /// The numbers of nodes, separated by commas
    #[arg(long, value_name = "LIST", value_delimiter = ',', num_args = 1.., requires = "group")]
    n: Vec<usize>,

    /// The shares of pairs that are measured, on a random graph
    #[arg(long, value_name = "LIST", value_delimiter = ',', num_args = 1.., requires = "group")]
    p: Vec<f64>,

    /// The noise levels
    #[arg(long, value_name = "LIST", value_delimiter = ',', num_args = 1.., requires = "group")]
    #[arg(group = "levels")]
    sigma: Vec<f64>,

    /// Values of √(np)/σ, in place of --sigma
    #[arg(long, value_name = "LIST", value_delimiter = ',', num_args = 1.., requires = "group")]
    #[arg(group = "levels")]
    snr: Vec<f64>,

    /// Among spectral, spectral-plain, gpm, mle, sdp and auto, each also as NAME@truth; the table pairs each with the first
    #[arg(long, value_name = "LIST", value_delimiter = ',', num_args = 1.., requires = "group")]
    #[arg(default_values_t = DEFAULT_METHODS.map(StudyMethod::from))]
    methods: Vec<StudyMethod>,

    /// Among loss and overlap: what to plot, and to find beside the loss
    #[arg(long, value_name = "LIST", value_delimiter = ',', num_args = 1..)]
    scores: Vec<BuiltInScore>,

    /// Start every method at the truth
    #[arg(long, value_parser = ["truth"], requires = "group", display_order = 15)]
    start: Option<String>,

    #[command(flatten)]
    stopping: Stopping,

    /// The instances per setting
    #[arg(long, value_name = "T", default_value_t = Design::DEFAULT_TRIALS, requires = "group")]
    trials: usize,

    #[command(flatten)]
    variant: Variant,

    /// Run only part I of N, counting from 0 or from 1
    #[arg(long, value_name = "I/N", requires = "group", display_order = 20)]
    shard: Option<Shard>,

    /// Include the trials in these files, from shards or an interrupted run, and do not rerun them
    #[arg(long, value_name = "TRIALS.csv", num_args = 1.., display_order = 20)]
    merge: Vec<PathBuf>,

    #[command(flatten)]
    files: StudyFiles,
}

pub(super) fn run(arguments: &CompareArguments, console: &Console) -> Result<Ending, Failure> {
    let CompareArguments { files, merge, variant, .. } = arguments;
    let outputs = files.open(merge.iter().chain(variant.input()))?;
    let earlier = merge.iter().map(read_records).collect::<Result<Vec<_>, _>>()?.concat();
    let results = Results { arguments, console, earlier, outputs: Mutex::new(Some(outputs)) };
    let records = match arguments.group.as_ref().map(GroupName::build) {
        Some(NamedGroup::Real(group)) => run_study(group, &results)?,
        Some(NamedGroup::Complex(group)) => run_study(group, &results)?,
        None => Vec::new(),
    };
    results.deliver(records)
}

fn run_study<G: CompactGroup>(group: G, results: &Results<'_>) -> Result<Vec<Record>, Failure> {
    let Results { arguments, console, ref earlier, .. } = *results;
    let CompareArguments { n, p, sigma, variant, .. } = arguments;
    let design = Design {
        graph: variant.graphs([!n.is_empty(), !p.is_empty()], console)?,
        signal_to_noise: arguments.snr.clone(),
        noise: variant.noise,
        outlier_rate: variant.outlier_rate,
        trials: arguments.trials,
        seed: variant.seed,
        ..Design::new(&n[..], &p[..], &sigma[..])
    };
    let mut study =
        arguments.scores.iter().fold(Study::new(group, design), |study, score| score.add_to(study));
    for &method in &arguments.methods {
        let starts_at_truth = method.starts_at_truth || arguments.start.is_some();
        study = StudyMethod { starts_at_truth, ..method }.add_to(study, None, arguments.stopping);
    }
    let trials = study.remaining(arguments.shard.unwrap_or_default(), earlier).map_err(failure)?;
    let bar = console.progress(Some(trials.len() as u64));
    let progress = Progress { bar, finished: Mutex::default() };
    let save = || results.deliver_interrupted(&progress, &trials);
    saving_on_interrupt(save, || study.run_trials(&trials, &progress)).map_err(failure)
}

struct Progress {
    bar: ProgressBar,
    finished: Mutex<Vec<Record>>,
}

impl Monitor for Progress {
    fn finished(&self, records: &[Record]) {
        lock(&self.finished).extend_from_slice(records);
        self.bar.inc(1);
    }

    fn watches_steps(&self) -> bool {
        false
    }
}

/// Where results go: once, from the end of the run or from an interrupt.
struct Results<'a> {
    arguments: &'a CompareArguments,
    console: &'a Console,
    earlier: Vec<Record>,
    outputs: Mutex<Option<Outputs>>,
}

impl Results<'_> {
    fn deliver(&self, records: Vec<Record>) -> Result<Ending, Failure> {
        let summary = Summary::new([self.earlier.clone(), records].concat())?;
        if let Some(outputs) = lock(&self.outputs).take() {
            let scores: Vec<_> = self.arguments.scores.iter().map(|score| score.name()).collect();
            let (scores, absent): (Vec<_>, Vec<_>) = scores
                .iter()
                .partition(|name| **name == "loss" || summary.score_names().contains(name));
            absent
                .iter()
                .for_each(|name| self.console.warn(format!("the trials have no score {name}")));
            self.arguments.files.write(&summary, &scores, outputs)?;
        }
        summary.warnings.iter().for_each(|warning| self.console.warn(warning));
        self.console.report(&summary, &serde_json::to_value(&summary)?)?;
        let any_failed = summary.rows.iter().any(|row| row.failed > 0);
        Ok(if any_failed { Ending::Untrusted } else { Ending::Done })
    }

    fn deliver_interrupted(&self, progress: &Progress, trials: &[Trial]) {
        progress.bar.finish_and_clear();
        let mut records = lock(&progress.finished).clone();
        let places: HashMap<u64, usize> = trials.iter().map(|trial| trial.seed).zip(0..).collect();
        records.sort_by_key(|record| places.get(&record.seed));
        let (done, all) = (records.len() / self.arguments.methods.len(), trials.len());
        self.console.warn(format_args!("interrupted after {done} of {all} trials"));
        if done > 0
            && let Err(failure) = self.deliver(records)
        {
            failure.report();
        }
    }
}
