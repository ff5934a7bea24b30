//! Matches that need more points than the group has.
//!
//! Each point of the scene should have a label of its own. With too few labels, either tracks are
//! torn though their matches are right, or several tracks share one.

use std::collections::BTreeMap;

use synch_linalg::{Components, Field, block};
use synch_traits::{Assignment, CompactGroup, Measurements};

/// Two tracks are different points if their views were compared this often without a match.
const MISSED: usize = 3;
/// Broken matches that agree with each other may be one in so many by chance.
const BY_CHANCE: usize = 50;
/// The broken matches that are looked into.
const SAMPLE: usize = 500;

/// For matches with gaps: whether the group is too small for the points that were seen.
pub fn overcrowded<G: CompactGroup>(data: &Measurements<G>, estimate: &Assignment<G>) -> bool {
    let d = data.group().dim();
    if data.check(estimate).is_err() || data.group().degrees_of_freedom() > 0 || !data.is_partial()
    {
        return false;
    }
    let pairs = |blocks: &[G::Scalar]| {
        Vec::from_iter((0..blocks.len()).filter(|&k| blocks[k].re() > 0.0).map(|k| [k / d, k % d]))
    };
    let labels: Vec<usize> = pairs(estimate.blocks()).into_iter().map(|[_, label]| label).collect();
    let views: Vec<[usize; 2]> =
        data.active_edges().map(|(_, ends, _)| ends.map(|end| end as usize)).collect();
    let on_edge = |((edge, ..), [i, j]): ((usize, _, _), &[usize; 2])| {
        Vec::from_iter(
            pairs(block::at(data.blocks(), d * d, edge))
                .into_iter()
                .map(|[p, q]| [i * d + p, j * d + q].map(|point| point as u32)),
        )
    };
    let matches = data.active_edges().zip(&views).flat_map(on_edge).collect();
    let scene = Scene { d, views, labels, matches };
    scene.labels.len() == d * data.nodes() && (scene.tears_tracks() || scene.shares_labels())
}

/// A point is `view·d + its index there`.
struct Scene {
    d: usize,
    views: Vec<[usize; 2]>,
    labels: Vec<usize>,
    matches: Vec<[u32; 2]>,
}

impl Scene {
    fn agrees(&self, [p, q]: [u32; 2]) -> bool {
        self.labels[p as usize] == self.labels[q as usize]
    }

    /// Whether matches are broken that no others contradict, or that most of their triangles confirm.
    fn tears_tracks(&self) -> bool {
        let broken: Vec<[u32; 2]> =
            self.matches.iter().copied().filter(|&pair| !self.agrees(pair)).collect();
        let tracks = Components::new(self.labels.len(), self.matches.iter().copied());
        let is_consistent = tracks.labels().chunks(self.d).all(|view| {
            let mut view = view.to_vec();
            view.sort_unstable();
            view.array_windows().all(|[a, b]| a != b)
        });
        if is_consistent || broken.is_empty() {
            return !broken.is_empty();
        }
        let sides = self.matches.iter().flat_map(|&[p, q]| [(p, q), (q, p)]);
        let partners = synch_linalg::Buckets::<u32>::new(self.labels.len(), sides);
        let is_confirmed = |&&[p, q]: &&[u32; 2]| {
            let pairs = partners
                .get(p as usize)
                .iter()
                .flat_map(|&a| partners.get(q as usize).iter().map(move |&b| (a, b)));
            let in_one_view = pairs.filter(|&(a, b)| a as usize / self.d == b as usize / self.d);
            let (closed, all) = in_one_view
                .fold((0, 0), |(closed, all), (a, b)| (closed + usize::from(a == b), all + 1));
            closed >= 2 && 2 * closed > all
        };
        let stride = broken.len().div_ceil(SAMPLE);
        broken.iter().step_by(stride).filter(is_confirmed).count() * stride * BY_CHANCE
            > self.matches.len()
    }

    /// Whether more tracks must be apart than there are labels.
    fn shares_labels(&self) -> bool {
        let tracks = Components::new(
            self.labels.len(),
            self.matches.iter().copied().filter(|&pair| self.agrees(pair)),
        );
        let mut sizes = vec![0; tracks.count()];
        tracks.labels().iter().for_each(|&track| sizes[track as usize] += 1);
        // For each view and label, the track that has it there, if that has a match.
        let (mut holders, mut is_used) = (vec![None; self.labels.len()], vec![false; self.d]);
        for (point, &track) in
            tracks.labels().iter().enumerate().filter(|&(_, &track)| sizes[track as usize] > 1)
        {
            holders[point / self.d * self.d + self.labels[point]] = Some(track);
            is_used[self.labels[point]] = true;
        }
        let mut missed: BTreeMap<_, usize> = BTreeMap::new();
        for ([i, j], label) in
            self.views.iter().flat_map(|&views| (0..self.d).map(move |label| (views, label)))
        {
            if let Some((a, b)) =
                holders[i * self.d + label].zip(holders[j * self.d + label]).filter(|(a, b)| a != b)
            {
                *missed.entry((label, a.min(b), a.max(b))).or_default() += 1;
            }
        }
        let mut shared: Vec<usize> = missed
            .into_iter()
            .filter(|&(_, count)| count >= MISSED)
            .map(|((label, ..), _)| label)
            .collect();
        shared.dedup();
        shared.len() > is_used.iter().filter(|&&used| !used).count()
    }
}
