//! Common lines, matches, gravity and rigs on their way from Python and to it.

use std::path::PathBuf;

use groupsynch::Shared;
use groupsynch::io::{Dataset, GravityTable, Labels, RigTable, matching_block, read_gravity};
use pyo3::prelude::*;

use crate::arrays::{borrow, give};
use crate::errors::{failed, refused, unreadable};

/// The 0–1 matrices, of size `dim`, of lists of `points` images each.
#[pyfunction]
pub(crate) fn matching_blocks(
    what: &str,
    images: &Bound<'_, PyAny>,
    points: usize,
    dim: usize,
) -> PyResult<Py<PyAny>> {
    let (py, images) = (images.py(), borrow::<i64>(images)?);
    if points == 0 || dim == 0 {
        return Err(refused(format_args!("{what} has no columns; it needs one for each point")));
    }
    let length = (images.len() / points).saturating_mul(dim.saturating_mul(dim));
    groupsynch::Error::check_memory(length.saturating_mul(size_of::<f64>())).map_err(failed)?;
    let mut blocks = vec![0.0; length];
    let rows = images.chunks_exact(points).zip(blocks.chunks_exact_mut(dim * dim));
    for (row, (images, block)) in rows.enumerate() {
        matching_block(images, block)
            .map_err(|problem| refused(format_args!("{what}, row {row}: {problem}")))?;
    }
    Ok(give(py, blocks))
}

/// Gravity readings as Python gave them: rows of three numbers, or of four with `sigma_deg`.
#[derive(Clone, FromPyObject)]
pub(crate) enum Readings {
    /// The rows' labels, unless there is one row for each node; the rows; and their length.
    Rows(Option<Vec<String>>, #[pyo3(from_py_with = borrow)] Shared<f64>, usize),
    File(PathBuf),
}

impl Readings {
    pub(crate) fn path(&self) -> Option<&PathBuf> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    /// The table of those rows that are not all NaN, if any are not.
    pub(crate) fn to_table(&self, nodes: &Labels) -> PyResult<Option<GravityTable>> {
        let (labels, numbers, width) = match self {
            Self::File(path) => return read_gravity(path).map(Some).map_err(unreadable),
            Self::Rows(labels, numbers, width) => (labels, numbers, (*width).max(3)),
        };
        let rows = numbers.chunks_exact(width);
        if rows.len() != labels.as_ref().map_or(nodes.len(), Vec::len) {
            return Err(refused(format_args!(
                "gravity has {} rows for {} nodes; give one for each, with NaN for no reading, or a \
                 dict by label",
                rows.len(),
                nodes.len()
            )));
        }
        let mut table = GravityTable::default();
        for (row, reading) in rows.enumerate() {
            let direction = [reading[0], reading[1], reading[2]];
            if direction.iter().all(|part| part.is_nan()) {
                continue;
            }
            let label =
                labels.as_ref().map_or_else(|| nodes.get(row).into(), |all| all[row].clone());
            check_reading(&label, reading)?;
            table.labels.push(label);
            table.directions.push(direction);
            if let Some(sigma) = reading.get(3) {
                table.sigmas.get_or_insert_default().push(sigma.to_radians());
            }
        }
        Ok((!table.labels.is_empty()).then_some(table))
    }
}

/// The solver would refuse these too, but knows no labels.
fn check_reading(label: &str, reading: &[f64]) -> PyResult<()> {
    let (direction, sigma) = reading.split_at(3);
    let is_finite = reading.iter().all(|part| part.is_finite());
    if is_finite && direction != [0.0; 3] && sigma.iter().all(|&sigma| sigma > 0.0) {
        return Ok(());
    }
    Err(refused(format_args!(
        "gravity is {reading:?} at node {label:?}; it must be a finite direction that is not zero, \
         and any sigma_deg after it must be positive"
    )))
}

/// A dataset's gravity as one row for each node, with NaN where there is no reading.
pub(crate) fn gravity_rows(dataset: &Dataset) -> Option<Vec<f64>> {
    let GravityTable { labels, directions, sigmas } = dataset.gravity.as_ref()?;
    let width = 3 + usize::from(sigmas.is_some());
    let mut rows = vec![f64::NAN; dataset.labels.len() * width];
    for (reading, label) in labels.iter().enumerate() {
        let Some(node) = dataset.labels.find(label) else { continue };
        rows[node * width..][..3].copy_from_slice(&directions[reading]);
        if let Some(sigmas) = sigmas {
            rows[node * width + 3] = sigmas[reading].to_degrees();
        }
    }
    Some(rows)
}

pub(crate) fn rigs([frames, sensor_from_rig]: &[Bound<'_, PyAny>; 2]) -> PyResult<RigTable> {
    Ok(RigTable {
        frames: borrow::<u32>(frames)?.to_vec(),
        sensor_from_rig: borrow::<f64>(sensor_from_rig)?.to_vec(),
    })
}
