//! Tables of gravity readings.

use synch_traits::limits::MAX_ENTRY;

use super::cells::Cells;
use super::columns::GravityColumns;
use super::decimal::DecimalMarks;
use super::header::Header;
use super::names::GRAVITY;
use super::rows::RowFinder;
use crate::dataset::extend;
use crate::error::Fault;
use crate::labels::LabelPart;
use crate::text::{Lines, Text};
use crate::{GravityTable, LabelList, Problem, gravity};

/// The least standard deviation, as for an edge's `sigma`.
const LEAST_SIGMA: f64 = 1e-50;

pub(crate) fn read(mut text: Text<'_>) -> Result<GravityTable, Fault> {
    let header = Header::naming(text.head(), &GRAVITY)?;
    let columns = GravityColumns::new(&header).map_err(|problem| header.blame(problem))?;
    let parser = Parser { header: &header, columns };
    let (mut labels, mut directions, mut sigmas) = (LabelList::default(), Vec::new(), Vec::new());
    let mut marks = DecimalMarks::default();
    text.skip_through(header.line);
    text.parse(
        |lines| parser.parse(lines),
        |part, lines_before| {
            marks.append(part.marks, lines_before);
            labels.append(&part.labels);
            extend(&mut directions, &part.directions)?;
            Ok(extend(&mut sigmas, &part.sigmas)?)
        },
    )?;
    marks.check(header.start.separator)?;
    if directions.is_empty() {
        return Err(Problem::Nothing { what: "readings under the header".into() }.into());
    }
    let sigmas = parser.columns.sigma.map(|_| sigmas);
    Ok(GravityTable { labels: labels.into_distinct()?, directions, sigmas })
}

/// One piece of a table.
#[derive(Default)]
struct Readings {
    labels: LabelPart,
    directions: Vec<[f64; 3]>,
    sigmas: Vec<f64>,
    marks: DecimalMarks,
}

struct Parser<'a> {
    header: &'a Header,
    columns: GravityColumns,
}

impl Parser<'_> {
    fn parse(&self, lines: &mut Lines<'_>) -> Result<Readings, Problem> {
        let mut part = Readings::default();
        let last = self.columns.vector.into_iter().fold(self.columns.node, usize::max);
        RowFinder { header: self.header, needed: last + 1 }
            .for_each(lines, |cells, line| self.parse_row(cells, line, &mut part))?;
        Ok(part)
    }

    fn parse_row(&self, cells: Cells<'_>, line: u64, part: &mut Readings) -> Result<(), Problem> {
        let GravityColumns { node, vector, sigma } = self.columns;
        let written = vector.map(|column| cells.get(column));
        if written.into_iter().all(is_absent) {
            return Ok(());
        }
        let name = |column: usize| &self.header.start.names[column];
        let mut number = |column: usize| {
            let value = part.marks.parse(cells.get(column), line, MAX_ENTRY);
            value.ok_or_else(|| Problem::bad_number(name(column), cells.get(column)))
        };
        let [x, y, z] = vector.map(&mut number);
        let zero = || Problem::bad_value("gravity", &written.join(&b' '), "a direction, not zero");
        part.directions.push(gravity::direction([x?, y?, z?]).ok_or_else(zero)?);
        if let Some((column, unit)) = sigma {
            let value = number(column)?;
            if value < LEAST_SIGMA {
                let expected = "positive, and at least 1e-50";
                return Err(Problem::bad_value(name(column), cells.get(column), expected));
            }
            part.sigmas.push(unit.to_radians(value));
        }
        part.labels.push_cell(cells.get(node))
    }
}

/// Whether a cell is empty, or holds what R and SQL write for that. NaN is a failed computation.
fn is_absent(cell: &[u8]) -> bool {
    cell.is_empty() || matches!(cell, b"NA" | b"<NA>" | b"NULL" | b"\\N")
}
