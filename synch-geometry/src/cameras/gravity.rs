//! Each reading of gravity `v` as an edge to a node that stands for the world: `X = v·downᵀ`.

use synch_inference::{Hearing, Suspicion, noise_variance};
use synch_linalg::block::{self, at};
use synch_linalg::nearest_rotations;
use synch_traits::{Assignment, Components, Error};

use super::types::{Data, Gravity, Rotations};
use crate::quantile::quantile;

/// The readings that are tried as the one that is right.
const CANDIDATES: usize = 32;
/// A reading starts outside the fit at this many times the median squared miss.
const SUSPECT: f64 = 20.0;
/// A reading without noise would be a constraint, which Newton's method cannot keep.
const HEAVIEST: f64 = 1e6;

/// Readings of unit length.
pub(super) struct Readings(pub Gravity);

impl Readings {
    pub fn new(mut gravity: Gravity) -> Result<Self, Error> {
        Error::check_size("directions of gravity", gravity.directions.len(), gravity.nodes.len())?;
        for direction in gravity.directions.iter_mut().chain([&mut gravity.down]) {
            let length = direction[0].hypot(direction[1]).hypot(direction[2]);
            if !length.is_normal() {
                return Err(Error::parameter(
                    "a direction of gravity",
                    format!("{direction:?}"),
                    "finite and not zero",
                ));
            }
            *direction = direction.map(|entry| entry / length);
        }
        if let Some(sigmas) = &gravity.sigmas {
            Error::check_size("sigmas of gravity", sigmas.len(), gravity.nodes.len())?;
            if let Some(sigma) = sigmas.iter().find(|sigma| !(sigma.is_normal() && **sigma > 0.0)) {
                return Err(Error::parameter("a sigma of gravity", sigma, "positive and finite"));
            }
        }
        Ok(Self(gravity))
    }

    /// The `rotations` with the world's after them. Unless it is `anchored`, each of the `components`
    /// is tilted to suit most of its readings. Also says which readings are suspect.
    pub fn levelled(
        &self,
        rotations: &Rotations,
        components: &Components,
        anchored: &[bool],
    ) -> (Rotations, Vec<Suspicion>) {
        let Gravity { nodes, directions, down, .. } = &self.0;
        let in_world = |(&node, direction): (&usize, &[f64; 3])| {
            let mut turned = [0.0; 3];
            block::adjoint_mul([3, 3, 1], rotations.block(node), direction, &mut turned);
            turned
        };
        let seen: Vec<_> = nodes.iter().zip(directions).map(in_world).collect();
        let mut members = vec![Vec::new(); components.count()];
        nodes
            .iter()
            .enumerate()
            .for_each(|(reading, &node)| members[components.labels()[node] as usize].push(reading));
        let (mut tilts, mut misses) =
            (block::identities(3, components.count()), vec![0.0; nodes.len()]);
        for (component, readings) in
            members.iter().enumerate().filter(|(_, readings)| !readings.is_empty())
        {
            let spread = |centre: &[f64; 3]| {
                quantile(0.5, readings.iter().map(|&k| block::distance_squared(&seen[k], centre)))
            };
            let candidates = readings
                .iter()
                .step_by(readings.len().div_ceil(CANDIDATES))
                .map(|&k| (spread(&seen[k]), seen[k]));
            let centre = candidates
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .filter(|_| !anchored[component])
                .map_or(*down, |best| best.1);
            readings.iter().for_each(|&k| misses[k] = block::distance_squared(&seen[k], &centre));
            let tilt = block::at_mut(&mut tilts, 9, component);
            block::mul_adjoint([3, 1, 3], &centre, down, tilt);
            // Of the rotations that do it, this is the smallest.
            block::shift(3, 1e-6, tilt);
            nearest_rotations(3, tilt);
        }
        let limit = SUSPECT * quantile(0.5, misses.iter().copied());
        let mut blocks = components.shifted(3, rotations.blocks(), &tilts);
        blocks.extend(block::identities::<f64>(3, 1));
        let suspicion = |&miss: &f64| {
            if miss > limit.max(1e-10) { Suspicion::Suspected } else { Suspicion::Unsuspected }
        };
        (
            Assignment::unchecked(rotations.group().clone(), blocks),
            misses.iter().map(suspicion).collect(),
        )
    }

    /// The edges of `data`, and then the readings, each of this `weight`.
    pub fn joined_to(&self, data: &Data, weight: f64) -> Result<Data, Error> {
        let Gravity { nodes, directions, down, .. } = &self.0;
        let (mut ends, mut blocks) = (data.edges().to_vec(), data.blocks().to_vec());
        ends.extend(nodes.iter().map(|&node| [node as u32, data.nodes() as u32]));
        blocks.extend(directions.iter().flat_map(|v| (0..9).map(move |k| v[k / 3] * down[k % 3])));
        let weights = (0..data.edges().len())
            .map(|edge| data.weight(edge))
            .chain(nodes.iter().map(|_| weight));
        let joined = Data::new(data.group().clone(), data.nodes() + 1, ends, blocks)?
            .with_tuning(*data.tuning());
        Ok(joined.with_weights(Vec::from_iter(weights))?.partial())
    }

    /// The weights that make the readings as noisy as edges whose noise has this `variance`, given
    /// their `hearings` under these `weights`, which they replace. Returns the noise of a reading
    /// in radians, unless that was given.
    pub fn calibrate(
        &self,
        variance: f64,
        hearings: &[Hearing],
        weights: &mut [f64],
        typical: f64,
    ) -> Option<f64> {
        let bounded = |weight: f64| weight.clamp(typical / HEAVIEST, typical * HEAVIEST);
        // In the Frobenius norm a rotation's error is √2 times its angle, and a direction's is not.
        if let Some(sigmas) = &self.0.sigmas {
            weights
                .iter_mut()
                .zip(sigmas)
                .for_each(|(weight, sigma)| *weight = bounded(variance / (sigma * sigma)));
            return None;
        }
        let own = noise_variance(hearings)?;
        let redundancy =
            hearings.iter().map(|hearing| hearing.redundancy).sum::<f64>() / hearings.len() as f64;
        // A reading misses by its own noise and by its node's, and too little of the first cannot be told.
        let resolution = own * (hearings.len() as f64).sqrt().recip();
        let noise =
            (own - variance * (1.0 - redundancy)).max(resolution) / (redundancy * weights[0]);
        weights.fill(bounded(if noise > 0.0 { variance / noise } else { weights[0] }));
        Some(noise.sqrt())
    }

    /// Turns all `blocks` of a component about the vertical, until the one at `origin` is nearest the identity.
    pub fn heading_shift(&self, blocks: &[f64], origin: usize) -> [f64; 9] {
        let (down, rotation) = (self.0.down, at(blocks, 9, origin));
        let across = [0.0, -down[2], down[1], down[2], 0.0, -down[0], -down[1], down[0], 0.0];
        let along: [f64; 9] = std::array::from_fn(|k| down[k / 3] * down[k % 3]);
        let angle = (-block::inner(rotation, &across))
            .atan2(block::trace(3, rotation) - block::inner(rotation, &along));
        std::array::from_fn(|k| {
            along[k] + angle.cos() * (f64::from(k % 4 == 0) - along[k]) + angle.sin() * across[k]
        })
    }
}
