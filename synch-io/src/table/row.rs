//! One row of a table that is being written.

use core::fmt::NumBuffer;

use super::guard::needs_guard;
use super::missing::is_missing;
use crate::{Labels, number};

/// The row of a table that is being written. Each call adds cells to it.
#[derive(Debug, Default)]
pub struct Row(pub(super) Vec<u8>);

impl Row {
    /// A number, in the fewest digits that read back exactly. NaN is an empty cell.
    pub fn number(&mut self, value: f64) {
        if !value.is_nan() {
            number::write(value, &mut self.0);
        }
        self.0.push(b',');
    }

    pub(crate) fn numbers(&mut self, values: impl IntoIterator<Item = f64>) {
        values.into_iter().for_each(|value| self.number(value));
    }

    /// An integer.
    pub fn integer(&mut self, value: i64) {
        self.0.extend_from_slice(value.format_into(&mut NumBuffer::new()).as_bytes());
        self.0.push(b',');
    }

    /// A node's label.
    pub fn label(&mut self, labels: &Labels, node: usize) {
        match labels {
            Labels::Indices(_) => self.integer(node as i64),
            Labels::Integers(labels) => self.integer(labels[node]),
            Labels::Text(labels) => self.text(&labels[node]),
        }
    }

    /// Text. If a spreadsheet would run it, it gets an apostrophe in front, which reading removes.
    pub fn text(&mut self, text: &str) {
        let guard = if needs_guard(text) { "'" } else { "" };
        // Spreadsheets in some languages split at semicolons too.
        let would_split = text.contains([',', ';', '\t', '"', '\n', '\r']);
        if would_split || text.starts_with('#') || is_missing(text.as_bytes()) {
            self.0.extend(format!("\"{guard}{}\",", text.replace('"', "\"\"")).bytes());
        } else {
            self.0.extend([guard, text, ","].iter().flat_map(|part| part.bytes()));
        }
    }

    pub(super) fn end(&mut self) {
        self.0.pop();
        self.0.push(b'\n');
    }
}
