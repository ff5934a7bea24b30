//! The comparison harness: many estimators on the same instances.

mod design;
mod record;
mod summary;
mod table;
mod workers;

use std::any::Any;
use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use synch_traits::{
    Assignment, CompactGroup, Error, Estimate, Estimator, Measurements, Observer, Run,
};

use crate::{Instance, Model, cramer_rao_loss, minimax_risk};
pub use design::{Design, Graphs, Shard, Trial};
pub use record::Record;
pub use summary::{Difference, Row, Summary};
pub use workers::Monitor;

type Solve<'a, G> =
    dyn Fn(&Measurements<G>, &Trial, Run<'_, G>) -> Result<Estimate<G>, Error> + Send + Sync + 'a;

/// Methods to compare on the instances of a [`Design`].
///
/// Trials run in parallel, and every method sees the same instances. All results but the times
/// are the same on any number of threads and however the trials are split up. A method that
/// returns an error or panics has failed that trial, which is counted and stops nothing.
pub struct Study<'a, G: CompactGroup> {
    group: G,
    design: Design,
    methods: Vec<(String, Box<Solve<'a, G>>)>,
}

impl<'a, G: CompactGroup> Study<'a, G> {
    /// A study with no methods yet.
    pub fn new(group: G, design: Design) -> Self {
        Self { group, design, methods: Vec::new() }
    }

    /// Adds an estimator under its own name. The table compares later methods with the first.
    pub fn method(self, estimator: impl Estimator<G> + 'a) -> Self {
        let name = estimator.name().to_owned();
        self.add(name, Box::new(move |data, _, run| estimator.estimate_with(data, run)))
    }

    /// Adds an estimator that is built anew for each trial, from its setting or its seed.
    pub fn method_for_trial<E: Estimator<G>>(
        self,
        name: impl Into<String>,
        build: impl Fn(&Trial) -> E + Send + Sync + 'a,
    ) -> Self {
        self.add(
            name.into(),
            Box::new(move |data, trial, run| build(trial).estimate_with(data, run)),
        )
    }

    /// Adds a plain function from measurements to an assignment.
    pub fn function(
        self,
        name: impl Into<String>,
        solve: impl Fn(&Measurements<G>, &Trial) -> Result<Assignment<G>, Error> + Send + Sync + 'a,
    ) -> Self {
        self.add(
            name.into(),
            Box::new(move |data, trial, _| Estimate::new(solve(data, trial)?, data)),
        )
    }

    fn add(mut self, name: String, solve: Box<Solve<'a, G>>) -> Self {
        self.methods.push((name, solve));
        self
    }

    /// Runs every trial.
    pub fn run(&self) -> Result<Summary, Error> {
        Summary::new(self.run_trials(&self.design.trials(Shard::default())?, &())?)
    }

    /// Runs some trials in parallel, and gives their records in order. If the monitor stops the
    /// run, those are the records of the trials that every method had finished.
    ///
    /// # Errors
    /// Before any work, if a trial's instance cannot be drawn or two methods share a name.
    pub fn run_trials(
        &self,
        trials: &[Trial],
        monitor: &dyn Monitor,
    ) -> Result<Vec<Record>, Error> {
        self.check_names()?;
        let setting = |trial: &Trial| (trial.nodes, trial.edge_probability, trial.noise_level);
        for same in trials.chunk_by(|a, b| setting(a) == setting(b)) {
            self.model(&same[0])?.check()?;
        }
        workers::run(trials, monitor, &|trial, observer| self.records(trial, observer))
    }

    /// One shard's trials, less those for which `earlier` has a record of every method: what is
    /// left to run after an interruption.
    ///
    /// # Errors
    /// If the design is invalid, or `earlier` comes from another model.
    pub fn remaining(&self, shard: Shard, earlier: &[Record]) -> Result<Vec<Trial>, Error> {
        let mut trials = self.design.trials(shard)?;
        let first = trials.first().map(|trial| self.blank_record(trial));
        summary::check_one_model(first.iter().chain(earlier))?;
        let done: HashSet<_> = earlier.iter().map(|record| (record.seed, &record.method)).collect();
        trials.retain(|trial| {
            self.methods.iter().any(|(name, _)| !done.contains(&(trial.seed, name)))
        });
        Ok(trials)
    }

    /// Runs one trial on the calling thread: a record per method.
    pub fn run_trial(&self, trial: &Trial) -> Result<Vec<Record>, Error> {
        self.check_names()?;
        self.records(trial, None)
    }

    /// Draws a trial's instance.
    pub fn instance(&self, trial: &Trial) -> Result<Instance<G>, Error> {
        self.model(trial)?.sample(trial.seed)
    }

    fn model(&self, trial: &Trial) -> Result<Model<G>, Error> {
        let graph = self.design.graph.at(Some(trial.nodes), Some(trial.edge_probability))?;
        Ok(Model::new(self.group.clone(), graph, self.design.noise_at(trial.noise_level)))
    }

    fn check_names(&self) -> Result<(), Error> {
        if self.methods.is_empty() {
            return Err(Error::parameter("the number of methods", 0, "at least 1"));
        }
        for (place, (name, _)) in self.methods.iter().enumerate() {
            if self.methods[..place].iter().any(|(earlier, _)| earlier == name) {
                return Err(Error::parameter(
                    "the name of two methods",
                    name,
                    "different for each",
                ));
            }
        }
        Ok(())
    }

    fn records(
        &self,
        trial: &Trial,
        observer: Option<&dyn Observer>,
    ) -> Result<Vec<Record>, Error> {
        let Instance { measurements: data, truth, .. } = self.instance(trial)?;
        synch_engine::prepare(&data)?;
        let blank = Record { components: data.components().count(), ..self.blank_record(trial) };
        let record = |(name, solve): &(String, Box<Solve<'a, G>>)| {
            let start = Instant::now();
            let run = AssertUnwindSafe(|| solve(&data, trial, Run { start: None, observer }));
            let estimate = catch_unwind(run).unwrap_or_else(|panic| Err(panic_error(&*panic)));
            let seconds = start.elapsed().as_secs_f64();
            let record = Record { method: name.clone(), seconds, ..blank.clone() };
            match estimate.and_then(|estimate| Ok((estimate.assignment.loss(&truth)?, estimate))) {
                Ok((loss, estimate)) => Ok(Record {
                    loss: Some(loss),
                    cost: Some(estimate.cost),
                    converged: estimate.converged(),
                    certified: estimate.certified(),
                    ..record
                }),
                Err(Error::Cancelled) => Err(Error::Cancelled),
                Err(error) => Ok(Record { error: Some(error.to_string()), ..record }),
            }
        };
        let mut records: Vec<Record> = self.methods.iter().map(record).collect::<Result<_, _>>()?;
        if !self.design.graph.is_papers() {
            let cramer_rao = cramer_rao_loss(&data, trial.noise_level)?;
            records.iter_mut().for_each(|record| record.cramer_rao = cramer_rao);
        }
        Ok(records)
    }

    fn blank_record(&self, trial: &Trial) -> Record {
        let Trial { nodes, edge_probability, noise_level, number, seed } = *trial;
        Record {
            group: self.group.name(),
            graph: self.design.graph.name(),
            noise: self.design.noise.to_string(),
            outlier_rate: self.design.outlier_rate,
            nodes,
            edge_probability,
            noise_level,
            number,
            seed,
            method: String::new(),
            loss: None,
            cost: None,
            seconds: 0.0,
            converged: false,
            certified: None,
            components: 0,
            minimax_risk: minimax_risk(&self.group, nodes, edge_probability, noise_level),
            cramer_rao: None,
            error: None,
        }
    }
}

fn panic_error(panic: &(dyn Any + Send)) -> Error {
    let literal = panic.downcast_ref::<&str>().copied();
    let message = literal.or(panic.downcast_ref::<String>().map(String::as_str));
    Error::Other(format!("panicked: {}", message.unwrap_or("no message")))
}
