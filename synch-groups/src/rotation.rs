//! SO(d).

use synch_linalg::{nearest_rotation, nearest_rotations};

use crate::matrix_group::matrix_group;

matrix_group!(
    /// SO(d): orthogonal matrices of determinant one. An element is its matrix.
    Rotation<f64>, "so", Rotations, nearest_rotation, nearest_rotations
);
