//! The Riemannian trust-region Newton method, with steps from preconditioned conjugate gradients.
//!
//! Absil, Baker and Gallivan, "Trust-region methods on Riemannian manifolds" (2007). The gradient
//! and the Hessian here are half the cost's: the tangent parts of `S·Y` and `S·ξ`.

use synch_linalg::{Buffer, Field, Precision, Scratch, vector};
use synch_traits::engine::{Part, Progress};
use synch_traits::{Error, Status};

use crate::geometry::Geometry;
use crate::point::{Multipliers, Point, total_strength};

/// The most conjugate gradient iterations in one step.
const MAX_INNER: usize = 1000;
/// Below this share of `tr D`, `tr(YᴴXY)` shows heavy noise.
const POOR_FIT: f64 = 0.8;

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
    pub point: Point<T>,
    pub multipliers: Multipliers<T>,
    pub status: Status,
    pub steps: usize,
    pub products: usize,
    pub residual: f64,
}

pub(crate) fn descend<T: Field>(
    part: &Part<T>,
    geometry: &mut dyn Geometry<T>,
    mut point: Point<T>,
    limits: Limits,
    (stage, progress): (&'static str, Progress<'_>),
) -> Result<Descent<T>, Error> {
    let (strength, nodes) = (total_strength(part), part.matrix.nodes());
    let rounding = 16.0 * f64::EPSILON.powi(2) * nodes as f64 * strength;
    let mut work = Workspace::new(point.blocks.len(), nodes * geometry.width(point.rank));
    let mut multipliers = Multipliers::new(part, &point);
    // No step can gain more than the whole cost.
    let mut radius = point.cost.min(strength).sqrt();
    let (mut steps, mut unseen_gains, mut least_decrement) = (0, 0, f64::INFINITY);
    loop {
        let mut model =
            Model { part, geometry, point: &point, multipliers: &multipliers, work: &mut work };
        let decrement = model.start();
        let residual = (decrement / strength).sqrt();
        progress.report(stage, steps, Some(point.cost), residual)?;
        // A small cost needs a smaller error, and so does a light edge.
        let scale = strength.min(1e4 * point.cost) * part.matrix.least_weight().max(1e-4);
        let target = limits.tolerance.powi(2) * scale + rounding;
        let status = match () {
            () if decrement <= target => Some(Status::Converged),
            () if unseen_gains >= 3 && residual < 1e-7 => Some(Status::Converged),
            () if unseen_gains >= 8 || !decrement.is_finite() => Some(Status::Stalled),
            () if steps >= limits.steps || model.work.products >= limits.products => {
                Some(Status::IterationLimit)
            }
            () => None,
        };
        if let Some(status) = status {
            return Ok(Descent {
                point,
                multipliers,
                status,
                steps,
                products: work.products,
                residual,
            });
        }
        let goal = (decrement * (decrement / strength).clamp(1e-9, 1e-3)).max(0.1 * target);
        let most = MAX_INNER.min(limits.products - model.work.products);
        let step = model.minimise(decrement, goal, radius, most, &|| {
            progress.report(stage, steps, None, residual)
        })?;
        let candidate = model.candidate();
        steps += 1;
        // Gains that the cost is too coarse to show are taken on trust.
        let coarse = 1e-13 * point.cost + rounding;
        let ratio = (point.cost - candidate.cost + coarse) / (step.gain + coarse);
        let stuck = step.gain < coarse && decrement > 0.25 * least_decrement;
        (unseen_gains, least_decrement) =
            (if stuck { unseen_gains + 1 } else { 0 }, least_decrement.min(decrement));
        if ratio > 0.75 && step.length >= radius {
            radius *= 2.0;
        } else if ratio < 0.25 || ratio.is_nan() {
            radius = 0.25 * step.length;
        }
        if ratio > 0.05 {
            multipliers = Multipliers::new(part, &candidate);
            point = candidate;
        }
        if step.ran_out {
            geometry.escalate(could_use_factor(part, &point, &multipliers));
        }
    }
}

/// A factor undoes the graph's own ill conditioning, and none of what heavy noise adds.
fn could_use_factor<T: Field>(
    part: &Part<T>,
    point: &Point<T>,
    multipliers: &Multipliers<T>,
) -> bool {
    let fit = vector::dot(&point.blocks, &multipliers.image);
    fit > POOR_FIT * total_strength(part)
        || part.matrix.least_weight() < 1e-2
        || !part.matrix.graph().is_shallow()
}

struct Workspace<T> {
    step: Buffer<f64>,
    residual: Buffer<f64>,
    direction: Buffer<f64>,
    /// The preconditioned residual, or the Hessian times the direction.
    spare: Buffer<f64>,
    ambient: [Buffer<T>; 3],
    scratch: Scratch,
    products: usize,
}

impl<T: Field> Workspace<T> {
    fn new(entries: usize, coordinates: usize) -> Self {
        let [step, residual, direction, spare] = [(); 4].map(|()| Buffer::zeros(coordinates));
        let ambient = [(); 3].map(|()| Buffer::zeros(entries));
        Self { step, residual, direction, spare, ambient, scratch: Scratch::default(), products: 0 }
    }
}

/// The quadratic model of the cost at a point.
struct Model<'a, T: Field> {
    part: &'a Part<T>,
    geometry: &'a dyn Geometry<T>,
    point: &'a Point<T>,
    multipliers: &'a Multipliers<T>,
    work: &'a mut Workspace<T>,
}

struct Step {
    /// The fall in cost that the model predicts.
    gain: f64,
    /// In the preconditioner's norm.
    length: f64,
    /// Whether the preconditioner's patience ran out.
    ran_out: bool,
}

impl<T: Field> Model<'_, T> {
    /// Sets the residual to minus the gradient, and returns about what a full step would gain.
    fn start(&mut self) -> f64 {
        self.geometry.flatten(self.point, &self.multipliers.image, &mut self.work.residual);
        self.work.products += 1;
        self.precondition()
    }

    fn precondition(&mut self) -> f64 {
        let Workspace { residual, spare, .. } = self.work;
        spare.copy_from_slice(residual);
        self.geometry.precondition(self.point, spare);
        vector::dot(residual, spare).abs()
    }

    /// Leaves the Hessian times the direction in `spare`, and returns the curvature along it.
    fn curvature(&mut self) -> f64 {
        let Workspace {
            direction,
            spare,
            ambient: [tangent, image, product],
            scratch,
            products,
            ..
        } = self.work;
        let matrix = &self.part.matrix;
        self.geometry.lift(self.point, direction, tangent);
        let precision =
            if self.geometry.is_factorised() { Precision::Double } else { Precision::Single };
        matrix.multiply_to(precision, self.point.rank, tangent, image, scratch);
        self.multipliers.apply(matrix.dim(), tangent, image, product);
        self.geometry.flatten(self.point, product, spare);
        *products += 1;
        vector::dot(direction, spare)
    }

    /// Steihaug's conjugate gradients, from `size` down to `goal` or out to `radius`.
    fn minimise(
        &mut self,
        mut size: f64,
        goal: f64,
        radius: f64,
        most: usize,
        alive: &dyn Fn() -> Result<(), Error>,
    ) -> Result<Step, Error> {
        self.work.step.fill(0.0);
        self.work.direction.copy_from_slice(&self.work.spare);
        // Inner products of the step s and the direction p, in the preconditioner's norm.
        let (mut ss, mut sp, mut pp, mut gain) = (0.0, 0.0, size, 0.0);
        for count in 0..most.min(self.geometry.patience()) {
            let curvature = self.curvature();
            let to_edge = ((sp * sp + pp * (radius * radius - ss)).max(0.0).sqrt() - sp) / pp;
            let inside = curvature > 0.0 && size / curvature < to_edge;
            let along = if inside { size / curvature } else { to_edge };
            vector::combine(along, &self.work.direction, 1.0, &mut self.work.step);
            gain += along * (2.0 * size - along * curvature);
            if !inside {
                return Ok(Step { gain, length: radius, ran_out: false });
            }
            ss += along * (2.0 * sp + along * pp);
            vector::combine(-along, &self.work.spare, 1.0, &mut self.work.residual);
            let next = self.precondition();
            if next <= goal {
                return Ok(Step { gain, length: ss.sqrt(), ran_out: false });
            }
            let keep = next / size;
            vector::combine(1.0, &self.work.spare, keep, &mut self.work.direction);
            (sp, pp, size) = (keep * (sp + along * pp), next + keep * keep * pp, next);
            if count % 16 == 15 {
                alive()?;
            }
        }
        Ok(Step { gain, length: ss.sqrt(), ran_out: most >= self.geometry.patience() })
    }

    fn candidate(&mut self) -> Point<T> {
        let mut blocks = vec![T::ZERO; self.point.blocks.len()];
        self.geometry.lift(self.point, &self.work.step, &mut blocks);
        vector::combine(1.0, &self.point.blocks, 1.0, &mut blocks);
        self.geometry.retract(&mut blocks);
        Point::new(self.part, blocks)
    }
}
