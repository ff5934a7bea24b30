//! Given the rotations, the positions take one solve with the Laplacian of the weights `τ`.

use synch_linalg::{Network, Wiring};
use synch_traits::Error;

use super::motion::{Motion, Vector, add};
use super::truss::Truss;

pub(super) struct PositionFit<'a, const D: usize> {
    truss: &'a Truss<D>,
    /// Each bar's `τ`, or zero if it is left out.
    pub weights: Vec<f64>,
    pub network: Network<'a>,
}

impl<'a, const D: usize> PositionFit<'a, D> {
    /// To the bars that are `kept`, which must join all joints.
    pub fn new(truss: &'a Truss<D>, kept: &[bool]) -> Result<Self, Error> {
        let weights: Vec<f64> =
            truss.bars.iter().zip(kept).map(|(bar, &kept)| f64::from(kept) * bar.tau).collect();
        let network = Wiring::new(&truss.topology).with(&weights).ok_or_else(unsolvable)?;
        Ok(Self { truss, weights, network })
    }

    /// Moves the free nodes to their best positions. `None` if the weights are too far apart.
    pub fn fit(&self, poses: &mut [Motion<D>]) -> Option<()> {
        let mut forces = vec![[0.0; D]; self.truss.size()];
        for ((bar, [i, j]), &weight) in self.truss.links().zip(&self.weights) {
            let (_, miss) = bar.arm_and_miss(poses);
            add(weight, &miss, &mut forces[i]);
            add(-weight, &miss, &mut forces[j]);
        }
        self.yield_to(&mut forces)?;
        for (pose, &joint) in poses.iter_mut().zip(&self.truss.joints) {
            add(1.0, &forces[joint as usize], &mut pose.translation);
        }
        Some(())
    }

    /// The same from afar, where a second solve mends the rounding of the first.
    pub fn fit_afresh(&self, poses: &mut [Motion<D>]) -> Result<(), Error> {
        self.fit(poses).and_then(|()| self.fit(poses)).ok_or_else(unsolvable)
    }

    /// Overwrites forces on the joints, which sum to zero, with how far they move each.
    pub fn yield_to(&self, forces: &mut [Vector<D>]) -> Option<()> {
        self.network.solve_precisely(D, forces.as_flattened_mut())?;
        let ground = forces[self.truss.ground];
        forces.iter_mut().for_each(|shift| add(-1.0, &ground, shift));
        Some(())
    }
}

pub(super) fn unsolvable() -> Error {
    Error::parameter("the spread of the weights", "too wide to solve with", "narrower")
}
