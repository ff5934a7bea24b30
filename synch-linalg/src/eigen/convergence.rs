//! What the steps so far say about the spectrum and the error, and so about the next step.

use super::chebyshev::{Bulk, Interval};
use super::operator::ROUNDING_FLOOR;
use super::ritz::Ritz;

/// A gap of this share of the spectrum's width is wide enough to aim a polynomial at the tolerance.
const CLEAR_GAP: f64 = 0.03;
/// Low precision products cannot resolve a gap of less than this many times their error.
const LEAST_RESOLVED_GAP: f64 = 100.0;
/// A polynomial lifts the least wanted eigenvalue by at least the hyperbolic cosine of this.
const LEAST_LIFT: f64 = 2.0;
/// The most that one polynomial may gain on one wanted vector over another.
pub(super) const MAX_SPREAD: f64 = 1e4;

pub(super) struct Convergence {
    pub norm: f64,
    /// The wanted Ritz values.
    pub values: Vec<f64>,
    /// The highest unwanted Ritz value yet, which bounds the next eigenvalue from below.
    first_unwanted: f64,
    /// The same for the first Ritz vector that is not kept.
    first_dropped: f64,
    /// The least Ritz value yet.
    least: f64,
    pub bulk: Option<Bulk>,
    /// The angles of the latest step and of the one before.
    steps: [f64; 2],
    /// The norm of `AX − XΘ`.
    residual: f64,
    /// How far low precision products have moved `A·X` from its true value.
    drift: f64,
    /// The error of a low precision product with a unit vector.
    product_error: f64,
    /// Whether an exact product has shown the others to be worse than they claim.
    misled: bool,
    /// The residual when it last halved, and the Ritz steps since.
    plateau: (f64, usize),
}

impl Convergence {
    pub(super) fn new(norm: f64) -> Self {
        Self {
            norm,
            values: Vec::new(),
            first_unwanted: f64::NEG_INFINITY,
            first_dropped: f64::NEG_INFINITY,
            least: f64::INFINITY,
            bulk: None,
            steps: [1.0; 2],
            residual: f64::INFINITY,
            drift: 0.0,
            product_error: 0.0,
            misled: false,
            plateau: (f64::INFINITY, 0),
        }
    }

    pub(super) fn record<T>(&mut self, ritz: Ritz<T>, relative_error: f64, residual: f64) {
        self.norm = self.norm.max(ritz.values[0].abs()).max(ritz.least.abs());
        self.first_unwanted = self.first_unwanted.max(ritz.next_value);
        self.first_dropped = self.first_dropped.max(ritz.dropped_value);
        self.least = self.least.min(ritz.least);
        self.steps = [ritz.step, self.steps[0]];
        // A multiple of the identity is added exactly, so it is no part of the error.
        let centre = self.interval().map_or(0.0, Interval::centre);
        let radius = (ritz.values[0] - centre).max(centre - self.least);
        self.product_error = relative_error
            * self.interval().map_or(self.norm, |bulk| radius.max(bulk.width() / 2.0));
        self.drift = self.drift.hypot(self.product_error * ritz.new_share);
        (self.values, self.residual) = (ritz.values, residual);
        self.plateau = match residual < 0.5 * self.plateau.0 {
            true => (residual, 0),
            false => (self.plateau.0, self.plateau.1 + 1),
        };
    }

    /// Takes note of the residual after an exact product.
    pub(super) fn refreshed(&mut self, residual: f64) {
        self.misled |= residual > 4.0 * (self.residual + self.drift + self.floor());
        (self.residual, self.drift) = (residual, 0.0);
        self.plateau.0 = self.plateau.0.max(residual);
    }

    /// Whether low precision products have been taken, and cannot be trusted to go on.
    pub(super) fn has_outgrown_low_precision(&self) -> bool {
        let narrow =
            self.first_unwanted.is_finite() && self.gap() < LEAST_RESOLVED_GAP * self.product_error;
        self.is_inexact() && (self.misled || narrow)
    }

    pub(super) fn was_misled(&self) -> bool {
        self.misled
    }

    pub(super) fn is_inexact(&self) -> bool {
        self.product_error > 0.0
    }

    /// Allows for the error of the unwanted values so far, as products become exact.
    pub(super) fn leave_low_precision(&mut self) {
        self.first_unwanted -= 3.0 * std::mem::take(&mut self.product_error);
    }

    pub(super) fn last_wanted(&self) -> f64 {
        self.values.last().copied().unwrap_or(f64::NEG_INFINITY)
    }

    fn interval(&self) -> Option<Interval> {
        self.bulk.map(|bulk| bulk.interval)
    }

    /// The top of the bulk, if the wanted values stand clear of it.
    fn cleared_bulk(&self) -> Option<f64> {
        let bulk = self.interval().filter(|bulk| bulk.is_wide())?;
        (self.last_wanted() - bulk.high > CLEAR_GAP * bulk.width()).then_some(bulk.high)
    }

    fn next_value(&self) -> f64 {
        self.cleared_bulk().map_or(self.first_unwanted, |top| top.max(self.first_unwanted))
    }

    pub(super) fn gap(&self) -> f64 {
        let gap = self.last_wanted() - self.next_value();
        if gap.is_finite() { gap.max(0.0) } else { 0.0 }
    }

    /// Where eigenvalues tie, X must stay put rather than trade places with less accurate vectors.
    pub(super) fn preference(&self) -> f64 {
        let tied = self.gap() < 1e-12 * self.norm;
        if tied && self.plateau.0 < 1e-6 * self.norm { 1e-6 * self.norm } else { 0.0 }
    }

    fn floor(&self) -> f64 {
        ROUNDING_FLOOR * self.norm
    }

    /// The residual that meets `tolerance`.
    fn goal(&self, tolerance: f64) -> f64 {
        (tolerance * self.gap()).max(self.floor())
    }

    /// Whether an exact product is due: the drift is past the goal, and either the residual has come
    /// near it or no later drift will matter; or else the drift may be what holds the residual up.
    pub(super) fn has_drifted(&self, tolerance: f64) -> bool {
        let (goal, near) = (self.goal(tolerance), self.residual < 20.0 * self.drift);
        let to_come = 3.0 * self.product_error * self.residual / self.gap();
        let stalled = (self.plateau.1 + 1).is_multiple_of(if near { 3 } else { 20 });
        (self.drift > goal && (near || to_come < goal))
            || (stalled && self.residual > goal && self.drift > 0.0)
    }

    /// The estimated angle to the eigenspace, and whether rounding forbids a smaller one.
    pub(super) fn error(&self, preconditioned: bool) -> (f64, bool) {
        let [step, before] = self.steps;
        // Many columns raise the floor a little, and long rows and long runs a lot.
        let allowance = match self.plateau.1 {
            0 => 1.0,
            steps if steps < if preconditioned { 4 } else { 20 } => {
                (self.values.len() as f64).sqrt()
            }
            _ => 1e3,
        };
        let by_residual = (self.residual / self.gap()).min(1.0);
        if self.residual > allowance * self.floor() {
            return (by_residual, false);
        }
        if !preconditioned {
            // With no gap, any invariant subspace is an answer.
            return (by_residual.min(step).max(f64::EPSILON), true);
        }
        // Preconditioned steps go on shrinking where the residual has no digits left.
        let rate = (step / before).clamp(0.1, 0.99);
        let by_steps = if step == 0.0 { 0.0 } else { step * rate / (1.0 - rate) };
        (by_steps.min(by_residual), rate > 0.5)
    }

    /// A value below all eigenvalues, as far as is known.
    fn below(&self, bulk: Interval) -> f64 {
        bulk.low.min(self.least) - 0.01 * bulk.width()
    }

    /// The unwanted eigenvalues, if they lie clear below the wanted ones.
    fn clear_interval(&self) -> Option<Interval> {
        let low = self.below(self.interval()?);
        let clear = self.gap() > CLEAR_GAP * (self.last_wanted() - low);
        self.cleared_bulk().filter(|_| clear).map(|_| Interval { low, high: self.next_value() })
    }

    /// The shift of a step of the power method, and the least that it gains, up to `most`. The step
    /// takes no product, since that of X is known.
    pub(super) fn power_step(&self, most: f64) -> Option<(f64, f64)> {
        let unwanted = self.clear_interval().filter(|_| most > 1.0 && self.is_inexact())?;
        Some((unwanted.centre(), unwanted.mapped(self.last_wanted()).min(most)))
    }

    /// The eigenvalues to damp and the degree of the next polynomial, after so many `products`. An
    /// `odd` one cannot keep an unsuspected eigenvalue that mirrors the wanted ones.
    pub(super) fn polynomial(
        &self,
        tolerance: f64,
        products: usize,
        odd: bool,
        max_degree: usize,
    ) -> Option<(Interval, usize)> {
        let (Bulk { interval: bulk, max_gain }, last) = (self.bulk?, self.last_wanted());
        let low = self.below(bulk);
        let clear = self.clear_interval().is_some();
        // Eigenvalues that trail off above the bulk mostly do so below it too.
        let low = if clear { low } else { low.min(bulk.low + bulk.high - self.values[0]) };
        // A degree that stays put keeps the steps conjugate, and a long run can afford to overshoot.
        let most = match products {
            _ if clear => max_degree,
            ..30 => 7,
            // A Ritz step costs more with each column.
            _ => 15 + self.values.len() / 2 * 2,
        }
        .min(max_degree);
        let lifted = low + 2.0 * (last - low) / (1.0 + (LEAST_LIFT / most as f64).cosh());
        // The Ritz steps see to the vectors that they keep, so only those after them need damping.
        let is_guarded = !clear && self.first_dropped.is_finite();
        let next = if is_guarded { self.first_dropped } else { self.next_value() };
        let high = if self.gap() > 0.0 { next.min(lifted) } else { lifted };
        let damped = Some(Interval { low, high }).filter(|damped| damped.is_wide())?;
        let floor = self.goal(tolerance).max(self.drift);
        let gain = (2.0 * self.residual / floor).min(max_gain);
        let (slowest, fastest) = (damped.growth(last), damped.growth(self.values[0]));
        let wanted = (gain.ln() / slowest).ceil() as usize | usize::from(odd);
        let degree = wanted.min(most).min((MAX_SPREAD.ln() / (fastest - slowest)) as usize);
        Some((damped, degree.saturating_sub(usize::from(odd && degree.is_multiple_of(2)))))
    }
}
