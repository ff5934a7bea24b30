//! A Hermitian matrix, checked once.

use std::fmt;
use std::sync::Arc;

use synch_linalg::{BlockMatrix, Field, Shared, Topology, Tuning, block};
use synch_traits::limits::{MAX_ENTRY, MAX_NODES};
use synch_traits::{CompactGroup, Error, Measurements};

use super::BoundError;

/// How far from Hermitian, relative to its largest entry, rounding may leave a matrix.
const ASYMMETRY: f64 = 1e-12;

/// A real symmetric or complex Hermitian matrix, held as its nonzero entries.
pub struct Hermitian<T> {
    off_diagonal: BlockMatrix<T>,
    diagonal: Vec<(usize, f64)>,
    largest_entry: f64,
}

impl<T: Field> Hermitian<T> {
    /// From all `size × size` entries, by rows.
    ///
    /// # Errors
    /// If an entry is not finite, or the matrix is not Hermitian up to rounding.
    pub fn from_dense(size: usize, entries: &[T]) -> Result<Self, BoundError> {
        Error::check_size("entries", entries.len(), size.saturating_mul(size))?;
        for (place, &value) in entries.iter().enumerate() {
            check_entry(size, (place / size, place % size, value))?;
        }
        let upper = (0..size).flat_map(|row| (row..size).map(move |column| (row, column)));
        let sides = |row: usize, column: usize| {
            (entries[row * size + column], entries[column * size + row].conjugate())
        };
        let largest_entry = block::largest_part(entries);
        for (row, column) in upper.clone() {
            let (entry, mirror) = sides(row, column);
            check_symmetry(row, column, (entry - mirror).modulus(), largest_entry)?;
        }
        let mean =
            |(row, column)| (row, column, (sides(row, column).0 + sides(row, column).1) * 0.5);
        Self::from_triangle(size, upper.map(mean))
    }

    /// From the nonzero entries of the diagonal and one triangle, as `(row, column, value)`
    /// counting from 0. Each also stands for its mirror image, and entries at one place add up.
    ///
    /// # Errors
    /// If an entry is not finite, lies outside the matrix, or is on the diagonal and not real.
    pub fn from_triangle(
        size: usize,
        entries: impl IntoIterator<Item = (usize, usize, T)>,
    ) -> Result<Self, BoundError> {
        Error::check_limit("rows", size as u128, MAX_NODES)?;
        let (mut ends, mut values, mut diagonal) = (Vec::new(), Vec::new(), Vec::new());
        let (mut largest_entry, mut least_real) = (0.0_f64, (0, 0.0_f64));
        for entry in entries {
            let (row, column, value) = check_entry(size, entry)?;
            largest_entry = largest_entry.max(block::largest_part(&[value]));
            if row == column {
                diagonal.push((row, value.re()));
                if value.im().abs() > least_real.1 {
                    least_real = (row, value.im().abs());
                }
            } else if value != T::ZERO {
                ends.push([row as u32, column as u32]);
                values.push(value);
            }
        }
        check_symmetry(least_real.0, least_real.0, 2.0 * least_real.1, largest_entry)?;
        let graph = Arc::new(Topology::new(size, ends.into(), Tuning::default()));
        let off_diagonal = BlockMatrix::new(graph, 1, values.into(), None, largest_entry);
        Ok(Self { off_diagonal, diagonal, largest_entry })
    }

    /// The paper's `X`: the weighted measurements as blocks, and zero elsewhere. It shares their
    /// memory.
    pub fn from_measurements<G: CompactGroup<Scalar = T>>(data: &Measurements<G>) -> Self {
        let (mut ends, mut blocks) = (data.edges().clone(), data.blocks().clone());
        let mut weights = data.weights().cloned();
        if data.self_loops() > 0 {
            let active = || data.active_edges();
            ends = shared(active().map(|(_, ends, _)| ends));
            blocks = shared(active().flat_map(|(edge, ..)| data.block(edge)).copied());
            weights = Some(shared(active().map(|(.., weight)| weight)));
        }
        let size = |(edge, _, weight)| weight * block::largest_part(data.block(edge));
        let largest_entry = data.active_edges().map(size).fold(0.0, f64::max);
        let graph = Arc::new(Topology::new(data.nodes(), ends, Tuning::default()));
        let off_diagonal =
            BlockMatrix::new(graph, data.group().dim(), blocks, weights, largest_entry);
        Self { off_diagonal, diagonal: Vec::new(), largest_entry }
    }

    /// The number of rows.
    pub fn size(&self) -> usize {
        self.off_diagonal.nodes() * self.off_diagonal.dim()
    }

    pub(super) fn largest_entry(&self) -> f64 {
        self.largest_entry
    }

    /// `y = A·x`, for `size × columns` matrices by rows.
    pub(super) fn multiply(&self, columns: usize, x: &[T], y: &mut [T]) {
        self.off_diagonal.multiply(columns, x, y);
        for &(row, value) in &self.diagonal {
            block::add_scaled(value, block::at(x, columns, row), block::at_mut(y, columns, row));
        }
    }
}

fn shared<T: Send + Sync + 'static>(items: impl Iterator<Item = T>) -> Shared<T> {
    Vec::from_iter(items).into()
}

fn check_entry<T: Field>(
    size: usize,
    entry @ (row, column, value): (usize, usize, T),
) -> Result<(usize, usize, T), BoundError> {
    if row.max(column) >= size {
        Err(BoundError::OutOfRange { row, column, size })
    } else if value.modulus_squared() <= MAX_ENTRY * MAX_ENTRY {
        Ok(entry)
    } else {
        Err(BoundError::InvalidEntry { row, column, size: value.modulus() })
    }
}

fn check_symmetry(row: usize, column: usize, distance: f64, scale: f64) -> Result<(), BoundError> {
    if distance <= ASYMMETRY * scale {
        Ok(())
    } else {
        Err(BoundError::NotHermitian { row, column, distance })
    }
}

impl<T: Field> fmt::Debug for Hermitian<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Hermitian({} rows)", self.size())
    }
}
