//! The laws of a compact group, and the report of those that are broken.

use std::fmt;

/// Something that every [`CompactGroup`](crate::CompactGroup) must satisfy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Law {
    /// `dim` is at least 1 and within the [limit](crate::limits::MAX_DIM).
    Size,
    /// Every element's matrix is unitary.
    Unitary,
    /// `identity` is the identity matrix.
    Identity,
    /// Products stay in the group, and `compose` gives them.
    Product,
    /// Inverses stay in the group, and `inverse` gives them.
    Inverse,
    /// Projecting an element returns it.
    Idempotent,
    /// Projections lie in the group that `sample` draws from: where every sample has determinant
    /// one, so has every projection.
    Membership,
    /// No element is nearer to a block than its projection.
    Nearest,
    /// `project(gXh) = g·project(X)·h` for elements `g` and `h`.
    Equivariant,
    /// Zero and singular blocks project to an element.
    SingularBlocks,
    /// Tiny and huge multiples of a block project to the same element as the block.
    AnyScale,
    /// `round` agrees with `project`.
    Round,
    /// `sample` is uniform: multiplying by an element does not change its distribution.
    UniformSamples,
    /// The basis of the Lie algebra is orthonormal.
    AlgebraOrthonormal,
    /// The basis of the Lie algebra is tangent to the group at the identity.
    AlgebraTangent,
    /// The basis of the Lie algebra spans every tangent, and `degrees_of_freedom` counts it.
    AlgebraComplete,
    /// A declared `structure` is the one that samples show.
    Structure,
    /// The spectral estimator recovers noiseless problems.
    Recovery,
}

/// One broken law.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    /// Which law.
    pub law: Law,
    /// An input that breaks it, and what came of that input.
    pub counterexample: String,
}

/// The laws that a group breaks. `Debug` prints the same list as `Display`, for `unwrap`.
#[derive(Clone, PartialEq, Eq)]
pub struct BrokenLaws {
    /// The group's name.
    pub group: String,
    /// One per broken law, the most basic first.
    pub violations: Vec<Violation>,
}

impl BrokenLaws {
    /// The broken laws, the most basic first.
    pub fn laws(&self) -> Vec<Law> {
        self.violations.iter().map(|violation| violation.law).collect()
    }
}

impl fmt::Display for BrokenLaws {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} breaks these laws:", self.group)?;
        self.violations.iter().try_for_each(|Violation { law, counterexample }| {
            write!(formatter, "\n- {law:?}: {counterexample}")
        })
    }
}

impl fmt::Debug for BrokenLaws {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for BrokenLaws {}
