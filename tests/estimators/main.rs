//! The estimators against closed forms, dense solvers, brute force and published optima.

mod spectral;
mod support;
