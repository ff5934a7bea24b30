//! The local descent in a finite group.

use synch_linalg::Field;
use synch_traits::engine::{Method, Part, Progress, Solution};
use synch_traits::{Error, Status};

use super::fits_better;
use crate::geometry::Relaxed;
use crate::newton::{self, Descent, Limits};
use crate::point::{Multipliers, Point};
use crate::{Gpm, sdp};

/// Descends by power steps. They crawl where the group is fine enough to act as a continuous one,
/// and then Newton steps among all unitary matrices come close to its minimum.
pub(crate) fn descend<T: Field>(
    part: &Part<T>,
    start: Point<T>,
    limits: Limits,
    progress: Progress<'_>,
) -> Result<Descent<T>, Error> {
    let first = power_steps(part, start, limits, progress)?;
    if first.status == Status::Converged {
        return Ok(first);
    }
    let mut geometry = Relaxed::new(part, first.point.cost);
    let relaxed =
        newton::descend(part, &mut geometry, first.point.clone(), limits, ("mle", progress))?;
    let rounded = sdp::round(part, &relaxed.point).0;
    if !fits_better(part, &rounded.blocks, &first.point.blocks) {
        return Ok(first);
    }
    let second = power_steps(part, rounded, limits, progress)?;
    Ok(Descent { steps: first.steps + relaxed.steps + second.steps, ..second })
}

fn power_steps<T: Field>(
    part: &Part<T>,
    start: Point<T>,
    limits: Limits,
    progress: Progress<'_>,
) -> Result<Descent<T>, Error> {
    let Solution { blocks, cost, status, iterations, residual, .. } =
        Gpm::new().max_iterations(limits.steps).solve(part, Some(start.blocks), progress)?;
    let point = Point { blocks, cost, ..start };
    let multipliers = Multipliers::new(part, &point);
    Ok(Descent { point, multipliers, status, steps: iterations, products: 0, residual })
}
