//! The tall matrices: the iterate X, the next Ritz vectors G, the last step P, the new directions W,
//! and their images.

use std::iter::repeat_n;

use bytemuck::{cast_slice, cast_slice_mut, zeroed_vec};

use super::kernels::{self, TILE, TileColumn};
use super::operator::Operator;
use super::ritz::{Gram, Ritz, orthonormal_rows};
use crate::parallel::{self, PIECE};
use crate::{Buffer, Field, Precision, block, vectorised};

/// The squared sine between residuals below which they are orthonormalised before use.
const INDEPENDENT: f64 = 1e-2;

/// `[X G P]` and its image in tiles of rows, with a complex column held as two real ones, so that each
/// pass over them reads memory once and its kernels are real.
pub(super) struct Basis<T> {
    count: usize,
    /// The columns of `[X G P]`, which are orthonormal.
    kept: usize,
    /// The columns that each tile has room for, before as many of their images.
    room: usize,
    tiles: Buffer<f64>,
    /// W, or whatever else the operator is about to get, by rows.
    input: Buffer<T>,
    /// The operator's result, by rows.
    output: Buffer<T>,
    /// Whether the input's columns are far from dependent.
    independent: bool,
    /// Whether a residual has been mostly rounding, and so not orthogonal to the kept columns.
    skewed: bool,
}

/// One tile of rows. `vectors` is `[X G P W]` and `images` is its image, copied from what is stored and
/// from the input and the output.
struct Tile<'a> {
    vectors: &'a mut [TileColumn],
    images: &'a mut [TileColumn],
    input: &'a mut [f64],
    output: &'a [f64],
    stored_vectors: &'a mut [TileColumn],
    stored_images: &'a mut [TileColumn],
    spare: &'a mut [TileColumn],
}

impl Tile<'_> {
    fn load_vectors(&mut self) {
        let (kept, new) = self.vectors.split_at_mut(self.vectors.len() - self.spare.len());
        kept.copy_from_slice(&self.stored_vectors[..kept.len()]);
        kernels::load(self.input, new);
    }

    fn load_all(&mut self) {
        self.load_vectors();
        let (kept, new) = self.images.split_at_mut(self.images.len() - self.spare.len());
        kept.copy_from_slice(&self.stored_images[..kept.len()]);
        kernels::load(self.output, new);
    }
}

impl<T: Field> Basis<T> {
    pub(super) fn new(size: usize, count: usize) -> Self {
        let tiles = Buffer::zeros(size.next_multiple_of(TILE) * 4 * count * T::PARTS);
        Self {
            count,
            kept: 0,
            room: 2 * count,
            tiles,
            input: Buffer::zeros(size * count),
            output: Buffer::zeros(size * count),
            independent: true,
            skewed: false,
        }
    }

    pub(super) fn input(&mut self) -> &mut [T] {
        &mut self.input
    }

    /// Real columns in X.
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
        let size = self.kept + self.count;
        let entries = (size * T::PARTS).pow(2);
        let sums = self.pass(2 * entries, &|tile, sums| {
            tile.load_all();
            let (overlaps, products) = sums.split_at_mut(entries);
            kernels::add_gram(tile.vectors, tile.vectors, T::PARTS - 1, overlaps);
            kernels::add_gram(tile.vectors, tile.images, T::PARTS - 1, products);
        });
        let [overlaps, products] =
            [0, entries].map(|start| from_real_gram([size; 2], &sums[start..]));
        self.skewed |= (self.kept..size).any(|i| {
            let row: &[T] = block::at(&overlaps, size, i);
            block::norm_squared(&row[..self.kept]) > 0.1 * row[i].re()
        });
        (Gram { size, overlaps, products }, error)
    }

    /// Moves to the Ritz vectors, leaves their residuals as the input, and returns their norm.
    pub(super) fn rotate(&mut self, ritz: &Ritz<T>) -> f64 {
        let kept = ritz.factors.len() / (self.kept + self.count);
        self.make_room(kept);
        let factors = to_real_factors(kept, &ritz.factors, 1.0);
        let values: Vec<f64> =
            ritz.values.iter().flat_map(|&value| repeat_n(value, T::PARTS)).collect();
        let residual = self.make_residuals(&|tile| {
            tile.load_all();
            let vectors = &mut tile.stored_vectors[..kept * T::PARTS];
            let images = &mut tile.stored_images[..kept * T::PARTS];
            kernels::multiply(tile.vectors, &factors, vectors);
            kernels::multiply(tile.images, &factors, images);
            for (j, &value) in values.iter().enumerate() {
                let (vector, image, residual) = (&vectors[j], &images[j], &mut tile.spare[j]);
                vectorised!(
                    (0..TILE).for_each(|row| residual[row] = image[row] - value * vector[row])
                );
            }
        });
        self.kept = kept;
        residual
    }

    /// Most searches end before they keep G, so its memory is taken only then.
    fn make_room(&mut self, columns: usize) {
        if columns <= self.room {
            return;
        }
        let room = columns.max(3 * self.count);
        let mut tiles = Buffer::zeros(self.tiles.len() / self.room * room);
        let [before, after] = [self.room, room].map(|columns| columns * T::PARTS * TILE);
        for (to, from) in tiles.chunks_exact_mut(after).zip(self.tiles.chunks_exact(before)) {
            to[..before].copy_from_slice(from);
        }
        (self.room, self.tiles) = (room, tiles);
    }

    /// Drops all but X.
    pub(super) fn restart(&mut self) {
        self.kept = self.count;
    }

    /// Recomputes AX exactly, leaves the residuals as the input, and returns their norm.
    pub(super) fn refresh(&mut self, operator: &mut dyn Operator<T>) -> f64 {
        let width = self.width();
        self.skewed = false;
        self.pass(0, &|tile, _| kernels::store(&tile.stored_vectors[..width], tile.input));
        operator.apply(Precision::Double, self.count, &self.input, &mut self.output);
        let quotients = self.pass(width * width, &|tile, sums| {
            let images = &mut tile.stored_images[..width];
            kernels::load(tile.output, images);
            kernels::add_gram(&tile.stored_vectors[..width], images, width, sums);
        });
        let factors =
            to_real_factors(self.count, &from_real_gram::<T>([self.count; 2], &quotients), -1.0);
        self.make_residuals(&|tile| {
            kernels::multiply(&tile.stored_vectors[..width], &factors, tile.spare);
            block::add_scaled(
                1.0,
                tile.stored_images.as_flattened(),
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
        let overlaps = from_real_gram::<T>([self.count; 2], &sums);
        self.independent =
            orthonormal_rows(self.count, &overlaps, INDEPENDENT).1.len() == self.count;
        block::trace(self.count, &overlaps).sqrt()
    }

    /// Whether the residuals are too near each other, or the kept columns, to be used as they are.
    /// Cancelling within the basis would multiply the errors of its images at every step.
    pub(super) fn is_skewed(&self) -> bool {
        self.skewed || !self.independent
    }

    /// Makes the input orthonormal, and orthogonal to the kept columns. Says whether no column was
    /// lost.
    pub(super) fn orthonormalise_input(&mut self) -> bool {
        let (count, kept, size) = (self.count, self.kept, self.kept + self.count);
        let sums = self.pass(count * size * T::PARTS.pow(2), &|tile, sums| {
            tile.load_vectors();
            let new = &tile.vectors[kept * T::PARTS..];
            kernels::add_gram(new, tile.vectors, size * T::PARTS, sums);
        });
        let mut overlaps = block::identities(size, 1);
        overlaps[kept * size..].copy_from_slice(&from_real_gram::<T>([count, size], &sums));
        let (rows, columns) = orthonormal_rows(size, &overlaps, 16.0 * f64::EPSILON);
        let whole = columns.len() == size;
        let mut factors = vec![T::ZERO; size * count];
        for (row, column) in rows.chunks_exact(size).zip(columns).skip(kept) {
            (0..size).for_each(|i| factors[i * count + column - kept] = row[i].conjugate());
        }
        let factors = to_real_factors(count, &factors, 1.0);
        self.pass(0, &|tile, _| {
            tile.load_vectors();
            kernels::multiply(tile.vectors, &factors, tile.spare);
            kernels::store(tile.spare, tile.input);
        });
        whole
    }

    /// X by rows, orthonormal again after each column has moved by so many times its residual. The
    /// input must hold the residuals.
    pub(super) fn vectors(&mut self, lengths: &[f64]) -> Vec<T> {
        let (count, width) = (self.count, self.width());
        let mut vectors = zeroed_vec(self.input.len());
        let mut with_moved = |sums: usize, work: &Work<'_>| {
            let (tiles, residuals) = (self.tiles.as_chunks_mut().0, cast_slice(&self.input));
            let shape = [width, 0, self.room * T::PARTS];
            pass(shape, tiles, cast_slice_mut(&mut vectors), residuals, sums, &|tile, sums| {
                kernels::load(tile.output, tile.vectors);
                for (j, (moved, x)) in
                    tile.vectors.iter_mut().zip(&*tile.stored_vectors).enumerate()
                {
                    let length = lengths[j / T::PARTS];
                    vectorised!(
                        (0..TILE).for_each(|row| moved[row] = x[row] + length * moved[row])
                    );
                }
                work(tile, sums);
            })
        };
        let sums = with_moved(width * width, &|tile, sums| {
            kernels::add_gram(tile.vectors, tile.vectors, T::PARTS - 1, sums);
        });
        let (mut rows, _) = orthonormal_rows::<T>(count, &from_real_gram([count; 2], &sums), 0.0);
        let mut factors = vec![T::ZERO; count * count];
        rows.resize(factors.len(), T::ZERO);
        block::adjoint(count, &rows, &mut factors);
        let factors = to_real_factors(count, &factors, 1.0);
        with_moved(0, &|tile, _| {
            kernels::multiply(tile.vectors, &factors, tile.spare);
            kernels::store(tile.spare, tile.input);
        });
        vectors
    }

    fn pass(&mut self, sums: usize, work: &Work<'_>) -> Vec<f64> {
        pass(
            [self.count, self.kept, self.room].map(|columns| columns * T::PARTS),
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
    [width, kept, room]: [usize; 3],
    tiles: &mut [TileColumn],
    input: &mut [f64],
    output: &[f64],
    length: usize,
    work: &Work<'_>,
) -> Vec<f64> {
    let (columns, entries) = (2 * room, TILE * width);
    let group = parallel::even_step(input.len().div_ceil(entries), (PIECE / entries).max(4));
    let rows = input.chunks_mut(group * entries).zip(output.chunks(group * entries));
    let parts =
        parallel::map(tiles.chunks_mut(group * columns).zip(rows), |(tiles, (input, output))| {
            let mut sums = vec![0.0; length];
            let mut copies = Buffer::<f64>::zeros((2 * kept + 3 * width) * TILE);
            let (vectors, rest) = copies.as_chunks_mut().0.split_at_mut(kept + width);
            let (images, spare) = rest.split_at_mut(kept + width);
            let rows = input.chunks_mut(entries).zip(output.chunks(entries));
            for (stored, (input, output)) in tiles.chunks_mut(columns).zip(rows) {
                let (stored_vectors, stored_images) = stored.split_at_mut(room);
                let mut tile =
                    Tile { vectors, images, input, output, stored_vectors, stored_images, spare };
                work(&mut tile, &mut sums);
            }
            sums
        });
    let mut total = vec![0.0; length];
    parts.iter().for_each(|part| block::add_scaled(1.0, part, &mut total));
    total
}

/// `AᴴB` from the Gram matrix of the real and imaginary columns.
fn from_real_gram<T: Field>([rows, size]: [usize; 2], real: &[f64]) -> Vec<T> {
    let entry = |index: usize| {
        let (i, j) = (index / size, index % size);
        let part = |a: usize, b: usize| real[((T::PARTS * i + a) * size + j) * T::PARTS + b];
        match T::IS_COMPLEX {
            true => T::from_parts(part(0, 0) + part(1, 1), part(0, 1) - part(1, 0)),
            false => T::from_real(part(0, 0)),
        }
    };
    (0..rows * size).map(entry).collect()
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
