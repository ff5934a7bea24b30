//! The block diagonal matrix `D` by which `X` is normalised.

use std::sync::OnceLock;

use synch_linalg::{
    BlockMatrix, Cholesky, Field, NodeFactors, block, dense, parallel, polar_factors, vector,
    with_size,
};

/// The share of its mean eigenvalue added to a block of `D`, so that none is singular.
const FLOOR: f64 = 1e-12;
/// A direction with less than this share of it is not measured at all.
const UNMEASURED: f64 = 1e-6;
/// `D − X` is singular without noise. A larger shift than the first stalls on long chains; the
/// second is for when rounding still leaves a negative pivot.
const SHIFTS: [f64; 2] = [1e-11, 1e-7];

/// A positive definite `D = R·Rᴴ` with `D ⪰ X`, one block per node.
pub struct Normaliser<T> {
    dim: usize,
    blocks: Vec<T>,
    /// The blocks of `R⁻¹`, which serves as `D^-½` does and is far cheaper.
    inverse_roots: Vec<T>,
    adjoint_roots: OnceLock<Vec<T>>,
    factors: OnceLock<NodeFactors>,
    unevenness: f64,
}

impl<T: Field> Normaliser<T> {
    /// `D_j = Σ w(X_jk X_jkᴴ)^½`.
    #[inline(never)]
    pub fn new(matrix: &BlockMatrix<T>) -> Self {
        let (d, mut blocks) = (matrix.dim(), matrix.absolute_degrees());
        for (entries, degree) in blocks.chunks_exact_mut(d * d).zip(matrix.degrees()) {
            let mean = block::trace(d, entries) / d as f64;
            if matrix.is_partial() {
                fill_null_space(d, mean, entries);
            }
            let empty = mean <= 1e-100 * degree * matrix.entry_scale();
            block::shift(
                d,
                if empty { degree * matrix.entry_scale() } else { FLOOR * mean },
                entries,
            );
        }
        Self::of_blocks(d, blocks)
    }

    /// A multiple of the identity, which leaves `X`'s eigenvectors alone.
    pub(crate) fn uniform(matrix: &BlockMatrix<T>, multiple: f64) -> Self {
        let mut blocks = block::identities(matrix.dim(), matrix.nodes());
        blocks.iter_mut().for_each(|entry| *entry *= multiple);
        Self::of_blocks(matrix.dim(), blocks)
    }

    pub(crate) fn largest_eigenvalue(&self) -> f64 {
        let (d, mut largest) = (self.dim, 0.0);
        for entries in self.blocks.chunks_exact(d * d) {
            let row_sums = entries
                .chunks_exact(d)
                .map(|row| row.iter().map(|entry| entry.modulus()).sum::<f64>());
            if row_sums.fold(0.0, f64::max) > largest * (1.0 + FLOOR) {
                largest =
                    dense::eigen(d, entries).map_or(largest, |eigen| eigen.values[0].max(largest));
            }
        }
        largest
    }

    fn of_blocks(dim: usize, blocks: Vec<T>) -> Self {
        let mut inverse_roots = vec![T::ZERO; blocks.len()];
        let pieces = parallel::map_items(&mut inverse_roots, dim * dim, |first, roots| {
            let (mut spoiled, mut worst) = (vec![T::ZERO; dim * dim], 0.0);
            with_size!(dim => {
                for (entries, root) in blocks[first * dim * dim..].chunks_exact(dim * dim).zip(roots.chunks_exact_mut(dim * dim)) {
                    // Rounding can leave a nearly singular block indefinite.
                    for lift in [0.0, 1e-9, 1.0] {
                        spoiled[..dim * dim].copy_from_slice(entries);
                        block::shift(dim, lift * block::trace(dim, entries), &mut spoiled);
                        if block::inverse_root(dim, &mut spoiled, root).is_some() {
                            break;
                        }
                    }
                    worst = f64::max(worst, block::trace(dim, entries) * block::norm_squared(root));
                }
            });
            worst / (dim * dim) as f64
        });
        Self {
            dim,
            blocks,
            inverse_roots,
            adjoint_roots: OnceLock::new(),
            factors: OnceLock::new(),
            unevenness: pieces.into_iter().fold(1.0, f64::max),
        }
    }

    /// The largest product of a block's mean eigenvalue and its inverse's: one for multiples of the
    /// identity.
    pub(crate) fn unevenness(&self) -> f64 {
        self.unevenness
    }

    /// The mean eigenvalue of a node's block of `D⁻¹`.
    pub(crate) fn mean_inverse(&self, node: usize) -> f64 {
        block::norm_squared(block::at(&self.inverse_roots, self.dim.pow(2), node)) / self.dim as f64
    }

    /// `R⁻¹` in single precision.
    pub(crate) fn factors(&self, matrix: &BlockMatrix<T>) -> &NodeFactors {
        self.factors.get_or_init(|| NodeFactors::new(matrix, &self.inverse_roots))
    }

    /// `y = R⁻ᴴ·x`.
    pub(crate) fn expand(&self, x: &[T], y: &mut [T]) {
        vector::multiply_blocks(self.dim, &self.inverse_roots, true, x, None, y);
    }

    /// `y = R⁻¹·x − minus`.
    pub(crate) fn reduce(&self, x: &[T], minus: Option<&[T]>, y: &mut [T]) {
        vector::multiply_blocks(self.dim, &self.inverse_roots, false, x, minus, y);
    }

    /// `x ← D^½·R⁻ᴴ·x`, which is unitary: the polar factor of `R⁻ᴴ`.
    pub(crate) fn symmetrise(&self, x: &mut [T]) {
        let mut turns = self.inverse_roots.clone();
        polar_factors(self.dim, &mut turns);
        vector::multiply_blocks(self.dim, &turns, true, &Vec::from(&*x), None, x);
    }

    /// `y = R·x`, or `Rᴴ·x`.
    pub(crate) fn multiply_root(&self, adjoint: bool, x: &[T], y: &mut [T]) {
        let adjoints = parallel::once(&self.adjoint_roots, || {
            // `Rᴴ = R⁻¹·D`.
            let mut adjoints = self.blocks.clone();
            self.reduce(&self.blocks, None, &mut adjoints);
            adjoints
        });
        vector::multiply_blocks(self.dim, adjoints, !adjoint, x, None, y);
    }

    /// Factorises `(1 + shift)·D − X` for a shift of `extra` and a tiny amount.
    pub fn factorise<'a>(&self, matrix: &'a BlockMatrix<T>, extra: f64) -> Option<Cholesky<'a, T>> {
        // Rounding is not why a factor below `D − X` fails.
        SHIFTS[..if extra < 0.0 { 1 } else { 2 }].iter().find_map(|shift| {
            let diagonal: Vec<T> =
                self.blocks.iter().map(|&entry| entry * (1.0 + extra + shift)).collect();
            matrix.factorise(&diagonal)
        })
    }
}

/// Gives the directions that no edge measures the `mean` eigenvalue. `X` is zero along them, so this
/// leaves them out, where a small floor would magnify their rounding.
fn fill_null_space<T: Field>(d: usize, mean: f64, entries: &mut [T]) {
    let is_diagonal =
        entries.iter().enumerate().all(|(k, &entry)| k % (d + 1) == 0 || entry == T::ZERO);
    if is_diagonal {
        let unmeasured =
            entries.iter_mut().step_by(d + 1).filter(|entry| entry.re() <= UNMEASURED * mean);
        return unmeasured.for_each(|entry| *entry = T::from_real(mean));
    }
    let Some(dense::Eigen { values, vectors }) = dense::eigen(d, entries) else { return };
    for column in (0..d).filter(|&column| values[column] <= UNMEASURED * mean) {
        for (k, entry) in entries.iter_mut().enumerate() {
            *entry += vectors[k / d * d + column] * vectors[k % d * d + column].conjugate() * mean;
        }
    }
}
