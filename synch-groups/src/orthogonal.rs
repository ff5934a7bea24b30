//! O(d).

use synch_linalg::{polar_factor, polar_factors};

use crate::matrix_group::matrix_group;

matrix_group!(
    /// O(d): rotations and reflections. An element is its matrix.
    Orthogonal<f64>, "o", Unitary, polar_factor, polar_factors
);
