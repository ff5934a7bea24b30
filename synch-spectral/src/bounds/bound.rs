//! The outcome of checking one bound.

use std::fmt;

use serde::ser::{Serialize, SerializeStruct, Serializer};

/// One bound on one pair of matrices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    /// Its hypothesis is met.
    Applies {
        /// The bound.
        value: f64,
        /// The quantity that it bounds: a distance, a tangent or a sine.
        actual: f64,
        /// Whether `actual` is at most `value`, up to the error of computing them.
        holds: bool,
        /// Whether `value` is so large that any two subspaces would meet it.
        vacuous: bool,
    },
    /// Its hypothesis is not met, so it claims nothing.
    Unmet(Unmet),
}

/// Which hypothesis failed, and by how much.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Unmet {
    /// `μ_d = μ_{d+1}` up to rounding, so `V*` is not determined.
    NoGap,
    /// `μ_d` is not positive.
    NotPositive {
        /// `μ_d`.
        eigenvalue: f64,
    },
    /// The perturbation is too large.
    TooLarge {
        /// `ε`.
        epsilon: f64,
        /// The most that the hypothesis allows.
        limit: f64,
    },
    /// `YV*` has dependent columns, so there is no first-order approximation.
    Singular,
    /// The paper's lemma is about one eigenvector, and several were asked for.
    SeveralVectors,
}

impl Bound {
    /// Whether the hypothesis is met.
    pub fn applies(&self) -> bool {
        matches!(self, Self::Applies { .. })
    }

    /// The bound, if it applies.
    pub fn value(&self) -> Option<f64> {
        if let Self::Applies { value, .. } = *self { Some(value) } else { None }
    }

    /// Whether the bound was found true, if it applies.
    pub fn holds(&self) -> Option<bool> {
        if let Self::Applies { holds, .. } = *self { Some(holds) } else { None }
    }
}

impl fmt::Display for Unmet {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NoGap => write!(formatter, "the reference matrix has no gap"),
            Self::NotPositive { eigenvalue } => {
                write!(formatter, "the reference's eigenvalue {eigenvalue:.4e} is not positive")
            }
            Self::TooLarge { epsilon, limit } if limit > 0.0 => {
                write!(formatter, "epsilon is {:.4} times its limit {limit:.4e}", epsilon / limit)
            }
            Self::TooLarge { epsilon, limit } => {
                write!(formatter, "epsilon is {:.4e} past its limit {limit:.4e}", epsilon - limit)
            }
            Self::Singular => write!(formatter, "Y V* is singular"),
            Self::SeveralVectors => write!(formatter, "it is about one eigenvector only"),
        }
    }
}

/// The same keys whether or not it applies, with null for what is absent.
impl Serialize for Bound {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (actual, vacuous, unmet) = match *self {
            Self::Applies { actual, vacuous, .. } => (Some(actual), Some(vacuous), None),
            Self::Unmet(unmet) => (None, None, Some(unmet)),
        };
        let excess = match unmet {
            Some(Unmet::TooLarge { epsilon, limit }) => Some(epsilon - limit),
            _ => None,
        };
        let mut fields = serializer.serialize_struct("Bound", 7)?;
        fields.serialize_field("applies", &self.applies())?;
        fields.serialize_field("value", &self.value())?;
        fields.serialize_field("actual", &actual)?;
        fields.serialize_field("holds", &self.holds())?;
        fields.serialize_field("vacuous", &vacuous)?;
        fields.serialize_field("reason", &unmet.map(|unmet| unmet.to_string()))?;
        fields.serialize_field("excess", &excess)?;
        fields.end()
    }
}
