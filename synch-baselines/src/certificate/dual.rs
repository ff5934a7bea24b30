//! The dual matrix `S = Λ − X` at a point, and how far below zero its spectrum reaches.
//!
//! If `S + ηD ⪰ 0`, no point of the relaxation costs less than this one by more than `η·tr D`.

use synch_engine::{Preconditioner, Problem};
use synch_linalg::eigen::Eigensolver;
use synch_linalg::tall::first_columns;
use synch_linalg::{Field, Route, vector};
use synch_traits::{Check, Error};

use super::lifted::{LONG_RUN, LiftedDual, MAX_ITERATIONS};
use crate::point::{ManifoldPoint, Multipliers, scale_nodes};

/// The `η` that a certificate must hold at: a few hundred roundings.
pub const PROOF_SHIFT: f64 = 1e-13;
/// Iterations for estimating the least eigenvalues, which need not be accurate.
pub(crate) const ESTIMATE_ITERATIONS: usize = 100;

pub(crate) struct Dual<'a, T: Field> {
    problem: &'a Problem<'a, T>,
    point: &'a ManifoldPoint<T>,
    multipliers: &'a Multipliers<T>,
    lifted: Option<LiftedDual<'a, T>>,
}

/// The lowest directions of `S`, apart from the point's own.
pub(crate) struct Lowest<T> {
    /// Those of negative curvature, as columns by rows.
    pub directions: Vec<T>,
    /// About the least `η` at which `S + ηD ⪰ 0`.
    pub shift: f64,
}

impl<'a, T: Field> Dual<'a, T> {
    pub(crate) fn new(
        problem: &'a Problem<'a, T>,
        point: &'a ManifoldPoint<T>,
        multipliers: &'a Multipliers<T>,
    ) -> Self {
        Self { problem, point, multipliers, lifted: None }
    }

    pub(crate) fn check(&self) -> Check {
        let is_exact =
            self.problem.matrix.is_proof_cheap() || self.problem.route() == Route::ExactFactor;
        if is_exact { Check::Cholesky } else { Check::Iterative }
    }

    /// Whether `S + shift·D` is shown to be positive definite.
    pub(crate) fn holds(&mut self, shift: f64) -> Result<bool, Error> {
        let Self { problem, point, multipliers, .. } = *self;
        problem.report("certificate", 0, None, shift)?;
        while self.check() == Check::Iterative {
            let lifted = self.lifted();
            lifted.preconditioner = point.preconditioner(problem, shift);
            match lifted.is_positive(shift)? {
                Some(verdict) => return Ok(verdict),
                None if problem.take_exact_factor(LONG_RUN)
                    || problem.route() == Route::ExactFactor => {}
                None if problem.patience().is_none() => return Ok(false),
                None => problem.reconsider(multipliers.fit(point)),
            }
        }
        Ok(multipliers.factorise(problem, shift).is_some())
    }

    /// Looks for up to `count` directions of negative curvature.
    pub(crate) fn lowest(&mut self, count: usize, patient: bool) -> Result<Lowest<T>, Error> {
        let Self { problem, point, .. } = *self;
        let lifted = self.lifted();
        if !matches!(lifted.preconditioner, Some(Preconditioner::Exact(_))) {
            lifted.preconditioner = point.preconditioner(problem, point.misfit_shift(problem));
        }
        let (tolerance, max_iterations) =
            if patient { (1e-4, MAX_ITERATIONS) } else { (3e-2, ESTIMATE_ITERATIONS) };
        let count = count.min(point.blocks.len() / point.rank);
        let mut solver = Eigensolver::new(lifted, count, None, problem.matrix.tuning());
        let found = problem.watch("certificate", |observe| {
            solver.run(lifted, tolerance, max_iterations, observe)
        })?;
        let Some(found) = found else { return Ok(Lowest { directions: Vec::new(), shift: 1.0 }) };
        let least = -found.values[0];
        let negative = found.values.partition_point(|&value| value > 0.0);
        let mut directions = first_columns(found.values.len(), &found.vectors, negative);
        if negative > 0 {
            scale_nodes(&lifted.inverse_roots, &mut directions);
        }
        // Minus the least eigenvalue of [[0, coupling], [coupling, least]].
        let coupling = vector::dot(&lifted.images, &lifted.images).sqrt();
        let shift = (least.hypot(2.0 * coupling) - least) / 2.0;
        Ok(Lowest { directions, shift: shift + lifted.least_shift })
    }

    /// Where an exact factor is affordable, preconditions by one at a shift that only just holds.
    /// A negative direction that sits on a few nodes hides from any other.
    pub(crate) fn sharpen(&mut self, guess: f64) -> Result<(), Error> {
        if self.check() != Check::Cholesky {
            return Ok(());
        }
        let shift = self.proven_shift(guess)?;
        if let Some(factor) =
            shift.is_finite().then(|| self.multipliers.factorise(self.problem, shift)).flatten()
        {
            self.lifted().preconditioner = Some(Preconditioner::Exact(factor));
        }
        Ok(())
    }

    pub(crate) fn proven_shift(&mut self, guess: f64) -> Result<f64, Error> {
        let useless = self.point.cost / self.problem.total_strength();
        least_shift([guess, useless], &mut |shift| self.holds(shift))
    }

    fn lifted(&mut self) -> &mut LiftedDual<'a, T> {
        self.lifted
            .get_or_insert_with(|| LiftedDual::new(self.problem, self.point, self.multipliers))
    }
}

/// A shift that `holds`: a little above `guess`, or else at most twice one that does not. It is
/// infinite if none below `useless` does.
pub fn least_shift(
    [guess, useless]: [f64; 2],
    holds: &mut dyn FnMut(f64) -> Result<bool, Error>,
) -> Result<f64, Error> {
    let mut shift = 1.25 * guess.max(PROOF_SHIFT);
    let mut failed = shift;
    let mut growth = 2.0;
    while shift < useless && !holds(shift)? {
        failed = shift;
        shift = useless.min(shift * growth);
        growth *= 2.0;
    }
    while shift > 2.0 * failed {
        let between = (shift * failed).sqrt();
        *if holds(between)? { &mut shift } else { &mut failed } = between;
    }
    Ok(if shift < useless { shift } else { f64::INFINITY })
}
