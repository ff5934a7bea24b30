//! What a group can declare of itself.

use synch_linalg::Field;

/// What a group can [declare](crate::CompactGroup::structure) of itself.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Structure<T> {
    /// Every unitary matrix over the group's scalars: O(d) or U(d).
    Unitary,
    /// Every real unitary matrix of determinant one: SO(d).
    Rotations,
    /// A smaller group that is no product, and preserves no subspace.
    Irreducible,
    /// One that preserves these irreducible subspaces, which together span the whole space. Each is
    /// an orthonormal basis, `d × size` by rows.
    Subspaces(Vec<Vec<T>>),
    /// Block diagonal matrices, whose blocks have these sizes and vary independently.
    Product(Vec<usize>),
}

impl<T: Field> Structure<T> {
    /// Whether it can be that of `d×d` matrices.
    pub(crate) fn fits(&self, d: usize) -> bool {
        let fill = |sizes: &[usize], unit: usize| {
            let are_whole =
                sizes.iter().all(|size| (1..=d * unit).contains(size) && size % unit == 0);
            are_whole && sizes.iter().sum::<usize>() == d * unit
        };
        match self {
            Self::Unitary | Self::Irreducible => true,
            Self::Rotations => !T::IS_COMPLEX,
            Self::Subspaces(bases) => fill(&bases.iter().map(Vec::len).collect::<Vec<_>>(), d),
            Self::Product(sizes) => fill(sizes, 1),
        }
    }

    /// The kind of group that has it.
    pub fn kind(&self) -> Kind {
        match self {
            Self::Unitary => Kind::Unitary,
            Self::Rotations => Kind::Rotations,
            _ => Kind::Subgroup,
        }
    }
}

/// The kinds of group that solvers tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Every unitary matrix over the group's scalars.
    Unitary,
    /// Every real unitary matrix of determinant one.
    Rotations,
    /// Any other group.
    Subgroup,
}
