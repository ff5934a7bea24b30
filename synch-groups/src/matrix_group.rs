//! What O(d), SO(d) and U(d) share.

use synch_linalg::block;
use synch_traits::Field;

/// Defines a group of matrices that has the Lie algebra of all unitary ones.
macro_rules! matrix_group {
    ($(#[$doc:meta])* $Group:ident<$T:ty>, $prefix:literal, $structure:ident, $project:path, $round:path) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $Group {
            dim: usize,
        }

        impl $Group {
            /// The group of `dim`×`dim` matrices.
            pub const fn new(dim: usize) -> Self {
                Self { dim }
            }
        }

        impl synch_traits::CompactGroup for $Group {
            type Scalar = $T;
            type Element = synch_traits::Mat<$T>;

            fn dim(&self) -> usize {
                self.dim
            }

            fn embed(&self, element: &Self::Element, mut out: synch_traits::MatMut<'_, $T>) {
                out.copy_from(element);
            }

            fn project(&self, block: synch_traits::MatRef<'_, $T>) -> Self::Element {
                $project(block)
            }

            fn name(&self) -> String {
                format!("{}{}", $prefix, self.dim)
            }

            fn sample_blocks(&self, rng: &mut dyn rand::Rng, blocks: &mut [$T]) {
                blocks.fill_with(|| synch_traits::Field::standard_normal(rng));
                self.round(blocks);
            }

            fn structure(&self) -> Option<synch_traits::Structure<$T>> {
                Some(synch_traits::Structure::$structure)
            }

            fn round(&self, blocks: &mut [$T]) {
                $round(self.dim, blocks);
            }

            fn lie_algebra(&self) -> Vec<$T> {
                $crate::matrix_group::skew_hermitian(self.dim)
            }

            fn degrees_of_freedom(&self) -> usize {
                synch_linalg::block::unitary_freedom::<$T>(self.dim)
            }
        }
    };
}
pub(crate) use matrix_group;

/// An orthonormal basis of the skew-Hermitian d×d matrices, block after block.
pub(crate) fn skew_hermitian<T: Field>(d: usize) -> Vec<T> {
    let terms = block::skew_hermitian_terms::<T>(d);
    let mut basis = vec![T::ZERO; terms.last().map_or(0, |last| last.0 + 1) * d * d];
    for (matrix, place, value) in terms {
        let units = [T::ONE, T::from_parts(0.0, 1.0)];
        basis[matrix * d * d + place / T::PARTS] = units[place % T::PARTS] * value;
    }
    basis
}
