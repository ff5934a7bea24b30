//! Tests of the risk, error bars, bounds and harness that need models and estimators together.

mod bounds;
mod errors;
mod harness;
mod risk;
