//! Rigid motions of the plane (`D` = 2) and of space (`D` = 3), and their small changes.
//!
//! A *turn* `ω` takes `R` to about `(I + Ω)·R`, in the world's frame. It has `A` coordinates: one in
//! the plane, and three in space.

use synch_linalg::block;

pub(super) type Vector<const D: usize> = [f64; D];
pub(super) type Square<const D: usize> = [[f64; D]; D];

#[derive(Clone, Copy)]
pub(super) struct Motion<const D: usize> {
    pub rotation: Square<D>,
    pub translation: Vector<D>,
}

impl<const D: usize> Motion<D> {
    pub fn identity() -> Self {
        Self { rotation: square(|i, j| f64::from(i == j)), translation: [0.0; D] }
    }

    /// From a homogeneous matrix by rows.
    pub fn from_matrix(matrix: &[f64]) -> Self {
        Self {
            rotation: square(|i, j| matrix[i * (D + 1) + j]),
            translation: vector(|i| matrix[i * (D + 1) + D]),
        }
    }

    pub fn push_matrix(&self, out: &mut Vec<f64>) {
        for (row, &last) in self.rotation.iter().zip(&self.translation) {
            out.extend(row);
            out.push(last);
        }
        out.extend([0.0; D]);
        out.push(1.0);
    }

    pub fn times(&self, other: &Self) -> Self {
        let moved = apply(&self.rotation, &other.translation);
        Self {
            rotation: product(&self.rotation, &other.rotation),
            translation: vector(|i| self.translation[i] + moved[i]),
        }
    }

    pub fn inverse(&self) -> Self {
        let rotation = transposed(&self.rotation);
        Self { rotation, translation: apply(&rotation, &scaled(-1.0, &self.translation)) }
    }
}

#[inline(always)]
pub(super) fn vector<const D: usize>(entry: impl Fn(usize) -> f64) -> Vector<D> {
    let mut out = [0.0; D];
    (0..D).for_each(|i| out[i] = entry(i));
    out
}

#[inline(always)]
pub(super) fn square<const D: usize>(entry: impl Fn(usize, usize) -> f64) -> Square<D> {
    let mut out = [[0.0; D]; D];
    (0..D).for_each(|i| out[i] = vector(|j| entry(i, j)));
    out
}

#[inline(always)]
pub(super) fn scaled<const D: usize>(factor: f64, a: &Vector<D>) -> Vector<D> {
    vector(|i| factor * a[i])
}

#[inline(always)]
pub(super) fn dot<const D: usize>(a: &Vector<D>, b: &Vector<D>) -> f64 {
    (0..D).map(|i| a[i] * b[i]).sum()
}

#[inline(always)]
pub(super) fn add<const D: usize>(factor: f64, a: &Vector<D>, out: &mut Vector<D>) {
    (0..D).for_each(|i| out[i] += factor * a[i]);
}

#[inline(always)]
pub(super) fn apply<const D: usize>(a: &Square<D>, x: &Vector<D>) -> Vector<D> {
    vector(|i| dot(&a[i], x))
}

#[inline(always)]
pub(super) fn transposed<const D: usize>(a: &Square<D>) -> Square<D> {
    square(|i, j| a[j][i])
}

#[inline(always)]
pub(super) fn product<const D: usize>(a: &Square<D>, b: &Square<D>) -> Square<D> {
    square(|i, j| (0..D).map(|k| a[i][k] * b[k][j]).sum())
}

#[inline(always)]
pub(super) fn distance_squared<const D: usize>(a: &Square<D>, b: &Square<D>) -> f64 {
    block::distance_squared(a.as_flattened(), b.as_flattened())
}

/// The row and the column at which `Ω` has this coordinate of `ω`. It has the opposite across.
#[inline(always)]
const fn plane<const A: usize>(axis: usize) -> [usize; 2] {
    if A == 1 { [1, 0] } else { [(axis + 2) % 3, (axis + 1) % 3] }
}

/// `Ω·arm`: how a turn moves the end of an arm.
#[inline(always)]
pub(super) fn swing<const D: usize, const A: usize>(
    turn: &Vector<A>,
    arm: &Vector<D>,
) -> Vector<D> {
    let mut out = [0.0; D];
    for (axis, angle) in turn.iter().enumerate() {
        let [i, j] = plane::<A>(axis);
        out[i] += angle * arm[j];
        out[j] -= angle * arm[i];
    }
    out
}

/// The adjoint of [`swing`].
#[inline(always)]
pub(super) fn torque<const D: usize, const A: usize>(
    arm: &Vector<D>,
    force: &Vector<D>,
) -> Vector<A> {
    axial(&square::<D>(|i, j| force[i] * arm[j]))
}

/// The `v` with `tr(ΩᵀC) = ω·v`. For a rotation it is twice the sine of the angle, along the axis.
#[inline(always)]
pub(super) fn axial<const D: usize, const A: usize>(c: &Square<D>) -> Vector<A> {
    vector(|axis| {
        let [i, j] = plane::<A>(axis);
        c[i][j] - c[j][i]
    })
}

/// The `N` with `tr(Ω_a·Ω_b·C) = −ω_aᵀ·N·ω_b`.
#[inline(always)]
pub(super) fn inertia<const D: usize, const A: usize>(c: &Square<D>) -> Square<A> {
    let trace: f64 = (0..D).map(|i| c[i][i]).sum();
    square(|i, j| if A == 1 { trace } else { f64::from(i == j) * trace - c[i][j] })
}

/// The rotation after a turn of any size, by Cayley's transform, which is right to second order.
#[inline(always)]
pub(super) fn turned<const D: usize, const A: usize>(
    turn: &Vector<A>,
    rotation: &Square<D>,
) -> Square<D> {
    let factor = 4.0 / (4.0 + dot(turn, turn));
    let mut columns = transposed(rotation);
    for column in &mut columns {
        let once = swing(turn, column);
        add(factor, &once, column);
        add(0.5 * factor, &swing(turn, &once), column);
    }
    transposed(&columns)
}

/// Runs the body with the constants `D`, `A` and `K = D + A` of a dimension, 2 or 3.
macro_rules! in_dimension {
    ($dim:expr => $function:ident($($argument:expr),*)) => {
        match $dim {
            2 => $function::<2, 1, 3>($($argument),*),
            _ => $function::<3, 3, 6>($($argument),*),
        }
    };
}
pub(super) use in_dimension;
