//! The rows of a table.

use std::f64::consts::TAU;

use super::cells::{Cells, Splitter};
use super::columns::{Columns, Weight};
use super::decimal::DecimalMarks;
use super::header::{self, Header};
use crate::dataset::{RowPart, Rows};
use crate::error::Fault;
use crate::family::Family;
use crate::text::{Lines, Text, Words};
use crate::{Convention, Problem, number};

/// One turn, with room for 2π rounded up.
const ONE_TURN: f64 = TAU + 0.02;

#[derive(Default)]
pub(super) struct Body {
    pub(super) rows: Rows,
    pub(super) convention: Option<Convention>,
    pub(super) angles_past_one_turn: usize,
    /// The comments that are shaped like rows.
    pub(super) comments: usize,
}

impl Body {
    pub(super) fn read(
        mut text: Text<'_>,
        header: &Header,
        columns: &Columns,
    ) -> Result<Self, Fault> {
        text.skip_through(header.line);
        let mut body = Self { convention: header.convention, ..Self::default() };
        let mut marks = DecimalMarks::default();
        let parser =
            Parser { header, columns, needed: columns.used().max().map_or(0, |last| last + 1) };
        text.parse(
            |lines| parser.parse(lines),
            |part, lines_before| {
                for (line, stated) in part.conventions {
                    let settled = header::agree(body.convention, stated);
                    body.convention =
                        Some(settled.map_err(|problem| problem.at(lines_before + line))?);
                }
                marks.append(part.marks, lines_before);
                body.angles_past_one_turn += part.angles_past_one_turn;
                body.comments += part.comments;
                Ok(body.rows.append(&part.rows)?)
            },
        )?;
        marks.check(header.start.separator)?;
        Ok(body)
    }
}

/// One piece of a table.
#[derive(Default)]
struct Part {
    rows: RowPart,
    marks: DecimalMarks,
    conventions: Vec<(u64, Convention)>,
    angles_past_one_turn: usize,
    comments: usize,
}

struct Parser<'a> {
    header: &'a Header,
    columns: &'a Columns,
    /// How many cells reach to the last column in use.
    needed: usize,
}

impl Parser<'_> {
    fn parse(&self, lines: &mut Lines<'_>) -> Result<Part, Problem> {
        let names = &self.header.start.names;
        let (mut part, mut values) = (Part::default(), Vec::new());
        let mut splitter = Splitter::new(self.header.start.separator);
        let ends_midway = !matches!(lines.rest(), [.., b'\n' | b'\r']);
        while let Some(line) = lines.next() {
            let is_usual = line.first().is_some_and(u8::is_ascii_alphanumeric);
            if !is_usual && self.skip(line, lines.number(), &mut part)? {
                continue;
            }
            let cells = splitter.split(line, lines)?;
            // People leave out the unused cells at a row's end, but so does a file that is cut off.
            let needed =
                if ends_midway && lines.rest().is_empty() { names.len() } else { self.needed };
            if cells.width() < needed {
                return Err(Problem::cut_off(cells.width(), names.len()));
            }
            if cells.width() > names.len() && cells.len() > names.len() {
                let hint = "name every column, and put a cell that holds the separator in quotes";
                return Err(Problem::FieldCount {
                    found: cells.len(),
                    expected: names.len().to_string(),
                    hint,
                });
            }
            if !self.repeats_header(cells) {
                self.parse_row(cells, lines.number(), &mut values, &mut part)?;
            }
        }
        Ok(part)
    }

    /// Takes note of a line that is no row, and says whether it is one such.
    fn skip(&self, line: &[u8], number: u64, part: &mut Part) -> Result<bool, Problem> {
        if let Some(stated) = header::stated_convention(line) {
            part.conventions.push((number, stated?));
            return Ok(true);
        }
        if let [b'#', second, ..] = line.trim_ascii_start() {
            let cells = line.split(|&byte| byte == self.header.start.separator).count();
            part.comments += usize::from(*second != b' ' && cells >= self.needed);
        }
        Ok(header::is_comment(line) || header::is_blank(line))
    }

    /// As it does where tables were joined end to end.
    #[inline]
    fn repeats_header(&self, cells: Cells<'_>) -> bool {
        let names = &self.header.start.names;
        let last = self.needed - 1;
        cells.get(last) == names[last].as_bytes()
            && cells.iter().eq(names.iter().map(String::as_bytes))
    }

    #[inline]
    fn parse_row(
        &self,
        cells: Cells<'_>,
        line: u64,
        values: &mut Vec<f64>,
        part: &mut Part,
    ) -> Result<(), Problem> {
        let Self { columns, .. } = self;
        let Part { rows, marks, angles_past_one_turn, .. } = part;
        let mut number = |column: usize| {
            let cell = cells.get(column);
            marks
                .parse(cell, line)
                .ok_or_else(|| Problem::bad_number(&self.header.start.names[column], cell))
        };
        for &column in &columns.nodes {
            rows.labels.push_cell(cells.get(column))?;
        }
        let Some(layout) = &columns.layout else { return Ok(()) };
        let block = layout.push_block(&mut rows.numbers);
        for (index, (factor, places)) in layout.parts().iter().zip(&columns.values).enumerate() {
            values.clear();
            if factor.family == Family::Permutation {
                parse_permutation(cells.get(places[0]), factor.group.dim(), values)?;
            } else {
                for &column in places {
                    values.push(number(column)?);
                }
            }
            if let Family::Angle(unit) = factor.family {
                *angles_past_one_turn += usize::from(unit.to_radians(values[0]).abs() > ONE_TURN);
            }
            layout.decode(index, values, block)?;
        }
        let mut weight = match columns.weight {
            Some(kind @ (Weight::Direct(column) | Weight::Sigma(column))) => {
                Some(to_weight(kind, number(column)?, cells.get(column))?)
            }
            None => None,
        };
        if columns.is_sign {
            let size = block[0].abs();
            block[0] = if size > 0.0 { block[0].signum() } else { 0.0 };
            // Zero has no sign, so it drops the edge even under unit weights.
            weight = Some(if columns.unit_weights {
                block[0].abs()
            } else {
                size * weight.unwrap_or(1.0)
            });
        }
        rows.weights.extend(weight);
        Ok(())
    }
}

#[inline]
fn to_weight(kind: Weight, value: f64, cell: &[u8]) -> Result<f64, Problem> {
    match kind {
        Weight::Direct(_) if value >= 0.0 => Ok(value),
        Weight::Direct(_) => Err(Problem::bad_value("weight", cell, "zero or more")),
        Weight::Sigma(_) if value >= 1e-50 => Ok(value.powi(-2)),
        Weight::Sigma(_) => Err(Problem::bad_value("sigma", cell, "positive, and at least 1e-50")),
    }
}

fn parse_permutation(cell: &[u8], dim: usize, images: &mut Vec<f64>) -> Result<(), Problem> {
    let mut taken = [false; synch_traits::limits::MAX_DIM];
    let valid = Words::new(cell).all(|word| {
        let image = number::parse_digits(word).filter(|&image| image < dim as u64);
        images.extend(image.map(|image| image as f64));
        let place = image.and_then(|image| taken.get_mut(image as usize));
        place.is_some_and(|taken| !std::mem::replace(taken, true))
    });
    if valid && images.len() == dim {
        return Ok(());
    }
    let expected = format!("each of 0 to {} once, with spaces between", dim - 1);
    Err(Problem::bad_value("perm", cell, expected))
}
