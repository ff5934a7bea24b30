//! The methods and scores of a study, by name.

use std::fmt;
use std::str::FromStr;

use synch_models::{Study, overlap};
use synch_traits::{CompactGroup, Error};

use crate::{Method, Stopping};

/// A built-in method and its start, named as `gpm` or `gpm@truth`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StudyMethod {
    /// The method.
    pub method: Method,
    /// Whether it starts at the truth.
    pub starts_at_truth: bool,
}

impl StudyMethod {
    /// Adds it to a study, under another `name` if one is given.
    pub fn add_to<'a, G: CompactGroup>(
        self,
        study: Study<'a, G>,
        name: Option<&str>,
        stopping: Stopping,
    ) -> Study<'a, G> {
        let name = name.unwrap_or(self.method.name());
        let study = study.method_for_trial(name, move |_| self.method.estimator_with(stopping));
        if self.starts_at_truth { study.starting_at_truth() } else { study }
    }
}

impl From<Method> for StudyMethod {
    fn from(method: Method) -> Self {
        Self { method, starts_at_truth: false }
    }
}

impl FromStr for StudyMethod {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let lower_case = text.trim().to_lowercase();
        let from_truth = lower_case.strip_suffix("@truth");
        Ok(Self {
            method: from_truth.unwrap_or(text).parse()?,
            starts_at_truth: from_truth.is_some(),
        })
    }
}

impl fmt::Display for StudyMethod {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", self.method, if self.starts_at_truth { "@truth" } else { "" })
    }
}

/// A score that has a name on the command line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BuiltInScore {
    /// `loss`, which every study has.
    Loss,
    /// `overlap`: see [`overlap`].
    Overlap,
}

impl BuiltInScore {
    /// The name on the command line.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Loss => "loss",
            Self::Overlap => "overlap",
        }
    }

    /// Adds it to a study.
    pub fn add_to<G: CompactGroup>(self, study: Study<'_, G>) -> Study<'_, G> {
        match self {
            Self::Loss => study,
            Self::Overlap => study.soft_score(self.name(), overlap),
        }
    }
}

impl FromStr for BuiltInScore {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let is_named = |score: &Self| score.name().eq_ignore_ascii_case(text.trim());
        let unknown = || Error::parameter("the score", format!("{text:?}"), "loss or overlap");
        [Self::Loss, Self::Overlap].into_iter().find(is_named).ok_or_else(unknown)
    }
}
