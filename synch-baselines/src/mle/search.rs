//! The MLE's stages: each gives a start, and the cheapest descent is kept.

use synch_engine::{Clusters, Outcome, Problem, Solver};
use synch_linalg::Field;
use synch_spectral::precise_start;
use synch_traits::{Certificate, Check, Error, Kind, Stage, Status};

use super::descent::{along_tree, descend};
use crate::certificate::{Dual, best_bound, bound, prove};
use crate::descent::{self, Descent, OnGroup};
use crate::finite::{self, Patience, Walls};
use crate::newton::Limits;
use crate::point::ManifoldPoint;
use crate::sdp;
use crate::start::quick_start;

/// A certificate that fails by less than this share of `tr D` may only need a closer minimum.
const NEAR_MISS: f64 = 1e-7;

/// How hard to look for the optimum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Effort {
    /// Until there is a proof, or else a bound.
    Certified,
    /// One descent, proved optimal if it is.
    FirstDescent,
    /// No proof, and so only the stages that do not wait for one to fail.
    Unchecked,
    /// One descent, and no proof.
    Rough,
}

/// The best descent so far, and what is known of it.
pub(super) struct MleSearch<'a, T: Field> {
    problem: &'a Problem<'a, T>,
    limits: Limits,
    effort: Effort,
    walls: Walls,
    /// Whether the first point came from merging, and fits too well for other starts to beat it.
    merging_sufficed: bool,
    best: Descent<T>,
    stage: Stage,
    proof: Option<Certificate>,
    /// The relaxation's, if it has been solved.
    lower_bound: Option<(f64, Check)>,
    steps: usize,
}

impl<'a, T: Field> MleSearch<'a, T> {
    pub(super) fn first_descent(
        problem: &'a Problem<'a, T>,
        given: Option<Vec<T>>,
        limits: Limits,
        effort: Effort,
    ) -> Result<Self, Error> {
        let walls = Walls::of(problem);
        let mut merging_sufficed = false;
        let (start, start_steps) = match given {
            _ if walls == Walls::Likely => {
                let start = given.unwrap_or_else(|| along_tree(problem));
                let found = finite::move_regions(problem, &start, Patience::Long)?;
                merging_sufficed = found.fits_well;
                (found.blocks.unwrap_or(start), 0)
            }
            Some(given) => (given, 0),
            None if effort == Effort::Unchecked => (precise_start(problem)?, 0),
            None => quick_start(problem)?,
        };
        let best = descend(problem, ManifoldPoint::new(problem, start), limits)?;
        let mut search = Self {
            problem,
            limits,
            effort,
            walls,
            merging_sufficed,
            steps: start_steps + best.steps,
            best,
            stage: Stage::FirstDescent,
            proof: None,
            lower_bound: None,
        };
        search.prove()?;
        Ok(search)
    }

    pub(super) fn is_over(&self) -> bool {
        self.proof.is_some() || matches!(self.effort, Effort::FirstDescent | Effort::Rough)
    }

    /// The precise spectral estimate, unless that was the first start.
    pub(super) fn spectral_estimate(&self) -> Result<Option<Vec<T>>, Error> {
        let was_first = self.effort == Effort::Unchecked && self.walls != Walls::Likely;
        (!was_first && !self.merging_sufficed).then(|| precise_start(self.problem)).transpose()
    }

    /// The best point without some walls between regions of a finite group.
    pub(super) fn moved_regions(&self) -> Result<Option<Vec<T>>, Error> {
        if self.walls == Walls::Unlikely || self.merging_sufficed {
            return Ok(None);
        }
        Ok(finite::move_regions(self.problem, &self.best.point.blocks, Patience::Short)?.blocks)
    }

    /// The best point, with the clusters that only badly fitting edges join aligned by `solver`.
    pub(super) fn moved_clusters(&self, solver: &impl Solver) -> Result<Option<Vec<T>>, Error> {
        let blocks = &self.best.point.blocks;
        let is_wanted = self.effort == Effort::Certified && !self.merging_sufficed;
        let Some(clusters) = is_wanted.then(|| Clusters::find(self.problem, blocks)).flatten()
        else {
            return Ok(None);
        };
        Ok(Some(clusters.moved(blocks, &solver.solve(&clusters.between, None)?.blocks)))
    }

    /// A way out of a minimum that may be local. It also bounds the cost.
    pub(super) fn rounded_relaxation(&mut self) -> Result<Option<Vec<T>>, Error> {
        let problem = self.problem;
        let matrix = &problem.matrix;
        // Noise leaves the relaxation of a finite subgroup far from any assignment. That of signs is
        // closer, but takes ten times as long as a merging that it does not beat.
        let is_loose = problem.is_finite() && problem.group.kind() == Kind::Subgroup;
        let seldom_helps = (is_loose || self.merging_sufficed)
            && matrix.blocks().len() > matrix.tuning().few_entries;
        if seldom_helps || self.effort == Effort::Unchecked {
            return Ok(None);
        }
        let product_work =
            (matrix.blocks().len() * (matrix.dim() + 1) * T::PARTS * T::PARTS) as f64;
        let products = ((matrix.tuning().relaxation_work / product_work) as usize).clamp(100, 1500);
        let limits = Limits { tolerance: 1e-3, products, ..self.limits };
        let summit = sdp::staircase(problem, self.best.point.clone(), limits)?;
        self.lower_bound = Some((summit.lower_bound, summit.check));
        Ok(Some(sdp::round(problem, &summit.point).0.blocks))
    }

    /// Keeps the descent from `start` if it is better, and then proves it optimal if it can.
    pub(super) fn descend_from(&mut self, start: Vec<T>, stage: Stage) -> Result<(), Error> {
        let problem = self.problem;
        let other = descend(problem, ManifoldPoint::new(problem, start), self.limits)?;
        self.steps += other.steps;
        let is_better = match problem.is_finite() {
            true => finite::fits_better(problem, &other.point.blocks, &self.best.point.blocks),
            false => other.point.cost < self.best.point.cost * (1.0 - 1e-12),
        };
        if is_better {
            self.best = other;
            self.stage = stage;
            self.prove()?;
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<Outcome<T>, Error> {
        let certificate = match self.effort {
            Effort::Certified if self.proof.is_none() => Some(self.last_word()?),
            _ => self.proof,
        };
        let Descent { point, status, residual, .. } = self.best;
        let is_proved = certificate.is_some_and(|certificate| certificate.certified);
        Ok(Outcome {
            status: if is_proved { Status::Converged } else { status },
            iterations: self.steps,
            residual,
            certificate,
            ..Outcome::new(point.blocks, point.cost, self.stage)
        })
    }

    fn prove(&mut self) -> Result<(), Error> {
        if matches!(self.effort, Effort::Certified | Effort::FirstDescent) {
            self.proof = prove(self.problem, &self.best.point, &self.best.multipliers)?;
        }
        Ok(())
    }

    /// The best bound on the cost, or a proof if that only just fails.
    fn last_word(&mut self) -> Result<Certificate, Error> {
        let problem = self.problem;
        let bound = match self.lower_bound {
            Some((lower_bound, check)) => {
                best_bound(problem, self.best.point.cost, lower_bound, check)
            }
            None => self.bound_without_relaxing()?,
        };
        if bound.certified
            || problem.is_finite()
            || bound.slack >= NEAR_MISS * problem.total_strength()
        {
            return Ok(bound);
        }
        // Where two optima tie, the dual matrix is singular and the proof needs every digit.
        let limits = Limits::new(0.0, 3);
        let closer = descent::smoothly(
            problem,
            &OnGroup::new(problem),
            self.best.point.clone(),
            limits,
            "mle",
        )?;
        let Some(proof) = prove(problem, &closer.point, &closer.multipliers)? else {
            return Ok(bound);
        };
        self.best = closer;
        Ok(proof)
    }

    /// The bound from the point's own multipliers. In a finite group the edges alone mostly say
    /// more, and one check shows that far sooner than the search for the least shift.
    fn bound_without_relaxing(&self) -> Result<Certificate, Error> {
        let Descent { point, multipliers, .. } = &self.best;
        let by_edges = best_bound(self.problem, point.cost, 0.0, Check::EdgeByEdge);
        let equal_shift = by_edges.slack / self.problem.total_strength();
        match Dual::new(self.problem, point, multipliers).holds(equal_shift)? {
            true => bound(self.problem, point, multipliers),
            false => Ok(by_edges),
        }
    }
}
