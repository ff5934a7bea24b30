//! The order in which the MLE tries its starts, moves and checks on one part.

use synch_linalg::Field;
use synch_spectral::Spectral;
use synch_traits::engine::{Kind, Part, Progress, Solution};
use synch_traits::{Certificate, Check, CompactGroup, Error, Status};

use super::Mle;
use crate::certificate::{best_bound, bound, prove};
use crate::clusters::Clusters;
use crate::dual::Dual;
use crate::finite::{self, Patience, Walls};
use crate::geometry::OnGroup;
use crate::newton::{Descent, Limits, descend};
use crate::point::{Point, total_strength};
use crate::start::{along_tree, chordal};
use crate::{moves, sdp};

/// A spanning tree's start is tried only if it costs less than this share of `tr D`.
const PROMISING: f64 = 0.05;
/// A certificate that fails by less than this share of `tr D` may only need a closer minimum.
const NEAR_MISS: f64 = 1e-7;
/// Up to this many entries the relaxation is cheap enough to try even where it seldom helps.
const FEW_ENTRIES: usize = 500;
/// Rounds of smooth descent and single-node moves.
const ROUNDS: usize = 8;
/// Multiply-adds, and the least number of products, that the way out through the SDP may take.
const ESCAPE_BUDGET: (f64, usize) = (4e7, 100);

/// What the descents on one part share.
pub(super) struct Search<'a, T: Field> {
    settings: &'a Mle,
    part: &'a Part<T>,
    progress: Progress<'a>,
    geometry: Option<OnGroup<'a, T>>,
    steps: usize,
    walls: Walls,
    /// Whether the first point came from merging, and fits too well for other starts to beat it.
    merging_sufficed: bool,
}

impl<'a, T: Field> Search<'a, T> {
    pub(super) fn new(settings: &'a Mle, part: &'a Part<T>, progress: Progress<'a>) -> Self {
        let walls = Walls::of(part);
        Self { settings, part, progress, geometry: None, steps: 0, walls, merging_sufficed: false }
    }

    pub(super) fn run(mut self, start: Option<Vec<T>>) -> Result<Solution<T>, Error> {
        let first = self.first_point(start)?;
        let mut best = self.descend(first)?;
        let mut certificate = self.prove(&best)?;
        if !self.settings.persists {
            return Ok(self.finish(best, certificate));
        }
        if certificate.is_none() && !self.merging_sufficed {
            certificate = self.try_other_starts(&mut best)?;
        }
        if !self.settings.certify {
            return Ok(self.finish(best, None));
        }
        let certificate = match certificate {
            Some(proof) => proof,
            None => self.escape(&mut best)?,
        };
        let near =
            !certificate.certified && certificate.slack < NEAR_MISS * total_strength(self.part);
        let polished = if near { self.polish(&mut best)? } else { None };
        Ok(self.finish(best, polished.or(Some(certificate))))
    }

    fn first_point(&mut self, given: Option<Vec<T>>) -> Result<Point<T>, Error> {
        let part = self.part;
        if self.walls == Walls::Likely {
            let start = given.unwrap_or_else(|| along_tree(part));
            let found = finite::move_regions(part, &start, Patience::Long, self.progress)?;
            self.merging_sufficed = found.fits_well;
            return Ok(Point::new(part, found.blocks.unwrap_or(start)));
        }
        let given = given.map(|blocks| Point::new(part, blocks));
        // Only a certificate would notice what a rough start leaves unresolved.
        let rough = self.settings.certify;
        given.or_else(|| self.cheap_start()).map_or_else(|| self.spectral(rough), Ok)
    }

    /// On a thin graph, a start that is cheaper than the spectral one; the certificate guards it.
    fn cheap_start(&self) -> Option<Point<T>> {
        let part = self.part;
        let thin = self.settings.certify
            && part.matrix.laplacian_routes().next()?.elimination?.is_complete();
        let start = thin.then(|| Point::new(part, along_tree(part)))?;
        if part.group.degrees_of_freedom() == 0 || start.cost < PROMISING * total_strength(part) {
            return Some(start);
        }
        Some(Point::new(part, chordal(part)?))
    }

    fn spectral(&self, rough: bool) -> Result<Point<T>, Error> {
        Ok(Point::new(self.part, Spectral::start(self.part, rough, self.progress)?))
    }

    /// Tries a precise spectral start, moves of regions and moves of clusters, until one is proved.
    fn try_other_starts(&mut self, best: &mut Descent<T>) -> Result<Option<Certificate>, Error> {
        let (part, progress) = (self.part, self.progress);
        let mut proof = None;
        if self.settings.certify || self.walls == Walls::Likely {
            proof = self.improve(best, self.spectral(false)?)?;
        }
        if proof.is_none()
            && self.walls != Walls::Unlikely
            && let Some(found) =
                finite::move_regions(part, &best.point.blocks, Patience::Short, progress)?.blocks
        {
            proof = self.improve(best, Point::new(part, found))?;
        }
        if proof.is_none()
            && self.settings.certify
            && let Some(clusters) = Clusters::find(part, &best.point.blocks)
        {
            let unchecked = self.settings.without_certificate();
            let shifts = Search::new(&unchecked, &clusters.between, progress).run(None)?.blocks;
            let moved = Point::new(part, clusters.moved(&best.point.blocks, &shifts));
            proof = self.improve(best, moved)?;
        }
        Ok(proof)
    }

    /// Goes down to a point that neither a smooth step nor a single node's move improves.
    fn descend(&mut self, start: Point<T>) -> Result<Descent<T>, Error> {
        let mut descent = self.descend_once(start)?;
        for _ in 1..ROUNDS {
            let Some(moved) =
                moves::settle(self.part, &descent.point.blocks, &descent.multipliers.image)
            else {
                break;
            };
            descent = self.descend_once(Point::new(self.part, moved))?;
        }
        Ok(descent)
    }

    fn descend_once(&mut self, start: Point<T>) -> Result<Descent<T>, Error> {
        let (part, Mle { tolerance, max_iterations, .. }) = (self.part, *self.settings);
        let limits = Limits { tolerance, steps: max_iterations, products: usize::MAX };
        let descent = if self.is_finite() {
            finite::descend(part, start, limits, self.progress)?
        } else {
            let geometry = self.geometry.get_or_insert_with(|| OnGroup::new(part));
            descend(part, geometry, start, limits, ("mle", self.progress))?
        };
        self.steps += descent.steps;
        Ok(descent)
    }

    fn is_finite(&self) -> bool {
        self.part.group.degrees_of_freedom() == 0
    }

    /// The certificate of optimality, if one is wanted and there is one.
    fn prove(&self, best: &Descent<T>) -> Result<Option<Certificate>, Error> {
        if !self.settings.certify {
            return Ok(None);
        }
        prove(self.part, &best.point, &best.multipliers, self.progress)
    }

    /// Descends from `start`, keeps the result if it is better, and proves it optimal if it can.
    fn improve(
        &mut self,
        best: &mut Descent<T>,
        start: Point<T>,
    ) -> Result<Option<Certificate>, Error> {
        let other = self.descend(start)?;
        let better = match self.is_finite() {
            true => finite::fits_better(self.part, &other.point.blocks, &best.point.blocks),
            false => other.point.cost < best.point.cost * (1.0 - 1e-12),
        };
        if !better {
            return Ok(None);
        }
        *best = other;
        self.prove(best)
    }

    /// Where two optima tie, the dual matrix is singular and the proof needs every digit.
    fn polish(&mut self, best: &mut Descent<T>) -> Result<Option<Certificate>, Error> {
        let Some(geometry) = &mut self.geometry else { return Ok(None) };
        let limits = Limits { tolerance: 0.0, steps: 3, products: usize::MAX };
        let closer =
            descend(self.part, geometry, best.point.clone(), limits, ("mle", self.progress))?;
        let proof = prove(self.part, &closer.point, &closer.multipliers, self.progress)?;
        if proof.is_some() {
            *best = closer;
        }
        Ok(proof)
    }

    /// Leaves a minimum that may be local through the relaxation, which also bounds the cost.
    fn escape(&mut self, best: &mut Descent<T>) -> Result<Certificate, Error> {
        let (part, matrix) = (self.part, &self.part.matrix);
        // Noise leaves the relaxation of a finite subgroup far from any assignment. That of signs is
        // closer, but takes ten times as long as a merging that it does not beat.
        let loose = self.is_finite() && part.group.kind() == Kind::Subgroup;
        if (loose || self.merging_sufficed) && matrix.blocks().len() > FEW_ENTRIES {
            return self.bound_without_relaxing(best);
        }
        let product = (matrix.blocks().len() * (matrix.dim() + 1) * T::PARTS * T::PARTS) as f64;
        let products = ((ESCAPE_BUDGET.0 / product) as usize).clamp(ESCAPE_BUDGET.1, 1500);
        let limits = Limits { tolerance: 1e-3, steps: self.settings.max_iterations, products };
        let top = sdp::climb(part, best.point.clone(), limits, self.progress)?;
        let proof = self.improve(best, sdp::round(part, &top.point).0)?;
        Ok(proof.unwrap_or_else(|| best_bound(part, best.point.cost, top.lower_bound, top.check)))
    }

    /// The bound from the point's own multipliers. In a finite group the edges alone mostly say
    /// more, and one check shows that far sooner than the search for the least shift.
    fn bound_without_relaxing(&self, best: &Descent<T>) -> Result<Certificate, Error> {
        let Descent { point, multipliers, .. } = best;
        let by_edges = best_bound(self.part, point.cost, 0.0, Check::EdgeByEdge);
        let equal_shift = by_edges.slack / total_strength(self.part);
        match Dual::new(self.part, point, multipliers, self.progress).holds(equal_shift)? {
            true => bound(self.part, point, multipliers, self.progress),
            false => Ok(by_edges),
        }
    }

    fn finish(&self, best: Descent<T>, certificate: Option<Certificate>) -> Solution<T> {
        let proved = certificate.is_some_and(|certificate| certificate.certified);
        Solution {
            status: if proved { Status::Converged } else { best.status },
            iterations: self.steps,
            residual: best.residual,
            certificate,
            ..Solution::new(best.point.blocks, best.point.cost)
        }
    }
}
