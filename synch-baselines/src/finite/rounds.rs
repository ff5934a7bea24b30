//! Rounds of merging and fusion, and when to stop them.

use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use synch_engine::Problem;
use synch_linalg::Field;
use synch_traits::Error;

use super::fit::{exceeds, fit, ideal_fit};
use super::shaking::without_ties;
use super::{fusion, merging};

/// Keeps the work linear in the edges. Later rounds gain little, even under heavy noise.
const MAX_ROUNDS: usize = 16;
/// On a graph with no more edges than this, all the rounds take too little time to skip any.
const FEW_EDGES: usize = 64;
/// A round is idle if it closes less than this share of the gap to the ideal fit. On a large
/// graph every round gains something.
const LEAST_GAIN: f64 = 1e-3;
/// Merging trusts single edges. Past this gap, as a share of the ideal fit, so many of them
/// mislead that methods which average over the whole graph may do better.
const WIDE_GAP: f64 = 0.2;

/// The idle rounds in a row that end the search.
#[derive(Clone, Copy)]
pub(crate) enum Patience {
    /// One round, whatever it gains.
    Glance = 0,
    /// Enough to show whether another method's result holds walls.
    Short = 1,
    /// A rival can repeat a mistake, but seldom this often.
    Long = 5,
}

/// The outcome of the search.
pub(crate) struct Found<T> {
    /// An assignment that fits better than the start, if there was one.
    pub blocks: Option<Vec<T>>,
    /// Whether the fit is so good that no other kind of start is worth its time.
    pub fits_well: bool,
}

/// Fuses `start` with one merged rival after another, until they stop gaining.
pub(crate) fn move_regions<T: Field>(
    problem: &Problem<T>,
    start: &[T],
    patience: Patience,
) -> Result<Found<T>, Error> {
    let ideal = ideal_fit(problem);
    let start_fit = fit(problem, start);
    if !exceeds(ideal, start_fit) {
        return Ok(Found { blocks: None, fits_well: true });
    }
    let untied = without_ties(problem);
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut best = start.to_vec();
    let mut best_fit = start_fit;
    let mut idle_rounds = 0;
    for round in 0..MAX_ROUNDS {
        let gap = ideal - best_fit;
        problem.report("regions", round, None, gap / problem.total_strength())?;
        let rival = merging::rival(&untied, &mut rng);
        // A rival that reaches the same fit by itself is stronger evidence than one that fails.
        let confirms = !exceeds(best_fit, fit(problem, &rival));
        best = fusion::fuse(&untied, best, rival, &mut rng);
        let before = std::mem::replace(&mut best_fit, fit(problem, &best));
        let gained = best_fit - before > LEAST_GAIN * gap;
        idle_rounds = if gained { 0 } else { idle_rounds + 1 + usize::from(confirms) };
        let is_spent =
            idle_rounds >= patience as usize && problem.matrix.graph().ends().len() > FEW_EDGES;
        if is_spent || !exceeds(ideal, best_fit) {
            break;
        }
    }
    problem.round(&mut best);
    Ok(Found {
        blocks: exceeds(best_fit, start_fit).then_some(best),
        fits_well: ideal - best_fit <= WIDE_GAP * ideal,
    })
}
