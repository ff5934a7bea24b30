//! The Matrix Market format.

use synch_linalg::c64;
use synch_traits::Error;
use synch_traits::limits::{MAX_EDGES, MAX_NODES};

use super::{Entry, HermitianMatrix};
use crate::dataset::extend;
use crate::error::Fault;
use crate::text::{Lines, Text, Words};
use crate::{Problem, number};

pub(crate) fn recognises(head: Lines<'_>) -> bool {
    head.flat_map(Words::new).next().is_some_and(is_banner)
}

/// Many files have one percent sign, since `printf` makes that of two.
fn is_banner(word: &[u8]) -> bool {
    let ([b'%', b'%', name @ ..] | [b'%', name @ ..]) = word else { return false };
    name.eq_ignore_ascii_case(b"MatrixMarket")
}

pub(crate) fn read(text: Text<'_>) -> Result<HermitianMatrix, Fault> {
    let (header, entries) = read_entries(text)?;
    let complex = header.parts == 2;
    Ok(HermitianMatrix::assemble(header.size, complex, entries, header.symmetry.implied())?)
}

/// A symmetric matrix that is nonzero wherever the file's or its transpose is.
pub(crate) fn read_pattern(text: Text<'_>) -> Result<HermitianMatrix, Fault> {
    let (header, mut entries) = read_entries(text)?;
    entries.retain(|entry| entry.value != c64::ZERO);
    entries.iter_mut().for_each(|entry| *entry = Entry { value: c64::ONE, ..entry.folded() });
    Ok(HermitianMatrix::assemble(header.size, false, entries, Symmetry::Symmetric.implied())?)
}

fn read_entries(mut text: Text<'_>) -> Result<(Banner, Vec<Entry>), Fault> {
    let mut head = text.head();
    let header = Banner::parse(&mut head).map_err(|problem| problem.at(head.number()))?;
    let size_line = head.number();
    text.skip_through(size_line);
    let mut entries = Vec::new();
    text.parse(|lines| header.parse_entries(lines), |part, _| Ok(extend(&mut entries, &part)?))?;
    Error::check_size("entries", entries.len(), header.count)
        .map_err(|error| Problem::from(error).at(size_line))?;
    if !header.coordinate {
        let size = header.size as u32;
        let column =
            |column| (header.symmetry.first_row(column)..size).map(move |row| (row, column));
        for (entry, place) in entries.iter_mut().zip((0..size).flat_map(column)) {
            (entry.row, entry.column) = place;
        }
    }
    Ok((header, entries))
}

#[derive(Clone, Copy)]
enum Symmetry {
    General,
    Symmetric,
    Hermitian,
    Skew,
}

impl Symmetry {
    /// The mirror of an entry, where the file lists none.
    fn implied(self) -> fn(c64) -> c64 {
        match self {
            Self::General => |_| c64::ZERO,
            Self::Symmetric => |value| value,
            Self::Hermitian => |value| value.conj(),
            Self::Skew => |value| -value,
        }
    }

    /// The first row that an array lists of a column.
    fn first_row(self, column: u32) -> u32 {
        match self {
            Self::General => 0,
            Self::Symmetric | Self::Hermitian => column,
            Self::Skew => column + 1,
        }
    }

    fn array_length(self, size: u128) -> u128 {
        match self {
            Self::General => size * size,
            Self::Symmetric | Self::Hermitian => size * (size + 1) / 2,
            Self::Skew => size * size.saturating_sub(1) / 2,
        }
    }
}

struct Banner {
    coordinate: bool,
    /// The numbers in each value: none for a pattern.
    parts: usize,
    symmetry: Symmetry,
    size: usize,
    count: usize,
}

impl Banner {
    fn parse(lines: &mut Lines<'_>) -> Result<Self, Problem> {
        let banner = lines.find(|line| !line.trim_ascii().is_empty()).unwrap_or_default();
        let (coordinate, parts, symmetry) = parse_banner(banner).ok_or_else(|| {
            let example = "like \"%%MatrixMarket matrix coordinate complex hermitian\"";
            Problem::bad_value("the first line", banner, example)
        })?;
        let line = lines.find(|line| holds_data(line)).unwrap_or_default();
        let sizes: Option<Vec<_>> = Words::new(line).map(number::parse_digits).collect();
        let (size, count) = match sizes.as_deref() {
            Some(&[rows, columns, count]) if coordinate && rows == columns => (rows, Some(count)),
            Some(&[rows, columns]) if !coordinate && rows == columns => (rows, None),
            _ => {
                let expected = if coordinate { "\"n n entries\"" } else { "\"n n\"" };
                return Err(Problem::bad_value(
                    "the size",
                    line,
                    format!("{expected}, of a square matrix"),
                ));
            }
        };
        Error::check_limit("rows", size.into(), MAX_NODES)?;
        let count = count.map_or_else(|| symmetry.array_length(size.into()), u128::from);
        Error::check_limit("entries", count, MAX_EDGES)?;
        Ok(Self { coordinate, parts, symmetry, size: size as usize, count: count as usize })
    }

    fn parse_entries(&self, lines: &mut Lines<'_>) -> Result<Vec<Entry>, Problem> {
        let (mut entries, mut numbers) = (Vec::new(), Vec::new());
        let indices = if self.coordinate { 2 } else { 0 };
        for line in lines.filter(|line| holds_data(line)) {
            let (mut words, mut place) = (Words::new(line), [0; 2]);
            for (index, word) in place[..indices].iter_mut().zip(&mut words) {
                *index = self.index(word)?;
            }
            words.numbers(indices, &mut numbers)?;
            // A pattern has no numbers whose absence would show a missing index.
            if numbers.len() != self.parts
                || (self.parts == 0 && Words::new(line).count() != indices)
            {
                return Err(Problem::cut_off(Words::new(line).count(), indices + self.parts));
            }
            let value = c64::new(*numbers.first().unwrap_or(&1.0), *numbers.get(1).unwrap_or(&0.0));
            entries.push(Entry { row: place[0], column: place[1], value });
        }
        Ok(entries)
    }

    #[inline]
    fn index(&self, word: &[u8]) -> Result<u32, Problem> {
        let index =
            number::parse_digits(word).filter(|index| (1..=self.size as u64).contains(index));
        let bad = || Problem::bad_value("an index", word, format_args!("from 1 to {}", self.size));
        index.map(|index| index as u32 - 1).ok_or_else(bad)
    }
}

fn parse_banner(line: &[u8]) -> Option<(bool, usize, Symmetry)> {
    let line = str::from_utf8(line).ok()?.to_lowercase();
    let words: Vec<_> = line.split_whitespace().collect();
    let [banner, "matrix", storage @ ("coordinate" | "array"), field, symmetry] = words[..] else {
        return None;
    };
    let parts = match field {
        "pattern" if storage == "coordinate" => 0,
        "real" | "double" | "integer" | "unsigned-integer" => 1,
        "complex" => 2,
        _ => return None,
    };
    let symmetry = match symmetry {
        "general" => Symmetry::General,
        "symmetric" => Symmetry::Symmetric,
        "hermitian" => Symmetry::Hermitian,
        "skew-symmetric" => Symmetry::Skew,
        _ => return None,
    };
    is_banner(banner.as_bytes()).then_some((storage == "coordinate", parts, symmetry))
}

#[inline]
fn holds_data(line: &[u8]) -> bool {
    !matches!(line.trim_ascii_start(), [] | [b'%' | b'#', ..])
}
