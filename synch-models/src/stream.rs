//! Random streams that depend on what they are for, never on threads or order.

use rand::{Rng, SeedableRng};
use rand_xoshiro::{SplitMix64, Xoshiro256PlusPlus};

pub(crate) type Stream = Xoshiro256PlusPlus;

/// A seed of its own for each `path` under `seed`.
pub(crate) fn derive_seed(seed: u64, path: &[u64]) -> u64 {
    let mix = |state| SplitMix64::seed_from_u64(state).next_u64();
    path.iter().fold(mix(seed), |state, step| mix(state ^ step))
}

/// The independent parts of an instance.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Graph,
    Truth,
    Noise,
    Outliers,
}

impl Purpose {
    pub(crate) fn stream(self, seed: u64, tile: usize) -> Stream {
        Stream::seed_from_u64(derive_seed(seed, &[self as u64, tile as u64]))
    }
}
