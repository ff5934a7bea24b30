//! Products on vectors that stay in single precision from one to the next.
//!
//! On a sparse graph, converting and scaling the vectors would cost more than the product does.

use bytemuck::cast_slice;

use super::BlockMatrix;
use super::sparse::SparseMatrix;
use crate::padded::Padding;
use crate::{Field, Scratch, block};

/// A larger factor belongs to a node whose entries underflow anyway.
const LARGEST_FACTOR: f64 = 1e12;

/// A block diagonal matrix `F` for which `F·X·Fᴴ` has a norm of about one, in single precision.
pub struct NodeFactors {
    blocks: Vec<f32>,
    adjoints: Vec<f32>,
}

impl NodeFactors {
    /// From one block for each node of the `matrix`.
    pub fn new<T: Field>(matrix: &BlockMatrix<T>, blocks: &[T]) -> Self {
        let (d, scale) = (matrix.dim(), matrix.entry_scale().sqrt());
        let mut adjoints = blocks.to_vec();
        for (from, to) in blocks.chunks_exact(d * d).zip(adjoints.chunks_exact_mut(d * d)) {
            block::adjoint(d, from, to);
        }
        let narrow = |&entry: &f64| (entry * scale).clamp(-LARGEST_FACTOR, LARGEST_FACTOR) as f32;
        let [blocks, adjoints] =
            [blocks, &adjoints].map(|all| cast_slice(all).iter().map(narrow).collect());
        Self { blocks, adjoints }
    }
}

/// The operator `scale·P + shift`, where `P` is `X` or `F·X·Fᴴ` in units that suit single precision.
pub struct SingleProduct<'a> {
    matrix: &'a SparseMatrix,
    padding: Padding,
    factors: Option<&'a NodeFactors>,
    scratch: &'a mut Scratch,
    /// The factor of `P`.
    pub scale: f64,
    /// The multiple of the identity.
    pub shift: f64,
    /// The relative error of a product.
    pub error: f64,
}

impl<'a> SingleProduct<'a> {
    /// `None` if a row of `width` reals does not fit one pass over the matrix.
    pub(super) fn new(
        matrix: &'a SparseMatrix,
        width: usize,
        entry_scale: f64,
        factors: Option<&'a NodeFactors>,
        scratch: &'a mut Scratch,
    ) -> Option<Self> {
        let padding = matrix.padding(width);
        let scale = if factors.is_some() { 1.0 } else { entry_scale };
        let product =
            Self { matrix, padding, factors, scratch, scale, shift: 0.0, error: matrix.error };
        (padding.taken == width).then_some(product)
    }

    pub(crate) fn padding(&self) -> Padding {
        self.padding
    }

    /// `y = P·x`. Returns the relative error.
    pub(crate) fn apply(&mut self, x: &[f32], y: &mut [f32]) -> f64 {
        let (matrix, lanes) = (self.matrix, self.padding.lanes);
        let memory = self.scratch.get(matrix.shares() * x.len());
        let (sum, spare) = memory.split_at_mut(x.len());
        match self.factors {
            None => matrix.multiply_padded(lanes, x, y, spare),
            Some(factors) => {
                matrix.multiply_nodes(lanes, &factors.adjoints, x, y);
                matrix.multiply_padded(lanes, y, sum, spare);
                matrix.multiply_nodes(lanes, &factors.blocks, sum, y);
            }
        }
        self.error
    }
}
