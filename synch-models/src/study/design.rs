//! Which instances a study draws.

use std::str::FromStr;

use synch_traits::Error;

use crate::stream::derive_seed;
use crate::{Graph, GraphKind, Noise, NoiseKind};

/// Trial seeds keep to 14 digits, which spreadsheets and JSON readers hold exactly.
const SEED_BITS: u32 = 46;

/// The instances of a study: `trials` draws at every combination of `n`, `p` and noise level.
///
/// ```
/// use synch_models::{Design, GraphKind};
///
/// let design = Design { graph: GraphKind::Grid.into(), ..Design::new([100], [], [0.1, 0.2]) };
/// assert_eq!(design.trials(Default::default())?.len(), 40);
/// # Ok::<(), synch_traits::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Design {
    /// The values of `n`.
    pub nodes: Vec<usize>,
    /// The values of `p`. Graphs that are not random ignore them.
    pub edge_probabilities: Vec<f64>,
    /// The values of `σ`.
    pub noise_levels: Vec<f64>,
    /// The values of `√(np)/σ`, which give more values of `σ` at each `n` and `p`.
    pub signal_to_noise: Vec<f64>,
    /// The kind of graph, or one graph that takes the place of `n` and `p`.
    pub graph: Graphs,
    /// The kind of noise.
    pub noise: NoiseKind,
    /// The probability that a measurement is an outlier.
    pub outlier_rate: f64,
    /// The instances per setting.
    pub trials: usize,
    /// Every trial's own seed follows from this one, its setting and its number.
    pub seed: u64,
}

/// Where a study's graphs come from.
#[derive(Clone, Debug)]
pub enum Graphs {
    /// A family, drawn at each `n` and `p`.
    Kind(GraphKind),
    /// One graph.
    Given(Graph),
}

impl From<GraphKind> for Graphs {
    fn from(kind: GraphKind) -> Self {
        Self::Kind(kind)
    }
}

impl From<Graph> for Graphs {
    fn from(graph: Graph) -> Self {
        Self::Given(graph)
    }
}

impl Graphs {
    /// The graph at one `n` and `p`, either of which may be absent where it plays no part.
    pub fn at(&self, nodes: Option<usize>, edge_probability: Option<f64>) -> Result<Graph, Error> {
        let missing = |name| Error::parameter(name, "missing", "given for this kind of graph");
        match *self {
            Self::Given(ref graph) => Ok(graph.clone()),
            Self::Kind(kind) => {
                let nodes = nodes.ok_or_else(|| missing("n"))?;
                let p = edge_probability.or((!kind.is_random()).then_some(1.0));
                Ok(Graph::new(kind, nodes, p.ok_or_else(|| missing("p"))?))
            }
        }
    }

    /// Whether the paper's minimax risk is the right measure of a loss on these graphs.
    pub(super) fn is_papers(&self) -> bool {
        matches!(self, Self::Kind(GraphKind::ErdosRenyi | GraphKind::Complete))
    }

    pub(super) fn name(&self) -> String {
        match self {
            Self::Kind(kind) => kind.to_string(),
            Self::Given(_) => "given".to_owned(),
        }
    }
}

/// One instance of a study, and all that a method may know of it beyond the measurements.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trial {
    /// `n`.
    pub nodes: usize,
    /// `p`; for a graph that is not random, its edges per pair of nodes.
    pub edge_probability: f64,
    /// `σ`.
    pub noise_level: f64,
    /// Its number within its setting, from 0.
    pub number: usize,
    /// The seed of its instance. A generator that a method starts from this seed is independent
    /// of those that drew the instance.
    pub seed: u64,
}

impl Design {
    /// The most trials that one run or shard may hold.
    const MAX_TRIALS: usize = 2_000_000;

    /// The trials per setting, unless another number is given.
    pub const DEFAULT_TRIALS: usize = 20;

    /// The paper's model at every combination, with the default trials and seed 0.
    pub fn new(
        nodes: impl Into<Vec<usize>>,
        edge_probabilities: impl Into<Vec<f64>>,
        noise_levels: impl Into<Vec<f64>>,
    ) -> Self {
        Self {
            nodes: nodes.into(),
            edge_probabilities: edge_probabilities.into(),
            noise_levels: noise_levels.into(),
            signal_to_noise: Vec::new(),
            graph: GraphKind::ErdosRenyi.into(),
            noise: NoiseKind::Gaussian,
            outlier_rate: 0.0,
            trials: Self::DEFAULT_TRIALS,
            seed: 0,
        }
    }

    /// The same over values of `√(np)/σ`. In the paper's model nothing can be recovered below `√d`.
    pub fn over_signal_to_noise(
        nodes: impl Into<Vec<usize>>,
        edge_probabilities: impl Into<Vec<f64>>,
        ratios: impl Into<Vec<f64>>,
    ) -> Self {
        Self { signal_to_noise: ratios.into(), ..Self::new(nodes, edge_probabilities, []) }
    }

    /// One shard's trials, setting after setting. A value listed twice counts once, and more
    /// values or trials leave the others' seeds as they were.
    pub fn trials(&self, shard: Shard) -> Result<Vec<Trial>, Error> {
        if self.trials == 0 {
            return Err(Error::parameter("the number of trials", 0, "at least 1"));
        }
        let settings = self.settings()?;
        let total = settings.len() as u128 * self.trials as u128;
        Error::check_limit("trials", total.div_ceil(shard.count as u128), Self::MAX_TRIALS)?;
        let trial = |place: u128| {
            let (nodes, edge_probability, noise_level) =
                settings[(place / self.trials as u128) as usize];
            let number = (place % self.trials as u128) as usize;
            let path =
                [nodes as u64, edge_probability.to_bits(), noise_level.to_bits(), number as u64];
            let seed = derive_seed(self.seed, &path) >> (u64::BITS - SEED_BITS);
            Trial { nodes, edge_probability, noise_level, number, seed }
        };
        Ok((shard.index as u128..total).step_by(shard.count).map(trial).collect())
    }

    pub(super) fn noise_at(&self, level: f64) -> Noise {
        Noise { kind: self.noise, level, outlier_rate: self.outlier_rate }
    }

    /// The value of `√(np)/σ` that gave the trial its `σ`, if one did.
    pub(super) fn signal_to_noise_of(&self, trial: &Trial) -> Option<f64> {
        let gives = |&ratio: &f64| {
            noise_level(trial.nodes, trial.edge_probability, ratio) == trial.noise_level
        };
        self.signal_to_noise.iter().copied().find(gives)
    }

    fn settings(&self) -> Result<Vec<(usize, f64, f64)>, Error> {
        let levels = self.noise_levels.len() + self.signal_to_noise.len();
        if levels == 0 {
            return Err(Error::parameter("sigma", "missing", "given, or else snr"));
        }
        let is_valid = |ratio: &f64| *ratio > 0.0 && ratio.is_finite();
        if let Some(ratio) = self.signal_to_noise.iter().find(|ratio| !is_valid(ratio)) {
            return Err(Error::parameter("snr", ratio, "positive and finite"));
        }
        let (nodes, probabilities) = (or_absent(&self.nodes), or_absent(&self.edge_probabilities));
        let lengths = [nodes.len(), probabilities.len(), levels];
        let count = lengths.map(|length| length as u128).into_iter().fold(1, u128::saturating_mul);
        Error::check_limit("settings", count, Self::MAX_TRIALS)?;
        let mut settings = Vec::new();
        for &nodes in &nodes {
            for &p in &probabilities {
                let graph = self.graph.at(nodes, p)?;
                let (nodes, p) = (graph.nodes(), graph.edge_probability());
                let swept = self.signal_to_noise.iter().map(|&ratio| noise_level(nodes, p, ratio));
                let levels = self.noise_levels.iter().copied().chain(swept);
                settings.extend(levels.map(|level| (nodes, p, level)));
            }
        }
        let mut seen = std::collections::HashSet::new();
        settings.retain(|&(nodes, p, level)| seen.insert((nodes, p.to_bits(), level.to_bits())));
        Ok(settings)
    }
}

fn noise_level(nodes: usize, edge_probability: f64, signal_to_noise: f64) -> f64 {
    (nodes as f64 * edge_probability).sqrt() / signal_to_noise
}

fn or_absent<T: Copy>(values: &[T]) -> Vec<Option<T>> {
    if values.is_empty() { vec![None] } else { values.iter().copied().map(Some).collect() }
}

/// One of several equal parts of a study. The default is the whole.
///
/// Parses from `I/N`. Shard `N` is shard 0, so a job array may count from 0 or from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: usize,
    count: usize,
}

impl Shard {
    /// Part `index` of `count`.
    pub fn new(index: usize, count: usize) -> Result<Self, Error> {
        if count == 0 || index > count {
            return Err(Self::invalid(&format!("{index}/{count}")));
        }
        Ok(Self { index: index % count, count })
    }

    fn invalid(text: &str) -> Error {
        Error::parameter("the shard", text, "I/N, with I from 1 to N or from 0 to N − 1")
    }
}

impl Default for Shard {
    fn default() -> Self {
        Self { index: 0, count: 1 }
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let number = |part: &str| part.trim().parse().map_err(|_| Self::invalid(text));
        let (index, count) = text.split_once('/').ok_or_else(|| Self::invalid(text))?;
        Self::new(number(index)?, number(count)?)
    }
}
