//! The product of two groups.

use synch_linalg::block;
use synch_traits::{CompactGroup, Field, MatMut, MatRef, Structure};

/// The direct product of two groups, as block-diagonal matrices. It is complex if either is.
/// An element is a pair; nest products for more factors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Product<A, B> {
    first: A,
    second: B,
}

impl<A: CompactGroup, B: CompactGroup> Product<A, B> {
    /// `first × second`.
    pub const fn new(first: A, second: B) -> Self {
        Self { first, second }
    }

    fn corners(&self) -> [Corner; 2] {
        let (first, whole) = (self.first.dim(), self.dim());
        [
            Corner { start: 0, size: first, whole },
            Corner { start: first, size: whole - first, whole },
        ]
    }
}

fn factor_sizes(group: &impl CompactGroup) -> Option<Vec<usize>> {
    Some(match group.structure()? {
        Structure::Product(sizes) => sizes,
        _ => vec![group.dim()],
    })
}

/// Where one factor sits on the diagonal of the whole matrix.
#[derive(Clone, Copy)]
struct Corner {
    start: usize,
    size: usize,
    whole: usize,
}

impl Corner {
    fn places(self) -> impl Iterator<Item = usize> {
        let span = self.start..self.start + self.size;
        span.clone().flat_map(move |row| span.clone().map(move |column| row * self.whole + column))
    }

    /// The factor's part of each block. A real factor is nearest to a block's real part.
    fn gather<T: Field, Part: Field>(self, blocks: &[T]) -> Vec<Part> {
        let blocks = blocks.chunks_exact(self.whole.pow(2).max(1));
        let mut parts = Vec::with_capacity(blocks.len() * self.size.pow(2));
        blocks.for_each(|entries| {
            self.places().for_each(|place| parts.push(entries[place].to_field()))
        });
        parts
    }

    fn scatter<T: Field, Part: Field>(self, parts: &[Part], blocks: &mut [T]) {
        let blocks = blocks.chunks_exact_mut(self.whole.pow(2).max(1));
        for (entries, part) in blocks.zip(parts.chunks_exact(self.size.pow(2).max(1))) {
            self.places().zip(part).for_each(|(place, entry)| entries[place] = entry.to_field());
        }
    }

    fn padded<T: Field, Part: Field>(self, parts: &[Part]) -> Vec<T> {
        let mut blocks = vec![T::ZERO; parts.len() / self.size.pow(2).max(1) * self.whole.pow(2)];
        self.scatter(parts, &mut blocks);
        blocks
    }
}

impl<A: CompactGroup, B: CompactGroup> CompactGroup for Product<A, B> {
    type Scalar = <A::Scalar as Field>::Or<B::Scalar>;
    type Element = (A::Element, B::Element);

    fn dim(&self) -> usize {
        self.first.dim().saturating_add(self.second.dim())
    }

    fn embed(&self, (a, b): &Self::Element, mut out: MatMut<'_, Self::Scalar>) {
        let [first, second] = self.corners();
        let mut entries = first.padded(&self.first.to_block(a));
        second.scatter(&self.second.to_block(b), &mut entries);
        let d = self.dim();
        entries.into_iter().enumerate().for_each(|(k, entry)| out[(k / d, k % d)] = entry);
    }

    fn project(&self, block: MatRef<'_, Self::Scalar>) -> Self::Element {
        let ([first, second], entries) = (self.corners(), block::from_matrix(block));
        (
            self.first.project(block::view(first.size, &first.gather(&entries))),
            self.second.project(block::view(second.size, &second.gather(&entries))),
        )
    }

    fn name(&self) -> String {
        format!("{}x{}", self.first.name(), self.second.name())
    }

    fn round(&self, blocks: &mut [Self::Scalar]) {
        let [first, second] = self.corners();
        let (mut a, mut b) = (first.gather(blocks), second.gather(blocks));
        self.first.round(&mut a);
        self.second.round(&mut b);
        blocks.fill(Self::Scalar::ZERO);
        first.scatter(&a, blocks);
        second.scatter(&b, blocks);
    }

    fn structure(&self) -> Option<Structure<Self::Scalar>> {
        Some(Structure::Product([factor_sizes(&self.first)?, factor_sizes(&self.second)?].concat()))
    }

    fn lie_algebra(&self) -> Vec<Self::Scalar> {
        let [first, second] = self.corners();
        [first.padded(&self.first.lie_algebra()), second.padded(&self.second.lie_algebra())]
            .concat()
    }

    fn degrees_of_freedom(&self) -> usize {
        self.first.degrees_of_freedom() + self.second.degrees_of_freedom()
    }
}
