//! Measurements of relative poses.

use synch_linalg::block;
use synch_traits::limits::MAX_ENTRY;
use synch_traits::{AnyGroup, CompactGroup, Error, Estimate, Kind, Measurements, Shared};

use super::set::{Poses, check_dimension};

/// Measurements `R_ij ≈ R_iᵀR_j` and `t_ij ≈ R_iᵀ(t_j − t_i)`, with the cost
/// `Σ κ‖R_j − R_i·R_ij‖²_F + τ‖t_j − t_i − R_i·t_ij‖²`.
///
/// Rosen, Carlone, Bandeira and Leonard, "SE-Sync" (2019).
#[derive(Clone, Debug)]
pub struct PoseGraph {
    rotations: Measurements<AnyGroup<f64>>,
    translations: Shared<f64>,
    position_weights: Option<Shared<f64>>,
}

impl PoseGraph {
    /// The `rotations` are the `R_ij` with their weights `κ`, in SO(2) or SO(3). Each edge has `d`
    /// `translations`, and one of the `position_weights` `τ` unless those are all one.
    ///
    /// # Errors
    /// If a number is not finite, or `τ` is zero where `κ` is not.
    pub fn new(
        rotations: Measurements<AnyGroup<f64>>,
        translations: Shared<f64>,
        position_weights: Option<Shared<f64>>,
    ) -> Result<Self, Error> {
        let (group, edges) = (rotations.group(), rotations.edges().len());
        check_dimension(group.dim())?;
        if group.kind() != Kind::Rotations {
            return Err(Error::parameter(
                "the group of a pose's rotation",
                group.name(),
                "so2 or so3",
            ));
        }
        Error::check_size("entries of translations", translations.len(), edges * group.dim())?;
        if let Some(place) =
            translations.iter().position(|value| !(0.0..=MAX_ENTRY).contains(&value.abs()))
        {
            return Err(Error::InvalidEntry {
                edge: place / group.dim(),
                value: translations[place],
            });
        }
        if let Some(weights) = &position_weights {
            Error::check_size("position weights", weights.len(), edges)?;
            for (edge, &weight) in weights.iter().enumerate() {
                if !(0.0..f64::INFINITY).contains(&weight) {
                    return Err(Error::InvalidWeight { edge, weight });
                }
                if weight == 0.0 && rotations.weight(edge) > 0.0 {
                    let expected = "positive, unless the edge's other weight is zero too";
                    return Err(Error::parameter(
                        "a position weight",
                        format!("0 on edge {edge}"),
                        expected,
                    ));
                }
            }
        }
        Ok(Self { rotations, translations, position_weights })
    }

    /// The measurements of the rotations. An edge whose weight is zero there is left out whole.
    pub fn rotations(&self) -> &Measurements<AnyGroup<f64>> {
        &self.rotations
    }

    /// 2 in the plane, and 3 in space.
    pub fn dim(&self) -> usize {
        self.rotations.group().dim()
    }

    /// The graph without the edges that an `estimate` of its rotations rejected. Where that changed
    /// an edge's weight, the position's changes in proportion.
    pub fn kept(&self, estimate: &Estimate<AnyGroup<f64>>) -> Result<Self, Error> {
        let mut kept = Self { rotations: estimate.kept(&self.rotations)?, ..self.clone() };
        if estimate.reweighting.is_some() {
            let mut weights = vec![0.0; self.rotations.edges().len()];
            for (edge, _, before) in self.rotations.active_edges() {
                weights[edge] = self.position_weight(edge) * (kept.rotations.weight(edge) / before);
            }
            kept.position_weights = Some(weights.into());
        }
        Ok(kept)
    }

    pub(super) fn without(&self, edges: &[usize]) -> Result<Self, Error> {
        Ok(Self { rotations: self.rotations.without_edges(edges)?, ..self.clone() })
    }

    pub(super) fn translation(&self, edge: usize) -> &[f64] {
        block::at(&self.translations, self.dim(), edge)
    }

    pub(super) fn position_weight(&self, edge: usize) -> f64 {
        self.position_weights.as_ref().map_or(1.0, |weights| weights[edge])
    }

    /// The cost of some poses.
    pub fn cost(&self, poses: &Poses) -> Result<f64, Error> {
        self.check(poses)?;
        let cost = |(edge, _, weight): (usize, _, f64)| {
            let [rotation, position] = self.squared_misses(poses, edge);
            weight * rotation + self.position_weight(edge) * position
        };
        Ok(self.rotations.active_edges().map(cost).sum())
    }

    /// For every edge, the Frobenius distance of its homogeneous matrix from that of the fit.
    pub fn residuals(&self, poses: &Poses) -> Result<Vec<f64>, Error> {
        self.check(poses)?;
        let residual = |edge| self.squared_misses(poses, edge).iter().sum::<f64>().sqrt();
        Ok((0..self.rotations.edges().len()).map(residual).collect())
    }

    fn squared_misses(&self, poses: &Poses, edge: usize) -> [f64; 2] {
        let (d, rotation, translation) =
            (self.dim(), self.rotations.block(edge), self.translation(edge));
        let [from, to] = self.rotations.edges()[edge].map(|node| poses.matrix(node as usize));
        let mut sums = [0.0; 2];
        for (from, to) in from.chunks_exact(d + 1).zip(to.chunks_exact(d + 1)).take(d) {
            for column in 0..d {
                let expected: f64 = (0..d).map(|k| from[k] * rotation[k * d + column]).sum();
                sums[0] += (to[column] - expected).powi(2);
            }
            sums[1] += (to[d] - from[d] - block::inner(&from[..d], translation)).powi(2);
        }
        sums
    }

    pub(super) fn check(&self, poses: &Poses) -> Result<(), Error> {
        Error::check_size("dimensions of poses", poses.dim(), self.dim())?;
        Error::check_size("poses", poses.len(), self.rotations.nodes())
    }
}
