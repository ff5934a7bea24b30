//! One step of the generalised power method.

use synch_engine::Problem;
use synch_linalg::{Buffer, Field, Precision, Scratch, block, parallel, vector};

/// The first `α`. Without it the method can oscillate on a bipartite graph.
const DAMPING: f64 = 0.1;
/// A smooth step of this size gains far more than rounding hides.
const JUMP: f64 = 1e-5;

/// `Z` with its image `X·Z`. Only the change in `Z` is multiplied, mostly in low precision.
pub(super) struct Iterate<'a, T: Field> {
    pub problem: &'a Problem<'a, T>,
    pub blocks: Buffer<T>,
    pub image: Buffer<T>,
    /// `α`.
    pub damping: f64,
    /// The cost, if anyone is listening.
    pub observed_cost: Option<f64>,
    /// The cost, if it has been worked out since the last step.
    exact_cost: Option<f64>,
    /// An earlier iterate that costs less than this one, and by how much.
    best: Option<(Vec<T>, f64)>,
    /// What low precision has left in the image. Steps this small only follow it.
    image_error: f64,
    /// `tr(ZᴴXZ)`.
    fit: f64,
    next: Buffer<T>,
    change: Buffer<T>,
    image_change: Buffer<T>,
    scratch: Scratch,
}

impl<'a, T: Field> Iterate<'a, T> {
    pub(super) fn new(problem: &'a Problem<'a, T>, start: &[T]) -> Self {
        let [mut image, next, change, image_change] = [(); 4].map(|()| Buffer::zeros(start.len()));
        let cost = problem.matrix.multiply_and_misfit(start, &mut image, start);
        Self {
            problem,
            blocks: Buffer::copy_of(start),
            fit: vector::dot(start, &image),
            image,
            damping: DAMPING,
            observed_cost: problem.is_observed().then_some(cost),
            exact_cost: Some(cost),
            best: None,
            image_error: 0.0,
            next,
            change,
            image_change,
            scratch: Scratch::default(),
        }
    }

    /// `Z ← project((X + αD)Z)`. Returns the step's relative size.
    pub(super) fn power_step(&mut self, tolerance: f64) -> f64 {
        let matrix = &self.problem.matrix;
        self.project();
        self.change.copy_from_slice(&self.next);
        vector::combine(-1.0, &self.blocks, 1.0, &mut self.change);
        let step = (vector::dot(&self.change, &self.change)
            / (matrix.nodes() * matrix.dim()) as f64)
            .sqrt();
        if step == 0.0 {
            return step;
        }
        let is_slight = Precision::Half.error() * step <= 0.1 * tolerance.max(self.image_error);
        let precision = if is_slight { Precision::Half } else { Precision::Single };
        let error = matrix.multiply_to(
            precision,
            matrix.dim(),
            &self.change,
            &mut self.image_change,
            &mut self.scratch,
        );
        let gain = 2.0 * vector::dot(&self.change, &self.image)
            + vector::dot(&self.change, &self.image_change);
        // Rounding moves the fit by about this much, whatever the step.
        let unseen = (1e-14 + 10.0 * error * step * step) * self.fit.abs();
        // Discrete elements, or reflections, can swap back and forth for ever at the same cost.
        let is_jump = step > JUMP || self.problem.is_finite();
        if gain < -unseen || (gain <= unseen && is_jump) {
            self.damping = (2.0 * self.damping).max(DAMPING);
        }
        self.accept(if gain.abs() <= unseen { 0.0 } else { gain });
        self.image_error += error * step;
        if step < self.image_error {
            self.refresh();
        }
        step
    }

    /// Recomputes the image and the cost in double precision, unless they are fresh.
    pub(super) fn refresh(&mut self) {
        if self.exact_cost.is_some() {
            return;
        }
        self.image_error = 0.0;
        self.exact_cost = Some(self.problem.matrix.multiply_and_misfit(
            &self.blocks,
            &mut self.image,
            &self.blocks,
        ));
    }

    /// The cheapest iterate so far, and its cost.
    pub(super) fn into_best(self) -> (Vec<T>, f64) {
        let (blocks, cost) = match self.best {
            Some((best, _)) => (best, None),
            None => (self.blocks.to_vec(), self.exact_cost),
        };
        let cost = cost.unwrap_or_else(|| self.problem.cost(&blocks));
        (blocks, cost)
    }

    /// Whether an earlier iterate costs less.
    pub(super) fn is_outdone(&self) -> bool {
        self.best.is_some()
    }

    /// `next = project(XZ + αDZ)`, with `D` the degrees on the scale of `XZ`.
    fn project(&mut self) {
        let problem = self.problem;
        let degrees = problem.matrix.degrees();
        let d = problem.matrix.dim();
        let scale = (vector::dot(&self.image, &self.image)
            / (vector::dot(degrees, degrees) * d as f64))
            .sqrt();
        let alpha = self.damping * scale.max(f64::MIN_POSITIVE);
        let [z, xz] = [&*self.blocks, &*self.image];
        parallel::map_items(&mut self.next, d * d, |first, next| {
            next.copy_from_slice(&xz[first * d * d..][..next.len()]);
            let nodes = z[first * d * d..].chunks_exact(d * d).zip(&degrees[first..]);
            for (pull, (element, degree)) in next.chunks_exact_mut(d * d).zip(nodes) {
                block::add_scaled(alpha * degree, element, pull);
            }
            problem.group.round_quickly(next);
        });
    }

    fn accept(&mut self, gain: f64) {
        self.exact_cost = None;
        self.best = match self.best.take() {
            Some((best, lead)) => (lead > gain).then_some((best, lead - gain)),
            None => (gain < 0.0).then(|| (self.blocks.to_vec(), -gain)),
        };
        std::mem::swap(&mut self.blocks, &mut self.next);
        vector::combine(1.0, &self.image_change, 1.0, &mut self.image);
        self.fit += gain;
        // Subtracting gains would leave no digits of a small cost.
        self.observed_cost = self.observed_cost.map(|cost| match cost - gain {
            cost if cost > 1e-2 * self.fit.abs() => cost,
            _ => self.problem.cost(&self.blocks),
        });
    }
}
