//! Edges that repeat another's measurement, and so are no second look at the noise.

use synch_linalg::Buckets;

use crate::poses::motion::{add, distance_squared, dot};
use crate::poses::truss::Truss;

/// The relative squared difference that printing a measurement's inverse can leave.
const SAME: f64 = 1e-10;

/// Each such edge with the one that it repeats, in either direction.
pub(super) fn copies<const D: usize>(truss: &Truss<D>) -> Vec<[usize; 2]> {
    let by_node =
        (0..).zip(&truss.bars).map(|(place, bar)| (bar.nodes[0].min(bar.nodes[1]), place));
    let by_node = Buckets::<u32>::new(truss.joints.len(), by_node);
    // The last original to each node, from the one in hand.
    let mut latest = vec![None; truss.joints.len()];
    let mut found = Vec::new();
    for node in 0..truss.joints.len() {
        for bar in by_node.get(node).iter().map(|&place| &truss.bars[place as usize]) {
            let [i, j] = bar.nodes;
            let earlier = latest[i.max(j) as usize].replace(bar);
            let Some(earlier) = earlier.filter(|earlier| earlier.nodes.contains(&i.min(j))) else {
                continue;
            };
            let mut other =
                if earlier.nodes[0] == i { earlier.measured } else { earlier.measured.inverse() };
            let length = dot(&other.translation, &other.translation);
            add(-1.0, &bar.measured.translation, &mut other.translation);
            if dot(&other.translation, &other.translation) <= SAME * length
                && distance_squared(&other.rotation, &bar.measured.rotation) <= SAME
            {
                found.push([bar.edge as usize, earlier.edge as usize]);
                latest[i.max(j) as usize] = Some(earlier);
            }
        }
    }
    found
}
