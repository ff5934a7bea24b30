//! How far to trust each node of a least-squares estimate.

use synch_linalg::{block, parallel, with_size};
use synch_traits::{Assignment, CompactGroup, Error, Field, Measurements};

use crate::copies::copies;
use crate::variances::{Reference, StandardErrors, Variances, risk_constant};

/// The noise level and each node's standard error, at the least-squares `estimate`.
///
/// Node `j` has the mean squared error `c_G·σ²·(L⁻¹)_jj`, with `L` the weighted Laplacian without
/// the reference's nodes, and `σ` estimated from the residuals' parts along the group. This takes
/// the noise to be independent between edges, alike in all directions, and of variance `σ²/weight`.
/// Give rejected edges the weight zero. An edge that repeats another's value, in either direction,
/// counts once. No dense inverse is formed. [Partial](Measurements::is_partial) measurements count
/// in the directions that they measure.
///
/// # Errors
/// For a finite group, whose errors are jumps, or if an anchor is not a node.
pub fn standard_errors<G: CompactGroup>(
    data: &Measurements<G>,
    estimate: &Assignment<G>,
    reference: Reference<'_>,
) -> Result<StandardErrors, Error> {
    data.check(estimate)?;
    let constant = risk_constant(data.group()).ok_or_else(|| {
        Error::parameter("the group", data.group().name(), "continuous to have standard errors")
    })?;
    if data.is_partial() {
        return crate::partial::standard_errors(data, estimate, reference);
    }
    let data = &without_copies(data)?;
    let (variances, fit) =
        rayon::join(|| Variances::new(data, reference), || TangentFit::new(data, estimate));
    let variances = variances?;
    let redundant_edges = data.active_edges().count() - variances.free_nodes;
    let per_edge = (redundant_edges > 0).then(|| (fit.squares / redundant_edges as f64).sqrt());
    // The cost's curvature is that of the Laplacian times the gain, which is below one for noise
    // on the group and anything at all for measurements that are not of unit size.
    let scale =
        per_edge.map(|size| size / fit.gain).filter(|scale| (0.0..f64::INFINITY).contains(scale));
    Ok(StandardErrors {
        noise_level: per_edge.map(|size| size / constant.sqrt()),
        per_node: scale.map(|scale| {
            variances.per_node.iter().map(|variance| scale * variance.sqrt()).collect()
        }),
        redundant_edges,
        sampling_error: variances.sampling_error / 2.0,
    })
}

fn without_copies<G: CompactGroup>(data: &Measurements<G>) -> Result<Measurements<G>, Error> {
    let mut repeated = Vec::new();
    for (component, indices) in
        synch_engine::component_graphs(data)?.iter().zip(data.edges_by_component())
    {
        let block = |edge: usize| data.block(indices[edge] as usize);
        let found = copies(component.graph, data.group().dim(), block);
        repeated.extend(found.into_iter().map(|(copy, _)| indices[copy] as usize));
    }
    data.without_edges(&repeated)
}

/// Sums over the edges of `R = Z_iᴴ X_ij Z_j`, which is the identity for an exact fit.
pub(crate) struct TangentFit {
    /// `Σ w‖T‖²`, where `T` is the part of `R` in the Lie algebra.
    pub squares: f64,
    /// The weighted mean of `Re tr(R)/d`.
    pub gain: f64,
    /// `Σ w`.
    pub weight: f64,
}

impl TangentFit {
    pub fn new<G: CompactGroup>(data: &Measurements<G>, estimate: &Assignment<G>) -> Self {
        let (group, d) = (data.group(), data.group().dim());
        let all_skew = if G::Scalar::IS_COMPLEX { d * d } else { d * (d - 1) / 2 };
        let basis = (group.degrees_of_freedom() < all_skew).then(|| group.lie_algebra());
        let edges = MeasuredEdges {
            ends: data.edges(),
            blocks: data.blocks(),
            weights: data.weights().map(|weights| &**weights),
            estimate: estimate.blocks(),
            basis: basis.as_deref(),
        };
        edges.fit(d)
    }
}

struct MeasuredEdges<'a, T> {
    ends: &'a [[u32; 2]],
    blocks: &'a [T],
    weights: Option<&'a [f64]>,
    estimate: &'a [T],
    /// Of the Lie algebra, unless that is all skew-Hermitian matrices.
    basis: Option<&'a [T]>,
}

impl<T: Field> MeasuredEdges<'_, T> {
    fn fit(&self, d: usize) -> TangentFit {
        let pieces = parallel::ranges(self.ends.len(), parallel::PIECE);
        let sums = parallel::map(pieces, |edges| with_size!(d => self.sums(d, edges)));
        let [squares, traces, weights] =
            std::array::from_fn(|k| sums.iter().map(|sum| sum[k]).sum());
        TangentFit { squares, gain: traces / weights / d as f64, weight: weights }
    }

    #[inline(always)]
    fn sums(&self, d: usize, edges: std::ops::Range<usize>) -> [f64; 3] {
        let (mut half, mut rest) = (vec![T::ZERO; d * d], vec![T::ZERO; d * d]);
        let (mut squares, mut traces, mut weights) = (0.0, 0.0, 0.0);
        for edge in edges.filter(|&edge| self.ends[edge][0] != self.ends[edge][1]) {
            let [from, to] =
                self.ends[edge].map(|node| block::at(self.estimate, d * d, node as usize));
            block::adjoint_mul([d; 3], from, block::at(self.blocks, d * d, edge), &mut half);
            block::mul([d; 3], &half, to, &mut rest);
            let along_group: f64 = match self.basis {
                Some(basis) => {
                    basis.chunks_exact(d * d).map(|unit| block::inner(unit, &rest).powi(2)).sum()
                }
                None => {
                    block::adjoint(d, &rest, &mut half);
                    block::distance_squared(&rest, &half) / 4.0
                }
            };
            let weight = self.weights.map_or(1.0, |weights| weights[edge]);
            squares += weight * along_group;
            traces += weight * block::trace(d, &rest);
            weights += weight;
        }
        [squares, traces, weights]
    }
}
