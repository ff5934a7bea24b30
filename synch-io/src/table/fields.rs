//! Tables of any other kind, read by the names of their columns.

use super::cells::Cells;
use super::decimal::DecimalMarks;
use super::header::Header;
use super::names::plain_name;
use super::rows::RowFinder;
use super::unguarded;
use crate::Problem;
use crate::dataset::reserve;
use crate::error::Fault;
use crate::text::Text;

/// The row of a table that [`read_table`](crate::read_table) is reading. Columns are named in
/// lower case, with underscores between words.
pub struct Fields<'a> {
    names: &'a [String],
    cells: Cells<'a>,
    line: u64,
    marks: &'a mut DecimalMarks,
}

impl<'a> Fields<'a> {
    /// The names of the table's columns.
    pub fn columns(&self) -> &'a [String] {
        self.names
    }

    /// Text, as [`Row::text`](crate::Row::text) was given it.
    pub fn text(&mut self, column: &str) -> Result<String, Problem> {
        let text = |cell| Some(unguarded(str::from_utf8(cell).ok()?).to_owned());
        self.parse(column, "UTF-8; save the file that way", |cell, _| text(cell))
    }

    /// A finite number.
    pub fn number(&mut self, column: &str) -> Result<f64, Problem> {
        let line = self.line;
        self.parse(column, "a finite number", |cell, marks| marks.parse(cell, line, f64::MAX))
    }

    /// An integer that is not negative.
    pub fn count<T: std::str::FromStr>(&mut self, column: &str) -> Result<T, Problem> {
        let expected = "a whole number, with all its digits";
        // pandas writes a column of integers with points once one of its cells was empty.
        let digits = |cell: &'a [u8]| str::from_utf8(cell.strip_suffix(b".0").unwrap_or(cell));
        self.parse(column, expected, |cell, _| digits(cell).ok()?.parse().ok())
    }

    /// `true` or `false`, in any letter case.
    pub fn truth(&mut self, column: &str) -> Result<bool, Problem> {
        let truth = |cell| str::from_utf8(cell).ok()?.to_lowercase().parse().ok();
        self.parse(column, "true or false", |cell, _| truth(cell))
    }

    /// What `read` gives, unless the cell is empty or the table has no such column.
    pub fn optional<T>(
        &mut self,
        column: &str,
        read: fn(&mut Self, &str) -> Result<T, Problem>,
    ) -> Result<Option<T>, Problem> {
        let given = self.cell(column).filter(|cell| !cell.is_empty());
        given.map(|_| read(self, column)).transpose()
    }

    fn cell(&self, column: &str) -> Option<&'a [u8]> {
        Some(self.cells.get(self.names.iter().position(|name| name == column)?))
    }

    fn parse<T>(
        &mut self,
        column: &str,
        expected: &str,
        parse: impl FnOnce(&'a [u8], &mut DecimalMarks) -> Option<T>,
    ) -> Result<T, Problem> {
        let missing = || Problem::MissingColumn { missing: column.into(), present: "a row".into() };
        let cell = self.cell(column).ok_or_else(missing)?;
        parse(cell, self.marks).ok_or_else(|| Problem::bad_value(column, cell, expected))
    }
}

pub(crate) fn read<T: Send>(
    mut text: Text<'_>,
    markers: &[&str],
    parse: impl Fn(&mut Fields<'_>) -> Result<T, Problem> + Sync,
) -> Result<Vec<T>, Fault> {
    let header = Header::naming(text.head(), markers)?;
    let names: &Vec<_> = &header.start.names.iter().map(|name| plain_name(name)).collect();
    let finder = RowFinder { header: &header, needed: 1 };
    let (mut rows, mut marks) = (Vec::new(), DecimalMarks::default());
    text.skip_through(header.line);
    text.parse(
        |lines| {
            let (mut rows, mut marks) = (Vec::new(), DecimalMarks::default());
            finder.for_each(lines, |cells, line| {
                rows.push(parse(&mut Fields { names, cells, line, marks: &mut marks })?);
                Ok(())
            })?;
            Ok((rows, marks))
        },
        |(more, later), lines_before| {
            marks.append(later, lines_before);
            reserve(&mut rows, more.len())?;
            rows.extend(more);
            Ok(())
        },
    )?;
    marks.check(header.start.separator)?;
    Ok(rows)
}
