//! The generalised power method.

use synch_linalg::{Buffer, Field, Precision, Scratch, block, parallel, vector, vectorised};
use synch_spectral::Spectral;
use synch_traits::engine::{Method, Part, Progress, Solution};
use synch_traits::{CompactGroup, Error, Status};

use crate::start::iterative_estimator;

/// The first `α`. Without it the method can oscillate on a bipartite graph.
const DAMPING: f64 = 0.1;

/// The generalised power method: repeats `Z ← project((X + αD) Z)`, from [`Spectral`] by default.
///
/// Converges in a few steps on well-connected graphs and crawls on thin ones, where
/// [`Mle`](crate::Mle) is the better choice. Each step costs one product with `X`. `D` is the
/// weighted degree on the scale of the measurements, and `α` doubles from 0.1 whenever the cost
/// rises. The best iterate is returned, and an observer gets each one's cost.
///
/// Boumal, "Nonconvex phase synchronization" (2016).
///
/// ```
/// use synch_baselines::{Gpm, RandomStart};
/// use synch_groups::Phase;
/// use synch_traits::{Estimator, Measurements, c64};
///
/// let [a, b, c] = [0.3, 0.4, 0.7].map(c64::cis);
/// let triangle = Measurements::new(Phase, 3, vec![[0, 1], [1, 2], [0, 2]], vec![a, b, c])?;
/// assert!(Gpm::new().start_with(RandomStart::new(1)).estimate(&triangle)?.cost < 1e-14);
/// # Ok::<(), synch_traits::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Gpm {
    tolerance: f64,
    max_iterations: usize,
}

impl Gpm {
    /// The method with its default settings.
    pub fn new() -> Self {
        Self { tolerance: 1e-8, max_iterations: 1000 }
    }

    /// The estimated relative distance to the fixed point at which to stop; 1e-8 by default.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// The most steps; 1000 by default.
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations, ..self }
    }
}

iterative_estimator!(Gpm, "gpm");

impl Method for Gpm {
    fn solve<T: Field>(
        &self,
        part: &Part<T>,
        start: Option<Vec<T>>,
        progress: Progress<'_>,
    ) -> Result<Solution<T>, Error> {
        let start = match start {
            Some(start) => start,
            None => Spectral::start(part, false, progress)?,
        };
        let (mut power, mut finite) =
            (Power::new(part, &start), part.group.degrees_of_freedom() == 0);
        // The best iterate, once the current one is `deficit` worse.
        let (mut best, mut deficit, mut gained) = (None, 0.0, 0.0);
        let (mut status, mut iterations, mut distance, mut last_step) =
            (Status::IterationLimit, 0, 1.0, 0.0);
        let mut cost = progress.is_observed().then(|| part.cost(&start));
        while iterations < self.max_iterations && status != Status::Converged {
            let (step, gain) = power.step(self.tolerance);
            (iterations, deficit, gained) = (iterations + 1, deficit - gain, gained + gain);
            if deficit <= 0.0 {
                (best, deficit) = (None, 0.0);
            } else if best.is_none() {
                best = Some(power.previous.to_vec());
            }
            // Steps that shrink slowly have far to go, however small they are.
            let rate = (step / last_step).clamp(0.5, 1.0 - 1e-9);
            (distance, last_step) =
                (if step < 1e-15 { step } else { (step * rate / (1.0 - rate)).min(1.0) }, step);
            if distance <= self.tolerance && std::mem::take(&mut finite) {
                // Damping holds a discrete element still against a weak pull, so try without.
                power.damping = 1e-6;
            } else if distance <= self.tolerance {
                status = Status::Converged;
            }
            // Subtracting gains would leave no digits of a small cost.
            let follow =
                |cost: f64| Some(cost - gain).filter(|&cost| cost > 1e-2 * power.fit.abs());
            cost = cost.map(|cost| follow(cost).unwrap_or_else(|| part.cost(&power.current)));
            progress.report("gpm", iterations, cost, distance)?;
        }
        let blocks = best.unwrap_or_else(|| power.current.to_vec());
        let mut solution = Solution::new(blocks, 0.0);
        solution.cost = part.cost(&solution.blocks);
        if gained + deficit < 1e-5 * power.fit.abs() {
            // So small a gain may be the products' own error.
            let cost = part.cost(&start);
            if cost < solution.cost {
                solution = Solution::new(start, cost);
            }
        }
        Ok(Solution { status, iterations, residual: distance, ..solution })
    }
}

/// The iterate and its image under `X`, which is updated by rough products with each change.
struct Power<'a, T: Field> {
    part: &'a Part<T>,
    current: Buffer<T>,
    previous: Buffer<T>,
    change: Buffer<T>,
    image: Buffer<T>,
    image_change: Buffer<T>,
    scratch: Scratch,
    /// `tr(ZᴴXZ)`.
    fit: f64,
    damping: f64,
    /// The relative error that rough products have left in the image.
    drift: f64,
}

impl<'a, T: Field> Power<'a, T> {
    fn new(part: &'a Part<T>, start: &[T]) -> Self {
        let [previous, change, mut image, image_change] =
            [(); 4].map(|()| Buffer::zeros(start.len()));
        let mut scratch = Scratch::default();
        let drift = part.matrix.multiply_to(
            Precision::Single,
            part.group.dim(),
            start,
            &mut image,
            &mut scratch,
        );
        let (current, fit) = (Buffer::copy_of(start), vector::dot(start, &image));
        Self {
            part,
            current,
            previous,
            change,
            image,
            image_change,
            scratch,
            fit,
            damping: DAMPING,
            drift,
        }
    }

    /// Takes a step, and returns its relative size and the fall in cost.
    fn step(&mut self, tolerance: f64) -> (f64, f64) {
        let (matrix, d) = (&self.part.matrix, self.part.group.dim());
        self.advance();
        let step = (vector::dot(&self.change, &self.change) / (matrix.nodes() * d) as f64).sqrt();
        if step == 0.0 {
            return (0.0, 0.0);
        }
        let harmless = Precision::Half.error() * step <= self.drift.max(0.1 * tolerance);
        let precision = if harmless { Precision::Half } else { Precision::Single };
        let error = matrix.multiply_to(
            precision,
            d,
            &self.change,
            &mut self.image_change,
            &mut self.scratch,
        );
        if step < 30.0 * self.drift && self.drift > 0.1 * tolerance {
            matrix.multiply(d, &self.current, &mut self.image);
            self.drift = 0.0;
        } else {
            vector::combine(1.0, &self.image_change, 1.0, &mut self.image);
            self.drift += error * step;
        }
        let gain = 2.0 * vector::dot(&self.change, &self.image)
            - vector::dot(&self.change, &self.image_change);
        self.fit += gain;
        // Rounding the blocks moves the fit by about this much, whatever the step.
        let noise = (1e-14 + 4.0 * step * self.drift) * self.fit.abs();
        // Discrete elements can swap back and forth for ever at the same cost.
        let finite = self.part.group.degrees_of_freedom() == 0;
        if gain < -noise || (gain <= noise && finite) {
            self.damping = (2.0 * self.damping).max(DAMPING);
        }
        (step, if gain.abs() <= noise { 0.0 } else { gain })
    }

    fn advance(&mut self) {
        let part @ Part { matrix, group } = self.part;
        let (degrees, length) = (matrix.degrees(), group.dim().pow(2));
        let squared_degrees = vector::dot(degrees, degrees) * group.dim() as f64;
        let damping = self.damping
            * (vector::dot(&self.image, &self.image) / squared_degrees)
                .sqrt()
                .max(f64::MIN_POSITIVE);
        std::mem::swap(&mut self.current, &mut self.previous);
        let (previous, image) = (&*self.previous, &*self.image);
        parallel::map_items(&mut self.current, length, |first, blocks| {
            blocks.copy_from_slice(&image[first * length..][..blocks.len()]);
            let olds = previous[first * length..].chunks_exact(length).zip(&degrees[first..]);
            for (own, (old, degree)) in blocks.chunks_exact_mut(length).zip(olds) {
                block::add_scaled(damping * degree, old, own);
            }
            part.round_here(blocks);
        });
        let current = &*self.current;
        parallel::map_items(&mut self.change, 1, |first, change| {
            let pairs = current[first..].iter().zip(&previous[first..]);
            vectorised!(
                change.iter_mut().zip(pairs).for_each(|(change, (&new, &old))| *change = new - old)
            );
        });
    }
}
