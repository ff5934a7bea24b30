//! Running a solver on every piece, and putting the outcomes back together.

use bytemuck::{Pod, cast_slice, cast_slice_mut, try_cast_vec};
use synch_linalg::block::{at, at_mut};
use synch_linalg::{Field, parallel};
use synch_traits::{
    Assignment, Certificate, Check, CompactGroup, Error, Estimate, Measurements, Observer,
    Relaxation, Run, Stage,
};

use crate::problem::{Problem, Reporter};
use crate::reduction::{EitherMatrix, Piece, Reduction};
use crate::solver::{Outcome, Solver};

/// From this many multiply-adds in a product, or once its vectors are cut into pieces, a solve moves
/// into the thread pool, where handing out work is quicker than from outside it.
const POOLED: usize = 1 << 18;

/// The estimate that `solve` makes of the measurements. It should call [`Job::run`] from a function
/// that is not generic, so that a solver is compiled once and not for every group.
pub fn estimate<G: CompactGroup>(
    data: &Measurements<G>,
    run: Run<'_, G>,
    solve: impl FnOnce(Job<'_>) -> Result<Outcome<f64>, Error>,
) -> Result<Estimate<G>, Error> {
    run.start.map(|start| data.check(start)).transpose()?;
    let start = run.start.map(|start| cast_slice(start.blocks()));
    let outcome = solve(Job { reduction: Reduction::of(data)?, start, observer: run.observer })?;
    let assignment = Assignment::unchecked(data.group().clone(), recast(outcome.blocks));
    let mut estimate =
        Estimate::with_cost(assignment.with_components(data.components().clone())?, outcome.cost);
    estimate.status = outcome.status;
    estimate.stage = outcome.stage;
    estimate.iterations = outcome.iterations;
    estimate.residual = outcome.residual;
    estimate.certificate = outcome.certificate;
    estimate.relaxation = outcome.relaxation;
    Ok(estimate)
}

/// One run on some measurements, free of the group's type.
pub struct Job<'a> {
    reduction: &'a Reduction,
    start: Option<&'a [f64]>,
    observer: Option<&'a dyn Observer>,
}

impl Job<'_> {
    /// Solves every piece. The result holds the reals of all blocks, and has a certificate or a
    /// relaxation if every piece does.
    pub fn run(&self, solver: &impl Solver) -> Result<Outcome<f64>, Error> {
        let Reduction { group, nodes, pieces, entries, .. } = self.reduction;
        let solve = |piece: &Piece| {
            let &Piece { component, cost_scale, cost_offset, .. } = piece;
            let reporter = Reporter { observer: self.observer, component, cost_scale, cost_offset };
            match &piece.matrix {
                EitherMatrix::Real(group, matrix) => self.solve(
                    solver,
                    piece,
                    &Problem::new(group.clone(), matrix.clone(), reporter),
                ),
                EitherMatrix::Complex(group, matrix) => self.solve(
                    solver,
                    piece,
                    &Problem::new(group.clone(), matrix.clone(), reporter),
                ),
            }
        };
        let solve = |pieces: &[Piece]| pieces.iter().map(solve).collect::<Result<Vec<_>, _>>();
        let batches = pieces.chunks(pieces.len().div_ceil(64).max(1));
        let work = entries * group.dim() * 2;
        let outcomes = match work >= POOLED || nodes * group.length() > parallel::PIECE {
            true => rayon::scope(|_| parallel::map(batches, solve)),
            false => vec![solve(pieces)],
        };
        let outcomes = outcomes.into_iter().collect::<Result<Vec<_>, _>>()?;
        Ok(self.assemble(outcomes.into_iter().flatten().collect()))
    }

    fn solve<T: Field>(
        &self,
        solver: &impl Solver,
        piece: &Piece,
        problem: &Problem<T>,
    ) -> Result<Outcome<f64>, Error> {
        let length = self.reduction.group.length();
        let size = problem.matrix.dim().pow(2);
        let start = self.start.map(|whole| {
            let mut start = vec![T::ZERO; problem.matrix.nodes() * size];
            for (index, block) in start.chunks_exact_mut(size).enumerate() {
                let whole = at(whole, length, piece.node(index));
                match &piece.map {
                    Some(map) => map.down(whole, cast_slice_mut(block)),
                    None => block.copy_from_slice(cast_slice(whole)),
                }
            }
            start
        });
        let mut outcome = solver.solve(problem, start)?;
        let whole = |cost: f64| cost * piece.cost_scale + piece.cost_offset;
        if let Some(certificate) = &mut outcome.certificate {
            certificate.lower_bound = whole(certificate.lower_bound);
            certificate.slack *= piece.cost_scale;
        }
        if let Some(relaxation) = &mut outcome.relaxation {
            relaxation.value = whole(relaxation.value);
            relaxation.rank *= piece.rank_scale();
        }
        let Outcome { blocks, cost, status, stage, iterations, residual, certificate, relaxation } =
            outcome;
        Ok(Outcome {
            blocks: recast(blocks),
            cost: whole(cost),
            status,
            stage,
            iterations,
            residual,
            certificate,
            relaxation,
        })
    }

    fn assemble(&self, mut outcomes: Vec<Outcome<f64>>) -> Outcome<f64> {
        let Reduction { group, pieces, .. } = self.reduction;
        let mut total = Outcome::new(self.whole_blocks(&mut outcomes), 0.0, Stage::Given);
        let mut ranks = std::collections::BTreeMap::new();
        total.certificate = Some(Certificate::new(true, 0.0, 0.0, Check::EdgeByEdge));
        total.relaxation = Some(Relaxation::new(0.0, group.dim()));
        for (piece, outcome) in pieces.iter().zip(outcomes) {
            total.cost += outcome.cost;
            total.status = total.status.max(outcome.status);
            total.stage = total.stage.max(outcome.stage);
            total.iterations = total.iterations.max(outcome.iterations);
            total.residual = total.residual.max(outcome.residual);
            total.certificate = total.certificate.zip(outcome.certificate).map(|(sum, term)| {
                let certified = sum.certified && term.certified;
                let lower_bound = sum.lower_bound + term.lower_bound;
                Certificate::new(
                    certified,
                    lower_bound,
                    sum.slack + term.slack,
                    sum.check.max(term.check),
                )
            });
            total.relaxation = total.relaxation.zip(outcome.relaxation).map(|(sum, term)| {
                let rank = ranks.entry(piece.component).or_insert(0);
                *rank += term.rank;
                Relaxation::new(sum.value + term.value, sum.rank.max(*rank))
            });
        }
        total
    }

    /// The pieces' blocks in their places, among identities.
    fn whole_blocks(&self, outcomes: &mut [Outcome<f64>]) -> Vec<f64> {
        let Reduction { group, nodes, pieces, .. } = self.reduction;
        if let [Piece { nodes: None, map: None, .. }] = &pieces[..] {
            return std::mem::take(&mut outcomes[0].blocks);
        }
        let mut blocks = group.identities(*nodes);
        for (piece, outcome) in pieces.iter().zip(outcomes) {
            let count = piece.nodes.as_ref().map_or(*nodes, |nodes| nodes.len());
            let length = outcome.blocks.len() / count;
            for (index, block) in outcome.blocks.chunks_exact(length).enumerate() {
                let whole = at_mut(&mut blocks, group.length(), piece.node(index));
                match &piece.map {
                    Some(map) => map.replace(block, whole),
                    None => whole.copy_from_slice(block),
                }
            }
        }
        blocks
    }
}

/// Entries as reals or the reverse, in place if the allocation allows.
fn recast<A: Pod, B: Pod>(entries: Vec<A>) -> Vec<B> {
    try_cast_vec(entries).unwrap_or_else(|(_, entries)| cast_slice(&entries).to_vec())
}

impl Piece {
    fn node(&self, index: usize) -> usize {
        self.nodes.as_ref().map_or(index, |nodes| nodes[index] as usize)
    }

    /// A complex column that stands for two real ones counts twice.
    fn rank_scale(&self) -> usize {
        self.map.as_ref().map_or(1, |map| map.scale as usize)
    }
}
