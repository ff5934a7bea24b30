//! The table of trials.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use synch_models::Record;

/// Why a table of trials cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {} as a table of trials: {source}", path.display())]
pub struct RecordsError {
    path: PathBuf,
    source: csv::Error,
}

/// Writes records as CSV, with numbers that read back exactly.
pub fn write_records(out: &mut dyn Write, records: &[Record]) -> io::Result<()> {
    let mut table = csv::Writer::from_writer(Vec::new());
    for record in records {
        let mut record = record.clone();
        let texts = [&mut record.group, &mut record.method].into_iter().chain(&mut record.error);
        texts.for_each(guard);
        table.serialize(record)?;
    }
    out.write_all(&table.into_inner().map_err(|error| error.into_error())?)
}

/// Reads what [`write_records`] wrote.
pub fn read_records(path: impl AsRef<Path>) -> Result<Vec<Record>, RecordsError> {
    let path = path.as_ref();
    let records = csv::Reader::from_path(path).and_then(|table| table.into_deserialize().collect());
    records.map_err(|source| RecordsError { path: path.to_owned(), source })
}

/// Keeps a spreadsheet from running a user's name or message as a formula.
fn guard(text: &mut String) {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        text.insert(0, '\'');
    }
}
