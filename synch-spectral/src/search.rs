//! The search for the top eigenvectors of one matrix: on which route, and for how long.

use synch_engine::Problem;
use synch_linalg::eigen::{Eigensolver, Eigenspace};
use synch_linalg::{Field, Route};
use synch_traits::Error;

use crate::accuracy::{Accuracy, Sensitivity, typical_residual};
use crate::operator::{Form, SpectralMatrix};

/// The top `d` eigenvectors, with what is needed to judge them.
pub(crate) struct Eigenvectors<'a, T: Field> {
    pub problem: &'a Problem<'a, T>,
    pub matrix: SpectralMatrix<'a, T>,
    /// Its iterations are those of the whole search.
    pub space: Eigenspace<T>,
    /// Those of `D^-½·V`.
    pub blocks: Vec<T>,
    /// The angle that was last asked of the eigensolver.
    pub tolerance: f64,
    /// The error past which some block is too small to be rounded.
    pub harmless_error: f64,
    pub sensitivity: Sensitivity,
    /// The angle by which the blocks miss a typical measurement.
    pub noise: f64,
}

impl<'a, T: Field> Eigenvectors<'a, T> {
    /// Assumes much noise at first, and goes on where there turns out to be less, or where some
    /// blocks are small.
    pub(crate) fn find(
        problem: &'a Problem<'a, T>,
        form: Form,
        accuracy: Accuracy,
    ) -> Result<Self, Error> {
        let mut search = EigenSearch::new(problem, form, accuracy);
        let mut tolerance = accuracy.tolerance(problem, 1.0);
        loop {
            let space = search.refine(tolerance)?;
            let blocks = search.matrix.blocks(&space.vectors);
            let noise = typical_residual(problem, &blocks);
            let sensitivity = Sensitivity::of(problem.matrix.dim(), &space.vectors);
            let harmless_error = accuracy.harmless_error(sensitivity, noise);
            let wanted = accuracy.tolerance(problem, noise);
            let can_go_on =
                space.converged && space.error <= tolerance && space.error > f64::EPSILON;
            if !can_go_on || space.error <= harmless_error.min(2.0 * wanted) {
                return Ok(Self {
                    problem,
                    matrix: search.matrix,
                    space,
                    blocks,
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
    max_iterations: usize,
}

impl<'a, T: Field> EigenSearch<'a, T> {
    fn new(problem: &'a Problem<'a, T>, form: Form, accuracy: Accuracy) -> Self {
        let mut matrix = SpectralMatrix::new(problem, form, accuracy.least_precision);
        // The plain form's eigenvalues are seldom near enough to their bound for a factor to help.
        if form == Form::Normalised && problem.route() != Route::Products {
            matrix.factorise(f64::INFINITY);
        }
        let solver = Eigensolver::new(
            &matrix,
            problem.matrix.dim(),
            matrix.guess(),
            problem.matrix.tuning(),
        );
        Self { problem, matrix, solver, iterations: 0, max_iterations: accuracy.max_iterations }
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
            let most = pause.min(self.max_iterations.saturating_sub(self.iterations));
            let found = problem
                .watch("spectral", |observe| solver.run(matrix, tolerance, most, observe))?;
            let space = found.ok_or_else(|| out_of_range(problem))?;
            self.iterations += space.iterations;
            if space.converged || self.iterations >= self.max_iterations {
                return Ok(Eigenspace { iterations: self.iterations, ..space });
            }
            if matrix.is_factorised() {
                matrix.refactorise(&space, self.iterations);
            } else if matrix.factorise(space.values[space.values.len() - 1]) {
                *solver =
                    Eigensolver::new(matrix, space.values.len(), Some(&space.vectors), tuning);
            }
        }
    }
}

fn out_of_range<T: Field>(problem: &Problem<T>) -> Error {
    let largest = problem.matrix.entry_scale();
    Error::parameter("the range of the measurements", largest, "within that of floating point")
}
