//! Tests of the risk, error bars, bounds and harness that need models and estimators together.

mod bounds;
mod errors;
mod harness;
mod risk;

#[path = "../../examples/custom_estimator.rs"]
mod custom_estimator;
#[cfg(feature = "plot")]
#[path = "../../examples/lemma_against_davis_kahan.rs"]
mod lemma_against_davis_kahan;
#[path = "../../examples/spectral_against_gpm.rs"]
mod spectral_against_gpm;
