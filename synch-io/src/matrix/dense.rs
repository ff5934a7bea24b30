//! From a dense matrix straight to edges, several times faster than through a list of its entries.

use std::ops::Range;

use synch_groups::GroupName;
use synch_linalg::{Buffer, Field, Shared, parallel};
use synch_traits::Error;
use synch_traits::limits::MAX_ENTRY;

use super::{HermitianMatrix, Scale};
use crate::{Blocks, Dataset, Labels, Problem};

/// The rows whose mirror images are gathered at once: a few cache lines of each column.
const BAND_ROWS: usize = 32;

impl Dataset {
    /// The [edges](HermitianMatrix::to_dataset) of the Hermitian matrix that has these `entries`,
    /// by rows.
    ///
    /// # Errors
    /// If an entry is not finite, or the matrix is not Hermitian or not made of the group's blocks.
    pub fn from_dense<T: Field>(
        group: &GroupName,
        size: usize,
        entries: &[T],
    ) -> Result<Self, Problem> {
        Error::check_size("matrix entries", entries.len(), size.saturating_mul(size))?;
        let (d, matrix) = (group.dim(), Dense { size, d: group.dim(), entries });
        let fits = T::IS_COMPLEX == group.is_complex() && size.is_multiple_of(d);
        let is_compact = !matches!(group, GroupName::Pose(_));
        match (fits && is_compact).then(|| matrix.cut()).flatten() {
            Some((edges, blocks)) => Ok(Self::new(group, Labels::Indices(size / d), edges, blocks)),
            // The general way converts the entries, or names the fault.
            None => HermitianMatrix::from_fn(size, |row, column| entries[row * size + column])?
                .to_dataset(Some(group)),
        }
    }
}

struct Dense<'a, T> {
    size: usize,
    d: usize,
    entries: &'a [T],
}

impl<T: Field> Dense<'_, T> {
    /// `None` unless the matrix is valid and has an edge.
    fn cut(&self) -> Option<(Shared<[u32; 2]>, Blocks)> {
        let (nodes, length) = (self.size / self.d, self.d * self.d);
        let bands = || parallel::ranges(nodes, BAND_ROWS.div_ceil(self.d));
        let (counts, rows): (Vec<_>, Vec<_>) =
            parallel::map(bands(), |band| self.survey(band)).into_iter().unzip();
        let rows = rows.concat();
        let largest = f64::from_bits(*rows.iter().max()?);
        let count = Some(counts.iter().sum()).filter(|&count| count > 0 && largest <= MAX_ENTRY)?;
        let scale = Scale { rows: Buffer::copy_of(bytemuck::cast_slice(&rows)), largest };

        let mut edges = Buffer::<[u32; 2]>::try_zeros(count)?;
        let mut blocks = Buffer::<T>::try_zeros(count * length)?;
        let (mut edges_left, mut blocks_left) = (&mut edges[..], &mut blocks[..]);
        let parts = bands().zip(counts).filter_map(|(band, count)| {
            let edges = edges_left.split_off_mut(..count)?;
            Some((band, edges, blocks_left.split_off_mut(..count * length)?))
        });
        let valid =
            parallel::map(parts, |(band, edges, blocks)| self.fill(band, &scale, edges, blocks));
        (!valid.contains(&false)).then(|| (Shared::new(edges), Shared::new(blocks).into()))
    }

    fn row(&self, row: usize) -> &[T] {
        &self.entries[row * self.size..][..self.size]
    }

    /// The nodes after `i` whose block in its rows is not zero.
    fn neighbours(&self, i: usize) -> impl Iterator<Item = usize> {
        let d = self.d;
        (i + 1..self.size / d).filter(move |j| {
            (i * d..(i + 1) * d)
                .any(|row| self.row(row)[j * d..][..d].iter().any(|&entry| entry != T::ZERO))
        })
    }

    /// A band's edges, and the bits of each row's largest part, in whose order NaN comes last.
    fn survey(&self, band: Range<usize>) -> (usize, Vec<u64>) {
        let largest_part = |row| {
            let parts: &[f64] = bytemuck::cast_slice(self.row(row));
            synch_linalg::vectorised!(
                parts.iter().fold(0, |largest, part| part.abs().to_bits().max(largest))
            )
        };
        let largest = (band.start * self.d..band.end * self.d).map(largest_part).collect();
        (band.map(|i| self.neighbours(i).count()).sum(), largest)
    }

    /// Writes a band's edges, each averaged with its mirror, and tells whether all mirrors agree.
    fn fill(
        &self,
        band: Range<usize>,
        scale: &Scale,
        edges: &mut [[u32; 2]],
        blocks: &mut [T],
    ) -> bool {
        let (d, first) = (self.d, band.start * self.d);
        let (height, width) = (band.len() * d, self.size - first);
        let (mut means, mut valid) = (vec![T::ZERO; height * width], true);
        for column in 0..width {
            for (row, mirror) in self.row(first + column)[first..][..height].iter().enumerate() {
                means[row * width + column] = *mirror;
            }
        }
        for (row, means) in (first..).zip(means.chunks_exact_mut(width)) {
            for (column, (mean, &entry)) in
                (first..).zip(means.iter_mut().zip(&self.row(row)[first..]))
            {
                valid &= scale.is_mirrored([row, column], entry.to_field(), mean.to_field());
                *mean = (entry + mean.conjugate()) / 2.0;
            }
        }
        let ends = band.flat_map(|i| self.neighbours(i).map(move |j| [i, j]));
        for ((edge, block), [i, j]) in
            edges.iter_mut().zip(blocks.chunks_exact_mut(d * d)).zip(ends)
        {
            *edge = [i as u32, j as u32];
            let corner = (i * d - first) * width + j * d - first;
            for (row, out) in block.chunks_exact_mut(d).enumerate() {
                out.iter_mut()
                    .zip(&means[corner + row * width..])
                    .for_each(|(to, &from)| *to = from);
            }
        }
        valid
    }
}
