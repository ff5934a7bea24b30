//! The cost as a function of the rotations alone, with the positions always at their best.
//!
//! Its Hessian is dense, but a product with it takes two passes over the edges and one solve with
//! the Laplacian.

use synch_baselines::newton::{Ending, Landscape, Limits, Scales, minimise};
use synch_linalg::{Cholesky, LaplacianSolver, Wiring, price_of_exact_factor};
use synch_traits::{Error, Observer, Step};

use super::information::Information;
use super::motion::{
    Motion, Square, Vector, add, apply, axial, dot, inertia, scaled, square, swing, torque,
    transposed, turned,
};
use super::positions::{PositionFit, unsolvable};
use super::truss::Truss;

/// The share of the arms' stiffness that resists a smooth turn, on a graph with short cycles.
const RIGIDITY: f64 = 0.1;

/// The iterations that a step takes even under a new factor.
const LEAST_ITERATIONS: f64 = 2.0;
/// About how many times its own iterations a step is followed by, since later ones are solved finer.
const ITERATIONS_TO_COME: f64 = 5.0;

/// Takes `poses` to a local minimum of the cost of the bars that are `kept`.
pub(super) fn descend<const D: usize, const A: usize, const K: usize>(
    truss: &Truss<D>,
    kept: &[bool],
    poses: &mut Vec<Motion<D>>,
    limits: Limits,
    observer: Option<&dyn Observer>,
) -> Result<Ending, Error> {
    let positions = PositionFit::new(truss, kept)?;
    positions.fit_afresh(poses)?;
    let mut reduced = Reduced::<D, A, K> {
        truss,
        kept,
        observer,
        positions,
        cost: truss.cost(poses, kept),
        tried: (f64::INFINITY, Vec::new()),
        poses,
        slope: Slope::default(),
        preconditioner: None,
        price: price_of_exact_factor(&truss.topology, K).unwrap_or(f64::INFINITY),
        is_near: false,
    };
    reduced.differentiate();
    reduced.start_preconditioning()?;
    minimise(&mut reduced, limits)
}

struct Reduced<'a, const D: usize, const A: usize, const K: usize> {
    truss: &'a Truss<D>,
    kept: &'a [bool],
    observer: Option<&'a dyn Observer>,
    positions: PositionFit<'a, D>,
    poses: &'a mut Vec<Motion<D>>,
    cost: f64,
    tried: (f64, Vec<Motion<D>>),
    slope: Slope<D, A>,
    preconditioner: Option<Preconditioner<'a>>,
    /// The iterations that a new exact factor costs.
    price: f64,
    /// Whether the Hessian has the residuals' own terms. They mislead the first step, and
    /// later Gauss–Newton would crawl without them.
    is_near: bool,
}

/// The derivatives at a point.
#[derive(Default)]
struct Slope<const D: usize, const A: usize> {
    /// Minus the gradient.
    descent: Vec<Vector<A>>,
    /// The Hessian's block for each joint's turn, but for the stiffness of the arms.
    own: Vec<Square<A>>,
    /// For each bar, its arm and minus the block `(j, i)`.
    bars: Vec<(Vector<D>, Square<A>)>,
}

enum Preconditioner<'a> {
    /// The Hessian at some earlier point, or where that is indefinite the [`Information`].
    Exact(Cholesky<'a, f64>),
    /// The rotations' Laplacian, which knows nothing of long levers.
    Laplacian(LaplacianSolver),
}

impl<const D: usize, const A: usize, const K: usize> Reduced<'_, D, A, K> {
    fn differentiate(&mut self) {
        let Slope { descent, own, bars } = &mut self.slope;
        (*descent, *own) =
            (vec![[0.0; A]; self.truss.size()], vec![[[0.0; A]; A]; self.truss.size()]);
        bars.clear();
        for ((bar, [i, j]), &kept) in self.truss.links().zip(self.kept) {
            let (kappa, tau) = (f64::from(kept) * bar.kappa, f64::from(kept) * bar.tau);
            let (twist, (arm, miss)) = (bar.twist(self.poses), bar.arm_and_miss(self.poses));
            let pull = axial(&twist);
            add(-kappa, &pull, &mut descent[i]);
            add(kappa, &pull, &mut descent[j]);
            add(tau, &torque(&arm, &miss), &mut descent[i]);
            let (twist, miss) =
                if self.is_near { (twist, miss) } else { (Motion::identity().rotation, [0.0; D]) };
            let coupling = inertia::<D, A>(&square(|r, c| kappa * twist[r][c]));
            let strain = inertia::<D, A>(&square(|r, c| tau * arm[r] * miss[c]));
            let even = |a: &Square<A>, r: usize, c: usize| 0.5 * (a[r][c] + a[c][r]);
            own[i] = square(|r, c| own[i][r][c] + even(&coupling, r, c) + even(&strain, r, c));
            own[j] = square(|r, c| own[j][r][c] + even(&coupling, r, c));
            bars.push((arm, coupling));
        }
        descent[self.truss.ground] = [0.0; A];
    }

    /// Where an exact factor is dear, cycles are short, and the Laplacian may well do.
    fn start_preconditioning(&mut self) -> Result<(), Error> {
        if self.price <= self.truss.topology.tuning().patience as f64 && self.factorise() {
            return Ok(());
        }
        self.use_laplacian().ok_or_else(unsolvable)
    }

    fn use_laplacian(&mut self) -> Option<()> {
        let bars = || self.truss.bars.iter().zip(self.kept);
        let weights: Vec<f64> =
            bars().map(|(bar, &kept)| 2.0 * f64::from(kept) * bar.kappa).collect();
        let stiffness = self
            .slope
            .bars
            .iter()
            .zip(&self.positions.weights)
            .map(|((arm, _), tau)| tau * dot(arm, arm));
        let shift = RIGIDITY * stiffness.sum::<f64>() / (2.0 * weights.iter().sum::<f64>());
        let solver = Wiring::new(&self.truss.topology).shifted(weights, shift);
        self.preconditioner = Some(Preconditioner::Laplacian(solver?));
        Some(())
    }

    fn factorise(&mut self) -> bool {
        // Two factors at once would nearly double the memory.
        self.preconditioner = None;
        let information = Information::<K>::new::<D, A>(self.truss, self.poses, self.kept);
        let factor = information.and_then(|information| {
            let couplings = self.slope.bars.iter().map(|(_, coupling)| coupling);
            let hessian = self
                .is_near
                .then(|| information.curved(self.truss, self.kept, &self.slope.own, couplings));
            hessian
                .and_then(|hessian| hessian.factorise(self.truss))
                .or_else(|| information.factorise(self.truss))
        });
        match factor {
            Some(factor) => self.preconditioner = Some(Preconditioner::Exact(factor)),
            None => self.price = f64::INFINITY,
        }
        self.price.is_finite()
    }
}

impl<const D: usize, const A: usize, const K: usize> Landscape for Reduced<'_, D, A, K> {
    fn scales(&self) -> Scales {
        let (nodes, strength) = (self.truss.size(), self.truss.strength());
        let least_weight = self.truss.bars.iter().map(|bar| bar.kappa).fold(1.0, f64::min);
        let leverage =
            strength / self.truss.bars.iter().map(|bar| 2.0 * D as f64 * bar.kappa).sum::<f64>();
        Scales { coordinates: nodes * A, nodes, rows: nodes * D, strength, least_weight, leverage }
    }

    fn cost(&self) -> f64 {
        self.cost
    }

    fn descent(&mut self, out: &mut [f64]) {
        out.copy_from_slice(self.slope.descent.as_flattened());
    }

    fn curvature(&mut self, direction: &[f64], out: &mut [f64]) {
        let (turns, out) = (direction.as_chunks::<A>().0, out.as_chunks_mut::<A>().0);
        let bars =
            || self.truss.topology.ends().iter().zip(&self.slope.bars).zip(&self.positions.weights);
        let mut shifts = vec![[0.0; D]; turns.len()];
        for ((&[i, j], (arm, _)), &tau) in bars() {
            let swung = swing(&turns[i as usize], arm);
            add(-tau, &swung, &mut shifts[i as usize]);
            add(tau, &swung, &mut shifts[j as usize]);
        }
        if self.positions.yield_to(&mut shifts).is_none() {
            return out.as_flattened_mut().fill(f64::NAN);
        }
        for ((out, own), turn) in out.iter_mut().zip(&self.slope.own).zip(turns) {
            *out = apply(own, turn);
        }
        for ((&[i, j], (arm, coupling)), &tau) in bars() {
            let [i, j] = [i as usize, j as usize];
            let mut stretch = swing(&turns[i], arm);
            add(1.0, &shifts[i], &mut stretch);
            add(-1.0, &shifts[j], &mut stretch);
            add(tau, &torque(arm, &stretch), &mut out[i]);
            add(-1.0, &apply(&transposed(coupling), &turns[j]), &mut out[i]);
            add(-1.0, &apply(coupling, &turns[i]), &mut out[j]);
        }
        out[self.truss.ground] = [0.0; A];
    }

    fn precondition(&mut self, coordinates: &mut [f64]) {
        let (torques, ground) = (coordinates.as_chunks_mut::<A>().0, self.truss.ground);
        match &self.preconditioner {
            Some(Preconditioner::Exact(factor)) => {
                let mut whole = vec![[0.0; K]; torques.len()];
                whole
                    .iter_mut()
                    .zip(&*torques)
                    .for_each(|(to, from)| to[..A].copy_from_slice(from));
                factor.solve(1, whole.as_flattened_mut());
                torques
                    .iter_mut()
                    .zip(&whole)
                    .for_each(|(to, from)| to.copy_from_slice(&from[..A]));
            }
            Some(Preconditioner::Laplacian(solver)) => {
                let mut net = [0.0; A];
                torques.iter().for_each(|torque| add(1.0, torque, &mut net));
                torques[ground] = scaled(-1.0, &net);
                solver.precondition(A, torques.as_flattened_mut(), 0.0);
                let held = torques[ground];
                torques.iter_mut().for_each(|turn| add(-1.0, &held, turn));
            }
            None => {}
        }
    }

    fn try_step(&mut self, step: &[f64]) -> f64 {
        let (turns, (cost, poses)) = (step.as_chunks::<A>().0, &mut self.tried);
        poses.clear();
        poses.extend(self.poses.iter().zip(&self.truss.joints).map(|(pose, &joint)| Motion {
            rotation: turned(&turns[joint as usize], &pose.rotation),
            ..*pose
        }));
        *cost =
            self.positions.fit(poses).map_or(f64::INFINITY, |()| self.truss.cost(poses, self.kept));
        *cost
    }

    fn accept(&mut self) {
        self.is_near = true;
        self.cost = self.tried.0;
        std::mem::swap(self.poses, &mut self.tried.1);
        self.differentiate();
    }

    fn patience(&self) -> Option<usize> {
        self.price
            .is_finite()
            .then(|| (self.price as usize).max(self.truss.topology.tuning().patience))
    }

    fn reconsider(&mut self, iterations: usize, ran_out: bool) {
        let saving = ITERATIONS_TO_COME * (iterations as f64 - LEAST_ITERATIONS);
        if (ran_out || saving > self.price + LEAST_ITERATIONS) && !self.factorise() {
            self.use_laplacian();
        }
    }

    fn report(&self, iteration: usize, cost: Option<f64>, residual: f64) -> Result<(), Error> {
        let cost = cost.map(|cost| self.truss.whole_cost(cost, self.poses));
        Step { stage: "poses", component: 0, iteration, cost, residual }.report_to(self.observer)
    }
}
