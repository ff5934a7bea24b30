//! U(d).

use synch_linalg::{c64, polar_factor, polar_factors};

use crate::matrix_group::matrix_group;

matrix_group!(
    /// U(d): complex unitary matrices. An element is its matrix.
    Unitary<c64>, "u", Unitary, polar_factor, polar_factors
);
