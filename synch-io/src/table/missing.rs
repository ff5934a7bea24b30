//! What programs write in a cell that has no value.

/// Excel's errors, which start as a comment does.
const SPREADSHEET_ERRORS: [&str; 8] =
    ["#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#DIV/0!", "#SPILL!"];

/// From R, MATLAB, NumPy, pandas, C and SQL. Letter case counts, since Na and Nan are names.
const MARKERS: [&str; 17] = [
    "NA",
    "N/A",
    "n/a",
    "<NA>",
    "NaN",
    "nan",
    "NAN",
    "-NaN",
    "-nan",
    "NaT",
    "None",
    "NULL",
    "null",
    "\\N",
    "<missing>",
    "<undefined>",
    "<null>",
];

/// Whether a cell stands for a missing value.
#[inline]
pub(super) fn is_missing(cell: &[u8]) -> bool {
    let is_among = |markers: &[&str]| markers.iter().any(|marker| marker.as_bytes() == cell);
    match cell {
        [b'#', ..] => is_among(&SPREADSHEET_ERRORS),
        [b'N' | b'n' | b'<' | b'-' | b'\\', ..] => is_among(&MARKERS),
        _ => false,
    }
}
