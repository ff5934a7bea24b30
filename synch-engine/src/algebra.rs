//! Small moves of an assignment, `Z_j → Z_j·(I + Ω_j)`, by the coordinates of each `Ω_j` in the Lie
//! algebra. In those the cost's Hessian is near the graph's Laplacian.

use bytemuck::{cast_slice, cast_slice_mut};
use synch_linalg::{Field, Route, block, parallel, vector, with_size};
use synch_traits::CompactGroup;

use crate::Problem;

/// Nodes handled together, so that each term of the algebra is one loop over them.
const BATCH: usize = 64;

/// The Lie algebra of a problem's group, which must not be finite.
pub struct Algebra<'a, T: Field> {
    problem: &'a Problem<'a, T>,
    /// The coordinates at each node.
    pub freedom: usize,
    /// An orthonormal basis by its nonzero reals, as `(coordinate, place in the block, value)`.
    terms: Vec<(usize, usize, f64)>,
}

impl<'a, T: Field> Algebra<'a, T> {
    /// That of the problem's group.
    pub fn new(problem: &'a Problem<'a, T>) -> Self {
        let group = &problem.group;
        Self { problem, freedom: group.degrees_of_freedom(), terms: group.algebra_terms() }
    }

    /// The tangent vector `Z_j·Ω_j` with these coordinates.
    #[inline(never)]
    pub fn lift(&self, elements: &[T], coordinates: &[f64], out: &mut [T]) {
        let Self { freedom, ref terms, .. } = *self;
        let d = self.problem.matrix.dim();
        parallel::map_items(out, d * d, |first, out| {
            let mut skew = vec![T::ZERO; BATCH * d * d];
            for (first, out) in (first..).step_by(BATCH).zip(out.chunks_mut(BATCH * d * d)) {
                let skew = &mut skew[..out.len()];
                skew.fill(T::ZERO);
                for &(coordinate, place, value) in terms {
                    let places = cast_slice_mut::<T, f64>(skew)[place..].iter_mut();
                    let sources =
                        coordinates[first * freedom + coordinate..].iter().step_by(freedom);
                    places
                        .step_by(d * d * T::PARTS)
                        .zip(sources)
                        .for_each(|(to, from)| *to += value * from);
                }
                vector::multiply_each(d, d, &elements[first * d * d..], false, skew, out);
            }
        });
    }

    /// The coordinates of the tangent part of `vector`. For `X·Z` that is minus half the gradient.
    #[inline(never)]
    pub fn flatten(&self, elements: &[T], vector: &[T], out: &mut [f64]) {
        let Self { freedom, ref terms, .. } = *self;
        let d = self.problem.matrix.dim();
        parallel::map_items(out, freedom, |first, out| {
            let mut local = vec![T::ZERO; BATCH * d * d];
            for (first, out) in (first..).step_by(BATCH).zip(out.chunks_mut(BATCH * freedom)) {
                let local = &mut local[..out.len() / freedom * d * d];
                let start = first * d * d;
                vector::multiply_each(d, d, &elements[start..], true, &vector[start..], local);
                out.fill(0.0);
                for &(coordinate, place, value) in terms {
                    let sources =
                        cast_slice::<T, f64>(local)[place..].iter().step_by(d * d * T::PARTS);
                    let places = out[coordinate..].iter_mut().step_by(freedom);
                    places.zip(sources).for_each(|(to, from)| *to += value * from);
                }
            }
        });
    }

    /// Multiplies by about `L⁺`, as well as the route allows. Turning all nodes alike changes no
    /// cost, so the result has no part in that direction.
    #[inline(never)]
    pub fn precondition(&self, coordinates: &mut [f64]) {
        let Self { problem, freedom, .. } = *self;
        let factorised = problem.route() != Route::Products;
        if let Some(laplacian) = factorised.then(|| problem.matrix.laplacian(0.0)).flatten() {
            return laplacian.precondition(freedom, coordinates, 0.0);
        }
        problem.divide_by_strengths(coordinates);
        let degrees = problem.matrix.degrees();
        let scale = -problem.matrix.total_degree().recip();
        with_size!(freedom => {
            let mut mean = vec![0.0; freedom];
            for (node, degree) in coordinates.chunks_exact(freedom).zip(degrees) {
                block::add_scaled(scale * degree, node, &mut mean[..freedom]);
            }
            for node in coordinates.chunks_exact_mut(freedom) {
                block::add_scaled(1.0, &mean[..freedom], node);
            }
        });
    }

    /// Minus half the gradient at `elements`, whose `image` is `X·Z`.
    pub fn descent(&self, elements: &[T], image: &[T]) -> Vec<f64> {
        let mut coordinates = vec![0.0; self.problem.matrix.nodes() * self.freedom];
        self.flatten(elements, image, &mut coordinates);
        coordinates
    }

    /// The Gauss–Newton step, to within a small factor: the way to the nearest stationary point.
    /// Unlike the gradient, it shows a cluster that a light edge holds at the wrong angle.
    pub fn gauss_newton_step(&self, elements: &[T], image: &[T]) -> Vec<f64> {
        let mut step = self.descent(elements, image);
        self.precondition(&mut step);
        step
    }

    /// The elements after a `step` of any length. `spare` is of their size.
    pub fn moved(&self, elements: &[T], step: &[f64], spare: &mut [T]) -> Vec<T> {
        self.lift(elements, step, spare);
        let mut moved = elements.to_vec();
        vector::combine(1.0, spare, 1.0, &mut moved);
        self.problem.round(&mut moved);
        moved
    }

    /// The root mean square of the distances that `coordinates` move each row of an element.
    pub fn distance(&self, coordinates: &[f64]) -> f64 {
        let matrix = &self.problem.matrix;
        (vector::dot(coordinates, coordinates) / (matrix.nodes() * matrix.dim()) as f64).sqrt()
    }
}
