//! Graphs whose pairs are drawn independently.

use std::ops::Range;

use rand::RngExt;
use rand_distr::Exp1;

use super::{EdgeList, pairs};
use crate::stream::Stream;

/// How much likelier an edge is within a community than between the two.
const CONTRAST: f64 = 20.0;

pub(super) fn erdos_renyi(nodes: u32, p: f64, rng: &mut Stream, edges: &mut EdgeList) {
    let mut coin = Coin::new(p, rng);
    (0..nodes).for_each(|i| coin.join(i, i + 1..nodes, rng, edges));
}

pub(super) fn two_communities(nodes: u32, p: f64, rng: &mut Stream, edges: &mut EdgeList) {
    let half = nodes / 2;
    let across = f64::from(half) * f64::from(nodes - half);
    let all = pairs(nodes as usize);
    let p_within = (p * all / (all - across + across / CONTRAST)).min(1.0);
    let p_between = ((p * all - p_within * (all - across)) / across).min(1.0);
    let (mut within, mut between) = (Coin::new(p_within, rng), Coin::new(p_between, rng));
    for i in 0..half {
        within.join(i, i + 1..half, rng, edges);
        between.join(i, half..nodes, rng, edges);
    }
    (half..nodes).for_each(|i| within.join(i, i + 1..nodes, rng, edges));
}

/// Independent tosses that cost time only when they come up heads: the runs of tails between
/// those are geometric.
struct Coin {
    scale: f64,
    tails_left: u64,
}

impl Coin {
    fn new(p: f64, rng: &mut Stream) -> Self {
        let scale = (-p).ln_1p().recip().abs();
        Self { scale, tails_left: if p > 0.0 { Self::tails(scale, rng) } else { u64::MAX } }
    }

    #[inline]
    fn tails(scale: f64, rng: &mut Stream) -> u64 {
        (rng.sample::<f64, _>(Exp1) * scale) as i64 as u64
    }

    /// Tosses once for each of `others`, joining it to `node` on heads.
    fn join(&mut self, node: u32, others: Range<u32>, rng: &mut Stream, edges: &mut EdgeList) {
        let (mut next, end) = (self.tails_left.saturating_add(others.start.into()), others.end);
        while next < end.into() {
            edges.push([node, next as u32]);
            next += 1 + Self::tails(self.scale, rng);
        }
        self.tails_left = next - u64::from(end);
    }
}
