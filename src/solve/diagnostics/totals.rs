//! Sums over the edges, free of the scale of the weights and of the measurements.

use synch_linalg::block;
use synch_traits::{CompactGroup, Field};

use crate::solve::{Data, Elements};

/// Edges with the elements fitted to them.
pub(super) type Fitted<'a, T> = (&'a Data<T>, &'a Elements<T>);

/// The share of the best possible alignment that a fit must miss to count as poor.
pub(super) const POOR_FIT: f64 = 0.1;

/// On pure noise the optimum aligns about as well as each node could with the sum of its own
/// edges: 0.96 times as well for signs, which is Parisi's constant, and a little more for rotations.
pub(super) const MARGIN: f64 = 1.08;

/// A difference below this share of its terms is rounding error.
const CANCELLED: f64 = 1e-14;

/// Sums over the active edges, with the weights scaled to at most one.
#[derive(Default)]
pub(super) struct Totals {
    pub(super) largest_weight: f64,
    edges: usize,
    /// `nd`.
    rows: usize,
    /// The number of independent cycles.
    pub(super) cycles: usize,
    /// `Σ w`.
    pub(super) weight: f64,
    /// `Σ wd`, which is `Σ w‖X‖²` for elements of the group.
    unit_size: f64,
    /// `Σ w‖X‖²`.
    size: f64,
    /// `Σ w²‖X‖²`.
    power: f64,
    /// The alignment of an exact fit, at an amplitude of one. For partial measurements, that is if each
    /// edge had its own best element.
    full_alignment: f64,
}

impl Totals {
    pub(super) fn new<T: Field>(data: &Data<T>) -> Self {
        let (d, blocks) = (data.group().dim(), &data.blocks()[..]);
        let largest_weight = data.weights().map_or(1.0, |weights| block::largest_part(weights));
        let mut totals = Self { largest_weight, ..Self::default() };
        if data.weights().is_none() && data.self_loops() == 0 {
            let (edges, size) = (data.edges().len(), data.squared_norm());
            totals = Self { edges, weight: edges as f64, size, power: size, ..totals };
        } else {
            for (edge, _, weight) in data.active_edges() {
                let weight = weight / largest_weight;
                let size = weight * block::norm_squared(block::at(blocks, d * d, edge));
                totals.edges += 1;
                totals.weight += weight;
                totals.size += size;
                totals.power += weight * size;
            }
        }
        let cycles = totals.edges + data.components().count() - data.nodes();
        let unit_size = totals.weight * d as f64;
        totals =
            Self { cycles, rows: data.nodes() * d, unit_size, full_alignment: unit_size, ..totals };
        if data.is_partial() {
            let best = data.against_nearest(block::inner);
            let terms =
                data.active_edges().map(|(edge, _, weight)| weight / largest_weight * best[edge]);
            totals.full_alignment = terms.sum::<f64>() / totals.amplitude();
        }
        totals
    }

    /// The root mean square of the measurements' singular values.
    pub(super) fn amplitude(&self) -> f64 {
        (self.size / self.unit_size).sqrt()
    }

    /// `Σ w·Re tr(Xᴴ Z_i Z_jᴴ)` for a `fit` of this `cost`.
    pub(super) fn alignment<T: Field>(&self, fit @ (data, _): Fitted<'_, T>, cost: f64) -> f64 {
        if !self.hides_alignment() {
            return (self.size + self.unit_size - cost / self.largest_weight) / 2.0;
        }
        let mut ratio = vec![T::ZERO; data.group().dim().pow(2)];
        let term = |(edge, _, weight)| {
            weight / self.largest_weight * alignment_of_edge(fit, edge, &mut ratio)
        };
        data.active_edges().map(term).sum()
    }

    /// Whether the measurements are so large or so small that a cost has few digits of the alignment.
    fn hides_alignment(&self) -> bool {
        !(1e-3..1e3).contains(&self.amplitude())
    }

    /// Whether this `alignment` is better than any could be with noise of mean zero. Cauchy–Schwarz
    /// bounds that, without another pass over the edges.
    pub(super) fn is_beyond_noise(&self, alignment: f64) -> bool {
        alignment > reach_of_noise(self.power, self.rows)
    }

    /// How far the cost at this `alignment` would be above an exact fit's at an amplitude of one; zero
    /// if that is only rounding.
    pub(super) fn unit_cost(&self, alignment: f64) -> f64 {
        let unit_cost = 2.0 * (self.full_alignment - alignment / self.amplitude());
        let terms = match self.hides_alignment() {
            true => 2.0 * self.unit_size,
            false => (self.size + self.unit_size) / self.amplitude(),
        };
        if unit_cost > CANCELLED * (self.edges as f64).sqrt() * terms { unit_cost } else { 0.0 }
    }

    /// The [`unit_cost`](Self::unit_cost) of a `fit` of this `cost`.
    pub(super) fn excess<T: Field>(&self, fit: Fitted<'_, T>, cost: f64) -> f64 {
        self.unit_cost(self.alignment(fit, cost))
    }

    /// That cost as a share of that of unrelated elements, counting only the edges that close cycles.
    pub(super) fn misfit_per_cycle(&self, alignment: f64) -> f64 {
        let share = self.cycles.max(1) as f64 / self.edges as f64;
        self.unit_cost(alignment) / (2.0 * self.full_alignment * share)
    }
}

/// `Re tr(Xᴴ Z_i Z_jᴴ)`. `ratio` is room for one block.
pub(super) fn alignment_of_edge<T: Field>(
    (data, elements): Fitted<'_, T>,
    edge: usize,
    ratio: &mut [T],
) -> f64 {
    let [from, to] = data.edges()[edge].map(|node| elements.block(node as usize));
    block::mul_adjoint([data.group().dim(); 3], from, to, ratio);
    block::inner(data.block(edge), ratio)
}

fn reach_of_noise(power: f64, rows: usize) -> f64 {
    MARGIN * (2.0 * power * rows as f64).sqrt()
}

/// Whether an `alignment` needs no closer look, by the sums of [`Totals`]: it is beyond noise, or near
/// the most that blocks of this size allow.
pub(in crate::solve) fn is_clearly_no_noise(
    alignment: f64,
    [size, unit_size, power]: [f64; 3],
    rows: usize,
) -> bool {
    alignment > reach_of_noise(power, rows).min((1.0 - POOR_FIT / 2.0) * (size * unit_size).sqrt())
}
