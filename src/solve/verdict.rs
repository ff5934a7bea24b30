//! The certificate of labelled elements that came from elsewhere.

use serde_json::{Value, json};
use synch_groups::{GroupName, NamedGroup};
use synch_io::{Dataset, NodeTable};
use synch_traits::{AnyGroup, Certificate, Field};

use super::cameras::first_known;
use super::known::Known;
use super::pose_fit::pose_graph;
use super::report::check_name;
use super::{SolveError, assignment};

/// The result of [`certify`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Verdict {
    /// The cost of the elements.
    pub cost: f64,
    /// Whether any others cost less, and by how much they can.
    pub certificate: Certificate,
}

impl Verdict {
    /// The verdict as one JSON object.
    pub fn to_json(&self) -> Value {
        let Certificate { certified, lower_bound, slack, check, .. } = self.certificate;
        json!({
            "certified": certified,
            "cost": self.cost,
            "lower_bound": lower_bound,
            "slack": slack,
            "check": check_name(check),
        })
    }
}

/// [Checks](synch_baselines::certify) `elements`, one for every node in the dataset's convention.
pub fn certify(dataset: &Dataset, elements: &NodeTable) -> Result<Verdict, SolveError> {
    if let Some(what) = first_known(dataset) {
        return Err(SolveError::Uncertifiable { what });
    }
    match dataset.group().build() {
        NamedGroup::Real(group) if let GroupName::Pose(_) = dataset.group() => {
            certify_poses(group, dataset, elements)
        }
        NamedGroup::Real(group) => certify_in(group, dataset, elements),
        NamedGroup::Complex(group) => certify_in(group, dataset, elements),
    }
}

fn certify_poses(
    group: AnyGroup<f64>,
    dataset: &Dataset,
    table: &NodeTable,
) -> Result<Verdict, SolveError> {
    let (known, split) = (Known::all("elements", table, dataset, &group)?, dataset.split_poses()?);
    let graph = pose_graph(&split, &split.to_measurements(group)?)?;
    let (graph, poses) = graph.zip(known.poses).expect("whole poses have positions");
    Ok(Verdict { cost: graph.cost(&poses)?, certificate: graph.certify(&poses)? })
}

fn certify_in<T: Field>(
    group: AnyGroup<T>,
    dataset: &Dataset,
    table: &NodeTable,
) -> Result<Verdict, SolveError> {
    let elements = assignment("elements", table, dataset, &group)?;
    let data = dataset.to_measurements(group)?;
    let certificate = synch_baselines::certify(&data, &elements)?;
    Ok(Verdict { cost: data.cost(&elements)?, certificate })
}
