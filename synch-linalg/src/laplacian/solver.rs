//! Solving with the Laplacian of a connected graph, on any route.

use std::array::from_fn;

use super::factor::GroundedFactor;
use super::operator::Laplacian;
use crate::{Buffer, Route, Shared, Topology, vector};

/// The squared relative error at which conjugate gradients stop.
const TOLERANCE: f64 = 1e-3;

/// A Laplacian `L` with its preconditioner. Currents and potentials have any number of columns,
/// by rows.
pub struct LaplacianSolver {
    ends: Shared<[u32; 2]>,
    weights: Vec<f64>,
    degrees: Vec<f64>,
    total_degree: f64,
    pub(super) route: Route,
    /// `None` for products.
    pub(super) factor: Option<GroundedFactor>,
}

impl LaplacianSolver {
    /// The factor is that of `L` plus `shift` times its diagonal. `None` if the weights that are
    /// not zero leave the graph apart, or memory runs out.
    pub(crate) fn new(
        graph: &Topology,
        weights: Vec<f64>,
        shift: f64,
        route: Route,
    ) -> Option<Self> {
        let degrees = graph.sum_at_nodes(&weights);
        degrees.iter().all(|degree| degree.is_normal()).then_some(())?;
        // Tying one node to the ground makes the matrix definite, and changes no difference.
        let mut leaks: Vec<f64> = degrees.iter().map(|degree| shift * degree).collect();
        let largest = vector::largest(&degrees);
        leaks[degrees.iter().position(|&degree| degree == largest)?] += largest;
        let factor = match route {
            Route::Products => None,
            Route::ExactFactor => {
                Some(GroundedFactor::exact(graph.elimination()?, &weights, &leaks)?)
            }
            Route::ApproximateFactor => Some(GroundedFactor::approximate(graph, &weights, leaks)?),
        };
        let total_degree = degrees.iter().sum();
        Some(Self { ends: graph.shared_ends(), weights, degrees, total_degree, route, factor })
    }

    pub(super) fn laplacian(&self) -> Laplacian<'_> {
        Laplacian {
            nodes: self.degrees.len(),
            ends: &self.ends,
            weights: &self.weights,
            fixed: &[],
        }
    }

    pub(super) fn degrees(&self) -> &[f64] {
        &self.degrees
    }

    /// Overwrites currents `x` with `L⁺x`, to within a small factor in every mode if there is an
    /// approximate factor. A net current shifts all potentials by `mean_gain` times its share of
    /// the total degree, so at zero their weighted mean is zero.
    pub fn precondition(&self, columns: usize, x: &mut [f64], mean_gain: f64) {
        match columns {
            1 => self.precondition_lanes::<1, 1>(1, 0, x, mean_gain),
            2 => self.precondition_lanes::<2, 4>(2, 0, x, mean_gain),
            3 => self.precondition_lanes::<3, 4>(3, 0, x, mean_gain),
            _ => {
                let whole = columns / 4 * 4;
                (0..whole).step_by(4).for_each(|first| {
                    self.precondition_lanes::<4, 4>(columns, first, x, mean_gain)
                });
                (whole..columns).for_each(|first| {
                    self.precondition_lanes::<1, 1>(columns, first, x, mean_gain)
                });
            }
        }
    }

    /// Overwrites currents, whose columns each sum to zero, with the potentials `L⁺x`. Without an
    /// exact factor the error is a few percent. `None` if the weights are too far apart.
    pub fn solve(&self, columns: usize, x: &mut [f64]) -> Option<()> {
        self.solve_to(TOLERANCE, columns, x)
    }

    pub(super) fn solve_to(&self, error: f64, columns: usize, x: &mut [f64]) -> Option<()> {
        match columns {
            1 => in_groups::<1>(columns, x, |group| self.solved(group, error)),
            _ => in_groups::<4>(columns, x, |group| self.solved(group, error)),
        }
    }

    /// `L⁺x`, to the squared relative `error`.
    pub(super) fn solved<const K: usize>(
        &self,
        mut x: Vec<[f64; K]>,
        error: f64,
    ) -> Option<Vec<[f64; K]>> {
        let precondition = |x: &mut [[f64; K]]| self.precondition(K, x.as_flattened_mut(), 0.0);
        if self.route == Route::ExactFactor {
            precondition(&mut x);
            return Some(x);
        }
        Some(self.laplacian().solve(&precondition, x, &|size| error * size)?.0)
    }

    /// Treats `N` columns from the `first`, padded to `K` lanes.
    fn precondition_lanes<const N: usize, const K: usize>(
        &self,
        columns: usize,
        first: usize,
        x: &mut [f64],
        mean_gain: f64,
    ) {
        let add = |sum: [f64; K], factor: f64, row: [f64; K]| from_fn(|k| sum[k] + factor * row[k]);
        let row = |node: usize| {
            let entries = &x[node * columns + first..][..N];
            from_fn(|k| if k < N { entries[k] } else { 0.0 })
        };
        let scale = self.total_degree.recip();
        let nodes = 0..self.degrees.len();
        let net = nodes.clone().fold([0.0; K], |sum, node| add(sum, scale, row(node)));
        let balanced = |node: usize| add(row(node), -self.degrees[node], net);
        let potentials = match &self.factor {
            Some(factor) => factor.solved(balanced),
            None => Buffer::copy_of(&Vec::from_iter(
                nodes.map(|node| add([0.0; K], self.degrees[node].recip(), balanced(node))),
            )),
        };
        let order = self.factor.as_ref().map(|factor| &factor.order[..]);
        let by_node = || {
            potentials
                .iter()
                .enumerate()
                .map(|(step, &row)| (order.map_or(step, |order| order[step] as usize), row))
        };
        let wanted = add([0.0; K], mean_gain, net);
        let shift =
            by_node().fold(wanted, |sum, (node, row)| add(sum, -self.degrees[node] * scale, row));
        by_node().for_each(|(node, row)| {
            x[node * columns + first..][..N].copy_from_slice(&add(row, 1.0, shift)[..N])
        });
    }
}

/// Applies `solve` to `K` columns of `x` at a time.
fn in_groups<const K: usize>(
    columns: usize,
    x: &mut [f64],
    solve: impl Fn(Vec<[f64; K]>) -> Option<Vec<[f64; K]>>,
) -> Option<()> {
    for first in (0..columns).step_by(K) {
        let pick = |row: &[f64]| from_fn(|k| *row.get(first + k).unwrap_or(&0.0));
        let solved = solve(x.chunks_exact(columns).map(pick).collect())?;
        for (row, solved) in x.chunks_exact_mut(columns).zip(solved) {
            row[first..].iter_mut().zip(solved).for_each(|(entry, value)| *entry = value);
        }
    }
    Some(())
}
