//! The Gauss–Newton matrix `JᵀJ` of the cost: the information that the edges give about the poses.
//!
//! A node has `K` coordinates, its turn and then its shift. An edge has as many residuals.

use synch_linalg::{Cholesky, InverseBlocks, price_of_exact_factor};

use super::motion::{Motion, Square, Vector, axial, product, square, swing, transposed, vector};
use super::truss::{Bar, Truss};

/// A bar's residuals, and their derivatives at its two ends, all over the noise that its weights state.
pub(super) struct Linearised<const K: usize> {
    pub residual: Vector<K>,
    pub from: Square<K>,
    /// The derivative at the second end is diagonal.
    pub to: Vector<K>,
}

impl<const K: usize> Linearised<K> {
    #[inline(always)]
    pub fn new<const D: usize, const A: usize>(bar: &Bar<D>, poses: &[Motion<D>]) -> Self {
        let (arm, miss) = bar.arm_and_miss(poses);
        let sines = axial::<D, A>(&bar.twist(poses));
        let roots = [(2.0 * bar.kappa).sqrt(), bar.tau.sqrt()];
        let to = vector(|k| roots[usize::from(k >= A)]);
        let mut from = square(|i, j| if i == j { -to[i] } else { 0.0 });
        for axis in 0..A {
            let swung = swing::<D, A>(&vector(|k| f64::from(k == axis)), &arm);
            from[A..].iter_mut().zip(swung).for_each(|(row, entry)| row[axis] = -roots[1] * entry);
        }
        Self {
            residual: vector(|k| to[k] * if k < A { -0.5 * sines[k] } else { miss[k - A] }),
            from,
            to,
        }
    }
}

/// The matrix by blocks, with the ground's row and column those of the identity.
#[derive(Clone)]
pub(super) struct Information<const K: usize> {
    diagonal: Vec<Square<K>>,
    /// Minus the block of each bar.
    couplings: Vec<Square<K>>,
}

impl<const K: usize> Information<K> {
    /// Of the bars that are `kept`. `None` if the graph fills in too far to be factorised.
    pub fn new<const D: usize, const A: usize>(
        truss: &Truss<D>,
        poses: &[Motion<D>],
        kept: &[bool],
    ) -> Option<Self> {
        price_of_exact_factor(&truss.topology, K)?;
        let mut diagonal = vec![[[0.0; K]; K]; truss.size()];
        let couple = |((bar, [i, j]), &kept): ((&Bar<D>, [usize; 2]), &bool)| {
            if !kept {
                return [[0.0; K]; K];
            }
            let Linearised { from, to, .. } = Linearised::<K>::new::<D, A>(bar, poses);
            let own = product(&transposed(&from), &from);
            diagonal[i] = square(|r, c| diagonal[i][r][c] + own[r][c]);
            (0..K).for_each(|k| diagonal[j][k][k] += to[k] * to[k]);
            let is_free = f64::from(i != truss.ground && j != truss.ground);
            square(|r, c| -is_free * from[c][r] * to[c])
        };
        let couplings = truss.links().zip(kept).map(couple).collect();
        diagonal[truss.ground] = square(|r, c| f64::from(r == c));
        Some(Self { diagonal, couplings })
    }

    /// The Hessian, which in place of the rotations' `2κI` has their `own` blocks at each joint, and
    /// minus the `couplings` at `(j, i)`.
    pub fn curved<'a, const D: usize, const A: usize>(
        &self,
        truss: &Truss<D>,
        kept: &[bool],
        own: &[Square<A>],
        couplings: impl Iterator<Item = &'a Square<A>>,
    ) -> Self {
        let (mut hessian, entries) = (self.clone(), (0..A * A).map(|k| (k / A, k % A)));
        for ((((bar, ends), &kept), coupling), block) in
            truss.links().zip(kept).zip(couplings).zip(&mut hessian.couplings)
        {
            for joint in ends {
                (0..A).for_each(|k| {
                    hessian.diagonal[joint][k][k] -= 2.0 * f64::from(kept) * bar.kappa
                });
            }
            if !ends.contains(&truss.ground) {
                entries.clone().for_each(|(r, c)| block[r][c] = coupling[c][r]);
            }
        }
        for (block, own) in hessian.diagonal.iter_mut().zip(own) {
            entries.clone().for_each(|(r, c)| block[r][c] += own[r][c]);
        }
        hessian.diagonal[truss.ground] = self.diagonal[truss.ground];
        hessian
    }

    pub fn factorise<'a, const D: usize>(&self, truss: &'a Truss<D>) -> Option<Cholesky<'a, f64>> {
        truss.topology.factorise(K, flat(&self.diagonal), flat(&self.couplings))
    }

    /// The covariance of the poses under noise of the stated size, where it lies on the graph.
    pub fn covariance<const D: usize>(&self, truss: &Truss<D>) -> Option<InverseBlocks<K>> {
        let mut blocks = truss.topology.invert(flat(&self.diagonal), flat(&self.couplings))?;
        blocks.at_nodes[truss.ground] = [[0.0; K]; K];
        Some(blocks)
    }
}

fn flat<const K: usize>(blocks: &[Square<K>]) -> &[f64] {
    blocks.as_flattened().as_flattened()
}
