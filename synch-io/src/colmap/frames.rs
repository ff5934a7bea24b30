//! The frames in which a rig's cameras took their images.

use foldhash::{HashMap, HashSet};
use rusqlite::Connection;

use super::database::{CAMERA, bad_blob, has_column, numbers, rotation};
use crate::{Problem, RigTable};

const IDENTITY: [[f64; 3]; 3] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];

/// Each image with its frame, whether its camera is the rig's reference, and else that camera's pose.
const IMAGES_IN_FRAMES: &str = "
    SELECT data.data_id, data.frame_id,
        rigs.ref_sensor_id = data.sensor_id AND rigs.ref_sensor_type = data.sensor_type,
        sensors.sensor_from_rig
    FROM frame_data AS data
    JOIN frames ON frames.frame_id = data.frame_id
    JOIN rigs ON rigs.rig_id = frames.rig_id
    JOIN images ON images.image_id = data.data_id
    LEFT JOIN rig_sensors AS sensors ON sensors.rig_id = rigs.rig_id
        AND sensors.sensor_id = data.sensor_id AND sensors.sensor_type = data.sensor_type
    WHERE data.sensor_type = ?";

#[derive(Default)]
pub(super) struct Frames {
    /// By image id, for the images whose sensor-from-rig is known.
    mounts: HashMap<i64, Mount>,
    /// The ids of the other images in frames.
    unknown: HashSet<i64>,
}

struct Mount {
    frame: i64,
    sensor_from_rig: [[f64; 3]; 3],
}

impl Frames {
    /// A database from before COLMAP had rigs has no frames.
    pub(super) fn read(database: &Connection) -> Result<Self, Problem> {
        let mut frames = Self::default();
        if !has_column(database, "frame_data", "data_id")? {
            return Ok(frames);
        }
        let mut query = database.prepare(IMAGES_IN_FRAMES)?;
        let mut rows = query.query([CAMERA])?;
        while let Some(row) = rows.next()? {
            let (image, frame, is_reference) = (row.get(0)?, row.get(1)?, row.get(2)?);
            let known =
                if is_reference { Some(IDENTITY) } else { pose(image, &numbers(row.get(3)?))? };
            if let Some(sensor_from_rig) = known {
                frames.mounts.insert(image, Mount { frame, sensor_from_rig });
            } else {
                frames.unknown.insert(image);
            }
        }
        Ok(frames)
    }

    /// The images whose rotations follow from those of `images`, through the rig.
    pub(super) fn companions(&self, images: &[i64]) -> Vec<i64> {
        let frames: HashSet<_> =
            images.iter().filter_map(|image| Some(self.mounts.get(image)?.frame)).collect();
        let in_frames = self.mounts.iter().filter(|(_, mount)| frames.contains(&mount.frame));
        in_frames.map(|(&image, _)| image).collect()
    }

    /// How many of `images` belong to a rig that does not know where their camera sits.
    pub(super) fn count_unknown(&self, images: &[i64]) -> usize {
        images.iter().filter(|image| self.unknown.contains(image)).count()
    }

    /// The table for nodes that are these `images`, if any two of them share a frame.
    pub(super) fn to_table(&self, images: &[i64]) -> Option<RigTable> {
        let (mut table, mut numbers, mut count) = (RigTable::default(), HashMap::default(), 0);
        for mount in images.iter().map(|image| self.mounts.get(image)) {
            let frame = mount.map_or(count, |mount| *numbers.entry(mount.frame).or_insert(count));
            count += u32::from(frame == count);
            table.frames.push(frame);
            let sensor_from_rig = mount.map_or(IDENTITY, |mount| mount.sensor_from_rig);
            table.sensor_from_rig.extend(sensor_from_rig.as_flattened());
        }
        ((count as usize) < images.len()).then_some(table)
    }
}

/// The rotation in a stored pose, which is a quaternion and then a translation.
fn pose(image: i64, numbers: &[f64]) -> Result<Option<[[f64; 3]; 3]>, Problem> {
    let what = || format!("the sensor_from_rig of image {image}");
    let bad =
        || bad_blob(what(), numbers, "a quaternion that is finite and not zero, and a position");
    match *numbers {
        [] => Ok(None),
        [w, x, y, z, _, _, _] if [w, x, y, z].iter().all(|part| part.is_finite()) => {
            rotation([w, x, y, z]).map(Some).map_err(|_| bad())
        }
        _ => Err(bad()),
    }
}
