//! A dataset and its options, checked and ready for an estimator.

use std::time::Instant;

use synch_groups::GroupName;
use synch_inference::{Anchored, RejectOutliers};
use synch_io::{Dataset, Format};
use synch_traits::{AnyGroup, Error, Estimate, Estimator, Field, Observer, Run};

use super::known::Known;
use super::options::{Options, Outliers};
use super::types::{Data, SolveError};

/// One run's input, in the convention `i_invj`.
pub(super) struct Task<'a, T: Field> {
    /// The input as it was given.
    pub(super) given: Dataset,
    /// For whole poses, their rotations with the translations beside them.
    split: Option<Dataset>,
    pub(super) data: Data<T>,
    pub(super) anchors: Option<Known<T>>,
    pub(super) truth: Option<Known<T>>,
    pub(super) start: Option<Known<T>>,
    pub(super) options: &'a Options,
    pub(super) observer: Option<&'a dyn Observer>,
    pub(super) began: Instant,
    pub(super) built: Instant,
}

impl<'a, T: Field> Task<'a, T> {
    pub(super) fn new(
        group: AnyGroup<T>,
        given: Dataset,
        options: &'a Options,
        observer: Option<&'a dyn Observer>,
    ) -> Result<Self, SolveError> {
        let began = Instant::now();
        let is_whole = matches!(given.group(), GroupName::Pose(_));
        let split = is_whole.then(|| given.split_poses()).transpose()?;
        let data = split.as_ref().unwrap_or(&given).to_measurements(group.clone())?;
        data.active_edges().next().ok_or(SolveError::NoActiveEdges)?;
        let Options { anchors, truth, start, .. } = options;
        let anchors =
            anchors.as_ref().map(|table| Known::anchors(table, &given, &group)).transpose()?;
        let truth = truth.as_ref().map(|table| Known::truth(table, &given, &group)).transpose()?;
        let start =
            start.as_ref().map(|table| Known::all("start", table, &given, &group)).transpose()?;
        synch_engine::prepare(&data)?;
        let built = Instant::now();
        Ok(Self { given, split, data, anchors, truth, start, options, observer, began, built })
    }

    /// The input over a compact group, which is what [`data`](Self::data) holds.
    pub(super) fn dataset(&self) -> &Dataset {
        self.split.as_ref().unwrap_or(&self.given)
    }

    /// Runs `method` on `data` from the given start, under the anchors and the choice for outliers.
    pub(super) fn estimate(
        &self,
        method: Box<dyn Estimator<AnyGroup<T>>>,
        data: &Data<T>,
    ) -> Result<Estimate<AnyGroup<T>>, Error> {
        let start = self.start.as_ref().map(|start| &start.elements);
        self.robust(self.anchored(method))
            .estimate_with(data, Run { start, observer: self.observer })
    }

    pub(super) fn anchored(
        &self,
        method: Box<dyn Estimator<AnyGroup<T>>>,
    ) -> Box<dyn Estimator<AnyGroup<T>>> {
        match &self.anchors {
            Some(Known { nodes, elements, .. }) => {
                Box::new(Anchored::new(method, nodes.clone(), elements.clone()))
            }
            None => method,
        }
    }

    fn robust(&self, method: Box<dyn Estimator<AnyGroup<T>>>) -> Box<dyn Estimator<AnyGroup<T>>> {
        let mut robust = match self.options.outliers() {
            Outliers::Keep => return method,
            Outliers::Auto => RejectOutliers::auto(method),
            Outliers::Reject => RejectOutliers::always(method),
        };
        let dataset = self.dataset();
        if let Some(certain) = &dataset.certain {
            robust = robust.certain(certain.clone());
        }
        let is_pose_graph = dataset.translations.is_some()
            || matches!(dataset.format, Some(Format::G2o | Format::Toro | Format::Open3d));
        Box::new(match dataset.odometry() {
            Some(consecutive) if is_pose_graph => robust.odometry(consecutive),
            Some(consecutive) => robust.favoured(consecutive),
            None => robust,
        })
    }
}
