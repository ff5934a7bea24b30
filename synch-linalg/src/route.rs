//! The choice between products, an exact factor and an approximate one.

use crate::ball::Ball;
use crate::cholesky::Elimination;
use crate::{Route, Topology};

/// The route on a graph that products serve badly, for blocks of `size` reals a side.
pub(crate) fn factorised(graph: &Topology, size: usize) -> Route {
    let size = size as f64;
    exact_within(
        graph,
        (scalar_work(graph) / size.powi(2)).max(graph.tuning().exact_work / size.powi(3)),
    )
}

/// Whether an exact factor would cost less than these `iterations` under an approximate one have.
/// That is slow to converge where blocks are far from unitary, or eigenvectors far from even.
pub(crate) fn is_exact_factor_due(graph: &Topology, iterations: usize) -> bool {
    let tuning = graph.tuning();
    let spent =
        tuning.work_per_iteration * (iterations * (graph.nodes() + graph.ends().len())) as f64;
    let most = tuning.work_per_iteration * scalar_work(graph);
    tuning.route.is_none() && elimination_within(graph, spent.min(most)).is_some()
}

/// What an exact factor for blocks of `size` reals a side costs, in iterations without one. `None`
/// if it would fill in too far to be had at all.
pub fn price_of_exact_factor(graph: &Topology, size: usize) -> Option<f64> {
    let (tuning, cube) = (graph.tuning(), (size as f64).powi(3));
    tuning.route.is_none_or(|route| route == Route::ExactFactor).then_some(())?;
    let work = elimination_within(graph, scalar_work(graph).max(tuning.utmost_work / cube))?.work();
    Some(
        work * cube
            / (tuning.work_per_iteration * (size * (graph.nodes() + graph.ends().len())) as f64),
    )
}

/// The kind of factor that the graph's scalar Laplacian gets.
pub(crate) fn for_laplacian(graph: &Topology) -> Route {
    exact_within(graph, scalar_work(graph))
}

fn scalar_work(graph: &Topology) -> f64 {
    let tuning = graph.tuning();
    let [nodes, edges] = graph.sizes().map(|size| size as f64);
    tuning.exact_work_per_item * (nodes + edges.min(tuning.sampled_edges_per_node * nodes))
}

fn exact_within(graph: &Topology, work: f64) -> Route {
    graph.tuning().route.unwrap_or_else(|| match elimination_within(graph, work) {
        Some(_) => Route::ExactFactor,
        None => Route::ApproximateFactor,
    })
}

/// The route for effective resistances, which are local only if no node at all is far from the rest.
pub(crate) fn for_resistances(graph: &Topology) -> Route {
    let tuning = graph.tuning();
    let [nodes, edges] = graph.sizes();
    if nodes > tuning.few_nodes
        && edges >= tuning.least_edges_per_node * nodes
        && graph.is_shallow()
    {
        return tuning.route.unwrap_or(Route::Products);
    }
    for_laplacian(graph)
}

/// Whether even a dense factor, for blocks of `size` reals a side, is worth it for a proof.
pub(crate) fn is_proof_cheap(graph: &Topology, size: usize) -> bool {
    let tuning = graph.tuning();
    tuning.route.is_none() && dense_work(graph.nodes() * size) <= tuning.proof_work
}

/// The graph's elimination, if a scalar factor takes at most `work` multiply-adds.
pub(crate) fn elimination_within(graph: &Topology, work: f64) -> Option<&Elimination> {
    // Ordering a graph that fills in is itself too slow, so its widest level, taken as a dense
    // block, answers first. Only cycles can fill that block.
    let cycles = graph.ends().len() + 1 - graph.nodes();
    if dense_work(graph.levels().widest.min(cycles)) > graph.tuning().level_overstates * work {
        return None;
    }
    graph.elimination().filter(|elimination| elimination.work() <= work)
}

fn dense_work(rows: usize) -> f64 {
    (rows as f64).powi(3) / 6.0
}

/// Whether products are worth a try: the ball around the busiest node grows briskly, or as in a random
/// graph, along edges that are not faint. On grids, chains and clusters it falls behind at once.
/// If they are, gives the ball as far as it has grown.
pub(crate) fn probe_for_products(graph: &Topology, weights: Option<&[f64]>) -> Option<Ball> {
    let tuning = graph.tuning();
    let [nodes, edges] = graph.sizes();
    if let Some(route) = tuning.route {
        return (route == Route::Products).then(|| Ball::around(0, nodes));
    }
    if edges < tuning.least_edges_per_node * nodes {
        return None;
    }
    // Without weights no cut is so weak that a solver would overlook it, and a glance will do.
    let glances = weights.is_none() && edges >= tuning.many_edges_per_node * nodes;
    let enough = if glances { nodes / 3 } else { nodes };
    if glances && 2 * edges / nodes >= enough {
        return Some(Ball::around(0, nodes));
    }
    let centre = graph.busiest_node();
    let mut ball = Ball::around(centre, nodes);
    if glances && graph.degrees()[centre] as usize >= enough {
        return Some(ball);
    }
    let faint =
        weights.map_or(0.0, |all| tuning.faint_weight * all.iter().sum::<f64>() / edges as f64);
    let onward_edges = 2.0 * edges as f64 / nodes as f64 - 1.0;
    for _ in 0..if glances { 2 } else { nodes.ilog2() } {
        let chance = -(-onward_edges * ball.frontier as f64 / nodes as f64).exp_m1();
        let expected = chance * (nodes - ball.size()) as f64;
        let brisk = tuning.brisk_growth * ball.frontier as f64;
        ball.grow(graph, |edge| weights.is_none_or(|all| all[edge] >= faint));
        if ball.size() >= enough {
            return Some(ball);
        }
        if (ball.frontier as f64) < brisk.min(expected / 2.0 - expected.sqrt()) {
            return None;
        }
    }
    glances.then_some(ball)
}
