//! The proof that an assignment is globally optimal, or else a bound on how far it is from that.

mod dual;
mod lifted;
#[cfg(test)]
mod tests;

use synch_engine::{Job, Outcome, Problem, Solver};
use synch_linalg::{Field, block, parallel};
use synch_traits::{Assignment, Certificate, Check, CompactGroup, Error, Measurements, Run, Stage};

pub(crate) use self::dual::Dual;
pub use self::dual::{PROOF_SHIFT, least_shift};
use crate::point::{ManifoldPoint, Multipliers};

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
/// thin graph, and 20 to 50 products on any other.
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
    let checked = synch_engine::estimate(data, Run::new().start_at(assignment), run)?;
    Ok(checked.certificate.unwrap_or(bounded(checked.cost, 0.0, Check::EdgeByEdge)))
}

fn run(job: Job<'_>) -> Result<Outcome<f64>, Error> {
    job.run(&Checker)
}

struct Checker;

impl Solver for Checker {
    fn solve<T: Field>(
        &self,
        problem: &Problem<T>,
        start: Option<Vec<T>>,
    ) -> Result<Outcome<T>, Error> {
        let point = ManifoldPoint::new(
            problem,
            start.unwrap_or_else(|| block::identities(problem.group.dim(), problem.matrix.nodes())),
        );
        let multipliers = Multipliers::new(problem, &point);
        let certificate = match prove(problem, &point, &multipliers)? {
            Some(proof) => proof,
            None => bound(problem, &point, &multipliers)?,
        };
        Ok(Outcome {
            certificate: Some(certificate),
            ..Outcome::new(point.blocks, point.cost, Stage::Given)
        })
    }
}

/// The certificate of optimality, if there is one.
pub(crate) fn prove<T: Field>(
    problem: &Problem<T>,
    point: &ManifoldPoint<T>,
    multipliers: &Multipliers<T>,
) -> Result<Option<Certificate>, Error> {
    let slack = PROOF_SHIFT * problem.total_strength();
    if point.cost <= slack {
        return Ok(Some(judge(problem, point.cost, 0.0, Check::EdgeByEdge)));
    }
    let mut dual = Dual::new(problem, point, multipliers);
    if dual.holds(PROOF_SHIFT)? {
        return Ok(Some(Certificate::new(true, point.cost - slack, slack, dual.check())));
    }
    Ok(Some(judge(problem, point.cost, edge_by_edge(problem), Check::EdgeByEdge))
        .filter(|certificate| certificate.certified))
}

/// The best lower bound that the point's own multipliers give.
pub(crate) fn bound<T: Field>(
    problem: &Problem<T>,
    point: &ManifoldPoint<T>,
    multipliers: &Multipliers<T>,
) -> Result<Certificate, Error> {
    let mut dual = Dual::new(problem, point, multipliers);
    let guess = dual.lowest(1, false)?.shift;
    let lower_bound = point.cost - dual.proven_shift(guess)? * problem.total_strength();
    Ok(best_bound(problem, point.cost, lower_bound, dual.check()))
}

/// The verdict on `cost`, from `lower_bound` or from the edges alone, whichever says more.
pub(crate) fn best_bound<T: Field>(
    problem: &Problem<T>,
    cost: f64,
    lower_bound: f64,
    check: Check,
) -> Certificate {
    match edge_by_edge(problem) {
        alone if alone > lower_bound => judge(problem, cost, alone, Check::EdgeByEdge),
        _ => judge(problem, cost, lower_bound, check),
    }
}

fn judge<T: Field>(problem: &Problem<T>, cost: f64, lower_bound: f64, check: Check) -> Certificate {
    let mut certificate = bounded(cost, lower_bound, check);
    certificate.certified = certificate.slack <= 20.0 * PROOF_SHIFT * problem.total_strength();
    certificate
}

fn bounded(cost: f64, lower_bound: f64, check: Check) -> Certificate {
    // Rounding must not lift a bound to a cost that it does not meet.
    let lower_bound = lower_bound.min(cost) * (1.0 - COST_ROUNDING);
    Certificate::new(false, lower_bound, cost - lower_bound, check)
}

/// The cost if every edge could have its own nearest element.
fn edge_by_edge<T: Field>(problem: &Problem<T>) -> f64 {
    let (matrix, length) = (&problem.matrix, problem.group.dim().pow(2));
    if matrix.graph().ends().len() > FEW_EDGES * matrix.nodes() && matrix.blocks().len() > 1 << 16 {
        return 0.0;
    }
    // In pieces, since one long sum of like terms gathers more error than a proof allows.
    let pieces = parallel::ranges(matrix.graph().ends().len(), parallel::PIECE / length);
    let sums = parallel::map(pieces, |edges| {
        let measured = &matrix.blocks()[edges.start * length..edges.end * length];
        let mut nearest = measured.to_vec();
        problem.group.round_quickly(&mut nearest);
        let pairs = nearest.chunks_exact(length).zip(measured.chunks_exact(length));
        let misfit =
            |(edge, (a, b)): (usize, _)| matrix.weight(edge) * block::distance_squared(a, b);
        edges.zip(pairs).map(misfit).sum::<f64>()
    });
    sums.iter().sum()
}
