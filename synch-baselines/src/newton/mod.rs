//! The Riemannian trust-region Newton method, with steps from preconditioned conjugate gradients.
//!
//! Absil, Baker and Gallivan, "Trust-region methods on Riemannian manifolds" (2007). The gradient
//! and the Hessian here are half the cost's: the tangent parts of `S·Y` and `S·ξ`.

mod geometry;
mod model;
mod stopping;

use synch_engine::Problem;
use synch_linalg::Field;
use synch_traits::{Error, Status};

pub(crate) use self::geometry::{Geometry, OnGroup, Relaxed};
use self::model::{QuadraticModel, Workspace};
use self::stopping::NewtonStopping;
use crate::point::{ManifoldPoint, Multipliers};

/// The most conjugate gradient iterations in one step.
const MAX_INNER: usize = 1000;
/// When to stop.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// The relative distance to a stationary point.
    pub tolerance: f64,
    pub steps: usize,
    pub products: usize,
}

/// Where a descent ended.
pub(crate) struct Descent<T> {
    pub point: ManifoldPoint<T>,
    pub multipliers: Multipliers<T>,
    pub status: Status,
    pub steps: usize,
    pub products: usize,
    pub residual: f64,
}

pub(crate) fn descend<T: Field>(
    problem: &Problem<T>,
    geometry: &dyn Geometry<T>,
    mut point: ManifoldPoint<T>,
    limits: Limits,
    stage: &'static str,
) -> Result<Descent<T>, Error> {
    let mut work =
        Workspace::new(point.blocks.len(), problem.matrix.nodes() * geometry.width(point.rank));
    let mut multipliers = Multipliers::new(problem, &point);
    let mut stopping = NewtonStopping::new(problem, limits.tolerance);
    // No step can gain more than the whole cost.
    let mut radius = point.cost.min(stopping.strength).sqrt();
    let mut steps = 0;
    loop {
        let mut model = QuadraticModel {
            problem,
            geometry,
            point: &point,
            multipliers: &multipliers,
            work: &mut work,
        };
        let decrement = model.start();
        let residual = (decrement / stopping.strength).sqrt();
        problem.report(stage, steps, Some(point.cost), residual)?;
        let products_left = limits.products.saturating_sub(model.work.products);
        let spent = (steps >= limits.steps || products_left == 0).then_some(Status::IterationLimit);
        if let Some(status) = stopping.status(point.cost, decrement, model.distance()).or(spent) {
            return Ok(Descent {
                point,
                multipliers,
                status,
                steps,
                products: work.products,
                residual,
            });
        }

        let patience = problem.patience();
        let most = patience.unwrap_or(MAX_INNER).min(products_left);
        let alive = || problem.report(stage, steps, None, residual);
        let step = model.minimise(
            decrement,
            stopping.inner_goal(point.cost, decrement),
            radius,
            most,
            &alive,
        )?;
        let candidate = model.candidate();
        steps += 1;

        // Gains that the cost is too coarse to show are taken on trust.
        let unseen = stopping.unseen_gain(point.cost);
        let ratio = (point.cost - candidate.cost + unseen) / (step.gain + unseen);
        stopping.record(decrement, step.gain < unseen);
        if ratio > 0.75 && step.length >= radius {
            radius *= 2.0;
        } else if ratio < 0.25 || ratio.is_nan() {
            radius = 0.25 * step.length;
        }
        if ratio > 0.05 {
            multipliers = Multipliers::new(problem, &candidate);
            point = candidate;
        }
        if step.ran_out && patience == Some(most) {
            problem.reconsider(multipliers.fit(&point));
        }
    }
}
