//! A lower bound on the cost of all poses, from the multipliers of some.
//!
//! Each node is the block `Y = [R p]ᴴ`, and the cost is a sparse quadratic form `M` in those. Take
//! the multipliers `Λ` from its rotation parts. If `S = M − Λ + ηD` is positive definite on the free
//! nodes, the least of that form over all `Y` is a lower bound. In the plane `R` and `p` are complex
//! numbers, which is quicker and tighter.

use synch_baselines::{PROOF_SHIFT, least_shift};
use synch_linalg::block::{self, at, at_mut};
use synch_linalg::{Field, c64, price_of_exact_factor, vector};
use synch_traits::{Certificate, Check, Error, Observer, Step};

use super::motion::Motion;
use super::truss::Truss;

/// The verdict on the cost of the bars, in the truss's unit. `None` if the graph fills in too far.
pub(super) fn judge<const D: usize>(
    truss: &Truss<D>,
    poses: &[Motion<D>],
    cost: f64,
    observer: Option<&dyn Observer>,
) -> Result<Option<Certificate>, Error> {
    let strength = truss.strength();
    if cost <= PROOF_SHIFT * strength {
        return Ok(Some(Certificate::new(true, 0.0, cost, Check::EdgeByEdge)));
    }
    if price_of_exact_factor(&truss.topology, D + 1).is_none() {
        return Ok(None);
    }
    let mut gap = cost;
    let mut search = |gap_at: &dyn Fn(f64) -> Option<f64>| {
        least_shift([PROOF_SHIFT, cost / strength], &mut |shift| {
            Step { stage: "certificate", component: 0, iteration: 0, cost: None, residual: shift }
                .report_to(observer)?;
            Ok(gap_at(shift).inspect(|&found| gap = gap.min(found)).is_some())
        })
    };
    if D == 2 {
        let dual = Dual::<c64, D, 1, 2>::new(truss, poses);
        search(&|shift| dual.gap(shift))?;
    } else {
        let dual = Dual::<f64, D, 3, 4>::new(truss, poses);
        search(&|shift| dual.gap(shift))?;
    }
    // No factorisation shows more than its own rounding allows.
    let slack = gap.max(PROOF_SHIFT * strength);
    Ok(Some(Certificate::new(
        slack <= 20.0 * PROOF_SHIFT * strength,
        cost - slack,
        slack,
        Check::Cholesky,
    )))
}

/// `M − Λ` on the free nodes, for rotations of size `R` and blocks of size `S = R + 1`.
struct Dual<'a, T, const D: usize, const R: usize, const S: usize> {
    truss: &'a Truss<D>,
    diagonal: Vec<T>,
    /// Minus the block of each bar.
    couplings: Vec<T>,
    /// Each joint's `Y`, and `(M − Λ)·Y`.
    point: Vec<T>,
    gradient: Vec<T>,
    degrees: Vec<f64>,
}

impl<'a, T: Field, const D: usize, const R: usize, const S: usize> Dual<'a, T, D, R, S> {
    fn new(truss: &'a Truss<D>, poses: &[Motion<D>]) -> Self {
        let zeros = |count: usize| vec![T::ZERO; count];
        let (size, blocks) = (truss.size(), Vec::from_iter(poses.iter().map(Self::adjoint_of)));
        let mut dual = Self {
            truss,
            diagonal: zeros(size * S * S),
            couplings: zeros(truss.bars.len() * S * S),
            point: zeros(size * S * R),
            gradient: zeros(size * S * R),
            degrees: vec![0.0; size],
        };
        for (place, (bar, [i, j])) in truss.links().enumerate() {
            // The bar costs ‖Y_j − Tᴴ·Y_i‖² under the weights W.
            let mut back = [[T::ZERO; S]; S];
            back.iter_mut()
                .zip(Self::adjoint_of(&bar.measured))
                .for_each(|(to, from)| to[..R].copy_from_slice(&from));
            back[R][R] = T::ONE;
            let weight = |row: usize| if row < R { bar.kappa * (D / R) as f64 } else { bar.tau };
            let [from, to] = bar.nodes.map(|node| &blocks[node as usize]);
            let (mut force, mut weighted) = ([[T::ZERO; R]; S], back);
            block::mul(
                [S, S, R],
                back.as_flattened(),
                from.as_flattened(),
                force.as_flattened_mut(),
            );
            for row in 0..S {
                force[row]
                    .iter_mut()
                    .zip(to[row])
                    .for_each(|(entry, to)| *entry = (to - *entry) * weight(row));
                weighted[row].iter_mut().for_each(|entry| *entry *= weight(row));
                at_mut(&mut dual.diagonal, S * S, j)[row * (S + 1)] += T::from_real(weight(row));
            }
            let turned = |r: usize, c: usize| back[c][r].conjugate();
            block::add_product(
                [S; 3],
                turned,
                weighted.as_flattened(),
                at_mut(&mut dual.diagonal, S * S, i),
            );
            block::add_product(
                [S, S, R],
                |r, c| -turned(r, c),
                force.as_flattened(),
                at_mut(&mut dual.gradient, S * R, i),
            );
            block::add_scaled(1.0, force.as_flattened(), at_mut(&mut dual.gradient, S * R, j));
            if i != truss.ground && j != truss.ground {
                block::adjoint(
                    S,
                    weighted.as_flattened(),
                    at_mut(&mut dual.couplings, S * S, place),
                );
            }
        }
        for (block, &joint) in blocks.iter().zip(&truss.joints) {
            at_mut(&mut dual.point, S * R, joint as usize).copy_from_slice(block.as_flattened());
        }
        (0..size).for_each(|joint| dual.subtract_multiplier(joint));
        block::set_identity(S, at_mut(&mut dual.diagonal, S * S, truss.ground));
        at_mut(&mut dual.gradient, S * R, truss.ground).fill(T::ZERO);
        dual.degrees[truss.ground] = 0.0;
        dual
    }

    /// `[R p]ᴴ`.
    fn adjoint_of(Motion { rotation, translation }: &Motion<D>) -> [[T; R]; S] {
        let mut out = [[T::ZERO; R]; S];
        for (row, entries) in out.iter_mut().enumerate() {
            let real = |k: usize| if row < R { rotation[k][row] } else { translation[k] };
            for (k, entry) in entries.iter_mut().enumerate() {
                *entry = T::from_parts(real(k), -real(1));
            }
        }
        out
    }

    fn subtract_multiplier(&mut self, joint: usize) {
        let rotation = &at(&self.point, S * R, joint)[..R * R];
        let gradient = &mut at_mut(&mut self.gradient, S * R, joint)[..R * R];
        let diagonal = at_mut(&mut self.diagonal, S * S, joint);
        let mut pull = [[T::ZERO; R]; R];
        block::mul_adjoint([R; 3], gradient, rotation, pull.as_flattened_mut());
        let multiplier = |r: usize, c: usize| (pull[r][c] + pull[c][r].conjugate()) * 0.5;
        self.degrees[joint] = (0..R).map(|k| diagonal[k * (S + 1)].re()).sum::<f64>() / R as f64;
        (0..R * R).for_each(|k| diagonal[k / R * S + k % R] -= multiplier(k / R, k % R));
        block::add_product([R; 3], |r, c| -multiplier(r, c), rotation, gradient);
    }

    /// By how much other poses can cost less, if `S` is positive definite at this shift `η`.
    fn gap(&self, shift: f64) -> Option<f64> {
        let (mut diagonal, mut gradient) = (self.diagonal.clone(), self.gradient.clone());
        for (joint, degree) in self.degrees.iter().enumerate() {
            let block = at_mut(&mut diagonal, S * S, joint);
            (0..R).for_each(|k| block[k * (S + 1)] += T::from_real(shift * degree));
            let rotation = &at(&self.point, S * R, joint)[..R * R];
            block::add_scaled(
                shift * degree,
                rotation,
                &mut at_mut(&mut gradient, S * R, joint)[..R * R],
            );
        }
        let factor = self.truss.topology.factorise(S, &diagonal, &self.couplings)?;
        let mut step = gradient.clone();
        factor.solve(R, &mut step);
        Some(vector::dot(&gradient, &step)).filter(|gap| gap.is_finite())
    }
}
