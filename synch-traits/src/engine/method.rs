//! One part of a problem, and how it is solved.

use std::ops::ControlFlow;

use synch_linalg::{BlockMatrix, Field, nearest_rotations, parallel, polar_factors};

use super::Kind;

use crate::{AnyGroup, Certificate, CompactGroup, Error, Observer, Relaxation, Status, Step};

/// A connected problem of at least two nodes, whose group is no product of others.
pub struct Part<T: Field> {
    /// The group.
    pub group: AnyGroup<T>,
    /// The measurements, with the largest weight one.
    pub matrix: BlockMatrix<T>,
}

impl<T: Field> Part<T> {
    /// Rounds blocks onto the group, on several threads if there are many.
    pub fn round(&self, blocks: &mut [T]) {
        let length = self.group.dim().pow(2);
        parallel::map_items(blocks, length, |_, blocks| self.round_here(blocks));
    }

    /// Rounds blocks on this thread. The nearest element is unique, so where the library knows a
    /// quick way to it, that stands in for the group's own.
    pub fn round_here(&self, blocks: &mut [T]) {
        match self.group.kind() {
            Kind::Unitary => polar_factors(self.group.dim(), blocks),
            Kind::Rotations => {
                nearest_rotations(self.group.dim(), bytemuck::cast_slice_mut(blocks))
            }
            Kind::Subgroup => self.group.round(blocks),
        }
    }

    /// The cost of an assignment's blocks.
    pub fn cost(&self, blocks: &[T]) -> f64 {
        self.matrix.misfit(self.matrix.dim(), blocks)
    }
}

/// An algorithm for one [`Part`].
pub trait Method: Sync {
    /// Solves the part, from `start` if there is one and the method has a use for it.
    fn solve<T: Field>(
        &self,
        part: &Part<T>,
        start: Option<Vec<T>>,
        progress: Progress<'_>,
    ) -> Result<Solution<T>, Error>;
}

/// Blocks on the group with their diagnostics, which mean what they do in an
/// [`Estimate`](crate::Estimate).
#[derive(Clone, Debug)]
#[allow(missing_docs)]
pub struct Solution<T> {
    pub blocks: Vec<T>,
    pub cost: f64,
    pub status: Status,
    pub iterations: usize,
    pub residual: f64,
    pub certificate: Option<Certificate>,
    pub relaxation: Option<Relaxation>,
}

impl<T> Solution<T> {
    /// A converged solution that took no steps and was not checked.
    pub fn new(blocks: Vec<T>, cost: f64) -> Self {
        Self {
            blocks,
            cost,
            status: Status::Converged,
            iterations: 0,
            residual: 0.0,
            certificate: None,
            relaxation: None,
        }
    }
}

/// Passes a method's steps to the observer, with costs in the caller's terms.
#[derive(Clone, Copy)]
pub struct Progress<'a> {
    pub(super) observer: Option<&'a dyn Observer>,
    pub(super) component: usize,
    pub(super) cost_scale: f64,
    pub(super) cost_offset: f64,
}

impl Progress<'_> {
    /// Whether anyone is listening, so that a cost is worth working out.
    pub fn is_observed(&self) -> bool {
        self.observer.is_some()
    }

    /// Reports a step, and gives [`Error::Cancelled`] if the observer asks to stop.
    pub fn report(
        &self,
        stage: &'static str,
        iteration: usize,
        cost: Option<f64>,
        residual: f64,
    ) -> Result<(), Error> {
        let cost = cost.map(|cost| cost * self.cost_scale + self.cost_offset);
        Step { stage, component: self.component, iteration, cost, residual }
            .report_to(self.observer)
    }

    /// Runs a search whose steps are reported, turning a request to stop into the error.
    pub fn watch<R>(
        &self,
        stage: &'static str,
        search: impl FnOnce(&mut dyn FnMut(usize, f64) -> ControlFlow<()>) -> R,
    ) -> Result<R, Error> {
        let mut outcome = Ok(());
        let result = search(&mut |iteration, residual| {
            outcome = self.report(stage, iteration, None, residual);
            if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        outcome.map(|()| result)
    }
}
