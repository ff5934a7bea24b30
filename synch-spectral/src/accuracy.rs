//! How closely to find the eigenvectors: so that their error is lost in the noise.

use synch_engine::Problem;
use synch_linalg::block::{self, at};
use synch_linalg::{Field, Precision, inverse_size, parallel, polar_factors, with_size};
use synch_traits::CompactGroup;

/// The default tolerance without noise.
pub(crate) const EXACT: f64 = 1e-10;
/// The solver's error in the elements is harmless below about this angle, whatever the noise.
const UNNOTICED: f64 = 1e-8;
/// Edges from which the noise is gauged.
const GAUGED_EDGES: usize = 64;

/// The tolerance, fixed or as a share of the noise, and the limit on products.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Accuracy {
    pub fixed_tolerance: Option<f64>,
    pub max_iterations: usize,
    pub least_precision: Precision,
    /// The default tolerance over the noise.
    tolerance_share: f64,
    /// The angle by which a typical element may be turned, over the noise.
    harmless_share: f64,
    /// The resolution on chains.
    least_twist: f64,
}

impl Accuracy {
    /// For an estimate.
    pub(crate) const FULL: Self = Self {
        fixed_tolerance: None,
        max_iterations: 20_000,
        least_precision: Precision::Half,
        tolerance_share: 1e-6,
        harmless_share: 1e-3,
        least_twist: EXACT,
    };
    /// For a start that must be the spectral estimate. One that needs more products is too poor to
    /// be worth them.
    pub(crate) const PRECISE_START: Self =
        Self { max_iterations: 1500, least_twist: 1.0, ..Self::FULL };
    /// For a start that only needs to be near the optimum.
    pub(crate) const LOOSE_START: Self =
        Self { tolerance_share: 1e-2, harmless_share: 1e-1, ..Self::PRECISE_START };

    /// For a second attempt, after the first took so many products.
    pub(crate) fn in_double_precision(self, spent: usize) -> Self {
        Self {
            least_precision: Precision::Double,
            max_iterations: self.max_iterations.saturating_sub(spent),
            ..self
        }
    }

    /// Rounding onto a finite set of matrices forgives far more, and their wide blocks make each
    /// product dear.
    pub(crate) fn for_group(self, group: &impl CompactGroup) -> Self {
        if group.dim() == 1 || group.degrees_of_freedom() > 0 {
            return self;
        }
        Self {
            tolerance_share: self.tolerance_share.max(1e-3),
            harmless_share: self.harmless_share.max(3e-2),
            ..self
        }
    }

    /// The tolerance where the elements miss the measurements by about the angle `noise`.
    pub(crate) fn tolerance<T: Field>(self, problem: &Problem<T>, noise: f64) -> f64 {
        let by_noise = (self.tolerance_share * noise).max(EXACT);
        self.fixed_tolerance.unwrap_or(by_noise).min(self.resolution(problem, noise))
    }

    /// The error that the eigensolver must have seen, and not only foreseen.
    pub(crate) fn resolution<T: Field>(self, problem: &Problem<T>, noise: f64) -> f64 {
        // Clusters joined by one edge leave a gap of about its share of all weight, or what the noise
        // puts between them. The eigensolver sees that gap only once its residual is smaller.
        let total = problem.matrix.total_degree();
        let by_one_edge = 0.1 / total;
        let by_noise = 0.01 * noise * noise / total.sqrt();
        let by_clusters = problem.matrix.least_weight() * by_one_edge.max(by_noise);
        // A chain that closes with nearly half a turn ties with its opposite twist, however nearly.
        let by_twist = if problem.matrix.graph().is_stringy() { self.least_twist } else { 1.0 };
        self.fixed_tolerance.unwrap_or(by_clusters.min(by_twist))
    }

    /// The largest error in eigenvectors that leaves their rounded blocks unharmed.
    pub(crate) fn harmless_error(self, sensitivity: Sensitivity, noise: f64) -> f64 {
        let typical =
            (self.harmless_share * noise).max(4.0 * self.fixed_tolerance.unwrap_or(UNNOTICED));
        let worst = (20.0 * typical).max(1e-2);
        (typical / sensitivity.typical).min(worst / sensitivity.worst)
    }
}

/// The angles by which an error of one, spread over all nodes, turns the rounded blocks: its share
/// over their least singular value.
#[derive(Clone, Copy)]
pub(crate) struct Sensitivity {
    pub typical: f64,
    worst: f64,
}

impl Sensitivity {
    pub(crate) fn of<T: Field>(problem: &Problem<T>, vectors: &[T]) -> Self {
        let (d, is_partial) = (problem.matrix.dim(), problem.matrix.is_partial());
        // The blocks of partial measurements are singular by right, and only their size counts.
        let size = |entries: &[T]| match is_partial {
            true => (d * d) as f64 / block::norm_squared(entries),
            false => inverse_size(d, entries),
        };
        let nodes = (vectors.len() / (d * d)) as f64;
        let pieces = parallel::map(vectors.chunks(parallel::PIECE / 4 * d * d), |piece| {
            let sizes = piece.chunks_exact(d * d).map(size);
            sizes.fold((0.0, 0.0), |(sum, largest), size| (sum + size, size.max(largest)))
        });
        let mean = pieces.iter().map(|piece| piece.0).sum::<f64>() / nodes;
        let largest = pieces.iter().map(|piece| piece.1).fold(0.0, f64::max);
        let angle = |size: f64| (size / (nodes * d as f64)).sqrt();
        Self { typical: angle(mean), worst: angle(largest) }
    }
}

/// The upper quartile of the angles, up to one, by which the polar factors of `blocks` miss some
/// measurements, whatever the size of those.
pub(crate) fn typical_residual<T: Field>(problem: &Problem<T>, blocks: &[T]) -> f64 {
    let matrix = &problem.matrix;
    let d = matrix.dim();
    let ends = matrix.graph().ends();
    let sampled = (0..ends.len()).step_by(ends.len().div_ceil(GAUGED_EDGES));
    // Whichever are fewer: all the nodes, or both ends of each sampled edge.
    let takes_all = matrix.nodes() <= 2 * sampled.len();
    let mut factors = Vec::with_capacity(2 * sampled.len() * d * d);
    match takes_all {
        true => factors.extend_from_slice(blocks),
        false => (sampled.clone().flat_map(|edge| ends[edge]))
            .for_each(|node| factors.extend_from_slice(at(blocks, d * d, node as usize))),
    }
    polar_factors(d, &mut factors);
    let mut ratio = vec![T::ZERO; d * d];
    let residual = |(edge, k): (usize, u32)| {
        let places = if takes_all { ends[edge] } else { [2 * k, 2 * k + 1] };
        let [from, to] = places.map(|place| at(&factors, d * d, place as usize));
        let measured = at(matrix.blocks(), d * d, edge);
        with_size!(d => block::mul_adjoint([d; 3], from, to, &mut ratio));
        block::add_scaled(-(d as f64 / block::norm_squared(measured)).sqrt(), measured, &mut ratio);
        (block::norm_squared(&ratio) / d as f64).sqrt().min(1.0)
    };
    let mut residuals: Vec<f64> = sampled.zip(0..).map(residual).collect();
    let rank = residuals.len() * 3 / 4;
    *residuals.select_nth_unstable_by(rank, f64::total_cmp).1
}
