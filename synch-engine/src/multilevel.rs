//! A start on any graph, in time linear in its edges.

use synch_linalg::block::{self, at};
use synch_linalg::{Components, Field, Forest, parallel};

use crate::{Algebra, Clusters, Problem};

/// A start whose seams are smoothed by Gauss–Newton steps. Those need only the Laplacian, and unlike
/// Newton's they are not led astray by the negative curvature that any misfit gives a thin graph.
#[inline(never)]
pub fn multilevel_start<T: Field>(problem: &Problem<T>) -> Vec<T> {
    let factorise = || (!problem.is_finite()).then(|| problem.matrix.laplacian(0.0)).flatten();
    let (mut elements, laplacian) = match problem.matrix.graph().ends().len() >= parallel::PIECE / 8
    {
        true => rayon::join(|| coarse_to_fine(problem), factorise),
        false => (coarse_to_fine(problem), factorise()),
    };
    let Some(laplacian) = laplacian else { return elements };
    let algebra = Algebra::new(problem);
    for _ in 0..problem.matrix.tuning().gauss_newton_steps {
        let mut image = problem.image(&elements);
        let mut step = algebra.descent(&elements, &image);
        if laplacian.solve(algebra.freedom, &mut step).is_some() {
            elements = algebra.moved(&elements, &step, &mut image);
        }
    }
    elements
}

/// Joins each node to a neighbour along its strongest edge, and aligns the clusters in the same
/// way. The edges between two clusters are averaged, so errors do not pile up as they do along a
/// spanning tree, and a light edge counts as soon as nothing stronger is left.
fn coarse_to_fine<T: Field>(problem: &Problem<T>) -> Vec<T> {
    let matrix = &problem.matrix;
    let ends = matrix.graph().ends();
    let joins = strongest_edges(problem);
    let forest = Forest::new(matrix.nodes(), ends, joins.iter().copied());
    let elements = along(problem, &forest.links);
    let members = Components::new(matrix.nodes(), joins.iter().map(|&edge| ends[edge]));
    let Some(clusters) = Clusters::new(problem, &elements, members) else { return elements };
    power_step(problem, &clusters.moved(&elements, &coarse_to_fine(&clusters.between)))
}

/// Lets each node's other edges outvote a wrong one in the forest.
fn power_step<T: Field>(problem: &Problem<T>, elements: &[T]) -> Vec<T> {
    /// Without it, the two sides of a bipartite graph would trade places.
    const DAMPING: f64 = 0.25;
    let length = problem.matrix.dim().pow(2);
    let mut pulls = problem.image(elements);
    let nodes = elements.chunks_exact(length).zip(problem.strengths());
    for (pull, (element, strength)) in pulls.chunks_exact_mut(length).zip(nodes) {
        block::add_scaled(DAMPING * strength, element, pull);
    }
    problem.round(&mut pulls);
    pulls
}

/// The elements that fit a forest's edges exactly. `links` has each node but the roots with the
/// edge to its parent, children first.
#[inline(never)]
pub fn along<T: Field>(problem: &Problem<T>, links: &[(u32, u32)]) -> Vec<T> {
    let matrix = &problem.matrix;
    let d = matrix.dim();
    let mut ratios = Vec::with_capacity(links.len() * d * d);
    links
        .iter()
        .for_each(|&(_, edge)| ratios.extend_from_slice(at(matrix.blocks(), d * d, edge as usize)));
    problem.round(&mut ratios);
    let ends = matrix.graph().ends();
    let forest = Forest {
        links: (0..).zip(links).map(|(place, link)| (link.0, place)).collect(),
        bridges: Vec::new(),
    };
    forest.propagate(
        [matrix.nodes(), d],
        |place| ends[links[place].1 as usize],
        |place| at(&ratios, d * d, place),
    )
}

/// Each node's strongest edge. Ties go by a hash, or whole rows of a grid would join at once.
fn strongest_edges<T: Field>(problem: &Problem<T>) -> Vec<usize> {
    let matrix = &problem.matrix;
    let mut strongest = vec![(-1.0, 0); matrix.nodes()];
    let blocks = matrix.blocks().chunks_exact(matrix.dim().pow(2));
    for (edge, (ends, measured)) in matrix.graph().ends().iter().zip(blocks).enumerate() {
        let hash = f64::from((edge as u32).wrapping_mul(0x9e37_79b9)) / f64::from(u32::MAX);
        let strength =
            matrix.weight(edge) * block::norm_squared(measured).sqrt() * (1.0 + 0.01 * hash);
        for &end in ends {
            if strength > strongest[end as usize].0 {
                strongest[end as usize] = (strength, edge);
            }
        }
    }
    strongest.into_iter().map(|(_, edge)| edge).collect()
}
