//! The semidefinite relaxation, by a factor of growing rank.

use synch_linalg::{Field, vector};
use synch_spectral::{Spectral, round_eigenvectors};
use synch_traits::engine::{Method, Part, Progress, Solution};
use synch_traits::{Check, Error, Relaxation, Status};

use crate::certificate::{PROOF_SHIFT, best_bound, prove};
use crate::dual::Dual;
use crate::geometry::{Geometry, Relaxed};
use crate::newton::{Limits, descend};
use crate::point::{Multipliers, Point, total_strength};
use crate::start::iterative_estimator;
use crate::tall::{first_columns, principal_axes, times};

/// Random projections tried in rounding a relaxation that is not tight.
const PROJECTIONS: u64 = 8;

/// The semidefinite relaxation: maximises `tr(XM)` over `M ⪰ 0` with identity diagonal blocks,
/// and rounds the top `d` eigenvectors of `M`, or a random mix of them if that costs less.
///
/// Pick it for [`Estimate::relaxation`](synch_traits::Estimate::relaxation), whose value bounds
/// the cost from below even where the relaxation is not tight; for the best assignment pick
/// [`Mle`](crate::Mle). `M = YYᴴ`, and the columns of `Y` grow from `d` until the dual matrix is
/// semidefinite. Where the relaxation is tight that costs about as much as the MLE, and
/// elsewhere hundreds to thousands of products. SO(2) is relaxed as U(1), which is tighter.
///
/// Burer and Monteiro (2003); Boumal, "A Riemannian low-rank method for optimization over
/// semidefinite matrices with block-diagonal constraints" (2015).
///
/// ```
/// use synch_baselines::Sdp;
/// use synch_groups::Sign;
/// use synch_traits::{Estimator, Measurements};
///
/// // Three signs cannot all differ, but three unit vectors can lie 120° apart.
/// let enemies = Measurements::new(Sign, 3, vec![[0, 1], [1, 2], [0, 2]], vec![-1.0; 3])?;
/// let relaxation = Sdp::new().estimate(&enemies)?.relaxation.unwrap();
/// assert!(relaxation.rank == 2 && (relaxation.value - 3.0).abs() < 1e-6);
/// # Ok::<(), synch_traits::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Sdp {
    tolerance: f64,
    max_iterations: usize,
}

impl Sdp {
    /// The method with its default settings.
    pub fn new() -> Self {
        Self { tolerance: 1e-8, max_iterations: 2000 }
    }

    /// The relative accuracy of the relaxation's value; 1e-8 by default.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// The most Newton steps, over all ranks; 2000 by default.
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations, ..self }
    }
}

iterative_estimator!(Sdp, "sdp");

impl Method for Sdp {
    fn solve<T: Field>(
        &self,
        part: &Part<T>,
        start: Option<Vec<T>>,
        progress: Progress<'_>,
    ) -> Result<Solution<T>, Error> {
        let start = match start {
            Some(start) => start,
            None => Spectral::start(part, true, progress)?,
        };
        let limits =
            Limits { tolerance: self.tolerance, steps: self.max_iterations, products: usize::MAX };
        let top = climb(part, Point::new(part, start), limits, progress)?;
        let (point, rank) = round(part, &top.point);
        let mut certificate = best_bound(part, point.cost, top.lower_bound, top.check);
        // A difference of costs is lost to rounding where the measurements are very large or small.
        if !certificate.certified && rank == part.matrix.dim() {
            let multipliers = Multipliers::new(part, &point);
            certificate = prove(part, &point, &multipliers, progress)?.unwrap_or(certificate);
        }
        Ok(Solution {
            status: top.status,
            iterations: top.steps,
            residual: (top.point.cost - top.lower_bound) / top.point.cost.max(f64::MIN_POSITIVE),
            certificate: Some(certificate),
            relaxation: Some(Relaxation { value: top.lower_bound, rank }),
            ..Solution::new(point.blocks, point.cost)
        })
    }
}

/// Where the staircase of ranks ended.
pub(crate) struct Top<T> {
    pub point: Point<T>,
    pub lower_bound: f64,
    pub check: Check,
    pub status: Status,
    pub steps: usize,
}

/// Minimises at each rank, and adds columns along the dual matrix's negative directions, until
/// the value is known to `limits.tolerance` of itself.
pub(crate) fn climb<T: Field>(
    part: &Part<T>,
    mut point: Point<T>,
    limits: Limits,
    progress: Progress<'_>,
) -> Result<Top<T>, Error> {
    let (d, strength) = (part.matrix.dim(), total_strength(part));
    let mut geometry = Relaxed::new(part, point.cost);
    let (mut left, mut careful) = (limits, true);
    loop {
        // A rank that will be left behind needs only a rough minimum.
        let tolerance = if careful { 0.1 * limits.tolerance } else { 1e-3 };
        let descent =
            descend(part, &mut geometry, point, Limits { tolerance, ..left }, ("sdp", progress))?;
        left.steps = left.steps.saturating_sub(descent.steps.max(1));
        left.products = left.products.saturating_sub(descent.products);
        let (cost, spent) = (descent.point.cost, left.steps == 0 || left.products == 0);
        let mut dual = Dual::new(part, &descent.point, &descent.multipliers, progress);
        let wanted = if descent.point.rank == d {
            PROOF_SHIFT
        } else {
            PROOF_SHIFT.max(limits.tolerance * cost / strength)
        };
        let (shift, status) = if careful && (cost <= wanted * strength || dual.holds(wanted)?) {
            (wanted, Status::Converged)
        } else {
            let count = (descent.point.rank / 2).max(1);
            let mut lowest = dual.lowest(count, false)?;
            if careful && !spent && lowest.directions.is_empty() {
                dual.sharpen(lowest.shift.max(wanted))?;
                lowest = dual.lowest(1, true)?;
            }
            let clear = careful || lowest.shift > 10.0 * descent.residual;
            let higher = (clear && !spent)
                .then(|| widen(part, &geometry, &descent.point, &lowest.directions))
                .flatten();
            if higher.is_some() || !(careful || spent) {
                careful = higher.is_none();
                point = higher.unwrap_or_else(|| descent.point.clone());
                continue;
            }
            let shift = dual.proven_shift(lowest.shift)?;
            let status = match shift * strength <= 10.0 * limits.tolerance * cost {
                true => Status::Converged,
                false if spent => Status::IterationLimit,
                false => Status::Stalled,
            };
            (shift, status)
        };
        let (lower_bound, check) = ((cost - shift * strength).max(0.0), dual.check());
        drop(dual);
        return Ok(Top {
            point: descent.point,
            lower_bound,
            check,
            status,
            steps: limits.steps - left.steps,
        });
    }
}

/// A cheaper point with the `directions` as new columns, if there is one.
fn widen<T: Field>(
    part: &Part<T>,
    geometry: &Relaxed<'_, T>,
    point: &Point<T>,
    directions: &[T],
) -> Option<Point<T>> {
    let rows = point.blocks.len() / point.rank;
    let added = directions.len() / rows;
    if added == 0 || point.rank >= rows {
        return None;
    }
    let longest = vector::largest(directions).recip();
    let moved = |halvings: i32| {
        let (factor, mut blocks) =
            (longest * 0.5f64.powi(halvings), Vec::with_capacity(rows * (point.rank + added)));
        for (old, new) in point.blocks.chunks_exact(point.rank).zip(directions.chunks_exact(added))
        {
            blocks.extend(old.iter().copied().chain(new.iter().map(|&entry| entry * factor)));
        }
        geometry.retract(&mut blocks);
        Point::new(part, blocks)
    };
    (0..16).map(moved).find(|higher| higher.cost < point.cost * (1.0 - 1e-14))
}

/// The cheapest rounding of a point onto the group, and the point's numerical rank.
///
/// Beside its top `d` axes, random projections are tried, as by Goemans and Williamson. They also
/// break the symmetry that would keep the phases of real data real.
pub(crate) fn round<T: Field>(part: &Part<T>, point: &Point<T>) -> (Point<T>, usize) {
    let (d, (values, axes)) = (part.matrix.dim(), principal_axes(point.rank, &point.blocks));
    let rounded = |mut blocks: Vec<T>| {
        round_eigenvectors(part, &mut blocks);
        Point::new(part, blocks)
    };
    let mut best = rounded(match point.rank > d && values.len() >= d {
        true => times(point.rank, &point.blocks, &first_columns(values.len(), &axes, d)),
        false => first_columns(point.rank, &point.blocks, d),
    });
    for seed in 0..if values.len() > d { PROJECTIONS } else { 0 } {
        let mut projection = vec![T::ZERO; point.rank * d];
        vector::fill_random(seed, &mut projection);
        let other = rounded(times(point.rank, &point.blocks, &projection));
        best = std::cmp::min_by(best, other, |a, b| a.cost.total_cmp(&b.cost));
    }
    (best, values.len())
}
