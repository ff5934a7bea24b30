//! One check per law.

use std::f64::consts::TAU;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use synch_models::{Graph, Model, Noise};
use synch_spectral::Spectral;
use synch_traits::limits::MAX_DIM;
use synch_traits::{CompactGroup, Error, Estimator, Field};

use super::structure::check_structure;
use super::subject::{Square, Subject};
use super::{Law, Violation};

const TRIALS: usize = 48;

/// How far apart, per row, two matrices of unit scale may be and count as equal.
const TOLERANCE: f64 = 1e-9;

/// The length of a step along a tangent, and the error allowed in a direction found by it.
const STEP: f64 = 1e-5;
const DIRECTION_TOLERANCE: f64 = 1e-4;

/// The standard errors by which a mean must be off to show that samples are not uniform.
const SIGNIFICANT: f64 = 6.0;

/// `Err` holds a counterexample.
type Ruling = Result<(), String>;
type LawCheck<T> = fn(&mut Bench<'_, T>) -> Ruling;

/// Written so that a comparison with NaN fails.
macro_rules! require {
    ($condition:expr, $($counterexample:tt)+) => {
        if $condition {} else {
            return Err(format!($($counterexample)+));
        }
    };
}

pub(super) fn violations<T: Field>(group: &dyn Subject<T>) -> Vec<Violation> {
    let d = group.size();
    if !(1..=MAX_DIM).contains(&d) {
        let counterexample = format!("dim is {d}; it must be from 1 to {MAX_DIM}");
        return vec![Violation { law: Law::Size, counterexample }];
    }
    let checks: [(Law, usize, LawCheck<T>); 17] = [
        (Law::Unitary, TRIALS, |bench| bench.unitary()),
        (Law::Identity, 1, |bench| bench.identity()),
        (Law::Product, TRIALS, |bench| bench.product()),
        (Law::Inverse, TRIALS, |bench| bench.inverse()),
        (Law::Idempotent, TRIALS, |bench| bench.idempotent()),
        (Law::Membership, 1, |bench| bench.membership()),
        (Law::Nearest, TRIALS, |bench| bench.nearest()),
        (Law::Equivariant, TRIALS, |bench| bench.equivariant()),
        (Law::SingularBlocks, TRIALS, |bench| bench.singular_blocks()),
        (Law::AnyScale, TRIALS, |bench| bench.any_scale()),
        (Law::Round, 1, |bench| bench.round()),
        (Law::UniformSamples, 1, |bench| bench.uniform_samples()),
        (Law::AlgebraOrthonormal, 1, |bench| bench.algebra_orthonormal()),
        (Law::AlgebraTangent, 1, |bench| bench.algebra_tangent()),
        (Law::AlgebraComplete, 1, |bench| bench.algebra_complete()),
        (Law::Structure, 1, |bench| check_structure(&bench.group.erased())),
        (Law::Recovery, 1, |bench| bench.recovery()),
    ];
    let violation = |(law, trials, check): (Law, usize, LawCheck<T>)| {
        let mut bench = Bench { group, d, rng: Xoshiro256PlusPlus::seed_from_u64(law as u64) };
        let run = AssertUnwindSafe(|| (0..trials).try_for_each(|_| check(&mut bench)));
        let verdict = catch_unwind(run).unwrap_or_else(|payload| {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            let text = text.or(payload.downcast_ref::<&str>().copied());
            Err(format!("a method panicked: {}", text.unwrap_or("no message")))
        });
        verdict.err().map(|counterexample| Violation { law, counterexample })
    };
    checks.into_iter().filter_map(violation).collect()
}

struct Bench<'a, T> {
    group: &'a dyn Subject<T>,
    d: usize,
    rng: Xoshiro256PlusPlus,
}

impl<T: Field> Bench<'_, T> {
    fn gaussian(&mut self) -> Square<T> {
        Square::gaussian(self.d, &mut self.rng)
    }

    fn sample(&mut self) -> Square<T> {
        self.group.draw(&mut self.rng)
    }

    fn projected_gaussian(&mut self) -> Square<T> {
        self.group.projection(&self.gaussian())
    }

    fn equal(&self, a: &Square<T>, b: &Square<T>) -> bool {
        a.distance(b) <= TOLERANCE * self.d as f64
    }

    fn is_unitary(&self, a: &Square<T>) -> bool {
        self.equal(&(a * &a.adjoint()), &Square::identity(self.d))
    }

    fn is_fixed(&self, a: &Square<T>) -> bool {
        self.equal(&self.group.projection(a), a)
    }

    fn unitary(&mut self) -> Ruling {
        for element in [self.sample(), self.projected_gaussian()] {
            require!(self.is_unitary(&element), "the element {element:?} is not unitary");
        }
        Ok(())
    }

    fn identity(&mut self) -> Ruling {
        let (found, identity) = (self.group.neutral(), Square::identity(self.d));
        require!(self.equal(&found, &identity), "the identity is embedded as {found:?}");
        Ok(())
    }

    fn product(&mut self) -> Ruling {
        let [a, b, composed] = self.group.draw_product(&mut self.rng);
        let product = &a * &b;
        require!(self.is_fixed(&product), "{a:?} times {b:?} is not in the group");
        require!(
            self.equal(&composed, &product),
            "{a:?} times {b:?} is {product:?}, but compose gives {composed:?}"
        );
        Ok(())
    }

    fn inverse(&mut self) -> Ruling {
        let [a, inverted] = self.group.draw_inverse(&mut self.rng);
        require!(self.is_fixed(&a.adjoint()), "the inverse of {a:?} is not in the group");
        require!(self.equal(&inverted, &a.adjoint()), "inverse turns {a:?} into {inverted:?}");
        Ok(())
    }

    fn idempotent(&mut self) -> Ruling {
        for element in [self.sample(), self.projected_gaussian()] {
            let again = self.group.projection(&element);
            require!(self.equal(&again, &element), "the element {element:?} projects to {again:?}");
        }
        Ok(())
    }

    fn membership(&mut self) -> Ruling {
        let special = |a: &Square<T>| (a.determinant() - T::ONE).modulus() < 1e-6;
        if !(0..TRIALS).all(|_| special(&self.sample())) {
            return Ok(());
        }
        (0..TRIALS).try_for_each(|_| {
            let block = self.gaussian();
            let found = self.group.projection(&block);
            require!(
                special(&found),
                "every sample has determinant 1, but {block:?} projects to {found:?}, of \
                 determinant {:.6}",
                found.determinant()
            );
            Ok(())
        })
    }

    /// Rivals are taken from the whole group and from ever smaller neighbourhoods of the answer.
    fn nearest(&mut self) -> Ruling {
        let block = self.gaussian();
        let found = self.group.projection(&block);
        for reach in [1e3, 2.0, 1.0, 0.5, 0.25, 1e-2, 1e-4].repeat(4) {
            let near_identity = Square::identity(self.d) + self.gaussian().scaled(reach);
            let rival = &found * &self.group.projection(&near_identity);
            let (nearest, other) = (found.distance(&block), rival.distance(&block));
            require!(
                nearest <= other + TOLERANCE * self.d as f64,
                "{block:?} projects to {found:?} at distance {nearest:.9}, but {rival:?} is at \
                 {other:.9}"
            );
        }
        Ok(())
    }

    fn equivariant(&mut self) -> Ruling {
        let (g, block, h) = (self.sample(), self.gaussian(), self.sample());
        let found = self.group.projection(&(&(&g * &block) * &h));
        let expected = &(&g * &self.group.projection(&block)) * &h;
        require!(
            self.equal(&found, &expected),
            "with g = {g:?}, X = {block:?} and h = {h:?}, gXh projects to {found:?}, not to \
             {expected:?}"
        );
        Ok(())
    }

    fn singular_blocks(&mut self) -> Ruling {
        let mut short = self.gaussian();
        short.entries[self.rng.random_range(0..self.d) * self.d..].fill(T::ZERO);
        let ones = Square { d: self.d, entries: vec![T::ONE; self.d * self.d] };
        for block in [short.scaled(0.0), &self.gaussian() * &short, short, ones] {
            let found = self.group.projection(&block);
            require!(
                self.is_unitary(&found) && self.is_fixed(&found),
                "{block:?} projects to {found:?}, which is not an element"
            );
        }
        Ok(())
    }

    fn any_scale(&mut self) -> Ruling {
        let block = self.gaussian();
        let expected = self.group.projection(&block);
        for scale in [1e-12, 1e12, 1e-200, 1e200] {
            let found = self.group.projection(&block.scaled(scale));
            require!(
                self.equal(&found, &expected),
                "{block:?} projects to {expected:?}, but {scale:e} times it to {found:?}"
            );
        }
        Ok(())
    }

    fn round(&mut self) -> Ruling {
        let scales = [1.0, 0.0, 1e-200, 1e200, 1.0].repeat(TRIALS / 4 + 1);
        let blocks: Vec<_> = scales.iter().map(|&scale| self.gaussian().scaled(scale)).collect();
        let mut rounded: Vec<T> = blocks.iter().flat_map(|block| block.entries.clone()).collect();
        self.group.erased().round(&mut rounded);
        for ((block, found), scale) in blocks.iter().zip(self.split(&rounded)).zip(scales) {
            let expected = self.group.projection(block);
            // Every element is nearest to zero. A broken projection is another law's to report.
            let agrees =
                if scale == 0.0 { self.is_fixed(&found) } else { self.equal(&found, &expected) };
            require!(
                agrees || !self.is_unitary(&expected),
                "{block:?} projects to {expected:?}, but round gives {found:?}"
            );
        }
        Ok(())
    }

    /// Compares the means of random waves over samples `g` and over `hg`, for several fixed `h`.
    fn uniform_samples(&mut self) -> Ruling {
        let count = (400_000 / self.d.pow(2)).clamp(1_000, 20_000);
        let samples: Vec<_> = (0..count).map(|_| self.sample()).collect();
        for frequency in [1.0, 2.0, 4.0].repeat(8) {
            let (h, phase) = (self.projected_gaussian(), self.rng.random_range(0.0..TAU));
            let wave = self.gaussian().scaled(frequency / (self.d as f64).sqrt());
            let moved = &h.adjoint() * &wave;
            let change = |g| (wave.inner(g) + phase).cos() - (moved.inner(g) + phase).cos();
            let (sum, squares) = (samples.iter().map(change))
                .fold((0.0, 0.0), |(sum, squares), x| (sum + x, squares + x * x));
            let error = f64::sqrt(squares) + TOLERANCE * count as f64;
            require!(
                sum.abs() <= SIGNIFICANT * error,
                "multiplying {count} samples by {h:?} moves the mean of a test function by {:.0} \
                 standard errors",
                sum.abs() / error
            );
        }
        Ok(())
    }

    fn split(&self, blocks: &[T]) -> Vec<Square<T>> {
        let square = |entries: &[T]| Square { d: self.d, entries: entries.to_vec() };
        blocks.chunks_exact(self.d * self.d).map(square).collect()
    }

    fn algebra(&self) -> Vec<Square<T>> {
        self.split(&self.group.erased().lie_algebra())
    }

    /// The part of `direction` along the group: the projection's derivative at the identity.
    fn tangent_part(&self, direction: &Square<T>) -> Square<T> {
        let at = |step| self.group.projection(&(Square::identity(self.d) + direction.scaled(step)));
        (at(STEP) - at(-STEP)).scaled(0.5 / STEP)
    }

    fn algebra_orthonormal(&mut self) -> Ruling {
        let basis = self.algebra();
        for (k, a) in basis.iter().enumerate() {
            for (l, b) in basis[..=k].iter().enumerate() {
                let inner = a.inner(b);
                require!(
                    (inner - f64::from(k == l)).abs() < 1e-6,
                    "basis matrices {l} and {k}, {b:?} and {a:?}, have the inner product {inner}"
                );
            }
        }
        Ok(())
    }

    fn algebra_tangent(&mut self) -> Ruling {
        for (k, a) in self.algebra().iter().enumerate() {
            let along = self.tangent_part(a);
            require!(
                along.distance(a) < DIRECTION_TOLERANCE,
                "of basis matrix {k}, {a:?}, only {along:?} lies along the group"
            );
        }
        Ok(())
    }

    fn algebra_complete(&mut self) -> Ruling {
        let (entries, claimed) =
            (self.group.erased().lie_algebra().len(), self.group.claimed_freedom());
        require!(
            entries == claimed * self.d * self.d,
            "degrees_of_freedom is {claimed}, but the basis has {entries} entries in all"
        );
        let basis = self.algebra();
        for _ in 0..4 {
            let direction = self.gaussian();
            let tangent = self.tangent_part(&direction);
            let less = |rest: Square<T>, a: &Square<T>| {
                let along = a.scaled(a.inner(&rest) / a.inner(a));
                rest - along
            };
            let missed = basis.iter().fold(tangent, less);
            require!(
                missed.inner(&missed).sqrt() < DIRECTION_TOLERANCE * self.d as f64,
                "the tangent {missed:?} is outside the span of the {claimed} basis matrices"
            );
        }
        Ok(())
    }

    fn recovery(&mut self) -> Ruling {
        for (name, graph) in [("cycle", Graph::cycle(9)), ("complete graph", Graph::complete(6))] {
            let model = Model::new(self.group.erased(), graph, Noise::gaussian(0.0));
            let loss = || -> Result<f64, Error> {
                let instance = model.sample(0)?;
                Spectral::new().estimate(&instance.measurements)?.assignment.loss(&instance.truth)
            };
            let loss = loss().map_err(|error| format!("on a noiseless {name}: {error}"))?;
            require!(loss < TOLERANCE, "the loss on a noiseless {name} is {loss:.3e}");
        }
        Ok(())
    }
}
