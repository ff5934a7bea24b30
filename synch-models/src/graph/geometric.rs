//! Random geometric graphs in the unit square.

use std::f64::consts::{PI, SQRT_2};

use rand::RngExt;

use super::EdgeList;
use crate::stream::Stream;

/// Nodes are numbered cell by cell, in cells no narrower than the radius, so a node's later
/// neighbours lie in two runs: the rest of its row up to the next cell, and three cells below.
pub(super) fn draw(nodes: u32, p: f64, rng: &mut Stream, edges: &mut EdgeList) {
    let radius = radius_for(p);
    let side = (radius.recip() as usize).clamp(1, nodes.isqrt() as usize);
    let cell = |point: &[f64; 2]| point.map(|x| ((x * side as f64) as usize).min(side - 1));
    let mut points: Vec<[f64; 2]> = (0..nodes).map(|_| rng.random()).collect();
    points.sort_by_key(cell);
    let start = |row, column| points.partition_point(|point| cell(point) < [row, column]);
    for (i, point @ [x, y]) in points.iter().enumerate() {
        let [row, column] = cell(point);
        let beside = i + 1..start(row, column + 2);
        let below = start(row + 1, column.saturating_sub(1))..start(row + 1, column + 2);
        let is_near =
            |&j: &usize| (points[j][0] - x).powi(2) + (points[j][1] - y).powi(2) < radius * radius;
        edges.extend(beside.chain(below).filter(is_near).map(|j| [i as u32, j as u32]));
    }
}

fn radius_for(p: f64) -> f64 {
    let (mut low, mut high) = (0.0, SQRT_2);
    for _ in 0..60 {
        let middle = (low + high) / 2.0;
        *(if share_within(middle) < p { &mut low } else { &mut high }) = middle;
    }
    low
}

/// The probability that two uniform points of the unit square are closer than `r`.
fn share_within(r: f64) -> f64 {
    let s = r * r;
    if r <= 1.0 {
        return PI * s - 8.0 / 3.0 * s * r + s * s / 2.0;
    }
    1.0 / 3.0 + (PI - 2.0) * s - s * s / 2.0 + 4.0 / 3.0 * (2.0 * s + 1.0) * (s - 1.0).sqrt()
        - 4.0 * s * r.recip().acos()
}
