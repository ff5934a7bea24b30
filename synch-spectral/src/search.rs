//! The search for the top eigenvectors of one matrix: on which route, and for how long.

use synch_engine::{Problem, along};
use synch_linalg::eigen::{Eigensolver, Eigenspace};
use synch_linalg::{Field, Route, tall, vector};
use synch_traits::Error;

use crate::accuracy::{Accuracy, EXACT, Sensitivity, typical_residual};
use crate::rounding::rescale;
use crate::spectral_matrix::{Form, SpectralMatrix};

/// What is assumed of the noise until it is gauged, so that half a radian needs no second round.
/// The tolerance, which falls more slowly with the noise, assumes one.
const LIKELY_NOISE: f64 = 0.7;

/// What to search for, and from where.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a, T> {
    pub form: Form,
    pub accuracy: Accuracy,
    /// The number of eigenvectors: at least `d`.
    pub count: usize,
    /// Blocks near those of the eigenvectors, of which there are then `d`.
    pub start: Option<&'a [T]>,
}

/// The top eigenvectors, with what is needed to judge them.
pub(crate) struct Eigenvectors<'a, T: Field> {
    pub problem: &'a Problem<'a, T>,
    pub matrix: SpectralMatrix<'a, T>,
    /// Its iterations are those of the whole search.
    pub space: Eigenspace<T>,
    /// `D^-½·V`, unless that is `V`.
    expanded: Option<Vec<T>>,
    /// The angle that was last asked of the eigensolver.
    pub tolerance: f64,
    /// The error past which some block is too small to be rounded.
    pub harmless_error: f64,
    pub sensitivity: Sensitivity,
    /// The angle by which the blocks miss a typical measurement.
    pub noise: f64,
}

impl<'a, T: Field> Eigenvectors<'a, T> {
    /// The blocks to round.
    pub(crate) fn blocks(&self) -> &[T] {
        self.expanded.as_ref().unwrap_or(&self.space.vectors)
    }

    /// Assumes much noise at first, and goes on where there turns out to be less, or where some
    /// blocks are small.
    pub(crate) fn find(
        problem: &'a Problem<'a, T>,
        request: Request<'_, T>,
    ) -> Result<Self, Error> {
        let Request { accuracy, count, .. } = request;
        let d = problem.matrix.dim();
        let mut search = EigenSearch::new(problem, request);
        let mut tolerance = accuracy.tolerance(problem, 1.0);
        let mut resolution = accuracy.resolution(problem, LIKELY_NOISE);
        loop {
            search.solver.allow_last_step(resolution / tolerance);
            let space = search.refine(tolerance)?;
            let expanded = search.matrix.expanded(&space.vectors);
            let blocks = expanded.as_ref().unwrap_or(&space.vectors);
            let leading = |all: &[T]| (count > d).then(|| tall::first_columns(count, all, d));
            let noise = typical_residual(problem, leading(blocks).as_ref().unwrap_or(blocks));
            let sensitivity = Sensitivity::of(
                problem,
                leading(&space.vectors).as_ref().unwrap_or(&space.vectors),
            );
            let harmless_error = accuracy.harmless_error(sensitivity, noise);
            let wanted = accuracy.tolerance(problem, noise);
            resolution = accuracy.resolution(problem, noise);
            let is_enough = space.error <= harmless_error.min(2.0 * wanted)
                && space.seen_error <= 2.0 * resolution;
            let can_go_on =
                space.converged && space.error <= tolerance && space.error > f64::EPSILON;
            if !can_go_on || is_enough {
                return Ok(Self {
                    problem,
                    matrix: search.matrix,
                    space,
                    expanded,
                    tolerance,
                    harmless_error,
                    sensitivity,
                    noise,
                });
            }
            tolerance = wanted.min(0.1 * harmless_error);
        }
    }
}

struct EigenSearch<'a, T: Field> {
    problem: &'a Problem<'a, T>,
    matrix: SpectralMatrix<'a, T>,
    solver: Eigensolver<T>,
    iterations: usize,
    /// Those of the iterations that had a factor.
    steps: usize,
    max_iterations: usize,
}

impl<'a, T: Field> EigenSearch<'a, T> {
    fn new(problem: &'a Problem<'a, T>, request: Request<'_, T>) -> Self {
        let Request { form, accuracy, count, start } = request;
        let mut matrix = SpectralMatrix::new(problem, form, accuracy.least_precision);
        // The plain form's eigenvalues are seldom near enough to their bound for a factor to help.
        if form == Form::Normalised && problem.route() != Route::Products {
            matrix.factorise(f64::INFINITY);
        }
        let tolerance = accuracy.tolerance(problem, 1.0);
        let start = start.map(|blocks| shaken(matrix.vectors_of(blocks.to_vec()), tolerance));
        let guess = || matrix.guess().filter(|_| count == problem.matrix.dim());
        let start = start.or_else(|| guess().map(|blocks| matrix.vectors_of(blocks.to_vec())));
        let is_open = start.is_none() && count == problem.matrix.dim() && !matrix.is_factorised();
        // The tree's own error could hide below a fixed tolerance, which takes no account of clusters.
        let rough =
            (is_open && accuracy.fixed_tolerance.is_none()).then(|| rough_start(problem)).flatten();
        let start = start.as_deref().or(rough.as_deref());
        let mut solver = Eigensolver::new(&matrix, count, start, problem.matrix.tuning());
        if rough.is_some() {
            solver.take_start_as_rough(matrix.moments());
        }
        Self {
            problem,
            matrix,
            solver,
            iterations: 0,
            steps: 0,
            max_iterations: accuracy.max_iterations,
        }
    }

    /// Iterates to `tolerance` or the limit, pausing to improve the preconditioner.
    fn refine(&mut self, tolerance: f64) -> Result<Eigenspace<T>, Error> {
        loop {
            let Self { problem, matrix, solver, .. } = self;
            let tuning = problem.matrix.tuning();
            let pause = match matrix.is_factorised() {
                true => matrix.iterations_per_factor(),
                false if tuning.route == Some(Route::Products) => usize::MAX,
                false => {
                    tuning.patience.saturating_sub(self.iterations).max(self.iterations).max(1)
                }
            };
            let most = self.max_iterations.saturating_sub(self.iterations);
            let found = problem.watch("spectral", |observe| {
                solver.run_until(pause, matrix, tolerance, most, observe)
            })?;
            let space = found.ok_or_else(|| out_of_range(problem))?;
            self.iterations += space.iterations;
            if space.converged || self.iterations >= self.max_iterations {
                return Ok(Eigenspace { iterations: self.iterations, ..space });
            }
            self.steps += if matrix.is_factorised() { space.iterations } else { 0 };
            // What polynomials gain for each product, if the gap is as wide as it looks.
            let rate = (2.0 * space.gap / space.norm).sqrt();
            let spent = tuning.products_per_step * self.steps;
            let to_go = (space.error / tolerance.max(f64::EPSILON)).ln() / rate;
            let is_near = to_go <= tuning.products_per_factor.max(spent) as f64;
            // On chains a factor costs next to nothing, and tells apart eigenvalues that nearly tie.
            let is_stringy = problem.matrix.graph().is_stringy();
            if matrix.is_factorised() {
                // Under heavy noise an approximate factor can do worse than none.
                let lags = -space.error.ln() < rate * spent as f64;
                if !(is_near && lags && matrix.drop_approximate_factor()) {
                    matrix.refactorise(&space, self.iterations);
                }
            } else if (!is_near || is_stringy || problem.route() == Route::Products)
                && matrix.factorise(space.values[space.values.len() - 1])
            {
                // From exact eigenvectors the search would learn nothing of the gap.
                let start = shaken(space.vectors, EXACT);
                *solver = Eigensolver::new(matrix, space.values.len(), Some(&start), tuning);
            }
        }
    }
}

/// Where a spanning tree costs less, its elements save the products that a random start takes to
/// find the signal. A part of the nodes would not do: a cluster left out could go unnoticed.
/// They are too rough for the factor of the degrees to matter.
fn rough_start<T: Field>(problem: &Problem<T>) -> Option<Vec<T>> {
    /// A node of the tree takes as long as this many entries do in the products that it saves.
    const ENTRIES_PER_NODE: usize = 100;
    /// The tree's blocks are rounded, which past this many entries grows as dear as they grow large.
    const SMALL_BLOCK: usize = 8;
    let matrix = &problem.matrix;
    let entries = matrix.graph().ends().len() * matrix.dim().pow(2).min(SMALL_BLOCK);
    (entries >= ENTRIES_PER_NODE * matrix.nodes()).then_some(())?;
    let links = matrix.shallow_tree()?;
    let elements = along(problem, &links);
    Some(shaken(elements, 1.0))
}

/// Gives every eigenvector a part well above the `tolerance`. A start may be an exact eigenvector
/// that is not the top one, as a twisted cycle is, and the search would never leave it.
fn shaken<T: Field>(mut vectors: Vec<T>, tolerance: f64) -> Vec<T> {
    let size = 50.0 * tolerance * (vectors.len() as f64).sqrt();
    rescale(&mut vectors);
    vector::add_random(0, size.min(0.1), &mut vectors);
    vectors
}

fn out_of_range<T: Field>(problem: &Problem<T>) -> Error {
    let largest = problem.matrix.entry_scale();
    Error::parameter("the range of the measurements", largest, "within that of floating point")
}
