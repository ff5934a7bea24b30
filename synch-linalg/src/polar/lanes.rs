//! Numbers of many blocks side by side, one block to a SIMD lane.
//!
//! Everything is inlined, since only code inside pulp's dispatch may use the wider instructions.

use std::ops::{Add, Div, Mul, Sub};

use pulp::Simd;

/// One real number per lane, in `N` registers so that their latencies overlap.
#[derive(Clone, Copy)]
pub(super) struct Lanes<S: Simd, const N: usize = 1> {
    simd: S,
    registers: [S::f64s; N],
}

macro_rules! lanewise {
    ($(#[$doc:meta])* $visible:vis fn $name:ident($($other:ident),*) = $operation:ident) => {
        $(#[$doc])*
        #[inline(always)]
        $visible fn $name(mut self, $($other: Self),*) -> Self {
            for k in 0..N {
                self.registers[k] = self.simd.$operation(self.registers[k], $($other.registers[k]),*);
            }
            self
        }
    };
}

impl<S: Simd, const N: usize> Lanes<S, N> {
    pub const COUNT: usize = N * size_of::<S::f64s>() / size_of::<f64>();

    #[inline(always)]
    pub fn splat(simd: S, value: f64) -> Self {
        Self { simd, registers: [simd.splat_f64s(value); N] }
    }

    #[inline(always)]
    pub fn constant(self, value: f64) -> Self {
        Self::splat(self.simd, value)
    }

    #[inline(always)]
    pub fn values(&self) -> &[f64] {
        bytemuck::cast_slice(&self.registers)
    }

    #[inline(always)]
    pub fn values_mut(&mut self) -> &mut [f64] {
        bytemuck::cast_slice_mut(&mut self.registers)
    }

    lanewise!(pub fn sqrt() = sqrt_f64s);
    lanewise!(pub fn abs() = abs_f64s);
    lanewise!(pub fn neg() = neg_f64s);
    lanewise!(pub fn min(other) = min_f64s);
    lanewise!(pub fn max(other) = max_f64s);
    lanewise!(pub fn mul_add(factor, term) = mul_add_e_f64s);

    /// `then` in the lanes that exceed `bound`, and `otherwise` in the rest and for NaN.
    #[inline(always)]
    pub fn if_above(self, bound: Self, mut then: Self, otherwise: Self) -> Self {
        for k in 0..N {
            let above = self.simd.greater_than_f64s(self.registers[k], bound.registers[k]);
            then.registers[k] =
                self.simd.select_f64s(above, then.registers[k], otherwise.registers[k]);
        }
        then
    }

    /// Whether any lane is set, for flags that are 0 or 1.
    #[inline(always)]
    pub fn any(self) -> bool {
        let mut total = self.registers[0];
        for k in 1..N {
            total = self.simd.add_f64s(total, self.registers[k]);
        }
        self.simd.reduce_sum_f64s(total) > 0.0
    }

    /// 1 in the lanes that exceed `bound`, else 0.
    #[inline(always)]
    pub fn exceeds(self, bound: Self) -> Self {
        self.if_above(bound, self.constant(1.0), self.constant(0.0))
    }

    /// 1 in the lanes that lie within [`SAFE_SQUARES`](super::by_svd::SAFE_SQUARES), else 0.
    #[inline(always)]
    pub fn is_safe_square(self) -> Self {
        let (least, most) = super::by_svd::SAFE_SQUARES.into_inner();
        self.exceeds(self.constant(least)) * self.constant(most).exceeds(self)
    }
}

macro_rules! operator {
    ($Trait:ident, $name:ident, $operation:ident) => {
        impl<S: Simd, const N: usize> $Trait for Lanes<S, N> {
            type Output = Self;
            lanewise!(fn $name(other) = $operation);
        }

        impl<S: Simd, const N: usize> $Trait<f64> for Lanes<S, N> {
            type Output = Self;
            #[inline(always)]
            fn $name(self, other: f64) -> Self {
                self.$name(self.constant(other))
            }
        }
    };
}

operator!(Add, add, add_f64s);
operator!(Sub, sub, sub_f64s);
operator!(Mul, mul, mul_f64s);
operator!(Div, div, div_f64s);

/// Gives each lane one of `blocks`, which are as long as `lanes`. Spare lanes repeat the last.
#[inline(always)]
pub(super) fn load<S: Simd, const N: usize>(blocks: &[f64], lanes: &mut [Lanes<S, N>]) {
    let length = lanes.len();
    for lane in 0..Lanes::<S, N>::COUNT {
        let block = &blocks[(lane * length).min(blocks.len() - length)..][..length];
        for k in 0..length {
            lanes[k].values_mut()[lane] = block[k];
        }
    }
}

/// Copies one lane out to `block`.
#[inline(always)]
pub(super) fn store<S: Simd, const N: usize>(
    lanes: &[Lanes<S, N>],
    lane: usize,
    block: &mut [f64],
) {
    for (entry, lanes) in block.iter_mut().zip(lanes) {
        *entry = lanes.values()[lane];
    }
}
