//! A start on any graph, in time linear in its edges.

use synch_linalg::block::{self, at};
use synch_linalg::{Buffer, Components, Field, forest, parallel, with_size};

use crate::{Algebra, Clusters, Problem};

/// A start whose seams are smoothed by Gauss–Newton steps. Those need only the Laplacian, and unlike
/// Newton's they are not led astray by the negative curvature that any misfit gives a thin graph.
#[inline(never)]
pub fn multilevel_start<T: Field>(problem: &Problem<T>) -> Vec<T> {
    let factorise = || (!problem.is_finite()).then(|| problem.matrix.laplacian(0.0)).flatten();
    let align = || coarse_to_fine(problem, strongest_edges, power_step);
    let is_large = problem.matrix.graph().ends().len() >= parallel::PIECE / 8;
    let (mut elements, laplacian) =
        if is_large { rayon::join(align, factorise) } else { (align(), factorise()) };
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

/// Joins nodes along the edges that `choose` gives, aligns the clusters in the same way, and lets
/// `improve` mend each level. The edges between two clusters are averaged, so errors do not pile up
/// as they do along a spanning tree, and a light edge counts as soon as nothing stronger is left.
#[inline(never)]
pub fn coarse_to_fine<T: Field>(
    problem: &Problem<T>,
    choose: fn(&Problem<T>) -> Vec<usize>,
    improve: fn(&Problem<T>, Vec<T>) -> Vec<T>,
) -> Vec<T> {
    let nodes = problem.matrix.nodes();
    let ends = problem.matrix.graph().ends();
    let links = forest::spanning_forest(nodes, ends, choose(problem));
    let elements = along(problem, &links);
    let members = Components::new(nodes, links.iter().map(|&[_, edge]| ends[edge as usize]));
    let aligned = Clusters::new(problem, &elements, members).map(|clusters| {
        clusters.moved(&elements, &coarse_to_fine(&clusters.between, choose, improve))
    });
    improve(problem, aligned.unwrap_or(elements))
}

/// Lets each node's other edges outvote a wrong one in the forest.
fn power_step<T: Field>(problem: &Problem<T>, elements: Vec<T>) -> Vec<T> {
    /// Without it, the two sides of a bipartite graph would trade places.
    const DAMPING: f64 = 0.25;
    let length = problem.matrix.dim().pow(2);
    let mut pulls = problem.image(&elements);
    let nodes = elements.chunks_exact(length).zip(problem.strengths());
    for (pull, (element, strength)) in pulls.chunks_exact_mut(length).zip(nodes) {
        block::add_scaled(DAMPING * strength, element, pull);
    }
    problem.round(&mut pulls);
    pulls
}

/// The elements that fit a forest's edges exactly. `links` has each node but the roots with the
/// edge to its parent, parents first.
#[inline(never)]
pub fn along<T: Field>(problem: &Problem<T>, links: &[[u32; 2]]) -> Vec<T> {
    let (matrix, d) = (&problem.matrix, problem.matrix.dim());
    // Gathered in short loops of their own, so that many edges are on their way from memory at once.
    let mut ratios = Buffer::zeros(links.len() * d * d);
    let ends = parallel::map_items(&mut ratios, d * d, |first, ratios| {
        let edges = links[first..][..ratios.len() / (d * d)].iter().map(|link| link[1] as usize);
        let (ends, blocks) = (matrix.graph().ends(), matrix.blocks());
        with_size!(d => for (ratio, edge) in ratios.chunks_exact_mut(d * d).zip(edges.clone()) {
            ratio.copy_from_slice(at(blocks, d * d, edge));
        });
        Vec::from_iter(edges.map(|edge| ends[edge]))
    });
    problem.round(&mut ratios);
    let links = links.iter().zip(ends.into_iter().flatten()).zip(ratios.chunks_exact(d * d));
    forest::propagate(
        [matrix.nodes(), d],
        links.map(|((link, ends), ratio)| (link[0], ends, ratio)),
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
