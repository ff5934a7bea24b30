//! Solving rotations that have information matrices, gravity readings or rigs.

use synch_geometry::{Anchors, CameraRequest, Cameras, PoseGraph};
use synch_traits::Error;

use super::fit::Solved;
use super::options::Outliers;
use super::pose_fit::pose_graph;
use super::task::{Given, Task};
use super::types::{Data, Elements};
use crate::Method;

impl Task<'_, f64> {
    /// The rotations under all that is known of the `cameras`. A pose `graph` helps to judge the edges.
    pub(super) fn solve_cameras(
        &self,
        cameras: &Cameras,
        graph: Option<&PoseGraph>,
    ) -> Result<Solved<f64>, Error> {
        let judges_outliers = self.options.outliers() != Outliers::Keep;
        // Positions are those of the cameras, which a problem on the rigs' frames no longer has.
        let graph = graph.filter(|_| judges_outliers && cameras.rigs.is_none());
        let first = |data: &Data<f64>, anchors: Option<&Anchors>, start: Option<&Elements<f64>>| {
            let anchors = anchors.map(|anchors| (&anchors.nodes[..], &anchors.elements));
            let rotations = |data: &Data<f64>| {
                self.estimate_given(self.options.estimator(), data, Given { anchors, start })
            };
            match graph.map(|_| pose_graph(self.dataset(), data)).transpose()? {
                Some(Some(graph)) => self.judged_on_poses(&graph, rotations),
                _ => rotations(data),
            }
        };
        let given = self.anchors_and_start();
        let anchors = given
            .anchors
            .map(|(nodes, elements)| Anchors { nodes: nodes.to_vec(), elements: elements.clone() });
        let method = (self.options.method() != Method::Mle).then(|| self.options.estimator());
        let request = CameraRequest {
            first: &first,
            method: method.as_deref(),
            anchors: anchors.as_ref(),
            start: given.start,
            judges_outliers,
            certain: self.dataset().certain.as_deref(),
            keeps_rejections: graph.is_some(),
            errors: self.options.errors,
            observer: self.observer,
        };
        Solved::of_cameras(self, cameras, cameras.solve(&self.data, request)?)
    }
}
