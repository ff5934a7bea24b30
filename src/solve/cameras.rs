//! What a dataset knows of its cameras beyond their ratios: information matrices, gravity and rigs.

use synch_geometry::{Cameras, Gravity, Rigs};
use synch_groups::GroupName;
use synch_io::{Dataset, Format, GravityTable};
use synch_linalg::block;
use synch_traits::Error;

use super::known::matched_rows;
use super::types::{Elements, SolveError};

/// The first such thing that the dataset has, by name.
pub(super) fn first_known(dataset: &Dataset) -> Option<&'static str> {
    [
        dataset.information.as_ref().map(|_| "information matrices"),
        dataset.gravity.as_ref().map(|_| "gravity readings"),
        dataset.rigs.as_ref().map(|_| "rigs"),
    ]
    .into_iter()
    .find_map(|name| name)
}

/// All of them, matched to the nodes; `None` if there are none.
pub(super) fn cameras(dataset: &Dataset) -> Result<Option<Cameras>, SolveError> {
    let Some(what) = first_known(dataset) else { return Ok(None) };
    if *dataset.group() != GroupName::Rotation(3) {
        return Err(SolveError::NeedsRotations { what, found: dataset.group().to_string() });
    }
    if dataset.is_common_lines {
        return Err(SolveError::NeedsRotations { what, found: "common lines".into() });
    }
    Ok(Some(Cameras {
        information: dataset.information.clone(),
        gravity: dataset.gravity.as_ref().map(|table| gravity(table, dataset)).transpose()?,
        rigs: dataset.rigs.as_ref().map(|rigs| Rigs {
            frames: rigs.frames.clone(),
            sensor_from_rig: rigs.sensor_from_rig.clone(),
        }),
    }))
}

/// Each reading's node, and its angle from the direction down under these `rotations`.
pub(super) fn misses(
    gravity: &Gravity,
    rotations: &Elements<f64>,
) -> impl Iterator<Item = (usize, f64)> {
    gravity.nodes.iter().zip(&gravity.directions).map(|(&node, reading)| {
        let mut down = [0.0; 3];
        block::mul([3, 3, 1], rotations.block(node), &gravity.down, &mut down);
        let length = reading[0].hypot(reading[1]).hypot(reading[2]);
        (node, (block::inner(&down, reading) / length).clamp(-1.0, 1.0).acos())
    })
}

/// The readings at the dataset's nodes. In every convention the solvers' elements are
/// node-from-world, so the directions need no change.
fn gravity(table: &GravityTable, dataset: &Dataset) -> Result<Gravity, SolveError> {
    let GravityTable { labels, directions, sigmas } = table;
    Error::check_size("directions of gravity", directions.len(), labels.len())?;
    if let Some(sigmas) = sigmas {
        Error::check_size("noise levels of gravity", sigmas.len(), labels.len())?;
    }
    let rows = matched_rows("gravity readings", labels, dataset)?;
    Ok(Gravity {
        nodes: rows.iter().map(|&(node, _)| node).collect(),
        directions: rows.iter().map(|&(_, row)| directions[row]).collect(),
        sigmas: sigmas.as_ref().map(|sigmas| rows.iter().map(|&(_, row)| sigmas[row]).collect()),
        down: dataset.format.unwrap_or(Format::Table).down(),
    })
}
