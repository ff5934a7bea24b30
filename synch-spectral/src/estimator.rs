//! The spectral estimator.

use synch_engine::{Job, Outcome, Problem, Solver};
use synch_linalg::Field;
use synch_traits::{CompactGroup, Error, Estimate, Estimator, Measurements, Observer, Run, Status};

use crate::accuracy::Accuracy;
use crate::eigenspace::Eigenspace;
use crate::operator::operator;
use crate::rounding::{round_as_the_paper_does, round_eigenvectors};
use crate::search::Request;
use crate::spectral_matrix::Form;
use crate::subspaces::Subspaces;

/// The spectral estimator: rounds the blocks of the top `d` eigenvectors onto the group.
///
/// [`Spectral::new`] first normalises `X` by `D_j = Σ w(X_jk X_jkᴴ)^½`, and suits any graph but
/// loosely joined clusters, which it may report as [`Status::Localised`].
/// [`Spectral::plain`] is the paper's estimator, minimax optimal on Erdős–Rényi graphs. On thin or
/// uneven graphs its eigenvectors vanish on most nodes, which it reports as
/// [`Status::Localised`].
///
/// Takes 10 to 20 products with `X` on a well-connected graph, and a sparse factor on any
/// other. A [start](Run::start_at) is where the search for the eigenvectors begins.
///
/// A. Y. Zhang, "Exact minimax optimality of spectral methods in phase synchronization and
/// orthogonal group synchronization", Annals of Statistics 52(5) (2024).
///
/// ```
/// use synch_groups::Phase;
/// use synch_spectral::Spectral;
/// use synch_traits::{Estimator, Measurements, c64};
///
/// let [a, b, c] = [0.3, 0.4, 0.7].map(c64::cis);
/// let triangle = Measurements::new(Phase, 3, vec![[0, 1], [1, 2], [0, 2]], vec![a, b, c])?;
/// assert!(Spectral::new().estimate(&triangle)?.cost < 1e-20);
/// # Ok::<(), synch_traits::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Spectral {
    form: Form,
    accuracy: Accuracy,
}

impl Spectral {
    /// The paper's three steps.
    fn attempt<T: Field>(
        &self,
        problem: &Problem<T>,
        accuracy: Accuracy,
        start: Option<&[T]>,
    ) -> Result<Outcome<T>, Error> {
        // `X` or `D^-½·X·D^-½`, on each subspace that the group preserves.
        let matrix = Subspaces::new(problem, self.form);
        let eigenspace = matrix.top_eigenspace(accuracy, start)?;
        let elements = match self.form {
            Form::Plain => round_as_the_paper_does(&problem.group, eigenspace.blocks()),
            Form::Normalised => round_eigenvectors(&problem.group, eigenspace.blocks()),
        };
        Ok(eigenspace.checked(elements))
    }

    /// The normalised estimator.
    pub fn new() -> Self {
        Self { form: Form::Normalised, accuracy: Accuracy::FULL }
    }

    /// The paper's estimator, on `X` itself.
    pub fn plain() -> Self {
        Self { form: Form::Plain, ..Self::new() }
    }

    /// The angle to the true eigenspace at which to stop. By default it is a millionth of a
    /// typical edge's residual, and between 1e-10 and 1e-6; for a finite group of
    /// matrices, a thousandth.
    pub fn tolerance(mut self, tolerance: f64) -> Self {
        self.accuracy.fixed_tolerance = Some(tolerance);
        self
    }

    /// The most products with `X`; 20,000 by default.
    pub fn max_iterations(mut self, max_iterations: usize) -> Self {
        self.accuracy.max_iterations = max_iterations;
        self
    }

    /// The `count` largest eigenvalues of this form's matrix, and their eigenvectors to this
    /// estimator's [tolerance](Self::tolerance).
    ///
    /// ```
    /// use synch_groups::Sign;
    /// use synch_spectral::Spectral;
    /// use synch_traits::Measurements;
    ///
    /// let triangle = Measurements::new(Sign, 3, vec![[0, 1], [1, 2], [0, 2]], vec![1.0; 3])?;
    /// let top = Spectral::plain().eigenspace(&triangle, 2)?;
    /// assert!((top.values[0] - 2.0).abs() < 1e-12 && (top.values[1] + 1.0).abs() < 1e-12);
    /// # Ok::<(), synch_traits::Error>(())
    /// ```
    pub fn eigenspace<G: CompactGroup>(
        &self,
        data: &Measurements<G>,
        count: usize,
    ) -> Result<Eigenspace<G::Scalar>, Error> {
        self.eigenspace_with(data, count, None)
    }

    /// As [`eigenspace`](Self::eigenspace), under an observer.
    pub fn eigenspace_with<G: CompactGroup>(
        &self,
        data: &Measurements<G>,
        count: usize,
        observer: Option<&dyn Observer>,
    ) -> Result<Eigenspace<G::Scalar>, Error> {
        self.accuracy.fixed_tolerance.map(Error::check_tolerance).transpose()?;
        let accuracy = self.accuracy.for_group(data.group());
        let request = Request { form: self.form, accuracy, count, start: None };
        Eigenspace::new(&operator(data)?, request, observer)
    }

    fn run(&self, job: Job<'_>) -> Result<Outcome<f64>, Error> {
        self.accuracy.fixed_tolerance.map(Error::check_tolerance).transpose()?;
        job.run(self)
    }
}

impl Solver for Spectral {
    fn solve<T: Field>(
        &self,
        problem: &Problem<T>,
        start: Option<Vec<T>>,
    ) -> Result<Outcome<T>, Error> {
        let outcome = self.attempt(problem, self.accuracy, start.as_deref())?;
        if outcome.status != Status::Stalled {
            return Ok(outcome);
        }
        // Low precision has erred by more than it claimed, as it does in a hub's long sum.
        let exact = self.accuracy.in_double_precision(outcome.iterations);
        let again = self.attempt(problem, exact, start.as_deref())?;
        Ok(Outcome { iterations: outcome.iterations + again.iterations, ..again })
    }
}

impl Default for Spectral {
    fn default() -> Self {
        Self::new()
    }
}

impl<G: CompactGroup> Estimator<G> for Spectral {
    fn name(&self) -> &str {
        match self.form {
            Form::Plain => "spectral-plain",
            Form::Normalised => "spectral",
        }
    }

    fn estimate(&self, data: &Measurements<G>) -> Result<Estimate<G>, Error> {
        self.estimate_with(data, Run::new())
    }

    fn estimate_with(&self, data: &Measurements<G>, run: Run<'_, G>) -> Result<Estimate<G>, Error> {
        synch_engine::estimate(data, run, |job| self.run(job))
    }
}

/// The normalised estimator's elements, unchecked, as a start for another method.
pub fn precise_start<T: Field>(problem: &Problem<T>) -> Result<Vec<T>, Error> {
    start(problem, Accuracy::PRECISE_START)
}

/// As [`precise_start`], to about a hundredth of the noise.
pub fn loose_start<T: Field>(problem: &Problem<T>) -> Result<Vec<T>, Error> {
    start(problem, Accuracy::LOOSE_START)
}

fn start<T: Field>(problem: &Problem<T>, accuracy: Accuracy) -> Result<Vec<T>, Error> {
    let blocks = Subspaces::new(problem, Form::Normalised).top_eigenspace(accuracy, None)?.blocks();
    Ok(round_eigenvectors(&problem.group, blocks))
}
