//! Polar decompositions of real 3×3 blocks, from the Cayley–Hamilton theorem.
//!
//! With `s₁ = σ₁ + σ₂ + σ₃`, `s₂ = σ₁σ₂ + σ₁σ₃ + σ₂σ₃` and `s₃ = σ₁σ₂σ₃`, both factors are short
//! polynomials in `X` over `s₁s₂ − s₃`. Giving `σ₃` the determinant's sign yields the nearest
//! rotation. No fused operation is used, so a block's bits do not depend on the register width.

use pulp::{Arch, Simd, WithSimd};

use super::by_svd::{Onto, round_by_svd};
use super::lanes::{self, Lanes};
use super::rank_one::RankOne;
use super::sums::Sums;

const REGISTERS: usize = 2;

/// Newton's method needs about 3 steps, and up to this many next to [`LEAST_GAP`].
const MAX_STEPS: usize = 12;

/// The least `(σ₁ + σ₂)(σ₁ + σ₃)(σ₂ + σ₃)/‖X‖³` at which the formulas keep 13 digits.
const LEAST_GAP: f64 = 0.04;

type Matrix3<S, const N: usize> = [Lanes<S, N>; 9];

/// A matrix from an expression for its entries. A closure might not be inlined.
macro_rules! matrix {
    (|$i:ident, $j:ident| $entry:expr) => {
        matrix!(@ $i, $j, $entry, (0 0) (0 1) (0 2) (1 0) (1 1) (1 2) (2 0) (2 1) (2 2))
    };
    (@ $i:ident, $j:ident, $entry:expr, $(($row:literal $column:literal))*) => {
        [$({
            let ($i, $j): (usize, usize) = ($row, $column);
            $entry
        }),*]
    };
}

#[inline(always)]
fn transpose<S: Simd, const N: usize>(x: &Matrix3<S, N>) -> Matrix3<S, N> {
    matrix!(|i, j| x[3 * j + i])
}

#[inline(always)]
fn row_product<S: Simd, const N: usize>(
    (a, i): (&Matrix3<S, N>, usize),
    (b, j): (&Matrix3<S, N>, usize),
) -> Lanes<S, N> {
    a[3 * i] * b[3 * j] + a[3 * i + 1] * b[3 * j + 1] + a[3 * i + 2] * b[3 * j + 2]
}

/// `XXᵀ`.
#[inline(always)]
fn gram<S: Simd, const N: usize>(x: &Matrix3<S, N>) -> Matrix3<S, N> {
    matrix!(|i, j| row_product((x, i.min(j)), (x, i.max(j))))
}

/// `A·X`.
#[inline(always)]
fn product<S: Simd, const N: usize>(a: &Matrix3<S, N>, x: &Matrix3<S, N>) -> Matrix3<S, N> {
    let columns = transpose(x);
    matrix!(|i, j| row_product((a, i), (&columns, j)))
}

#[inline(always)]
fn cofactors<S: Simd, const N: usize>(x: &Matrix3<S, N>) -> Matrix3<S, N> {
    matrix!(|i, j| {
        let (a, b, k, l) = ((i + 1) % 3 * 3, (i + 2) % 3 * 3, (j + 1) % 3, (j + 2) % 3);
        x[a + k] * x[b + l] - x[a + l] * x[b + k]
    })
}

#[inline(always)]
fn norm_squared<S: Simd, const N: usize>(x: &Matrix3<S, N>) -> Lanes<S, N> {
    row_product((x, 0), (x, 0)) + row_product((x, 1), (x, 1)) + row_product((x, 2), (x, 2))
}

struct Invariants<S: Simd, const N: usize> {
    s1: Lanes<S, N>,
    s2: Lanes<S, N>,
    s3: Lanes<S, N>,
    /// `1/(s₁s₂ − s₃)`.
    shrink: Lanes<S, N>,
    /// 1 where the formulas are accurate, else 0.
    trusted: Lanes<S, N>,
}

impl<S: Simd, const N: usize> Invariants<S, N> {
    /// `s₁` is the largest root of `(s² − ‖X‖²)² − 8s₃s − 4‖cof X‖²`. All four roots are real, so
    /// Newton's method descends to it from any upper bound.
    #[inline(always)]
    fn new(x: &Matrix3<S, N>, cofactors: &Matrix3<S, N>, s3: Lanes<S, N>) -> Self {
        let (square, minors) = (norm_squared(x), norm_squared(cofactors));
        let norm = square.sqrt();
        let mut s1 = (square + (minors + s3.abs() * norm * 12f64.sqrt()).sqrt() * 2.0).sqrt();
        let mut moving = s1.constant(1.0);
        for _ in 0..MAX_STEPS {
            let s2 = (s1 * s1 - square) * 0.5;
            let step = (s2 * s2 - s1 * s3 * 2.0 - minors) / ((s1 * s2 - s3) * 2.0);
            s1 = s1 - step * moving;
            moving = moving * step.abs().exceeds(norm * 1e-9);
            if !moving.any() {
                break;
            }
        }
        let s2 = (s1 * s1 - square) * 0.5;
        let gap = s1 * s2 - s3;
        let trusted = square.is_safe_square() * gap.exceeds(square * norm * LEAST_GAP) - moving;
        Self { s1, s2, s3, shrink: gap.constant(1.0) / gap, trusted }
    }

    /// `√A = ((s₁² − s₂)A − A² + s₁s₃I)/(s₁s₂ − s₃)` for `A = XXᵀ`.
    #[inline(always)]
    fn absolute_value(&self, x: &Matrix3<S, N>) -> Matrix3<S, N> {
        let a = gram(x);
        let (squared, linear) = (gram(&a), self.s1 * self.s1 - self.s2);
        matrix!(|i, j| {
            let entry = linear * a[3 * i + j] - squared[3 * i + j];
            (if i == j { entry + self.s1 * self.s3 } else { entry }) * self.shrink
        })
    }
}

/// `U = ((s₁² − s₂)X + s₁·cof X − XXᵀX)/(s₁s₂ − s₃)`, and whether to trust it.
#[inline(always)]
fn nearest<S: Simd, const N: usize>(x: &Matrix3<S, N>, onto: Onto) -> (Matrix3<S, N>, Lanes<S, N>) {
    let cofactors = cofactors(x);
    let determinant = row_product((x, 0), (&cofactors, 0));
    let one = determinant.constant(1.0);
    let sign = match onto {
        Onto::Unitaries => determinant.if_above(one.constant(0.0), one, one.neg()),
        Onto::Rotations => one,
    };
    let Invariants { s1, s2, shrink, trusted, .. } =
        Invariants::new(x, &cofactors, determinant * sign);
    let (linear, cubed) = (s1 * s1 - s2, product(&gram(x), x));
    let u = matrix!(|i, j| {
        let k = 3 * i + j;
        (linear * x[k] + s1 * sign * cofactors[k] - cubed[k]) * shrink
    });
    // One Newton–Schulz step makes it orthogonal to rounding even where the gap is small.
    let cubed = product(&gram(&u), &u);
    (matrix!(|i, j| u[3 * i + j] + (u[3 * i + j] - cubed[3 * i + j]) * 0.5), trusted)
}

#[inline(always)]
fn round_in_lanes<S: Simd, const N: usize>(simd: S, blocks: &mut [[f64; 9]], onto: Onto) {
    let mut x = [Lanes::<S, N>::splat(simd, 0.0); 9];
    for batch in blocks.chunks_mut(Lanes::<S, N>::COUNT) {
        lanes::load(batch.as_flattened(), &mut x);
        let (rounded, trusted) = nearest(&x, onto);
        for (lane, (entries, &trusted)) in batch.iter_mut().zip(trusted.values()).enumerate() {
            if trusted > 0.0 {
                lanes::store(&rounded, lane, entries);
            } else if let Some(block) = RankOne::new(entries) {
                *entries = block.rotation();
            } else {
                round_by_svd(3, entries, onto);
            }
        }
    }
}

pub(super) fn round(blocks: &mut [[f64; 9]], onto: Onto) {
    struct Round<'a>(&'a mut [[f64; 9]], Onto);
    impl WithSimd for Round<'_> {
        type Output = ();
        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) {
            round_in_lanes::<S, REGISTERS>(simd, self.0, self.1);
        }
    }
    if blocks.len() == 1 {
        round_in_lanes::<_, 1>(pulp::Scalar::new(), blocks, onto);
    } else {
        Arch::new().dispatch(Round(blocks, onto));
    }
}

pub(super) fn add_absolute_values(sums: Sums<'_, f64>) {
    struct Add<'a>(Sums<'a, f64>);
    impl WithSimd for Add<'_> {
        type Output = ();
        #[inline(always)]
        fn with_simd<S: Simd>(mut self, simd: S) {
            let count = Lanes::<S, REGISTERS>::COUNT;
            let mut x = [Lanes::<S, REGISTERS>::splat(simd, 0.0); 9];
            for (number, batch) in self.0.blocks.chunks(9 * count).enumerate() {
                lanes::load(batch, &mut x);
                let cofactors = cofactors(&x);
                let s3 = row_product((&x, 0), (&cofactors, 0)).abs();
                let invariants = Invariants::new(&x, &cofactors, s3);
                let roots =
                    [invariants.absolute_value(&x), invariants.absolute_value(&transpose(&x))];
                let trusted = &invariants.trusted.values()[..batch.len() / 9];
                self.0.add_lanes(3, number * count, [&roots[0], &roots[1]], trusted);
            }
        }
    }
    Arch::new().dispatch(Add(sums));
}
