//! Where the edges that leave a rigid piece would have it.

use synch_linalg::{Field, block, with_size};
use synch_traits::CompactGroup;

use super::cut::Cut;
use super::edges::{Edges, Standing};

/// The most votes that are tried as a piece's new place, and those of them that are refined.
const MAX_CANDIDATES: usize = 96;
const FINALISTS: usize = 3;
/// A vote's variance over its edge's, since the far end is uncertain too.
const FAR_END: f64 = 1.3;

/// An edge, with which of its ends is in the piece.
pub(super) type Voter = (usize, usize);

/// The likeliest other place for a piece.
pub(super) struct Rival<T> {
    /// What each of the piece's elements is multiplied by.
    pub shift: Vec<T>,
    /// For each voter, whether it agrees.
    pub agree: Vec<bool>,
    /// The logarithm of its odds against the present place.
    pub lead: f64,
}

/// The noise is the `cut`'s, and outliers have the variance `wide` along each direction. `None`
/// where the rejected voters are outnumbered.
pub(super) fn rival<T: Field>(
    edges: &Edges<'_, T>,
    (cut, wide): (&Cut, f64),
    voters: &[Voter],
    (blocks, kept): (&[T], &[bool]),
) -> Option<Rival<T>> {
    let side = |is_kept| voters.iter().filter(move |voter| kept[voter.0] == is_kept);
    let price = |is_kept| side(is_kept).map(|voter| edges.standings[voter.0].price()).sum::<f64>();
    if price(false) < price(true) / Standing::Favoured.price() {
        return None;
    }
    let ballot = Ballot::new(edges, cut, voters, blocks);
    let length = edges.group.dim().pow(2);
    let challengers =
        ballot.votes.chunks_exact(length).zip(voters).filter(|(_, voter)| !kept[voter.0]);
    let tried = challengers.step_by(voters.len().div_ceil(MAX_CANDIDATES));
    let mut ranked: Vec<_> = tried.map(|(vote, _)| (ballot.support(vote, 2.0), vote)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));

    let likelihood = |shift: &[T]| {
        let misses: f64 = ballot.distances(shift).into_iter().sum();
        (cut.reach * ballot.support(shift, FAR_END) - misses / wide) / 2.0
    };
    let present = likelihood(&ballot.centred(&block::identities(edges.group.dim(), 1)));
    let refined = ranked.iter().take(FINALISTS).map(|&(_, vote)| {
        let shift = ballot.centred(vote);
        Rival { agree: ballot.agreement(&shift), lead: likelihood(&shift) - present, shift }
    });
    refined.max_by(|a, b| a.lead.total_cmp(&b.lead))
}

struct Ballot<'a, T: Field> {
    edges: &'a Edges<'a, T>,
    /// For each voter, the shift that would make it fit.
    votes: Vec<T>,
    /// The squared distance at which it is cut off, and its price.
    terms: Vec<(f64, f64)>,
}

impl<'a, T: Field> Ballot<'a, T> {
    fn new(edges: &'a Edges<'a, T>, cut: &Cut, voters: &[Voter], blocks: &[T]) -> Self {
        let d = edges.group.dim();
        let mut votes = vec![T::ZERO; voters.len() * d * d];
        let mut half = vec![T::ZERO; d * d];
        for (vote, &(edge, end)) in votes.chunks_exact_mut(d * d).zip(voters) {
            edges.discrepancy(d, edge, blocks, &mut half, vote);
            if end == 1 {
                half.copy_from_slice(vote);
                block::adjoint(d, &half, vote);
            }
        }
        edges.group.round(&mut votes);
        let term = |&(edge, _): &Voter| {
            let variance = cut.variance * cut.noisiness(edges, edge) / edges.strengths[edge];
            let reach = (cut.reach * variance)
                .clamp(cut.floor.max(1e-14) / 2.0, edges.farthest_agreement());
            (reach, edges.standings[edge].price())
        };
        Self { edges, votes, terms: voters.iter().map(term).collect() }
    }

    fn distances(&self, shift: &[T]) -> Vec<f64> {
        let d = self.edges.group.dim();
        with_size!(d => {
            let votes = self.votes.chunks_exact(d * d);
            votes.map(|vote| block::distance_squared(vote, &shift[..d * d])).collect()
        })
    }

    /// What the voters save on the truncated cost, with their reach widened by a `factor`.
    fn support(&self, shift: &[T], factor: f64) -> f64 {
        let saving = |(distance, &(reach, price)): (f64, &(f64, f64))| {
            price * (1.0 - distance / (factor * reach)).max(0.0)
        };
        self.distances(shift).into_iter().zip(&self.terms).map(saving).sum()
    }

    /// Two votes each have their own noise.
    fn agreement(&self, shift: &[T]) -> Vec<bool> {
        let pairs = self.distances(shift).into_iter().zip(&self.terms);
        pairs.map(|(distance, &(reach, _))| distance < 2.0 * reach).collect()
    }

    /// The mean of the votes that agree with `shift`.
    fn centred(&self, shift: &[T]) -> Vec<T> {
        let mut sum = vec![T::ZERO; shift.len()];
        block::add_scaled(1e-9, shift, &mut sum);
        let voters = self.votes.chunks_exact(shift.len()).zip(&self.terms);
        for ((vote, &(reach, _)), _) in voters.zip(self.agreement(shift)).filter(|pair| pair.1) {
            block::add_scaled(reach.recip(), vote, &mut sum);
        }
        self.edges.group.round(&mut sum);
        sum
    }
}
