//! A group chosen at run time.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, OnceLock};

use rand::Rng;
use synch_linalg::faer::{Mat, MatMut, MatRef};
use synch_linalg::{Field, block, nearest_rotations, parallel, polar_factors};

use crate::{CompactGroup, Kind, Structure, probe};

/// Any group with scalars `T`, its type erased. Elements are matrices.
///
/// Solvers reach every group through this type, many blocks to a call, so they compile once per
/// scalar and a group named at run time is as fast as one named in the source.
#[derive(Clone)]
pub struct AnyGroup<T: Field>(Arc<Erased<T>>);

struct Erased<T> {
    group: Box<dyn Batches<T>>,
    dim: usize,
    lie_algebra: OnceLock<Vec<T>>,
    freedom: OnceLock<usize>,
    kind: OnceLock<Kind>,
    subspaces: OnceLock<Vec<Vec<T>>>,
}

/// The object-safe part of [`CompactGroup`].
trait Batches<T>: Send + Sync {
    fn label(&self) -> String;
    fn round_blocks(&self, blocks: &mut [T]);
    fn draw_blocks(&self, rng: &mut dyn Rng, blocks: &mut [T]);
    fn declared(&self) -> Option<Structure<T>>;
    fn algebra(&self) -> Vec<T>;
    fn freedom(&self) -> usize;
}

impl<G: CompactGroup> Batches<G::Scalar> for G {
    fn label(&self) -> String {
        self.name()
    }
    fn round_blocks(&self, blocks: &mut [G::Scalar]) {
        self.round(blocks);
    }
    fn draw_blocks(&self, rng: &mut dyn Rng, blocks: &mut [G::Scalar]) {
        self.sample_blocks(rng, blocks);
    }
    fn declared(&self) -> Option<Structure<G::Scalar>> {
        self.structure()
    }
    fn algebra(&self) -> Vec<G::Scalar> {
        self.lie_algebra()
    }
    fn freedom(&self) -> usize {
        self.degrees_of_freedom()
    }
}

impl<T: Field> AnyGroup<T> {
    /// Erases a group's type.
    pub fn new<G: CompactGroup<Scalar = T>>(group: G) -> Self {
        if let Some(erased) = (&group as &dyn Any).downcast_ref::<Self>() {
            return erased.clone();
        }
        let dim = group.dim();
        let (lie_algebra, freedom, kind, subspaces) = Default::default();
        Self(Arc::new(Erased {
            group: Box::new(group),
            dim,
            lie_algebra,
            freedom,
            kind,
            subspaces,
        }))
    }

    /// Whether the group holds every unitary matrix, every rotation, or fewer.
    pub fn kind(&self) -> Kind {
        *self.0.kind.get_or_init(|| {
            self.structure().map_or_else(|| probe::kind(self), |declared| declared.kind())
        })
    }

    /// Orthonormal bases, each `d × size` by rows, of the irreducible subspaces that every element
    /// maps into themselves. Empty if the whole space is the only one.
    pub fn invariant_subspaces(&self) -> &[Vec<T>] {
        self.0.subspaces.get_or_init(|| match self.structure() {
            Some(Structure::Subspaces(bases)) => bases,
            None | Some(Structure::Product(_)) if self.kind() == Kind::Subgroup => {
                probe::invariant_subspaces(self)
            }
            _ => Vec::new(),
        })
    }

    /// As [`round`](CompactGroup::round). The nearest element is unique, so where the library knows a
    /// quick way to it, that stands in for the group's own.
    pub fn round_quickly(&self, blocks: &mut [T]) {
        match self.kind() {
            Kind::Unitary => polar_factors(self.dim(), blocks),
            Kind::Rotations => nearest_rotations(self.dim(), bytemuck::cast_slice_mut(blocks)),
            Kind::Subgroup => self.round(blocks),
        }
    }

    /// The same, on several threads if there are many blocks.
    pub fn round_in_parallel(&self, blocks: &mut [T]) {
        parallel::map_items(blocks, self.dim().pow(2), |_, blocks| self.round_quickly(blocks));
    }

    /// An orthonormal basis of the Lie algebra by its nonzero reals, as `(coordinate, place among
    /// the block's reals, value)`.
    pub fn algebra_terms(&self) -> Vec<(usize, usize, f64)> {
        if self.kind() != Kind::Subgroup {
            // Every skew-Hermitian matrix, without spelling out d⁴ numbers.
            return block::skew_hermitian_terms::<T>(self.dim());
        }
        let (basis, length) = (self.lie_algebra(), self.dim().pow(2) * T::PARTS);
        let reals = bytemuck::cast_slice::<T, f64>(&basis).iter().enumerate();
        let nonzero = reals.filter(|(_, value)| value.abs() > 1e-14);
        nonzero.map(|(k, &value)| (k / length, k % length, value)).collect()
    }

    fn matrix(&self, entries: &[T]) -> Mat<T> {
        let d = self.dim();
        Mat::from_fn(d, d, |row, column| entries[row * d + column])
    }
}

impl<T: Field> CompactGroup for AnyGroup<T> {
    type Scalar = T;
    type Element = Mat<T>;

    fn dim(&self) -> usize {
        self.0.dim
    }

    fn embed(&self, element: &Mat<T>, mut out: MatMut<'_, T>) {
        let d = self.dim();
        (0..d * d).for_each(|k| out[(k / d, k % d)] = element[(k / d, k % d)]);
    }

    fn project(&self, block: MatRef<'_, T>) -> Mat<T> {
        let mut entries = block::from_matrix(block);
        self.round(&mut entries);
        self.matrix(&entries)
    }

    fn name(&self) -> String {
        self.0.group.label()
    }

    fn sample(&self, rng: &mut dyn Rng) -> Mat<T> {
        let mut entries = vec![T::ZERO; self.dim().pow(2)];
        self.sample_blocks(rng, &mut entries);
        self.matrix(&entries)
    }

    fn sample_blocks(&self, rng: &mut dyn Rng, blocks: &mut [T]) {
        self.0.group.draw_blocks(rng, blocks);
    }

    fn structure(&self) -> Option<Structure<T>> {
        self.0.group.declared()
    }

    fn round(&self, blocks: &mut [T]) {
        self.0.group.round_blocks(blocks);
    }

    fn lie_algebra(&self) -> Vec<T> {
        self.0.lie_algebra.get_or_init(|| self.0.group.algebra()).clone()
    }

    fn degrees_of_freedom(&self) -> usize {
        *self.0.freedom.get_or_init(|| self.0.group.freedom())
    }
}

impl<T: Field> fmt::Debug for AnyGroup<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.name())
    }
}
