//! A dataset and its options, checked and ready for an estimator.

use std::time::Instant;

use synch_baselines::Mle;
use synch_groups::GroupName;
use synch_inference::{Anchored, RejectOutliers};
use synch_io::{Dataset, Format};
use synch_traits::{AnyGroup, Error, Estimate, Estimator, Field, Observer, Run};

use super::known::Known;
use super::options::{Options, Outliers};
use super::types::{Data, Elements, SolveError};

/// The elements that an estimator is given.
#[derive(Clone, Copy)]
pub(super) struct Given<'a, T: Field> {
    pub(super) anchors: Option<(&'a [usize], &'a Elements<T>)>,
    pub(super) start: Option<&'a Elements<T>>,
}

impl<T: Field> Given<'_, T> {
    fn anchored(self, method: Box<dyn Estimator<AnyGroup<T>>>) -> Box<dyn Estimator<AnyGroup<T>>> {
        match self.anchors {
            Some((nodes, elements)) => {
                Box::new(Anchored::new(method, nodes.to_vec(), elements.clone()))
            }
            None => method,
        }
    }
}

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
        let data = without_uninformed(data, &given)?;
        data.active_edges().next().ok_or(SolveError::NoActiveEdges)?;
        let Options { anchors, truth, start, .. } = options;
        let anchors =
            anchors.as_ref().map(|table| Known::anchors(table, &given, &group)).transpose()?;
        let truth = truth.as_ref().map(|table| Known::truth(table, &given, &group)).transpose()?;
        let start =
            start.as_ref().map(|table| Known::all("start", table, &given, &group)).transpose()?;
        // Information and rigs give other matrices than those of these edges.
        if given.information.is_none() && given.rigs.is_none() {
            synch_engine::prepare(&data)?;
        }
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
        self.estimate_given(method, data, self.anchors_and_start())
    }

    /// The same under other anchors, from another start.
    pub(super) fn estimate_given(
        &self,
        method: Box<dyn Estimator<AnyGroup<T>>>,
        data: &Data<T>,
        given: Given<'_, T>,
    ) -> Result<Estimate<AnyGroup<T>>, Error> {
        let run = Run { start: given.start, observer: self.observer };
        self.robust(given.anchored(method)).estimate_with(data, run)
    }

    pub(super) fn anchors_and_start(&self) -> Given<'_, T> {
        Given {
            anchors: self.anchors.as_ref().map(|known| (&known.nodes[..], &known.elements)),
            start: self.start.as_ref().map(|known| &known.elements),
        }
    }

    /// The least-squares optimum of `data` under the anchors, from this `start`.
    pub(super) fn least_squares(
        &self,
        data: &Data<T>,
        start: &Elements<T>,
    ) -> Result<Estimate<AnyGroup<T>>, Error> {
        let run = Run { start: Some(start), observer: self.observer };
        self.anchors_and_start().anchored(Box::new(Mle::new())).estimate_with(data, run)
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

/// An information matrix of zeros is a weight of zero, for the checks and the residuals too.
fn without_uninformed<T: Field>(data: Data<T>, dataset: &Dataset) -> Result<Data<T>, Error> {
    let Some(information) = &dataset.information else { return Ok(data) };
    let matrices = information.as_chunks::<9>().0.iter().zip(0..data.edges().len());
    let zeros = matrices.filter(|&(matrix, _)| *matrix == [0.0; 9]).map(|(_, edge)| edge);
    data.without_edges(&Vec::from_iter(zeros))
}
