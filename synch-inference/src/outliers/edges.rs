//! One connected component's measurements, as the search for outliers sees them.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use synch_linalg::{Field, Network, Topology, Wiring, block, parallel, with_size};
use synch_traits::{AnyGroup, CompactGroup, Error, Observer, Run, Step};

use crate::copies::copies;
use crate::size::{size_of_block, squared_distance};

/// An edge is never called wrong for missing by less than this angle, unless the caller insists.
/// Real odometry has heavy tails below it.
const GROSS_DEGREES: f64 = 5.0;
/// The same in a redundant graph, once outliers are known to be common.
const SLIGHT_DEGREES: f64 = 1.0;
/// Odometry drifts by up to this angle around a long loop, far more than its local noise implies.
const DRIFT_DEGREES: f64 = 30.0;
/// A small grid has this mean degree.
const REDUNDANT_DEGREE: f64 = 3.3;

/// What is known of an edge beforehand, from the first to be blamed to the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    Ordinary,
    /// Wins a tie.
    Favoured,
    Odometry,
    Certain,
}

impl Standing {
    /// The number of ordinary edges that are as likely to be wrong together as this one alone.
    pub fn price(self) -> f64 {
        match self {
            Self::Ordinary => 1.0,
            Self::Favoured => 1.2,
            Self::Odometry => 2.5,
            Self::Certain => f64::INFINITY,
        }
    }
}

pub(super) struct Settings<'a> {
    /// Whether to reject whatever lies beyond the noise, however little.
    pub insists: bool,
    /// This component's share of the chance of a false alarm.
    pub false_alarm: f64,
    pub observer: Option<&'a dyn Observer>,
    pub component: usize,
}

/// Each measurement is split into its size, which acts as a weight, and a block of an element's
/// norm. So nothing here depends on the measurements' scale.
pub(super) struct Edges<'a, T: Field> {
    pub group: AnyGroup<T>,
    pub algebra: Vec<(usize, usize, f64)>,
    pub graph: &'a Topology,
    /// The graph's, without the indirection.
    pub pairs: &'a [[u32; 2]],
    pub wiring: Wiring<'a>,
    /// The blocks of the whole problem, and each edge's place among them.
    blocks: &'a [T],
    indices: &'a [u32],
    /// The root mean square of each block's singular values.
    pub sizes: Vec<f64>,
    /// The squared distance from the group at unit size, which no assignment can change.
    pub off_group: Vec<f64>,
    /// Weight times size, over the largest. A copy has none, and its original has both.
    pub strengths: Vec<f64>,
    pub standings: Vec<Standing>,
    pub copies: Vec<(usize, usize)>,
    pub settings: Settings<'a>,
    nodes: usize,
    has_odometry: bool,
    degrees: OnceLock<Vec<usize>>,
    steps: AtomicUsize,
}

impl<'a, T: Field> Edges<'a, T> {
    pub fn new(
        group: AnyGroup<T>,
        (graph, weights): (&'a Topology, Option<&[f64]>),
        (blocks, indices): (&'a [T], &'a [u32]),
        mut standings: Vec<Standing>,
        settings: Settings<'a>,
    ) -> Result<Self, Error> {
        let d = group.dim();
        let (sizes, off_group) = split(&group, blocks, indices);
        let mut strengths = sizes.clone();
        if let Some(weights) = weights {
            strengths.iter_mut().zip(weights).for_each(|(strength, weight)| *strength *= weight);
        }
        let largest = synch_linalg::vector::largest(&strengths);
        strengths.iter_mut().for_each(|strength| *strength = (*strength / largest).max(1e-100));
        let copies = copies(graph, d, |edge| block::at(blocks, d * d, indices[edge] as usize));
        for &(copy, original) in &copies {
            strengths[original] += std::mem::take(&mut strengths[copy]);
            standings[original] = standings[original].max(standings[copy]).max(Standing::Favoured);
        }
        Ok(Self {
            has_odometry: standings.contains(&Standing::Odometry),
            nodes: graph.nodes(),
            algebra: group.algebra_terms(),
            group,
            graph,
            pairs: graph.ends(),
            wiring: Wiring::new(graph),
            blocks,
            indices,
            sizes,
            off_group,
            strengths,
            standings,
            copies,
            settings,
            degrees: OnceLock::new(),
            steps: AtomicUsize::new(0),
        })
    }

    pub fn len(&self) -> usize {
        self.indices.len()
    }

    pub fn nodes(&self) -> usize {
        self.nodes
    }

    #[inline(always)]
    pub fn ends(&self, edge: usize) -> [usize; 2] {
        self.pairs[edge].map(|end| end as usize)
    }

    /// The edges that are no copies.
    pub fn originals(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.len()).filter(|&edge| self.strengths[edge] > 0.0)
    }

    /// The dimension of the group.
    pub fn freedom(&self) -> usize {
        self.group.degrees_of_freedom()
    }

    /// The squared distance between two elements that lie so many degrees apart.
    pub fn squared_distance(&self, degrees: f64) -> f64 {
        squared_distance(self.group.dim(), degrees)
    }

    /// The squared distance from which an error is gross.
    pub fn gross(&self) -> f64 {
        self.squared_distance(GROSS_DEGREES)
    }

    /// The squared distance by which a long loop of odometry may fail to close.
    pub fn drift(&self) -> f64 {
        self.squared_distance(DRIFT_DEGREES)
    }

    /// The squared distance past which two elements do not agree, however much noise there is.
    pub fn farthest_agreement(&self) -> f64 {
        0.25 * self.group.dim() as f64
    }

    /// The squared distance up to which no edge is rejected, even where outliers are common.
    pub fn floor(&self) -> f64 {
        match self.settings.insists {
            true => 0.0,
            false if self.is_redundant() => self.squared_distance(SLIGHT_DEGREES),
            false => self.gross(),
        }
    }

    /// Whether the noise's tails can be trimmed at a gain: most edges lie on short cycles, and none
    /// is odometry.
    pub fn is_redundant(&self) -> bool {
        let degree = 2.0 * (self.len() - self.copies.len()) as f64 / self.nodes() as f64;
        degree >= REDUNDANT_DEGREE && !self.has_odometry()
    }

    /// The squared distance below which misses are taken for the rounding of printed numbers.
    pub fn precise(&self) -> f64 {
        self.squared_distance(0.01)
    }

    pub fn insists(&self) -> bool {
        self.settings.insists
    }

    pub fn has_odometry(&self) -> bool {
        self.has_odometry
    }

    /// The number of edges that could be outliers as readily as any.
    pub fn blameable(&self) -> usize {
        self.originals().filter(|&edge| self.standings[edge] < Standing::Odometry).count().max(1)
    }

    /// At most so many edges can be told apart, since those in series cannot.
    pub fn branches(&self) -> usize {
        let edges = self.len() - self.copies.len();
        edges.min(3 * (edges + 1 - self.nodes())).max(1)
    }

    /// Tells the observer of a step.
    pub fn report(&self, residual: f64) -> Result<(), Error> {
        let Settings { observer, component, .. } = self.settings;
        let iteration = self.steps.fetch_add(1, Ordering::Relaxed);
        let step = Step { stage: "outliers", component, iteration, cost: None, residual };
        Run::<AnyGroup<T>> { start: None, observer }.report(step)
    }

    /// Each node's number of original edges.
    pub fn degrees(&self) -> &[usize] {
        self.degrees.get_or_init(|| self.count_at_nodes(|_| true))
    }

    pub fn count_at_nodes(&self, test: impl Fn(usize) -> bool) -> Vec<usize> {
        self.sum_at_nodes(|edge| f64::from(test(edge)))
            .into_iter()
            .map(|sum| sum as usize)
            .collect()
    }

    /// A measurement as it was given.
    #[inline(always)]
    pub fn block(&self, d: usize, edge: usize) -> &'a [T] {
        block::at(self.blocks, d * d, self.indices[edge] as usize)
    }

    /// `Z_iᴴ X Z_j` at unit size, which is the identity where the edge fits exactly. `half` is
    /// room for one block.
    #[inline(always)]
    pub fn discrepancy(&self, d: usize, edge: usize, z: &[T], half: &mut [T], out: &mut [T]) {
        let [i, j] = self.ends(edge);
        block::adjoint_mul([d; 3], block::at(z, d * d, i), self.block(d, edge), half);
        block::mul([d; 3], half, block::at(z, d * d, j), out);
        let factor = self.sizes[edge].recip();
        out.iter_mut().for_each(|entry| *entry *= factor);
    }

    pub fn network(&self, weights: &[f64]) -> Result<Network<'a>, Error> {
        self.wiring.with(weights).ok_or_else(unsolvable)
    }

    /// For each node, the sum of `value` over its original edges.
    pub fn sum_at_nodes(&self, value: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut sums = vec![0.0; self.nodes()];
        for edge in self.originals() {
            let value = value(edge);
            self.ends(edge).into_iter().for_each(|node| sums[node] += value);
        }
        sums
    }
}

pub(crate) fn unsolvable() -> Error {
    let causes = "memory ran out, or the weights are too far apart";
    Error::Other(format!("cannot invert the graph's Laplacian: {causes}"))
}

/// Each block's size, and its squared distance from the group once divided by that.
fn split<T: Field>(group: &AnyGroup<T>, blocks: &[T], indices: &[u32]) -> (Vec<f64>, Vec<f64>) {
    /// Few enough blocks to stay in the nearest cache.
    const BATCH: usize = 128;
    let d = group.dim();
    let mut pairs = vec![[0.0; 2]; indices.len()];
    let piece = parallel::PIECE.div_ceil(d * d);
    parallel::map(indices.chunks(piece).zip(pairs.chunks_mut(piece)), |(indices, pairs)| {
        let (mut unit, mut nearest) = (Vec::new(), Vec::new());
        with_size!(d => for (indices, pairs) in indices.chunks(BATCH).zip(pairs.chunks_mut(BATCH)) {
            unit.clear();
            for (&index, pair) in indices.iter().zip(&mut *pairs) {
                let given = block::at(blocks, d * d, index as usize);
                pair[0] = size_of_block(d, given);
                let factor = pair[0].recip();
                unit.extend(given.iter().map(|&entry| entry * factor));
            }
            nearest.clone_from(&unit);
            group.round(&mut nearest);
            let both = unit.chunks_exact(d * d).zip(nearest.chunks_exact(d * d));
            for (pair, (unit, nearest)) in pairs.iter_mut().zip(both) {
                pair[1] = block::distance_squared(unit, nearest);
            }
        });
    });
    pairs.into_iter().map(|[size, off_group]| (size, off_group)).unzip()
}
