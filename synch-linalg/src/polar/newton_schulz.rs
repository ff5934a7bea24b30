//! Polar decompositions of any size by the iteration `U ← αU(3I − α²UᴴU)/2`, one block to a lane.
//!
//! The scaling is that of Chen and Chow, "A stable scaling of Newton–Schulz for improving the sign
//! function computation of a Hermitian matrix" (2014).

use std::marker::PhantomData;

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Arch, Simd, WithSimd};

use super::by_svd::{Onto, reflects, round_by_svd};
use super::lanes::{self, Lanes};
use super::sums::Sums;
use crate::Field;

/// Larger blocks would not fit in the cache side by side.
pub(super) const MAX_SIZE: usize = 48;

/// Enough for condition numbers up to about a million.
const MAX_STEPS: usize = 30;

/// A larger `α` would send the top singular values so near zero that they lose digits.
const MAX_SCALING: f64 = 1.69;

/// The `‖I − UᴴU‖²` from which one more step reaches rounding error.
const LAST_STEP: f64 = 1e-16;

/// The `‖I − UᴴU‖²` per row of a matrix that is unitary to rounding.
const UNITARY: f64 = 1e-29;

/// A d×d matrix of `T` per lane, by rows, with the parts of a complex entry side by side.
struct LaneMatrix<S: Simd, T> {
    d: usize,
    parts: Vec<Lanes<S>>,
    scalar: PhantomData<T>,
}

impl<S: Simd, T: Field> LaneMatrix<S, T> {
    #[inline(always)]
    fn new(simd: S, d: usize) -> Self {
        Self { d, parts: vec![Lanes::splat(simd, 0.0); d * d * T::PARTS], scalar: PhantomData }
    }

    /// The place of an entry's real part.
    #[inline(always)]
    fn place(&self, row: usize, column: usize) -> usize {
        (row * self.d + column) * T::PARTS
    }

    #[inline(always)]
    fn set(&mut self, row: usize, column: usize, [re, im]: [Lanes<S>; 2]) {
        let place = self.place(row, column);
        self.parts[place] = re;
        if T::IS_COMPLEX {
            self.parts[place + 1] = im;
        }
    }

    #[inline(always)]
    fn set_adjoint(&mut self, other: &Self) {
        for row in 0..self.d {
            for column in 0..self.d {
                let entry = &other.parts[other.place(column, row)..][..T::PARTS];
                self.set(row, column, [entry[0], entry[T::PARTS - 1].neg()]);
            }
        }
    }

    #[inline(always)]
    fn scale(&mut self, factor: Lanes<S>) {
        for part in &mut self.parts {
            *part = *part * factor;
        }
    }

    #[inline(always)]
    fn add_to_diagonal(&mut self, term: Lanes<S>) {
        for part in self.parts.iter_mut().step_by((self.d + 1) * T::PARTS) {
            *part = *part + term;
        }
    }

    /// `self = a·bᴴ`. If that is known to be `hermitian`, half is computed and mirrored.
    #[inline(always)]
    fn set_product(&mut self, a: &Self, b: &Self, hermitian: bool) {
        if T::IS_COMPLEX {
            self.set_product_by_tiles::<2>(a, b, hermitian);
        } else if self.d.is_multiple_of(4) {
            self.set_product_by_tiles::<4>(a, b, hermitian);
        } else {
            self.set_product_by_tiles::<3>(a, b, hermitian);
        }
    }

    /// The last tile of a row or column overlaps the one before it.
    #[inline(always)]
    fn set_product_by_tiles<const TILE: usize>(&mut self, a: &Self, b: &Self, hermitian: bool) {
        let d = self.d;
        for top in (0..d).step_by(TILE) {
            for left in (0..if hermitian { top + 1 } else { d }).step_by(TILE) {
                let (top, left) = (top.min(d - TILE), left.min(d - TILE));
                let tile = Self::tile::<TILE>(a.rows(top), b.rows(left));
                for (i, row) in tile.into_iter().enumerate() {
                    for (j, [re, im]) in row.into_iter().enumerate() {
                        self.set(top + i, left + j, [re, im]);
                        if hermitian {
                            self.set(left + j, top + i, [re, im.neg()]);
                        }
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn rows<const TILE: usize>(&self, first: usize) -> [&[Lanes<S>]; TILE] {
        let mut rows = [&self.parts[..]; TILE];
        for (k, row) in rows.iter_mut().enumerate() {
            *row = &self.parts[self.place(first + k, 0)..][..self.d * T::PARTS];
        }
        rows
    }

    #[inline(always)]
    fn tile<const TILE: usize>(
        a: [&[Lanes<S>]; TILE],
        b: [&[Lanes<S>]; TILE],
    ) -> [[[Lanes<S>; 2]; TILE]; TILE] {
        let mut tile = [[[a[0][0].constant(0.0); 2]; TILE]; TILE];
        for k in 0..a[0].len() / T::PARTS {
            let k = k * T::PARTS;
            for i in 0..TILE {
                for j in 0..TILE {
                    let [re, im] = &mut tile[i][j];
                    *re = a[i][k].mul_add(b[j][k], *re);
                    if T::IS_COMPLEX {
                        *re = a[i][k + 1].mul_add(b[j][k + 1], *re);
                        *im = a[i][k + 1].mul_add(b[j][k], a[i][k].neg().mul_add(b[j][k + 1], *im));
                    }
                }
            }
        }
        tile
    }
}

/// The matrices of one batch of blocks.
struct LaneBatch<S: Simd, T> {
    x: LaneMatrix<S, T>,
    u: LaneMatrix<S, T>,
    /// `UᴴU`.
    gram: LaneMatrix<S, T>,
    scratch: LaneMatrix<S, T>,
    zero: Lanes<S>,
}

/// What `XᴴX` tells of the singular values of `X`.
struct Spread<S: Simd> {
    /// No singular value is larger.
    largest: Lanes<S>,
    /// A guess at the least one over `largest`. A wrong guess only costs steps.
    ratio: Lanes<S>,
    /// 1 where the scale is safe, else 0.
    safe: Lanes<S>,
}

impl<S: Simd, T: Field> LaneBatch<S, T> {
    #[inline(always)]
    fn new(simd: S, d: usize) -> Self {
        Self {
            x: LaneMatrix::new(simd, d),
            u: LaneMatrix::new(simd, d),
            gram: LaneMatrix::new(simd, d),
            scratch: LaneMatrix::new(simd, d),
            zero: Lanes::splat(simd, 0.0),
        }
    }

    /// Takes in blocks, and leaves `gram` at that of `X/largest`.
    #[inline(always)]
    fn load(&mut self, blocks: &[T]) -> Spread<S> {
        lanes::load(cast_slice(blocks), &mut self.x.parts);
        self.scratch.set_adjoint(&self.x);
        self.gram.set_product(&self.scratch, &self.scratch, true);
        let spread = self.spread();
        self.gram.scale(self.zero.constant(1.0) / (spread.largest * spread.largest));
        spread
    }

    #[inline(always)]
    fn spread(&self) -> Spread<S> {
        let d = self.gram.d;
        let (mut trace, mut square, mut widest_row) = (self.zero, self.zero, self.zero);
        for (k, row) in self.gram.parts.chunks_exact(d * T::PARTS).enumerate() {
            let (mut row_sum, mut row_square) = (self.zero, self.zero);
            for &part in row {
                (row_sum, row_square) = (row_sum + part.abs(), part.mul_add(part, row_square));
            }
            (trace, square) = (trace + row[k * T::PARTS], square + row_square);
            widest_row = widest_row.max(row_sum);
        }
        let (mean, largest) = (trace / d as f64, widest_row.min(square.sqrt()).sqrt());
        // The lower edge of the Marchenko–Pastur law with the same mean and variance.
        let deviation = (square / d as f64 - mean * mean).abs().sqrt();
        let least = (mean - deviation) / mean.sqrt();
        let ratio = (least / largest).max(self.zero.constant(0.01 / d as f64));
        Spread { largest, ratio, safe: trace.is_safe_square() }
    }

    /// `‖I − UᴴU‖²`, leaving out the zero columns of `U` if they are `allowed_to_vanish`.
    #[inline(always)]
    fn defect(&self, allowed_to_vanish: bool) -> Lanes<S> {
        let mut total = self.zero;
        for (k, row) in self.gram.parts.chunks_exact(self.gram.d * T::PARTS).enumerate() {
            let diagonal = row[k * T::PARTS];
            let one = if allowed_to_vanish { diagonal.exceeds(self.zero) } else { self.zero + 1.0 };
            let mut below = self.zero;
            for &part in &row[..k * T::PARTS] {
                below = part.mul_add(part, below);
            }
            total = total + below * 2.0 + (diagonal - one) * (diagonal - one);
        }
        total
    }

    /// Leaves the polar factors in `u`, and gives 1 where they converged. A lane that is done
    /// is multiplied by the identity, so its bits do not depend on its neighbours.
    #[inline(always)]
    fn iterate(&mut self, spread: &Spread<S>, allowed_to_vanish: bool) -> Lanes<S> {
        let (zero, one) = (self.zero, self.zero + 1.0);
        self.u.parts.copy_from_slice(&self.x.parts);
        self.u.scale(one / spread.largest);
        let (mut least, mut moving) = (spread.ratio, spread.safe);
        for _ in 0..MAX_STEPS {
            let far = self.defect(allowed_to_vanish).exceeds(one * LAST_STEP);
            let best = (one * 3.0 / (least * least + least + 1.0)).sqrt().min(one * MAX_SCALING);
            let scaling = far.if_above(zero, best, one);
            let (linear, cubic) = (scaling * 1.5, scaling * scaling * scaling * -0.5);
            self.gram.scale(moving.if_above(zero, cubic, zero));
            self.gram.add_to_diagonal(moving.if_above(zero, linear, one));
            self.scratch.set_product(&self.u, &self.gram, false);
            std::mem::swap(&mut self.u, &mut self.scratch);
            (least, moving) = (least * (linear + cubic * least * least), moving * far);
            if !moving.any() {
                break;
            }
            self.scratch.set_adjoint(&self.u);
            self.gram.set_product(&self.scratch, &self.scratch, true);
        }
        spread.safe - moving
    }

    /// Leaves `(XXᴴ)^½ = XUᴴ` in `gram` and `(XᴴX)^½ = XᴴU` in `x`.
    #[inline(always)]
    fn take_absolute_values(&mut self) {
        self.gram.set_product(&self.x, &self.u, true);
        self.scratch.set_adjoint(&self.u);
        self.u.set_adjoint(&self.x);
        self.x.set_product(&self.u, &self.scratch, true);
    }
}

pub(super) fn round<T: Field>(d: usize, blocks: &mut [T], onto: Onto) {
    struct Round<'a, T>(usize, &'a mut [T], Onto);
    impl<T: Field> WithSimd for Round<'_, T> {
        type Output = ();
        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) {
            let Self(d, blocks, onto) = self;
            let (mut batch, mut factor) = (LaneBatch::<S, T>::new(simd, d), vec![T::ZERO; d * d]);
            for blocks in blocks.chunks_mut(d * d * Lanes::<S>::COUNT) {
                let spread = batch.load(blocks);
                let converged = batch.iterate(&spread, false);
                for (lane, entries) in blocks.chunks_exact_mut(d * d).enumerate() {
                    lanes::store(&batch.u.parts, lane, cast_slice_mut(&mut factor));
                    let trusted = converged.values()[lane] > 0.0;
                    if trusted && !(onto == Onto::Rotations && reflects(d, &factor)) {
                        entries.copy_from_slice(&factor);
                    } else {
                        round_by_svd(d, entries, onto);
                    }
                }
            }
        }
    }
    let whole = blocks.len() - blocks.len() % (d * d);
    Arch::new().dispatch(Round(d, &mut blocks[..whole], onto));
}

pub(super) fn add_absolute_values<T: Field>(d: usize, sums: Sums<'_, T>) {
    struct Add<'a, T>(usize, Sums<'a, T>);
    impl<T: Field> WithSimd for Add<'_, T> {
        type Output = ();
        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) {
            let Self(d, mut sums) = self;
            let (mut batch, count) = (LaneBatch::<S, T>::new(simd, d), Lanes::<S>::COUNT);
            for (number, blocks) in sums.blocks.chunks(d * d * count).enumerate() {
                let (first, used) = (number * count, blocks.len() / (d * d));
                let spread = batch.load(blocks);
                let unitary = (batch.zero + UNITARY * d as f64).exceeds(batch.defect(false));
                if (unitary * spread.safe).values().iter().all(|&flag| flag > 0.0) {
                    sums.add_identities(d, first, &spread.largest.values()[..used]);
                    continue;
                }
                let converged = batch.iterate(&spread, true);
                batch.take_absolute_values();
                let roots = [&batch.gram.parts[..], &batch.x.parts[..]];
                sums.add_lanes(d, first, roots, &converged.values()[..used]);
            }
        }
    }
    Arch::new().dispatch(Add(d, sums));
}
