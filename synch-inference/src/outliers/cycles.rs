//! A start that owes nothing to least squares: a tree of the edges that short cycles confirm.

use synch_linalg::{Field, block, forest};
use synch_traits::CompactGroup;

use super::edges::{Edges, Standing};
use super::fit::Fit;
use super::gaps::{self, Gap};
use super::hypothesis::Choice;
use crate::chance::{chi_squared, quantile};

/// The quantile of the cycles' gaps that stands for the noise, and its normal deviate.
const LOW: (f64, f64) = (0.1, -1.28);

/// Fits a spanning tree of the best confirmed edges, and keeps whatever agrees with it.
pub(super) fn start<T: Field>(edges: &Edges<'_, T>) -> Choice<T> {
    let d = edges.group.dim();
    let ratios = gaps::nearest_elements(edges);
    let gaps = gaps::of_short_cycles(edges, &ratios, |_| 1.0);
    let low = quantile(LOW.0, gaps.iter().map(|gap| f64::from(gap.size)));
    let noise = low / chi_squared(edges.freedom(), LOW.1) * chi_squared(edges.freedom(), 0.0);
    let scale = noise.max(edges.squared_distance(0.5));

    let mut support = vec![0.0; edges.len()];
    let mut is_tested = vec![false; edges.len()];
    for &Gap { edge, size, .. } in &gaps {
        support[edge as usize] += (1.0 + f64::from(size) / (4.0 * scale)).powi(-2);
        is_tested[edge as usize] = true;
    }
    let trust = |edge: usize| match edges.standings[edge] {
        Standing::Certain => f64::INFINITY,
        Standing::Odometry if support[edge] > 0.05 || !is_tested[edge] => 100.0 + support[edge],
        standing if is_tested[edge] => support[edge] * standing.price(),
        standing => 0.1 * standing.price(),
    };
    let mut order: Vec<(f64, usize)> = edges.originals().map(|edge| (trust(edge), edge)).collect();
    order.sort_by(|a, b| b.0.total_cmp(&a.0));
    let ends = edges.pairs;
    let tree = forest::spanning_forest(edges.nodes(), ends, order.iter().map(|ranked| ranked.1));
    let link = |[node, edge]: [u32; 2]| {
        (node, ends[edge as usize], block::at(&ratios, d * d, edge as usize))
    };
    let mut blocks = forest::propagate([edges.nodes(), d], tree.into_iter().map(link));
    edges.group.round(&mut blocks);
    let within = (9.0 * scale).min(edges.farthest_agreement()).max(edges.gross());
    Choice::new(edges, Fit::new(edges, blocks), |_, residual| residual <= within)
}
