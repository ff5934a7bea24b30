//! The dense path for many small problems: four at a time, one to a SIMD lane.
//!
//! It gives only the answers that it has checked. A problem that is invalid, disconnected or slow
//! to converge is left to the general solvers.

mod eigenspace;
mod elements;
mod lanes;
mod matrix;
mod stack;

use std::ops::Range;

use synch_linalg::{Field, vectorised};
use synch_traits::{AnyGroup, CompactGroup, Kind};

use self::eigenspace::Eigenspace;
use self::elements::Elements;
use self::lanes::LANES;
use self::matrix::Matrix;
pub use self::stack::{Reals, Stack};

/// Past this many rows, four matrices outgrow the cache and one at a time is quicker.
const MOST_ROWS: usize = 200;
/// The relative residual of the eigenvectors as a result, and as a start; and the size of the last power step.
const TOLERANCES: [f64; 3] = [1e-7, 1e-2, 1e-10];

/// The estimators that have a dense path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DenseMethod {
    /// The paper's.
    SpectralPlain,
    /// The MLE, with its proof.
    Certified,
}

/// A problem that the dense path has solved.
#[derive(Clone, Copy, Debug)]
pub struct DenseSolution<'a, T> {
    /// Its place in the stack.
    pub problem: usize,
    /// The elements, with the first at the identity.
    pub blocks: &'a [T],
    /// `Σ w·Re tr(Xᴴ Z_i Z_jᴴ)`.
    pub alignment: f64,
    /// `Σ w`.
    pub weight: f64,
    /// `Σ w‖X‖²`.
    pub size: f64,
    /// `Σ w²‖X‖²`.
    pub power: f64,
}

/// Hands each of these `problems` that it can solve to `deliver`. The stack must have been
/// [checked](Stack::count) for the group.
pub fn solve_densely<T: Field>(
    group: &AnyGroup<T>,
    stack: &Stack,
    method: DenseMethod,
    problems: Range<usize>,
    deliver: &mut dyn FnMut(DenseSolution<'_, T>),
) {
    let rows = stack.nodes * group.dim();
    if stack.nodes < 3 || rows > MOST_ROWS {
        return;
    }
    // The general solvers treat other groups in a smaller form, and that changes a spectral estimate.
    match (T::IS_COMPLEX, group.dim(), group.kind()) {
        (true, 1, Kind::Unitary) => in_lanes::<T, 2, 1>(group, stack, method, problems, deliver),
        (false, 1, Kind::Unitary) => in_lanes::<T, 1, 1>(group, stack, method, problems, deliver),
        (false, 3, Kind::Unitary | Kind::Rotations) => {
            in_lanes::<T, 1, 3>(group, stack, method, problems, deliver)
        }
        _ => {}
    }
}

fn in_lanes<T: Field, const P: usize, const D: usize>(
    group: &AnyGroup<T>,
    stack: &Stack,
    method: DenseMethod,
    problems: Range<usize>,
    deliver: &mut dyn FnMut(DenseSolution<'_, T>),
) {
    let (mut matrix, mut eigenspace, mut elements) = (
        Matrix::<P, D>::new(stack.nodes),
        Eigenspace::new(stack.nodes),
        Elements::new(stack.nodes),
    );
    let both = |a: [bool; LANES], b: [bool; LANES]| [0, 1, 2, 3].map(|lane| a[lane] && b[lane]);
    let certifies = method == DenseMethod::Certified;
    for first in problems.clone().step_by(LANES) {
        vectorised!(
            matrix.load::<T>(stack, [0, 1, 2, 3].map(|lane| (first + lane).min(problems.end - 1)))
        );
        let mut is_solved = both(
            matrix.is_sound,
            vectorised!(eigenspace.find(&matrix, TOLERANCES[usize::from(certifies)])),
        );
        is_solved = both(is_solved, vectorised!(elements.round(group, &eigenspace.vectors)));
        if certifies {
            is_solved = both(
                is_solved,
                vectorised!(elements.descend(group, &matrix, is_solved, TOLERANCES[2])),
            );
        }
        let (fit, totals) = (vectorised!(elements.fit(&matrix)), matrix.totals);
        if certifies {
            is_solved = both(is_solved, vectorised!(elements.prove(&matrix)));
        }
        for ((lane, blocks), problem) in
            vectorised!(elements.finished()).enumerate().zip(first..problems.end)
        {
            if is_solved[lane] {
                let [weight, size, power] =
                    [totals.weight, totals.size, totals.power].map(|sum| sum.0[lane]);
                deliver(DenseSolution {
                    problem,
                    blocks,
                    alignment: fit.0[lane] / 2.0,
                    weight,
                    size,
                    power,
                });
            }
        }
    }
}
