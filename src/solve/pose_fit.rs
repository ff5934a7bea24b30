//! Solving a dataset that has positions.

use synch_baselines::Mle;
use synch_geometry::{Held, Marks, PoseEstimate, PoseGraph, PoseStopping, Poses};
use synch_groups::GroupName;
use synch_io::Dataset;
use synch_linalg::block;
use synch_traits::{AnyGroup, CompactGroup, Error, Estimate, Estimator, Status};

use super::fit::Solved;
use super::known::Known;
use super::options::Outliers;
use super::task::Task;
use super::types::{Data, Elements};
use crate::{Method, Stopping};

/// The rotations' own optimum is only a start for the joint one.
const START_TOLERANCE: f64 = 1e-4;

/// The graph of a `dataset` that has translations, whose rotations are `data`.
pub(super) fn pose_graph(dataset: &Dataset, data: &Data<f64>) -> Result<Option<PoseGraph>, Error> {
    let build =
        |translations| PoseGraph::new(data.clone(), translations, dataset.position_weights.clone());
    let is_rigid = matches!(dataset.group(), GroupName::Rotation(_));
    dataset.translations.clone().filter(|_| is_rigid).map(build).transpose()
}

impl Task<'_, f64> {
    /// The rotations by `method`, with any outliers judged on the whole pose.
    pub(super) fn solve_rotations(
        &self,
        graph: &PoseGraph,
        method: &dyn Fn() -> Box<dyn Estimator<AnyGroup<f64>>>,
    ) -> Result<Solved<f64>, Error> {
        let rotations = |data: &Data<f64>| self.estimate(method(), data);
        if self.options.outliers() == Outliers::Keep {
            return Solved::new(self, rotations(&self.data)?);
        }
        Solved::new(self, self.judged_on_poses(graph, rotations)?)
    }

    /// What `rotations` finds on the edges that the whole poses bear out.
    pub(super) fn judged_on_poses(
        &self,
        graph: &PoseGraph,
        rotations: impl Fn(&Data<f64>) -> Result<Estimate<AnyGroup<f64>>, Error>,
    ) -> Result<Estimate<AnyGroup<f64>>, Error> {
        let odometry = self.dataset().odometry();
        let marks =
            Marks { certain: self.dataset().certain.as_deref(), odometry: odometry.as_deref() };
        graph.without_outliers(marks, &rotations, self.observer)
    }

    /// What finds the rotations that whole poses are built on.
    pub(super) fn first_stage(&self) -> Box<dyn Estimator<AnyGroup<f64>>> {
        match self.options.method() {
            Method::Mle => Box::new(Mle::new().rough().tolerance(START_TOLERANCE)),
            method => method.estimator_with(self.options.stopping),
        }
    }

    /// The method's poses from these `rotations`: the joint optimum, or else fitted positions.
    fn place(
        &self,
        kept: &PoseGraph,
        rotations: &Elements<f64>,
        held: &Held,
    ) -> Result<Placed, Error> {
        if self.options.method() != Method::Mle {
            let poses = kept.fit_positions(rotations, held)?;
            return Ok(Placed::Fitted { cost: kept.cost(&poses)?, poses });
        }
        let Stopping { tolerance, max_iterations } = self.options.stopping;
        let stopping = PoseStopping { tolerance, max_iterations };
        Ok(Placed::Joint(kept.optimise(rotations, held, stopping, self.observer)?))
    }
}

/// Poses with their joint cost.
pub(super) enum Placed {
    /// Least-squares positions under some rotations.
    Fitted {
        poses: Poses,
        cost: f64,
    },
    Joint(PoseEstimate),
}

impl Placed {
    pub(super) fn poses(&self) -> &Poses {
        match self {
            Self::Fitted { poses, .. } | Self::Joint(PoseEstimate { poses, .. }) => poses,
        }
    }

    pub(super) fn cost(&self) -> f64 {
        match self {
            Self::Fitted { cost, .. } | Self::Joint(PoseEstimate { cost, .. }) => *cost,
        }
    }

    /// Whether it is a minimum that may be only local.
    fn is_unproved(&self) -> bool {
        matches!(self, Self::Joint(joint) if joint.status == Status::Converged && !joint.certificate.certified)
    }
}

/// Whole poses, with the edges and the nodes that they were fitted to.
pub(super) struct WholePoses {
    pub(super) kept: PoseGraph,
    /// The anchors, and the origin of each component that has none.
    pub(super) held: Held,
    pub(super) placed: Placed,
}

impl WholePoses {
    pub(super) fn new(
        task: &Task<f64>,
        graph: &PoseGraph,
        fit: &Solved<f64>,
    ) -> Result<Self, Error> {
        let (kept, held) = (graph.kept(&fit.estimate)?, held_nodes(task.anchors.as_ref(), fit)?);
        let start = task.start.as_ref().filter(|_| task.options.method() == Method::Mle);
        let rotations = start.map_or(&fit.estimate.assignment, |start| &start.elements);
        let mut placed = task.place(&kept, rotations, &held)?;
        if placed.is_unproved()
            && let Some(better) = better_start(task, fit)?
        {
            let second = task.place(&kept, &better, &held)?;
            if second.cost() < placed.cost() {
                placed = second;
            }
        }
        Ok(Self { kept, held, placed })
    }

    /// Makes the rotations' `estimate` speak of these poses.
    pub(super) fn update(&self, estimate: &mut Estimate<AnyGroup<f64>>) {
        estimate.assignment = self.placed.poses().rotations();
        estimate.cost = self.placed.cost();
        if let Placed::Joint(joint) = &self.placed {
            let doubt = Some(estimate.status).filter(|&status| status == Status::Unsettled);
            estimate.status = doubt.unwrap_or(joint.status);
            estimate.iterations = joint.iterations;
            estimate.certificate = Some(joint.certificate);
        }
    }
}

/// The rotations' own optimum after the MLE's full search, unless that was the start already.
fn better_start(task: &Task<f64>, fit: &Solved<f64>) -> Result<Option<Elements<f64>>, Error> {
    /// A share of the cost that the loose first descent does not account for.
    const DEEPER: f64 = 1e-3;
    let searched = task.least_squares(&fit.kept, &fit.estimate.assignment)?;
    let is_new = task.start.is_some() || searched.cost < (1.0 - DEEPER) * fit.estimate.cost;
    Ok(is_new.then_some(searched.assignment))
}

/// The anchors at their poses, and the other components' origins at the identity.
fn held_nodes(anchors: Option<&Known<f64>>, fit: &Solved<f64>) -> Result<Held, Error> {
    let (d, nodes) = (fit.data.group().dim(), fit.held());
    let given = anchors.and_then(|anchors| anchors.poses.as_ref());
    let mut matrices = given.map_or(Vec::new(), |poses| poses.matrices().to_vec());
    matrices.extend(block::identities::<f64>(d + 1, nodes.len() - fit.anchors.len()));
    Ok(Held { nodes, poses: Poses::new(d, matrices)? })
}
