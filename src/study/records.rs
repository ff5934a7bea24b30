//! The table of trials.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use csv::{ReaderBuilder, StringRecord, Trim};
use synch_models::Record;

/// A column by which the header is told from a title.
const MARKER: &[u8] = b"outlier_rate";

/// Why a table of trials cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {} as a table of trials: {source}", path.display())]
pub struct RecordsError {
    path: PathBuf,
    source: csv::Error,
}

/// Writes records as CSV, with numbers that read back exactly.
pub fn write_records(out: &mut dyn Write, records: &[Record]) -> io::Result<()> {
    // The header comes from a record's fields, so an empty table needs a blank one to get it.
    let blank = records.is_empty().then(Record::default);
    let mut table = csv::Writer::from_writer(Vec::new());
    for mut record in records.iter().cloned().chain(blank) {
        let texts = [&mut record.group, &mut record.method].into_iter().chain(&mut record.error);
        texts.for_each(guard);
        table.serialize(record)?;
    }
    let text = table.into_inner().map_err(|error| error.into_error())?;
    let header = text.split_inclusive(|&byte| byte == b'\n').next().filter(|_| records.is_empty());
    out.write_all(header.unwrap_or(&text))
}

/// Reads what [`write_records`] wrote, also once a spreadsheet or pandas has saved it again.
pub fn read_records(path: impl AsRef<Path>) -> Result<Vec<Record>, RecordsError> {
    let path = path.as_ref();
    read(path).map_err(|source| RecordsError { path: path.to_owned(), source })
}

fn read(path: &Path) -> csv::Result<Vec<Record>> {
    let text = std::fs::read(path)?;
    let lines: Vec<&[u8]> = text.split_inclusive(|&byte| byte == b'\n').collect();
    let is_header =
        |line: &&[u8]| line.windows(MARKER.len()).any(|word| word.eq_ignore_ascii_case(MARKER));
    let Some(first) = lines.iter().position(is_header) else {
        return Err(io::Error::other("no line is the header that `compare --output` writes").into());
    };
    let separator =
        lines[first].iter().find(|byte| b",;\t".contains(byte)).copied().unwrap_or(b',');
    // Titles and blank lines become empty ones, which are skipped but still counted.
    let skipped = |number: usize| number < first || lines[number].trim_ascii().is_empty();
    let kept: Vec<&[u8]> = (0..lines.len())
        .map(|number| if skipped(number) { b"\n" } else { lines[number] })
        .collect();
    let text = kept.concat();
    let mut table =
        ReaderBuilder::new().delimiter(separator).trim(Trim::All).from_reader(&text[..]);
    let header: StringRecord = table.headers()?.iter().map(str::to_lowercase).collect();
    let mut records = Vec::new();
    for row in table.records() {
        let row = row?;
        if !row.as_slice().is_empty() {
            let mut cells: StringRecord = row.iter().map(lower_truth_value).collect();
            cells.set_position(row.position().cloned());
            records.push(cells.deserialize(Some(&header))?);
        }
    }
    Ok(records)
}

fn lower_truth_value(cell: &str) -> &str {
    ["true", "false"].into_iter().find(|value| value.eq_ignore_ascii_case(cell)).unwrap_or(cell)
}

/// Keeps a spreadsheet from running a user's name or message as a formula.
fn guard(text: &mut String) {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        text.insert(0, '\'');
    }
}
