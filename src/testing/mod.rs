//! Tools for testing a group or an estimator of your own.
//!
//! [`check_laws`] tells what an implementation of [`CompactGroup`] got wrong. The feature
//! `proptest` adds `strategies`, random inputs for property tests.

mod checks;
mod law;
#[cfg(feature = "proptest")]
pub mod strategies;
mod structure;
mod subject;

use synch_traits::CompactGroup;

pub use law::{BrokenLaws, Law, Violation};

/// Checks an implementation against every [`Law`], on the same inputs each time.
///
/// A method that panics breaks the law under which it was called.
///
/// ```
/// use groupsynch::groups::Rotation;
///
/// groupsynch::testing::check_laws(&Rotation::new(3)).unwrap();
/// ```
///
/// # Errors
/// Every broken law with a counterexample, the most basic first. One fault often breaks several.
pub fn check_laws<G: CompactGroup>(group: &G) -> Result<(), BrokenLaws> {
    let violations = checks::violations(group);
    if violations.is_empty() { Ok(()) } else { Err(BrokenLaws { group: group.name(), violations }) }
}
