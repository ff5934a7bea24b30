//! The matrix whose top eigenvectors the spectral estimator rounds, with its preconditioner.

use synch_linalg::eigen::Operator;
use synch_linalg::{BlockMatrix, Buffer, Cholesky, Elimination, Field, Precision, Scratch, vector};
use synch_traits::Error;

use crate::Normaliser;

/// A factor is a good preconditioner only for eigenvalues of `D⁻¹X` this near its pole.
const NEAR: f64 = 0.04;
/// The share of its distance to the top Ritz value that a moved pole keeps.
const POLE_STEP: f64 = 0.2;
/// A pole this near has nothing to gain.
const LEAST_DISTANCE: f64 = 1e-7;

/// `L⁻¹·X·L⁻ᴴ − I`, or else `X`, over `norm` where squares would overflow. The
/// shift keeps the digits of eigenvalues just below one.
pub(crate) struct Shifted<'a, T> {
    pub matrix: &'a BlockMatrix<T>,
    normaliser: Option<Normaliser<T>>,
    norm: f64,
    /// Of `(1 + pole)·D − X`.
    factor: Option<Cholesky<'a, T>>,
    pole: f64,
    scratch: Scratch,
    spare: Option<Buffer<T>>,
}

fn spare<T: Field>(spare: &mut Option<Buffer<T>>, length: usize) -> &mut [T] {
    spare.take_if(|buffer| buffer.len() != length);
    spare.get_or_insert_with(|| Buffer::zeros(length))
}

impl<'a, T: Field> Shifted<'a, T> {
    pub(crate) fn new(matrix: &'a BlockMatrix<T>, plain: bool) -> Self {
        Self {
            matrix,
            normaliser: (!plain).then(|| Normaliser::new(matrix)),
            norm: vector::largest(matrix.degrees()) * matrix.entry_scale(),
            factor: None,
            pole: 0.0,
            scratch: Scratch::default(),
            spare: None,
        }
    }

    /// Preconditions by `D − X` from now on. The plain form gets a `D` that keeps its vectors, unless
    /// that would lie far above its Ritz `value`. Says whether that changed the eigenvalues.
    pub(crate) fn factorise(&mut self, elimination: &'a Elimination, value: f64) -> bool {
        let plain = self.normaliser.is_none();
        if plain {
            let bound = Normaliser::new(self.matrix).largest_eigenvalue();
            self.normaliser =
                self.is_near_bound(value, bound).then(|| Normaliser::uniform(self.matrix, bound));
        }
        (self.factor, self.pole) = (None, 0.0);
        self.factor =
            self.normaliser.as_ref().and_then(|own| own.factorise(self.matrix, elimination, 0.0));
        plain && self.normaliser.is_some()
    }

    /// The iterations that cost about as much as another complete factor; unlimited unless one is
    /// in use at this Ritz `value`.
    pub(crate) fn factor_cost(&self, value: f64) -> usize {
        let complete = self.complete_in_use(value);
        complete.map_or(usize::MAX, |own| 6 + (own.work() / own.fill() / 8.0) as usize)
    }

    /// The factor's elimination, if that is complete and preconditions at this Ritz `value`.
    fn complete_in_use(&self, value: f64) -> Option<&'a Elimination> {
        let elimination = self.factor.as_ref()?.elimination();
        (elimination.is_complete() && self.is_near_pole(value)).then_some(elimination)
    }

    /// Factorises again nearer to the Ritz `values`, where noise has left them far from the pole.
    /// That fails, and changes nothing, if it would pass the top eigenvalue.
    pub(crate) fn move_pole(&mut self, values: &[f64]) {
        let (first, last) = (values[0], values[values.len() - 1]);
        let distance = self.pole - first;
        if let (Some(elimination), Some(normaliser)) =
            (self.complete_in_use(last), &self.normaliser)
            && distance > (first - last).max(LEAST_DISTANCE)
        {
            let pole = first + POLE_STEP * distance;
            if let Some(nearer) = normaliser.factorise(self.matrix, elimination, pole) {
                (self.factor, self.pole) = (Some(nearer), pole);
            }
        }
    }

    /// Whether a factor does, or would do, better than a polynomial for this eigenvalue.
    pub(crate) fn is_near_pole(&self, value: f64) -> bool {
        match self.normaliser {
            Some(_) => value > self.pole - NEAR,
            // The guess takes a pass over every block, which an unknown value does not need.
            None if value == f64::INFINITY => true,
            None => {
                let guess = vector::largest(self.matrix.degrees()) * self.matrix.block_scale();
                self.is_near_bound(value, guess)
            }
        }
    }

    fn is_near_bound(&self, value: f64, bound: f64) -> bool {
        value * self.divisor() > (1.0 - NEAR) * bound
    }

    /// `D^-½·V`.
    pub(crate) fn blocks(&self, vectors: &[T]) -> Vec<T> {
        let mut blocks = vectors.to_vec();
        if let Some(normaliser) = &self.normaliser {
            normaliser.expand(vectors, &mut blocks);
        }
        blocks
    }

    pub(crate) fn out_of_range(&self) -> Error {
        Error::parameter(
            "the range of the measurements",
            self.norm,
            "within that of floating point",
        )
    }

    fn divisor(&self) -> f64 {
        if (1e-30..1e30).contains(&self.norm) { 1.0 } else { self.norm }
    }
}

impl<T: Field> Operator<T> for Shifted<'_, T> {
    fn size(&self) -> usize {
        self.matrix.nodes() * self.matrix.dim()
    }

    fn apply(&mut self, precision: Precision, columns: usize, x: &[T], y: &mut [T]) -> f64 {
        let Some(normaliser) = &self.normaliser else {
            let error = self.matrix.multiply_to(precision, columns, x, y, &mut self.scratch);
            if self.divisor() != 1.0 {
                vector::combine(0.0, x, self.divisor().recip(), y);
            }
            return error;
        };
        // The weak directions of a block of D magnify the error of the strong ones.
        let precision = match (normaliser.unevenness(), precision) {
            (1e3.., _) => Precision::Double,
            (2.0.., Precision::Half) => Precision::Single,
            _ => precision,
        };
        let image = spare(&mut self.spare, x.len());
        normaliser.expand(x, y);
        let error = self.matrix.multiply_to(precision, columns, y, image, &mut self.scratch);
        normaliser.reduce(image, Some(x), y);
        error * normaliser.unevenness()
    }

    fn pole(&self, value: f64) -> Option<f64> {
        (self.factor.is_some() && self.is_near_pole(value)).then_some(self.pole)
    }

    /// `Lᴴ·((1 + pole)·D − X)⁻¹·L`, with `L = D·L⁻ᴴ`.
    fn precondition(&mut self, columns: usize, residuals: &mut [T]) {
        let (Some(factor), Some(normaliser)) = (&self.factor, &self.normaliser) else { return };
        let spare = spare(&mut self.spare, residuals.len());
        normaliser.expand(residuals, spare);
        normaliser.multiply(spare, residuals);
        factor.solve(columns, residuals);
        normaliser.multiply(residuals, spare);
        normaliser.reduce(spare, None, residuals);
    }

    fn scale(&self) -> f64 {
        if self.normaliser.is_some() { 1.0 } else { 0.0 }
    }
}
