//! Datasets whose edges have positions as well as rotations.

use synch_groups::GroupName;
use synch_traits::Error;

use crate::dataset::reserve;
use crate::error::Fault;
use crate::{Dataset, Problem, motion};

/// Marks a position's weight while a file is read, if its information is not positive definite.
pub(crate) const SINGULAR: f64 = f64::NAN;

pub(crate) const NO_INFORMATION: &str =
    "the file has no information matrices, so every weight is 1";
pub(crate) const TRANSLATIONS_IGNORED: &str = "translations are ignored under this group";

impl Dataset {
    /// For `se2` or `se3`, the same edges as `so2` or `so3` with [translations](Self::translations).
    /// A rotation that is orthogonal only to the digits printed is projected. For other groups this
    /// is a clone, which shares the arrays.
    ///
    /// # Errors
    /// If a matrix is no rigid motion, or the arrays differ in length.
    pub fn split_poses(&self) -> Result<Self, Problem> {
        let GroupName::Pose(d) = *self.group() else { return Ok(self.clone()) };
        if !(2..=3).contains(&d) {
            return Err(Problem::bad_value("the group", format!("se{d}").as_bytes(), "se2 or se3"));
        }
        let blocks = self.blocks.entries::<f64>()?;
        let mut matrix = vec![0.0; (d + 1).pow(2)];
        Error::check_size("entries of the poses", blocks.len(), self.edges.len() * matrix.len())?;
        if let Some(weights) = &self.position_weights {
            Error::check_size("position weights", weights.len(), self.edges.len())?;
        }
        let (mut rotations, mut translations) = (Vec::new(), Vec::new());
        reserve(&mut rotations, self.edges.len() * d * d)?;
        reserve(&mut translations, self.edges.len() * d)?;
        for (edge, block) in blocks.chunks(matrix.len()).enumerate() {
            matrix.copy_from_slice(block);
            motion::make_rigid(d, &mut matrix)
                .map_err(|flaw| Problem::NotRigid { what: self.name_edge(edge), flaw })?;
            rotations.extend(motion::rotation(d, &matrix));
            translations.extend(motion::translation(d, &matrix));
        }
        Ok(Self {
            layout: self.layout.rotations(),
            blocks: rotations.into(),
            translations: Some(translations.into()),
            ..self.clone()
        })
    }

    fn name_edge(&self, edge: usize) -> String {
        let [first, second] = self.edges[edge].map(|node| match node as usize {
            node if node < self.labels.len() => self.labels.get(node).escape_debug().to_string(),
            node => node.to_string(),
        });
        format!("edge {edge} (between nodes {first} and {second})")
    }
}

/// Deals with the first position weight that is [`SINGULAR`], on this `line`. Poses need it, but
/// rotations can do without any translations.
pub(crate) fn refuse_or_drop_singular(
    dataset: &mut Dataset,
    line: Option<u64>,
) -> Result<(), Fault> {
    let first = || dataset.position_weights.as_ref()?.iter().position(|weight| weight.is_nan());
    let Some((line, edge)) = line.and_then(|line| Some((line, first()?))) else { return Ok(()) };
    let edge = dataset.name_edge(edge);
    if let GroupName::Pose(_) = dataset.group() {
        let rotations = dataset.group().rotations();
        return Err(Problem::SingularPositionInformation { edge, rotations }.at(line));
    }
    dataset.translations = None;
    dataset.position_weights = None;
    dataset.notes.push(format!(
        "only the rotations are judged, since the position's information on {edge}, line {line}, \
         is not positive definite"
    ));
    Ok(())
}

/// Lets a weight of zero drop the whole edge, where positions have no weights of their own.
pub(crate) fn drop_unweighted_positions(dataset: &mut Dataset) {
    let has_positions =
        dataset.translations.is_some() || matches!(dataset.group(), GroupName::Pose(_));
    let (weights, width) = match (&dataset.weights, &dataset.information) {
        _ if !has_positions || dataset.position_weights.is_some() => return,
        (Some(weights), _) => (weights, 1),
        (None, Some(information)) => (information, 9),
        (None, None) => return,
    };
    let is_kept = |weight: &[f64]| f64::from(weight.iter().any(|&entry| entry != 0.0));
    let kept: Vec<_> = weights.chunks(width).map(is_kept).collect();
    if kept.contains(&0.0) {
        dataset.position_weights = Some(kept.into());
    }
}
