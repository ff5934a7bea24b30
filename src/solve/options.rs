//! What can be asked of [`solve`](super::solve).

use std::str::FromStr;

use synch_io::{NodeTable, UnknownName};
use synch_traits::{CompactGroup, Estimator};

use crate::{Method, Stopping};

/// The choices of one run. The default is the certified MLE, rejecting gross outliers if it sees any.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The estimator. One that is named runs as named, on every edge, unless `outliers` is set too.
    pub method: Option<Method>,
    /// What to do about outliers.
    pub outliers: Option<Outliers>,
    /// Nodes to hold at given elements, in the dataset's convention.
    pub anchors: Option<NodeTable>,
    /// Elements to measure the loss against, in the dataset's convention.
    pub truth: Option<NodeTable>,
    /// Where to start: an element for every node, in the dataset's convention.
    pub start: Option<NodeTable>,
    /// The method's tolerance and limit.
    pub stopping: Stopping,
    /// Whether to estimate the noise level and each node's standard error.
    pub errors: bool,
}

impl Options {
    pub(super) fn method(&self) -> Method {
        self.named_method().unwrap_or(Method::Mle)
    }

    pub(super) fn estimator<G: CompactGroup>(&self) -> Box<dyn Estimator<G>> {
        self.method().estimator_with(self.stopping)
    }

    pub(super) fn outliers(&self) -> Outliers {
        self.outliers.unwrap_or(self.named_method().map_or(Outliers::Auto, |_| Outliers::Keep))
    }

    fn named_method(&self) -> Option<Method> {
        self.method.filter(|&method| method != Method::Auto)
    }
}

/// What to do about edges that are plainly wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outliers {
    /// `auto`: least squares, unless its residuals show gross outliers.
    Auto,
    /// `keep`: least squares on every edge.
    Keep,
    /// `reject`: always look for outliers.
    Reject,
}

impl FromStr for Outliers {
    type Err = UnknownName;

    fn from_str(text: &str) -> Result<Self, UnknownName> {
        match text.to_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "keep" => Ok(Self::Keep),
            "reject" => Ok(Self::Reject),
            _ => Err(UnknownName::new("choice for outliers", text, "auto, keep or reject")),
        }
    }
}
