//! Polar decompositions of sizes 1 and 2.

use super::by_svd::{Onto, SAFE_SQUARES, round_by_svd};
use crate::{Field, block, c64};

/// `x/|x|`, or one where `x` is zero or not finite.
#[inline(always)]
pub(super) fn phase<T: Field>(x: T) -> T {
    let square = x.modulus_squared();
    if !SAFE_SQUARES.contains(&square) {
        extreme_phase(x)
    } else if T::IS_COMPLEX {
        x * square.sqrt().recip()
    } else {
        T::from_real(1f64.copysign(x.re()))
    }
}

#[cold]
#[inline(never)]
fn extreme_phase<T: Field>(x: T) -> T {
    let scaled = x / block::largest_part(&[x]);
    let square = scaled.modulus_squared();
    if square.is_finite() { scaled / square.sqrt() } else { T::ONE }
}

/// `|x|`, with the slow overflow-free form only where it is needed.
#[inline(always)]
pub(super) fn modulus<T: Field>(x: T) -> f64 {
    let square = x.modulus_squared();
    if !T::IS_COMPLEX {
        x.re().abs()
    } else if SAFE_SQUARES.contains(&square) {
        square.sqrt()
    } else {
        extreme_modulus(x)
    }
}

/// Once inlined, `hypot` would be called on every path.
#[cold]
#[inline(never)]
fn extreme_modulus<T: Field>(x: T) -> f64 {
    x.modulus()
}

/// The 2×2 rotations are the unit complex numbers.
#[inline(always)]
pub(super) fn rotation(x: &mut [f64; 4]) {
    let turn = phase(c64::new(x[0].midpoint(x[3]), x[2].midpoint(-x[1])));
    *x = [turn.re, -turn.im, turn.im, turn.re];
}

/// `X + phase(det X)·adj(X)ᴴ` is `σ₁ + σ₂` times the polar factor.
#[inline(always)]
pub(super) fn polar_factor<T: Field>(x: &mut [T; 4]) {
    if !SAFE_SQUARES.contains(&block::norm_squared(x)) {
        return round_by_svd(2, x, Onto::Unitaries);
    }
    let turn = phase(block::determinant(2, x));
    let (a, b) = (x[0] + turn * x[3].conjugate(), x[1] - turn * x[2].conjugate());
    let shrink = (a.modulus_squared() + b.modulus_squared()).sqrt().recip();
    let (a, b) = (a * shrink, b * shrink);
    *x = [a, b, -turn * b.conjugate(), turn * a.conjugate()];
}

/// `(XXᴴ)^½` and `(XᴴX)^½` by `√A = (A + σ₁σ₂I)/(σ₁ + σ₂)`. `None` at an extreme scale.
#[inline(always)]
pub(super) fn absolute_values<T: Field>(x: &[T; 4]) -> Option<[[T; 4]; 2]> {
    let square = block::norm_squared(x);
    if !SAFE_SQUARES.contains(&square) {
        return None;
    }
    let product = modulus(block::determinant(2, x));
    let shrink = (square + 2.0 * product).sqrt().recip();
    let root = |[a, b, c, d]: [T; 4]| {
        let diagonal = |x: T, y: T| (x.modulus_squared() + y.modulus_squared() + product) * shrink;
        let corner = (a * c.conjugate() + b * d.conjugate()) * shrink;
        [T::from_real(diagonal(a, b)), corner, corner.conjugate(), T::from_real(diagonal(c, d))]
    };
    Some([root(*x), root([x[0], x[2], x[1], x[3]].map(T::conjugate))])
}
