//! The built-in groups of groupsynch, and their names.
//!
//! Constructors never fail: a size is checked where measurements are built or a name is parsed.

mod cyclic;
mod matrix_group;
mod name;
mod orthogonal;
mod permutation;
mod phase;
mod product;
mod rotation;
mod sign;
mod special_unitary;
mod unitary;

pub use cyclic::Cyclic;
pub use name::{GroupName, GroupNameError, NamedGroup};
pub use orthogonal::Orthogonal;
pub use permutation::Permutation;
pub use phase::Phase;
pub use product::Product;
pub use rotation::Rotation;
pub use sign::Sign;
pub use special_unitary::SpecialUnitary2;
pub use unitary::Unitary;
