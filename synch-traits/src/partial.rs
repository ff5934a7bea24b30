//! Measurements that show only part of a ratio, such as one direction of a rotation.

use synch_linalg::{Field, block, parallel};

use crate::{AnyGroup, Assignment, CompactGroup, Error, Measurements};

type Measure<T> = fn(&[T], &[T]) -> f64;

impl<G: CompactGroup> Measurements<G> {
    /// Whether each block says how well it knows each direction, and so need not be near the group
    /// even without noise. Singular blocks do, and those that are marked as [`partial`](Self::partial).
    pub fn is_partial(&self) -> bool {
        self.is_marked_partial() || self.is_often_singular()
    }

    /// For every edge, `‖X_ij − Z_i Z_jᴴ‖²_F` less the least that any element would leave.
    pub fn excesses(&self, assignment: &Assignment<G>) -> Result<Vec<f64>, Error> {
        let residuals = self.residuals(assignment)?;
        let excess = |(residual, least): (f64, f64)| (residual * residual - least).max(0.0);
        Ok(residuals.into_iter().zip(self.least_misfits()).map(excess).collect())
    }

    /// The cost if each edge had its own best element, which no assignment can remove.
    pub fn cost_floor(&self) -> f64 {
        let misfits = self.least_misfits();
        self.active_edges().map(|(edge, _, weight)| weight * misfits[edge]).sum()
    }

    /// For every edge, the squared distance of its block from the group.
    pub fn least_misfits(&self) -> Vec<f64> {
        self.against_nearest(block::distance_squared)
    }

    /// For every edge, the `measure` of its block and the element nearest to that.
    #[doc(hidden)]
    pub fn against_nearest(&self, measure: Measure<G::Scalar>) -> Vec<f64> {
        against_nearest(&AnyGroup::new(self.group().clone()), self.blocks(), measure)
    }
}

fn against_nearest<T: Field>(group: &AnyGroup<T>, blocks: &[T], measure: Measure<T>) -> Vec<f64> {
    let length = group.dim().pow(2);
    let pieces = parallel::map(blocks.chunks(parallel::PIECE.next_multiple_of(length)), |blocks| {
        let mut nearest = blocks.to_vec();
        group.round(&mut nearest);
        let pairs = blocks.chunks_exact(length).zip(nearest.chunks_exact(length));
        Vec::from_iter(pairs.map(|(given, nearest)| measure(given, nearest)))
    });
    pieces.concat()
}
