//! Splitting a row into cells.

use std::ops::Range;

use csv_core::{ReadFieldResult, ReaderBuilder};
use memchr::memchr2_iter;

use crate::Problem;
use crate::text::Lines;

/// Below this length, a vector search costs more to start than it saves.
const SHORT_LINE: usize = 32;

/// Splits rows at one separator. A space stands for any run of spaces.
pub(super) struct Splitter {
    separator: u8,
    /// Built on first use, since that takes as long as splitting hundreds of rows.
    unquoter: Option<Box<csv_core::Reader>>,
    unquoted: Vec<u8>,
    spans: Vec<Range<usize>>,
}

/// The cells of one row.
#[derive(Clone, Copy)]
pub(super) struct Cells<'a> {
    text: &'a [u8],
    spans: &'a [Range<usize>],
}

impl Splitter {
    pub(super) fn new(separator: u8) -> Self {
        Self { separator, unquoter: None, unquoted: Vec::new(), spans: Vec::new() }
    }

    /// The row that starts with `line`. A quoted cell may take more of the `following` lines.
    #[inline]
    pub(super) fn split<'a>(
        &'a mut self,
        line: &'a [u8],
        following: &mut Lines<'_>,
    ) -> Result<Cells<'a>, Problem> {
        let text = if self.cut(line) {
            line
        } else {
            self.unquote(line, following)?;
            &self.unquoted
        };
        if self.separator == b' ' {
            self.spans.retain(|span| !span.is_empty());
        }
        Ok(Cells { text, spans: &self.spans })
    }

    /// Cuts a line in place, unless it has quotes, which need the CSV reader and a copy.
    #[inline]
    fn cut(&mut self, line: &[u8]) -> bool {
        self.spans.clear();
        let mut start = 0;
        let mut visit = |end: usize| {
            self.spans.push(start..end);
            start = end + 1;
            line[end] != b'"'
        };
        let is_plain = if line.len() < SHORT_LINE {
            (0..line.len())
                .filter(|&end| [self.separator, b'"'].contains(&line[end]))
                .all(&mut visit)
        } else {
            memchr2_iter(self.separator, b'"', line).all(&mut visit)
        };
        self.spans.push(start..line.len());
        is_plain
    }

    fn unquote(&mut self, line: &[u8], following: &mut Lines<'_>) -> Result<(), Problem> {
        let build = || Box::new(ReaderBuilder::new().delimiter(self.separator).build());
        let reader = self.unquoter.get_or_insert_with(build);
        reader.reset();
        self.spans.clear();
        let (mut start, mut end, mut ahead) = (0, 0, following.clone());
        let mut line = line;
        loop {
            self.unquoted.resize(end + line.len() + 2, 0);
            for mut input in [line, b"\n"] {
                while !input.is_empty() {
                    // The reader sees a quote only at a cell's very start, and people type `a, "b"`.
                    if start == end && matches!(input, [b' ', ..]) && self.separator != b' ' {
                        input = &input[1..];
                        continue;
                    }
                    let (result, read, written) =
                        reader.read_field(input, &mut self.unquoted[end..]);
                    (input, end) = (&input[read..], end + written);
                    if let ReadFieldResult::Field { record_end } = result {
                        self.spans.push(start..end);
                        start = end;
                        if record_end {
                            *following = ahead;
                            return Ok(());
                        }
                    }
                }
            }
            line = ahead.next().ok_or(Problem::OpenQuote)?;
        }
    }
}

impl<'a> Cells<'a> {
    /// A cell without the spaces around it; empty past the row's end.
    #[inline]
    pub(super) fn get(self, column: usize) -> &'a [u8] {
        self.spans.get(column).map_or(&[], |span| self.text[span.clone()].trim_ascii())
    }

    /// The number of cells, up to the last that is not empty.
    #[inline]
    pub(super) fn len(self) -> usize {
        (0..self.spans.len())
            .rfind(|&column| !self.get(column).is_empty())
            .map_or(0, |last| last + 1)
    }

    /// The number of cells, empty or not.
    pub(super) fn width(self) -> usize {
        self.spans.len()
    }

    pub(super) fn iter(self) -> impl Iterator<Item = &'a [u8]> {
        (0..self.len()).map(move |column| self.get(column))
    }
}
