//! The semidefinite relaxation, by a factor of growing rank.

mod rounding;
mod staircase;

use synch_engine::{Outcome, Problem, Solver};
use synch_linalg::Field;
use synch_traits::{Error, Relaxation, Stage};

pub(crate) use self::rounding::round;
pub(crate) use self::staircase::staircase;
use crate::certificate::{best_bound, prove};
use crate::iterative::iterative_estimator;
use crate::newton::Limits;
use crate::point::{ManifoldPoint, Multipliers};
use crate::start::quick_start;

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

impl Solver for Sdp {
    fn solve<T: Field>(
        &self,
        problem: &Problem<T>,
        start: Option<Vec<T>>,
    ) -> Result<Outcome<T>, Error> {
        let start = start.map_or_else(|| quick_start(problem).map(|start| start.0), Ok)?;
        let limits = Limits::new(self.tolerance, self.max_iterations);
        let top = staircase(problem, ManifoldPoint::new(problem, start), limits)?;
        let (point, rank) = round(problem, &top.point);
        let mut certificate = best_bound(problem, point.cost, top.lower_bound, top.check);
        // A difference of costs is lost to rounding where the measurements are very large or small.
        if !certificate.certified && rank == problem.matrix.dim() {
            let multipliers = Multipliers::new(problem, &point);
            certificate = prove(problem, &point, &multipliers)?.unwrap_or(certificate);
        }
        Ok(Outcome {
            status: top.status,
            iterations: top.steps,
            residual: (top.point.cost - top.lower_bound) / top.point.cost.max(f64::MIN_POSITIVE),
            certificate: Some(certificate),
            relaxation: Some(Relaxation::new(top.lower_bound, rank)),
            ..Outcome::new(point.blocks, point.cost, Stage::Relaxation)
        })
    }
}
