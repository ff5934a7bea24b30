//! Drawing a study's instances, and running its methods on them.

use std::any::Any;
use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use synch_traits::{CompactGroup, Error, Observer, Run};

use super::{Contender, Monitor, Record, Shard, Study, Summary, Trial, scoring, summary, workers};
use crate::stream::Purpose;
use crate::{Graph, Instance, Model, cramer_rao_loss, minimax_risk};

impl<G: CompactGroup> Study<'_, G> {
    /// Runs every trial.
    pub fn run(&self) -> Result<Summary, Error> {
        Summary::new(self.run_trials(&self.design.trials(Shard::default())?, &())?)
    }

    /// Runs some trials in parallel, and gives their records in order. If the monitor stops the
    /// run, those are the records of the trials that every method had finished.
    ///
    /// # Errors
    /// Before any work, if a trial's model is invalid or two methods or scores share a name.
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

    /// One shard's trials, less those for which `earlier` has every method's scores: what is left to
    /// run after an interruption.
    ///
    /// # Errors
    /// If the design is invalid, or `earlier` comes from another model.
    pub fn remaining(&self, shard: Shard, earlier: &[Record]) -> Result<Vec<Trial>, Error> {
        let mut trials = self.design.trials(shard)?;
        let first = trials.first().map(|trial| self.blank_record(trial));
        summary::check_one_model(first.iter().chain(earlier))?;
        let is_whole = |record: &&Record| {
            record.failed() || self.scores.iter().all(|(name, _)| record.scores.contains_key(name))
        };
        let done: HashSet<_> =
            earlier.iter().filter(is_whole).map(|record| (record.seed, &record.method)).collect();
        trials.retain(|trial| {
            self.methods.iter().any(|method| !done.contains(&(trial.seed, &method.name)))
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
        let mut model = self.model(trial)?;
        if let Some((_, draw)) = &self.graph {
            model.check()?;
            let edges = draw(&mut Purpose::Graph.stream(trial.seed, 0), trial)?;
            model.graph = Graph::from_edges(trial.nodes, edges);
        }
        match &self.noise {
            Some((_, draw)) => {
                model.sample_with_noise(trial.seed, |rng, ratios| draw(rng, ratios, trial))
            }
            None => model.sample(trial.seed),
        }
    }

    /// A graph of the user's own has no edges yet.
    fn model(&self, trial: &Trial) -> Result<Model<G>, Error> {
        let graph = match self.graph {
            Some(_) => Graph::from_edges(trial.nodes, Vec::new()),
            None => self.design.graph.at(Some(trial.nodes), Some(trial.edge_probability))?,
        };
        Ok(Model::new(self.group.clone(), graph, self.design.noise_at(trial.noise_level)))
    }

    fn check_names(&self) -> Result<(), Error> {
        if self.methods.is_empty() {
            return Err(Error::parameter("the number of methods", 0, "at least 1"));
        }
        self.scores.iter().try_for_each(|(name, _)| scoring::check_name(name))?;
        check_distinct("the name of two methods", self.methods.iter().map(|method| &method.name))?;
        check_distinct("the name of two scores", self.scores.iter().map(|(name, _)| name))
    }

    fn records(
        &self,
        trial: &Trial,
        observer: Option<&dyn Observer>,
    ) -> Result<Vec<Record>, Error> {
        let instance = self.instance(trial)?;
        let data = &instance.measurements;
        synch_engine::prepare(data)?;
        let blank = Record { components: data.components().count(), ..self.blank_record(trial) };
        let record = |method: &Contender<'_, G>| {
            let run = Run { start: method.starts_at_truth.then_some(&instance.truth), observer };
            let start = Instant::now();
            let answer = without_panics(|| (method.solve)(data, trial, run));
            let seconds = start.elapsed().as_secs_f64();
            let blank = Record { method: method.name.clone(), seconds, ..blank.clone() };
            match without_panics(|| scoring::scored(&blank, answer?, &instance, &self.scores)) {
                Err(Error::Cancelled) => Err(Error::Cancelled),
                Err(error) => Ok(Record { error: Some(error.to_string()), ..blank }),
                record => record,
            }
        };
        let mut records: Vec<Record> = self.methods.iter().map(record).collect::<Result<_, _>>()?;
        // Both limits are for Gaussian noise.
        if self.noise.is_none() {
            let is_papers = self.graph.is_none() && self.design.graph.is_papers();
            let cramer_rao =
                if is_papers { None } else { cramer_rao_loss(data, trial.noise_level)? };
            let minimax_risk =
                minimax_risk(&self.group, trial.nodes, trial.edge_probability, trial.noise_level);
            let limits = Record { minimax_risk, cramer_rao, ..blank }.limits_that_apply();
            records.iter_mut().for_each(|record| [record.minimax_risk, record.cramer_rao] = limits);
        }
        Ok(records)
    }

    fn blank_record(&self, trial: &Trial) -> Record {
        let Trial { nodes, edge_probability, noise_level, number, seed } = *trial;
        Record {
            group: self.group.name(),
            graph: self.graph.as_ref().map_or(self.design.graph.name(), |(name, _)| name.clone()),
            noise: self
                .noise
                .as_ref()
                .map_or(self.design.noise.to_string(), |(name, _)| name.clone()),
            outlier_rate: self.design.outlier_rate,
            nodes,
            edge_probability,
            noise_level,
            signal_to_noise: self.design.signal_to_noise_of(trial),
            number,
            seed,
            ..Record::default()
        }
    }
}

fn check_distinct<'a>(
    what: &'static str,
    mut names: impl Iterator<Item = &'a String>,
) -> Result<(), Error> {
    let mut seen = HashSet::new();
    names
        .find(|name| !seen.insert(*name))
        .map_or(Ok(()), |name| Err(Error::parameter(what, name, "different for each")))
}

fn without_panics<R>(work: impl FnOnce() -> Result<R, Error>) -> Result<R, Error> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(panic_error(&*panic)))
}

fn panic_error(panic: &(dyn Any + Send)) -> Error {
    let literal = panic.downcast_ref::<&str>().copied();
    let message = literal.or(panic.downcast_ref::<String>().map(String::as_str));
    Error::Other(format!("panicked: {}", message.unwrap_or("no message")))
}
