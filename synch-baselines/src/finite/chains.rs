//! Matches with gaps, where a permutation gives each point of a view a label.
//!
//! A point's track can end up split between two labels, and no single view can mend that. But the
//! views that agreeing matches of those two labels join, a Kempe chain, can exchange them for free.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use synch_engine::Problem;
use synch_linalg::{Buckets, Field};
use synch_traits::CompactGroup;

const NONE: usize = usize::MAX;
/// The edges that chains may visit, for each match.
const EFFORT: usize = 20;
/// And in all, if that is more, while few matches are broken.
const LEAST_EFFORT: usize = 200_000;
/// One match in so many.
const FEW: usize = 20;

/// Elements that break fewer matches, if there are any and the problem is of this kind.
pub(super) fn mend<T: Field>(problem: &Problem<T>, elements: &[T]) -> Option<Vec<T>> {
    let mut labelling = Labelling::new(problem, elements)?;
    let (d, rng) = (labelling.d, &mut Xoshiro256PlusPlus::seed_from_u64(0));
    let matches = labelling.partners[0].iter().filter(|&&partner| partner != NONE).count();
    let (mut broken, mut best) = (labelling.broken(), None);
    let is_nearly_exact = broken.len() * FEW <= matches;
    let effort = (EFFORT * matches).max(if is_nearly_exact { LEAST_EFFORT } else { 0 });
    while !broken.is_empty() && labelling.visits < effort {
        for &[(i, p), (j, q)] in &broken {
            let pair = [labelling.labels[i * d + p], labelling.labels[j * d + q]];
            if pair[0] == pair[1] || labelling.visits >= effort {
                continue;
            }
            // If the chain reaches the other end, a free exchange with a third label may cut it.
            if !labelling.exchange(i, pair, j) && is_nearly_exact {
                let end = rng.random_range(0..2);
                labelling.exchange([i, j][end], [pair[end], rng.random_range(0..d)], NONE);
            }
        }
        let before = std::mem::replace(&mut broken, labelling.broken()).len();
        labelling.visits += matches / EFFORT + 1;
        if broken.len() < before {
            best = Some(labelling.labels.clone());
        } else if !is_nearly_exact {
            break;
        }
    }
    let mut blocks = vec![T::ZERO; elements.len()];
    best?.into_iter().enumerate().for_each(|(row, label)| blocks[row * d + label] = T::ONE);
    // A smaller group of permutations may not hold them.
    let mut rounded = blocks.clone();
    problem.round(&mut rounded);
    (rounded == blocks).then_some(blocks)
}

struct Labelling<'a> {
    d: usize,
    ends: &'a [[u32; 2]],
    incidence: Buckets<u32>,
    /// For each edge and each point of its first view, the match in its second; and the other way.
    partners: [Vec<usize>; 2],
    /// For each view and point, and the other way.
    labels: Vec<usize>,
    points: Vec<usize>,
    is_in_chain: Vec<bool>,
    visits: usize,
}

impl<'a> Labelling<'a> {
    fn new<T: Field>(problem: &'a Problem<T>, elements: &[T]) -> Option<Self> {
        let (matrix, d) = (&problem.matrix, problem.group.dim());
        matrix.is_partial().then_some(())?;
        let [labels, points] = pairings(d, elements)?;
        Some(Self {
            d,
            ends: matrix.graph().ends(),
            incidence: matrix.graph().incidence(),
            partners: pairings(d, matrix.blocks())?,
            labels: (!labels.contains(&NONE)).then_some(labels)?,
            points,
            is_in_chain: vec![false; matrix.nodes()],
            visits: 0,
        })
    }

    /// The matches whose points have different labels, as views with their points.
    fn broken(&self) -> Vec<[(usize, usize); 2]> {
        let matches = self.partners[0].iter().enumerate().filter(|&(_, &partner)| partner != NONE);
        let ends = matches.map(|(row, &partner)| {
            let [i, j] = self.ends[row / self.d];
            [(i as usize, row % self.d), (j as usize, partner)]
        });
        ends.filter(|&[(i, p), (j, q)]| self.labels[i * self.d + p] != self.labels[j * self.d + q])
            .collect()
    }

    /// Exchanges a `pair` of labels along the chain from the view `first`, unless that reaches `barred`.
    fn exchange(&mut self, first: usize, pair: [usize; 2], barred: usize) -> bool {
        let (d, mut chain, mut next) = (self.d, vec![first], 0);
        self.is_in_chain[first] = true;
        while let Some(&view) =
            chain.get(next).filter(|_| self.is_in_chain.get(barred) != Some(&true))
        {
            next += 1;
            for &edge in self.incidence.get(view) {
                let side = usize::from(self.ends[edge as usize][0] as usize != view);
                let other = self.ends[edge as usize][1 - side] as usize;
                let partner = |label: usize| {
                    self.partners[side][edge as usize * d + self.points[view * d + label]]
                };
                let agrees =
                    pair.iter().any(|&label| partner(label) == self.points[other * d + label]);
                if agrees && !std::mem::replace(&mut self.is_in_chain[other], true) {
                    chain.push(other);
                }
            }
            self.visits += self.incidence.get(view).len();
        }
        let is_free = self.is_in_chain.get(barred) != Some(&true);
        for view in chain {
            self.is_in_chain[view] = false;
            if is_free {
                let [a, b] = pair.map(|label| view * d + label);
                self.labels.swap(view * d + self.points[a], view * d + self.points[b]);
                self.points.swap(a, b);
            }
        }
        is_free
    }
}

/// For blocks with at most one entry in each row and column, and that one positive: the column of
/// each row's, and the row of each column's.
fn pairings<T: Field>(d: usize, blocks: &[T]) -> Option<[Vec<usize>; 2]> {
    let [mut columns, mut rows] = [(); 2].map(|()| vec![NONE; blocks.len() / d]);
    for (k, entry) in blocks.iter().enumerate().filter(|(_, entry)| **entry != T::ZERO) {
        let (row, column) = (k / d, k / (d * d) * d + k % d);
        (entry.re() > 0.0 && columns[row] == NONE && rows[column] == NONE).then_some(())?;
        (columns[row], rows[column]) = (column % d, row % d);
    }
    Some([columns, rows])
}
