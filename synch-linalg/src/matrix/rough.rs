//! The copy of a matrix at reduced precision. Products are bound by memory, so it speeds them up.

use super::tiles::Tiles;
use super::triangle::Triangle;
use crate::graph::Graph;
use crate::{Buffer, vectorised};

/// How exact a product must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// Enough to choose a direction.
    Half,
    /// Enough for a correction.
    Single,
    /// Exact but for rounding.
    Double,
}

impl Precision {
    /// The typical relative error of one product.
    pub const fn error(self) -> f64 {
        match self {
            Self::Half => 1e-3,
            Self::Single => 1e-7,
            Self::Double => 0.0,
        }
    }
}

/// The edge arrays, with complex entries as pairs of reals.
pub(super) struct Entries<'a> {
    pub graph: &'a Graph,
    pub dim: usize,
    pub parts: usize,
    pub blocks: &'a [f64],
    pub weights: Option<&'a [f64]>,
    /// Brings the entries into the range of single precision.
    pub factor: f64,
}

impl Entries<'_> {
    #[inline(always)]
    pub(super) fn factor(&self, edge: usize) -> f64 {
        self.weights.map_or(self.factor, |weights| self.factor * weights[edge])
    }

    /// Threads worth using to build the copy, which is the same for any number.
    pub(super) fn builders(&self) -> usize {
        rayon::current_num_threads().min(self.blocks.len() >> 17).clamp(1, 8)
    }
}

/// Working memory for rough products, kept between them.
#[derive(Default)]
pub struct Scratch(Option<Buffer<f32>>);

impl Scratch {
    pub(super) fn get(&mut self, length: usize) -> &mut [f32] {
        self.0.take_if(|buffer| buffer.len() < length);
        &mut self.0.get_or_insert_with(|| Buffer::zeros(length))[..length]
    }
}

/// `total += other`.
pub(super) fn add_into(other: &[f32], total: &mut [f32]) {
    vectorised!(total.iter_mut().zip(other).for_each(|(total, other)| *total += other));
}

pub(super) enum Rough {
    Dense(Triangle),
    Sparse(Tiles),
}

impl Rough {
    /// `None` if there is no memory for it.
    pub(super) fn new(entries: &Entries<'_>) -> Option<Self> {
        let [nodes, edges] = entries.graph.sizes().map(|size| size as f64);
        let density = 2.0 * edges / (nodes * nodes);
        // A triangle that stays in the cache is multiplied at the full width of the registers,
        // which single entries of a sparse matrix use least.
        let bytes = 2.0 * (nodes * entries.dim as f64).powi(2) * entries.parts as f64;
        let least_density = match entries.dim {
            1 if bytes <= 5e5 => 0.04,
            _ if bytes <= 8e6 => 0.1,
            _ => 0.3,
        };
        if density >= least_density {
            Triangle::new(entries).map(Self::Dense)
        } else {
            Tiles::new(entries).map(Self::Sparse)
        }
    }

    /// `y = after·X·(before·x)`, where `scales` is `[before, after]`. Returns the typical relative
    /// error.
    pub(super) fn multiply(
        &self,
        precision: Precision,
        columns: usize,
        (x, y): (&[f64], &mut [f64]),
        scales: [f64; 2],
        scratch: &mut Scratch,
    ) -> f64 {
        match self {
            Self::Dense(triangle) => {
                let coarse = precision == Precision::Half && triangle.has_halves();
                triangle.multiply(coarse, columns, x, y, scales, scratch);
                if coarse { Precision::Half } else { Precision::Single }.error()
            }
            Self::Sparse(tiles) => {
                tiles.multiply(columns, x, y, scales, scratch);
                tiles.error
            }
        }
    }
}
