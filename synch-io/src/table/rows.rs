//! Telling a table's rows from the other lines under its header.

use super::cells::{Cells, Splitter};
use super::header::{self, Header};
use crate::text::Lines;
use crate::{Convention, Problem};

/// What stands between the rows.
#[derive(Default)]
pub(super) struct Asides {
    /// Each stated convention, after its line.
    pub(super) conventions: Vec<(u64, Convention)>,
    /// The comments that are shaped like rows.
    pub(super) comments: usize,
}

pub(super) struct RowFinder<'a> {
    pub(super) header: &'a Header,
    /// How many cells reach to the last column in use.
    pub(super) needed: usize,
}

impl RowFinder<'_> {
    /// Hands each row and its line's number to `visit`.
    #[inline]
    pub(super) fn for_each(
        &self,
        lines: &mut Lines<'_>,
        mut visit: impl FnMut(Cells<'_>, u64) -> Result<(), Problem>,
    ) -> Result<Asides, Problem> {
        let (names, mut asides) = (&self.header.start.names, Asides::default());
        let mut splitter = Splitter::new(self.header.start.separator);
        let ends_midway = !matches!(lines.rest(), [.., b'\n' | b'\r']);
        // A shorter row would show that the first had no row name, but a stray cell.
        let least = if self.header.start.has_row_names { names.len() } else { self.needed };
        while let Some(first) = lines.rest().first() {
            if !first.is_ascii_alphanumeric() && self.skip(lines, &mut asides)? {
                continue;
            }
            let cells = splitter.split(lines)?;
            // People leave out the unused cells at a row's end, but so does a file that is cut off.
            let needed = if ends_midway && lines.rest().is_empty() { names.len() } else { least };
            if cells.width() < needed {
                return Err(Problem::cut_off(cells.width(), names.len()));
            }
            if cells.width() > names.len() && cells.len() > names.len() {
                let hint = "name every column, row numbers too, and put a cell that holds the \
                            separator in quotes";
                return Err(Problem::FieldCount {
                    found: cells.len(),
                    expected: names.len().to_string(),
                    hint,
                });
            }
            if !self.repeats_header(cells) {
                visit(cells, lines.number())?;
            }
        }
        Ok(asides)
    }

    /// Takes the next line if it is no row, and says whether it did.
    fn skip(&self, lines: &mut Lines<'_>, asides: &mut Asides) -> Result<bool, Problem> {
        let line = lines.clone().next().unwrap_or_default();
        let stated = header::stated_convention(line);
        if stated.is_none() && header::is_text(line) {
            return Ok(false);
        }
        lines.next();
        if let Some(stated) = stated {
            asides.conventions.push((lines.number(), stated?));
        } else if let [b'#', second, ..] = line.trim_ascii_start() {
            let cells = line.split(|&byte| byte == self.header.start.separator).count();
            asides.comments += usize::from(*second != b' ' && cells >= self.needed);
        }
        Ok(true)
    }

    /// As it does where tables were joined end to end.
    #[inline]
    fn repeats_header(&self, cells: Cells<'_>) -> bool {
        let names = &self.header.start.names;
        let last = self.needed - 1;
        cells.get(last) == names[last].as_bytes()
            && cells.iter().eq(names.iter().map(String::as_bytes))
    }
}
