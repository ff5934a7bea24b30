//! Permutations read as matches between points, where point `k` of node `i` has the number `i·d + k`.

use synch_groups::GroupName;
use synch_io::Dataset;
use synch_traits::{CompactGroup, Field};

use super::types::{Data, Elements};

pub(super) fn have_gaps<T: Field>(dataset: &Dataset, data: &Data<T>) -> bool {
    matches!(dataset.group(), GroupName::Permutation(_)) && data.is_partial()
}

/// The two points of every match.
pub(super) fn pairs<T: Field>(data: &Data<T>) -> impl Iterator<Item = [usize; 2]> {
    let d = data.group().dim();
    data.active_edges().flat_map(move |(edge, [i, j], _)| {
        let ones = data.block(edge).iter().enumerate().filter(|&(_, &entry)| entry != T::ZERO);
        ones.map(move |(k, _)| [i as usize * d + k / d, j as usize * d + k % d])
    })
}

/// For each point, whether it has any match.
pub(super) fn matched_points<T: Field>(data: &Data<T>) -> Vec<bool> {
    let mut is_matched = vec![false; data.nodes() * data.group().dim()];
    pairs(data).flatten().for_each(|point| is_matched[point] = true);
    is_matched
}

/// For each point, its place among the `d` that all nodes share.
pub(super) fn places<T: Field>(elements: &Elements<T>) -> Vec<usize> {
    let place = |row: &[T]| row.iter().position(|entry| entry.re() > 0.5).unwrap_or_default();
    elements.blocks().chunks_exact(elements.group().dim()).map(place).collect()
}
