//! When a descent has converged.

use synch_traits::Status;

use super::landscape::Scales;

/// The distance that is left may be this many times the tolerance on the gradient, as it is in the
/// slow modes of a thin graph.
const DISTANCE_ALLOWANCE: f64 = 1e3;

/// The test of convergence. It sees only the gradient `g` in double precision, through the Newton
/// decrement `gᵀM⁻¹g` and the distance `‖M⁻¹g‖`, with `M` the preconditioner.
pub(super) struct NewtonStopping {
    tolerance: f64,
    /// `tr D`.
    strength: f64,
    lightness: f64,
    /// The decrement that rounding alone leaves.
    rounding: f64,
    least_decrement: f64,
    /// The latest steps in a row that changed neither the cost nor the decrement.
    idle_steps: usize,
}

impl NewtonStopping {
    pub(super) fn new(
        Scales { nodes, strength, least_weight, leverage, .. }: Scales,
        tolerance: f64,
    ) -> Self {
        let rounding = 16.0 * f64::EPSILON.powi(2) * nodes as f64 * strength * leverage;
        Self {
            tolerance,
            strength,
            rounding,
            lightness: least_weight.max(1e-4),
            least_decrement: f64::INFINITY,
            idle_steps: 0,
        }
    }

    /// A small cost needs a smaller error, and so does a light edge.
    fn target(&self, cost: f64) -> f64 {
        self.tolerance.powi(2) * self.strength.min(1e4 * cost) * self.lightness + self.rounding
    }

    pub(super) fn status(&self, cost: f64, decrement: f64, distance: f64) -> Option<Status> {
        // The decrement alone would overlook a cluster that hangs on light edges.
        if decrement <= self.target(cost) && distance <= DISTANCE_ALLOWANCE * self.tolerance {
            return Some(Status::Converged);
        }
        let is_at_rounding = decrement < 1e-14 * self.strength && distance < 1e-2;
        match self.idle_steps {
            3.. if is_at_rounding => Some(Status::Converged),
            8.. => Some(Status::Stalled),
            _ => (!decrement.is_finite()).then_some(Status::Stalled),
        }
    }

    /// The decrement to which a step is solved, so that convergence is quadratic.
    pub(super) fn inner_goal(&self, cost: f64, decrement: f64) -> f64 {
        let quadratic = decrement * (decrement / self.strength).clamp(1e-9, 1e-3);
        quadratic.max(0.1 * self.target(cost)).min(0.1 * decrement)
    }

    pub(super) fn unseen_gain(&self, cost: f64) -> f64 {
        1e-13 * cost + self.rounding
    }

    pub(super) fn record(&mut self, decrement: f64, gain_is_unseen: bool) {
        let is_idle = gain_is_unseen && decrement >= 0.25 * self.least_decrement;
        self.idle_steps = if is_idle { self.idle_steps + 1 } else { 0 };
        self.least_decrement = self.least_decrement.min(decrement);
    }
}
