//! The dual matrix `S = Λ − X` at a point, and how far below zero its spectrum reaches.
//!
//! If `S + ηD ⪰ 0`, no point of the relaxation costs less than this one by more than `η·tr D`.

use synch_linalg::eigen::{Search, top_eigenspace};
use synch_linalg::{Elimination, Field, vector};
use synch_traits::engine::{Part, Progress};
use synch_traits::{Check, Error};

use crate::certificate::PROOF_SHIFT;
use crate::point::{Multipliers, Point, scale_nodes, total_strength};
use crate::scaled::{MAX_ITERATIONS, Scaled};
use crate::tall::first_columns;

/// Multiply-adds up to which a factorisation is worth it for the proof, on any graph.
const CHEAP_PROOF: f64 = 5e6;
/// Iterations for estimating the least eigenvalues, which need not be accurate.
pub(crate) const ESTIMATE_ITERATIONS: usize = 100;

pub(crate) struct Dual<'a, T: Field> {
    part: &'a Part<T>,
    point: &'a Point<T>,
    multipliers: &'a Multipliers<T>,
    progress: Progress<'a>,
    /// Set where a complete factor is affordable.
    elimination: Option<&'a Elimination>,
    scaled: Option<Scaled<'a, T>>,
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
        part: &'a Part<T>,
        point: &'a Point<T>,
        multipliers: &'a Multipliers<T>,
        progress: Progress<'a>,
    ) -> Self {
        let (matrix, size) = (&part.matrix, part.matrix.dim() * T::PARTS);
        let small = ((matrix.nodes() * size) as f64).powi(3) / 6.0 <= CHEAP_PROOF;
        let elimination = match small {
            true => matrix.graph().complete_within(size, f64::INFINITY),
            false => matrix
                .routes()
                .next()
                .and_then(|route| route.elimination)
                .filter(|own| own.is_complete()),
        };
        Self { part, point, multipliers, progress, elimination, scaled: None }
    }

    pub(crate) fn check(&self) -> Check {
        if self.elimination.is_some() { Check::Cholesky } else { Check::Iterative }
    }

    /// Whether `S + shift·D` is shown to be positive definite.
    pub(crate) fn holds(&mut self, shift: f64) -> Result<bool, Error> {
        self.progress.report("certificate", 0, None, shift)?;
        loop {
            if let Some(elimination) = self.elimination {
                return Ok(self.multipliers.factorise(self.part, elimination, shift).is_some());
            }
            let progress = self.progress;
            let scaled = self.scaled();
            match scaled.is_positive(shift, progress)? {
                Some(verdict) => return Ok(verdict),
                None if scaled.preconditioner.route.patience == usize::MAX => return Ok(false),
                None => scaled.preconditioner.escalate(),
            }
            self.elimination =
                scaled.preconditioner.route.elimination.filter(|own| own.is_complete());
        }
    }

    /// Looks for up to `count` directions of negative curvature.
    pub(crate) fn lowest(&mut self, count: usize, patient: bool) -> Result<Lowest<T>, Error> {
        let progress = self.progress;
        let scaled = self.scaled();
        let max_iterations = if patient { MAX_ITERATIONS } else { ESTIMATE_ITERATIONS };
        let search = Search {
            tolerance: if patient { 1e-4 } else { 3e-2 },
            max_iterations,
            ..Search::new(count)
        };
        let Some(found) =
            progress.watch("certificate", |observe| top_eigenspace(scaled, search, observe))?
        else {
            return Ok(Lowest { directions: Vec::new(), shift: 1.0 });
        };
        let (least, negative) =
            (-found.values[0], found.values.partition_point(|&value| value > 0.0));
        let mut directions = first_columns(found.values.len(), &found.vectors, negative);
        if negative > 0 {
            scale_nodes(&scaled.inverse_roots, &mut directions);
        }
        // Minus the least eigenvalue of [[0, coupling], [coupling, least]].
        let coupling = vector::dot(&scaled.images, &scaled.images).sqrt();
        let shift = (least.hypot(2.0 * coupling) - least) / 2.0;
        Ok(Lowest { directions, shift: shift + scaled.own })
    }

    /// Where a complete factor is affordable, preconditions by one at a shift that only just holds.
    /// A negative direction that sits on a few nodes hides from any other.
    pub(crate) fn sharpen(&mut self, guess: f64) -> Result<(), Error> {
        let Some(elimination) = self.elimination else { return Ok(()) };
        let shift = self.proven_shift(guess)?;
        let factor =
            shift.is_finite().then(|| self.multipliers.factorise(self.part, elimination, shift));
        if let Some(factor) = factor.flatten() {
            self.scaled().preconditioner.factor = Some(factor);
        }
        Ok(())
    }

    /// A shift that holds: a little above `guess`, or else at most twice one that does not.
    pub(crate) fn proven_shift(&mut self, guess: f64) -> Result<f64, Error> {
        let (mut shift, useless) =
            (1.25 * guess.max(PROOF_SHIFT), self.point.cost / total_strength(self.part));
        let (mut failed, mut growth) = (shift, 2.0);
        while shift < useless && !self.holds(shift)? {
            (failed, shift, growth) = (shift, useless.min(shift * growth), 2.0 * growth);
        }
        while shift > 2.0 * failed {
            let between = (shift * failed).sqrt();
            *if self.holds(between)? { &mut shift } else { &mut failed } = between;
        }
        Ok(if shift < useless { shift } else { f64::INFINITY })
    }

    fn scaled(&mut self) -> &mut Scaled<'a, T> {
        self.scaled.get_or_insert_with(|| Scaled::new(self.part, self.point, self.multipliers))
    }
}
