//! Tests of the risk, error bars, bounds and harness that need models and estimators together.

mod bounds;
mod errors;
#[cfg(feature = "plot")]
mod figures;
mod harness;
mod risk;
mod workbench;

#[path = "../../examples/custom_estimator.rs"]
mod custom_estimator;
#[cfg(feature = "plot")]
#[path = "../../examples/lemma_against_davis_kahan.rs"]
mod lemma_against_davis_kahan;
#[cfg(feature = "plot")]
#[expect(dead_code, reason = "its main writes a file")]
#[path = "../../examples/message_passing.rs"]
mod message_passing;
#[path = "../../examples/spectral_against_gpm.rs"]
mod spectral_against_gpm;
