//! Splitting a row into cells.

use std::ops::Range;

use csv_core::{ReadFieldResult, ReaderBuilder};

use crate::text::Lines;
use crate::{Problem, number};

/// The bytes that are searched at once: one vector, and most of a short row.
const WINDOW: usize = 16;

/// Splits rows at one separator. A space stands for any run of spaces.
pub(super) struct Splitter {
    separator: u8,
    /// Built on first use, since that takes as long as splitting hundreds of rows.
    unquoter: Option<Box<csv_core::Reader>>,
    /// The cells of a row that has quotes, each after the first byte with which it was written.
    unquoted: Vec<u8>,
    spans: Vec<Range<usize>>,
}

/// The cells of one row.
#[derive(Clone, Copy)]
pub(super) struct Cells<'a> {
    /// The row, and whatever follows it.
    text: &'a [u8],
    spans: &'a [Range<usize>],
}

impl Splitter {
    pub(super) fn new(separator: u8) -> Self {
        Self { separator, unquoter: None, unquoted: Vec::new(), spans: Vec::new() }
    }

    /// Takes the next row from `lines`: one line, or more if a quoted cell holds line breaks.
    #[inline]
    pub(super) fn split<'a, 'b: 'a>(
        &'a mut self,
        lines: &mut Lines<'b>,
    ) -> Result<Cells<'a>, Problem> {
        let mut text = lines.rest();
        if let Some(length) = self.cut(text) {
            lines.take_line(length);
        } else {
            self.unquote(lines.next().unwrap_or_default(), lines)?;
            text = &self.unquoted;
        }
        if self.separator == b' ' {
            self.spans.retain(|span| !span.is_empty());
        }
        Ok(Cells { text, spans: &self.spans })
    }

    /// Cuts the first line of `text` in place and gives its length, unless it has quotes, which
    /// need the CSV reader and a copy.
    #[inline]
    fn cut(&mut self, text: &[u8]) -> Option<usize> {
        self.spans.clear();
        let (separator, mut start, mut offset) = (self.separator, 0, 0);
        loop {
            let mut stops = stops(window(&text[offset..]), separator);
            while stops != 0 {
                let end = offset + stops.trailing_zeros() as usize;
                self.spans.push(start..end);
                match text.get(end) {
                    Some(&byte) if byte == separator => start = end + 1,
                    Some(b'"') => return None,
                    _ => return Some(end),
                }
                stops &= stops - 1;
            }
            offset += WINDOW;
        }
    }

    fn unquote(&mut self, line: &[u8], following: &mut Lines<'_>) -> Result<(), Problem> {
        let build = || Box::new(ReaderBuilder::new().delimiter(self.separator).build());
        let reader = self.unquoter.get_or_insert_with(build);
        reader.reset();
        self.spans.clear();
        let (mut start, mut end, mut ahead) = (1, 1, following.clone());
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
                    if start == end {
                        self.unquoted[start - 1] = input[0];
                    }
                    let (result, read, written) =
                        reader.read_field(input, &mut self.unquoted[end..]);
                    (input, end) = (&input[read..], end + written);
                    if let ReadFieldResult::Field { record_end } = result {
                        self.spans.push(start..end);
                        end += 1;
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

/// The start of `text`, with line feeds past its end.
#[inline]
fn window(text: &[u8]) -> [u8; WINDOW] {
    let padded = || std::array::from_fn(|k| text.get(k).copied().unwrap_or(b'\n'));
    text.first_chunk().copied().unwrap_or_else(padded)
}

/// A bit for each byte that ends a plain cell. Found all at once, cells of uneven length cost no
/// wrongly guessed branches.
#[inline]
fn stops(window: [u8; WINDOW], separator: u8) -> u32 {
    let stops = window.map(|byte| {
        u8::from(
            [separator, b'"', b'\n', b'\r'].iter().fold(false, |is, &stop| is | (byte == stop)),
        )
    });
    // The product gathers the low bit of each byte into its top one.
    let gathered =
        |half: [u8; 8]| (u64::from_le_bytes(half).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u32;
    let [low, high] = bytemuck::cast(stops);
    gathered(low) | gathered(high) << 8
}

impl<'a> Cells<'a> {
    /// A cell without the spaces around it; empty past the row's end.
    #[inline]
    pub(super) fn get(self, column: usize) -> &'a [u8] {
        self.spans.get(column).map_or(&[], |span| self.text[span.clone()].trim_ascii())
    }

    /// Whether a cell was written in quotes.
    pub(super) fn is_quoted(self, column: usize) -> bool {
        self.spans.get(column).is_some_and(|span| self.text[..span.start].ends_with(b"\""))
    }

    /// A quick way to most cells that hold a short integer. `None` says nothing about a cell.
    #[inline]
    pub(super) fn short_integer(self, column: usize) -> Option<i32> {
        let span = self.spans.get(column)?;
        number::short_integer(*self.text.get(span.start..)?.first_chunk()?, span.end - span.start)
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
