//! Jumps of whole pieces. Reweighting leaves a node or a cluster wherever a few outliers happen to
//! agree, though more edges would have it elsewhere.

use synch_linalg::{Components, Field, block, forest};
use synch_traits::CompactGroup;

use super::ballot::{Voter, rival};
use super::cut::Cut;
use super::edges::Edges;
use super::fit::Fit;
use super::hypothesis::{Choice, Hypothesis};

/// A node is loose if its share of kept edges is below this much of the whole graph's.
const LOOSE: f64 = 0.6;
/// So many outliers can agree by chance.
const HANDFUL: usize = 6;
/// The logarithm of the odds for which a piece moves, and of those against which it is in doubt.
const DECISIVE: f64 = 0.1;
const DOUBTFUL: f64 = -2.3;

/// Moves each rigid piece to where the edges that leave it agree most, if any gains by that.
pub(super) fn realign<T: Field>(
    edges: &Edges<'_, T>,
    hypothesis: &Hypothesis<T>,
    cut: &Cut,
) -> Option<Choice<T>> {
    let Hypothesis { choice, .. } = hypothesis;
    choice.rejected(edges).next()?;
    let (d, noise) = (edges.group.dim(), (cut, hypothesis.outlier_variance(edges)));
    let (mut blocks, mut kept) = (choice.fit.blocks.clone(), choice.kept.clone());
    let mut moved = false;
    for Island { nodes, voters } in rigid_pieces(edges, choice) {
        let found = rival(edges, noise, &voters, (&blocks, &kept));
        let Some(winner) = found.filter(|rival| rival.lead > DECISIVE) else { continue };
        for node in nodes {
            let element = block::at_mut(&mut blocks, d * d, node as usize);
            let before = element.to_vec();
            block::mul([d; 3], &before, &winner.shift, element);
        }
        voters.iter().zip(winner.agree).for_each(|(&(edge, _), agrees)| kept[edge] = agrees);
        moved = true;
    }
    moved.then(|| Choice::new(edges, Fit::new(edges, blocks), |edge, _| kept[edge]))
}

/// The edges of each piece for which several would vote for a place that is about as likely, and
/// more than the squared distance `far` away.
pub(super) fn disputed_edges<T: Field>(
    edges: &Edges<'_, T>,
    hypothesis: &Hypothesis<T>,
    cut: &Cut,
    far: f64,
) -> Vec<usize> {
    let Hypothesis { choice, .. } = hypothesis;
    let noise = (cut, hypothesis.outlier_variance(edges));
    let identity = block::identities(edges.group.dim(), 1);
    let is_disputed = |Island { voters, .. }: &Island| {
        rival(edges, noise, voters, (&choice.fit.blocks, &choice.kept)).is_some_and(|rival| {
            rival.lead > DOUBTFUL
                && rival.agree.iter().filter(|&&agrees| agrees).count() > 1
                && block::distance_squared(&rival.shift, &identity) > far
        })
    };
    let disputed = rigid_pieces(edges, choice).into_iter().filter(is_disputed);
    disputed.flat_map(|piece| piece.voters).map(|(edge, _)| edge).collect()
}

struct Island {
    nodes: Vec<u32>,
    voters: Vec<Voter>,
}

/// What the kept edges hold rigid, which is what remains without bridges and loose nodes. The
/// smallest piece is first.
fn rigid_pieces<T: Field>(edges: &Edges<'_, T>, choice: &Choice<T>) -> Vec<Island> {
    let degrees = edges.degrees();
    let kept = edges.count_at_nodes(|edge| choice.kept[edge]);
    let usual = kept.iter().sum::<usize>() as f64 / degrees.iter().sum::<usize>() as f64;
    let is_loose = |node: usize| {
        (kept[node] as f64) < LOOSE * usual * degrees[node] as f64
            || kept[node] <= HANDFUL.min(degrees[node] / 2)
    };
    // So light an edge that it is kept at any miss holds nothing.
    let is_firm = |&edge: &usize| {
        choice.fit.residuals[edge] <= edges.farthest_agreement()
            && !edges.ends(edge).into_iter().any(is_loose)
    };
    let mut firm: Vec<usize> = choice.kept_edges().filter(is_firm).collect();
    let ends = edges.pairs;
    let bridges = forest::bridges(edges.nodes(), ends, firm.iter().copied());
    firm.retain(|edge| bridges.binary_search(edge).is_err());
    let components = Components::new(edges.nodes(), firm.iter().map(|&edge| ends[edge]));

    let members = components.members().into_iter();
    let mut pieces: Vec<_> = members.map(|nodes| Island { nodes, voters: Vec::new() }).collect();
    let (own, hosts) = (components.labels(), hosts(edges, choice, &components, &pieces));
    for node in (0..edges.nodes()).filter(|&node| hosts[node] != own[node]) {
        pieces[hosts[node] as usize].nodes.push(node as u32);
    }
    for edge in edges.originals() {
        let [i, j] = edges.ends(edge);
        for (end, node) in [i, j].into_iter().enumerate() {
            if hosts[node] != own[node] {
                pieces[own[node] as usize].voters.push((edge, end));
            }
            if hosts[i] != hosts[j] {
                pieces[hosts[node] as usize].voters.push((edge, end));
            }
        }
    }
    pieces.retain(|piece| !piece.voters.is_empty());
    pieces.sort_by_key(|piece| piece.nodes.len());
    pieces
}

/// The piece that each node moves with: its own, or for a lone node the only larger one that it has kept
/// edges to. Left behind, a cluster's own loose nodes would vote against every move of it.
fn hosts<T: Field>(
    edges: &Edges<'_, T>,
    choice: &Choice<T>,
    components: &Components,
    pieces: &[Island],
) -> Vec<u32> {
    let own = components.labels();
    let is_lone = |node: usize| pieces[own[node] as usize].nodes.len() == 1;
    let mut hosts: Vec<Option<u32>> = vec![None; edges.nodes()];
    for [i, j] in choice.kept_edges().map(|edge| edges.ends(edge)) {
        for (node, other) in [(i, j), (j, i)] {
            if is_lone(node)
                && !is_lone(other)
                && *hosts[node].get_or_insert(own[other]) != own[other]
            {
                hosts[node] = Some(own[node]);
            }
        }
    }
    hosts.into_iter().zip(own).map(|(host, &own)| host.unwrap_or(own)).collect()
}
