//! The dual matrix as an operator, for graphs on which a factor would fill in.

use synch_linalg::eigen::Operator;
use synch_linalg::{Buffer, Field, Precision, Scratch, dense, vector};
use synch_traits::Error;
use synch_traits::engine::{Part, Progress};

use crate::point::{Multipliers, Point, scale_nodes, strengths};
use crate::preconditioner::Preconditioner;
use crate::tall::{inner_products, principal_axes, times};

/// The chance that the iterative check misses a negative eigenvalue is about this.
const MISS: f64 = 1e-7;
/// The margin that covers the error of rough products.
const ROUGH_MARGIN: f64 = 1e-5;
/// A point that needs this margin is too far from stationary for a better preconditioner to help.
const HOPELESS_MARGIN: f64 = 1e-2;
pub(crate) const MAX_ITERATIONS: usize = 5000;

/// `Ŝ + UUᴴ`, where `Ŝ = D^-½·S·D^-½` and `U` is an orthonormal basis of `D^½·Y`.
///
/// At a stationary point `U` is in the null space of `Ŝ`; lifting it opens the gap that lets an
/// iteration decide quickly. As an [`Operator`] it is negated, to bring the least to the top.
pub(crate) struct Scaled<'a, T: Field> {
    part: &'a Part<T>,
    multipliers: &'a Multipliers<T>,
    pub preconditioner: Preconditioner<'a, T>,
    roots: Vec<f64>,
    pub inverse_roots: Vec<f64>,
    basis: Vec<T>,
    /// `ŜU`.
    pub images: Vec<T>,
    /// How far `UᴴŜU` reaches below zero.
    pub own: f64,
    exact: bool,
    scratch: Scratch,
    spare: Buffer<T>,
}

impl<'a, T: Field> Scaled<'a, T> {
    pub(crate) fn new(
        part: &'a Part<T>,
        point: &Point<T>,
        multipliers: &'a Multipliers<T>,
    ) -> Self {
        let roots: Vec<f64> = strengths(part).map(f64::sqrt).collect();
        let inverse_roots: Vec<f64> = roots.iter().map(|root| root.recip()).collect();
        let (mut columns, mut images) = (point.blocks.clone(), point.blocks.clone());
        multipliers.apply(part.matrix.dim(), &point.blocks, &multipliers.image, &mut images);
        scale_nodes(&roots, &mut columns);
        scale_nodes(&inverse_roots, &mut images);

        let (values, mut transform) = principal_axes(point.rank, &columns);
        transform.chunks_exact_mut(values.len()).for_each(|row| {
            row.iter_mut().zip(&values).for_each(|(entry, value)| *entry = *entry / value.sqrt())
        });
        let [basis, images] = [columns, images].map(|tall| times(point.rank, &tall, &transform));
        let own = dense::eigen(values.len(), &inner_products(values.len(), &basis, &images));
        Self {
            part,
            multipliers,
            preconditioner: Preconditioner::connection(part, point.cost, Some(multipliers)),
            roots,
            inverse_roots,
            basis,
            images,
            own: own.map_or(f64::INFINITY, |own| (-own.values[values.len() - 1]).max(0.0)),
            exact: false,
            scratch: Scratch::default(),
            spare: Buffer::zeros(0),
        }
    }

    fn is_exact(&self) -> bool {
        self.exact || self.preconditioner.factor.is_some()
    }

    /// `y = (Ŝ + UUᴴ)·x`; returns the product's relative error.
    fn multiply(&mut self, precision: Precision, columns: usize, x: &[T], y: &mut [T]) -> f64 {
        let precision = if self.is_exact() { Precision::Double } else { precision };
        if self.spare.len() != 2 * x.len() {
            self.spare = Buffer::zeros(2 * x.len());
        }
        let (matrix, (unscaled, image)) = (&self.part.matrix, self.spare.split_at_mut(x.len()));
        unscaled.copy_from_slice(x);
        scale_nodes(&self.inverse_roots, unscaled);
        let error = matrix.multiply_to(precision, columns, unscaled, image, &mut self.scratch);
        self.multipliers.apply(matrix.dim(), unscaled, image, y);
        scale_nodes(&self.inverse_roots, y);
        let rank = self.basis.len() / self.size();
        let along = inner_products(rank, &self.basis, x);
        T::add_product([self.size(), rank, columns], 1.0, &self.basis, false, &along, y);
        error
    }

    /// Whether `Ŝ + shift ≻ 0`; `None` if this route cannot tell.
    ///
    /// By the Schur complement it is enough that `Ŝ` exceeds a margin away from `U`, a
    /// multiple of the preconditioner `M`. Conjugate
    /// gradients on a random vector show that: while every curvature is positive, the residual
    /// keeps its part along any eigenvector below the margin, so it cannot become tiny.
    pub(crate) fn is_positive(
        &mut self,
        shift: f64,
        progress: Progress<'_>,
    ) -> Result<Option<bool>, Error> {
        if shift <= self.own {
            return Ok(Some(false));
        }
        let mut solved = self.images.clone();
        self.precondition(solved.len() / self.size(), &mut solved);
        let margin = vector::dot(&self.images, &solved) / (shift - self.own);
        let exact = self.is_exact();
        let raised = if exact { shift } else { shift - ROUGH_MARGIN };
        // `weighed` is `M` times the direction.
        let [mut residual, mut direction, mut weighed, mut spare] =
            [(); 4].map(|()| Buffer::zeros(self.size()));
        vector::fill_random(2, &mut residual);
        let mut size = f64::INFINITY;
        for iteration in 0..self.preconditioner.route.patience.min(MAX_ITERATIONS) {
            spare.copy_from_slice(&residual);
            self.precondition(1, &mut spare);
            let next = vector::dot(&residual, &spare);
            progress.report("certificate", iteration, None, next.sqrt())?;
            if next <= MISS * MISS {
                return Ok(Some(true));
            }
            vector::combine(1.0, &spare, next / size, &mut direction);
            self.multiply(Precision::Single, 1, &direction, &mut spare);
            vector::combine(1.0, &residual, next / size, &mut weighed);
            vector::combine(-margin, &weighed, 1.0, &mut spare);
            vector::combine(raised, &direction, 1.0, &mut spare);
            let curvature = vector::dot(&direction, &spare);
            if curvature <= 0.0 || curvature.is_nan() {
                // It may be only the margin, or the allowance for rough products, that failed.
                let lowered = margin * vector::dot(&direction, &weighed)
                    + 2.0 * (shift - raised) * vector::dot(&direction, &direction);
                if curvature.is_nan() || curvature + lowered < 0.0 || margin > HOPELESS_MARGIN {
                    return Ok(Some(false));
                }
                self.exact = true;
                return if exact { Ok(None) } else { self.is_positive(shift, progress) };
            }
            vector::combine(-next / curvature, &spare, 1.0, &mut residual);
            size = next;
        }
        Ok(None)
    }
}

impl<T: Field> Operator<T> for Scaled<'_, T> {
    fn size(&self) -> usize {
        self.roots.len() * self.part.matrix.dim()
    }

    fn apply(&mut self, precision: Precision, columns: usize, x: &[T], y: &mut [T]) -> f64 {
        let error = self.multiply(precision, columns, x, y);
        vector::combine(0.0, x, -1.0, y);
        error
    }

    /// The eigenvectors are only guesses to be proved, so the steps alone may judge them.
    fn pole(&self, _: f64) -> Option<f64> {
        self.preconditioner.factor.as_ref().map(|_| f64::NEG_INFINITY)
    }

    fn precondition(&mut self, columns: usize, residuals: &mut [T]) {
        let Some(factor) = &self.preconditioner.factor else { return };
        scale_nodes(&self.roots, residuals);
        factor.solve(columns, residuals);
        scale_nodes(&self.roots, residuals);
    }

    fn scale(&self) -> f64 {
        1.0
    }
}
