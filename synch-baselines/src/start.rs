//! Starting points.

use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use synch_linalg::block::{self, at};
use synch_linalg::{Field, with_size};
use synch_spectral::Normaliser;
use synch_traits::engine::Part;
use synch_traits::{
    Assignment, Attempt, CompactGroup, Error, Estimate, Estimator, Measurements, Run,
};

/// An estimator that begins from another's result; made by `start_with`.
#[derive(Clone, Debug)]
pub struct Started<E, S> {
    pub(crate) estimator: E,
    pub(crate) start: S,
}

impl<G: CompactGroup, E: Estimator<G>, S: Estimator<G>> Estimator<G> for Started<E, S> {
    fn name(&self) -> &str {
        self.estimator.name()
    }

    fn estimate(&self, data: &Measurements<G>) -> Result<Estimate<G>, Error> {
        self.estimate_with(data, Run::new())
    }

    fn estimate_with(&self, data: &Measurements<G>, run: Run<'_, G>) -> Result<Estimate<G>, Error> {
        self.after_start(data, run, |run| self.estimator.estimate_with(data, run))
    }

    fn first_attempt(&self, data: &Measurements<G>, run: Run<'_, G>) -> Result<Attempt<G>, Error> {
        self.after_start(data, run, |run| self.estimator.first_attempt(data, run))
    }
}

impl<E, S> Started<E, S> {
    fn after_start<G: CompactGroup, R>(
        &self,
        data: &Measurements<G>,
        run: Run<'_, G>,
        solve: impl FnOnce(Run<'_, G>) -> Result<R, Error>,
    ) -> Result<R, Error>
    where
        S: Estimator<G>,
    {
        match run.start {
            Some(_) => solve(run),
            None => solve(run.start_at(&self.start.estimate_with(data, run)?.assignment)),
        }
    }
}

/// Independent uniform elements, whatever the measurements: a start, or a floor to compare with.
#[derive(Clone, Copy, Debug)]
pub struct RandomStart {
    seed: u64,
}

impl RandomStart {
    /// The same seed gives the same elements.
    pub fn new(seed: u64) -> Self {
        Self { seed }
    }
}

impl<G: CompactGroup> Estimator<G> for RandomStart {
    fn name(&self) -> &str {
        "random"
    }

    fn estimate(&self, data: &Measurements<G>) -> Result<Estimate<G>, Error> {
        // Far along the stream, so that a truth drawn from the same seed is not repeated.
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(self.seed);
        rng.long_jump();
        Estimate::new(Assignment::random(data.group().clone(), data.nodes(), &mut rng), data)
    }
}

/// The elements that fit a breadth-first spanning tree exactly.
pub(crate) fn along_tree<T: Field>(part: &Part<T>) -> Vec<T> {
    let (matrix, d) = (&part.matrix, part.matrix.dim());
    let (tree, ends, all) = (&matrix.graph().levels().tree, matrix.graph().ends(), matrix.blocks());
    let mut ratios = Vec::with_capacity(tree.len() * d * d);
    tree.iter().for_each(|&[_, edge]| ratios.extend_from_slice(at(all, d * d, edge as usize)));
    part.round(&mut ratios);
    let mut blocks = block::identities(d, matrix.nodes());
    with_size!(d => {
        for (&[node, edge], ratio) in tree.iter().zip(ratios.chunks_exact(d * d)) {
            let [i, j] = ends[edge as usize].map(|end| end as usize);
            let Ok([from, to]) = blocks.get_disjoint_mut([i, j].map(|end| end * d * d..(end + 1) * d * d)) else {
                continue;
            };
            if i == node as usize {
                block::mul([d; 3], ratio, to, from);
            } else {
                block::adjoint_mul([d; 3], ratio, from, to);
            }
        }
    });
    part.round(&mut blocks);
    blocks
}

/// The least squares fit without the group's constraint, pulled at one node and then rounded.
/// `None` where that takes more than one sparse solve.
pub(crate) fn chordal<T: Field>(part: &Part<T>) -> Option<Vec<T>> {
    let (matrix, d) = (&part.matrix, part.matrix.dim());
    let elimination = matrix.routes().next()?.elimination.filter(|own| own.is_complete())?;
    let mut blocks = vec![T::ZERO; matrix.nodes() * d * d];
    block::set_identity(d, &mut blocks[..d * d]);
    Normaliser::new(matrix).factorise(matrix, elimination, 0.0)?.solve(d, &mut blocks);
    part.round(&mut blocks);
    Some(blocks)
}

/// Implements `Estimator`, `Default` and `start_with` for a method with a `tolerance`.
macro_rules! iterative_estimator {
    ($method:ident, $name:literal $(, $more:item)?) => {
        impl $method {
            /// Starts from the result of `start`, which is run first. Call it last.
            ///
            /// To start from a given assignment, use [`Run::start_at`](synch_traits::Run::start_at).
            pub fn start_with<S>(self, start: S) -> $crate::Started<Self, S> {
                $crate::Started { estimator: self, start }
            }

            // Not generic, so that the method is compiled in this crate alone.
            fn run(&self, job: synch_traits::engine::Job<'_>) -> Result<Solution<f64>, Error> {
                Error::check_tolerance(self.tolerance)?;
                job.run(self)
            }
        }

        impl Default for $method {
            fn default() -> Self {
                Self::new()
            }
        }

        impl<G: synch_traits::CompactGroup> synch_traits::Estimator<G> for $method {
            fn name(&self) -> &str {
                $name
            }

            fn estimate(
                &self,
                data: &synch_traits::Measurements<G>,
            ) -> Result<synch_traits::Estimate<G>, Error> {
                self.estimate_with(data, synch_traits::Run::new())
            }

            fn estimate_with(
                &self,
                data: &synch_traits::Measurements<G>,
                run: synch_traits::Run<'_, G>,
            ) -> Result<synch_traits::Estimate<G>, Error> {
                data.solve_parts(run, |job| self.run(job))
            }

            $($more)?
        }
    };
}
pub(crate) use iterative_estimator;
