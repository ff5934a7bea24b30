//! A brief search for walls in another method's result.

use synch_engine::{Job, Outcome, Problem, Solver};
use synch_linalg::{Field, Route};
use synch_traits::{Assignment, CompactGroup, Error, Measurements, Observer, Run, Stage};

use super::rounds::{Patience, move_regions};

/// The `elements` with whole regions moved wherever that soon lowers the cost. Only a finite group, or
/// such a factor of a product, has any moved, and only on a thin graph.
pub fn without_walls<G: CompactGroup>(
    data: &Measurements<G>,
    elements: &Assignment<G>,
    observer: Option<&dyn Observer>,
) -> Result<Assignment<G>, Error> {
    let run = Run { start: Some(elements), observer };
    Ok(synch_engine::estimate(data, run, mend)?.assignment)
}

fn mend(job: Job<'_>) -> Result<Outcome<f64>, Error> {
    job.run(&Mending)
}

struct Mending;

impl Solver for Mending {
    fn solve<T: Field>(
        &self,
        problem: &Problem<T>,
        start: Option<Vec<T>>,
    ) -> Result<Outcome<T>, Error> {
        let mut blocks = start.expect("the run has a start");
        if problem.is_finite() && problem.route() != Route::Products {
            blocks = move_regions(problem, &blocks, Patience::Glance)?.blocks.unwrap_or(blocks);
        }
        // The cost is not read, and would take a pass over the edges.
        Ok(Outcome::new(blocks, f64::NAN, Stage::RegionMoves))
    }
}
