//! `compare`, in steps so that the trials can run elsewhere: open, plan, run and summarise.
//!
//! Records travel between them as JSON, whose numbers read back exactly.

use std::path::PathBuf;
use std::sync::Arc;

use groupsynch::groups::{GroupName, NamedGroup};
use groupsynch::io::{Blocks, Dataset};
use groupsynch::models::{Design, Monitor, Record, Study, Summary, Trial};
use groupsynch::study::StudyFiles;
use groupsynch::study::read_records;
use groupsynch::{AnyGroup, Error, Field, Measurements, Method};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pythonize::pythonize;

use crate::arrays::borrow_blocks;
use crate::errors::{failed, parse, parse_optional, refused, unwritable};
use crate::input;
use crate::models::VariantName;
use crate::runtime::{self, Caller};
use crate::solve::to_assignment;

/// A [`Trial`]'s `n`, `p`, `σ`, number and seed.
type TrialFields = (usize, f64, f64, usize, u64);

fn fields_of(trial: &Trial) -> TrialFields {
    (trial.nodes, trial.edge_probability, trial.noise_level, trial.number, trial.seed)
}

fn trial_of((nodes, edge_probability, noise_level, number, seed): TrialFields) -> Trial {
    Trial { nodes, edge_probability, noise_level, number, seed }
}

/// Each method's name, with the name of a built-in method or a callable.
type Methods<'py> = Vec<(String, Bound<'py, PyAny>)>;

enum Contender {
    BuiltIn(Method),
    Callable(Arc<Py<PyAny>>),
}

/// A study whose group is still a name.
struct Plan {
    group: GroupName,
    design: Design,
    methods: Vec<(String, Contender)>,
}

impl Plan {
    fn new(variant: &VariantName<'_>, methods: Methods<'_>, grid: Design) -> PyResult<Self> {
        let contender = |(name, method): (String, Bound<'_, PyAny>)| match method.extract() {
            Ok(spelling) => {
                let method: Method = parse(spelling)?;
                let name = if name == spelling { method.to_string() } else { name };
                Ok((name, Contender::BuiltIn(method)))
            }
            Err(_) => Ok((name, Contender::Callable(Arc::new(method.clone().unbind())))),
        };
        let design = Design {
            graph: variant.graphs()?,
            noise: parse(&variant.noise)?,
            outlier_rate: variant.outlier_rate,
            seed: variant.seed,
            ..grid
        };
        let methods = methods.into_iter().map(contender).collect::<PyResult<_>>()?;
        Ok(Self { group: parse(&variant.group)?, design, methods })
    }

    fn study<'a, T: Field>(
        &'a self,
        group: AnyGroup<T>,
        caller: &'a Caller,
    ) -> Study<'a, AnyGroup<T>> {
        let study = Study::new(group, self.design.clone());
        self.methods.iter().fold(study, |study, (name, contender)| match contender {
            Contender::BuiltIn(method) => study.method_for_trial(name, |_| method.estimator()),
            Contender::Callable(callable) => {
                study.function(name, move |data: &Measurements<AnyGroup<T>>, trial| {
                    let blocks = call(caller, callable, input::drawn(&self.group, data), trial)?;
                    to_assignment(data.group(), &blocks)
                })
            }
        })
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

/// Calls a method on the calling thread. An `Exception` fails the trial; Ctrl-C ends the study.
fn call(
    caller: &Caller,
    callable: &Arc<Py<PyAny>>,
    dataset: Dataset,
    trial: &Trial,
) -> Result<Blocks, Error> {
    let (callable, trial) = (Arc::clone(callable), fields_of(trial));
    let answer = caller.ask(move |py| {
        match callable.bind(py).call1((input::to_python(py, &dataset)?, trial)) {
            Ok(elements) => borrow_blocks(&elements).map(Ok),
            Err(error) if error.is_instance_of::<PyException>(py) => {
                Ok(Err(Error::Other(error.to_string())))
            }
            Err(error) => Err(error),
        }
    });
    answer.unwrap_or(Err(Error::Cancelled))
}

/// Stops a run once its trials are checked.
struct CheckOnly;

impl Monitor for CheckOnly {
    fn should_stop(&self) -> bool {
        true
    }
}

/// The output and the plot.
type Files = (Option<PathBuf>, Option<PathBuf>);

/// Checks that the files can be written, and gives the records to merge.
#[pyfunction]
pub(crate) fn open_study(
    py: Python<'_>,
    merge: Vec<PathBuf>,
    inputs: Vec<PathBuf>,
    files: Files,
) -> PyResult<String> {
    py.detach(|| {
        StudyFiles { output: files.0, plot: files.1 }.open(&inputs).map_err(unwritable)?;
        let earlier: Result<Vec<_>, _> = merge.iter().map(read_records).collect();
        to_json(&earlier.map_err(refused)?.concat())
    })
}

/// The trials that are left to run, once all of them are known to be valid.
#[pyfunction]
pub(crate) fn plan_study(
    py: Python<'_>,
    variant: VariantName<'_>,
    methods: Methods<'_>,
    grid: (Vec<usize>, Vec<f64>, Vec<f64>, usize),
    shard: Option<&str>,
    earlier: &str,
) -> PyResult<Vec<TrialFields>> {
    let (n, p, sigma, trials) = grid;
    let plan = Plan::new(&variant, methods, Design { trials, ..Design::new(n, p, sigma) })?;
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
    variant: VariantName<'_>,
    methods: Methods<'_>,
    trials: Vec<TrialFields>,
    threads: Option<usize>,
) -> PyResult<String> {
    let plan = Plan::new(&variant, methods, Design::new([], [], []))?;
    let trials: Vec<_> = trials.into_iter().map(trial_of).collect();
    // Side by side, callables would be charged for waiting on each other.
    let in_turn = plan.methods.iter().any(|(_, method)| matches!(method, Contender::Callable(_)));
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
    files: Files,
) -> PyResult<(Bound<'_, PyAny>, Bound<'_, PyAny>, String)> {
    let files = StudyFiles { output: files.0, plot: files.1 };
    let summary = py.detach(|| {
        let records: PyResult<Vec<_>> = batches.iter().map(|batch| from_json(batch)).collect();
        let summary = Summary::new(records?.concat()).map_err(failed)?;
        files.open([]).and_then(|outputs| files.write(&summary, outputs)).map_err(unwritable)?;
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
