//! What Newton's method needs to know of a cost.

use synch_traits::Error;

/// A smooth cost on a manifold, at a point that moves. Tangent vectors are in real coordinates, and
/// the gradient and the Hessian are half the cost's.
pub trait Landscape {
    /// The sizes that tolerances are relative to.
    fn scales(&self) -> Scales;
    /// The cost at the point.
    fn cost(&self) -> f64;
    /// Minus the gradient.
    fn descent(&mut self, out: &mut [f64]);
    /// The Hessian times `direction`.
    fn curvature(&mut self, direction: &[f64], out: &mut [f64]);
    /// Multiplies by about the inverse Hessian.
    fn precondition(&mut self, coordinates: &mut [f64]);
    /// The cost after `step`.
    fn try_step(&mut self, step: &[f64]) -> f64;
    /// Moves to the point that was last tried.
    fn accept(&mut self);
    /// The iterations that a step may take, if the preconditioner can still be bettered.
    fn patience(&self) -> Option<usize>;
    /// Called after each step, with its iterations and whether they used up the patience.
    fn reconsider(&mut self, iterations: usize, ran_out: bool);
    /// Tells an observer of the progress.
    fn report(&self, step: usize, cost: Option<f64>, residual: f64) -> Result<(), Error>;
}

/// The sizes of a [`Landscape`].
#[derive(Clone, Copy, Debug)]
pub struct Scales {
    /// The length of a tangent vector.
    pub coordinates: usize,
    /// The number of nodes.
    pub nodes: usize,
    /// The rows of all their blocks.
    pub rows: usize,
    /// `tr D`, the sum of the weighted degrees.
    pub strength: f64,
    /// The least weight over the largest.
    pub least_weight: f64,
    /// By how much more than for rotations alone rounding shows in the decrement.
    pub leverage: f64,
}
