//! A map of a pose graph.

use synch_geometry::Poses;

use super::Solution;
use crate::plot::{Chart, Place, Series};

/// Points nearer to one another than the map's width over this are drawn as one.
const RESOLUTION: f64 = 300.0;

/// About the most points of the trajectory, and the most edges of each other kind, that are drawn.
const MOST_POINTS: usize = 30_000;
const MOST_EDGES: usize = 5_000;

impl Solution {
    /// The positions in the plane of the two coordinates that vary most.
    pub(super) fn trajectory(&self, poses: &Poses) -> Chart {
        let positions: Vec<_> = (0..poses.len()).map(|node| poses.position(node)).collect();
        let (axes, width) = widest_axes(&positions, poses.dim());
        let places: Vec<Place> = positions.iter().map(|at| axes.map(|axis| at[axis])).collect();
        let mut follows = vec![false; places.len()];
        let (mut closures, mut rejected) = (Vec::new(), Vec::new());
        for (edge, ends) in self.dataset.edges.iter().enumerate() {
            let [i, j] = ends.map(|node| node as usize);
            if self.is_rejected(edge) {
                rejected.push([places[i], places[j]]);
            } else if self.counts(edge) && i.abs_diff(j) == 1 {
                follows[i.max(j)] = true;
            } else if self.counts(edge) {
                closures.push([places[i], places[j]]);
            }
        }
        let [x_label, y_label] = axes.map(|axis| ["x", "y", "z"][axis].into());
        let series = vec![
            Series::links("loop closures", sampled(closures)),
            Series::paths("trajectory", thinned(&places, &follows, width / RESOLUTION)),
            Series::flagged_links("rejected", sampled(rejected)),
        ];
        Chart { title: "Positions".into(), x_label, y_label, series }
    }
}

/// The two coordinates of the greatest range, in order, and the greatest range.
fn widest_axes(positions: &[Vec<f64>], dim: usize) -> ([usize; 2], f64) {
    let range = |axis: usize| {
        let values = || positions.iter().map(|position| position[axis]);
        values().fold(f64::MIN, f64::max) - values().fold(f64::MAX, f64::min)
    };
    let mut axes: Vec<_> = (0..dim).map(|axis| (axis, range(axis))).collect();
    axes.sort_by(|a, b| b.1.total_cmp(&a.1));
    ([axes[0].0.min(axes[1].0), axes[0].0.max(axes[1].0)], axes[0].1)
}

/// The runs of nodes of which each `follows` the one before, less the points that lie within a
/// `step` of the last. The step grows until few enough are left.
fn thinned(places: &[Place], follows: &[bool], step: f64) -> Vec<Vec<Place>> {
    let mut paths: Vec<Vec<Place>> = Vec::new();
    for (node, &place) in places.iter().enumerate() {
        let is_last = follows.get(node + 1) != Some(&true);
        let is_far = |[x, y]: Place| (x - place[0]).hypot(y - place[1]) > step;
        match paths.last_mut().filter(|_| follows[node]) {
            Some(path) if is_last || is_far(path[path.len() - 1]) => path.push(place),
            None if !is_last => paths.push(vec![place]),
            _ => {}
        }
    }
    let inner_points: usize = paths.iter().map(|path| path.len() - 2).sum();
    if inner_points > MOST_POINTS { thinned(places, follows, 2.0 * step) } else { sampled(paths) }
}

/// At most [`MOST_EDGES`] of them, evenly spaced.
fn sampled<T>(all: Vec<T>) -> Vec<T> {
    let stride = all.len().div_ceil(MOST_EDGES).max(1);
    all.into_iter().step_by(stride).collect()
}
