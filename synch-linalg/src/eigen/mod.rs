//! The top eigenspace of a Hermitian operator, by LOBPCG.
//!
//! A block method, so repeated eigenvalues are found; and it maximises, so large negative ones
//! are no distraction. Knyazev, "Toward the optimal preconditioned eigensolver" (2001).

mod basis;
mod kernels;
mod ritz;

use std::ops::ControlFlow;

use self::basis::Basis;
use crate::{Field, block, dense, polar_factors, vector};

/// Operators up to this size are decomposed whole.
const DENSE_SIZE: usize = 24;
/// The residual, relative to the operator's norm, that rounding alone can leave.
const ROUNDING_FLOOR: f64 = 16.0 * f64::EPSILON;

/// A Hermitian matrix known by its products. Blocks of vectors are `size × columns`, by rows.
pub trait Operator<T: Field> {
    /// The number of rows.
    fn size(&self) -> usize;

    /// `y = A·x`.
    fn apply(&mut self, columns: usize, x: &[T], y: &mut [T]);

    /// `y ≈ A·x`, if that is quicker. Returns the error relative to the norms of `A` and `x`.
    fn apply_roughly(&mut self, columns: usize, x: &[T], y: &mut [T]) -> f64 {
        self.apply(columns, x, y);
        0.0
    }

    /// Multiplies by a positive definite approximation of `(λ₁ − A)⁻¹`, if there is one, and
    /// says whether it did.
    fn precondition(&mut self, _columns: usize, _residuals: &mut [T]) -> bool {
        false
    }

    /// The size of the terms that a product adds up, where Ritz values would understate it.
    fn scale(&self) -> f64 {
        0.0
    }
}

/// What to look for, and for how long.
#[derive(Clone, Copy, Debug)]
pub struct Search<'a, T> {
    /// The number of eigenvectors; at most the operator's size is returned.
    pub count: usize,
    /// The angle to the true eigenspace at which to stop.
    pub tolerance: f64,
    /// The most products.
    pub max_iterations: usize,
    /// Independent starting vectors, `size × count` by rows; else seeded random ones.
    pub start: Option<&'a [T]>,
}

impl<T> Search<'_, T> {
    /// `count` eigenvectors to an angle of 1e-10, from a random start.
    pub fn new(count: usize) -> Self {
        Self { count, tolerance: 1e-10, max_iterations: 10_000, start: None }
    }
}

/// The largest eigenvalues and their vectors.
#[derive(Clone, Debug)]
pub struct Eigenspace<T> {
    /// Largest first.
    pub values: Vec<f64>,
    /// Orthonormal columns, `size × count` by rows.
    pub vectors: Vec<T>,
    /// The number of products taken.
    pub iterations: usize,
    /// An estimate of the angle to an invariant subspace.
    pub error: f64,
    /// Whether the tolerance, or the limit that rounding sets, was reached.
    pub converged: bool,
}

/// Finds the top eigenspace. `observe` gets each iteration and its error, and may stop the search.
///
/// `None` if a product was not finite, or the start was not independent.
pub fn top_eigenspace<T: Field>(
    operator: &mut dyn Operator<T>,
    search: Search<'_, T>,
    observe: &mut dyn FnMut(usize, f64) -> ControlFlow<()>,
) -> Option<Eigenspace<T>> {
    let (size, count) = (operator.size(), search.count.min(operator.size()));
    if size <= DENSE_SIZE.max(4 * count) || count == 0 {
        return decompose_whole(operator, count);
    }
    let mut basis = Basis::new(size, count);
    match search.start {
        Some(start) if start.len() == size * count => basis.input().copy_from_slice(start),
        _ => vector::fill_random(0, basis.input()),
    }
    let mut progress = Progress::new(operator.scale());
    let mut preconditioned = false;
    for iteration in 1.. {
        let (gram, roughness) = basis.extend(operator);
        let ritz = ritz::rayleigh_ritz(
            &gram,
            count,
            if preconditioned { 0.0 } else { progress.preference() },
        )?;
        let mut residual = basis.rotate(&ritz);
        progress.record(&ritz, roughness);
        if progress.has_drifted(residual, search.tolerance) {
            residual = basis.refresh(operator);
            progress.drift = 0.0;
        }
        let (error, at_floor) = progress.error(residual, preconditioned);
        // The error is judged by the steps, and the first only takes in the start.
        let converged = iteration > 1 && (error <= search.tolerance || at_floor);
        if converged || iteration >= search.max_iterations || observe(iteration, error).is_break() {
            let (values, vectors) = (ritz.values, basis.into_vectors());
            return Some(Eigenspace { values, vectors, iterations: iteration, error, converged });
        }
        preconditioned = basis.precondition(operator);
    }
    None
}

fn decompose_whole<T: Field>(
    operator: &mut dyn Operator<T>,
    count: usize,
) -> Option<Eigenspace<T>> {
    let size = operator.size();
    let (mut values, mut vectors) = (Vec::new(), Vec::new());
    if count > 0 {
        let mut matrix = vec![T::ZERO; size * size];
        operator.apply(size, &block::identities(size, 1), &mut matrix);
        let mut eigen = dense::eigen(size, &matrix)?;
        mix_ties(&mut eigen, count);
        values.extend(&eigen.values[..count]);
        vectors.extend(eigen.vectors.chunks_exact(size).flat_map(|row| &row[..count]));
    }
    Some(Eigenspace { values, vectors, iterations: 1, error: f64::EPSILON, converged: true })
}

/// Where the last wanted eigenvalue ties with the next, takes a random mix of the tied vectors, as
/// an iteration would. The decomposition's own choice has symmetries that round badly.
fn mix_ties<T: Field>(eigen: &mut dense::Eigen<T>, count: usize) {
    let (size, last) = (eigen.values.len(), eigen.values[count - 1]);
    let margin = 4.0 * ROUNDING_FLOOR * block::largest_part(&eigen.values);
    let [first, end] = [last + margin, last - margin]
        .map(|bound| eigen.values.partition_point(|&value| value > bound));
    if end > count {
        let (tied, mut mix) = (end - first, vec![T::ZERO; (end - first).pow(2)]);
        vector::fill_random(0, &mut mix);
        polar_factors(tied, &mut mix);
        for row in eigen.vectors.chunks_exact_mut(size) {
            let own = row[first..end].to_vec();
            block::mul_rows([1, tied, tied], &own, &mix, &mut row[first..end]);
        }
    }
}

/// What the iterations so far say about the spectrum and the error.
struct Progress {
    norm: f64,
    /// The least wanted Ritz value.
    last_wanted: f64,
    /// The highest unwanted Ritz value yet, which bounds the next eigenvalue from below.
    first_unwanted: f64,
    /// The angles of the latest step and of the one before.
    steps: [f64; 2],
    /// How far rough products have moved `A·X` from its true value, relative to the norm.
    drift: f64,
    /// The residual when it last halved, and the iterations since.
    plateau: (f64, usize),
}

impl Progress {
    fn new(norm: f64) -> Self {
        let first_unwanted = f64::NEG_INFINITY;
        Self {
            norm,
            last_wanted: 0.0,
            first_unwanted,
            steps: [1.0; 2],
            drift: 0.0,
            plateau: (f64::INFINITY, 0),
        }
    }

    fn record<T>(&mut self, ritz: &ritz::Ritz<T>, roughness: f64) {
        self.norm = self.norm.max(ritz.radius);
        self.last_wanted = ritz.values[ritz.values.len() - 1];
        self.first_unwanted = self.first_unwanted.max(ritz.next_value);
        self.steps = [ritz.step, self.steps[0]];
        self.drift = self.drift.hypot(roughness * ritz.new_share);
    }

    fn gap(&self) -> f64 {
        let gap = self.last_wanted - self.first_unwanted;
        if gap.is_finite() { gap.max(0.0) } else { 0.0 }
    }

    /// Where eigenvalues tie, X must stay put rather than trade places with less accurate vectors.
    fn preference(&self) -> f64 {
        let tied = self.gap() < 1e-12 * self.norm;
        if tied && self.plateau.0 < 1e-6 * self.norm { 1e-6 * self.norm } else { 0.0 }
    }

    /// Whether the residual has come so near the drift that an exact product is due.
    fn has_drifted(&self, residual: f64, tolerance: f64) -> bool {
        let drift = self.drift * self.norm;
        drift > (tolerance * self.gap()).max(ROUNDING_FLOOR * self.norm)
            && (residual < 20.0 * drift || self.plateau.1 % 20 == 19)
    }

    /// The estimated error, and whether rounding forbids a smaller one.
    fn error(&mut self, residual: f64, preconditioned: bool) -> (f64, bool) {
        let [step, before] = self.steps;
        self.plateau = if residual < 0.5 * self.plateau.0 {
            (residual, 0)
        } else {
            (self.plateau.0, self.plateau.1 + 1)
        };
        // Long rows and long runs raise the floor.
        let allowance = if self.plateau.1 >= 20 { 1e3 } else { 1.0 };
        let at_floor = residual <= allowance * ROUNDING_FLOOR * self.norm;
        if preconditioned {
            // On a thin graph the gap is so small that the residual says little.
            let rate = (step / before).clamp(0.1, 0.99);
            let error = if step == 0.0 { 0.0 } else { step * rate / (1.0 - rate) };
            return (error, at_floor && rate > 0.5);
        }
        let error = (residual / self.gap()).min(1.0);
        // With no gap, any invariant subspace is an answer.
        (if at_floor { error.min(step).max(f64::EPSILON) } else { error }, at_floor)
    }
}
