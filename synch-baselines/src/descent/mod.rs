//! Newton's method on a problem or on its relaxation. The gradient and the Hessian are the tangent
//! parts of `S·Y` and `S·ξ`.

mod geometry;

use synch_engine::Problem;
use synch_linalg::{Buffer, Field, Precision, Route, Scratch, vector};
use synch_traits::{Error, Status};

pub(crate) use self::geometry::{Geometry, OnGroup, Relaxed};
use crate::newton::{Ending, Landscape, Limits, Scales, minimise};
use crate::point::{ManifoldPoint, Multipliers};

/// Where a descent ended.
pub(crate) struct Descent<T> {
    pub point: ManifoldPoint<T>,
    pub multipliers: Multipliers<T>,
    pub status: Status,
    pub steps: usize,
    pub products: usize,
    pub residual: f64,
}

pub(crate) fn smoothly<T: Field>(
    problem: &Problem<T>,
    geometry: &dyn Geometry<T>,
    point: ManifoldPoint<T>,
    limits: Limits,
    stage: &'static str,
) -> Result<Descent<T>, Error> {
    let mut misfit = Misfit {
        problem,
        geometry,
        stage,
        multipliers: Multipliers::new(problem, &point),
        ambient: [(); 3].map(|()| Buffer::zeros(point.blocks.len())),
        scratch: Scratch::default(),
        tried: None,
        point,
    };
    let Ending { status, steps, products, residual } = minimise(&mut misfit, limits)?;
    let Misfit { point, multipliers, .. } = misfit;
    Ok(Descent { point, multipliers, status, steps, products, residual })
}

struct Misfit<'a, T: Field> {
    problem: &'a Problem<'a, T>,
    geometry: &'a dyn Geometry<T>,
    stage: &'static str,
    point: ManifoldPoint<T>,
    multipliers: Multipliers<T>,
    tried: Option<ManifoldPoint<T>>,
    ambient: [Buffer<T>; 3],
    scratch: Scratch,
}

impl<T: Field> Landscape for Misfit<'_, T> {
    fn scales(&self) -> Scales {
        let matrix = &self.problem.matrix;
        Scales {
            coordinates: matrix.nodes() * self.geometry.width(self.point.rank),
            nodes: matrix.nodes(),
            rows: matrix.nodes() * matrix.dim(),
            strength: self.problem.total_strength(),
            least_weight: matrix.least_weight(),
            leverage: 1.0,
        }
    }

    fn cost(&self) -> f64 {
        self.point.cost
    }

    fn descent(&mut self, out: &mut [f64]) {
        self.geometry.flatten(&self.point, &self.multipliers.image, out);
    }

    fn curvature(&mut self, direction: &[f64], out: &mut [f64]) {
        let Self { problem, point, ambient: [tangent, image, product], scratch, .. } = self;
        self.geometry.lift(point, direction, tangent);
        // The slow modes that call for a factor are lost in single precision. Above rank d, only an
        // exact one reaches them.
        let precision = match problem.route() {
            Route::Products => Precision::Single,
            Route::ApproximateFactor if point.rank > problem.matrix.dim() => Precision::Single,
            _ => Precision::Double,
        };
        problem.matrix.multiply_to(precision, point.rank, tangent, image, scratch);
        self.multipliers.apply(problem.matrix.dim(), tangent, image, product);
        self.geometry.flatten(point, product, out);
    }

    fn precondition(&mut self, coordinates: &mut [f64]) {
        self.geometry.precondition(&self.point, coordinates);
    }

    fn try_step(&mut self, step: &[f64]) -> f64 {
        let mut blocks = vec![T::ZERO; self.point.blocks.len()];
        self.geometry.lift(&self.point, step, &mut blocks);
        vector::combine(1.0, &self.point.blocks, 1.0, &mut blocks);
        self.geometry.retract(&mut blocks);
        self.tried.insert(ManifoldPoint::new(self.problem, blocks)).cost
    }

    fn accept(&mut self) {
        if let Some(point) = self.tried.take() {
            self.multipliers = Multipliers::new(self.problem, &point);
            self.point = point;
        }
    }

    fn patience(&self) -> Option<usize> {
        self.problem.patience()
    }

    fn reconsider(&mut self, _: usize, ran_out: bool) {
        if ran_out {
            self.problem.reconsider(self.multipliers.fit(&self.point));
        }
    }

    fn report(&self, step: usize, cost: Option<f64>, residual: f64) -> Result<(), Error> {
        self.problem.report(self.stage, step, cost, residual)
    }
}
