//! The dual matrix as an operator, for graphs on which an exact factor would fill in.

use synch_engine::{Preconditioner, Problem};
use synch_linalg::eigen::Operator;
use synch_linalg::{Buffer, Field, Precision, Scratch, dense, vector};
use synch_traits::Error;

use crate::point::{ManifoldPoint, Multipliers, scale_nodes};
use synch_linalg::tall::{add_times, inner_products, principal_axes, times};

/// The chance that the iterative check misses a negative eigenvalue is about this.
const MISS: f64 = 1e-7;
/// The margin that covers the error of low precision products.
const LOW_PRECISION_MARGIN: f64 = 1e-5;
/// A point that needs this margin is too far from stationary for a better preconditioner to help.
const HOPELESS_MARGIN: f64 = 1e-2;
/// Several times the iterations that an approximate factor needs where it suits the matrix.
pub(super) const LONG_RUN: usize = 200;
pub(crate) const MAX_ITERATIONS: usize = 5000;

/// `Ŝ + UUᴴ`, where `Ŝ = D^-½·S·D^-½` and `U` is an orthonormal basis of `D^½·Y`.
///
/// At a stationary point `U` is in the null space of `Ŝ`; lifting it opens the gap that lets an
/// iteration decide quickly. As an [`Operator`] it is negated, to bring the least to the top.
pub(crate) struct LiftedDual<'a, T: Field> {
    problem: &'a Problem<'a, T>,
    multipliers: &'a Multipliers<T>,
    pub preconditioner: Option<Preconditioner<'a, T>>,
    roots: Vec<f64>,
    pub inverse_roots: Vec<f64>,
    basis: Vec<T>,
    /// `ŜU`.
    pub images: Vec<T>,
    /// How far `UᴴŜU` reaches below zero.
    pub least_shift: f64,
    exact: bool,
    scratch: Scratch,
    spare: Buffer<T>,
}

impl<'a, T: Field> LiftedDual<'a, T> {
    pub(crate) fn new(
        problem: &'a Problem<'a, T>,
        point: &ManifoldPoint<T>,
        multipliers: &'a Multipliers<T>,
    ) -> Self {
        let roots: Vec<f64> = problem.strengths().map(f64::sqrt).collect();
        let inverse_roots: Vec<f64> = roots.iter().map(|root| root.recip()).collect();
        let (mut columns, mut images) = (point.blocks.clone(), point.blocks.clone());
        multipliers.apply(problem.matrix.dim(), &point.blocks, &multipliers.image, &mut images);
        scale_nodes(&roots, &mut columns);
        scale_nodes(&inverse_roots, &mut images);

        let (values, mut transform) = principal_axes(point.rank, &columns);
        transform.chunks_exact_mut(values.len()).for_each(|row| {
            row.iter_mut().zip(&values).for_each(|(entry, value)| *entry = *entry / value.sqrt())
        });
        let [basis, images] = [columns, images].map(|tall| times(point.rank, &tall, &transform));
        let within = dense::eigen(values.len(), &inner_products(values.len(), &basis, &images));
        Self {
            problem,
            multipliers,
            preconditioner: None,
            roots,
            inverse_roots,
            basis,
            images,
            least_shift: within
                .map_or(f64::INFINITY, |within| (-within.values[values.len() - 1]).max(0.0)),
            exact: false,
            scratch: Scratch::default(),
            spare: Buffer::zeros(0),
        }
    }

    fn is_exact(&self) -> bool {
        self.exact || self.preconditioner.is_some()
    }

    /// `y = (Ŝ + UUᴴ)·x`; returns the product's relative error.
    fn multiply(&mut self, precision: Precision, columns: usize, x: &[T], y: &mut [T]) -> f64 {
        let precision = if self.is_exact() { Precision::Double } else { precision };
        if self.spare.len() != 2 * x.len() {
            self.spare = Buffer::zeros(2 * x.len());
        }
        let (matrix, (unscaled, image)) = (&self.problem.matrix, self.spare.split_at_mut(x.len()));
        unscaled.copy_from_slice(x);
        scale_nodes(&self.inverse_roots, unscaled);
        let error = matrix.multiply_to(precision, columns, unscaled, image, &mut self.scratch);
        self.multipliers.apply(matrix.dim(), unscaled, image, y);
        scale_nodes(&self.inverse_roots, y);
        let rank = self.basis.len() / self.size();
        let along = inner_products(rank, &self.basis, x);
        add_times(rank, 1.0, &self.basis, &along, y);
        error
    }

    /// Whether `Ŝ + shift ≻ 0`; `None` if this route cannot tell.
    ///
    /// By the Schur complement it is enough that `Ŝ` exceeds a margin away from `U`, a
    /// multiple of the preconditioner `M`. Conjugate
    /// gradients on a random vector show that: while every curvature is positive, the residual
    /// keeps its part along any eigenvector below the margin, so it cannot become tiny.
    pub(crate) fn is_positive(&mut self, shift: f64) -> Result<Option<bool>, Error> {
        if shift <= self.least_shift {
            return Ok(Some(false));
        }
        let mut solved = self.images.clone();
        self.precondition(solved.len() / self.size(), &mut solved);
        let margin = vector::dot(&self.images, &solved) / (shift - self.least_shift);
        let exact = self.is_exact();
        let raised = if exact { shift } else { shift - LOW_PRECISION_MARGIN };
        let [mut r, mut p, mut m_p, mut z] = [(); 4].map(|()| Buffer::zeros(self.size()));
        vector::fill_random(2, &mut r);
        let mut last_rz = f64::INFINITY;
        for iteration in 0..self.problem.patience().unwrap_or(MAX_ITERATIONS) {
            z.copy_from_slice(&r);
            self.precondition(1, &mut z);
            let rz = vector::dot(&r, &z);
            self.problem.report("certificate", iteration, None, rz.sqrt())?;
            if rz <= MISS * MISS {
                return Ok(Some(true));
            }
            if iteration % LONG_RUN == LONG_RUN - 1 && self.problem.take_exact_factor(iteration) {
                break;
            }
            let beta = rz / last_rz;
            vector::combine(1.0, &z, beta, &mut p);
            vector::combine(1.0, &r, beta, &mut m_p);
            self.multiply(Precision::Single, 1, &p, &mut z);
            vector::combine(-margin, &m_p, 1.0, &mut z);
            vector::combine(raised, &p, 1.0, &mut z);
            let curvature = vector::dot(&p, &z);
            if curvature <= 0.0 || curvature.is_nan() {
                // It may be only the margin, or the allowance for low precision, that failed.
                let lowered =
                    margin * vector::dot(&p, &m_p) + 2.0 * (shift - raised) * vector::dot(&p, &p);
                if curvature.is_nan() || curvature + lowered < 0.0 || margin > HOPELESS_MARGIN {
                    return Ok(Some(false));
                }
                self.exact = true;
                return if exact { Ok(None) } else { self.is_positive(shift) };
            }
            vector::combine(-rz / curvature, &z, 1.0, &mut r);
            last_rz = rz;
        }
        Ok(None)
    }
}

impl<T: Field> Operator<T> for LiftedDual<'_, T> {
    fn size(&self) -> usize {
        self.roots.len() * self.problem.matrix.dim()
    }

    fn apply(&mut self, precision: Precision, columns: usize, x: &[T], y: &mut [T]) -> f64 {
        let error = self.multiply(precision, columns, x, y);
        vector::combine(0.0, x, -1.0, y);
        error
    }

    fn preconditions(&self, _: f64) -> bool {
        self.preconditioner.is_some()
    }

    fn precondition(&mut self, columns: usize, residuals: &mut [T]) {
        let Some(factor) = &self.preconditioner else { return };
        scale_nodes(&self.roots, residuals);
        factor.solve(columns, residuals);
        scale_nodes(&self.roots, residuals);
    }

    fn scale(&self) -> f64 {
        1.0
    }
}
