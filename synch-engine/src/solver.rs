//! What the built-in estimators implement.

use synch_linalg::Field;
use synch_traits::{Certificate, Error, Relaxation, Stage, Status};

use crate::Problem;

/// An algorithm for one [`Problem`].
pub trait Solver: Sync {
    /// Solves the problem, from `start` if there is one and the solver has a use for it.
    fn solve<T: Field>(
        &self,
        problem: &Problem<T>,
        start: Option<Vec<T>>,
    ) -> Result<Outcome<T>, Error>;
}

/// Blocks on the group with their diagnostics, which mean what they do in an
/// [`Estimate`](synch_traits::Estimate).
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Outcome<T> {
    pub blocks: Vec<T>,
    pub cost: f64,
    pub status: Status,
    pub stage: Stage,
    pub iterations: usize,
    pub residual: f64,
    pub certificate: Option<Certificate>,
    pub relaxation: Option<Relaxation>,
}

impl<T> Outcome<T> {
    /// A converged outcome that took no steps and was not checked.
    pub fn new(blocks: Vec<T>, cost: f64, stage: Stage) -> Self {
        Self {
            blocks,
            cost,
            status: Status::Converged,
            stage,
            iterations: 0,
            residual: 0.0,
            certificate: None,
            relaxation: None,
        }
    }
}
