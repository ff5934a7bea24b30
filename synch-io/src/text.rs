//! Text files, read in pieces that are parsed in parallel.

use std::io::Read;
use std::ops::Range;

use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr_iter, memchr2, memrchr2};
use rayon::prelude::*;

use crate::error::{Fault, MAX_LINE_BYTES};
use crate::{Problem, number, packed};

/// How many lines of other text may stand above the data.
pub(crate) const MAX_PREAMBLE: usize = 1000;

/// What one thread parses at a time.
const PIECE_BYTES: usize = 64 << 10;

/// What is read at a time: little enough to stay in the cache until it is parsed.
const BATCH_BYTES: usize = 16 * PIECE_BYTES;

/// UTF-8, from UTF-8 or from whatever a byte-order mark names.
pub(crate) fn decode(reader: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader)
}

/// All of a text file, as UTF-8.
pub(crate) fn read_whole(reader: impl Read) -> Result<Vec<u8>, Problem> {
    let mut text = Vec::new();
    decode(reader).read_to_end(&mut text)?;
    packed::refuse(&text)?;
    if text.trim_ascii().is_empty() { Err(Problem::Empty) } else { Ok(text) }
}

/// Where in `text` a slice of it stands.
pub(crate) fn span_of(slice: &[u8], text: &[u8]) -> Range<usize> {
    let start = slice.as_ptr().addr() - text.as_ptr().addr();
    start..start + slice.len()
}

/// The unread part of a text file.
pub(crate) struct Text<'a> {
    reader: Box<dyn Read + 'a>,
    buffer: Vec<u8>,
    finished: bool,
    lines_read: u64,
}

impl<'a> Text<'a> {
    pub(crate) fn new(reader: impl Read + 'a) -> Result<Self, Fault> {
        let reader = Box::new(decode(reader));
        let mut text = Self { reader, buffer: Vec::new(), finished: false, lines_read: 0 };
        text.fill().map_err(|problem| text.blame(problem))?;
        packed::refuse(&text.buffer)?;
        if text.finished && text.buffer.trim_ascii().is_empty() {
            return Err(Problem::Empty.into());
        }
        Ok(text)
    }

    /// The first lines, which stay unread.
    pub(crate) fn head(&self) -> Lines<'_> {
        Lines { rest: &self.buffer[..self.whole_lines()], number: self.lines_read }
    }

    /// Drops the lines of the [head](Self::head) up to and including line `last`.
    pub(crate) fn skip_through(&mut self, last: u64) {
        let mut lines = self.head();
        while lines.number < last && lines.next().is_some() {}
        let (length, number) = (self.whole_lines() - lines.rest.len(), lines.number);
        self.buffer.drain(..length);
        self.lines_read = number;
    }

    /// Parses pieces in parallel and merges the parts in order. Each piece counts its lines from
    /// one, so `merge` is told how many came before it.
    pub(crate) fn parse<Part: Send>(
        mut self,
        parse: impl Fn(&mut Lines<'_>) -> Result<Part, Problem> + Sync,
        mut merge: impl FnMut(Part, u64) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let mut lines_read = self.lines_read;
        let mut merge_all = |parts: Vec<(Result<Part, Problem>, u64)>| {
            for (part, count) in parts {
                merge(part.map_err(|problem| problem.at(lines_read + count))?, lines_read)?;
                lines_read += count;
            }
            Ok::<_, Fault>(lines_read)
        };
        let parse_piece = |&rest: &&[u8]| {
            let mut lines = Lines::new(rest);
            (parse(&mut lines), lines.number)
        };
        let (mut batch, mut parts) = (Vec::new(), Vec::new());
        while !(self.finished && self.buffer.is_empty()) {
            let whole = self.whole_lines();
            std::mem::swap(&mut batch, &mut self.buffer);
            let pieces = pieces(&batch[..whole], self.finished);
            self.buffer.clear();
            self.buffer.extend_from_slice(&batch[pieces.iter().map(|piece| piece.len()).sum()..]);
            // The serial work on the last batch and the next overlaps with parsing this one.
            let earlier = std::mem::take(&mut parts);
            let filled = rayon::in_place_scope(|scope| {
                scope.spawn(|_| parts = pieces.par_iter().map(parse_piece).collect());
                merge_all(earlier).map(|_| self.fill())
            })?;
            if let Err(problem) = filled {
                self.lines_read = merge_all(parts)?;
                return Err(self.blame(problem));
            }
        }
        merge_all(parts).map(drop)
    }

    /// Places a problem of [`fill`](Self::fill) on the line that it was reading.
    fn blame(&self, problem: Problem) -> Fault {
        match problem {
            Problem::LineTooLong => {
                problem.at(self.lines_read + Lines::new(&self.buffer).count() as u64 + 1)
            }
            problem => problem.into(),
        }
    }

    /// Reads another batch, and on until the buffer holds a whole line.
    fn fill(&mut self) -> Result<(), Problem> {
        while !self.finished {
            // Only the line that an earlier batch left unfinished can be too long.
            let start = self.whole_lines();
            self.buffer.reserve(BATCH_BYTES);
            let count =
                (&mut self.reader).take(BATCH_BYTES as u64).read_to_end(&mut self.buffer)?;
            self.finished = count < BATCH_BYTES;
            if Lines::new(&self.buffer[start..])
                .next()
                .is_some_and(|line| line.len() > MAX_LINE_BYTES)
            {
                self.buffer.truncate(start);
                return Err(Problem::LineTooLong);
            }
            if self.whole_lines() > 0 {
                break;
            }
        }
        Ok(())
    }

    /// The length of the buffer's complete lines.
    fn whole_lines(&self) -> usize {
        if self.finished {
            return self.buffer.len();
        }
        // A line feed may still follow a carriage return at the very end.
        let settled = self.buffer.strip_suffix(b"\r").unwrap_or(&self.buffer);
        memrchr2(b'\n', b'\r', settled).map_or(0, |end| end + 1)
    }
}

/// Cuts text between lines. Unless it is the `last` text, its end is left for the next batch.
fn pieces(mut text: &[u8], last: bool) -> Vec<&[u8]> {
    let mut pieces = Vec::new();
    while text.len() > if last { 0 } else { 2 * PIECE_BYTES } {
        let (piece, rest) = text.split_at(piece_length(text));
        pieces.push(piece);
        text = rest;
    }
    pieces
}

/// A quoted cell may hold line breaks, so a piece ends where its quotes pair up, if they soon do.
fn piece_length(text: &[u8]) -> usize {
    let end_of_line = |from: usize| {
        let mut lines = Lines { rest: &text[from.min(text.len())..], number: 0 };
        lines.next();
        text.len() - lines.rest.len()
    };
    let shortest = end_of_line(PIECE_BYTES);
    let (mut start, mut end, mut quotes) = (0, shortest, 0);
    while start < end && start < 2 * PIECE_BYTES {
        quotes += memchr_iter(b'"', &text[start..end]).count();
        if quotes % 2 == 0 {
            return end;
        }
        (start, end) = (end, end_of_line(end));
    }
    shortest
}

/// Lines without their endings, which may be those of Unix, Windows or the old Mac OS.
#[derive(Clone)]
pub(crate) struct Lines<'a> {
    rest: &'a [u8],
    number: u64,
}

impl<'a> Lines<'a> {
    pub(crate) fn new(text: &'a [u8]) -> Self {
        Self { rest: text, number: 0 }
    }

    /// The number of the line last returned.
    pub(crate) fn number(&self) -> u64 {
        self.number
    }

    /// The text after the line last returned.
    pub(crate) fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// The next line, for a caller that has found its `length`.
    #[inline]
    pub(crate) fn take_line(&mut self, length: usize) -> &'a [u8] {
        let (line, rest) = self.rest.split_at(length);
        self.rest = match rest {
            [b'\r', b'\n', rest @ ..] | [_, rest @ ..] => rest,
            [] => rest,
        };
        self.number += 1;
        line
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        if self.rest.is_empty() {
            return None;
        }
        Some(self.take_line(memchr2(b'\n', b'\r', self.rest).unwrap_or(self.rest.len())))
    }
}

/// The words of a line, up to a comment.
#[derive(Clone)]
pub(crate) struct Words<'a>(&'a [u8]);

impl<'a> Words<'a> {
    pub(crate) fn new(line: &'a [u8]) -> Self {
        Self(line)
    }

    /// Replaces `numbers` by the remaining words. `before` words have been taken already.
    #[inline]
    pub(crate) fn numbers(mut self, before: usize, numbers: &mut Vec<f64>) -> Result<(), Problem> {
        numbers.clear();
        loop {
            self.0 = self.0.trim_ascii_start();
            // Parsing finds the word's end as well, which saves a pass over it.
            match number::parse_start(self.0) {
                Some((value, rest)) if rest.first().is_none_or(|&byte| ends_word(byte)) => {
                    numbers.push(value);
                    self.0 = rest;
                }
                _ => {
                    let Some(word) = self.next() else { return Ok(()) };
                    let field = before + numbers.len() + 1;
                    let bad = || Problem::bad_number(format_args!("field {field}"), word);
                    numbers.push(number::parse_fortran(word).ok_or_else(bad)?);
                }
            }
        }
    }
}

#[inline]
fn ends_word(byte: u8) -> bool {
    byte.is_ascii_whitespace() || byte == b'#'
}

impl<'a> Iterator for Words<'a> {
    type Item = &'a [u8];

    #[inline]
    fn next(&mut self) -> Option<&'a [u8]> {
        let text = self.0.trim_ascii_start();
        let (word, rest) = text.split_at(text.iter().take_while(|&&byte| !ends_word(byte)).count());
        self.0 = rest;
        (!word.is_empty()).then_some(word)
    }
}
