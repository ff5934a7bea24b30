//! A group under test, seen through its matrices, so that the checks compile once per scalar.

use std::fmt;
use std::ops::{Add, Mul, Sub};

use rand::Rng;
use synch_linalg::block;
use synch_traits::{AnyGroup, CompactGroup, Field};

/// A square matrix that prints on one line.
#[derive(Clone)]
pub(super) struct Square<T> {
    pub d: usize,
    pub entries: Vec<T>,
}

impl<T: Field> Square<T> {
    pub fn identity(d: usize) -> Self {
        Self { d, entries: block::identities(d, 1) }
    }

    pub fn gaussian(d: usize, rng: &mut dyn Rng) -> Self {
        Self { d, entries: (0..d * d).map(|_| T::standard_normal(rng)).collect() }
    }

    pub fn of<G: CompactGroup<Scalar = T>>(group: &G, element: &G::Element) -> Self {
        Self { d: group.dim(), entries: group.to_block(element) }
    }

    pub fn adjoint(&self) -> Self {
        let mut adjoint = self.clone();
        block::adjoint(self.d, &self.entries, &mut adjoint.entries);
        adjoint
    }

    pub fn scaled(&self, factor: f64) -> Self {
        Self { d: self.d, entries: self.entries.iter().map(|&entry| entry * factor).collect() }
    }

    pub fn inner(&self, other: &Self) -> f64 {
        block::inner(&self.entries, &other.entries)
    }

    pub fn distance(&self, other: &Self) -> f64 {
        block::distance_squared(&self.entries, &other.entries).sqrt()
    }

    pub fn determinant(&self) -> T {
        block::determinant(self.d, &self.entries)
    }
}

impl<T: Field> Mul for &Square<T> {
    type Output = Square<T>;
    fn mul(self, other: Self) -> Square<T> {
        let mut product = self.clone();
        block::mul([self.d; 3], &self.entries, &other.entries, &mut product.entries);
        product
    }
}

impl<T: Field> Add for Square<T> {
    type Output = Self;
    fn add(mut self, other: Self) -> Self {
        block::add_scaled(1.0, &other.entries, &mut self.entries);
        self
    }
}

impl<T: Field> Sub for Square<T> {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self + other.scaled(-1.0)
    }
}

impl<T: Field> fmt::Debug for Square<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let largest = block::largest_part(&self.entries);
        let ordinary = largest == 0.0 || (1e-2..1e4).contains(&largest);
        let number = |x: f64| if ordinary { format!("{x:.6}") } else { format!("{x:.6e}") };
        let entry = |x: &T| match (T::IS_COMPLEX, x.im() < 0.0) {
            (false, _) => number(x.re()),
            (true, true) => format!("{}{}i", number(x.re()), number(x.im())),
            (true, false) => format!("{}+{}i", number(x.re()), number(x.im().abs())),
        };
        let row = |row: &[T]| row.iter().map(entry).collect::<Vec<_>>().join(", ");
        let rows: Vec<_> = self.entries.chunks(self.d.max(1)).map(row).collect();
        write!(formatter, "[[{}]]", rows.join("], ["))
    }
}

/// Every method of [`CompactGroup`], on matrices.
pub(super) trait Subject<T: Field> {
    fn size(&self) -> usize;
    fn projection(&self, block: &Square<T>) -> Square<T>;
    fn draw(&self, rng: &mut dyn Rng) -> Square<T>;
    fn neutral(&self) -> Square<T>;
    /// Two samples and what `compose` makes of them.
    fn draw_product(&self, rng: &mut dyn Rng) -> [Square<T>; 3];
    /// A sample and what `inverse` makes of it.
    fn draw_inverse(&self, rng: &mut dyn Rng) -> [Square<T>; 2];
    fn claimed_freedom(&self) -> usize;
    /// For `round` and `lie_algebra`, which it forwards, and for solving.
    fn erased(&self) -> AnyGroup<T>;
}

impl<G: CompactGroup> Subject<G::Scalar> for G {
    fn size(&self) -> usize {
        self.dim()
    }

    fn projection(&self, block: &Square<G::Scalar>) -> Square<G::Scalar> {
        Square::of(self, &self.project(block::view(block.d, &block.entries)))
    }

    fn draw(&self, rng: &mut dyn Rng) -> Square<G::Scalar> {
        Square::of(self, &self.sample(rng))
    }

    fn neutral(&self) -> Square<G::Scalar> {
        Square::of(self, &self.identity())
    }

    fn draw_product(&self, rng: &mut dyn Rng) -> [Square<G::Scalar>; 3] {
        let (a, b) = (self.sample(rng), self.sample(rng));
        [&a, &b, &self.compose(&a, &b)].map(|element| Square::of(self, element))
    }

    fn draw_inverse(&self, rng: &mut dyn Rng) -> [Square<G::Scalar>; 2] {
        let a = self.sample(rng);
        [&a, &self.inverse(&a)].map(|element| Square::of(self, element))
    }

    fn claimed_freedom(&self) -> usize {
        self.degrees_of_freedom()
    }

    fn erased(&self) -> AnyGroup<G::Scalar> {
        AnyGroup::new(self.clone())
    }
}
