//! Block matrices, eigenspaces and factorisations for groupsynch. Knows no groups.
//!
//! A *block* is a small matrix stored by rows in a slice; many blocks lie end to end.

pub mod block;
mod components;
pub mod dense;
mod field;
mod polar;
mod shared;

pub use components::Components;
pub use faer;
pub use field::{Field, c64};
pub use polar::{
    add_absolute_values, nearest_rotation, nearest_rotations, polar_factor, polar_factors,
};
pub use shared::Shared;
