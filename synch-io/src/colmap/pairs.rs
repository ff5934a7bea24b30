//! The relative rotations of image pairs.

use rusqlite::Connection;

use super::database::{bad_blob, has_column, numbers, rotation};
use crate::quaternion::Quaternion;
use crate::{Dataset, Problem};

/// A pair's id is this times the smaller image id, plus the larger.
const PAIR_BASE: i64 = 2_147_483_647;

// Values of COLMAP's `TwoViewGeometry::ConfigurationType`.
const DEGENERATE: i64 = 1;
const UNCALIBRATED: i64 = 3;
const WATERMARK: i64 = 7;
const MULTIPLE: i64 = 8;

/// The pairs that can be used, and counts of the others.
#[derive(Default)]
pub(super) struct Pairs {
    /// The two image ids of each.
    pub(super) images: Vec<[i64; 2]>,
    /// Each one's second-from-first rotation, by rows.
    pub(super) rotations: Vec<f64>,
    pub(super) counts: PairCounts,
}

#[derive(Default)]
pub(super) struct PairCounts {
    without_pose: usize,
    unusable: usize,
    uncalibrated: usize,
}

impl Pairs {
    pub(super) fn read(database: &Connection) -> Result<Self, Problem> {
        let column = |name| -> Result<_, Problem> {
            Ok(if has_column(database, "two_view_geometries", name)? { name } else { "NULL" })
        };
        let columns = [column("config")?, column("qvec")?, column("tvec")?].join(", ");
        let mut query =
            database.prepare(&format!("SELECT pair_id, {columns} FROM two_view_geometries"))?;
        let (mut rows, mut pairs) = (query.query([])?, Self::default());
        while let Some(row) = rows.next()? {
            let (id, config): (i64, Option<i64>) = (row.get(0)?, row.get(1)?);
            if let Some(DEGENERATE | WATERMARK | MULTIPLE) = config {
                pairs.counts.unusable += 1;
            } else if let Some(pose) = pose(id, &numbers(row.get(2)?), &numbers(row.get(3)?))? {
                pairs.images.push([id / PAIR_BASE, id % PAIR_BASE]);
                pairs.rotations.extend(rotation(pose)?.as_flattened());
                pairs.counts.uncalibrated += usize::from(config == Some(UNCALIBRATED));
            } else {
                pairs.counts.without_pose += 1;
            }
        }
        match pairs.counts {
            _ if !pairs.images.is_empty() => Ok(pairs),
            PairCounts { without_pose: 0, unusable: 0, .. } => {
                let what = "verified image pairs; match the images first".into();
                Err(Problem::Nothing { what })
            }
            PairCounts { without_pose: 0, unusable, .. } => {
                Err(Problem::NoUsablePairs { pairs: unusable })
            }
            PairCounts { without_pose, .. } => Err(Problem::NoPoses { pairs: without_pose }),
        }
    }
}

impl PairCounts {
    pub(super) fn report(&self, dataset: &mut Dataset) {
        let Self { without_pose, unusable, uncalibrated } = *self;
        if without_pose > 0 {
            dataset.notes.push(format!("image pairs skipped for having no pose: {without_pose}"));
        }
        if unusable > 0 {
            dataset.notes.push(format!(
                "image pairs left out as degenerate, watermarks or multiple models: {unusable}"
            ));
        }
        if uncalibrated > 0 {
            dataset.warnings.push(format!(
                "uncalibrated image pairs: {uncalibrated} of {}; their rotations rest on a guessed \
                 focal length and may be degrees off, so run COLMAP's view graph calibration first",
                dataset.edges.len()
            ));
        }
    }
}

/// A pair's quaternion, unless it is one of the placeholders that stand for no pose.
fn pose(id: i64, qvec: &[f64], tvec: &[f64]) -> Result<Option<Quaternion>, Problem> {
    let is_zero = |numbers: &[f64]| numbers.iter().all(|&number| number == 0.0);
    if is_zero(qvec) || (qvec == [1.0, 0.0, 0.0, 0.0] && is_zero(tvec)) {
        return Ok(None);
    }
    match Quaternion::try_from(qvec) {
        Ok(quaternion) if quaternion.iter().all(|part| part.is_finite()) => Ok(Some(quaternion)),
        _ => Err(bad_blob(format!("the qvec of pair {id}"), qvec, "four finite numbers")),
    }
}
