//! Running a method on every part, and putting the solutions back together.

use bytemuck::{cast_slice, cast_slice_mut};
use synch_linalg::block::{at, at_mut};
use synch_linalg::{Field, parallel};

use super::method::{Method, Part, Progress, Solution};
use super::problem::{EitherPart, Piece, Problem};
use crate::{Certificate, Check, Error, Observer, Relaxation};

/// From this many reals of measurements, or once its vectors are cut into pieces, a solve moves
/// into the thread pool, where handing out work is quicker than from outside it.
const POOLED: usize = 1 << 18;

/// One run on a problem, free of the group's type so that a method compiles only once.
pub struct Job<'a> {
    pub(crate) problem: &'a Problem,
    pub(crate) start: Option<&'a [f64]>,
    pub(crate) observer: Option<&'a dyn Observer>,
}

impl Job<'_> {
    /// Solves every part. The result holds the reals of all blocks, and has a certificate or a
    /// relaxation if every part does.
    pub fn run(&self, method: &impl Method) -> Result<Solution<f64>, Error> {
        let Problem { group, nodes, pieces, entries } = self.problem;
        let solve = |pieces: &[Piece]| -> Result<Vec<_>, Error> {
            let solve = |piece: &Piece| match &piece.part {
                EitherPart::Real(part) => self.solve(method, piece, part),
                EitherPart::Complex(part) => self.solve(method, piece, part),
            };
            pieces.iter().map(solve).collect()
        };
        let batches = pieces.chunks(pieces.len().div_ceil(64).max(1));
        let solutions = match *entries >= POOLED || nodes * group.length() > parallel::PIECE {
            true => rayon::scope(|_| parallel::map(batches, solve)),
            false => vec![solve(pieces)],
        };
        Ok(self
            .assemble(solutions.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten()))
    }

    fn solve<T: Field>(
        &self,
        method: &impl Method,
        piece: &Piece,
        part: &Part<T>,
    ) -> Result<Solution<f64>, Error> {
        let (length, size) = (self.problem.group.length(), part.matrix.dim().pow(2));
        let start = self.start.map(|whole| {
            let mut start = vec![T::ZERO; part.matrix.nodes() * size];
            for (index, own) in start.chunks_exact_mut(size).enumerate() {
                let whole = at(whole, length, piece.node(index));
                match &piece.map {
                    Some(map) => map.down(whole, cast_slice_mut(own)),
                    None => own.copy_from_slice(cast_slice(whole)),
                }
            }
            start
        });
        let &Piece { component, cost_scale, cost_offset, .. } = piece;
        let progress = Progress { observer: self.observer, component, cost_scale, cost_offset };
        let Solution { blocks, cost, status, iterations, residual, certificate, relaxation } =
            method.solve(part, start, progress)?;
        let whole = |cost: f64| cost * cost_scale + cost_offset;
        Ok(Solution {
            blocks: cast_slice(&blocks).to_vec(),
            cost: whole(cost),
            status,
            iterations,
            residual,
            certificate: certificate.map(|own| Certificate {
                lower_bound: whole(own.lower_bound),
                slack: own.slack * cost_scale,
                ..own
            }),
            relaxation: relaxation.map(|own| Relaxation {
                value: whole(own.value),
                rank: own.rank * piece.rank_scale(),
            }),
        })
    }

    fn assemble(&self, solutions: impl Iterator<Item = Solution<f64>>) -> Solution<f64> {
        let Problem { group, nodes, pieces, .. } = self.problem;
        let length = group.length();
        let mut total = Solution::new(group.identities(*nodes), 0.0);
        let mut ranks = std::collections::BTreeMap::new();
        total.certificate = Some(Certificate {
            certified: true,
            lower_bound: 0.0,
            slack: 0.0,
            check: Check::EdgeByEdge,
        });
        total.relaxation = Some(Relaxation { value: 0.0, rank: group.dim() });
        for (piece, solution) in pieces.iter().zip(solutions) {
            let count = piece.nodes.as_ref().map_or(*nodes, |nodes| nodes.len());
            for (index, own) in
                solution.blocks.chunks_exact(solution.blocks.len() / count).enumerate()
            {
                let whole = at_mut(&mut total.blocks, length, piece.node(index));
                match &piece.map {
                    Some(map) => map.replace(own, whole),
                    None => whole.copy_from_slice(own),
                }
            }
            total.cost += solution.cost;
            total.status = total.status.max(solution.status);
            total.iterations = total.iterations.max(solution.iterations);
            total.residual = total.residual.max(solution.residual);
            total.certificate =
                total.certificate.zip(solution.certificate).map(|(sum, own)| Certificate {
                    certified: sum.certified && own.certified,
                    lower_bound: sum.lower_bound + own.lower_bound,
                    slack: sum.slack + own.slack,
                    check: sum.check.max(own.check),
                });
            total.relaxation = total.relaxation.zip(solution.relaxation).map(|(sum, own)| {
                let rank = ranks.entry(piece.component).or_insert(0);
                *rank += own.rank;
                Relaxation { value: sum.value + own.value, rank: sum.rank.max(*rank) }
            });
        }
        total
    }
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
