//! Matches that need more points than the group has.
//!
//! Each point of the scene should have a label of its own. With too few labels, either tracks are
//! torn though their matches are right, or several tracks share one.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use synch_linalg::{Buckets, Components, Field, block};
use synch_traits::{Assignment, CompactGroup, Measurements};

/// Two tracks are different points if their views were compared this often without a match.
const MISSED: usize = 3;
/// Broken matches that agree with each other may be one in so many by chance.
const BY_CHANCE: usize = 50;
/// The longest tracks that are looked at.
const TRACKS_PER_LABEL: usize = 4;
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
    scene.labels.len() == d * data.nodes() && (scene.tears_tracks() || scene.has_too_many_tracks())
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
        let partners = Buckets::<u32>::new(self.labels.len(), sides);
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

    /// Whether there are more tracks than labels, each of which is known to be no other's point.
    fn has_too_many_tracks(&self) -> bool {
        let agreeing = self.matches.iter().copied().filter(|&pair| self.agrees(pair));
        let tracks = Components::new(self.labels.len(), agreeing);
        let track_of = |point: u32| tracks.labels()[point as usize];
        let broken = self.matches.iter().filter(|&&pair| !self.agrees(pair));
        let linked: BTreeSet<_> =
            broken.flat_map(|&[p, q]| [[p, q], [q, p]].map(|pair| pair.map(track_of))).collect();
        let mut members = tracks.members();
        members.sort_by_key(|points| Reverse(points.len()));
        let sides =
            self.views.iter().flat_map(|&[i, j]| [(i as u32, j as u32), (j as u32, i as u32)]);
        let compared = Buckets::<u32>::new(self.labels.len() / self.d, sides);
        let mut distinct: Vec<&Vec<u32>> = Vec::new();
        for track in
            members.iter().take(TRACKS_PER_LABEL * self.d).filter(|points| points.len() > 1)
        {
            let mut views = vec![[0; 2]; self.labels.len() / self.d];
            for view in track.iter().map(|&point| point as usize / self.d) {
                views[view][0] += 1;
                compared.get(view).iter().for_each(|&other| views[other as usize][1] += 1);
            }
            let differs = |other: &&Vec<u32>| {
                let count = |kind: usize| {
                    other.iter().map(|&point| views[point as usize / self.d][kind]).sum::<usize>()
                };
                count(0) > 0
                    || count(1) >= MISSED && !linked.contains(&[track[0], other[0]].map(track_of))
            };
            if distinct.iter().all(differs) {
                distinct.push(track);
            }
        }
        distinct.len() > self.d
    }
}
