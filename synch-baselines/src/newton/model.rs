//! The quadratic model of the cost at a point, minimised within a trust region.

use synch_engine::Problem;
use synch_linalg::{Buffer, Field, Precision, Route, Scratch, vector};
use synch_traits::Error;

use super::geometry::Geometry;
use crate::point::{ManifoldPoint, Multipliers};

/// The vectors of conjugate gradients, under their usual letters.
pub(super) struct Workspace<T> {
    /// The step.
    s: Buffer<f64>,
    /// The residual.
    r: Buffer<f64>,
    /// The direction.
    p: Buffer<f64>,
    /// The preconditioned residual, or else the Hessian times the direction.
    z: Buffer<f64>,
    ambient: [Buffer<T>; 3],
    scratch: Scratch,
    pub products: usize,
}

impl<T: Field> Workspace<T> {
    pub(super) fn new(entries: usize, coordinates: usize) -> Self {
        let [s, r, p, z] = [(); 4].map(|()| Buffer::zeros(coordinates));
        let ambient = [(); 3].map(|()| Buffer::zeros(entries));
        Self { s, r, p, z, ambient, scratch: Scratch::default(), products: 0 }
    }
}

pub(super) struct QuadraticModel<'a, T: Field> {
    pub problem: &'a Problem<'a, T>,
    pub geometry: &'a dyn Geometry<T>,
    pub point: &'a ManifoldPoint<T>,
    pub multipliers: &'a Multipliers<T>,
    pub work: &'a mut Workspace<T>,
}

pub(super) struct TrialStep {
    /// The fall in cost that the model predicts.
    pub gain: f64,
    /// In the preconditioner's norm.
    pub length: f64,
    /// Whether the iterations ran out.
    pub ran_out: bool,
}

impl<T: Field> QuadraticModel<'_, T> {
    /// Sets the residual to minus the gradient, and returns about what a full step would gain.
    pub(super) fn start(&mut self) -> f64 {
        self.geometry.flatten(self.point, &self.multipliers.image, &mut self.work.r);
        self.work.products += 1;
        self.precondition()
    }

    /// After [`start`](Self::start), about how far a full step would move a typical row.
    pub(super) fn distance(&self) -> f64 {
        let rows = self.point.blocks.len() / self.point.rank;
        (vector::dot(&self.work.z, &self.work.z) / rows as f64).sqrt()
    }

    /// Sets `z = M⁻¹r`, and returns `rᵀz`.
    fn precondition(&mut self) -> f64 {
        let Workspace { r, z, .. } = self.work;
        z.copy_from_slice(r);
        self.geometry.precondition(self.point, z);
        vector::dot(r, z).abs()
    }

    /// Sets `z = Hp`, and returns `pᵀHp`.
    fn curvature(&mut self) -> f64 {
        let Workspace { p, z, ambient: [tangent, image, product], scratch, products, .. } =
            self.work;
        let matrix = &self.problem.matrix;
        self.geometry.lift(self.point, p, tangent);
        // The slow modes that call for a factor are lost in single precision. Above rank d, only an
        // exact one reaches them.
        let precision = match self.problem.route() {
            Route::Products => Precision::Single,
            Route::ApproximateFactor if self.point.rank > matrix.dim() => Precision::Single,
            _ => Precision::Double,
        };
        matrix.multiply_to(precision, self.point.rank, tangent, image, scratch);
        self.multipliers.apply(matrix.dim(), tangent, image, product);
        self.geometry.flatten(self.point, product, z);
        *products += 1;
        vector::dot(p, z)
    }

    /// Steihaug's conjugate gradients, from `rz = rᵀz` down to `goal` or out to `radius`.
    pub(super) fn minimise(
        &mut self,
        mut rz: f64,
        goal: f64,
        radius: f64,
        max_iterations: usize,
        alive: &dyn Fn() -> Result<(), Error>,
    ) -> Result<TrialStep, Error> {
        self.work.s.fill(0.0);
        self.work.p.copy_from_slice(&self.work.z);
        // Inner products in the preconditioner's norm.
        let [mut ss, mut sp, mut pp] = [0.0, 0.0, rz];
        let mut gain = 0.0;
        for iteration in 1..=max_iterations {
            let curvature = self.curvature();
            let tau = ((sp * sp + pp * (radius * radius - ss)).max(0.0).sqrt() - sp) / pp;
            let inside = curvature > 0.0 && rz / curvature < tau;
            let alpha = if inside { rz / curvature } else { tau };
            vector::combine(alpha, &self.work.p, 1.0, &mut self.work.s);
            gain += alpha * (2.0 * rz - alpha * curvature);
            if !inside {
                return Ok(TrialStep { gain, length: radius, ran_out: false });
            }
            ss += alpha * (2.0 * sp + alpha * pp);
            vector::combine(-alpha, &self.work.z, 1.0, &mut self.work.r);
            let next_rz = self.precondition();
            if next_rz <= goal {
                return Ok(TrialStep { gain, length: ss.sqrt(), ran_out: false });
            }
            let beta = next_rz / rz;
            vector::combine(1.0, &self.work.z, beta, &mut self.work.p);
            sp = beta * (sp + alpha * pp);
            pp = next_rz + beta * beta * pp;
            rz = next_rz;
            if iteration % 16 == 0 {
                alive()?;
            }
        }
        Ok(TrialStep { gain, length: ss.sqrt(), ran_out: true })
    }

    /// The point after the step.
    pub(super) fn candidate(&mut self) -> ManifoldPoint<T> {
        let mut blocks = vec![T::ZERO; self.point.blocks.len()];
        self.geometry.lift(self.point, &self.work.s, &mut blocks);
        vector::combine(1.0, &self.point.blocks, 1.0, &mut blocks);
        self.geometry.retract(&mut blocks);
        ManifoldPoint::new(self.problem, blocks)
    }
}
