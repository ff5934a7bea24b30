//! Tests of the random models.

mod graphs;
