//! Reflections among measurements that should be rotations.

use synch_groups::GroupName;
use synch_io::Dataset;
use synch_linalg::block;
use synch_traits::{CompactGroup, Field};

use super::sample::{FEW_EDGES, spread};
use super::{Diagnosis, describe_edge};
use crate::solve::Solved;

/// Blocks of a handedness in this range are neither kind. Noise that turns a determinant leaves
/// more of them than of clear reflections.
const UNCLEAR: std::ops::Range<f64> = -0.5..0.25;

pub(super) fn check<T: Field>(dataset: &Dataset, fit: &Solved<T>) -> Option<Diagnosis> {
    let (GroupName::Rotation(_), data) = (dataset.group(), &fit.data) else { return None };
    if data.is_partial() {
        return None;
    }
    let d = data.group().dim();
    // From one for a rotation to minus one for a reflection.
    let handedness = |edge: usize| {
        let given = data.block(edge);
        let determinant = block::determinant(d, given).re();
        (determinant.abs().powf(2.0 / d as f64) * d as f64 / block::norm_squared(given))
            .copysign(determinant)
    };
    if spread(data, FEW_EDGES).filter(|&edge| UNCLEAR.contains(&handedness(edge))).count()
        > FEW_EDGES / 8
    {
        return None;
    }
    let edges = data.active_edges().map(|(edge, ..)| edge);
    let is_doubtful = |&edge: &usize| block::determinant(d, data.block(edge)).re() <= 0.0;
    let (mirrored, unclear): (Vec<_>, Vec<_>) =
        edges.filter(is_doubtful).partition(|&edge| handedness(edge) < UNCLEAR.start);
    if mirrored.len() <= 4 * unclear.len() {
        return None;
    }
    let first = describe_edge(dataset, *mirrored.first()?);
    let kept = mirrored.iter().filter(|&&edge| fit.kept.weight(edge) > 0.0).count();
    let fate = if kept == 0 { "; all were rejected" } else { "" };
    let text = format!(
        "measurements that are reflections, not rotations: {}, the first on edge {first}{fate}; if \
         reflections are meant, the group is o{d}",
        mirrored.len()
    );
    Some(Diagnosis { text, affects_result: kept > 0 })
}
