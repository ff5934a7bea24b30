//! The quadratic model of the cost at a point, minimised within a trust region.

use synch_linalg::{Buffer, vector};
use synch_traits::Error;

use super::landscape::Landscape;

/// The vectors of conjugate gradients, under their usual letters.
pub(super) struct QuadraticModel {
    /// The step.
    pub s: Buffer<f64>,
    /// The residual.
    r: Buffer<f64>,
    /// The direction.
    p: Buffer<f64>,
    /// The preconditioned residual, or else the Hessian times the direction.
    z: Buffer<f64>,
    pub products: usize,
}

pub(super) struct TrialStep {
    /// The fall in cost that the model predicts.
    pub gain: f64,
    /// In the preconditioner's norm.
    pub length: f64,
    /// Whether the iterations ran out.
    pub ran_out: bool,
}

impl QuadraticModel {
    pub(super) fn new(coordinates: usize) -> Self {
        let [s, r, p, z] = [(); 4].map(|()| Buffer::zeros(coordinates));
        Self { s, r, p, z, products: 0 }
    }

    /// Sets the residual to minus the gradient, and returns about what a full step would gain.
    pub(super) fn start(&mut self, landscape: &mut dyn Landscape) -> f64 {
        landscape.descent(&mut self.r);
        self.products += 1;
        self.precondition(landscape)
    }

    /// After [`start`](Self::start), about how far a full step would move a typical one of the `rows`.
    pub(super) fn distance(&self, rows: usize) -> f64 {
        (vector::dot(&self.z, &self.z) / rows as f64).sqrt()
    }

    /// Sets `z = M⁻¹r`, and returns `rᵀz`.
    fn precondition(&mut self, landscape: &mut dyn Landscape) -> f64 {
        self.z.copy_from_slice(&self.r);
        landscape.precondition(&mut self.z);
        vector::dot(&self.r, &self.z).abs()
    }

    /// Steihaug's conjugate gradients, from `rz = rᵀz` down to `goal` or out to `radius`.
    pub(super) fn minimise(
        &mut self,
        landscape: &mut dyn Landscape,
        [mut rz, goal]: [f64; 2],
        radius: f64,
        max_iterations: usize,
        alive: &dyn Fn(&dyn Landscape) -> Result<(), Error>,
    ) -> Result<TrialStep, Error> {
        self.s.fill(0.0);
        self.p.copy_from_slice(&self.z);
        // Inner products in the preconditioner's norm.
        let [mut ss, mut sp, mut pp] = [0.0, 0.0, rz];
        let mut gain = 0.0;
        for iteration in 1..=max_iterations {
            landscape.curvature(&self.p, &mut self.z);
            self.products += 1;
            let curvature = vector::dot(&self.p, &self.z);
            let tau = ((sp * sp + pp * (radius * radius - ss)).max(0.0).sqrt() - sp) / pp;
            let inside = curvature > 0.0 && rz / curvature < tau;
            let alpha = if inside { rz / curvature } else { tau };
            vector::combine(alpha, &self.p, 1.0, &mut self.s);
            gain += alpha * (2.0 * rz - alpha * curvature);
            if !inside {
                return Ok(TrialStep { gain, length: radius, ran_out: false });
            }
            ss += alpha * (2.0 * sp + alpha * pp);
            vector::combine(-alpha, &self.z, 1.0, &mut self.r);
            let next_rz = self.precondition(landscape);
            if next_rz <= goal {
                return Ok(TrialStep { gain, length: ss.sqrt(), ran_out: false });
            }
            let beta = next_rz / rz;
            vector::combine(1.0, &self.z, beta, &mut self.p);
            sp = beta * (sp + alpha * pp);
            pp = next_rz + beta * beta * pp;
            rz = next_rz;
            if iteration % 16 == 0 {
                alive(landscape)?;
            }
        }
        Ok(TrialStep { gain, length: ss.sqrt(), ran_out: true })
    }
}
