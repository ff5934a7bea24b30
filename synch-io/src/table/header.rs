//! Finding where a table starts, and its separator.

use super::cells::{Cells, Splitter};
use super::missing::is_missing;
use super::names::{is_measurement, plain_name};
use crate::error::Fault;
use crate::quoting::excerpt;
use crate::text::{Lines, MAX_PREAMBLE};
use crate::{Convention, Problem, number};

const SEPARATORS: [u8; 5] = *b"\t;,| ";

pub(super) struct Header {
    pub(super) start: Start,
    /// Whether the caller gave the names.
    pub(super) given: bool,
    /// The last line before the rows.
    pub(super) line: u64,
    pub(super) convention: Option<Convention>,
    /// The first line above the table that is no comment.
    pub(super) first_skipped: Option<(u64, String)>,
}

/// One reading of a table's first lines.
pub(super) struct Start {
    pub(super) separator: u8,
    /// The names of the columns, as written.
    pub(super) names: Vec<String>,
    pub(super) first_row: Vec<String>,
    has_header: bool,
    /// Whether the rows start with a cell that the header leaves out. `names` has a blank for it.
    pub(super) has_row_names: bool,
}

impl Header {
    /// Finds the header, or the first row if the columns' `names` are given.
    pub(super) fn find(head: Lines<'_>, names: Option<&[String]>) -> Result<Self, Fault> {
        let found = match names {
            Some(names) => Self::scan(head.clone(), &|line, _| Start::at_row(line, names))?,
            // A title may hold a word such as "shift", so a header with values under it wins.
            None => match Self::scan(head.clone(), &|line, rest| {
                Start::at_header(line, rest).find(Start::has_values)
            })? {
                None => Self::scan(head.clone(), &|line, rest| {
                    Start::at_header(line, rest).find(|_| !is_comment(line))
                })?,
                found => found,
            },
        };
        let header = found.ok_or_else(|| match names {
            Some(names) => {
                Problem::Nothing { what: format!("rows with the columns {}", names.join(",")) }
            }
            None => Problem::NoHeader {
                first: excerpt(head.clone().find(|line| is_text(line)).unwrap_or_default()),
            },
        })?;
        Ok(Self { given: names.is_some(), ..header })
    }

    /// For a table that may hold nothing but nodes. Its first line is a header unless it is numbers.
    pub(super) fn of_bare_graph(head: Lines<'_>) -> Result<Self, Fault> {
        let start = |line: &[u8], rest: Lines<'_>| {
            let (separator, cells) =
                readings(line).find(|(_, cells)| cells.len() > 1 && !is_comment(line))?;
            Some(if cells[..2].iter().all(|cell| is_number(cell)) {
                Start::without_header(separator, vec![String::new(); cells.len()], cells)
            } else {
                Start::with_header(separator, line, rest)
            })
        };
        Ok(Self::scan(head, &start)?.ok_or_else(Problem::no_edges)?)
    }

    /// Finds the first line that has several names, with all of `markers` among them.
    pub(super) fn naming(head: Lines<'_>, markers: &[&str]) -> Result<Self, Fault> {
        let start = |line: &[u8], rest: Lines<'_>| {
            let line = uncommented(line);
            let (separator, _) = readings(line).find(|(_, names)| {
                let is_named = |marker: &&str| names.iter().any(|name| plain_name(name) == *marker);
                names.len() > 1 && markers.iter().all(is_named)
            })?;
            Some(Start::with_header(separator, line, rest))
        };
        let what = format!("lines that name the columns {}", markers.join(", "));
        // NumPy puts the header in a comment, but a comment may also describe the one below it.
        let plain = |line: &[u8], rest: Lines<'_>| start(line, rest).filter(|_| !is_comment(line));
        match Self::scan(head.clone(), &plain)? {
            Some(header) => Ok(header),
            None => Ok(Self::scan(head, &start)?.ok_or(Problem::Nothing { what })?),
        }
    }

    fn scan(mut lines: Lines<'_>, start_at: &StartFinder<'_>) -> Result<Option<Self>, Fault> {
        let (mut convention, mut first_skipped) = (None, None);
        for _ in 0..MAX_PREAMBLE {
            let Some(text) = lines.find(|line| !is_blank(line)) else { break };
            if let Some(stated) = stated_convention(text) {
                let settled = stated.and_then(|stated| agree(convention, stated));
                convention = Some(settled.map_err(|problem| problem.at(lines.number()))?);
            } else if let Some(start) = start_at(text, lines.clone()) {
                let line = lines.number() - u64::from(!start.has_header);
                return Ok(Some(Self { start, given: false, line, convention, first_skipped }));
            } else if !is_comment(text) {
                first_skipped.get_or_insert_with(|| (lines.number(), excerpt(text)));
            }
        }
        Ok(None)
    }

    /// Places a problem with the columns on the header's line, if they came from there.
    pub(super) fn blame(&self, problem: Problem) -> Fault {
        if self.start.has_header { problem.at(self.line) } else { problem.into() }
    }
}

/// Whether a table starts at a line, given the lines after it.
type StartFinder<'a> = dyn Fn(&[u8], Lines<'_>) -> Option<Start> + 'a;

impl Start {
    fn without_header(separator: u8, names: Vec<String>, first_row: Vec<String>) -> Self {
        Self { separator, names, first_row, has_header: false, has_row_names: false }
    }

    fn with_header(separator: u8, line: &[u8], mut rest: Lines<'_>) -> Self {
        while rest.clone().next().is_some_and(|line| !is_text(line)) {
            rest.next();
        }
        let mut names = split(separator, Lines::new(line));
        let first_row = split(separator, rest.clone());
        let has_row_names = first_row.len() == names.len() + 1
            && (is_quoted_as_by_r(separator, line, rest) || is_numbered(&names, &first_row));
        if has_row_names {
            names.insert(0, String::new());
        }
        Self { separator, names, first_row, has_header: true, has_row_names }
    }

    /// The readings of a line as a header, which NumPy puts in a comment.
    fn at_header(line: &[u8], rest: Lines<'_>) -> impl Iterator<Item = Self> {
        let line = uncommented(line);
        let names_values =
            |names: &[String]| names.iter().any(|name| is_measurement(&plain_name(name)));
        let headers =
            readings(line).filter(move |(_, names)| names.len() > 1 && names_values(names));
        headers.map(move |(separator, _)| Self::with_header(separator, line, rest.clone()))
    }

    /// A line as the first row under `names`. A row of numbers counts even if it has too few or too
    /// many, so that it is refused and not skipped.
    fn at_row(line: &[u8], names: &[String]) -> Option<Self> {
        let start = |(separator, row)| Self::without_header(separator, names.to_vec(), row);
        let starts = || readings(line).filter(|_| !is_comment(line)).map(start);
        let is_numbers = |row: &[String]| row.len() > 1 && row.iter().all(|cell| is_number(cell));
        starts()
            .find(|start| start.first_row.len() == names.len() && start.has_values())
            .or_else(|| starts().find(|start| start.has_values() || is_numbers(&start.first_row)))
    }

    fn has_values(&self) -> bool {
        let mut cells = self.names.iter().zip(&self.first_row);
        cells.any(|(name, cell)| is_measurement(&plain_name(name)) && is_number(cell))
    }
}

/// Whether every name is in quotes, and so is the first cell under them.
fn is_quoted_as_by_r(separator: u8, header: &[u8], mut rows: Lines<'_>) -> bool {
    let mut splitter = Splitter::new(separator);
    let is_quoted =
        |cells: Cells<'_>, column| cells.is_quoted(column) && !cells.get(column).is_empty();
    splitter
        .split(&mut Lines::new(header))
        .is_ok_and(|names| (0..names.width()).all(|column| is_quoted(names, column)))
        && splitter.split(&mut rows).is_ok_and(|row| is_quoted(row, 0))
}

/// Whether a row starts with an integer, and has numbers under the measurement only without it.
fn is_numbered(names: &[String], row: &[String]) -> bool {
    let fits = |row: &[String]| {
        let mut cells = names.iter().zip(row);
        cells.all(|(name, cell)| !is_measurement(&plain_name(name)) || is_number(cell))
    };
    matches!(row, [first, rest @ ..] if first.parse::<u64>().is_ok() && fits(rest) && !fits(row))
}

/// A line's cells under each separator.
fn readings(line: &[u8]) -> impl Iterator<Item = (u8, Vec<String>)> {
    SEPARATORS.into_iter().map(|separator| (separator, split(separator, Lines::new(line))))
}

/// The cells of the next row.
fn split(separator: u8, mut lines: Lines<'_>) -> Vec<String> {
    let text = |cell| String::from_utf8_lossy(cell).trim().to_owned();
    let mut splitter = Splitter::new(separator);
    splitter.split(&mut lines).map(|cells| cells.iter().map(text).collect()).unwrap_or_default()
}

/// Whether a cell is meant as a number, or as a list of them, valid or not.
fn is_number(cell: &str) -> bool {
    let first = cell.split(' ').next().unwrap_or_default();
    number::respelled(first).parse::<f64>().is_ok()
}

/// Whether a line is empty, or an empty row as a spreadsheet saves it.
fn is_blank(line: &[u8]) -> bool {
    line.iter().all(|byte| SEPARATORS.contains(byte) || *byte == b'"')
}

fn uncommented(line: &[u8]) -> &[u8] {
    line.trim_ascii_start().strip_prefix(b"#").unwrap_or(line)
}

fn is_comment(line: &[u8]) -> bool {
    let line = line.trim_ascii_start();
    let first_cell = || line.split(|byte| SEPARATORS.contains(byte)).next().unwrap_or_default();
    line.starts_with(b"#") && !is_missing(first_cell())
}

pub(super) fn is_text(line: &[u8]) -> bool {
    !is_blank(line) && !is_comment(line)
}

/// The value of a line like `# convention: i_invj`, which a spreadsheet may have quoted and padded.
pub(super) fn stated_convention(line: &[u8]) -> Option<Result<Convention, Problem>> {
    let text = str::from_utf8(line).ok()?.trim_start_matches([' ', '"']).strip_prefix('#')?;
    let (key, value) = text.split_once([':', '='])?;
    let mut words = value.split(|c: char| c.is_whitespace() || "\",;|".contains(c));
    let name = words.find(|word| !word.is_empty()).unwrap_or_default();
    key.trim().eq_ignore_ascii_case("convention").then(|| Ok(name.parse()?))
}

pub(super) fn agree(first: Option<Convention>, second: Convention) -> Result<Convention, Problem> {
    match first {
        Some(first) if first != second => Err(Problem::TwoConventions { first, second }),
        _ => Ok(second),
    }
}
