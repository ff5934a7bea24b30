//! The Riemannian trust-region Newton method, with steps from preconditioned conjugate gradients.
//!
//! Absil, Baker and Gallivan, "Trust-region methods on Riemannian manifolds" (2007).

mod landscape;
mod model;
mod stopping;

use synch_traits::{Error, Status};

pub use self::landscape::{Landscape, Scales};
use self::model::QuadraticModel;
use self::stopping::NewtonStopping;

/// The most conjugate gradient iterations in one step.
const MAX_INNER: usize = 1000;
/// At a rough minimum, a step would gain less than this share of the cost.
const ROUGH: f64 = 1e-4;

/// When to stop.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The relative distance to a stationary point.
    pub tolerance: f64,
    /// The most steps.
    pub steps: usize,
    /// The most products with the Hessian.
    pub products: usize,
    /// The products after which a rough minimum will do.
    pub patience: usize,
}

impl Limits {
    /// With no limit on the products.
    pub fn new(tolerance: f64, steps: usize) -> Self {
        Self { tolerance, steps, products: usize::MAX, patience: usize::MAX }
    }
}

/// How [`minimise`] ended.
#[derive(Clone, Copy, Debug)]
pub struct Ending {
    /// Why it stopped.
    pub status: Status,
    /// The steps that it took.
    pub steps: usize,
    /// Their products with the Hessian.
    pub products: usize,
    /// The relative size of the gradient that is left.
    pub residual: f64,
}

/// Moves the landscape's point down to a local minimum.
pub fn minimise(landscape: &mut dyn Landscape, limits: Limits) -> Result<Ending, Error> {
    let scales = landscape.scales();
    let mut model = QuadraticModel::new(scales.coordinates);
    let mut stopping = NewtonStopping::new(scales, limits.tolerance);
    // No step can gain more than the whole cost.
    let mut radius = landscape.cost().min(scales.strength).sqrt();
    let mut steps = 0;
    loop {
        let (cost, decrement) = (landscape.cost(), model.start(landscape));
        let (products, residual) = (model.products, (decrement / scales.strength).sqrt());
        landscape.report(steps, Some(cost), residual)?;
        let products_left = limits.products.saturating_sub(products);
        let is_enough = products >= limits.patience && decrement <= ROUGH * cost;
        let spent = (steps >= limits.steps || products_left == 0 || is_enough)
            .then_some(Status::IterationLimit);
        if let Some(status) =
            stopping.status(cost, decrement, model.distance(scales.rows)).or(spent)
        {
            return Ok(Ending { status, steps, products, residual });
        }

        let patience = landscape.patience();
        let most = patience.unwrap_or(MAX_INNER).min(products_left);
        let alive = |landscape: &dyn Landscape| landscape.report(steps, None, residual);
        let goal = stopping.inner_goal(cost, decrement);
        let step = model.minimise(landscape, [decrement, goal], radius, most, &alive)?;
        steps += 1;

        // Gains that the cost is too coarse to show are taken on trust.
        let unseen = stopping.unseen_gain(cost);
        let ratio = (cost - landscape.try_step(&model.s) + unseen) / (step.gain + unseen);
        stopping.record(decrement, step.gain < unseen);
        if ratio > 0.75 && step.length >= radius {
            radius *= 2.0;
        } else if ratio < 0.25 || ratio.is_nan() {
            radius = 0.25 * step.length;
        }
        if ratio > 0.05 {
            landscape.accept();
        }
        landscape.reconsider(model.products - products, step.ran_out && patience == Some(most));
    }
}
