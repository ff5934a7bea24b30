//! The group, measurement and estimator interfaces of groupsynch.

mod any_group;
mod assignment;
mod error;
mod estimate;
mod estimator;
mod group;
mod lie_algebra;
pub mod limits;
mod measurements;
mod partial;
pub mod probe;
mod structure;

pub use any_group::AnyGroup;
pub use assignment::Assignment;
pub use error::Error;
pub use estimate::{Certificate, Check, Estimate, Relaxation, Reweighting, Stage, Status};
pub use estimator::{Attempt, Estimator, Observer, Run, Step};
pub use group::CompactGroup;
pub use measurements::{Measurements, check_edges};
pub use structure::{Kind, Structure};
pub use synch_linalg::faer::{Mat, MatMut, MatRef};
pub use synch_linalg::{Components, Field, Route, Shared, Tuning, c64};
