//! What is known of cameras beside their pairs, and what is asked of them.

use std::sync::Arc;

use synch_inference::StandardErrors;
use synch_traits::{
    AnyGroup, Assignment, Components, Error, Estimate, Estimator, Measurements, Observer,
};

pub(super) type Data = Measurements<AnyGroup<f64>>;
pub(super) type Rotations = Assignment<AnyGroup<f64>>;
type ScalarEstimator<'a> = dyn Fn(&Data, Option<&Anchors>, Option<&Rotations>) -> Result<Estimate<AnyGroup<f64>>, Error>
    + 'a;

/// Readings of the direction "down", each in its node's own frame.
#[derive(Clone, Debug)]
pub struct Gravity {
    /// The node of each reading.
    pub nodes: Vec<usize>,
    /// Its direction, of any length.
    pub directions: Vec<[f64; 3]>,
    /// Its noise, in radians about each axis. Without them, one is estimated for all.
    pub sigmas: Option<Vec<f64>>,
    /// The same direction in the world.
    pub down: [f64; 3],
}

/// Cameras that are mounted together.
#[derive(Clone, Debug)]
pub struct Rigs {
    /// Each node's frame, counting from zero. The nodes of a frame were taken at once.
    pub frames: Vec<u32>,
    /// Each node's rotation from its rig, by rows.
    pub sensor_from_rig: Vec<f64>,
}

/// Nodes to hold at given rotations.
#[derive(Clone, Debug)]
pub struct Anchors {
    /// The nodes, each once.
    pub nodes: Vec<usize>,
    /// One element for each.
    pub elements: Rotations,
}

/// How [`Cameras::solve`](super::Cameras::solve) is to work.
#[derive(Clone, Copy)]
pub struct CameraRequest<'a> {
    /// Estimates rotations under scalar weights, given anchors and a start. It gets the same edges in
    /// the same order, but under rigs its nodes are the frames.
    pub first: &'a ScalarEstimator<'a>,
    /// What runs from there on the partial measurements. By default, one descent of the MLE.
    pub method: Option<&'a dyn Estimator<AnyGroup<f64>>>,
    /// The nodes to hold.
    pub anchors: Option<&'a Anchors>,
    /// Where to start.
    pub start: Option<&'a Rotations>,
    /// Whether to reject edges and readings.
    pub judges_outliers: bool,
    /// For each edge, whether it is never rejected.
    pub certain: Option<&'a [bool]>,
    /// Whether the edges stay as `first` judged them.
    pub keeps_rejections: bool,
    /// Whether to find standard errors.
    pub errors: bool,
    /// Follows the run.
    pub observer: Option<&'a dyn Observer>,
}

/// The result of [`Cameras::solve`](super::Cameras::solve).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Averaged {
    /// Over the given nodes and edges. Its cost leaves out what no rotations could remove.
    ///
    /// Anchors are at their rotations. In a component with none, the first supported node is the
    /// identity, or with gravity as near to it as its tilt allows.
    pub estimate: Estimate<AnyGroup<f64>>,
    /// Those of the kept edges and the rigs.
    pub components: Arc<Components>,
    /// The nodes whose gravity was rejected, in increasing order.
    pub rejected_readings: Vec<usize>,
    /// The noise of gravity, in radians about each axis, if it was estimated.
    pub gravity_noise: Option<f64>,
    /// The standard errors, if they were asked for.
    pub errors: Option<StandardErrors>,
}
