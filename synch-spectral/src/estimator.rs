//! The spectral estimator.

use synch_linalg::{BlockMatrix, Field, block, parallel, residuals};
use synch_traits::engine::{Job, Kind, Method, Part, Progress, Solution};
use synch_traits::{CompactGroup, Error, Estimate, Estimator, Measurements, Run, Status};

use crate::rounding::{inverse_size, round_eigenvectors};
use crate::subspaces::Subspaces;

/// The default tolerance without noise.
const EXACT: f64 = 1e-10;

/// Edges from which the noise is gauged before the cost is known.
const GAUGED: usize = 64;
/// A start that needs more iterations than this is too poor to be worth them.
const START_ITERATIONS: usize = 1500;
/// Passes of the eigensolver: more are taken where the noise is low or some blocks are small.
const PASSES: usize = 5;
/// The solver's error in the elements is harmless below about this angle, whatever the noise.
const UNNOTICED: f64 = 1e-8;

/// The spectral estimator: rounds the blocks of the top `d` eigenvectors onto the group.
///
/// [`Spectral::new`] first normalises `X` by `D_j = Σ w(X_jk X_jkᴴ)^½`, and is right on any graph.
/// [`Spectral::plain`] is the paper's estimator, minimax optimal on Erdős–Rényi graphs. On thin or
/// uneven graphs its eigenvectors vanish on most nodes, which it reports as
/// [`Status::Localised`].
///
/// Takes 10 to 20 products with `X` on a well-connected graph, and one sparse Cholesky
/// factorisation on a thin one.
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
    plain: bool,
    rough: bool,
    tolerance: Option<f64>,
    max_iterations: usize,
}

impl Spectral {
    /// The normalised estimator.
    pub fn new() -> Self {
        Self { plain: false, rough: false, tolerance: None, max_iterations: 20_000 }
    }

    /// The paper's estimator, on `X` itself.
    pub fn plain() -> Self {
        Self { plain: true, ..Self::new() }
    }

    /// The angle to the true eigenspace at which to stop. By default it is a millionth of a
    /// typical edge's residual, and between 1e-10 and 1e-6; for a finite group of
    /// matrices, a thousandth.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance: Some(tolerance), ..self }
    }

    /// The most products with `X`; 20,000 by default.
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations, ..self }
    }

    /// The elements alone, as a start for another method. A `rough` one is good to about a
    /// hundredth of the noise.
    pub fn start<T: Field>(
        part: &Part<T>,
        rough: bool,
        progress: Progress<'_>,
    ) -> Result<Vec<T>, Error> {
        Ok(Self { rough, max_iterations: START_ITERATIONS, ..Self::new() }
            .search(part, progress)?
            .blocks)
    }

    /// The tolerance for measurements that the elements miss by about the angle `noise`.
    fn tolerance_at<T: Field>(&self, part: &Part<T>, noise: f64) -> f64 {
        // Clusters joined by one edge leave a gap of about its share of all weight, or what the noise
        // puts between them. The eigensolver sees that gap only once its residual is smaller.
        let total = part.matrix.degrees().iter().sum::<f64>();
        let weakest_link = 0.1 * part.matrix.least_weight() / total;
        let by_noise = 0.01 * noise * noise / total.sqrt() * part.matrix.least_weight();
        let hidden_gap = weakest_link.max(by_noise);
        self.tolerance.unwrap_or((self.shares_of_noise(part).0 * noise).max(EXACT).min(hidden_gap))
    }

    /// The default tolerance and the harmless error, as shares of the noise. Rounding onto a finite
    /// set of matrices forgives far more, and their wide blocks make each iteration dear.
    fn shares_of_noise<T: Field>(&self, part: &Part<T>) -> (f64, f64) {
        let finite = part.group.dim() > 1 && part.group.degrees_of_freedom() == 0;
        match (self.rough, finite) {
            (true, _) => (1e-2, 1e-1),
            (false, true) => (1e-3, 3e-2),
            (false, false) => (1e-6, 1e-3),
        }
    }

    fn round<T: Field>(&self, part: &Part<T>, mut blocks: Vec<T>) -> Vec<T> {
        let d = part.group.dim();
        if self.plain && d > 1 && part.group.kind() == Kind::Unitary {
            parallel::map_items(&mut blocks, d * d, |_, blocks| {
                let singular =
                    blocks.chunks_exact_mut(d * d).filter(|own| inverse_size(d, own).is_infinite());
                singular.for_each(|own| block::set_identity(d, own));
            });
        }
        round_eigenvectors(part, &mut blocks);
        blocks
    }

    fn run(&self, job: Job<'_>) -> Result<Solution<f64>, Error> {
        self.tolerance.map(Error::check_tolerance).transpose()?;
        job.run(self)
    }
}

impl Default for Spectral {
    fn default() -> Self {
        Self::new()
    }
}

impl<G: CompactGroup> Estimator<G> for Spectral {
    fn name(&self) -> &str {
        if self.plain { "spectral-plain" } else { "spectral" }
    }

    fn estimate(&self, data: &Measurements<G>) -> Result<Estimate<G>, Error> {
        self.estimate_with(data, Run::new())
    }

    fn estimate_with(&self, data: &Measurements<G>, run: Run<'_, G>) -> Result<Estimate<G>, Error> {
        data.solve_parts(Run { start: None, ..run }, |job| self.run(job))
    }
}

impl Method for Spectral {
    fn solve<T: Field>(
        &self,
        part: &Part<T>,
        _: Option<Vec<T>>,
        progress: Progress<'_>,
    ) -> Result<Solution<T>, Error> {
        let solution = self.search(part, progress)?;
        Ok(Solution { cost: part.cost(&solution.blocks), ..solution })
    }
}

impl Spectral {
    /// The solution, all but its cost.
    fn search<T: Field>(
        &self,
        part: &Part<T>,
        progress: Progress<'_>,
    ) -> Result<Solution<T>, Error> {
        let subspaces = Subspaces::new(part, self.plain);
        let mut searches = subspaces.searches(part, self.plain);
        // Nothing is known of the noise yet, so the first pass assumes much of it.
        let (mut tolerance, mut passes) = (self.tolerance_at(part, 1.0), 0);
        loop {
            let (mut converged, mut residual, mut doubt) = (true, 0.0, Doubt::default());
            for search in &mut searches {
                let space = search.refine(tolerance, self.max_iterations, progress)?;
                converged &= space.converged;
                residual = space.error.max(residual);
                doubt.add(space.values.len(), &space.vectors, space.error);
            }
            passes += 1;
            let unfinished = converged && residual <= tolerance && passes < PASSES;
            let least_excess = doubt.excess(self.harmless_angle(part, 1.0));
            if unfinished && least_excess > 1.0 {
                // No noise would hide that error, so rounding can wait.
                tolerance = 0.1 * residual / least_excess;
                continue;
            }
            let blocks = self.round(part, subspaces.assemble(&searches));
            let noise = typical_residual(&part.matrix, &blocks);
            let excess = doubt.excess(self.harmless_angle(part, noise));
            let wanted = self.tolerance_at(part, noise);
            if unfinished && (excess > 1.0 || residual > 2.0 * wanted) {
                tolerance = wanted.min(0.1 * residual / excess);
                continue;
            }
            let status = match (converged, excess > 1.0) {
                (false, _) if passes == 1 => Status::IterationLimit,
                (_, true) => Status::Localised,
                (_, false) => Status::Converged,
            };
            let iterations = searches.iter().map(|search| search.iterations).max().unwrap_or(0);
            return Ok(Solution {
                status,
                iterations,
                residual,
                ..Solution::new(blocks, f64::NAN)
            });
        }
    }

    /// The angle by which the solver's error may turn a typical element unnoticed.
    fn harmless_angle<T: Field>(&self, part: &Part<T>, noise: f64) -> f64 {
        (self.shares_of_noise(part).1 * noise).max(4.0 * self.tolerance.unwrap_or(UNNOTICED))
    }
}

/// The upper quartile of the residuals of some edges, as an angle of at most one.
fn typical_residual<T: Field>(matrix: &BlockMatrix<T>, blocks: &[T]) -> f64 {
    let (d, ends) = (matrix.dim(), matrix.graph().ends());
    let sampled = (0..ends.len()).step_by(ends.len().div_ceil(GAUGED));
    let sample: Vec<T> =
        sampled.clone().flat_map(|edge| block::at(matrix.blocks(), d * d, edge)).copied().collect();
    let mut residuals =
        residuals(d, &sampled.map(|edge| ends[edge]).collect::<Vec<_>>(), &sample, blocks);
    let rank = residuals.len() * 3 / 4;
    (*residuals.select_nth_unstable_by(rank, f64::total_cmp).1 / (d as f64).sqrt()).min(1.0)
}

/// The angles by which the eigensolver's error may turn the rounded elements.
#[derive(Default)]
struct Doubt {
    typical: f64,
    worst: f64,
}

impl Doubt {
    /// An error spread over all nodes turns a block by its share over the least singular value.
    fn add<T: Field>(&mut self, d: usize, vectors: &[T], error: f64) {
        let share = error.max(f64::EPSILON).powi(2) * d as f64 / vectors.len() as f64;
        let pieces = parallel::map(vectors.chunks(parallel::PIECE / 4 * d * d), |piece| {
            let sizes = piece.chunks_exact(d * d).map(|own| inverse_size(d, own));
            sizes.fold((0.0, 0.0), |(sum, top), size| (sum + size, size.max(top)))
        });
        let mean =
            pieces.iter().map(|piece| piece.0).sum::<f64>() * (d * d) as f64 / vectors.len() as f64;
        self.typical = self.typical.max((share * mean).sqrt());
        self.worst =
            pieces.iter().fold(self.worst, |worst, piece| worst.max((share * piece.1).sqrt()));
    }

    /// How many times too large the doubt is, given the typical angle that is `harmless`.
    fn excess(&self, harmless: f64) -> f64 {
        (self.typical / harmless).max(self.worst / (20.0 * harmless).max(1e-2))
    }
}
