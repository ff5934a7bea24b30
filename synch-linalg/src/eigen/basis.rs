//! LOBPCG's tall matrices: the iterate X, the last step P, the new directions W, and their images.

use bytemuck::{cast_slice, cast_slice_mut};

use super::Operator;
use super::kernels::{self, Column, TILE};
use super::ritz::{Gram, Ritz};
use crate::parallel::{self, PIECE};
use crate::{Buffer, Field, block};

/// The six matrices in tiles of rows, with a complex column held as two real ones, so that each
/// pass over them reads memory once and its kernels are real.
pub(super) struct Basis<T> {
    count: usize,
    tiles: Buffer<f64>,
    /// W, or whatever else the operator is about to get, by rows.
    input: Buffer<T>,
    /// The operator's result, by rows.
    output: Buffer<T>,
}

/// One tile of rows: `own` is `[X P W]`, and `images` is `[AX AP AW]`.
struct Tile<'a> {
    own: &'a mut [Column],
    images: &'a mut [Column],
    input: &'a mut [f64],
    output: &'a [f64],
    spare: &'a mut [Column],
}

impl<T: Field> Basis<T> {
    pub(super) fn new(size: usize, count: usize) -> Self {
        let tiles = Buffer::zeros(size.next_multiple_of(TILE) * 6 * count * T::PARTS);
        Self {
            count,
            tiles,
            input: Buffer::zeros(size * count),
            output: Buffer::zeros(size * count),
        }
    }

    pub(super) fn input(&mut self) -> &mut [T] {
        &mut self.input
    }

    /// Real columns in each of the six matrices.
    fn width(&self) -> usize {
        self.count * T::PARTS
    }

    /// Takes the input as W, and returns the Gram matrices and the product's roughness.
    pub(super) fn extend(&mut self, operator: &mut dyn Operator<T>) -> (Gram<T>, f64) {
        let roughness = operator.apply_roughly(self.count, &self.input, &mut self.output);
        let (width, size) = (self.width(), 3 * self.count);
        let entries = 9 * width * width;
        let sums = self.pass(2 * entries, &|tile, sums| {
            kernels::load(tile.input, &mut tile.own[2 * width..]);
            kernels::load(tile.output, &mut tile.images[2 * width..]);
            let (overlaps, products) = sums.split_at_mut(entries);
            kernels::add_gram(tile.own, tile.own, T::PARTS - 1, overlaps);
            kernels::add_gram(tile.own, tile.images, T::PARTS - 1, products);
        });
        let [overlaps, products] = [0, entries].map(|start| from_real_gram(size, &sums[start..]));
        (Gram { size, overlaps, products }, roughness)
    }

    /// Moves to the Ritz vectors, leaves their residuals as the input, and returns their norm.
    pub(super) fn rotate(&mut self, ritz: &Ritz<T>) -> f64 {
        let width = self.width();
        let factors = to_real_factors(2 * self.count, &ritz.factors, 1.0);
        let values: Vec<f64> =
            ritz.values.iter().flat_map(|&value| [value; 2].into_iter().take(T::PARTS)).collect();
        let sums = self.pass(1, &|tile, sums| {
            for columns in [&mut *tile.own, &mut *tile.images] {
                tile.spare.fill([0.0; TILE]);
                kernels::add_product(columns, &factors, tile.spare);
                columns[..2 * width].copy_from_slice(tile.spare);
            }
            let residuals = &mut tile.spare[..width];
            for ((residual, own), &value) in residuals.iter_mut().zip(&*tile.own).zip(&values) {
                crate::vectorised!(block::add_scaled(-value, own, residual));
            }
            finish_residuals(residuals, tile.input, sums);
        });
        sums[0].sqrt()
    }

    /// Recomputes AX exactly, leaves the residuals as the input, and returns their norm.
    pub(super) fn refresh(&mut self, operator: &mut dyn Operator<T>) -> f64 {
        let width = self.width();
        self.copy_iterate();
        operator.apply(self.count, &self.input, &mut self.output);
        self.input.copy_from_slice(&self.output);
        self.project_input(&|tile| kernels::load(tile.output, &mut tile.images[..width]))
    }

    /// Preconditions the input, if the operator can.
    pub(super) fn precondition(&mut self, operator: &mut dyn Operator<T>) -> bool {
        let preconditioned = operator.precondition(self.count, &mut self.input);
        if preconditioned {
            // The preconditioner magnifies rounding along X, which would swamp the Gram matrix.
            self.project_input(&|_| ());
        }
        preconditioned
    }

    pub(super) fn into_vectors(mut self) -> Vec<T> {
        self.copy_iterate();
        drop(self.tiles);
        self.input.to_vec()
    }

    fn copy_iterate(&mut self) {
        let width = self.width();
        self.pass(0, &|tile, _| kernels::store(&tile.own[..width], tile.input));
    }

    /// Removes the input's part along X and returns the norm of the rest; `also` sees each tile.
    fn project_input(&mut self, also: &(dyn Fn(&mut Tile<'_>) + Sync)) -> f64 {
        let width = self.width();
        let sums = self.pass(width * width, &|tile, sums| {
            also(tile);
            kernels::load(tile.input, &mut tile.own[2 * width..]);
            kernels::add_gram(&tile.own[..width], &tile.own[2 * width..], width, sums);
        });
        let factors = to_real_factors(self.count, &from_real_gram::<T>(self.count, &sums), -1.0);
        let sums = self.pass(1, &|tile, sums| {
            let (known, rest) = tile.own.split_at_mut(2 * width);
            kernels::add_product(&known[..width], &factors, rest);
            finish_residuals(rest, tile.input, sums);
        });
        sums[0].sqrt()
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
    tiles: &mut [Column],
    input: &mut [f64],
    output: &[f64],
    length: usize,
    work: &Work<'_>,
) -> Vec<f64> {
    let (columns, entries) = (6 * width, TILE * width);
    let group = (PIECE / 2 / entries).max(4);
    let rows = input.chunks_mut(group * entries).zip(output.chunks(group * entries));
    let parts =
        parallel::map(tiles.chunks_mut(group * columns).zip(rows), |(tiles, (input, output))| {
            let (mut sums, mut spare) = (vec![0.0; length], Buffer::<f64>::zeros(2 * entries));
            let rows = input.chunks_mut(entries).zip(output.chunks(entries));
            for (tile, (input, output)) in tiles.chunks_mut(columns).zip(rows) {
                let (own, images) = tile.split_at_mut(3 * width);
                work(
                    &mut Tile { own, images, input, output, spare: spare.as_chunks_mut().0 },
                    &mut sums,
                );
            }
            sums
        });
    let mut total = vec![0.0; length];
    parts.iter().for_each(|part| block::add_scaled(1.0, part, &mut total));
    total
}

fn finish_residuals(residuals: &[Column], input: &mut [f64], squared_norm: &mut [f64]) {
    kernels::store(residuals, input);
    for column in residuals.chunks(1) {
        kernels::add_gram(column, column, 0, squared_norm);
    }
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
