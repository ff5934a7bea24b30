//! The group of all unitary matrices, in which every other lies.

use std::marker::PhantomData;

use synch_linalg::{Field, block, polar_factor, polar_factors};
use synch_traits::{AnyGroup, CompactGroup, Mat, MatMut, MatRef, Structure};

/// O(d) or U(d), by the scalars.
pub fn unitaries<T: Field>(d: usize) -> AnyGroup<T> {
    AnyGroup::new(Unitaries(d, PhantomData))
}

#[derive(Clone)]
struct Unitaries<T>(usize, PhantomData<T>);

impl<T: Field> CompactGroup for Unitaries<T> {
    type Scalar = T;
    type Element = Mat<T>;

    fn dim(&self) -> usize {
        self.0
    }

    fn embed(&self, element: &Mat<T>, mut out: MatMut<'_, T>) {
        let d = self.0;
        (0..d * d).for_each(|k| out[(k / d, k % d)] = element[(k / d, k % d)]);
    }

    fn project(&self, block: MatRef<'_, T>) -> Mat<T> {
        polar_factor(block)
    }

    fn round(&self, blocks: &mut [T]) {
        polar_factors(self.0, blocks);
    }

    fn structure(&self) -> Option<Structure<T>> {
        Some(Structure::Unitary)
    }

    fn degrees_of_freedom(&self) -> usize {
        block::unitary_freedom::<T>(self.0)
    }
}
