//! The Riemannian staircase: descents at ever higher rank.

use synch_engine::Problem;
use synch_linalg::{Field, vector};
use synch_traits::{Check, Error, Status};

use crate::certificate::{Dual, PROOF_SHIFT};
use crate::descent::{Geometry, Relaxed, smoothly};
use crate::newton::Limits;
use crate::point::ManifoldPoint;

/// Where the staircase of ranks ended.
pub(crate) struct Summit<T> {
    pub point: ManifoldPoint<T>,
    pub lower_bound: f64,
    pub check: Check,
    pub status: Status,
    pub steps: usize,
}

/// Minimises at each rank, and adds columns along the dual matrix's negative directions, until
/// the value is known to `limits.tolerance` of itself.
pub(crate) fn staircase<T: Field>(
    problem: &Problem<T>,
    mut point: ManifoldPoint<T>,
    limits: Limits,
) -> Result<Summit<T>, Error> {
    let (d, strength) = (problem.matrix.dim(), problem.total_strength());
    let geometry = Relaxed::new(problem);
    let (mut left, mut careful) = (limits, true);
    loop {
        // A rank that will be left behind needs only a loose minimum.
        let tolerance = if careful { 0.1 * limits.tolerance } else { 1e-3 };
        let descent = smoothly(problem, &geometry, point, Limits { tolerance, ..left }, "sdp")?;
        left.steps = left.steps.saturating_sub(descent.steps.max(1));
        left.products = left.products.saturating_sub(descent.products);
        let (cost, spent) = (descent.point.cost, left.steps == 0 || left.products == 0);
        let mut dual = Dual::new(problem, &descent.point, &descent.multipliers);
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
                .then(|| widen(problem, &geometry, &descent.point, &lowest.directions))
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
        return Ok(Summit {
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
    problem: &Problem<T>,
    geometry: &Relaxed<'_, T>,
    point: &ManifoldPoint<T>,
    directions: &[T],
) -> Option<ManifoldPoint<T>> {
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
        ManifoldPoint::new(problem, blocks)
    };
    (0..16).map(moved).find(|higher| higher.cost < point.cost * (1.0 - 1e-14))
}
