//! A mean over trials.

use std::collections::BTreeMap;

use serde::Serializer;

/// A mean over trials, with its standard error.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mean {
    /// `None` if there is nothing to take the mean of.
    pub value: Option<f64>,
    /// `None` for fewer than two trials.
    pub std_error: Option<f64>,
}

impl Mean {
    pub(super) fn of(values: &[f64]) -> Self {
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        Self {
            value: (count > 0.0).then_some(mean),
            std_error: (count > 1.0).then(|| (squares / (count - 1.0) / count).sqrt()),
        }
    }

    /// Nothing unless every value is there: those that are would not stand for the rest.
    pub(super) fn of_all(values: impl Iterator<Item = Option<f64>>) -> Self {
        Self::of(&values.collect::<Option<Vec<_>>>().unwrap_or_default())
    }
}

/// As the keys `mean_NAME` and `std_error_NAME`.
pub(super) fn to_keys<S: Serializer>(
    means: &BTreeMap<String, Mean>,
    out: S,
) -> Result<S::Ok, S::Error> {
    let keys = |(name, mean): (&String, &Mean)| {
        [(format!("mean_{name}"), mean.value), (format!("std_error_{name}"), mean.std_error)]
    };
    out.collect_map(means.iter().flat_map(keys))
}
