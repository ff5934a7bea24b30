//! From labelled edges to a checked result: what the command line and the Python module both run.
//!
//! ```
//! use groupsynch::groups::GroupName;
//! use groupsynch::io::{Dataset, Labels};
//! use groupsynch::solve::{Options, solve};
//!
//! let (edges, signs) = (vec![[0, 1], [1, 2], [0, 2]], vec![-1.0, -1.0, 1.0]);
//! let dataset = Dataset::new(&GroupName::Sign, Labels::Indices(3), edges, signs.into());
//! let solution = solve(dataset, &Options::default(), None)?;
//! assert_eq!(solution.elements.entries::<f64>()?[..], [1.0, -1.0, 1.0]);
//! assert_eq!(solution.report.cost, 0.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "plot")]
mod chart;
mod diagnostics;
mod errors;
#[cfg(feature = "files")]
mod files;
mod fit;
mod known;
mod options;
mod report;
mod solution;
mod summary;
mod types;
mod verdict;
mod wording;

use std::sync::Arc;
use std::time::Instant;

use synch_groups::NamedGroup;
use synch_io::Dataset;
use synch_traits::{AnyGroup, Field, Observer, Run};

pub use diagnostics::Inspection;
#[cfg(feature = "files")]
pub use files::SolutionFiles;
use fit::Solved;
use known::Known;
pub use known::assignment;
pub use options::{Options, Outliers};
pub use report::{Report, Seconds};
pub use solution::Solution;
pub use types::SolveError;
use types::{Data, Elements};
pub use verdict::{Verdict, certify};

/// Solves a dataset and checks the result. The `observer` follows the run and can cancel it.
pub fn solve(
    dataset: Dataset,
    options: &Options,
    observer: Option<&dyn Observer>,
) -> Result<Solution, SolveError> {
    match dataset.group().build() {
        NamedGroup::Real(group) => solve_in(group, dataset, options, observer),
        NamedGroup::Complex(group) => solve_in(group, dataset, options, observer),
    }
}

fn solve_in<T: Field>(
    group: AnyGroup<T>,
    dataset: Dataset,
    options: &Options,
    observer: Option<&dyn Observer>,
) -> Result<Solution, SolveError> {
    let start = Instant::now();
    let data = dataset.to_measurements(group.clone())?;
    data.active_edges().next().ok_or(SolveError::NoActiveEdges)?;
    let anchors = options
        .anchors
        .as_ref()
        .map(|table| Known::anchors(table, &dataset, &group))
        .transpose()?;
    let truth =
        options.truth.as_ref().map(|table| Known::truth(table, &dataset, &group)).transpose()?;
    let first = options
        .start
        .as_ref()
        .map(|table| assignment("start", table, &dataset, &group))
        .transpose()?;
    synch_engine::prepare(&data)?;
    let built = Instant::now();

    let fit =
        Solved::new(&dataset, data, anchors, options, Run { start: first.as_ref(), observer })?;
    let mut report = Report::new(&dataset, options, &fit);
    if let Some(truth) = &truth {
        report.loss = Some(truth.loss(&fit.estimate.assignment)?);
        report.warnings.extend(truth.coverage(dataset.labels.len()));
    }
    let std_errors =
        if options.errors { fit.standard_errors(&dataset, &mut report)? } else { None };
    let given = (options.method(), truth.as_ref());
    for finding in diagnostics::findings(&dataset, &fit, given, observer)? {
        report.trusted &= !finding.affects_result;
        report.warnings.push(finding.text);
    }

    let inverted = dataset.convention.unwrap_or_default().inverts_elements();
    let elements = fit.elements(inverted, &|_| None).into();
    report.seconds = Seconds::new(dataset.read_time, built - start, built.elapsed());
    Ok(Solution {
        dataset,
        elements,
        components: fit.components().clone(),
        rejected: fit.estimate.rejected.clone(),
        unsupported: fit.estimate.unsupported.clone(),
        std_errors,
        report,
        fit: Arc::new(fit),
    })
}
