//! Blocks of vectors whose rows are padded to fill registers, in either precision.

use std::ops::Mul;

use bytemuck::Pod;

use crate::{Buffer, parallel, vectorised};

/// `f32` or `f64`.
pub(crate) trait Real: Pod + Send + Sync + Into<f64> + Mul<Output = Self> {
    fn rounded(value: f64) -> Self;

    /// `self + a·b`, in one instruction where the processor has it, and in any order within a sum.
    fn add_product(self, a: Self, b: Self) -> Self;
}

macro_rules! real {
    ($($type:ty)*) => {$(
        impl Real for $type {
            #[inline(always)]
            fn rounded(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn add_product(self, a: Self, b: Self) -> Self {
                self.algebraic_add(a.algebraic_mul(b))
            }
        }
    )*};
}
real!(f32 f64);

/// Working memory for low precision products, kept between them.
#[derive(Default)]
pub struct Scratch(Option<Buffer<f64>>);

impl Scratch {
    /// Holds whatever it was last left with.
    pub(crate) fn get<F: Real>(&mut self, length: usize) -> &mut [F] {
        let words = (length * size_of::<F>()).div_ceil(size_of::<f64>());
        self.0.take_if(|buffer| buffer.len() < words);
        &mut bytemuck::cast_slice_mut(self.0.get_or_insert_with(|| Buffer::zeros(words)))[..length]
    }

    /// Arrays that each start on a cache line, and at another place within a page.
    pub(crate) fn arrays<F: Real, const N: usize>(&mut self, length: usize) -> [&mut [F]; N] {
        let stride = (length.div_ceil(16) | 1) * 16;
        let mut rest = self.get(N * stride);
        [(); N].map(|()| {
            let (array, later) = std::mem::take(&mut rest).split_at_mut(stride);
            rest = later;
            &mut array[..length]
        })
    }
}

/// Rows of `width` reals, of which the first `taken` go into padded rows of `lanes`.
#[derive(Clone, Copy)]
pub(crate) struct Padding {
    pub width: usize,
    pub lanes: usize,
    pub taken: usize,
}

impl Padding {
    pub(crate) const fn new(width: usize, lanes: usize) -> Self {
        Self { width, lanes, taken: if width < lanes { width } else { lanes } }
    }

    /// `padded = factor·x`.
    pub(crate) fn pad<F: Real>(self, x: &[f64], factor: f64, padded: &mut [F]) {
        parallel::map_items(padded, self.lanes, |first, padded| {
            let x = &x[first * self.width..];
            if self.taken < self.lanes {
                padded.fill(F::rounded(0.0));
            }
            vectorised!(self.each_row(padded.len() / self.lanes, |wide, narrow, length| {
                let pairs = padded[narrow..][..length].iter_mut().zip(&x[wide..][..length]);
                pairs.for_each(|(to, from)| *to = F::rounded(from * factor));
            }))
        });
    }

    /// `y = factor·padded`.
    pub(crate) fn unpad<F: Real>(self, padded: &[F], factor: f64, y: &mut [f64]) {
        parallel::map_items(y, self.width, |first, y| {
            let padded = &padded[first * self.lanes..];
            vectorised!(self.each_row(y.len().div_ceil(self.width), |wide, narrow, length| {
                let pairs = y[wide..][..length].iter_mut().zip(&padded[narrow..][..length]);
                pairs.for_each(|(to, &from)| *to = from.into() * factor);
            }))
        });
    }

    /// Visits the start of each row, plain and padded, with its length, which is a constant if it is
    /// short.
    #[inline(always)]
    fn each_row(self, rows: usize, mut visit: impl FnMut(usize, usize, usize)) {
        macro_rules! rows_of {
            ($length:expr) => {
                for row in 0..rows {
                    visit(self.width * row, self.lanes * row, $length);
                }
            };
        }
        match self.taken {
            _ if self.width == self.lanes => visit(0, 0, rows * self.width),
            3 => rows_of!(3),
            5 => rows_of!(5),
            taken => rows_of!(taken),
        }
    }
}
