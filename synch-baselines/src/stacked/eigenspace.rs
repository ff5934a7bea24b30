//! The top `d` eigenvectors, by subspace iteration with momentum.
//!
//! With the right momentum this is Chebyshev's iteration on the rest of the spectrum, whose width
//! the Frobenius norm gives away.

use super::lanes::{LANES, Lanes, Number, Row, Square, dot, factorise, inner_products, times};
use super::matrix::Matrix;

/// Products after which a problem is left to the general solver.
const MAX_PRODUCTS: usize = 80;
/// The spectrum's edge is taken to be at most this share of the top eigenvalues.
const WIDEST: f64 = 0.9;

pub(super) struct Eigenspace<const P: usize, const D: usize> {
    /// Each lane's vectors, as they were when it converged.
    pub vectors: Vec<Row<P, D>>,
    start: Vec<Row<P, D>>,
    current: Vec<Row<P, D>>,
    previous: Vec<Row<P, D>>,
    image: Vec<Row<P, D>>,
}

impl<const P: usize, const D: usize> Eigenspace<P, D> {
    pub fn new(nodes: usize) -> Self {
        let [vectors, mut start, current, previous, image] =
            [(); 5].map(|()| vec![[Number::ZERO; D]; nodes * D]);
        // The first node's columns are near the eigenvectors already, and the rest is against symmetry.
        let mut noise = vec![[0.0; 2]; nodes * D * D];
        synch_linalg::vector::fill_random(0, noise.as_flattened_mut());
        for (k, (entry, [re, im])) in start.as_flattened_mut().iter_mut().zip(noise).enumerate() {
            let unit = f64::from(k / D == k % D);
            *entry = Number::new(Lanes::splat(unit + 0.01 * re), Lanes::splat(0.01 * im));
        }
        Self { vectors, start, current, previous, image }
    }

    /// Says in which lanes it reached the relative residual `tolerance`.
    #[inline(always)]
    pub fn find(&mut self, matrix: &Matrix<P, D>, tolerance: f64) -> [bool; LANES] {
        let (rest, mut found) = ((matrix.size() - D) as f64, [false; LANES]);
        let squares = dot(&matrix.entries, &matrix.entries);
        self.previous.fill([Number::ZERO; D]);
        matrix.multiply(&self.start, &mut self.current);
        for _ in 0..MAX_PRODUCTS {
            self.orthonormalise();
            matrix.multiply(&self.current, &mut self.image);
            let projected = inner_products(&self.current, &self.image);
            let (mut residual, mut trace) = (Lanes::ZERO, Lanes::ZERO);
            for (row, image) in self.current.iter().zip(&self.image) {
                for (fitted, entry) in times(row, &projected).into_iter().zip(image) {
                    residual = residual + (*entry - fitted).dot(*entry - fitted);
                }
            }
            (0..D).for_each(|k| trace = trace + projected[k][k].re());
            let top = dot(projected.as_flattened(), projected.as_flattened());
            // X has no trace, so the other eigenvalues lie about a centre below zero.
            let centre = trace * Lanes::splat(-1.0 / rest);
            let variance = (squares - top) * Lanes::splat(rest.recip()) - centre * centre;
            let reach = trace * Lanes::splat(WIDEST / D as f64) - centre;
            let momentum =
                Lanes::each(|lane| variance.0[lane].min(0.25 * reach.0[lane] * reach.0[lane]));

            for lane in 0..LANES {
                if !found[lane] && residual.0[lane] <= tolerance * tolerance * top.0[lane] {
                    found[lane] = is_positive(projected, lane);
                    copy_lane(lane, self.current.as_flattened(), self.vectors.as_flattened_mut());
                }
            }
            if (0..LANES).all(|lane| found[lane] || !matrix.is_sound[lane]) {
                break;
            }
            let rows = self.previous.as_flattened_mut().iter_mut().zip(self.current.as_flattened());
            for ((previous, current), image) in rows.zip(self.image.as_flattened()) {
                *previous = *image - current.scaled(centre) - previous.scaled(momentum);
            }
            std::mem::swap(&mut self.previous, &mut self.current);
        }
        found
    }

    /// Makes the current vectors orthonormal, and does the same to the previous ones as to them.
    #[inline(always)]
    fn orthonormalise(&mut self) {
        let mut factor = inner_products(&self.current, &self.current);
        factorise(D, factor.as_flattened_mut());
        for row in self.current.iter_mut().chain(&mut self.previous) {
            for j in 0..D {
                let mut sum = Number::ZERO;
                (0..j).for_each(|k| sum = sum.plus(row[k], factor[j][k].conjugate()));
                row[j] = (row[j] - sum).scaled(factor[j][j].re());
            }
        }
    }
}

/// Whether the eigenvalues are above zero. The iteration finds the largest in size, of either sign.
#[inline(always)]
fn is_positive<const P: usize, const D: usize>(mut projected: Square<P, D>, lane: usize) -> bool {
    factorise(D, projected.as_flattened_mut());
    projected[D - 1][D - 1].re().0[lane].is_finite()
}

#[inline(always)]
pub(super) fn copy_lane<const P: usize>(lane: usize, from: &[Number<P>], to: &mut [Number<P>]) {
    for (from, to) in from.iter().zip(to) {
        (0..P).for_each(|part| to.0[part].0[lane] = from.0[part].0[lane]);
    }
}
