//! LOBPCG's tall matrices: the iterate X, the last step P, the new directions W, and their images.

use std::iter::repeat_n;

use bytemuck::{cast_slice, cast_slice_mut};

use super::kernels::{self, TILE, TileColumn};
use super::operator::Operator;
use super::ritz::{Gram, Ritz, orthonormal_rows};
use crate::parallel::{self, PIECE};
use crate::{Buffer, Field, Precision, block, vectorised};

/// The squared sine between residuals below which they are orthonormalised before use.
const INDEPENDENT: f64 = 1e-2;

/// X, P and their images in tiles of rows, with a complex column held as two real ones, so that each
/// pass over them reads memory once and its kernels are real.
pub(super) struct Basis<T> {
    count: usize,
    tiles: Buffer<f64>,
    /// W, or whatever else the operator is about to get, by rows.
    input: Buffer<T>,
    /// The operator's result, by rows.
    output: Buffer<T>,
    /// Whether the input's columns are far from dependent.
    independent: bool,
    /// Whether a residual has been mostly rounding, and so not orthogonal to X and P.
    skewed: bool,
}

/// One tile of rows. `vectors` is `[X P W]` and `images` is `[AX AP AW]`, copied from `stored`, which
/// is `[X P AX AP]`, and from the input and the output.
struct Tile<'a> {
    vectors: &'a mut [TileColumn],
    images: &'a mut [TileColumn],
    input: &'a mut [f64],
    output: &'a [f64],
    stored: &'a mut [TileColumn],
    spare: &'a mut [TileColumn],
}

impl Tile<'_> {
    fn load_vectors(&mut self) {
        let (kept, new) = self.vectors.split_at_mut(self.stored.len() / 2);
        kept.copy_from_slice(&self.stored[..kept.len()]);
        kernels::load(self.input, new);
    }

    fn load_all(&mut self) {
        self.load_vectors();
        let (kept, new) = self.images.split_at_mut(self.stored.len() / 2);
        kept.copy_from_slice(&self.stored[kept.len()..]);
        kernels::load(self.output, new);
    }
}

impl<T: Field> Basis<T> {
    pub(super) fn new(size: usize, count: usize) -> Self {
        let tiles = Buffer::zeros(size.next_multiple_of(TILE) * 4 * count * T::PARTS);
        Self {
            count,
            tiles,
            input: Buffer::zeros(size * count),
            output: Buffer::zeros(size * count),
            independent: true,
            skewed: false,
        }
    }

    /// The input, and memory of its size that is free until the next step.
    pub(super) fn input(&mut self) -> (&mut Buffer<T>, &mut [T]) {
        (&mut self.input, &mut self.output)
    }

    /// Real columns in each of the six matrices.
    fn width(&self) -> usize {
        self.count * T::PARTS
    }

    /// Takes the input as W, and returns the Gram matrices and the product's relative error.
    pub(super) fn extend(
        &mut self,
        operator: &mut dyn Operator<T>,
        precision: Precision,
    ) -> (Gram<T>, f64) {
        let error = operator.apply(precision, self.count, &self.input, &mut self.output);
        let (width, size) = (self.width(), 3 * self.count);
        let entries = 9 * width * width;
        let sums = self.pass(2 * entries, &|tile, sums| {
            tile.load_all();
            let (overlaps, products) = sums.split_at_mut(entries);
            kernels::add_gram(tile.vectors, tile.vectors, T::PARTS - 1, overlaps);
            kernels::add_gram(tile.vectors, tile.images, T::PARTS - 1, products);
        });
        let [overlaps, products] = [0, entries].map(|start| from_real_gram(size, &sums[start..]));
        self.skewed |= (2 * self.count..size).any(|i| {
            let row: &[T] = block::at(&overlaps, size, i);
            block::norm_squared(&row[..2 * self.count]) > 0.1 * row[i].re()
        });
        (Gram { size, overlaps, products }, error)
    }

    /// Moves to the Ritz vectors, leaves their residuals as the input, and returns their norm.
    pub(super) fn rotate(&mut self, ritz: &Ritz<T>) -> f64 {
        let width = self.width();
        let factors = to_real_factors(2 * self.count, &ritz.factors, 1.0);
        let values: Vec<f64> =
            ritz.values.iter().flat_map(|&value| repeat_n(value, T::PARTS)).collect();
        self.make_residuals(&|tile| {
            tile.load_all();
            let (vectors, images) = tile.stored.split_at_mut(2 * width);
            kernels::multiply(tile.vectors, &factors, vectors);
            kernels::multiply(tile.images, &factors, images);
            for (j, &value) in values.iter().enumerate() {
                let (vector, image, residual) = (&vectors[j], &images[j], &mut tile.spare[j]);
                vectorised!(
                    (0..TILE).for_each(|row| residual[row] = image[row] - value * vector[row])
                );
            }
        })
    }

    /// Zeroes P and its image.
    pub(super) fn forget_last_step(&mut self) {
        let width = self.width();
        self.pass(0, &|tile, _| {
            tile.stored
                .chunks_mut(width)
                .skip(1)
                .step_by(2)
                .for_each(|columns| columns.fill([0.0; TILE]));
        });
    }

    /// Recomputes AX exactly, leaves the residuals as the input, and returns their norm.
    pub(super) fn refresh(&mut self, operator: &mut dyn Operator<T>) -> f64 {
        let width = self.width();
        self.skewed = false;
        self.copy_iterate();
        operator.apply(Precision::Double, self.count, &self.input, &mut self.output);
        let quotients = self.pass(width * width, &|tile, sums| {
            let (vectors, images) = tile.stored.split_at_mut(2 * width);
            kernels::load(tile.output, &mut images[..width]);
            kernels::add_gram(&vectors[..width], &images[..width], width, sums);
        });
        let factors =
            to_real_factors(self.count, &from_real_gram::<T>(self.count, &quotients), -1.0);
        self.make_residuals(&|tile| {
            kernels::multiply(&tile.stored[..width], &factors, tile.spare);
            block::add_scaled(
                1.0,
                tile.stored[2 * width..].as_flattened(),
                tile.spare.as_flattened_mut(),
            );
        })
    }

    /// Takes as the input what `make` leaves in the spare columns, and returns its norm.
    fn make_residuals(&mut self, make: &(dyn Fn(&mut Tile<'_>) + Sync)) -> f64 {
        let width = self.width();
        let sums = self.pass(width * width, &|tile, sums| {
            make(tile);
            let residuals = &*tile.spare;
            kernels::store(residuals, tile.input);
            kernels::add_gram(residuals, residuals, T::PARTS - 1, sums);
        });
        let overlaps = from_real_gram::<T>(self.count, &sums);
        self.independent =
            orthonormal_rows(self.count, &overlaps, INDEPENDENT).1.len() == self.count;
        block::trace(self.count, &overlaps).sqrt()
    }

    /// Whether the residuals are too near each other, or X and P, to be used as they are.
    /// Cancelling within the basis would multiply the errors of its images at every step.
    pub(super) fn is_skewed(&self) -> bool {
        self.skewed || !self.independent
    }

    /// Makes the input orthonormal, and orthogonal to X and P. Says whether no column was lost.
    pub(super) fn orthonormalise_input(&mut self) -> bool {
        let (width, count, size) = (self.width(), self.count, 3 * self.count);
        let sums = self.pass(9 * width * width, &|tile, sums| {
            tile.load_vectors();
            kernels::add_gram(tile.vectors, tile.vectors, T::PARTS - 1, sums);
        });
        let (rows, kept) =
            orthonormal_rows(size, &from_real_gram::<T>(size, &sums), 16.0 * f64::EPSILON);
        let whole = kept.iter().filter(|&&column| column >= 2 * count).count() == count;
        let mut factors = vec![T::ZERO; size * count];
        for (row, column) in
            rows.chunks_exact(size).zip(kept).filter(|&(_, column)| column >= 2 * count)
        {
            (0..size).for_each(|i| factors[i * count + column - 2 * count] = row[i].conjugate());
        }
        let factors = to_real_factors(count, &factors, 1.0);
        self.pass(0, &|tile, _| {
            tile.load_vectors();
            kernels::multiply(tile.vectors, &factors, tile.spare);
            kernels::store(tile.spare, tile.input);
        });
        whole
    }

    /// X, by rows.
    pub(super) fn vectors(&mut self) -> Vec<T> {
        std::mem::swap(&mut self.input, &mut self.output);
        self.copy_iterate();
        std::mem::swap(&mut self.input, &mut self.output);
        self.output.to_vec()
    }

    fn copy_iterate(&mut self) {
        let width = self.width();
        self.pass(0, &|tile, _| kernels::store(&tile.stored[..width], tile.input));
    }

    fn pass(&mut self, sums: usize, work: &Work<'_>) -> Vec<f64> {
        let width = self.width();
        pass(
            width,
            self.tiles.as_chunks_mut().0,
            cast_slice_mut(&mut self.input),
            cast_slice(&self.output),
            sums,
            work,
        )
    }
}

type Work<'a> = dyn Fn(&mut Tile<'_>, &mut [f64]) + Sync + 'a;

/// Runs `work` on every tile, and adds up the `length` sums that it makes.
fn pass(
    width: usize,
    tiles: &mut [TileColumn],
    input: &mut [f64],
    output: &[f64],
    length: usize,
    work: &Work<'_>,
) -> Vec<f64> {
    let (columns, entries) = (4 * width, TILE * width);
    let group = (PIECE / entries).max(4);
    let rows = input.chunks_mut(group * entries).zip(output.chunks(group * entries));
    let parts =
        parallel::map(tiles.chunks_mut(group * columns).zip(rows), |(tiles, (input, output))| {
            let (mut sums, mut copies) = (vec![0.0; length], Buffer::<f64>::zeros(7 * entries));
            let (vectors, rest) = copies.as_chunks_mut().0.split_at_mut(3 * width);
            let (images, spare) = rest.split_at_mut(3 * width);
            let rows = input.chunks_mut(entries).zip(output.chunks(entries));
            for (stored, (input, output)) in tiles.chunks_mut(columns).zip(rows) {
                work(&mut Tile { vectors, images, input, output, stored, spare }, &mut sums);
            }
            sums
        });
    let mut total = vec![0.0; length];
    parts.iter().for_each(|part| block::add_scaled(1.0, part, &mut total));
    total
}

/// `AᴴB` from the Gram matrix of the real and imaginary columns.
fn from_real_gram<T: Field>(size: usize, real: &[f64]) -> Vec<T> {
    let entry = |index: usize| {
        let (i, j) = (index / size, index % size);
        let part = |a: usize, b: usize| real[((T::PARTS * i + a) * size + j) * T::PARTS + b];
        match T::IS_COMPLEX {
            true => T::from_parts(part(0, 0) + part(1, 1), part(0, 1) - part(1, 0)),
            false => T::from_real(part(0, 0)),
        }
    };
    (0..size * size).map(entry).collect()
}

/// The real matrix that acts on real and imaginary columns as `sign·factors` does on whole ones.
fn to_real_factors<T: Field>(columns: usize, factors: &[T], sign: f64) -> Vec<f64> {
    let units = &[T::from_real(sign), T::from_parts(0.0, sign)][..T::PARTS];
    let mut scaled = Vec::with_capacity(factors.len() * T::PARTS);
    for row in factors.chunks_exact(columns) {
        units.iter().for_each(|&unit| scaled.extend(row.iter().map(|&factor| factor * unit)));
    }
    cast_slice(&scaled).to_vec()
}
