//! Many small problems on the same nodes, each solved as [`solve`](super::solve) would.

mod problem;

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use synch_baselines::{DenseMethod, DenseSolution, Stack, solve_densely};
use synch_groups::{GroupName, NamedGroup};
use synch_io::Blocks;
use synch_linalg::block;
use synch_traits::{AnyGroup, Error, Field, Observer, Step};

pub use self::problem::Batch;
use super::diagnostics::is_clearly_no_noise;
use super::options::{Options, Outliers};
use super::pipeline::solve;
use super::solution::Solution;
use super::types::SolveError;
use crate::Method;

/// The most problems that one thread takes at a time.
const SHARE: usize = 256;
/// A cost below this share of its terms is summed from the residuals instead.
const CANCELLED: f64 = 1e-6;

/// What is known of one problem of a batch.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Standing {
    /// As in a [`Report`](super::Report); NaN if the problem was empty or invalid.
    pub cost: f64,
    /// Whether the estimator met its tolerance.
    pub converged: bool,
    /// Whether the cost is proved the least.
    pub certified: bool,
    /// As in a report, and false also where some component has nothing to tie it to the rest.
    pub trusted: bool,
    /// The connected components; zero if the problem was empty or invalid.
    pub components: u32,
}

impl Standing {
    const UNSOLVED: Self =
        Self { cost: f64::NAN, converged: false, certified: false, trusted: false, components: 0 };
}

/// The result of [`solve_batch`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BatchSolution {
    /// Each problem's elements in turn. They are NaN if it was empty or invalid, and at a node that
    /// has no measurement and is no anchor.
    pub elements: Blocks,
    /// One for each problem.
    pub standings: Vec<Standing>,
    /// If they were asked for, each problem's standard errors in turn; NaN where there are none.
    pub std_errors: Option<Vec<f64>>,
    /// The first problem that was invalid, and why.
    pub first_invalid: Option<(usize, String)>,
}

/// Solves every problem. One that is empty, invalid or hopeless is flagged, and spoils no other. The
/// `observer` is told how many are done, and can cancel the run.
///
/// ```
/// use groupsynch::io::{Convention, Labels};
/// use groupsynch::solve::{Batch, Options, Reals, Stack, solve_batch};
///
/// let values = Reals::Double(vec![-1.0, -1.0, 1.0, 1.0, f64::NAN, f64::NAN].into());
/// let stack = Stack { nodes: 3, edges: Some(vec![[0, 1], [1, 2], [0, 2]].into()), values, weights: None };
/// let batch = Batch { group: "z2".parse()?, stack, labels: Labels::Indices(3), convention: Convention::IInvJ };
/// let solved = solve_batch(&batch, &Options::default(), None)?;
/// assert_eq!(solved.elements.entries::<f64>()?[..3], [1.0, -1.0, 1.0]);
/// assert!(solved.standings[0].trusted && !solved.standings[1].trusted);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn solve_batch(
    batch: &Batch,
    options: &Options,
    observer: Option<&dyn Observer>,
) -> Result<BatchSolution, SolveError> {
    Error::check_size("labels", batch.labels.len(), batch.stack.nodes)?;
    options.stopping.tolerance.map(Error::check_tolerance).transpose()?;
    match batch.group.build() {
        NamedGroup::Real(group) => solve_in(&group, batch, options, observer),
        NamedGroup::Complex(group) => solve_in(&group, batch, options, observer),
    }
}

fn solve_in<T: Field>(
    group: &AnyGroup<T>,
    batch: &Batch,
    options: &Options,
    observer: Option<&dyn Observer>,
) -> Result<BatchSolution, SolveError> {
    let (nodes, d) = (batch.stack.nodes, batch.group.dim());
    let (count, length) = (batch.stack.count::<T>(d)?, nodes * d * d);
    Error::check_memory(count.saturating_mul(length).saturating_mul(size_of::<T>()))?;
    let (mut elements, mut standings) =
        (vec![T::ZERO; count * length], vec![Standing::UNSOLVED; count]);
    let mut errors = vec![f64::NAN; if options.errors { count * nodes } else { 0 }];
    let share = count.div_ceil(16).next_multiple_of(4).clamp(4, SHARE);
    let mut error_shares = errors.chunks_mut(share * nodes);
    let shares = elements
        .chunks_mut(share * length)
        .zip(standings.chunks_mut(share))
        .zip((0..).step_by(share));
    let shares = shares.map(|((elements, standings), first)| Share {
        problems: first..first + standings.len(),
        elements,
        standings,
        errors: error_shares.next(),
    });

    let (dense, done) = (dense_path(batch, options), AtomicUsize::new(0));
    let report = |more: usize| {
        let iteration = done.fetch_add(more, Ordering::Relaxed) + more;
        Step { stage: "batch", component: 0, iteration, cost: None, residual: 0.0 }
            .report_to(observer)
    };
    let solve_share = |mut share: Share<'_, T>| {
        if let Some((stack, method)) = &dense {
            solve_densely(group, stack, *method, share.problems.clone(), &mut |solution| {
                share.accept(group, batch, *method, solution)
            });
        }
        share.solve_the_rest(batch, options, &report)
    };
    let invalid: Vec<_> =
        Vec::from_iter(shares).into_par_iter().map(solve_share).collect::<Result<_, _>>()?;
    let first_invalid = invalid.into_iter().flatten().next();
    Ok(BatchSolution {
        elements: elements.into(),
        standings,
        std_errors: options.errors.then_some(errors),
        first_invalid,
    })
}

/// The stack as `Z_i Z_j⁻¹`, if the options ask for nothing that the dense path lacks.
fn dense_path(batch: &Batch, options: &Options) -> Option<(Stack, DenseMethod)> {
    let Options { anchors: None, start: None, truth: None, errors: false, stopping, .. } = options
    else {
        return None;
    };
    let is_plain = options.outliers() == Outliers::Keep
        && stopping.tolerance.is_none()
        && stopping.max_iterations.is_none();
    let method = match options.method() {
        _ if !is_plain || matches!(batch.group, GroupName::Pose(_)) => return None,
        Method::SpectralPlain => DenseMethod::SpectralPlain,
        Method::Mle => DenseMethod::Certified,
        _ => return None,
    };
    let mut stack = batch.stack.clone();
    if batch.convention.swaps_ends() {
        stack.edges = Some(Vec::from_iter(stack.edges?.iter().map(|&[i, j]| [j, i])).into());
    }
    Some((stack, method))
}

/// One thread's problems, and where their results go.
struct Share<'a, T> {
    problems: Range<usize>,
    elements: &'a mut [T],
    standings: &'a mut [Standing],
    errors: Option<&'a mut [f64]>,
}

impl<T: Field> Share<'_, T> {
    /// Takes a result of the dense path, unless it needs the checks of the general one.
    fn accept(
        &mut self,
        group: &AnyGroup<T>,
        batch: &Batch,
        method: DenseMethod,
        solution: DenseSolution<'_, T>,
    ) {
        let DenseSolution { problem, blocks, alignment, weight, size, power } = solution;
        let (d, place) = (batch.group.dim(), problem - self.problems.start);
        let unit_size = weight * d as f64;
        if !is_clearly_no_noise(alignment, [size, unit_size, power], blocks.len() / d) {
            return;
        }
        let cost = match size + unit_size - 2.0 * alignment {
            cost if cost > CANCELLED * (size + unit_size) => Some(cost),
            _ => batch.cost_of(problem, group, blocks),
        };
        let Some(cost) = cost else { return };
        let elements = block::at_mut(self.elements, blocks.len(), place);
        elements.copy_from_slice(blocks);
        if batch.convention.inverts_elements() {
            elements
                .chunks_exact_mut(d * d)
                .zip(blocks.chunks_exact(d * d))
                .for_each(|(out, given)| block::adjoint(d, given, out));
        }
        let certified = method == DenseMethod::Certified;
        self.standings[place] =
            Standing { cost, converged: true, certified, trusted: true, components: 1 };
    }

    /// Solves what is still unsolved one by one, and returns the first that is invalid.
    fn solve_the_rest(
        mut self,
        batch: &Batch,
        options: &Options,
        report: &dyn Fn(usize) -> Result<(), Error>,
    ) -> Result<Option<(usize, String)>, SolveError> {
        let (length, mut first_invalid) = (self.elements.len() / self.standings.len(), None);
        report(self.standings.iter().filter(|standing| standing.converged).count())?;
        for (place, problem) in self.problems.enumerate() {
            if self.standings[place].converged {
                continue;
            }
            let elements = block::at_mut(self.elements, length, place);
            elements.fill(T::from_parts(f64::NAN, f64::NAN));
            match batch.dataset::<T>(problem).and_then(|dataset| solve(dataset, options, None)) {
                Ok(solution) => {
                    elements.copy_from_slice(&solution.elements.entries()?);
                    if let (Some(out), Some(errors)) = (&mut self.errors, &solution.std_errors) {
                        block::at_mut(out, errors.len(), place).copy_from_slice(errors);
                    }
                    for node in unmeasured(&solution, options) {
                        let nodes = batch.stack.nodes;
                        block::at_mut(elements, length / nodes, node)
                            .fill(T::from_parts(f64::NAN, f64::NAN));
                        if let Some(errors) = &mut self.errors {
                            errors[place * nodes + node] = f64::NAN;
                        }
                    }
                    let facts = &solution.report;
                    self.standings[place] = Standing {
                        cost: facts.cost,
                        converged: facts.converged(),
                        certified: facts.certificate.is_some_and(|proof| proof.certified),
                        trusted: facts.trusted
                            && (facts.components == 1 || are_all_anchored(&solution, options)),
                        components: facts.components as u32,
                    };
                }
                Err(error) if error.table().is_some() => return Err(error),
                Err(SolveError::NoActiveEdges) => {}
                Err(error) => _ = first_invalid.get_or_insert_with(|| (problem, error.to_string())),
            }
            report(1)?;
        }
        Ok(first_invalid)
    }
}

fn anchors(solution: &Solution, options: &Options) -> impl Iterator<Item = usize> {
    let labels = options.anchors.iter().flat_map(|table| &table.labels);
    labels.filter_map(|label| solution.dataset.labels.find(label))
}

fn are_all_anchored(solution: &Solution, options: &Options) -> bool {
    let mut is_anchored = vec![false; solution.components.count()];
    anchors(solution, options)
        .for_each(|node| is_anchored[solution.components.labels()[node] as usize] = true);
    !is_anchored.contains(&false)
}

/// The nodes of which nothing is known.
fn unmeasured(solution: &Solution, options: &Options) -> impl Iterator<Item = usize> {
    let (labels, mut sizes) = (solution.components.labels(), vec![0; solution.components.count()]);
    (0..labels.len())
        .chain(anchors(solution, options))
        .for_each(|node| sizes[labels[node] as usize] += 1);
    (0..labels.len()).filter(move |&node| sizes[labels[node] as usize] == 1)
}
