//! The relative poses in a COLMAP database.

use std::path::Path;

use foldhash::HashMap;
use rusqlite::{Connection, OpenFlags};

use crate::dataset::Rows;
use crate::{Dataset, Format, Layout, Problem, ReadOptions};

/// A pair's id is this times the smaller image id, plus the larger.
const PAIR_BASE: i64 = 2_147_483_647;

impl From<rusqlite::Error> for Problem {
    fn from(error: rusqlite::Error) -> Self {
        Self::Database(error.to_string())
    }
}

pub(crate) fn read(path: &Path, options: &ReadOptions) -> Result<Dataset, Problem> {
    let layout = Layout::spatial(options.group.as_ref())?;
    let database = open(path)?;
    let names: HashMap<i64, String> = database
        .prepare("SELECT image_id, name FROM images")?
        .query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?
        .collect::<Result<_, _>>()?;
    let mut query = database.prepare("SELECT pair_id, qvec, tvec FROM two_view_geometries")?;
    let (mut pairs, mut rows, mut skipped) = (query.query([])?, Rows::default(), 0);
    while let Some(pair) = pairs.next()? {
        let id: i64 = pair.get(0)?;
        let Some(rotation) = rotation(id, pair.get(1)?, pair.get(2)?)? else {
            skipped += 1;
            continue;
        };
        for image in [id / PAIR_BASE, id % PAIR_BASE] {
            let missing = || Problem::Database(format!("pair {id} names the absent image {image}"));
            rows.labels.push_text(names.get(&image).ok_or_else(missing)?);
        }
        layout.decode(0, &rotation, layout.push_block(&mut rows.numbers))?;
    }
    if rows.numbers.is_empty() {
        return Err(Problem::NoPoses { pairs: skipped });
    }
    let mut dataset = rows.into_dataset(layout, Format::Colmap, &[])?;
    dataset.notes.push("rigs are ignored: each image has its own rotation".into());
    if skipped > 0 {
        dataset.notes.push(format!("image pairs skipped for having no pose: {skipped}"));
    }
    let unseen = names.len() - dataset.labels.len();
    if unseen > 0 {
        dataset
            .warnings
            .push(format!("images left out for being in no pair with a pose: {unseen}"));
    }
    Ok(dataset)
}

/// Even a reader leaves files beside a write-ahead database, unless it is opened as immutable.
/// That is sound when there is no log, since a writer always has one.
fn open(path: &Path) -> Result<Connection, Problem> {
    let path = std::fs::canonicalize(path)?;
    let mut log = path.clone().into_os_string();
    log.push("-wal");
    let bytes = path.as_os_str().as_encoded_bytes().iter();
    let escaped: String = bytes.map(|byte| format!("%{byte:02X}")).collect();
    let uri = format!("file:{escaped}?immutable={}", !Path::new(&log).exists());
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    Ok(Connection::open_with_flags(uri, flags)?)
}

/// A pair's quaternion, unless it is one of the placeholders that stand for no pose.
fn rotation(
    id: i64,
    qvec: Option<Vec<u8>>,
    tvec: Option<Vec<u8>>,
) -> Result<Option<Vec<f64>>, Problem> {
    let numbers = |blob: &[u8]| -> Vec<f64> {
        blob.as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect()
    };
    let is_zero = |numbers: &[f64]| numbers.iter().all(|&number| number == 0.0);
    let (rotation, translation) =
        (numbers(&qvec.unwrap_or_default()), numbers(&tvec.unwrap_or_default()));
    if is_zero(&rotation) || (rotation == [1.0, 0.0, 0.0, 0.0] && is_zero(&translation)) {
        return Ok(None);
    }
    if rotation.len() != 4 || !rotation.iter().all(|part| part.is_finite()) {
        let (what, value) = (format!("the qvec of pair {id}"), format!("{rotation:?}"));
        return Err(Problem::bad_value(what, value.as_bytes(), "four finite numbers"));
    }
    Ok(Some(rotation))
}
