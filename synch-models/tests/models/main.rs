//! Tests of the random models, the risks and the standard errors.

mod errors;
mod graphs;
mod instances;
mod risk;
