//! The search for the edges to keep.

use std::collections::HashMap;

use synch_traits::{
    Assignment, CompactGroup, Components, Error, Estimator, Measurements, Run, Step,
};

use super::residuals::{LOW, Residual, Residuals, cut_in_medians, scale_in_low_quantiles};
use super::votes::{Votes, support};
use synch_baselines::Mle;

/// The least factor by which the scale shrinks in a step.
const SHRINK: f64 = 0.8;
/// The least scale and the first cut, over the norm `√d` of an element.
const LEAST_SCALE: f64 = 0.02;
const FIRST_CUT: f64 = 0.3;
/// Residuals below this are rounding error.
const EXACT: f64 = 1e-8;
/// Reweighting has settled once the residuals change by this share of the scale.
const SETTLED: f64 = 0.02;
/// A fit on a thin graph only has to tell residuals apart.
const FIT_TOLERANCE: f64 = 1e-4;
/// Steps in one stage; any that is cut short hands on a usable fit.
const MAX_STEPS: usize = 100;
const MAX_ELECTIONS: usize = 4;
/// The edges per node of a graph that is dense near every node, however long it is.
const DENSE: usize = 6;
const LOCAL_ROUNDS: usize = 2;

#[derive(Clone, Copy)]
enum Fit {
    /// By a few steps of the power method, which leave errors that vary slowly across the graph.
    Locally,
    /// By solving.
    Globally,
}

pub(super) struct Found<G: CompactGroup> {
    pub kept: Measurements<G>,
    pub rejected: Vec<usize>,
    pub assignment: Assignment<G>,
}

pub(super) struct Search<'a, G: CompactGroup> {
    data: &'a Measurements<G>,
    run: Run<'a, G>,
    votes: Votes<'a, G::Scalar>,
    /// The given weights over the largest, and zero where an edge does not count.
    weights: Vec<f64>,
    scale_in_low_quantiles: f64,
    assignment: Assignment<G>,
    residuals: Residuals,
    steps: usize,
}

impl<'a, G: CompactGroup> Search<'a, G> {
    /// Begins at the run's start, or else at the least-squares solution.
    pub fn new(data: &'a Measurements<G>, run: Run<'a, G>) -> Result<Self, Error> {
        let assignment = match run.start {
            Some(start) => start.clone(),
            None => Mle::new().without_certificate().estimate_with(data, run)?.assignment,
        };
        let largest = data.active_edges().map(|(.., weight)| weight).fold(0.0, f64::max);
        let mut weights = vec![0.0; data.edges().len()];
        data.active_edges().for_each(|(edge, _, weight)| weights[edge] = weight / largest);
        let votes = Votes::new(data);
        let residuals = excess_residuals(data, &votes, &assignment)?;
        let scale_in_low_quantiles = scale_in_low_quantiles(data.group().degrees_of_freedom());
        Ok(Self {
            data,
            run,
            votes,
            weights,
            scale_in_low_quantiles,
            assignment,
            residuals,
            steps: 0,
        })
    }

    pub fn finish(mut self) -> Result<Found<G>, Error> {
        let local_if = |suffices| if suffices { Fit::Locally } else { Fit::Globally };
        let well_mixed = self.votes.is_well_mixed(&self.weights);
        let mut scale = self.reweight(self.wanted_scale(), local_if(well_mixed))?;
        // Once the graph as a whole is in place, enough neighbours can judge a node's edges.
        let how = local_if(well_mixed || self.residuals.edges.len() >= DENSE * self.data.nodes());
        for _ in 0..MAX_ELECTIONS {
            if !self.hold_election(scale)? {
                break;
            }
            scale = self.reweight(scale, how)?;
        }
        let rejected = self.trim(scale.max(FIRST_CUT * self.element_norm()), how)?;
        Ok(Found {
            kept: self.data.without_edges(&rejected)?,
            rejected,
            assignment: self.assignment,
        })
    }

    fn element_norm(&self) -> f64 {
        (self.data.group().dim() as f64).sqrt()
    }

    fn wanted_scale(&self) -> f64 {
        let low = self.residuals.quantile(LOW, |residual| residual.size);
        (self.scale_in_low_quantiles * low).max(LEAST_SCALE * self.element_norm())
    }

    fn weighted_by(&self, factor: impl Fn(&Residual) -> f64) -> Vec<f64> {
        let mut weights = self.weights.clone();
        self.residuals.edges.iter().for_each(|residual| weights[residual.edge] *= factor(residual));
        weights
    }

    /// Moves to `assignment`, and gives the root-mean-square change in the residuals.
    fn move_to(&mut self, assignment: Assignment<G>) -> Result<f64, Error> {
        let residuals = excess_residuals(self.data, &self.votes, &assignment)?;
        let pairs = residuals.edges.iter().zip(&self.residuals.edges);
        let squares: f64 = pairs.map(|(now, before)| (now.size - before.size).powi(2)).sum();
        let change = (squares / residuals.edges.len().max(1) as f64).sqrt();
        (self.residuals, self.assignment, self.steps) = (residuals, assignment, self.steps + 1);
        let (iteration, residual) = (self.steps, change / self.element_norm());
        self.run.report(Step {
            stage: "outliers",
            component: 0,
            iteration,
            cost: None,
            residual,
        })?;
        Ok(change)
    }

    /// Moves towards the least-squares solution under other weights.
    fn fit(&mut self, weights: Vec<f64>, how: Fit) -> Result<f64, Error> {
        let fitted = match how {
            Fit::Locally => (0..LOCAL_ROUNDS).try_fold(self.assignment.clone(), |current, _| {
                let sums = self.votes.average(&weights, current.blocks());
                Assignment::rounded(self.data.group().clone(), sums)
            })?,
            Fit::Globally => {
                let solver = Mle::new().tolerance(FIT_TOLERANCE).without_certificate();
                let (data, run) =
                    (self.data.with_weights(weights)?, Run::new().start_at(&self.assignment));
                solver.estimate_with(&data, run)?.assignment.aligned_to(&self.assignment)?
            }
        };
        self.move_to(fitted)
    }

    /// Minimises the Geman–McClure loss while its scale follows the residuals down. Gives the
    /// last scale.
    fn reweight(&mut self, mut scale: f64, how: Fit) -> Result<f64, Error> {
        for _ in 0..MAX_STEPS {
            let weights =
                self.weighted_by(|residual| support(residual.size.powi(2), scale).powi(2));
            let change = self.fit(weights, how)?;
            let next = self.wanted_scale().clamp(SHRINK * scale, scale);
            if change.max(scale - next) < SETTLED * scale {
                break;
            }
            scale = next;
        }
        Ok(scale)
    }

    /// Tells whether any node moved.
    fn hold_election(&mut self, scale: f64) -> Result<bool, Error> {
        let supported = self.weighted_by(|residual| support(residual.size.powi(2), scale));
        let mut blocks = self.assignment.blocks().to_vec();
        let moved = self.votes.reconsider(&self.weights, &supported, scale, &mut blocks);
        if moved {
            self.move_to(Assignment::rounded(self.data.group().clone(), blocks)?)?;
        }
        Ok(moved)
    }

    /// Alternates least squares on the edges within the cut with moving the cut towards the edge
    /// of the noise, since reweighting alone wastes some of the good edges. Gives the rest.
    fn trim(&mut self, first: f64, how: Fit) -> Result<Vec<usize>, Error> {
        let medians = cut_in_medians(self.data.group().degrees_of_freedom());
        let mut cut = Cut { size: first, standardised: 0.0 };
        let mut kept: Vec<bool> = Vec::new();
        for step in 0..MAX_STEPS {
            let within = self.within(cut, first);
            let changes = within.iter().zip(&kept).filter(|(now, before)| now != before).count();
            kept = within;
            if step == 0 || changes > 0 {
                self.fit(self.weighted_by(|residual| kept[residual.edge].into()), how)?;
            }
            let inliers = self.residuals.only(|residual| kept[residual.edge]);
            let wanted = medians * inliers.quantile(0.5, |residual| residual.size);
            let size = wanted.max(cut.size / 2.0).max(EXACT);
            // Among many edges, a few at the cut itself go in and out for a long time.
            if step > 0 && changes <= kept.len() / 1_000 && (size / cut.size - 1.0).abs() <= SETTLED
            {
                break;
            }
            let standardised = medians * inliers.quantile(0.5, |residual| residual.standardised);
            cut = Cut { size, standardised };
        }
        Ok(self
            .residuals
            .edges
            .iter()
            .map(|residual| residual.edge)
            .filter(|&edge| !kept[edge])
            .collect())
    }

    /// Which edges to keep. Those that the graph would fall apart without may be up to
    /// `plausible` in size, since a noisy link is better than none; or any size, if no other edge
    /// between the same two pieces contradicts them.
    fn within(&self, cut: Cut, plausible: f64) -> Vec<bool> {
        let (ends, residuals) = (&self.data.edges()[..], &self.residuals.edges);
        let mut kept = vec![false; ends.len()];
        for residual in residuals {
            kept[residual.edge] =
                residual.size <= cut.size || residual.standardised <= cut.standardised;
        }
        let kept_ends = ends.iter().zip(&kept).filter_map(|(&ends, &kept)| kept.then_some(ends));
        let pieces = Components::new(self.data.nodes(), kept_ends);
        if pieces.count() > self.data.components().count() {
            let joined = |residual: &Residual| {
                let [from, to] = ends[residual.edge].map(|end| pieces.labels()[end as usize]);
                (from != to).then_some([from.min(to), from.max(to)])
            };
            let mut links = HashMap::<_, usize>::new();
            residuals
                .iter()
                .filter_map(joined)
                .for_each(|pair| *links.entry(pair).or_default() += 1);
            for residual in residuals {
                kept[residual.edge] |= joined(residual)
                    .is_some_and(|pair| residual.size <= plausible || links[&pair] == 1);
            }
        }
        kept
    }
}

/// An edge is an outlier if it is past both bounds: one of low weight is expected to be noisy.
#[derive(Clone, Copy)]
struct Cut {
    size: f64,
    standardised: f64,
}

fn excess_residuals<G: CompactGroup>(
    data: &Measurements<G>,
    votes: &Votes<'_, G::Scalar>,
    assignment: &Assignment<G>,
) -> Result<Residuals, Error> {
    let mut sizes = data.residuals(assignment)?;
    sizes
        .iter_mut()
        .enumerate()
        .for_each(|(edge, size)| *size = votes.excess(edge, size.powi(2)).sqrt());
    Ok(Residuals::new(data, &sizes))
}
