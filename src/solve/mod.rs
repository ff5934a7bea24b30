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

mod batch;
mod camera_fit;
mod cameras;
#[cfg(feature = "plot")]
mod chart;
mod diagnostics;
mod errors;
#[cfg(feature = "files")]
mod files;
mod fit;
mod frame;
mod known;
mod loss;
mod matches;
mod options;
mod pipeline;
mod pose_fit;
mod report;
mod results;
mod solution;
mod summary;
mod task;
#[cfg(feature = "plot")]
mod trajectory;
mod types;
mod verdict;
mod wording;

pub use batch::{Batch, BatchSolution, Standing, solve_batch};
pub use diagnostics::Inspection;
#[cfg(feature = "files")]
pub use files::SolutionFiles;
use fit::Solved;
pub use known::assignment;
pub use options::{Options, Outliers};
pub use pipeline::solve;
use pose_fit::WholePoses;
pub use report::{GravityReport, Report, Seconds};
pub use solution::Solution;
pub use synch_baselines::{Reals, Stack};
use task::Task;
pub use types::SolveError;
use types::{Data, Elements};
pub use verdict::{Verdict, certify};
