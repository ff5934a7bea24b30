//! Tests of models, risk, error bars and the harness, with real groups and estimators.

mod bounds;
mod errors;
mod harness;
mod models;
mod risk;
