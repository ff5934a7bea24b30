//! `groupsynch solve`.

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::{Args, ValueEnum, ValueHint};
use synch_groups::GroupName;
use synch_io::{Convention, Dataset, Format, ReadOptions, read, read_gravity, read_nodes};

use super::model::GROUP_HELP;
use super::{Console, Ending, Failure};
use crate::solve::SolutionFiles;
use crate::solve::{Options, Outliers, SolveError, solve};
use crate::{Method, Step, Stopping};

const EXAMPLES: &str = "\
Examples:
  groupsynch solve garage.g2o --output rotations.csv
  groupsynch solve garage.g2o --group se3 --output solved.g2o --plot trajectory.svg
  groupsynch solve scans.json --group se3 --output aligned.json
  groupsynch solve database.db --errors --output cameras.csv --plot fit.svg
  groupsynch solve pairs.csv --gravity down.csv --output cameras.csv
  groupsynch solve phases.csv --convention i-j --anchors known.csv --residuals edges.csv
  groupsynch solve ratings.csv --columns i,j,sign --json

A table has two columns of nodes, then the measurement in one of:
  re,im   angle_rad   angle_deg   qw,qx,qy,qz   m11,m12,…   sign   shift   perm
and, if the edges differ in precision, a column weight or sigma. An edge with 1 in a column
certain is never rejected as an outlier. Whole poses add the columns x,y or x,y,z, and perhaps
position_weight. Rotations in space may have an information matrix in h11,h12,h13,h22,h23,h33.
A perm has -1 for a point with no match, and common lines are line_i_deg,line_j_deg.";

const CONVENTION_HELP: &str = "\
What a table's edge from i to j measures: i_invj (Z_i Z_j⁻¹; for angles i-j), j_invi (Z_j Z_i⁻¹; \
j-i; as in COLMAP), invi_j (Z_i⁻¹ Z_j; as in g2o) or invj_i (Z_j⁻¹ Z_i)";

/// Recover one element per node from a file of measurements
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct SolveArguments {
    /// A table of edges, a g2o, TORO or Open3D pose graph, 1DSfM's EGs.txt, a COLMAP database or a Matrix Market file
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,

    #[arg(long, value_name = "G", help = format!("{GROUP_HELP}; or se2 or se3 for whole poses [default: what the file suggests]"))]
    group: Option<GroupName>,

    /// spectral, spectral-plain, gpm, mle, sdp or auto, which is mle with --outliers auto [default: auto]
    #[arg(long, value_name = "M")]
    method: Option<Method>,

    #[arg(long, value_name = "C", help = CONVENTION_HELP)]
    convention: Option<Convention>,

    /// table, g2o, toro, open3d, 1dsfm, colmap or mtx [default: told from the contents]
    #[arg(long, value_name = "F")]
    format: Option<Format>,

    /// The names of a table's columns, if it has no header or other names, such as i,j,sign
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    columns: Option<Vec<String>>,

    /// Which of the file's weights to use
    #[arg(long, value_name = "W", default_value = "file", ignore_case = true)]
    weights: Weights,

    /// auto (reject gross outliers if there are any), keep or reject [default: auto, or keep with --method]
    #[arg(long, value_name = "O")]
    outliers: Option<Outliers>,

    /// A table of nodes to hold at given elements; a .g2o output holds the FIX vertices as well
    #[arg(long, value_name = "FILE")]
    anchors: Option<PathBuf>,

    /// A table of node,gx,gy,gz and perhaps sigma_deg: down in each node's own frame; or none, to
    /// ignore a database's
    #[arg(long, value_name = "FILE|none", value_hint = ValueHint::FilePath)]
    gravity: Option<PathBuf>,

    /// A table of true elements, to measure the loss against
    #[arg(long, value_name = "FILE")]
    truth: Option<PathBuf>,

    /// A table of every node's element, such as an earlier --output, to start from
    #[arg(long, value_name = "FILE", display_order = 15)]
    start: Option<PathBuf>,

    #[command(flatten)]
    stopping: Stopping,

    /// Estimate the noise level and each node's standard error
    #[arg(long)]
    errors: bool,

    #[command(flatten)]
    files: SolutionFiles,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Weights {
    /// The file's own, with one number for each edge of a pose graph
    File,
    /// None: every weight is one
    Unit,
    /// A 3D pose graph's information matrices for the rotations
    Full,
}

pub(super) fn run(arguments: &SolveArguments, console: &Console) -> Result<Ending, Failure> {
    let start = Instant::now();
    let SolveArguments { file, anchors, truth, files, .. } = arguments;
    let tables = anchors.iter().chain(truth).chain(&arguments.start);
    let outputs = files.open(tables.chain(arguments.gravity_file()).chain([file]))?;

    let spinner = console.progress(None).with_message("reading");
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(100));
    }
    let mut dataset = arguments.dataset()?;
    let pose_file = files.pose_file_to_rewrite(&dataset, file)?;
    let mut options = arguments.solve_options(dataset.group())?;
    options.anchors = SolutionFiles::anchors_for(pose_file.as_ref(), &mut dataset, options.anchors);
    spinner.set_message("building");
    let show = |step: &Step| {
        spinner.set_message(format!(
            "{}, step {}, residual {:.1e}",
            step.stage, step.iteration, step.residual
        ));
        ControlFlow::Continue(())
    };
    let observer = (!spinner.is_hidden()).then_some(&show as _);
    let mut solution =
        solve(dataset, &options, observer).map_err(|error| arguments.blame(error))?;
    if let Some(file) = &pose_file {
        solution.check_fixed_positions(file).map_err(|error| arguments.blame(error.into()))?;
    }
    spinner.set_message("writing");
    files.write(&solution, file, pose_file, outputs)?;
    drop(spinner);

    solution.report.seconds.total = start.elapsed().as_secs_f64();
    if console.wants_json() {
        console.print(format_args!("{:#}", solution.to_json(&solution.inspect())))
    } else {
        console.print(&solution)
    }?;
    solution.report.warnings.iter().for_each(|warning| console.warn(warning));
    Ok(if solution.report.trusted { Ending::Done } else { Ending::Untrusted })
}

impl SolveArguments {
    fn dataset(&self) -> Result<Dataset, Failure> {
        let mut dataset = read(&self.file, &self.read_options())?;
        if self.gravity.is_some() {
            dataset.gravity = self.gravity_file().map(read_gravity).transpose()?;
        }
        Ok(dataset)
    }

    fn gravity_file(&self) -> Option<&PathBuf> {
        self.gravity.as_ref().filter(|name| !name.as_os_str().eq_ignore_ascii_case("none"))
    }

    fn read_options(&self) -> ReadOptions {
        ReadOptions {
            group: self.group.clone(),
            convention: self.convention,
            format: self.format,
            columns: self.columns.clone(),
            unit_weights: self.weights == Weights::Unit,
            full_weights: self.weights == Weights::Full,
        }
    }

    fn solve_options(&self, group: &GroupName) -> Result<Options, Failure> {
        let table =
            |path: &Option<PathBuf>| path.as_ref().map(|path| read_nodes(path, group)).transpose();
        Ok(Options {
            method: self.method,
            outliers: self.outliers,
            anchors: table(&self.anchors)?,
            truth: table(&self.truth)?,
            start: table(&self.start)?,
            stopping: self.stopping,
            errors: self.errors,
        })
    }

    /// Names the file that an error is about.
    fn blame(&self, error: SolveError) -> Failure {
        let table = match error.table() {
            Some("anchors") => self.anchors.as_ref(),
            Some("start") => self.start.as_ref(),
            Some("truth") => self.truth.as_ref(),
            Some(_) => self.gravity_file(),
            None => None,
        };
        Failure::refused(format_args!("{}: {error}", table.unwrap_or(&self.file).display()))
    }
}
