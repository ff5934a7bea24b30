//! The matrix `X` itself, in place of a list of edges.

mod dense;
mod market;
mod scale;

use rayon::prelude::*;
use synch_groups::GroupName;
use synch_linalg::{Buffer, Field, block, c64};
use synch_traits::Error;
use synch_traits::limits::{MAX_ENTRY, MAX_NODES};

use crate::dataset::reserve;
use crate::{Dataset, Labels, Problem};
pub(crate) use market::{read, read_pattern, recognises};
use scale::Scale;

/// The most rows of a matrix that is made dense.
const MAX_DENSE_SIZE: usize = 30_000;

/// Without this, one mistyped size in a tiny file could take all of the memory.
const MAX_UNMEASURED_NODES: usize = 1_000_000;

/// One entry of a matrix. Rows and columns count from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry {
    /// The row.
    pub row: u32,
    /// The column.
    pub column: u32,
    /// The value.
    pub value: c64,
}

impl Entry {
    fn place(&self) -> u64 {
        u64::from(self.row) << 32 | u64::from(self.column)
    }

    /// The same value at its place in the upper triangle.
    fn folded(&self) -> Self {
        Self { row: self.row.min(self.column), column: self.row.max(self.column), ..*self }
    }

    /// The larger of its real and imaginary part, if it is valid in a matrix of `size` rows.
    #[inline]
    fn largest_part(&self, size: usize) -> Result<f64, Problem> {
        let Self { row, column, value } = *self;
        let what = format_args!(
            "the entry at row {}, column {} (counting from 1)",
            u64::from(row) + 1,
            u64::from(column) + 1
        );
        if row.max(column) as usize >= size {
            Err(Problem::bad_value(what, show(value).as_bytes(), "inside the matrix"))
        } else if value.re.abs() <= MAX_ENTRY && value.im.abs() <= MAX_ENTRY {
            Ok(value.re.abs().max(value.im.abs()))
        } else {
            Err(Problem::bad_number(what, show(value).as_bytes()))
        }
    }
}

/// A real symmetric or complex Hermitian matrix.
#[derive(Clone, Debug)]
pub struct HermitianMatrix {
    size: usize,
    complex: bool,
    upper: Vec<Entry>,
}

impl HermitianMatrix {
    /// From the entries of both triangles, in any order. Repeated entries add up.
    ///
    /// # Errors
    /// If an entry is not finite or lies outside, or the matrix is not Hermitian to rounding.
    pub fn from_entries(size: usize, complex: bool, entries: Vec<Entry>) -> Result<Self, Problem> {
        Self::assemble(size, complex, entries, |_| c64::ZERO)
    }

    /// From a function of the row and the column. It fails as [`from_entries`](Self::from_entries) does.
    pub fn from_fn<T: Field>(
        size: usize,
        entry: impl Fn(usize, usize) -> T,
    ) -> Result<Self, Problem> {
        Error::check_limit("rows in a dense matrix", size as u128, MAX_DENSE_SIZE)?;
        let places = || (0..size).flat_map(|row| (0..size).map(move |column| (row, column)));
        let at = |(row, column)| Entry {
            row: row as u32,
            column: column as u32,
            value: entry(row, column).to_field(),
        };
        let scale = scale_of(size, places().map(at))?;
        let mut upper = Vec::new();
        for row in 0..size {
            reserve(&mut upper, size - row)?;
            for column in row..size {
                upper.extend(averaged(at((row, column)), entry(column, row).to_field(), &scale)?);
            }
        }
        Ok(Self { size, complex: T::IS_COMPLEX, upper })
    }

    /// `implied` gives the mirror of an entry whose mirror is not listed.
    fn assemble(
        size: usize,
        complex: bool,
        mut entries: Vec<Entry>,
        implied: fn(c64) -> c64,
    ) -> Result<Self, Problem> {
        Error::check_limit("rows", size as u128, MAX_NODES)?;
        let scale = scale_of(size, entries.iter().copied())?;
        entries.par_sort_by_key(|entry| entry.folded().place());
        let (mut start, mut kept) = (0, 0);
        while start < entries.len() {
            let first = entries[start].folded();
            let mut sides: [Option<c64>; 2] = [None; 2];
            for entry in
                entries[start..].iter().take_while(|entry| entry.folded().place() == first.place())
            {
                *sides[usize::from(entry.row > entry.column)].get_or_insert_default() +=
                    entry.value;
                start += 1;
            }
            let (value, mirror) = match sides {
                [Some(value), _] if first.row == first.column => (value, value),
                [Some(value), mirror] => (value, mirror.unwrap_or(implied(value))),
                [None, mirror] => (implied(mirror.unwrap_or_default()), mirror.unwrap_or_default()),
            };
            if let Some(entry) = averaged(Entry { value, ..first }, mirror, &scale)? {
                entries[kept] = entry;
                kept += 1;
            }
        }
        entries.truncate(kept);
        // Repeated entries may have added up to more than the limit.
        entries.iter().try_for_each(|entry| entry.largest_part(size).map(drop))?;
        Ok(Self { size, complex, upper: entries })
    }

    /// The number of rows.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Whether the entries were given as complex numbers.
    pub fn is_complex(&self) -> bool {
        self.complex
    }

    /// The nonzero entries of the upper triangle and the diagonal, by rows.
    pub fn entries(&self) -> &[Entry] {
        &self.upper
    }

    /// Every entry, by rows. A real `T` drops imaginary parts.
    pub fn to_dense<T: Field>(&self) -> Result<Vec<T>, Error> {
        Error::check_limit("rows in a dense matrix", self.size as u128, MAX_DENSE_SIZE)?;
        let mut dense = Vec::new();
        reserve(&mut dense, self.size * self.size)?;
        dense.resize(self.size * self.size, T::ZERO);
        for &Entry { row, column, value } in &self.upper {
            dense[column as usize * self.size + row as usize] = value.conj().to_field();
            dense[row as usize * self.size + column as usize] = value.to_field();
        }
        Ok(dense)
    }

    /// One edge for each nonzero block above the diagonal, between nodes numbered from 0. A
    /// complex matrix is taken for `u1` unless a group is given.
    pub fn to_dataset(&self, group: Option<&GroupName>) -> Result<Dataset, Problem> {
        let group = group.or(self.complex.then_some(&GroupName::Phase)).ok_or_else(|| {
            Problem::GroupNeeded { what: "a real matrix".into(), example: "z2 or o3".into() }
        })?;
        if let GroupName::Pose(_) = group {
            return Err(Problem::WrongGroup {
                what: "a Hermitian matrix".into(),
                group: group.clone(),
            });
        }
        if !self.size.is_multiple_of(group.dim()) {
            return Err(Problem::NotInBlocks { size: self.size, group: group.clone() });
        }
        if group.is_complex() {
            self.cut_into_blocks::<c64>(group)
        } else if self.upper.iter().all(|entry| entry.value.im == 0.0) {
            self.cut_into_blocks::<f64>(group)
        } else {
            Err(Problem::WrongGroup { what: "a complex matrix".into(), group: group.clone() })
        }
    }

    fn cut_into_blocks<T: Field>(&self, group: &GroupName) -> Result<Dataset, Problem> {
        let (d, step) = (group.dim(), group.dim() as u32);
        let (mut edges, mut blocks, mut band) = (Vec::new(), Vec::new(), Vec::new());
        for rows in self.upper.chunk_by(|a, b| a.row / step == b.row / step) {
            let i = rows[0].row / step;
            band.clear();
            band.extend(rows.iter().filter(|entry| entry.column / step > i));
            band.sort_by_key(|entry: &&Entry| entry.column);
            for entries in band.chunk_by(|a, b| a.column / step == b.column / step) {
                reserve(&mut blocks, d * d)?;
                blocks.resize(blocks.len() + d * d, T::ZERO);
                let block = block::at_mut(&mut blocks, d * d, edges.len());
                for entry in entries {
                    block[(entry.row % step * step + entry.column % step) as usize] =
                        entry.value.to_field();
                }
                edges.push([i, entries[0].column / step]);
            }
        }
        if edges.is_empty() {
            return Err(Problem::Nothing { what: "nonzero blocks off the diagonal".into() });
        }
        let unmeasured = (self.size / d).saturating_sub(2 * edges.len()) as u128;
        Error::check_limit("nodes without an entry", unmeasured, MAX_UNMEASURED_NODES)?;
        Ok(Dataset::new(group, Labels::Indices(self.size / d), edges, blocks.into()))
    }
}

/// The scale of a matrix, once every entry is known to be valid.
fn scale_of(size: usize, entries: impl Iterator<Item = Entry>) -> Result<Scale, Problem> {
    let out_of_memory = Error::OutOfMemory { bytes: size * size_of::<f64>() };
    let mut scale = Scale { rows: Buffer::try_zeros(size).ok_or(out_of_memory)?, largest: 0.0 };
    for entry in entries {
        let part = entry.largest_part(size)?;
        scale.largest = scale.largest.max(part);
        for row in [entry.row as usize, entry.column as usize] {
            scale.rows[row] = scale.rows[row].max(part);
        }
    }
    Ok(scale)
}

/// The mean of an entry and its mirror's conjugate, unless that is zero.
#[inline]
fn averaged(entry: Entry, mirror: c64, scale: &Scale) -> Result<Option<Entry>, Problem> {
    let [row, column] = [entry.row as usize, entry.column as usize];
    if !scale.is_mirrored([row, column], entry.value, mirror) {
        return Err(Problem::NotHermitian {
            row: row + 1,
            column: column + 1,
            value: show(entry.value),
            mirror: show(mirror),
        });
    }
    let value = (entry.value + mirror.conj()) / 2.0;
    Ok((value != c64::ZERO).then_some(Entry { value, ..entry }))
}

fn show(value: c64) -> String {
    if value.im == 0.0 {
        format!("{:?}", value.re)
    } else {
        format!("{:?}{:+?}i", value.re, value.im)
    }
}
