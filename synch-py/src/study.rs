//! `compare`, in steps so that the trials can run elsewhere: open, plan, run and summarise.
//!
//! Records travel between them as JSON, whose numbers read back exactly.

use std::path::PathBuf;

use groupsynch::groups::{GroupName, NamedGroup};
use groupsynch::models::{Design, Monitor, Record, Study, Summary, Trial};
use groupsynch::study::{BuiltInScore, StudyFiles, StudyMethod, read_records};
use groupsynch::{AnyGroup, Assignment, Error, Field, Stopping};
use pyo3::prelude::*;
use pythonize::pythonize;

use crate::callables::{Callable, TrialFields, fields_of};
use crate::errors::{compact_group, failed, parse, parse_optional, refused, unwritable};
use crate::input;
use crate::look::LookNames;
use crate::models::VariantName;
use crate::runtime::{self, Caller};

fn trial_of((nodes, edge_probability, noise_level, number, seed): TrialFields) -> Trial {
    Trial { nodes, edge_probability, noise_level, number, seed }
}

/// Each one's name, with the name of a built-in one or a callable.
type Named<'py> = Vec<(String, Bound<'py, PyAny>)>;

/// Python's `Setup`: all that a study has but its grid.
#[derive(FromPyObject)]
pub(crate) struct Setup<'py> {
    variant: VariantName<'py>,
    own_graph: Option<(String, Bound<'py, PyAny>)>,
    methods: Named<'py>,
    scores: Named<'py>,
    snr: Vec<f64>,
    starts_at_truth: bool,
    stopping: (Option<f64>, Option<usize>),
}

enum Choice<T> {
    /// With whether it was given a name of its own.
    BuiltIn(T, bool),
    Own(Callable),
}

fn choices<T: std::str::FromStr<Err = Error>>(
    named: &Named<'_>,
) -> PyResult<Vec<(String, Choice<T>)>> {
    let choice = |(name, given): &(String, Bound<'_, PyAny>)| match given.extract::<&str>() {
        Ok(spelling) => Ok((name.clone(), Choice::BuiltIn(parse(spelling)?, name != spelling))),
        Err(_) => Ok((name.clone(), Choice::Own(Callable::new(given)))),
    };
    named.iter().map(choice).collect()
}

/// A study whose group is still a name.
struct Plan {
    group: GroupName,
    design: Design,
    methods: Vec<(String, Choice<StudyMethod>)>,
    scores: Vec<(String, Choice<BuiltInScore>)>,
    noise: Option<(String, Callable)>,
    graph: Option<(String, Callable)>,
    starts_at_truth: bool,
    stopping: Stopping,
}

impl Plan {
    fn new(setup: Setup<'_>, grid: Design) -> PyResult<Self> {
        let Setup { variant, stopping: (tolerance, max_iterations), .. } = setup;
        tolerance.map(Error::check_tolerance).transpose().map_err(failed)?;
        Ok(Self {
            group: compact_group(&variant.group)?,
            design: Design {
                signal_to_noise: setup.snr,
                graph: variant.graphs()?,
                noise: parse(&variant.noise)?,
                outlier_rate: variant.outlier_rate,
                seed: variant.seed,
                ..grid
            },
            methods: choices(&setup.methods)?,
            scores: choices(&setup.scores)?,
            noise: variant.own_noise(),
            graph: setup.own_graph.map(|(name, function)| (name, Callable::new(&function))),
            starts_at_truth: setup.starts_at_truth,
            stopping: Stopping { tolerance, max_iterations },
        })
    }

    fn study<'a, T: Field>(
        &'a self,
        group: AnyGroup<T>,
        caller: &'a Caller,
    ) -> Study<'a, AnyGroup<T>> {
        let mut study = Study::new(group, self.design.clone());
        for (name, method) in &self.methods {
            study = match method {
                Choice::BuiltIn(method, is_renamed) => {
                    method.add_to(study, is_renamed.then_some(name), self.stopping)
                }
                Choice::Own(function) => study.soft_function(name, |data, trial, run| {
                    let start = run.start.map(Assignment::blocks);
                    function.method(caller, input::drawn(&self.group, data), trial, start)
                }),
            };
            if self.starts_at_truth {
                study = study.starting_at_truth();
            }
        }
        for (name, score) in &self.scores {
            study = match score {
                Choice::BuiltIn(score, _) => score.add_to(study),
                Choice::Own(function) => study.soft_score(name, |blocks, truth| {
                    function.score(caller, [blocks, truth.blocks()])
                }),
            };
        }
        if let Some((name, function)) = &self.noise {
            study = study.noise(name, |_, ratios, trial| {
                function.noise(caller, ratios, trial.noise_level, trial.seed)
            });
        }
        match &self.graph {
            Some((name, function)) => study.graph(name, |_, trial| function.graph(caller, trial)),
            None => study,
        }
    }

    fn run(
        &self,
        trials: &[Trial],
        caller: &Caller,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Record>, Error> {
        match self.group.build() {
            NamedGroup::Real(group) => self.study(group, caller).run_trials(trials, monitor),
            NamedGroup::Complex(group) => self.study(group, caller).run_trials(trials, monitor),
        }
    }
}

/// Stops a run once its trials are checked.
struct CheckOnly;

impl Monitor for CheckOnly {
    fn should_stop(&self) -> bool {
        true
    }
}

/// The output, the plot and its look.
#[derive(FromPyObject)]
pub(crate) struct Files(Option<PathBuf>, Option<PathBuf>, LookNames);

impl Files {
    fn parse(self) -> PyResult<StudyFiles> {
        Ok(StudyFiles { output: self.0, plot: self.1, look: self.2.parse()? })
    }
}

/// Checks that the files can be written, and gives the records to merge.
#[pyfunction]
pub(crate) fn open_study(
    py: Python<'_>,
    merge: Vec<PathBuf>,
    inputs: Vec<PathBuf>,
    files: Files,
) -> PyResult<String> {
    py.detach(|| {
        files.parse()?.open(&inputs).map_err(unwritable)?;
        let earlier: Result<Vec<_>, _> = merge.iter().map(read_records).collect();
        to_json(&earlier.map_err(refused)?.concat())
    })
}

/// The trials that are left to run, once all of them are known to be valid.
#[pyfunction]
pub(crate) fn plan_study(
    py: Python<'_>,
    setup: Setup<'_>,
    grid: (Vec<usize>, Vec<f64>, Vec<f64>, usize),
    shard: Option<&str>,
    earlier: &str,
) -> PyResult<Vec<TrialFields>> {
    let (n, p, sigma, trials) = grid;
    let plan = Plan::new(setup, Design { trials, ..Design::new(n, p, sigma) })?;
    let (shard, earlier) = (parse_optional(shard)?.unwrap_or_default(), from_json(earlier)?);
    runtime::run_apart(py, Some(1), move |caller| {
        let trials = match plan.group.build() {
            NamedGroup::Real(group) => plan.study(group, caller).remaining(shard, &earlier),
            NamedGroup::Complex(group) => plan.study(group, caller).remaining(shard, &earlier),
        };
        let trials = trials.map_err(failed)?;
        plan.run(&trials, caller, &CheckOnly).map_err(failed)?;
        Ok(trials.iter().map(fields_of).collect())
    })
}

#[pyfunction]
pub(crate) fn run_trials(
    py: Python<'_>,
    setup: Setup<'_>,
    trials: Vec<TrialFields>,
    threads: Option<usize>,
) -> PyResult<String> {
    let plan = Plan::new(setup, Design::new([], [], []))?;
    let trials: Vec<_> = trials.into_iter().map(trial_of).collect();
    // Side by side, callables would be charged for waiting on each other.
    let in_turn = plan.methods.iter().any(|(_, method)| matches!(method, Choice::Own(_)));
    runtime::run_apart(py, threads, move |caller| {
        let batches = trials.chunks(if in_turn { 1 } else { usize::MAX });
        let records: Result<Vec<_>, _> = batches
            .take_while(|_| !caller.should_stop())
            .map(|batch| plan.run(batch, caller, caller))
            .collect();
        to_json(&records.map_err(failed)?.concat())
    })
}

/// Writes the files, and gives the summary, its records and its table.
#[pyfunction]
pub(crate) fn summarise(
    py: Python<'_>,
    batches: Vec<String>,
    scores: Vec<String>,
    files: Files,
) -> PyResult<(Bound<'_, PyAny>, Bound<'_, PyAny>, String)> {
    let files = files.parse()?;
    let scores: Vec<&str> = scores.iter().map(String::as_str).collect();
    let summary = py.detach(|| {
        let records: PyResult<Vec<_>> = batches.iter().map(|batch| from_json(batch)).collect();
        let summary = Summary::new(records?.concat()).map_err(failed)?;
        files
            .open([])
            .and_then(|outputs| files.write(&summary, &scores, outputs))
            .map_err(unwritable)?;
        PyResult::Ok(summary)
    })?;
    Ok((pythonize(py, &summary)?, pythonize(py, &summary.records)?, summary.to_string()))
}

fn to_json(records: &[Record]) -> PyResult<String> {
    serde_json::to_string(records).map_err(refused)
}

fn from_json(records: &str) -> PyResult<Vec<Record>> {
    serde_json::from_str(records).map_err(refused)
}
