//! The rows of a table.

use std::f64::consts::TAU;

use synch_traits::Error;
use synch_traits::limits::MAX_ENTRY;

use super::cells::Cells;
use super::columns::{Columns, InformationColumns, Weight};
use super::decimal::DecimalMarks;
use super::header::{self, Header};
use super::missing::is_missing;
use super::perm;
use super::rows::{Asides, RowFinder};
use crate::dataset::{RowPart, Rows, reserve};
use crate::error::Fault;
use crate::family::Family;
use crate::poses::SINGULAR;
use crate::quoting::excerpt;
use crate::text::{Lines, Text};
use crate::{Convention, Problem, information};

/// One turn, with room for 2π rounded up.
const ONE_TURN: f64 = TAU + 0.02;

#[derive(Default)]
pub(super) struct Body {
    pub(super) rows: Rows,
    pub(super) convention: Option<Convention>,
    pub(super) angles_past_one_turn: usize,
    /// The line of the first edge that has a weight for its rotation alone.
    pub(super) first_singular: Option<u64>,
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
        let parser = Parser { header, columns };
        text.parse(
            |lines| parser.parse(lines),
            |part, lines_before| {
                for (line, stated) in part.asides.conventions {
                    let settled = header::agree(body.convention, stated);
                    body.convention =
                        Some(settled.map_err(|problem| problem.at(lines_before + line))?);
                }
                marks.append(part.marks, lines_before);
                body.angles_past_one_turn += part.angles_past_one_turn;
                let singular = part.first_singular.map(|line| lines_before + line);
                body.first_singular = body.first_singular.or(singular);
                body.comments += part.asides.comments;
                Ok(body.rows.append(&part.rows)?)
            },
        )?;
        marks.check(header.start.separator)?;
        if columns.is_sign {
            weigh_signs(&mut body.rows, columns.unit_weights)?;
        }
        Ok(body)
    }
}

/// One piece of a table.
#[derive(Default)]
struct BodyPart {
    rows: RowPart,
    marks: DecimalMarks,
    angles_past_one_turn: usize,
    first_singular: Option<u64>,
    /// The line, the length and the group's size of the last list of matches that was short.
    last_short_list: Option<(u64, usize, usize)>,
    asides: Asides,
}

struct Parser<'a> {
    header: &'a Header,
    columns: &'a Columns,
}

impl Parser<'_> {
    fn parse(&self, lines: &mut Lines<'_>) -> Result<BodyPart, Problem> {
        let needed = self.columns.used().max().map_or(0, |last| last + 1);
        let (mut part, mut values) = (BodyPart::default(), Vec::new());
        let ends_midway = !matches!(lines.rest(), [.., b'\n' | b'\r']);
        let asides = RowFinder { header: self.header, needed }
            .for_each(lines, |cells, line| self.parse_row(cells, line, &mut values, &mut part))?;
        if let Some((line, found, dim)) = part.last_short_list
            && ends_midway
            && line == lines.number()
        {
            let hint = "is the last perm cut off? If not, end its line";
            return Err(Problem::FieldCount { found, expected: dim.to_string(), hint });
        }
        Ok(BodyPart { asides, ..part })
    }

    #[inline]
    fn parse_row(
        &self,
        cells: Cells<'_>,
        line: u64,
        values: &mut Vec<f64>,
        part: &mut BodyPart,
    ) -> Result<(), Problem> {
        let Self { columns, .. } = self;
        let BodyPart { rows, marks, angles_past_one_turn, last_short_list, .. } = part;
        for &column in &columns.nodes {
            match cells.short_integer(column) {
                Some(label) => rows.labels.push_integer(label),
                None => rows.labels.push_cell(self.label(cells, column)?)?,
            }
        }
        let Some(layout) = &columns.layout else { return Ok(()) };
        let block = layout.push_block(&mut rows.numbers);
        for (index, (factor, places)) in layout.parts().iter().zip(&columns.values).enumerate() {
            values.clear();
            if factor.family == Family::Permutation {
                let dim = factor.group.dim();
                perm::parse(cells.get(places[0]), dim, values)?;
                if values.len() < dim {
                    if !columns.allows_short_lists {
                        return Err(Problem::TooFewPoints { found: values.len(), dim });
                    }
                    *last_short_list = Some((line, values.len(), dim));
                }
            } else {
                for &column in places {
                    values.push(self.number(cells, column, line, marks)?);
                }
            }
            if let Family::Angle(unit) | Family::CommonLine(unit) = factor.family {
                let is_past = |angle: &&f64| unit.to_radians(**angle).abs() > ONE_TURN;
                *angles_past_one_turn += values.iter().filter(is_past).count();
            }
            layout.decode(index, values, block)?;
        }
        if let Some(kind @ (Weight::Direct(column) | Weight::Sigma(column))) = columns.weight {
            let value = self.number(cells, column, line, marks)?;
            rows.weights.push(to_weight(kind, value, cells.get(column))?);
        }
        if let Some(places) = &columns.information {
            rows.information.extend(self.information(cells, places, line, marks)?);
        }
        if let Some(column) = columns.certain {
            rows.certain.push(parse_certain(cells.get(column), line, marks)?);
        }
        for &column in &columns.translation {
            rows.translations.push(self.number(cells, column, line, marks)?);
        }
        if let Some(column) = columns.position_weight {
            self.parse_position_weight(cells, column, line, part)?;
        }
        Ok(())
    }

    fn information(
        &self,
        cells: Cells<'_>,
        columns: &InformationColumns,
        line: u64,
        marks: &mut DecimalMarks,
    ) -> Result<[f64; 9], Problem> {
        let mut upper = [0.0; 6];
        for (entry, &column) in upper.iter_mut().zip(&columns.upper) {
            *entry = self.number(cells, column, line, marks)?;
        }
        // A homography goes by the same names, and must not pass for information.
        for &(column, mirror) in &columns.lower {
            if !information::is_mirror(upper, mirror, self.number(cells, column, line, marks)?) {
                let names = &self.header.start.names;
                let (name, value) = (&names[columns.upper[mirror]], upper[mirror]);
                let expected = format!("{value}, as {name} is, since information is symmetric");
                return Err(Problem::bad_value(&names[column], cells.get(column), expected));
            }
        }
        if !information::is_semidefinite(upper) {
            return Err(Problem::NegativeInformation { upper });
        }
        Ok(information::symmetric(upper))
    }

    fn parse_position_weight(
        &self,
        cells: Cells<'_>,
        column: usize,
        line: u64,
        part: &mut BodyPart,
    ) -> Result<(), Problem> {
        let weight = self.number(cells, column, line, &mut part.marks)?;
        if weight < 0.0 {
            return Err(Problem::bad_value("position_weight", cells.get(column), "zero or more"));
        }
        let RowPart { weights, information, .. } = &part.rows;
        let is_dropped = weights.ends_with(&[0.0]) || information.ends_with(&[0.0; 9]);
        let is_singular = weight == 0.0 && !is_dropped;
        if is_singular {
            part.first_singular.get_or_insert(line);
        }
        part.rows.position_weights.push(if is_singular { SINGULAR } else { weight });
        Ok(())
    }

    #[inline(always)]
    fn label<'a>(&self, cells: Cells<'a>, column: usize) -> Result<&'a [u8], Problem> {
        let cell = cells.get(column);
        if is_missing(cell) && self.columns.may_lack_labels && !cells.is_quoted(column) {
            return Err(Problem::MissingLabel { marker: excerpt(cell) });
        }
        Ok(cell)
    }

    #[inline(always)]
    fn number(
        &self,
        cells: Cells<'_>,
        column: usize,
        line: u64,
        marks: &mut DecimalMarks,
    ) -> Result<f64, Problem> {
        if let Some(integer) = cells.short_integer(column) {
            return Ok(integer.into());
        }
        let cell = cells.get(column);
        marks
            .parse(cell, line, MAX_ENTRY)
            .ok_or_else(|| Problem::bad_number(&self.header.start.names[column], cell))
    }
}

/// Moves the sizes of the numbers in a column of signs into the weights.
fn weigh_signs(Rows { numbers, weights, .. }: &mut Rows, unit_weights: bool) -> Result<(), Error> {
    if numbers.iter().all(|number| number.abs() == 1.0) {
        return Ok(());
    }
    reserve(weights, numbers.len() - weights.len())?;
    weights.resize(numbers.len(), 1.0);
    for (number, weight) in numbers.iter_mut().zip(weights) {
        // Zero has no sign, so it drops the edge even under unit weights.
        let sign = if *number == 0.0 { 0.0 } else { number.signum() };
        *weight *= if unit_weights { sign.abs() } else { number.abs() };
        *number = sign;
    }
    Ok(())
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

fn parse_certain(cell: &[u8], line: u64, marks: &mut DecimalMarks) -> Result<bool, Problem> {
    if cell == b"1" || cell.eq_ignore_ascii_case(b"true") {
        return Ok(true);
    }
    if cell.is_empty() || cell == b"0" || cell.eq_ignore_ascii_case(b"false") {
        return Ok(false);
    }
    // NumPy writes every column of a table as floats.
    match marks.parse(cell, line, 1.0) {
        Some(1.0) => Ok(true),
        Some(0.0) => Ok(false),
        _ => Err(Problem::bad_value("certain", cell, "0, 1, true or false")),
    }
}
