//! The two manifolds on which the cost is minimised: the group's, and the relaxation's.

use bytemuck::{cast_slice, cast_slice_mut};
use synch_linalg::{Field, block, parallel, vector, with_size};
use synch_traits::CompactGroup;
use synch_traits::engine::Part;

use crate::point::{Point, hermitian_products};
use crate::preconditioner::Preconditioner;

/// Tangent vectors in orthonormal real coordinates, with a preconditioner for the Hessian.
pub(crate) trait Geometry<T: Field> {
    /// The coordinates at a node.
    fn width(&self, rank: usize) -> usize;
    /// The tangent vector with these coordinates.
    fn lift(&self, at: &Point<T>, coordinates: &[f64], out: &mut [T]);
    /// The coordinates of the tangent part of `vector`.
    fn flatten(&self, at: &Point<T>, vector: &[T], out: &mut [f64]);
    /// Brings blocks near the manifold onto it.
    fn retract(&self, blocks: &mut [T]);
    fn precondition(&self, at: &Point<T>, coordinates: &mut [f64]);
    /// Whether the preconditioner is a factor, as on a thin graph.
    fn is_factorised(&self) -> bool;
    /// The iterations after which the preconditioner counts as too weak.
    fn patience(&self) -> usize;
    /// Moves on to a stronger preconditioner, or else gives this one all the time it needs.
    fn escalate(&mut self, stronger: bool);
}

macro_rules! preconditioned {
    () => {
        fn is_factorised(&self) -> bool {
            self.preconditioner.factor.is_some()
        }
        fn patience(&self) -> usize {
            self.preconditioner.route.patience
        }
        fn escalate(&mut self, stronger: bool) {
            match stronger {
                true => self.preconditioner.escalate(),
                false => self.preconditioner.route.patience = usize::MAX,
            }
        }
    };
}

/// `Gⁿ`, with tangent vectors `Z_j·Ω_j` for `Ω_j` in the Lie algebra.
pub(crate) struct OnGroup<'a, T: Field> {
    part: &'a Part<T>,
    algebra: Algebra,
    preconditioner: Preconditioner<'a, f64>,
}

/// An orthonormal basis by its nonzero reals, as `(coordinate, place in the block, value)`.
struct Algebra {
    freedom: usize,
    terms: Vec<(usize, usize, f64)>,
}

impl<'a, T: Field> OnGroup<'a, T> {
    /// The group must not be finite.
    pub(crate) fn new(part: &'a Part<T>) -> Self {
        let algebra =
            Algebra { freedom: part.group.degrees_of_freedom(), terms: part.group.algebra_terms() };
        Self { part, algebra, preconditioner: Preconditioner::laplacian(part) }
    }
}

/// Nodes handled together, so that each term of the algebra is one loop over them.
const BATCH: usize = 64;

impl<T: Field> Geometry<T> for OnGroup<'_, T> {
    fn width(&self, _: usize) -> usize {
        self.algebra.freedom
    }

    fn lift(&self, at: &Point<T>, coordinates: &[f64], out: &mut [T]) {
        let (d, Algebra { freedom, terms }) = (at.rank, &self.algebra);
        parallel::map_items(out, d * d, |first, out| {
            let mut skew = vec![T::ZERO; BATCH * d * d];
            for (first, out) in (first..).step_by(BATCH).zip(out.chunks_mut(BATCH * d * d)) {
                let (skew, own) = (&mut skew[..out.len()], &coordinates[first * freedom..]);
                skew.fill(T::ZERO);
                for &(coordinate, place, value) in terms {
                    let places = cast_slice_mut::<T, f64>(skew)[place..]
                        .iter_mut()
                        .step_by(d * d * T::PARTS);
                    places
                        .zip(own[coordinate..].iter().step_by(*freedom))
                        .for_each(|(to, from)| *to += value * from);
                }
                vector::multiply_each(d, d, &at.blocks[first * d * d..], false, skew, out);
            }
        });
    }

    fn flatten(&self, at: &Point<T>, vector: &[T], out: &mut [f64]) {
        let (d, Algebra { freedom, terms }) = (at.rank, &self.algebra);
        parallel::map_items(out, *freedom, |first, out| {
            let mut local = vec![T::ZERO; BATCH * d * d];
            for (first, out) in (first..).step_by(BATCH).zip(out.chunks_mut(BATCH * freedom)) {
                let (local, start) = (&mut local[..out.len() / freedom * d * d], first * d * d);
                vector::multiply_each(d, d, &at.blocks[start..], true, &vector[start..], local);
                out.fill(0.0);
                for &(coordinate, place, value) in terms {
                    let places =
                        cast_slice::<T, f64>(local)[place..].iter().step_by(d * d * T::PARTS);
                    out[coordinate..]
                        .iter_mut()
                        .step_by(*freedom)
                        .zip(places)
                        .for_each(|(to, from)| *to += value * from);
                }
            }
        });
    }

    fn retract(&self, blocks: &mut [T]) {
        self.part.round(blocks);
    }

    fn precondition(&self, _: &Point<T>, coordinates: &mut [f64]) {
        // Turning all nodes alike changes no cost, so steps are kept out of that direction.
        let (freedom, degrees) = (self.algebra.freedom, self.part.matrix.degrees());
        with_size!(freedom => {
          recentre(freedom, degrees, coordinates, |degree| [1.0, degree]);
          self.preconditioner.apply(freedom, coordinates);
          recentre(freedom, degrees, coordinates, |degree| [degree, 1.0]);
        });
    }

    preconditioned!();
}

/// Makes a weighted sum over the nodes zero; `shares` gives a node's weight in that sum, and its
/// share of the correction.
#[inline(always)]
fn recentre(
    width: usize,
    degrees: &[f64],
    coordinates: &mut [f64],
    shares: impl Fn(f64) -> [f64; 2],
) {
    let (mut sum, mut total) = (vec![0.0; width], 0.0);
    for (own, &degree) in coordinates.chunks_exact(width).zip(degrees) {
        block::add_scaled(shares(degree)[0], own, &mut sum[..width]);
        total += degree;
    }
    sum.iter_mut().for_each(|entry| *entry /= -total);
    for (own, &degree) in coordinates.chunks_exact_mut(width).zip(degrees) {
        block::add_scaled(shares(degree)[1], &sum[..width], own);
    }
}

/// Blocks of any rank with orthonormal rows. A tangent vector is its own coordinates.
pub(crate) struct Relaxed<'a, T: Field> {
    part: &'a Part<T>,
    preconditioner: Preconditioner<'a, T>,
}

impl<'a, T: Field> Relaxed<'a, T> {
    pub(crate) fn new(part: &'a Part<T>, cost: f64) -> Self {
        Self { part, preconditioner: Preconditioner::connection(part, cost, None) }
    }
}

impl<T: Field> Geometry<T> for Relaxed<'_, T> {
    fn width(&self, rank: usize) -> usize {
        self.part.matrix.dim() * rank * T::PARTS
    }

    fn lift(&self, _: &Point<T>, coordinates: &[f64], out: &mut [T]) {
        out.copy_from_slice(cast_slice(coordinates));
    }

    fn flatten(&self, at: &Point<T>, vector: &[T], out: &mut [f64]) {
        let d = self.part.matrix.dim();
        let mut normal = vec![T::ZERO; self.part.matrix.nodes() * d * d];
        hermitian_products(d, vector, &at.blocks, &mut normal);
        vector::multiply_blocks(d, &normal, false, &at.blocks, None, cast_slice_mut(out));
        vector::combine(1.0, cast_slice(vector), -1.0, out);
    }

    /// Gram–Schmidt on the rows, twice for accuracy.
    fn retract(&self, blocks: &mut [T]) {
        let (d, length) = (self.part.matrix.dim(), blocks.len() / self.part.matrix.nodes());
        parallel::map_items(blocks, length, |_, blocks| {
            for own in blocks.chunks_exact_mut(length) {
                let rank = length / d;
                for row in 0..d {
                    let (known, rest) = own.split_at_mut(row * rank);
                    let row = &mut rest[..rank];
                    for other in known.chunks_exact(rank).chain(known.chunks_exact(rank)) {
                        let along: T =
                            row.iter().zip(other).map(|(&a, &b)| a * b.conjugate()).sum();
                        row.iter_mut().zip(other).for_each(|(entry, &b)| *entry -= along * b);
                    }
                    let factor = block::norm_squared(row).sqrt().recip();
                    row.iter_mut().for_each(|entry| *entry *= factor);
                }
            }
        });
    }

    fn precondition(&self, at: &Point<T>, coordinates: &mut [f64]) {
        self.preconditioner.apply(at.rank, cast_slice_mut(coordinates));
        if self.is_factorised() {
            let solved: Vec<T> = cast_slice(coordinates).to_vec();
            self.flatten(at, &solved, coordinates);
        }
    }

    preconditioned!();
}
