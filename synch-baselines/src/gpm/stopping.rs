//! When the generalised power method has converged.

use synch_engine::{Algebra, has_loose_cluster};
use synch_linalg::Field;
use synch_traits::Status;

use super::iterate::Iterate;

/// A step or a distance below this is rounding.
const ROUNDING: f64 = 1e-15;
/// An `α` that only breaks ties.
const NO_DAMPING: f64 = 1e-6;

/// The steps say when to look, and a check in double precision decides.
pub(super) struct PowerStopping {
    tolerance: f64,
    /// The estimated distance to the fixed point.
    pub distance: f64,
    last_step: f64,
    /// The distance over the step, at the last check that failed.
    slowness: f64,
    was_checked: bool,
}

impl PowerStopping {
    pub(super) fn new(tolerance: f64) -> Self {
        Self { tolerance, distance: 1.0, last_step: 0.0, slowness: 0.0, was_checked: false }
    }

    /// The status after a step of this size, or `None` to go on.
    pub(super) fn status<T: Field>(&mut self, z: &mut Iterate<'_, T>, step: f64) -> Option<Status> {
        // Steps that shrink slowly have far to go, however small they are.
        let rate = (step / self.last_step).clamp(0.5, 1.0 - 1e-9);
        let is_still = step < ROUNDING;
        self.last_step = step;
        self.distance =
            if is_still { step } else { (step * self.slowness.max(rate / (1.0 - rate))).min(1.0) };
        if self.distance > self.tolerance {
            return None;
        }
        // The best iterate is returned, which must be the one that was checked.
        let settled = if z.is_outdone() { Status::Stalled } else { Status::Converged };
        let was_checked = std::mem::replace(&mut self.was_checked, true);
        if z.problem.is_finite() {
            if was_checked {
                return Some(if has_loose_cluster(z.problem, &z.blocks) {
                    Status::Stalled
                } else {
                    settled
                });
            }
            // Damping holds a discrete element still against a weak pull, so try without.
            z.refresh();
            z.damping = NO_DAMPING;
            return None;
        }
        // Steps hardly move a cluster that hangs on light edges, however far it has to go.
        z.refresh();
        let algebra = Algebra::new(z.problem);
        let distance = algebra.distance(&algebra.gauss_newton_step(&z.blocks, &z.image));
        self.distance = self.distance.max(distance);
        if distance <= self.tolerance.max(10.0 * ROUNDING) {
            return Some(settled);
        }
        // The first check may have found only what low precision had left in the image.
        self.slowness = if was_checked { distance / step } else { 0.0 };
        (is_still && was_checked).then_some(Status::Stalled)
    }
}
