//! Group synchronization: phases, rotations, signs and permutations from noisy pairwise ratios.

#[cfg(feature = "cli")]
pub mod cli;
mod names;
#[cfg(feature = "plot")]
pub mod plot;
pub mod solve;
pub mod study;
pub mod testing;

pub use names::Method;
pub use rand;
pub use synch_baselines as baselines;
pub use synch_groups as groups;
pub use synch_io as io;
pub use synch_linalg as linalg;
pub use synch_linalg::faer;
pub use synch_models as models;
pub use synch_spectral as spectral;
pub use synch_traits::*;

/// What most programs need, for `use groupsynch::prelude::*`.
pub mod prelude {
    pub use synch_baselines::{Gpm, Mle, Sdp, certify};
    pub use synch_linalg::{nearest_rotation, polar_factor};
    pub use synch_spectral::Spectral;
    pub use synch_traits::{
        Assignment, CompactGroup, Estimate, Estimator, Mat, MatMut, MatRef, Measurements, Run, c64,
    };
}
