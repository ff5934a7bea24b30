//! A graph composed with a noise.

use std::fmt;

use rand::Rng;
use rayon::prelude::*;
use synch_linalg::block::at_mut;
use synch_traits::limits::check_group;
use synch_traits::{Assignment, CompactGroup, Error, Field, Measurements};

use crate::stream::Purpose;
use crate::{Graph, Noise};

/// The most memory that one drawn instance may take: 64 GiB.
const MAX_INSTANCE_BYTES: u64 = 1 << 36;

/// Entries that share a random stream, and stay in the cache between their passes.
const TILE_ENTRIES: usize = 1 << 12;

/// Tiles that one thread takes at least; studies run small instances side by side instead.
const TILES_PER_TASK: usize = 128;

/// A random problem: uniform elements on a [`Graph`], measured under a [`Noise`].
///
/// Under one seed, models that differ only in their noise share the graph and the truth, and
/// their noise differs only in scale.
#[derive(Clone)]
pub struct Model<G: CompactGroup> {
    /// The group that the truth is drawn from.
    pub group: G,
    /// Which pairs are measured.
    pub graph: Graph,
    /// How they are measured.
    pub noise: Noise,
}

/// One draw from a [`Model`].
#[derive(Clone)]
#[non_exhaustive]
pub struct Instance<G: CompactGroup> {
    /// What an estimator sees.
    pub measurements: Measurements<G>,
    /// What it should find.
    pub truth: Assignment<G>,
    /// The indices of the edges that were replaced by outliers, in increasing order.
    pub outliers: Vec<usize>,
}

impl<G: CompactGroup> Model<G> {
    /// Any graph with any noise.
    pub fn new(group: G, graph: Graph, noise: Noise) -> Self {
        Self { group, graph, noise }
    }

    /// The paper's model: an Erdős–Rényi graph with Gaussian noise.
    pub fn paper(group: G, nodes: usize, edge_probability: f64, noise_level: f64) -> Self {
        Self::new(group, Graph::erdos_renyi(nodes, edge_probability), Noise::gaussian(noise_level))
    }

    /// Draws an instance: the same bits for the same seed, on any number of threads.
    ///
    /// # Errors
    /// At once, if a parameter is out of range or the instance would not fit in memory.
    pub fn sample(&self, seed: u64) -> Result<Instance<G>, Error> {
        self.check()?;
        let (group, nodes) = (&self.group, self.graph.nodes());
        let edges = self.graph.sample(seed)?;
        let truth = self.truth(seed);
        let length = group.dim().pow(2);
        let mut blocks = zeroed(edges.len() * length)?;
        let tile_edges = TILE_ENTRIES.div_ceil(length);
        let tiles = blocks.par_chunks_mut(tile_edges * length).zip(edges.par_chunks(tile_edges));
        let outliers = tiles
            .with_min_len(TILES_PER_TASK)
            .enumerate()
            .flat_map_iter(|(tile, (blocks, edges))| {
                truth.write_ratios(edges, blocks);
                self.noise.perturb(group, blocks, Purpose::Noise.stream(seed, tile));
                let outliers =
                    self.noise.corrupt(group, blocks, Purpose::Outliers.stream(seed, tile));
                outliers.into_iter().map(move |edge| tile * tile_edges + edge)
            })
            .collect();
        let measurements = Measurements::new(group.clone(), nodes, edges, blocks)?;
        Ok(Instance { measurements, truth, outliers })
    }

    pub(crate) fn truth(&self, seed: u64) -> Assignment<G> {
        let mut rng = Purpose::Truth.stream(seed, 0);
        Assignment::random(self.group.clone(), self.graph.nodes(), &mut rng)
    }

    /// Draws an instance under other noise, which takes the place of this model's kind and level.
    /// `noise` gets the true ratios as blocks, turns them into measurements, and may return each edge's
    /// weight. Outliers then replace some of them.
    pub fn sample_with_noise(
        &self,
        seed: u64,
        noise: impl FnOnce(&mut dyn Rng, &mut [G::Scalar]) -> Result<Option<Vec<f64>>, Error>,
    ) -> Result<Instance<G>, Error> {
        let quiet = Self { noise: Noise { level: 0.0, ..self.noise }, ..self.clone() };
        let Instance { measurements: exact, truth, outliers } = quiet.sample(seed)?;
        let mut blocks = zeroed(exact.blocks().len())?;
        truth.write_ratios(exact.edges(), &mut blocks);
        let weights = noise(&mut Purpose::Noise.stream(seed, 0), &mut blocks)?;
        for &edge in &outliers {
            at_mut(&mut blocks, self.group.dim().pow(2), edge).copy_from_slice(exact.block(edge));
        }
        let mut measurements =
            Measurements::new(self.group.clone(), exact.nodes(), exact.edges().clone(), blocks)?;
        if let Some(weights) = weights {
            measurements = measurements.with_weights(weights)?;
        }
        Ok(Instance { measurements, truth, outliers })
    }

    /// An error if [`sample`](Self::sample) would refuse, without drawing anything.
    pub fn check(&self) -> Result<(), Error> {
        let d = self.group.dim();
        check_group(&self.group)?;
        self.graph.check()?;
        self.noise.check()?;
        // A node or an edge costs its block and about two words of indices or coordinates.
        let items = self.graph.nodes() as u128 + self.graph.expected_edges() as u128;
        let bytes = items * (d * d * size_of::<G::Scalar>() + 16) as u128;
        let limit = usize::try_from(MAX_INSTANCE_BYTES).unwrap_or(usize::MAX);
        Error::check_limit("bytes of memory", bytes, limit)?;
        // Asking for all of it first spares drawing a graph whose blocks will not fit.
        Error::check_memory(bytes as usize)
    }
}

impl<G: CompactGroup> Instance<G> {
    /// The true ratios on the same graph: the paper's `A∘(ZZᴴ)`.
    pub fn noiseless(&self) -> Result<Measurements<G>, Error> {
        self.measurements.noiseless(&self.truth)
    }
}

fn zeroed<T: Field>(length: usize) -> Result<Vec<T>, Error> {
    bytemuck::try_zeroed_vec(length)
        .map_err(|()| Error::OutOfMemory { bytes: length * size_of::<T>() })
}

impl<G: CompactGroup> fmt::Debug for Model<G> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Model({}, {:?}, {:?})", self.group.name(), self.graph, self.noise)
    }
}

impl<G: CompactGroup> fmt::Debug for Instance<G> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Instance({:?}, {} outliers)", self.measurements, self.outliers.len())
    }
}
