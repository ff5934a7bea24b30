//! The built-in groups by name.

use std::fmt;
use std::str::FromStr;

use synch_traits::limits::MAX_DIM;
use synch_traits::{AnyGroup, CompactGroup, c64};

use crate::{
    Cyclic, Orthogonal, Permutation, Phase, Product, Rotation, Sign, SpecialUnitary2, Unitary,
};

/// The most elements of a cyclic group that has a name.
const MAX_ORDER: usize = 1_000_000_000;

/// A built-in group, as named on the command line.
///
/// Letter case, spaces, brackets and underscores do not matter.
///
/// ```
/// use synch_groups::GroupName;
///
/// let name: GroupName = "SO(3) x Z_2".parse()?;
/// assert_eq!(name, GroupName::Product(vec![GroupName::Rotation(3), GroupName::Sign]));
/// assert_eq!((name.to_string().as_str(), name.dim()), ("so3xz2", 4));
/// # Ok::<(), synch_groups::GroupNameError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum GroupName {
    /// `u1`.
    Phase,
    /// `o3` and so on.
    Orthogonal(usize),
    /// `so3` and so on.
    Rotation(usize),
    /// `se2` or `se3`: rigid motions of that many dimensions, as homogeneous matrices. They are not
    /// compact, and are solved through their [rotations](Self::rotations).
    Pose(usize),
    /// `u2` and larger.
    Unitary(usize),
    /// `su2`.
    SpecialUnitary2,
    /// `z2`.
    Sign,
    /// `z3` and larger.
    Cyclic(usize),
    /// `s5` and so on.
    Permutation(usize),
    /// `so3xz2` and so on: the factors in order.
    Product(Vec<GroupName>),
}

/// A group chosen at run time, with whichever scalar it needs.
#[derive(Clone, Debug)]
pub enum NamedGroup {
    /// A group of real matrices.
    Real(AnyGroup<f64>),
    /// A group of complex matrices.
    Complex(AnyGroup<c64>),
}

/// Why some text names no group.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum GroupNameError {
    #[error(
        "unknown group {name:?}; use u1, o3, so3, u2, su2, z2, z8 or s5, another size of o, so, u, \
         z or s, a product such as so3xz2, or for poses se2 or se3"
    )]
    Unknown { name: String },
    #[error("the size in group {name:?} must be from {least} to {most}")]
    SizeOutOfRange { name: String, least: usize, most: usize },
    #[error("the product's matrices would have {dim} rows, past the limit of {MAX_DIM}")]
    ProductTooLarge { dim: usize },
    #[error("{name:?} has poses as a factor; se2 and se3 can only stand alone")]
    PoseInProduct { name: String },
}

impl GroupName {
    /// The size `d` of the matrices.
    pub fn dim(&self) -> usize {
        match self {
            Self::Phase | Self::Sign | Self::Cyclic(_) => 1,
            Self::SpecialUnitary2 => 2,
            Self::Orthogonal(d) | Self::Rotation(d) | Self::Unitary(d) | Self::Permutation(d) => *d,
            Self::Pose(d) => d + 1,
            Self::Product(factors) => factors.iter().map(Self::dim).sum(),
        }
    }

    /// The rotations of a group of poses. Any other group is returned as it is.
    pub fn rotations(&self) -> Self {
        match *self {
            Self::Pose(d) => Self::Rotation(d),
            _ => self.clone(),
        }
    }

    /// Whether the matrices are complex.
    pub fn is_complex(&self) -> bool {
        matches!(self.build(), NamedGroup::Complex(_))
    }

    /// As a paper writes it, such as `SO(3) × Z₂`.
    pub fn notation(&self) -> String {
        let subscript = |size: usize| -> String {
            let lowered = |digit: char| char::from_u32(u32::from('₀') + digit.to_digit(10)?);
            size.to_string().chars().filter_map(lowered).collect()
        };
        match *self {
            Self::Phase => "U(1)".into(),
            Self::Orthogonal(d) => format!("O({d})"),
            Self::Rotation(d) => format!("SO({d})"),
            Self::Pose(d) => format!("SE({d})"),
            Self::Unitary(d) => format!("U({d})"),
            Self::SpecialUnitary2 => "SU(2)".into(),
            Self::Sign => "Z₂".into(),
            Self::Cyclic(order) => format!("Z{}", subscript(order)),
            Self::Permutation(d) => format!("S{}", subscript(d)),
            Self::Product(ref factors) => {
                factors.iter().map(Self::notation).collect::<Vec<_>>().join(" × ")
            }
        }
    }

    /// The group itself, or for poses that of their rotations.
    pub fn build(&self) -> NamedGroup {
        use NamedGroup::{Complex, Real};
        match *self {
            Self::Phase => Complex(AnyGroup::new(Phase)),
            Self::Orthogonal(d) => Real(AnyGroup::new(Orthogonal::new(d))),
            Self::Rotation(d) | Self::Pose(d) => Real(AnyGroup::new(Rotation::new(d))),
            Self::Unitary(d) => Complex(AnyGroup::new(Unitary::new(d))),
            Self::SpecialUnitary2 => Complex(AnyGroup::new(SpecialUnitary2)),
            Self::Sign => Real(AnyGroup::new(Sign)),
            Self::Cyclic(order) => Complex(AnyGroup::new(Cyclic::new(order))),
            Self::Permutation(d) => Real(AnyGroup::new(Permutation::new(d))),
            Self::Product(ref factors) => {
                let product = factors.iter().map(Self::build).reduce(NamedGroup::times);
                product.unwrap_or_else(|| Self::Rotation(1).build())
            }
        }
    }

    fn factor(name: &str) -> Option<Result<Self, GroupNameError>> {
        let (family, digits) = name.split_at(name.find(|c: char| c.is_ascii_digit())?);
        digits.bytes().all(|byte| byte.is_ascii_digit()).then_some(())?;
        let size = digits.parse().unwrap_or(usize::MAX);
        let (group, least, most) = match (family, size) {
            ("u", 1) => (Self::Phase, 1, 1),
            ("su", 2) => (Self::SpecialUnitary2, 2, 2),
            ("z", 2) => (Self::Sign, 2, 2),
            ("z", _) => (Self::Cyclic(size), 2, MAX_ORDER),
            ("o", _) => (Self::Orthogonal(size), 1, MAX_DIM),
            ("so", _) => (Self::Rotation(size), 1, MAX_DIM),
            ("se", _) => (Self::Pose(size), 2, 3),
            ("u", _) => (Self::Unitary(size), 1, MAX_DIM),
            ("s", _) => (Self::Permutation(size), 1, MAX_DIM),
            _ => return None,
        };
        let out_of_range = || GroupNameError::SizeOutOfRange { name: name.into(), least, most };
        Some((least..=most).contains(&size).then_some(group).ok_or_else(out_of_range))
    }
}

impl NamedGroup {
    fn times(self, other: Self) -> Self {
        use NamedGroup::{Complex, Real};
        match (self, other) {
            (Real(a), Real(b)) => Real(AnyGroup::new(Product::new(a, b))),
            (Real(a), Complex(b)) => Complex(AnyGroup::new(Product::new(a, b))),
            (Complex(a), Real(b)) => Complex(AnyGroup::new(Product::new(a, b))),
            (Complex(a), Complex(b)) => Complex(AnyGroup::new(Product::new(a, b))),
        }
    }
}

impl FromStr for GroupName {
    type Err = GroupNameError;

    fn from_str(text: &str) -> Result<Self, GroupNameError> {
        let plain =
            text.to_lowercase().replace(|c: char| c.is_whitespace() || "()_".contains(c), "");
        let unknown = || Err(GroupNameError::Unknown { name: text.into() });
        let factors =
            plain.split(['x', '×']).map(|name| Self::factor(name).unwrap_or_else(unknown));
        let name = match <[Self; 1]>::try_from(factors.collect::<Result<Vec<_>, _>>()?) {
            Ok([only]) => only,
            Err(factors) if factors.iter().any(|factor| matches!(factor, Self::Pose(_))) => {
                return Err(GroupNameError::PoseInProduct { name: text.into() });
            }
            Err(factors) => Self::Product(factors),
        };
        match name.dim() {
            dim if dim > MAX_DIM => Err(GroupNameError::ProductTooLarge { dim }),
            _ => Ok(name),
        }
    }
}

impl fmt::Display for GroupName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::Pose(d) = self {
            return formatter.pad(&format!("se{d}"));
        }
        formatter.pad(&match self.build() {
            NamedGroup::Real(group) => group.name(),
            NamedGroup::Complex(group) => group.name(),
        })
    }
}

#[cfg(test)]
mod tests {
    use std::assert_matches;

    use super::*;

    #[test]
    fn names_come_back_as_typed_with_their_size_and_scalar() {
        let real = [("o3", 3), ("so2", 2), ("z2", 1), ("s20", 20), ("so3xz2", 4), ("se3", 4)];
        let complex = [("u1", 1), ("u2", 2), ("su2", 2), ("z8", 1), ("o2xu1xs3", 6)];
        for (text, dim) in real.into_iter().chain(complex) {
            let name: GroupName = text.to_uppercase().parse().unwrap();
            assert_eq!((name.to_string().as_str(), name.dim()), (text, dim));
            assert_eq!(name.is_complex(), complex.contains(&(text, dim)));
        }
    }

    #[test]
    fn bad_names_are_refused_with_their_cause() {
        let error = |text: &str| text.parse::<GroupName>().unwrap_err();
        for text in ["", "so", "3", "su3", "so3x", "o-3", "o3.5", "sp3", "é3"] {
            assert_eq!(error(text), GroupNameError::Unknown { name: text.into() });
        }
        for text in ["o0", "z1", "s257", "se1", "se4", "u99999999999999999999999"] {
            assert_matches!(error(text), GroupNameError::SizeOutOfRange { .. }, "{text}");
        }
        assert_eq!(error("o200xo200"), GroupNameError::ProductTooLarge { dim: 400 });
        assert_matches!(error("se2xz2"), GroupNameError::PoseInProduct { .. });
    }
}
