//! The two scalar types.

use std::fmt::{Debug, Display};
use std::iter::Sum;
use std::ops::{Div, Mul, MulAssign, Neg};

use num_traits::NumAssign;
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

/// A complex number of two `f64`.
#[allow(non_camel_case_types)]
pub type c64 = num_complex::Complex<f64>;

mod sealed {
    pub trait Sealed {}
    impl Sealed for f64 {}
    impl Sealed for super::c64 {}
}

/// The scalars of an embedding: `f64` or [`c64`]. Sealed.
pub trait Field:
    sealed::Sealed
    + bytemuck::Pod
    + Debug
    + Display
    + Default
    + Send
    + Sync
    + NumAssign
    + Neg<Output = Self>
    + Mul<f64, Output = Self>
    + Div<f64, Output = Self>
    + MulAssign<f64>
    + Sum
{
    /// Complex if either this field or `O` is.
    type Or<O: Field>: Field;
    /// Whether the field is complex.
    const IS_COMPLEX: bool;
    /// Real numbers per scalar.
    const PARTS: usize = 1 + Self::IS_COMPLEX as usize;
    /// Zero.
    const ZERO: Self;
    /// One.
    const ONE: Self;

    /// `re + i·im`; the real field drops `im`.
    fn from_parts(re: f64, im: f64) -> Self;
    /// The real part.
    fn re(self) -> f64;
    /// The imaginary part.
    fn im(self) -> f64;

    /// The scalar equal to a real number.
    #[inline(always)]
    fn from_real(re: f64) -> Self {
        Self::from_parts(re, 0.0)
    }

    /// The same number in another field; a real target drops the imaginary part.
    #[inline(always)]
    fn to_field<O: Field>(self) -> O {
        O::from_parts(self.re(), self.im())
    }

    /// The complex conjugate.
    #[inline(always)]
    fn conjugate(self) -> Self {
        Self::from_parts(self.re(), -self.im())
    }

    /// The real part of `conj(self)·other`.
    #[inline(always)]
    fn real_dot(self, other: Self) -> f64 {
        let real = self.re() * other.re();
        if Self::IS_COMPLEX { real + self.im() * other.im() } else { real }
    }

    /// The squared modulus.
    #[inline(always)]
    fn modulus_squared(self) -> f64 {
        self.real_dot(self)
    }

    /// The modulus, free of overflow.
    #[inline(always)]
    fn modulus(self) -> f64 {
        if Self::IS_COMPLEX { self.re().hypot(self.im()) } else { self.re().abs() }
    }

    /// A draw from N(0, 1), or from CN(0, 1) with variance ½ in each part.
    #[inline]
    fn standard_normal<R: Rng + ?Sized>(rng: &mut R) -> Self {
        let re: f64 = rng.sample(StandardNormal);
        if Self::IS_COMPLEX {
            Self::from_parts(re, rng.sample(StandardNormal)) * std::f64::consts::FRAC_1_SQRT_2
        } else {
            Self::from_real(re)
        }
    }
}

/// Evaluates the body with `$T` as the complex or the real field. A function that is generic only
/// through this is compiled here once, and not again in every crate that calls it.
macro_rules! with_field {
    ($complex:expr, $T:ident => $body:expr) => {
        if $complex {
            type $T = $crate::c64;
            $body
        } else {
            type $T = f64;
            $body
        }
    };
}
pub(crate) use with_field;

impl Field for f64 {
    type Or<O: Field> = O;
    const IS_COMPLEX: bool = false;
    const ZERO: Self = 0.0;
    const ONE: Self = 1.0;

    #[inline(always)]
    fn from_parts(re: f64, _: f64) -> Self {
        re
    }
    #[inline(always)]
    fn re(self) -> f64 {
        self
    }
    #[inline(always)]
    fn im(self) -> f64 {
        0.0
    }
}

impl Field for c64 {
    type Or<O: Field> = c64;
    const IS_COMPLEX: bool = true;
    const ZERO: Self = c64::new(0.0, 0.0);
    const ONE: Self = c64::new(1.0, 0.0);

    #[inline(always)]
    fn from_parts(re: f64, im: f64) -> Self {
        c64::new(re, im)
    }
    #[inline(always)]
    fn re(self) -> f64 {
        self.re
    }
    #[inline(always)]
    fn im(self) -> f64 {
        self.im
    }
}
