//! What each bar adds to the least cost, whether it is in the fit or not.

use std::ops::Range;

use synch_baselines::newton::Limits;
use synch_linalg::block;
use synch_traits::{Error, Observer};

use crate::poses::descent::descend;
use crate::poses::information::{Information, Linearised};
use crate::poses::motion::{Motion, apply, dot, product, square, transposed};
use crate::poses::positions::{PositionFit, unsolvable};
use crate::poses::truss::Truss;

/// Below this share of its error left in its residual, a bar counts as a bridge.
const UNCHECKED: f64 = 1e-7;

/// A chain that bends also shortens, by about the root of this times its turn times its sway.
const SAG: f64 = 0.25;

/// One bar against the fit to the other kept bars. All is zero for a bridge.
#[derive(Clone, Copy, Default)]
pub(super) struct Hearing {
    /// What it adds to the least cost, per coordinate. Under Gaussian noise its mean is `σ²`.
    pub cost: f64,
    /// The squared distance by which it misses, with an angle taken at the end of a typical step.
    pub miss: f64,
    /// The share of its error that a fit with it leaves in its residual. Bars in series share one.
    pub redundancy: f64,
    /// For a bar that is left out, `ln det` of the covariance of its whole residual, per coordinate.
    pub vagueness: f64,
}

/// With the rotations as they are, which takes only the scalar Laplacian.
pub(super) fn by_positions<const D: usize>(
    truss: &Truss<D>,
    poses: &mut [Motion<D>],
    kept: &[bool],
) -> Result<Vec<Hearing>, Error> {
    let positions = PositionFit::new(truss, kept)?;
    let (fitted, resistances) =
        rayon::join(|| positions.fit_afresh(poses), || positions.network.resistances());
    let (resistances, ()) = (resistances.ok_or_else(unsolvable)?, fitted?);
    let hearings =
        truss.bars.iter().zip(resistances).zip(kept).map(|((bar, resistance), &kept)| {
            let (_, miss) = bar.arm_and_miss(poses);
            let (miss, leverage) = (dot(&miss, &miss), bar.tau * resistance);
            let cost = bar.tau * miss / D as f64;
            match 1.0 - leverage {
                _ if !kept => Hearing {
                    cost: cost / (1.0 + leverage),
                    miss,
                    redundancy: (1.0 + leverage).recip(),
                    vagueness: leverage.ln_1p(),
                },
                ..UNCHECKED => Hearing::default(),
                redundancy => Hearing {
                    cost: cost / redundancy,
                    miss: miss / (redundancy * redundancy),
                    redundancy,
                    vagueness: 0.0,
                },
            }
        });
    Ok(hearings.collect())
}

/// At the joint optimum, where a long loop can also bend to meet its closure.
pub(super) fn by_poses<const D: usize, const A: usize, const K: usize>(
    truss: &Truss<D>,
    poses: &mut Vec<Motion<D>>,
    kept: &[bool],
    squared_step: f64,
    observer: Option<&dyn Observer>,
) -> Result<Vec<Hearing>, Error> {
    let limits = Limits::new(1e-4, 30);
    descend::<D, A, K>(truss, kept, poses, limits, observer)?;
    let information = Information::<K>::new::<D, A>(truss, poses, kept);
    let covariance =
        information.and_then(|information| information.covariance(truss)).ok_or_else(unsolvable)?;
    let cycles = kept.iter().filter(|&&kept| kept).count() + 1 - truss.size();
    let stated = truss.unit.recip();
    let noise = if cycles > 0 { truss.cost(poses, kept) / (K * cycles) as f64 } else { stated };
    let hearings = truss.links().zip(&covariance.on_edges).zip(kept).map(
        |(((bar, [i, j]), between), &kept)| {
            let Linearised { mut residual, from, to } = Linearised::<K>::new::<D, A>(bar, poses);
            // The sine would make little of a half turn.
            residual[0] += f64::MIN_POSITIVE.sqrt();
            let stretch = (bar.costs(poses)[0].sqrt() / block::norm_squared(&residual[..A]).sqrt())
                .min(f64::MAX);
            residual[..A].iter_mut().for_each(|entry| *entry *= stretch);
            let first = product(&product(&from, &covariance.at_nodes[i]), &transposed(&from));
            let (mixed, second) = (product(&from, between), &covariance.at_nodes[j]);
            let leverage = |r: usize, c: usize| {
                first[r][c]
                    + mixed[r][c] * to[c]
                    + mixed[c][r] * to[r]
                    + to[r] * second[r][c] * to[c]
            };
            let sign = if kept { -1.0 } else { 1.0 };
            let mut spread =
                square::<K>(|r, c| f64::from(r == c) * (1.0 + UNCHECKED) + sign * leverage(r, c));
            if !kept {
                let drift = |part: Range<usize>| part.map(|k| leverage(k, k)).sum::<f64>();
                let squared_angle = (noise * drift(0..A) / (2.0 * bar.kappa)).min(1.0);
                (A..K).for_each(|k| spread[k][k] += SAG * squared_angle * drift(A..K));
            }
            let (mean, mut root) =
                (block::trace(K, spread.as_flattened()) / K as f64, [[0.0; K]; K]);
            if mean < 2.0 * UNCHECKED
                || block::inverse_root(K, spread.as_flattened_mut(), root.as_flattened_mut())
                    .is_none()
            {
                return Hearing::default();
            }
            let whitened = apply(&root, &residual);
            let deleted = if kept { apply(&transposed(&root), &whitened) } else { residual };
            Hearing {
                cost: dot(&whitened, &whitened) / K as f64,
                miss: block::norm_squared(&deleted[A..]) / bar.tau
                    + squared_step * block::norm_squared(&deleted[..A]) / (2.0 * bar.kappa),
                redundancy: if kept { mean } else { mean.recip() },
                vagueness: -2.0 * (0..K).map(|k| root[k][k]).product::<f64>().ln() / K as f64,
            }
        },
    );
    Ok(hearings.collect())
}
