//! Opening a database, and the parts of its schema that differ between versions.

use std::path::Path;

use rusqlite::{Connection, OpenFlags};

use crate::Problem;
use crate::quaternion::{self, Quaternion};

/// The sensor type of a camera.
pub(super) const CAMERA: i64 = 0;

impl From<rusqlite::Error> for Problem {
    fn from(error: rusqlite::Error) -> Self {
        Self::Database(error.to_string())
    }
}

/// Even a reader leaves files beside a write-ahead database, unless it is opened as immutable.
/// That is sound when there is no log, since a writer always has one.
pub(super) fn open(path: &Path) -> Result<Connection, Problem> {
    let path = std::fs::canonicalize(path)?;
    let mut log = path.clone().into_os_string();
    log.push("-wal");
    let bytes = path.as_os_str().as_encoded_bytes().iter();
    let escaped: String = bytes.map(|byte| format!("%{byte:02X}")).collect();
    let uri = format!("file:{escaped}?immutable={}", !Path::new(&log).exists());
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    Ok(Connection::open_with_flags(uri, flags)?)
}

/// False too if there is no such table.
pub(super) fn has_column(database: &Connection, table: &str, name: &str) -> Result<bool, Problem> {
    let mut query = database.prepare("SELECT 1 FROM pragma_table_info(?) WHERE name = ?")?;
    Ok(query.exists([table, name])?)
}

/// The doubles in a blob, of which NULL has none.
pub(super) fn numbers(blob: Option<Vec<u8>>) -> Vec<f64> {
    blob.unwrap_or_default().as_chunks().0.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect()
}

/// The matrix of a quaternion whose scalar comes first.
pub(super) fn rotation(quaternion: Quaternion) -> Result<[[f64; 3]; 3], Problem> {
    Ok(quaternion::to_rotation(quaternion::normalised(quaternion)?))
}

pub(super) fn bad_blob(what: String, numbers: &[f64], expected: &str) -> Problem {
    Problem::bad_value(what, format!("{numbers:?}").as_bytes(), expected)
}
