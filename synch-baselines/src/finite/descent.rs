//! The local descent in a finite group.

use synch_engine::{Outcome, Problem, Solver};
use synch_linalg::Field;
use synch_traits::{Error, Status};

use super::chains;
use super::fit::fits_better;
use crate::descent::{self, Descent, Relaxed};
use crate::newton::Limits;
use crate::point::{ManifoldPoint, Multipliers};
use crate::{Gpm, sdp};

/// Descends by power steps. They crawl where the group is fine enough to act as a continuous one,
/// and then Newton steps among all unitary matrices come close to its minimum.
pub(crate) fn descend<T: Field>(
    problem: &Problem<T>,
    start: ManifoldPoint<T>,
    limits: Limits,
) -> Result<Descent<T>, Error> {
    let first = power_steps(problem, start, limits)?;
    if first.status == Status::Converged {
        let Some(mended) = chains::mend(problem, &first.point.blocks) else { return Ok(first) };
        let second = power_steps(problem, ManifoldPoint::new(problem, mended), limits)?;
        return Ok(Descent { steps: first.steps + second.steps, ..second });
    }
    let relaxed =
        descent::smoothly(problem, &Relaxed::new(problem), first.point.clone(), limits, "mle")?;
    let rounded = sdp::round(problem, &relaxed.point).0;
    if !fits_better(problem, &rounded.blocks, &first.point.blocks) {
        return Ok(first);
    }
    let second = power_steps(problem, rounded, limits)?;
    Ok(Descent { steps: first.steps + relaxed.steps + second.steps, ..second })
}

fn power_steps<T: Field>(
    problem: &Problem<T>,
    start: ManifoldPoint<T>,
    limits: Limits,
) -> Result<Descent<T>, Error> {
    let Outcome { blocks, cost, status, iterations, residual, .. } =
        Gpm::new().max_iterations(limits.steps).solve(problem, Some(start.blocks))?;
    let point = ManifoldPoint { blocks, cost, ..start };
    let multipliers = Multipliers::new(problem, &point);
    Ok(Descent { point, multipliers, status, steps: iterations, products: 0, residual })
}
