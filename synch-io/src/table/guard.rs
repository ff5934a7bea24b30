//! Keeping text from being run as a spreadsheet's formula.

use crate::number;

/// What makes a spreadsheet take a cell for a formula.
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

pub(super) fn needs_guard(text: &str) -> bool {
    text.trim_start_matches(['\'', ' ']).starts_with(FORMULA_STARTS)
        && number::parse(text.as_bytes()).is_none()
}

/// A cell without the apostrophe that [`Row::text`](crate::Row::text) may have put in front.
pub(crate) fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| needs_guard(text)).unwrap_or(cell)
}
