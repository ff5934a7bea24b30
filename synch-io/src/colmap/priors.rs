//! The gravity in a database's pose priors.

use foldhash::HashMap;
use rusqlite::Connection;

use super::database::{CAMERA, bad_blob, has_column, numbers};
use crate::{Dataset, GravityTable, Problem, gravity};

/// What COLMAP stores for a photograph's EXIF orientation. That only says which side is up, and may
/// be 45° from gravity or more.
const EXIF_ORIENTATIONS: [[f64; 3]; 4] =
    [[0.0, 1.0, 0.0], [0.0, -1.0, 0.0], [1.0, 0.0, 0.0], [-1.0, 0.0, 0.0]];

/// Gives gravity to a dataset whose nodes are these `images`.
pub(super) fn add_gravity(
    database: &Connection,
    images: &[i64],
    dataset: &mut Dataset,
) -> Result<(), Problem> {
    let vectors = read(database)?;
    let mut table = GravityTable::default();
    let (mut zeros, mut from_exif) = (0, 0);
    for (node, image) in images.iter().enumerate() {
        let Some(&vector) = vectors.get(image) else { continue };
        if EXIF_ORIENTATIONS.contains(&vector) {
            from_exif += 1;
        } else if let Some(direction) = gravity::direction(vector) {
            table.labels.push(dataset.labels.get(node).into());
            table.directions.push(direction);
        } else {
            zeros += 1;
        }
    }
    if zeros > 0 {
        dataset.warnings.push(format!("gravity priors left out for being zero: {zeros}"));
    }
    if from_exif > 0 {
        dataset.notes.push(format!(
            "gravity priors left out for lying exactly along an image's side, as those from EXIF \
             orientation do: {from_exif}"
        ));
    }
    dataset.gravity = (!table.labels.is_empty()).then_some(table);
    Ok(())
}

/// By image id. COLMAP stores NaN for a prior without gravity.
fn read(database: &Connection) -> Result<HashMap<i64, [f64; 3]>, Problem> {
    let mut vectors = HashMap::default();
    if !has_column(database, "pose_priors", "gravity")? {
        return Ok(vectors);
    }
    let mut query = database
        .prepare("SELECT corr_data_id, gravity FROM pose_priors WHERE corr_sensor_type = ?")?;
    let mut rows = query.query([CAMERA])?;
    while let Some(row) = rows.next()? {
        let (image, vector): (i64, _) = (row.get(0)?, numbers(row.get(1)?));
        match vector[..] {
            [x, y, z] if vector.iter().all(|part| part.is_finite()) => {
                vectors.insert(image, [x, y, z]);
            }
            [] | [_, _, _] => {}
            _ => {
                let what = format!("the gravity of image {image}");
                return Err(bad_blob(what, &vector, "three numbers"));
            }
        }
    }
    Ok(vectors)
}
