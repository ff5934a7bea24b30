//! The matrix whose top eigenvectors the spectral estimator rounds, with its preconditioner.

use synch_engine::{Gauge, Preconditioner, Problem, multilevel_start};
use synch_linalg::eigen::{Eigenspace, Moments, Operator};
use synch_linalg::{Buffer, Field, Precision, Route, Scratch, SingleProduct, block, vector};

use crate::Normaliser;

/// A shift this near the top eigenvalue has nothing to gain.
const LEAST_DISTANCE: f64 = 1e-7;
/// At least about so many entries are sampled for the variance of the eigenvalues.
const SAMPLED_ENTRIES: usize = 512;

/// Which matrix the estimator decomposes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// `X`, as in the paper.
    Plain,
    /// `D^-½·X·D^-½`.
    Normalised,
}

/// `R⁻¹·X·R⁻ᴴ − I` for `D = R·Rᴴ`, or else `X`, over its norm where squares would overflow. Taking
/// away the identity keeps the digits of eigenvalues just below one.
pub(crate) struct SpectralMatrix<'a, T: Field> {
    problem: &'a Problem<'a, T>,
    normaliser: Option<Normaliser<T>>,
    /// What the plain form divides `X` by.
    divisor: f64,
    /// A bound on the eigenvalues of `X`, once it has been needed.
    bound: Option<f64>,
    least_precision: Precision,
    /// About the inverse of `(1 + shift)·D − X`.
    inverse: Option<Preconditioner<'a, T>>,
    shift: f64,
    scratch: Scratch,
    spare: Buffer<T>,
}

impl<'a, T: Field> SpectralMatrix<'a, T> {
    pub(crate) fn new(problem: &'a Problem<'a, T>, form: Form, least_precision: Precision) -> Self {
        let matrix = &problem.matrix;
        let norm = matrix.total_degree() / matrix.nodes() as f64 * matrix.entry_scale();
        Self {
            problem,
            normaliser: (form == Form::Normalised).then(|| Normaliser::new(matrix)),
            divisor: if form == Form::Normalised || (1e-30..1e30).contains(&norm) {
                1.0
            } else {
                norm
            },
            bound: None,
            least_precision,
            inverse: None,
            shift: 0.0,
            scratch: Scratch::default(),
            spare: Buffer::zeros(0),
        }
    }

    pub(crate) fn is_factorised(&self) -> bool {
        self.inverse.is_some()
    }

    /// Leaves products for a factor, unless the Ritz `value` is beyond the reach of one. Says whether
    /// it did, which changes the plain form's eigenvalues: it gets a `D` that keeps its vectors.
    pub(crate) fn factorise(&mut self, value: f64) -> bool {
        let matrix = &self.problem.matrix;
        if self.normaliser.is_none() {
            // The guess spares most graphs the pass that finds the bound.
            let is_near =
                |bound: f64| value * self.divisor > (1.0 - matrix.tuning().factor_reach) * bound;
            let guess = vector::largest(matrix.degrees()) * matrix.block_scale();
            let exact = || Normaliser::new(matrix).largest_eigenvalue();
            let bound = is_near(guess).then(|| *self.bound.get_or_insert_with(exact));
            let Some(bound) = bound.filter(|&bound| is_near(bound)) else { return false };
            self.normaliser = Some(Normaliser::uniform(matrix, bound));
            self.divisor = bound;
        } else if !self.is_within_reach(value) {
            return false;
        }
        self.problem.escalate();
        let normaliser =
            self.normaliser.as_ref().filter(|_| self.problem.route() == Route::ExactFactor);
        let exact = normaliser.and_then(|normaliser| normaliser.factorise(matrix, 0.0));
        self.inverse = exact.map(Preconditioner::Exact).or_else(|| {
            Gauge::at(self.problem, multilevel_start(self.problem), 0.0)
                .map(Preconditioner::Approximate)
        });
        true
    }

    /// Goes back to products if the factor is an approximate one, and says whether it did.
    pub(crate) fn drop_approximate_factor(&mut self) -> bool {
        let is_chosen = self.problem.matrix.tuning().route.is_none();
        let is_approximate = |inverse: &mut _| matches!(inverse, Preconditioner::Approximate(_));
        is_chosen && self.inverse.take_if(is_approximate).is_some()
    }

    /// A guess at the blocks of the eigenvectors, if the preconditioner holds one.
    pub(crate) fn guess(&self) -> Option<&[T]> {
        match &self.inverse {
            Some(Preconditioner::Approximate(gauge)) => Some(gauge.elements()),
            _ => None,
        }
    }

    /// The eigenvalues' mean and variance, from the trace and the squared entries on a sample of edges.
    pub(crate) fn moments(&self) -> Moments {
        let (matrix, length) = (&self.problem.matrix, self.problem.matrix.dim().pow(2));
        let ends = matrix.graph().ends();
        let sampled =
            (0..ends.len()).step_by((ends.len() * length / SAMPLED_ENTRIES).clamp(1, 1024) | 1);
        let share = sampled.len() as f64 / ends.len() as f64;
        let squared_size = |edge: usize| {
            let scales = ends[edge].map(|node| match &self.normaliser {
                Some(normaliser) => normaliser.mean_inverse(node as usize),
                None => self.divisor.recip(),
            });
            let [from, to] = scales.map(|scale| scale * matrix.weight(edge));
            from * block::norm_squared(block::at(matrix.blocks(), length, edge)) * to
        };
        let variance = 2.0 * sampled.map(squared_size).sum::<f64>() / (share * self.size() as f64);
        Moments { mean: -f64::from(self.normaliser.is_some()), variance }
    }

    /// The iterations that cost about as much as a [new factor](Self::refactorise).
    pub(crate) fn iterations_per_factor(&self) -> usize {
        match &self.inverse {
            Some(Preconditioner::Exact(factor)) => 6 + factor.cost_in_solves(),
            _ => self.problem.matrix.tuning().patience.div_ceil(2).max(1),
        }
    }

    /// Fits the factor to the eigenspace so far, which noise has moved from where it was expected.
    pub(crate) fn refactorise(&mut self, space: &Eigenspace<T>, iterations: usize) {
        let matrix = &self.problem.matrix;
        let [first, last] = [space.values[0], space.values[space.values.len() - 1]];
        let (true, Some(normaliser)) = (self.is_within_reach(last), &self.normaliser) else {
            return;
        };
        if let Some(Preconditioner::Approximate(gauge)) = &mut self.inverse {
            let exact = self
                .problem
                .take_exact_factor(iterations)
                .then(|| normaliser.factorise(matrix, 0.0));
            if let Some(exact) = exact.flatten() {
                self.inverse = Some(Preconditioner::Exact(exact));
                return;
            }
            let mut blocks = space.vectors.clone();
            normaliser.expand(&space.vectors, &mut blocks);
            return gauge.follow(self.problem, &blocks, first - last);
        }
        let distance = self.shift - first;
        let shift = first + matrix.tuning().shift_step * distance;
        // The factor fails, and nothing changes, if the shift would pass the top eigenvalue.
        if shift < self.shift
            && distance > (first - last).max(LEAST_DISTANCE)
            && let Some(nearer) = normaliser.factorise(matrix, shift)
        {
            self.inverse = Some(Preconditioner::Exact(nearer));
            self.shift = shift;
        }
    }

    fn is_within_reach(&self, value: f64) -> bool {
        value > self.shift - self.problem.matrix.tuning().factor_reach
    }

    /// `D^-½·V`, the blocks to round, unless that is `V`.
    pub(crate) fn expanded(&self, vectors: &[T]) -> Option<Vec<T>> {
        let normaliser = self.normaliser.as_ref()?;
        let mut blocks = vec![T::ZERO; vectors.len()];
        normaliser.expand(vectors, &mut blocks);
        Some(blocks)
    }

    /// The vectors whose blocks are these.
    pub(crate) fn vectors_of(&self, mut blocks: Vec<T>) -> Vec<T> {
        if let Some(normaliser) = &self.normaliser {
            normaliser.multiply_root(true, &blocks.clone(), &mut blocks);
        }
        blocks
    }

    /// Turns eigenpairs of this operator into those of `X` or `D^-½·X·D^-½`.
    pub(crate) fn restore(&self, values: &mut [f64], vectors: &mut [T]) {
        let shift = f64::from(self.normaliser.is_some());
        values.iter_mut().for_each(|value| *value = (*value + shift) * self.divisor);
        if let Some(normaliser) = &self.normaliser {
            normaliser.symmetrise(vectors);
        }
    }

    /// `A·V`, from `X` times the blocks of `V`.
    pub(crate) fn product_from(&self, vectors: &[T], mut image: Buffer<T>) -> Buffer<T> {
        let Some(normaliser) = &self.normaliser else {
            self.divide(&mut image);
            return image;
        };
        let mut product = Buffer::zeros(image.len());
        normaliser.reduce(&image, Some(vectors), &mut product);
        product
    }

    fn divide(&self, image: &mut [T]) {
        if self.divisor != 1.0 {
            vector::scale_shares(&[self.divisor], f64::recip, image);
        }
    }

    fn at_least(&self, precision: Precision) -> Precision {
        // The weak directions of a block of D magnify the error of the strong ones.
        let needed = match self.unevenness() {
            1e3.. => Precision::Double,
            2.0.. => Precision::Single,
            _ => Precision::Half,
        };
        precision.max(needed).max(self.least_precision)
    }

    fn unevenness(&self) -> f64 {
        self.normaliser.as_ref().map_or(1.0, Normaliser::unevenness)
    }

    fn reserve(&mut self, length: usize) {
        if self.spare.len() != length {
            self.spare = Buffer::zeros(length);
        }
    }
}

impl<T: Field> Operator<T> for SpectralMatrix<'_, T> {
    fn size(&self) -> usize {
        self.problem.matrix.nodes() * self.problem.matrix.dim()
    }

    fn apply(&mut self, precision: Precision, columns: usize, x: &[T], y: &mut [T]) -> f64 {
        let matrix = &self.problem.matrix;
        let precision = self.at_least(precision);
        self.reserve(if self.normaliser.is_some() { x.len() } else { 0 });
        let Some(normaliser) = &self.normaliser else {
            let error = matrix.multiply_to(precision, columns, x, y, &mut self.scratch);
            self.divide(y);
            return error;
        };
        normaliser.expand(x, y);
        let error = matrix.multiply_to(precision, columns, y, &mut self.spare, &mut self.scratch);
        normaliser.reduce(&self.spare, Some(x), y);
        error * normaliser.unevenness()
    }

    fn in_single_precision(
        &mut self,
        precision: Precision,
        columns: usize,
    ) -> Option<SingleProduct<'_>> {
        let (precision, unevenness) = (self.at_least(precision), self.unevenness());
        let matrix = &self.problem.matrix;
        let normaliser = self.normaliser.as_ref();
        let factors = || normaliser.map(|normaliser| normaliser.factors(matrix));
        let mut product =
            matrix.in_single_precision(precision, columns, factors, &mut self.scratch)?;
        match normaliser {
            Some(_) => product.shift = -1.0,
            None => product.scale /= self.divisor,
        }
        product.error *= unevenness;
        Some(product)
    }

    fn preconditions(&self, value: f64) -> bool {
        self.is_factorised() && self.is_within_reach(value)
    }

    /// `Rᴴ·((1 + shift)·D − X)⁻¹·R`.
    fn precondition(&mut self, columns: usize, residuals: &mut [T]) {
        self.reserve(residuals.len());
        let (Some(inverse), Some(normaliser)) = (&self.inverse, &self.normaliser) else { return };
        normaliser.multiply_root(false, residuals, &mut self.spare);
        inverse.solve(columns, &mut self.spare);
        normaliser.multiply_root(true, &self.spare, residuals);
    }

    fn scale(&self) -> f64 {
        if self.normaliser.is_some() { 1.0 } else { 0.0 }
    }
}
