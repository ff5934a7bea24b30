//! The comparison harness: many estimators on the same instances.

mod design;
mod mean;
mod record;
mod running;
mod scoring;
mod summary;
mod table;
mod workers;

use rand::Rng;
use synch_traits::{Assignment, CompactGroup, Error, Estimate, Estimator, Measurements, Run};

use crate::GraphKind;
pub use design::{Design, Graphs, Shard, Trial};
pub use mean::Mean;
pub use record::Record;
use scoring::{Answer, Score};
pub use summary::{Difference, Row, Summary};
pub use workers::Monitor;

type Solve<'a, G> =
    dyn Fn(&Measurements<G>, &Trial, Run<'_, G>) -> Result<Answer<G>, Error> + Send + Sync + 'a;
type DrawNoise<'a, T> =
    dyn Fn(&mut dyn Rng, &mut [T], &Trial) -> Result<Option<Vec<f64>>, Error> + Send + Sync + 'a;
type DrawGraph<'a> =
    dyn Fn(&mut dyn Rng, &Trial) -> Result<Vec<[u32; 2]>, Error> + Send + Sync + 'a;

struct Contender<'a, G: CompactGroup> {
    name: String,
    starts_at_truth: bool,
    solve: Box<Solve<'a, G>>,
}

/// Methods to compare on the instances of a [`Design`].
///
/// Trials run in parallel, and every method sees the same instances. All results but the times
/// are the same on any number of threads and however the trials are split up. A method that
/// returns an error or panics has failed that trial, which is counted and stops nothing.
pub struct Study<'a, G: CompactGroup> {
    group: G,
    design: Design,
    methods: Vec<Contender<'a, G>>,
    scores: Vec<(String, Score<'a, G>)>,
    noise: Option<(String, Box<DrawNoise<'a, G::Scalar>>)>,
    graph: Option<(String, Box<DrawGraph<'a>>)>,
}

impl<'a, G: CompactGroup> Study<'a, G> {
    /// A study with no methods yet.
    pub fn new(group: G, design: Design) -> Self {
        Self { group, design, methods: Vec::new(), scores: Vec::new(), noise: None, graph: None }
    }

    /// Adds an estimator under its own name. The table compares later methods with the first.
    pub fn method(self, estimator: impl Estimator<G> + 'a) -> Self {
        let name = estimator.name().to_owned();
        self.add(name, move |data, _, run| estimator.estimate_with(data, run).map(Answer::from))
    }

    /// Adds an estimator that is built anew for each trial, from its setting or its seed.
    pub fn method_for_trial<E: Estimator<G>>(
        self,
        name: impl Into<String>,
        build: impl Fn(&Trial) -> E + Send + Sync + 'a,
    ) -> Self {
        self.add(name.into(), move |data, trial, run| {
            build(trial).estimate_with(data, run).map(Answer::from)
        })
    }

    /// Adds a plain function from measurements to an assignment.
    pub fn function(
        self,
        name: impl Into<String>,
        solve: impl Fn(&Measurements<G>, &Trial) -> Result<Assignment<G>, Error> + Send + Sync + 'a,
    ) -> Self {
        self.add(name.into(), move |data, trial, _| {
            Estimate::new(solve(data, trial)?, data).map(Answer::from)
        })
    }

    /// Adds a function that gives a block for each node. Unless those lie in the group they are a soft
    /// estimate, which only the [soft scores](Self::soft_score) judge.
    pub fn soft_function(
        self,
        name: impl Into<String>,
        solve: impl Fn(&Measurements<G>, &Trial, Run<'_, G>) -> Result<Vec<G::Scalar>, Error>
        + Send
        + Sync
        + 'a,
    ) -> Self {
        self.add(name.into(), move |data, trial, run| solve(data, trial, run).map(Answer::Blocks))
    }

    /// Gives the latest method the truth as its [start](Run::start), and adds `@truth` to its name.
    pub fn starting_at_truth(mut self) -> Self {
        if let Some(method) = self.methods.last_mut().filter(|method| !method.starts_at_truth) {
            method.starts_at_truth = true;
            method.name += "@truth";
        }
        self
    }

    /// Adds a score of an estimate against the truth, beside the loss. Its name is of lower case letters
    /// and digits, with underscores between words.
    pub fn score(
        mut self,
        name: impl Into<String>,
        score: impl Fn(&Assignment<G>, &Assignment<G>) -> Result<f64, Error> + Send + Sync + 'a,
    ) -> Self {
        self.scores.push((name.into(), Score::OfElements(Box::new(score))));
        self
    }

    /// As [`score`](Self::score), for one that takes any blocks, as [`overlap`](crate::overlap) does.
    pub fn soft_score(
        mut self,
        name: impl Into<String>,
        score: impl Fn(&[G::Scalar], &Assignment<G>) -> Result<f64, Error> + Send + Sync + 'a,
    ) -> Self {
        self.scores.push((name.into(), Score::OfBlocks(Box::new(score))));
        self
    }

    /// Takes the place of the design's kind of noise, as in [`Model::sample_with_noise`](crate::Model::sample_with_noise).
    /// An error from it ends the study.
    pub fn noise(
        self,
        name: impl Into<String>,
        draw: impl Fn(&mut dyn Rng, &mut [G::Scalar], &Trial) -> Result<Option<Vec<f64>>, Error>
        + Send
        + Sync
        + 'a,
    ) -> Self {
        Self { noise: Some((name.into(), Box::new(draw))), ..self }
    }

    /// Takes the place of the design's graph: `draw` gives the edges on a trial's nodes. If the design
    /// has no `p`, that is 1. An error from it ends the study.
    pub fn graph(
        mut self,
        name: impl Into<String>,
        draw: impl Fn(&mut dyn Rng, &Trial) -> Result<Vec<[u32; 2]>, Error> + Send + Sync + 'a,
    ) -> Self {
        self.design.graph = GraphKind::ErdosRenyi.into();
        if self.design.edge_probabilities.is_empty() {
            self.design.edge_probabilities.push(1.0);
        }
        Self { graph: Some((name.into(), Box::new(draw))), ..self }
    }

    fn add(
        mut self,
        name: String,
        solve: impl Fn(&Measurements<G>, &Trial, Run<'_, G>) -> Result<Answer<G>, Error>
        + Send
        + Sync
        + 'a,
    ) -> Self {
        self.methods.push(Contender { name, starts_at_truth: false, solve: Box::new(solve) });
        self
    }
}
