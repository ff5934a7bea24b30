//! Reflections among measurements that should be rotations.

use synch_groups::GroupName;
use synch_io::Dataset;
use synch_linalg::block;
use synch_traits::{CompactGroup, Field};

use super::sample::{FEW_EDGES, spread};
use super::{Finding, describe_edge};
use crate::solve::Fit;

/// A block is orthogonal but for noise if its determinant is this share of the greatest that its
/// norm allows.
const NEARLY_ORTHOGONAL: f64 = 0.9;

pub(super) fn check<T: Field>(dataset: &Dataset, fit: &Fit<T>) -> Option<Finding> {
    let (GroupName::Rotation(_), data) = (dataset.group(), &fit.data) else { return None };
    let d = data.group().dim();
    let handedness = |edge: usize| {
        let given = data.block(edge);
        let volume = (block::norm_squared(given) / d as f64).sqrt().powi(d as i32);
        block::determinant(d, given).re() / volume
    };
    // Strong noise turns determinants too.
    let is_orthogonal = |&edge: &usize| handedness(edge).abs() > NEARLY_ORTHOGONAL;
    let (clear, noisy): (Vec<_>, Vec<_>) = spread(data, FEW_EDGES).partition(is_orthogonal);
    if 10 * noisy.len() > clear.len() {
        return None;
    }
    let edges = data.active_edges().map(|(edge, ..)| edge);
    let mirrored: Vec<usize> =
        edges.filter(|&edge| handedness(edge) < -NEARLY_ORTHOGONAL).collect();
    let first = describe_edge(dataset, *mirrored.first()?);
    let kept = mirrored.iter().filter(|&&edge| fit.kept.weight(edge) > 0.0).count();
    let fate = if kept == 0 { "; all were rejected" } else { "" };
    let text = format!(
        "measurements that are reflections, not rotations: {}, the first on edge {first}{fate}; if \
         reflections are meant, the group is o{d}",
        mirrored.len()
    );
    Some(Finding { text, affects_result: kept > 0 })
}
