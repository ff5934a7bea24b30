//! Group synchronization: phases, rotations, signs and permutations from noisy pairwise ratios.
//!
//! Each node holds an unknown element `Z_i` of a compact group, and each edge measures
//! `Z_i Z_j⁻¹` with noise. An [`Estimator`] recovers the elements from those [`Measurements`].
//!
//! ```
//! use groupsynch::groups::Rotation;
//! use groupsynch::models::Model;
//! use groupsynch::prelude::*;
//!
//! let instance = Model::paper(Rotation::new(3), 100, 0.5, 0.1).sample(1)?;
//! let estimate = Mle::new().estimate(&instance.measurements)?;
//! assert_eq!(estimate.certified(), Some(true));
//! assert!(estimate.assignment.loss(&instance.truth)? < 1e-3);
//! # Ok::<(), groupsynch::Error>(())
//! ```
//!
//! | to | see |
//! |---|---|
//! | solve a file or labelled edges, as the command does | [`io`], [`solve`] |
//! | pick an estimator | [`spectral`], [`baselines`], [`Method`] |
//! | solve for rotations and positions together | [`poses`] |
//! | use information matrices, gravity or rigs | [`solve`], [`cameras`] |
//! | write an estimator | [`spectral`], [`Estimator`], [`models::Study`] |
//! | pick a group, or add one | [`groups`], [`CompactGroup`], [`testing`] |
//! | simulate, and compare methods | [`models`], [`study`] |
//!
//! The default feature `cli` builds the command, with SQLite. A library should depend on this crate
//! with `default-features = false`, and turn on any of `plot`, `files`, `colmap` and `proptest`.

#[cfg(feature = "cli")]
pub mod cli;
mod names;
#[cfg(feature = "plot")]
pub mod plot;
mod pose_sets;
pub mod solve;
pub mod study;
pub mod testing;

pub use names::{Method, Stopping};
pub use rand;
pub use synch_engine::prepare;
pub use synch_linalg::Precision;
pub use synch_linalg::faer;
pub use synch_traits::{
    AnyGroup, Assignment, Attempt, Certificate, Check, CompactGroup, Components, Error, Estimate,
    Estimator, Field, Mat, MatMut, MatRef, Measurements, Observer, Relaxation, Reweighting, Route,
    Run, Shared, Stage, Status, Step, Structure, Tuning, c64, limits,
};

/// The built-in groups, and their names.
pub mod groups {
    pub use synch_groups::{
        Cyclic, GroupName, GroupNameError, NamedGroup, Orthogonal, Permutation, Phase, Product,
        Rotation, Sign, SpecialUnitary2, Unitary,
    };

    pub use crate::names::{group_of_lines, require_compact};
}

/// Readers and writers of measurement files.
pub mod io {
    pub use synch_io::{
        AngleUnit, Blocks, Convention, Dataset, Entry, Fields, Format, Graph, GravityTable,
        HermitianMatrix, LabelList, Labels, Layout, NodeTable, PoseFile, Problem, ReadError,
        ReadOptions, RigTable, Row, UnknownName, matching_block, read, read_graph, read_gravity,
        read_matrix, read_nodes, read_table, write_assignment, write_common_lines,
        write_measurements, write_table,
    };
    #[cfg(feature = "files")]
    pub use synch_io::{Outputs, WriteError};
}

/// Whole poses in the plane and in space: their cost, its certified optimum, and their outliers.
pub mod poses {
    pub use synch_geometry::{
        Held, Marks, PoseErrors, PoseEstimate, PoseGraph, PoseStopping, Poses,
    };

    pub use crate::pose_sets::{pose_loss, world_from_body};
}

/// Rotations in space under information matrices, gravity and rigs, and the mirror image that
/// common lines leave open.
pub mod cameras {
    pub use synch_geometry::{Anchors, Averaged, CameraRequest, Cameras, Gravity, Rigs, mirrored};
}

/// Projections and small dense matrices, for writing a group.
pub mod linalg {
    pub use synch_linalg::{
        block, dense, nearest_rotation, nearest_rotations, polar_factor, polar_factors,
    };
}

/// The spectral estimators, their building blocks, and the perturbation bounds.
pub mod spectral {
    pub use synch_spectral::{
        Eigenspace, Operator, Spectral, bound, bounds, first_order, operator, project, round,
    };
}

/// GPM, the certified MLE and the SDP, with outlier rejection and anchors around any estimator.
pub mod baselines {
    pub use synch_baselines::{Gpm, Mle, RandomStart, Sdp, Started, certify};
    pub use synch_inference::{AnchorConflict, Anchored, RejectOutliers, anchor_conflict};
}

/// Random models, risk, standard errors and the comparison harness.
pub mod models {
    pub use synch_inference::{
        Reference, StandardErrors, overcrowded, standard_errors, unpinned_nodes,
    };
    pub use synch_models::{
        CommonLines, Design, Difference, Graph, GraphKind, Graphs, Instance, Mean, Model, Monitor,
        Noise, NoiseKind, Record, Row, Shard, Study, Summary, Trial, cramer_rao_loss, minimax_risk,
        overlap,
    };
}

/// What most programs need, for `use groupsynch::prelude::*`.
pub mod prelude {
    pub use synch_baselines::{Gpm, Mle, Sdp, certify};
    pub use synch_linalg::{nearest_rotation, polar_factor};
    pub use synch_spectral::Spectral;
    pub use synch_traits::{
        Assignment, CompactGroup, Estimate, Estimator, Mat, MatMut, MatRef, Measurements, Run, c64,
    };
}

#[cfg(doctest)]
#[doc = include_str!("../docs/studies.md")]
#[doc = include_str!("../docs/writing-an-estimator.md")]
#[doc = include_str!("../docs/bounds.md")]
#[doc = include_str!("../docs/errors.md")]
struct StudyPages;

#[cfg(doctest)]
#[doc = include_str!("../docs/adding-a-group.md")]
#[doc = include_str!("../docs/groups.md")]
#[doc = include_str!("../docs/outliers.md")]
#[doc = include_str!("../docs/poses.md")]
struct GroupsAndOutliers;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/estimators.md")]
struct FirstPages;
