//! The maximum likelihood estimator, with its certificate.

use synch_linalg::Field;
use synch_spectral::Spectral;
use synch_traits::engine::{Kind, Method, Part, Progress, Solution};
use synch_traits::{Certificate, CompactGroup, Error, Status};

use crate::certificate::{best_bound, bound, prove};
use crate::clusters::Clusters;
use crate::geometry::OnGroup;
use crate::newton::{Descent, Limits, descend};
use crate::point::{Multipliers, Point, total_strength};
use crate::start::{along_tree, chordal, iterative_estimator};
use crate::{Gpm, moves, sdp};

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

/// The maximum likelihood estimator: minimises `Σ w‖X_jk − Z_j Z_kᴴ‖²_F` over the group, and
/// checks that the minimum is global with [`certify`](crate::certify).
///
/// The best default on any graph. It takes a few Newton steps in the Lie algebra, preconditioned
/// on a thin graph by one factorised scalar Laplacian; a finite group gets [`Gpm`] and single-node
/// moves. If the check fails it tries a precise spectral start, moving whole clusters, and a way
/// out through the
/// [`Sdp`](crate::Sdp), and returns the cheapest assignment with a lower bound.
///
/// Rosen, Carlone, Bandeira and Leonard, "SE-Sync" (2019).
///
/// ```
/// use synch_baselines::Mle;
/// use synch_groups::Phase;
/// use synch_traits::{Estimator, Measurements, c64};
///
/// // The angles fail to close by 0.3, and the optimum spreads that evenly.
/// let [a, b, c] = [0.3, 0.4, 1.0].map(c64::cis);
/// let triangle = Measurements::new(Phase, 3, vec![[0, 1], [1, 2], [0, 2]], vec![a, b, c])?;
/// let estimate = Mle::new().estimate(&triangle)?;
/// assert_eq!(estimate.certified(), Some(true));
/// assert!((estimate.cost - 6.0 * (1.0 - 0.1f64.cos())).abs() < 1e-12);
/// # Ok::<(), synch_traits::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Mle {
    tolerance: f64,
    max_iterations: usize,
    certify: bool,
}

impl Mle {
    /// The method with its default settings.
    pub fn new() -> Self {
        Self { tolerance: 1e-9, max_iterations: 300, certify: true }
    }

    /// The relative distance to the minimum at which to stop; 1e-9 by default. The certificate
    /// needs about 1e-8.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// The most Newton steps in one descent; 300 by default.
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations, ..self }
    }

    /// Stops at the first local minimum, unchecked.
    pub fn without_certificate(self) -> Self {
        Self { certify: false, ..self }
    }
}

iterative_estimator!(Mle, "mle");

impl Method for Mle {
    fn solve<T: Field>(
        &self,
        part: &Part<T>,
        start: Option<Vec<T>>,
        progress: Progress<'_>,
    ) -> Result<Solution<T>, Error> {
        let mut search = Search { settings: self, part, progress, geometry: None, steps: 0 };
        let spectral =
            |rough| Spectral::start(part, rough, progress).map(|start| Point::new(part, start));
        let first = start.map(|start| Point::new(part, start)).or_else(|| self.cheap_start(part));
        // Only a certificate would notice what a rough start leaves unresolved.
        let mut best = search.descend(first.map_or_else(|| spectral(self.certify), Ok)?)?;
        if !self.certify {
            return Ok(search.finish(best, None));
        }
        let mut certificate = prove(part, &best.point, &best.multipliers, progress)?;
        if certificate.is_none() {
            certificate = search.improve(&mut best, spectral(false)?)?;
        }
        if certificate.is_none()
            && let Some(clusters) = Clusters::find(part, &best.point.blocks)
        {
            let shifts =
                self.without_certificate().solve(&clusters.between, None, progress)?.blocks;
            let moved = Point::new(part, clusters.moved(&best.point.blocks, &shifts));
            certificate = search.improve(&mut best, moved)?;
        }
        let certificate = match certificate {
            Some(proof) => proof,
            None => search.escape(&mut best)?,
        };
        let near = !certificate.certified && certificate.slack < NEAR_MISS * total_strength(part);
        let polished = if near { search.polish(&mut best)? } else { None };
        Ok(search.finish(best, polished.or(Some(certificate))))
    }
}

impl Mle {
    /// On a thin graph, a start that is cheaper than the spectral one; the certificate guards it.
    fn cheap_start<T: Field>(&self, part: &Part<T>) -> Option<Point<T>> {
        let thin =
            self.certify && part.matrix.laplacian_routes().next()?.elimination?.is_complete();
        let start = thin.then(|| Point::new(part, along_tree(part)))?;
        if part.group.degrees_of_freedom() == 0 || start.cost < PROMISING * total_strength(part) {
            return Some(start);
        }
        Some(Point::new(part, chordal(part)?))
    }
}

/// What the descents on one part share.
struct Search<'a, T: Field> {
    settings: &'a Mle,
    part: &'a Part<T>,
    progress: Progress<'a>,
    geometry: Option<OnGroup<'a, T>>,
    steps: usize,
}

impl<T: Field> Search<'_, T> {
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
        let descent = if part.group.degrees_of_freedom() == 0 {
            let Solution { blocks, cost, iterations, .. } = Gpm::new()
                .max_iterations(max_iterations)
                .solve(part, Some(start.blocks), self.progress)?;
            let point = Point { blocks, cost, ..start };
            let multipliers = Multipliers::new(part, &point);
            Descent {
                point,
                multipliers,
                status: Status::Converged,
                steps: iterations,
                products: 0,
                residual: 0.0,
            }
        } else {
            let geometry = self.geometry.get_or_insert_with(|| OnGroup::new(part));
            let limits = Limits { tolerance, steps: max_iterations, products: usize::MAX };
            descend(part, geometry, start, limits, ("mle", self.progress))?
        };
        self.steps += descent.steps;
        Ok(descent)
    }

    /// Descends from `start`, keeps the result if it is better, and proves it optimal if it can.
    fn improve(
        &mut self,
        best: &mut Descent<T>,
        start: Point<T>,
    ) -> Result<Option<Certificate>, Error> {
        let other = self.descend(start)?;
        if other.point.cost >= best.point.cost * (1.0 - 1e-12) {
            return Ok(None);
        }
        *best = other;
        prove(self.part, &best.point, &best.multipliers, self.progress)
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
        // Noise leaves the relaxation of a finite subgroup far from any assignment.
        let finite = part.group.kind() == Kind::Subgroup && part.group.degrees_of_freedom() == 0;
        if finite && matrix.blocks().len() > FEW_ENTRIES {
            return bound(part, &best.point, &best.multipliers, self.progress);
        }
        let product = (matrix.blocks().len() * (matrix.dim() + 1) * T::PARTS * T::PARTS) as f64;
        let products = ((ESCAPE_BUDGET.0 / product) as usize).clamp(ESCAPE_BUDGET.1, 1500);
        let limits = Limits { tolerance: 1e-3, steps: self.settings.max_iterations, products };
        let top = sdp::climb(part, best.point.clone(), limits, self.progress)?;
        let proof = self.improve(best, sdp::round(part, &top.point).0)?;
        Ok(proof.unwrap_or_else(|| best_bound(part, best.point.cost, top.lower_bound, top.check)))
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
