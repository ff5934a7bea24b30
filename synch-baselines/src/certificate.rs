//! The proof that an assignment is globally optimal, or else a bound on how far it is from that.

use synch_linalg::{Field, block, parallel};
use synch_traits::engine::{Job, Method, Part, Progress, Solution};
use synch_traits::{Assignment, Certificate, Check, CompactGroup, Error, Measurements, Run};

use crate::dual::Dual;
use crate::point::{Multipliers, Point, total_strength};

#[cfg(test)]
mod tests;

/// The `η` that a certificate must hold at: a few hundred roundings.
pub(crate) const PROOF_SHIFT: f64 = 1e-13;
/// The relative error of a cost. Measurements far larger or smaller than the group's elements
/// leave it above any difference between assignments.
const COST_ROUNDING: f64 = 1e-14;
/// Past this many edges per node, bounding each edge alone says little for its cost.
const FEW_EDGES: usize = 8;

/// Checks whether any assignment, from any tool, has the least possible cost.
///
/// With `Λ_j` the Hermitian part of `(XZ)_j Z_jᴴ` and `D` the weighted degree, no assignment
/// costs less by more than `η·tr D` if `Λ − X + ηD ⪰ 0`. The verdict is for `η` = 1e-13; failing
/// that, a larger `η` still gives the lower bound. It takes one sparse Cholesky factorisation on a
/// thin graph, and some twenty products on a well-connected one.
///
/// Bandeira, Boumal and Singer, "Tightness of the maximum likelihood semidefinite relaxation for
/// angular synchronization" (2017).
///
/// ```
/// use synch_baselines::certify;
/// use synch_groups::Sign;
/// use synch_traits::{Assignment, Measurements};
///
/// let data = Measurements::new(Sign, 3, vec![[0, 1], [1, 2]], vec![1.0, -1.0])?;
/// assert!(certify(&data, &Assignment::from_elements(Sign, &[1, 1, -1]))?.certified);
/// assert!(!certify(&data, &Assignment::identity(Sign, 3))?.certified);
/// # Ok::<(), synch_traits::Error>(())
/// ```
pub fn certify<G: CompactGroup>(
    data: &Measurements<G>,
    assignment: &Assignment<G>,
) -> Result<Certificate, Error> {
    let checked = data.solve_parts(Run::new().start_at(assignment), run)?;
    Ok(checked.certificate.unwrap_or(bounded(checked.cost, 0.0, Check::EdgeByEdge)))
}

fn run(job: Job<'_>) -> Result<Solution<f64>, Error> {
    job.run(&Checker)
}

struct Checker;

impl Method for Checker {
    fn solve<T: Field>(
        &self,
        part: &Part<T>,
        start: Option<Vec<T>>,
        progress: Progress<'_>,
    ) -> Result<Solution<T>, Error> {
        let point = Point::new(
            part,
            start.unwrap_or_else(|| block::identities(part.group.dim(), part.matrix.nodes())),
        );
        let multipliers = Multipliers::new(part, &point);
        let certificate = match prove(part, &point, &multipliers, progress)? {
            Some(proof) => proof,
            None => bound(part, &point, &multipliers, progress)?,
        };
        Ok(Solution { certificate: Some(certificate), ..Solution::new(point.blocks, point.cost) })
    }
}

/// The certificate of optimality, if there is one.
pub(crate) fn prove<T: Field>(
    part: &Part<T>,
    point: &Point<T>,
    multipliers: &Multipliers<T>,
    progress: Progress<'_>,
) -> Result<Option<Certificate>, Error> {
    let slack = PROOF_SHIFT * total_strength(part);
    if point.cost <= slack {
        return Ok(Some(judge(part, point.cost, 0.0, Check::EdgeByEdge)));
    }
    let mut dual = Dual::new(part, point, multipliers, progress);
    if dual.holds(PROOF_SHIFT)? {
        return Ok(Some(Certificate {
            certified: true,
            lower_bound: point.cost - slack,
            slack,
            check: dual.check(),
        }));
    }
    Ok(Some(judge(part, point.cost, edge_by_edge(part), Check::EdgeByEdge))
        .filter(|own| own.certified))
}

/// The best lower bound that the point's own multipliers give.
pub(crate) fn bound<T: Field>(
    part: &Part<T>,
    point: &Point<T>,
    multipliers: &Multipliers<T>,
    progress: Progress<'_>,
) -> Result<Certificate, Error> {
    let mut dual = Dual::new(part, point, multipliers, progress);
    let guess = dual.lowest(1, false)?.shift;
    let lower_bound = point.cost - dual.proven_shift(guess)? * total_strength(part);
    Ok(best_bound(part, point.cost, lower_bound, dual.check()))
}

/// The verdict on `cost`, from `lower_bound` or from the edges alone, whichever says more.
pub(crate) fn best_bound<T: Field>(
    part: &Part<T>,
    cost: f64,
    lower_bound: f64,
    check: Check,
) -> Certificate {
    match edge_by_edge(part) {
        alone if alone > lower_bound => judge(part, cost, alone, Check::EdgeByEdge),
        _ => judge(part, cost, lower_bound, check),
    }
}

fn judge<T: Field>(part: &Part<T>, cost: f64, lower_bound: f64, check: Check) -> Certificate {
    let certificate = bounded(cost, lower_bound, check);
    Certificate {
        certified: certificate.slack <= 20.0 * PROOF_SHIFT * total_strength(part),
        ..certificate
    }
}

fn bounded(cost: f64, lower_bound: f64, check: Check) -> Certificate {
    // Rounding must not lift a bound to a cost that it does not meet.
    let lower_bound = lower_bound.min(cost) * (1.0 - COST_ROUNDING);
    Certificate { certified: false, lower_bound, slack: cost - lower_bound, check }
}

/// The cost if every edge could have its own nearest element.
fn edge_by_edge<T: Field>(part: &Part<T>) -> f64 {
    let (matrix, length) = (&part.matrix, part.group.dim().pow(2));
    if matrix.graph().ends().len() > FEW_EDGES * matrix.nodes() && matrix.blocks().len() > 1 << 16 {
        return 0.0;
    }
    // In pieces, since one long sum of like terms gathers more error than a proof allows.
    let pieces = parallel::ranges(matrix.graph().ends().len(), parallel::PIECE / length);
    let sums = parallel::map(pieces, |edges| {
        let measured = &matrix.blocks()[edges.start * length..edges.end * length];
        let mut nearest = measured.to_vec();
        part.round_here(&mut nearest);
        let pairs = nearest.chunks_exact(length).zip(measured.chunks_exact(length));
        let misfit = |(edge, (a, b)): (usize, _)| {
            matrix.weights().map_or(1.0, |all| all[edge]) * block::distance_squared(a, b)
        };
        edges.zip(pairs).map(misfit).sum::<f64>()
    });
    sums.iter().sum()
}
