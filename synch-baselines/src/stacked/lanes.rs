//! Numbers of several problems side by side, one problem to a SIMD lane.
//!
//! Everything is inlined, since only code inside the dispatch may use the wider instructions.

use std::ops::{Add, Mul, Sub};

pub(super) const LANES: usize = 4;

#[derive(Clone, Copy)]
#[repr(align(32))]
pub(super) struct Lanes(pub [f64; LANES]);

impl Lanes {
    pub const ZERO: Self = Self([0.0; LANES]);

    #[inline(always)]
    pub fn each(value: impl Fn(usize) -> f64) -> Self {
        Self([value(0), value(1), value(2), value(3)])
    }

    #[inline(always)]
    pub fn splat(value: f64) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub fn map(self, function: impl Fn(f64) -> f64) -> Self {
        Self::each(|lane| function(self.0[lane]))
    }

    /// `self + a·b`.
    #[inline(always)]
    fn plus(self, a: Self, b: Self) -> Self {
        Self::each(|lane| a.0[lane].mul_add(b.0[lane], self.0[lane]))
    }
}

// Algebraic operations would let the compiler vectorise along the sums instead of across the lanes.
macro_rules! operator {
    ($Trait:ident, $name:ident) => {
        impl $Trait for Lanes {
            type Output = Self;
            #[inline(always)]
            fn $name(self, other: Self) -> Self {
                Self::each(|lane| self.0[lane].$name(other.0[lane]))
            }
        }
    };
}
operator!(Add, add);
operator!(Sub, sub);
operator!(Mul, mul);

/// A real number if `P` is one, and a complex number if it is two.
#[derive(Clone, Copy)]
pub(super) struct Number<const P: usize>(pub [Lanes; P]);

impl<const P: usize> Number<P> {
    pub const ZERO: Self = Self([Lanes::ZERO; P]);

    #[inline(always)]
    pub fn new(re: Lanes, im: Lanes) -> Self {
        let mut parts = [im; P];
        parts[0] = re;
        Self(parts)
    }

    #[inline(always)]
    pub fn re(self) -> Lanes {
        self.0[0]
    }

    /// Meaningless for a real number, which drops whatever is made of it.
    #[inline(always)]
    fn im(self) -> Lanes {
        self.0[P - 1]
    }

    #[inline(always)]
    pub fn conjugate(self) -> Self {
        Self::new(self.re(), self.im().map(|part| -part))
    }

    #[inline(always)]
    pub fn scaled(self, factor: Lanes) -> Self {
        Self::new(self.re() * factor, self.im() * factor)
    }

    /// `Re(conj(self)·other)`.
    #[inline(always)]
    pub fn dot(self, other: Self) -> Lanes {
        if P == 1 {
            self.re() * other.re()
        } else {
            (self.re() * other.re()).plus(self.im(), other.im())
        }
    }

    /// `self + a·b`.
    #[inline(always)]
    pub fn plus(self, a: Self, b: Self) -> Self {
        let re = self.re().plus(a.re(), b.re());
        if P == 1 {
            Self::new(re, re)
        } else {
            let im = self.im().plus(a.re(), b.im()).plus(a.im(), b.re());
            Self::new(re.plus(a.conjugate().im(), b.im()), im)
        }
    }
}

impl<const P: usize> Add for Number<P> {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self::new(self.re() + other.re(), self.im() + other.im())
    }
}

impl<const P: usize> Sub for Number<P> {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self::new(self.re() - other.re(), self.im() - other.im())
    }
}

/// One row of an `nd × d` matrix.
pub(super) type Row<const P: usize, const D: usize> = [Number<P>; D];
pub(super) type Square<const P: usize, const D: usize> = [Row<P, D>; D];

/// `aᴴb`.
#[inline(always)]
pub(super) fn inner_products<const P: usize, const D: usize>(
    a: &[Row<P, D>],
    b: &[Row<P, D>],
) -> Square<P, D> {
    let mut sums = [[Number::ZERO; D]; D];
    for (a, b) in a.iter().zip(b) {
        for k in 0..D * D {
            sums[k / D][k % D] = sums[k / D][k % D].plus(a[k / D].conjugate(), b[k % D]);
        }
    }
    sums
}

/// `row·square`.
#[inline(always)]
pub(super) fn times<const P: usize, const D: usize>(
    row: &Row<P, D>,
    square: &Square<P, D>,
) -> Row<P, D> {
    let mut out = [Number::ZERO; D];
    for k in 0..D * D {
        out[k % D] = out[k % D].plus(row[k / D], square[k / D][k % D]);
    }
    out
}

/// `Re tr(aᴴb)`.
#[inline(always)]
pub(super) fn dot<const P: usize>(a: &[Number<P>], b: &[Number<P>]) -> Lanes {
    let mut sum = Lanes::ZERO;
    for (a, b) in a.iter().zip(b) {
        sum = sum + a.dot(*b);
    }
    sum
}

/// Overwrites the lower triangle of a Hermitian matrix of this `size` with its Cholesky factor, whose
/// diagonal is inverted. Where the matrix is not positive definite, the last entry is not finite.
#[inline(always)]
pub(super) fn factorise<const P: usize>(size: usize, matrix: &mut [Number<P>]) {
    for i in 0..size {
        let (above, rest) = matrix.split_at_mut(i * size);
        let row = &mut rest[..size];
        for (j, earlier) in above.chunks_exact(size).enumerate() {
            let mut sum = Number::ZERO;
            for (a, b) in row[..j].iter().zip(earlier) {
                sum = sum.plus(*a, b.conjugate());
            }
            row[j] = (row[j] - sum).scaled(earlier[j].re());
        }
        let pivot = row[i].re() - dot(&row[..i], &row[..i]);
        row[i] = Number::new(pivot.map(|pivot| pivot.sqrt().recip()), Lanes::ZERO);
    }
}
