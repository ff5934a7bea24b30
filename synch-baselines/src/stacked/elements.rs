//! From eigenvectors to elements, and from those to the certified optimum.

use bytemuck::{cast_slice, cast_slice_mut};
use synch_linalg::Field;
use synch_spectral::round_eigenvectors;
use synch_traits::{AnyGroup, CompactGroup, Kind};

use super::eigenspace::copy_lane;
use super::lanes::{LANES, Lanes, Number, Row, dot, factorise, inner_products};
use super::matrix::Matrix;
use crate::certificate::PROOF_SHIFT;

/// A block whose least singular value is below this share of a typical one is left to the general solver.
const FAINT: f64 = 1e-2;
/// Power steps after which a problem is left to Newton's method.
const MAX_STEPS: usize = 150;

pub(super) struct Elements<T, const P: usize, const D: usize> {
    /// `Z`, and `X·Z`.
    pub rows: Vec<Row<P, D>>,
    image: Vec<Row<P, D>>,
    moving: Vec<Row<P, D>>,
    /// The blocks of one lane after another.
    blocks: Vec<T>,
    dual: Vec<Number<P>>,
}

impl<T: Field, const P: usize, const D: usize> Elements<T, P, D> {
    pub fn new(nodes: usize) -> Self {
        let [rows, image, moving] = [(); 3].map(|()| vec![[Number::ZERO; D]; nodes * D]);
        Self { rows, image, moving, blocks: vec![T::ZERO; LANES * nodes * D * D], dual: Vec::new() }
    }

    /// Rounds orthonormal `vectors`, and says in which lanes no block was too faint for that.
    #[inline(always)]
    pub fn round(&mut self, group: &AnyGroup<T>, vectors: &[Row<P, D>]) -> [bool; LANES] {
        let (mut is_clear, least) =
            ([true; LANES], FAINT * (D as f64 / vectors.len() as f64).sqrt());
        for block in vectors.as_chunks::<D>().0 {
            let mut gram = inner_products(block, block);
            factorise(D, gram.as_flattened_mut());
            (0..D * LANES).for_each(|k| {
                is_clear[k % LANES] &= gram[k / LANES][k / LANES].re().0[k % LANES] * least < 1.0
            });
        }
        unpack(vectors.as_flattened(), &mut self.blocks);
        if group.kind() == Kind::Unitary {
            group.round(&mut self.blocks);
        } else {
            for blocks in self.blocks.chunks_exact_mut(vectors.len() * D) {
                blocks.copy_from_slice(&round_eigenvectors(group, blocks.to_vec()));
            }
        }
        pack(&self.blocks, self.rows.as_flattened_mut());
        is_clear
    }

    /// Takes power steps, and says in which of the `wanted` lanes they settled to this `tolerance`.
    #[inline(always)]
    pub fn descend(
        &mut self,
        group: &AnyGroup<T>,
        matrix: &Matrix<P, D>,
        wanted: [bool; LANES],
        tolerance: f64,
    ) -> [bool; LANES] {
        let mut settled = [false; LANES];
        self.moving.copy_from_slice(&self.rows);
        for _ in 0..MAX_STEPS {
            matrix.multiply(&self.moving, &mut self.image);
            unpack(self.image.as_flattened(), &mut self.blocks);
            group.round(&mut self.blocks);
            pack(&self.blocks, self.image.as_flattened_mut());
            let mut step = Lanes::ZERO;
            for (&new, &old) in self.image.as_flattened().iter().zip(self.moving.as_flattened()) {
                step = step + (new - old).dot(new - old);
            }
            std::mem::swap(&mut self.moving, &mut self.image);
            for lane in 0..LANES {
                if !settled[lane] && step.0[lane] <= tolerance * tolerance * matrix.size() as f64 {
                    settled[lane] = true;
                    copy_lane(lane, self.moving.as_flattened(), self.rows.as_flattened_mut());
                }
            }
            if (0..LANES).all(|lane| settled[lane] || !wanted[lane]) {
                break;
            }
        }
        settled
    }

    /// `tr(ZᴴXZ)`.
    #[inline(always)]
    pub fn fit(&mut self, matrix: &Matrix<P, D>) -> Lanes {
        matrix.multiply(&self.rows, &mut self.image);
        dot(self.rows.as_flattened(), self.image.as_flattened())
    }

    /// After [`fit`](Self::fit), in which lanes `Λ − X + ηD` is positive definite.
    #[inline(always)]
    pub fn prove(&mut self, matrix: &Matrix<P, D>) -> [bool; LANES] {
        let (size, totals) = (matrix.size(), matrix.totals);
        let shift = Lanes::each(|lane| {
            PROOF_SHIFT * (totals.size.0[lane] / totals.weight.0[lane] / D as f64).sqrt()
        });
        self.dual.clear();
        self.dual.extend(matrix.entries[..size * size].iter().map(|&entry| Number::ZERO - entry));
        for (row, first) in (0..size).map(|row| (row, row / D * D)) {
            for column in first..=row {
                let mut sum = Number::ZERO;
                for k in 0..D {
                    sum = sum
                        .plus(self.image[row][k], self.rows[column][k].conjugate())
                        .plus(self.rows[row][k], self.image[column][k].conjugate());
                }
                self.dual[row * size + column] = sum.scaled(Lanes::splat(0.5));
            }
            let diagonal = &mut self.dual[row * (size + 1)].0[0];
            *diagonal = *diagonal + shift * matrix.degrees[row / D];
        }
        factorise(size, &mut self.dual);
        self.dual[size * size - 1].re().0.map(f64::is_finite)
    }

    /// Each lane's blocks, with the first node's at the identity.
    #[inline(always)]
    pub fn finished(&mut self) -> impl Iterator<Item = &[T]> {
        for (row, moved) in self.rows.iter().zip(&mut self.moving) {
            *moved = [Number::ZERO; D];
            (0..D * D).for_each(|k| {
                moved[k / D] = moved[k / D].plus(row[k % D], self.rows[k / D][k % D].conjugate())
            });
        }
        unpack(self.moving.as_flattened(), &mut self.blocks);
        self.blocks.chunks_exact(self.rows.len() * D)
    }
}

#[inline(always)]
fn unpack<T: Field, const P: usize>(numbers: &[Number<P>], blocks: &mut [T]) {
    for (lane, out) in cast_slice_mut::<T, f64>(blocks)
        .as_chunks_mut::<P>()
        .0
        .chunks_exact_mut(numbers.len())
        .enumerate()
    {
        out.iter_mut()
            .zip(numbers)
            .for_each(|(out, number)| (0..P).for_each(|part| out[part] = number.0[part].0[lane]));
    }
}

#[inline(always)]
fn pack<T: Field, const P: usize>(blocks: &[T], numbers: &mut [Number<P>]) {
    let (count, reals) = (numbers.len(), cast_slice::<T, f64>(blocks).as_chunks::<P>().0);
    for (k, number) in numbers.iter_mut().enumerate() {
        (0..P).for_each(|part| number.0[part] = Lanes::each(|lane| reals[lane * count + k][part]));
    }
}
