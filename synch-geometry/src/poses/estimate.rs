//! From rotations to poses: fitted positions, the joint optimum, and its certificate.

use synch_baselines::Mle;
use synch_baselines::newton::Limits;
use synch_traits::{
    AnyGroup, Assignment, Certificate, Check, Error, Estimator, Observer, Run, Status,
};

use super::certificate::judge;
use super::descent::descend;
use super::graph::PoseGraph;
use super::motion::{Motion, in_dimension};
use super::positions::PositionFit;
use super::set::{Held, Poses};
use super::truss::{Placement, Truss};

/// When [`PoseGraph::optimise`] stops.
#[derive(Clone, Copy, Debug, Default)]
pub struct PoseStopping {
    /// The relative distance to the minimum; 1e-9 by default.
    pub tolerance: Option<f64>,
    /// The most Newton steps; 2,000 by default. A handful suffice, unless the positions outweigh the
    /// rotations a millionfold, as millimetres do under unit weights.
    pub max_iterations: Option<usize>,
}

/// The result of [`PoseGraph::optimise`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PoseEstimate {
    /// One pose per node.
    pub poses: Poses,
    /// Their cost.
    pub cost: f64,
    /// Why Newton's method stopped.
    pub status: Status,
    /// Its steps.
    pub iterations: usize,
    /// Whether any other poses with the same held nodes cost less, and by how much they can.
    pub certificate: Certificate,
}

impl PoseGraph {
    /// These `rotations`, which are `Z = Rᵀ`, with the positions that suit them best.
    ///
    /// Each component is turned and moved to put its first held node at its pose, or else its first
    /// node at the identity. Every held node gets its pose.
    pub fn fit_positions(
        &self,
        rotations: &Assignment<AnyGroup<f64>>,
        held: &Held,
    ) -> Result<Poses, Error> {
        if self.dim() == 2 {
            fit::<2>(self, rotations, held)
        } else {
            fit::<3>(self, rotations, held)
        }
    }

    /// The poses of least cost, by Newton's method from [`fit_positions`](Self::fit_positions).
    pub fn optimise(
        &self,
        rotations: &Assignment<AnyGroup<f64>>,
        held: &Held,
        stopping: PoseStopping,
        observer: Option<&dyn Observer>,
    ) -> Result<PoseEstimate, Error> {
        let (tolerance, steps) =
            (stopping.tolerance.unwrap_or(1e-9), stopping.max_iterations.unwrap_or(2000));
        Error::check_tolerance(tolerance)?;
        let limits = Limits::new(tolerance, steps);
        in_dimension!(self.dim() => optimise(self, rotations, held, limits, observer))
    }

    /// Checks whether poses, from any tool, have the least possible cost.
    pub fn certify(&self, poses: &Poses) -> Result<Certificate, Error> {
        self.check(poses)?;
        match self.dim() {
            2 => certify::<2>(self, &Truss::new(self, &[])?, &poses.motions(), None),
            _ => certify::<3>(self, &Truss::new(self, &[])?, &poses.motions(), None),
        }
        .map(|(_, certificate)| certificate)
    }
}

fn fit<const D: usize>(
    graph: &PoseGraph,
    rotations: &Assignment<AnyGroup<f64>>,
    held: &Held,
) -> Result<Poses, Error> {
    let truss = Truss::<D>::new(graph, &held.nodes)?;
    let mut placement = Placement::new(graph, rotations, held)?;
    if !truss.bars.is_empty() {
        PositionFit::new(&truss, &truss.all())?.fit_afresh(&mut placement.poses)?;
    }
    Ok(placement.into_poses(graph, held))
}

fn optimise<const D: usize, const A: usize, const K: usize>(
    graph: &PoseGraph,
    rotations: &Assignment<AnyGroup<f64>>,
    held: &Held,
    limits: Limits,
    observer: Option<&dyn Observer>,
) -> Result<PoseEstimate, Error> {
    let truss = Truss::<D>::new(graph, &held.nodes)?;
    let mut placement = Placement::new(graph, rotations, held)?;
    let (mut status, mut iterations) = (Status::Converged, 0);
    if !truss.bars.is_empty() {
        let ending =
            descend::<D, A, K>(&truss, &truss.all(), &mut placement.poses, limits, observer)?;
        (status, iterations) = (ending.status, ending.steps);
    }
    let (cost, certificate) = certify(graph, &truss, &placement.poses, observer)?;
    Ok(PoseEstimate {
        poses: placement.into_poses(graph, held),
        cost,
        status,
        iterations,
        certificate,
    })
}

/// The cost with its certificate. Without a factor, the rotations alone give the lower bound.
fn certify<const D: usize>(
    graph: &PoseGraph,
    truss: &Truss<D>,
    poses: &[Motion<D>],
    observer: Option<&dyn Observer>,
) -> Result<(f64, Certificate), Error> {
    let own_cost = truss.cost(poses, &truss.all());
    let cost = truss.whole_cost(own_cost, poses);
    let (certified, slack, check) = match judge(truss, poses, own_cost, observer)? {
        Some(verdict) => (verdict.certified, verdict.slack * truss.unit, verdict.check),
        None => {
            let start = Poses::from_motions(poses).rotations();
            let run = Run { start: Some(&start), observer };
            let alone = Mle::new().estimate_with(graph.rotations(), run)?.certificate;
            let (bound, check) =
                alone.map_or((0.0, Check::EdgeByEdge), |alone| (alone.lower_bound, alone.check));
            (false, (cost - bound).max(0.0), check)
        }
    };
    Ok((cost, Certificate::new(certified, (cost - slack).max(0.0), slack, check)))
}
