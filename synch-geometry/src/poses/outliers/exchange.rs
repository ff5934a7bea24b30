//! Moving bars in and out of the fit until each is on its own side of the cut.

use synch_linalg::DisjointSets;
use synch_traits::Error;

use super::cut::Cut;
use super::judge::Hearing;

/// The loop closures that it takes to outvote one step of odometry.
pub(super) const ODOMETRY_PRICE: f64 = 16.0;
/// The share of a typical step by which a bar must miss to be rejected, however exact the others.
const FLOOR: f64 = 0.01;
/// An outlier strains the bars near it, so only those within this factor of the worst go at once.
const BATCH: f64 = 3.0;
/// The share of the cycles that may go at once.
const MOST_AT_ONCE: f64 = 0.1;
/// Bars in series cost the same to within this factor, and then the closure goes.
const TIE: f64 = 1.05;
/// A bar that has gone this often stays out.
const CHANCES: u8 = 3;
const MAX_ROUNDS: usize = 100;

/// Fits to the bars that are kept, and hears all.
pub(super) type Judge<'a> = dyn FnMut(&[bool]) -> Result<(Vec<Hearing>, Cut), Error> + 'a;

/// One explanation of the data.
#[derive(Clone)]
pub(super) struct Verdict {
    pub kept: Vec<bool>,
    pub hearings: Vec<Hearing>,
    pub cut: Cut,
    /// Whether no bar would change sides.
    pub is_stable: bool,
}

impl Verdict {
    pub fn new(kept: Vec<bool>, judge: &mut Judge<'_>) -> Result<Self, Error> {
        let (hearings, cut) = judge(&kept)?;
        Ok(Self { kept, hearings, cut, is_stable: true })
    }

    pub fn rejected(&self) -> impl Iterator<Item = usize> {
        (0..self.kept.len()).filter(|&bar| !self.kept[bar])
    }
}

/// What does not change during a search.
pub(super) struct Rules<'a> {
    pub joints: usize,
    pub ends: &'a [[u32; 2]],
    /// How many ordinary bars each is worth.
    pub prices: &'a [f64],
    /// The squared length of a typical translation.
    pub step: f64,
}

impl Rules<'_> {
    /// The squared miss that counts as none.
    pub fn floor(&self) -> f64 {
        FLOOR * FLOOR * self.step
    }

    /// Whether a bar misses by more than a typical step.
    pub fn is_far(&self, verdict: &Verdict, bar: usize) -> bool {
        verdict.hearings[bar].miss > self.step
    }

    pub fn exceeds(&self, hearing: &Hearing, cut: Cut) -> bool {
        cut.is_passed_by(hearing) && hearing.miss > self.floor()
    }

    /// Drops bars past the cut that cost at most the price `dearest`, and takes back those within it.
    pub fn settle(
        &self,
        mut verdict: Verdict,
        dearest: f64,
        judge: &mut Judge<'_>,
    ) -> Result<Verdict, Error> {
        let (mut absences, mut tightest) = (vec![0; verdict.kept.len()], verdict.cut);
        for _ in 0..MAX_ROUNDS {
            let mut kept = self.without_worst(&verdict, verdict.cut, dearest);
            if kept == verdict.kept {
                let is_cleared = |&bar: &usize| !self.exceeds(&verdict.hearings[bar], verdict.cut);
                for bar in verdict.rejected().filter(is_cleared) {
                    absences[bar] = CHANCES.min(absences[bar] + 1);
                    kept[bar] = absences[bar] < CHANCES;
                }
            }
            if kept == verdict.kept {
                return Ok(verdict);
            }
            verdict = Verdict::new(kept, judge)?;
            verdict.cut = verdict.cut.within(tightest);
            if verdict.cut.limit < tightest.limit {
                tightest = verdict.cut;
            }
        }
        Ok(Verdict { is_stable: false, ..verdict })
    }

    /// The kept bars less the worst of those past the `cut`, but for any that hold the graph together.
    pub fn without_worst(
        &self,
        Verdict { kept, hearings, .. }: &Verdict,
        cut: Cut,
        dearest: f64,
    ) -> Vec<bool> {
        let is_guilty = |&bar: &usize| {
            kept[bar] && self.prices[bar] <= dearest && self.exceeds(&hearings[bar], cut)
        };
        let mut guilty: Vec<usize> = (0..kept.len()).filter(is_guilty).collect();
        let worst = guilty.iter().map(|&bar| hearings[bar].cost).fold(0.0, f64::max);
        guilty.retain(|&bar| hearings[bar].cost * BATCH >= worst);
        let mut kept = kept.clone();
        guilty.iter().for_each(|&bar| kept[bar] = false);
        let blame =
            |bar: usize| hearings[bar].cost / if self.prices[bar] > 1.0 { TIE } else { 1.0 };
        guilty.sort_by(|&a, &b| blame(a).total_cmp(&blame(b)));
        self.join(&mut kept, guilty.clone());
        // Enough cycles must remain to show the noise.
        guilty.retain(|&bar| !kept[bar]);
        let most = (cut.cycles * MOST_AT_ONCE).ceil() as usize;
        guilty.iter().rev().skip(most).for_each(|&bar| kept[bar] = true);
        kept
    }

    /// Adds those `spare` bars that join the kept ones into one graph, in their order.
    pub fn join(&self, kept: &mut [bool], spare: Vec<usize>) {
        if spare.is_empty() {
            return;
        }
        let mut sets = DisjointSets::new(self.joints);
        self.ends
            .iter()
            .zip(&*kept)
            .filter(|(_, kept)| **kept)
            .for_each(|(&ends, _)| _ = sets.join(ends));
        spare.into_iter().for_each(|bar| kept[bar] = sets.join(self.ends[bar]));
    }
}
