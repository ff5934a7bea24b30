//! Numbers as spreadsheets write them, with a decimal point or a decimal comma.

use crate::error::Fault;
use crate::quoting::excerpt;
use crate::{Problem, number};

/// Reads numbers, and gathers what they show about the file's decimal mark.
#[derive(Default)]
pub(super) struct DecimalMarks {
    has_point: bool,
    /// Whether some comma, as in `0,5`, cannot be marking thousands.
    has_decimal_comma: bool,
    /// The first number with a comma, and its line.
    first_comma: Option<(u64, String)>,
}

impl DecimalMarks {
    /// The number in a cell, if its size is at most `limit`.
    #[inline]
    pub(super) fn parse(&mut self, cell: &[u8], line: u64, limit: f64) -> Option<f64> {
        self.has_point = self.has_point || cell.contains(&b'.');
        let value = fast_float2::parse(cell).ok().or_else(|| self.parse_typeset(cell, line));
        value.filter(|value| value.abs() <= limit)
    }

    #[cold]
    fn parse_typeset(&mut self, cell: &[u8], line: u64) -> Option<f64> {
        let text = str::from_utf8(cell).ok()?.trim().replace('−', "-");
        let value = fast_float2::parse(number::respelled(&text)).ok()?;
        if let Some((whole, fraction)) = text.trim_start_matches(['-', '+']).split_once(',') {
            let may_group = fraction.len() == 3 && whole.len() <= 3 && !whole.starts_with('0');
            self.has_decimal_comma |= !may_group;
            self.first_comma.get_or_insert_with(|| (line, excerpt(cell)));
        }
        Some(value)
    }

    pub(super) fn append(&mut self, later: Self, lines_before: u64) {
        self.has_point |= later.has_point;
        self.has_decimal_comma |= later.has_decimal_comma;
        let comma = later.first_comma.map(|(line, value)| (lines_before + line, value));
        self.first_comma = self.first_comma.take().or(comma);
    }

    /// Commas were read as decimal marks, which is right only if the whole file bears it out.
    pub(super) fn check(self, separator: u8) -> Result<(), Fault> {
        let settled = !self.has_point && (self.has_decimal_comma || separator == b';');
        match self.first_comma {
            Some((line, value)) if !settled => Err(Problem::AmbiguousComma { value }.at(line)),
            _ => Ok(()),
        }
    }
}
