//! The result of one check.

use crate::Method;
use crate::solve::wording::figure;

/// Something that a check found, in plain words.
pub(crate) struct Diagnosis {
    pub text: String,
    /// Whether it is a reason not to trust the result.
    pub affects_result: bool,
}

impl Diagnosis {
    pub(super) fn doubt(text: impl Into<String>) -> Self {
        Self { text: text.into(), affects_result: true }
    }

    /// It casts doubt on a method that `is_exact`, meaning that it seeks the optimum.
    pub(super) fn above_truth([cost, true_cost]: [f64; 2], method: Method, is_exact: bool) -> Self {
        let text = format!(
            "the cost {} is above that of the truth, {}, so {method} did not reach the optimum",
            figure(cost, 6),
            figure(true_cost, 6)
        );
        Self { text, affects_result: is_exact }
    }
}
