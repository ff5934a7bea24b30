//! The `groupsynch` command: arguments and display.

mod bound;
mod compare;
mod completions;
mod console;
mod exit;
mod interrupt;
mod model;
mod simulate;
mod solve;

use std::ffi::OsString;
use std::num::NonZeroUsize;

use clap::{CommandFactory, Parser, Subcommand};
use synch_traits::Error;
use synch_traits::limits::MAX_THREADS;

use console::Console;
use exit::{Ending, Failure};

const AFTER_HELP: &str = "\
Examples:
  groupsynch solve garage.g2o --output rotations.csv
  groupsynch simulate --group so3 --n 200 --p 0.5 --sigma 0.1 --output edges.csv
  groupsynch compare --group u1 --n 200 --p 0.5 --sigma 0.5,1,2

Exit status:
  0  done, certified or not
  1  input refused
  2  wrong usage
  3  results written, but the solver did not converge or does not trust them";

/// Recovers phases, rotations, signs and permutations from noisy pairwise ratios.
#[derive(Parser)]
#[command(name = "groupsynch", bin_name = "groupsynch", version, after_help = AFTER_HELP)]
struct Arguments {
    #[command(subcommand)]
    command: Command,

    /// Print one JSON object in place of the summary
    #[arg(long, global = true, display_order = 100)]
    json: bool,

    /// The number of threads, which never changes a result [default: all cores]
    #[arg(long, global = true, value_name = "N", display_order = 100)]
    threads: Option<NonZeroUsize>,
}

#[derive(Subcommand)]
enum Command {
    Solve(solve::SolveArguments),
    Simulate(simulate::SimulateArguments),
    Compare(compare::CompareArguments),
    Bound(bound::BoundArguments),
    Completions(completions::CompletionsArguments),
}

impl Command {
    fn run(self, console: &Console) -> Result<Ending, Failure> {
        match self {
            Self::Solve(arguments) => solve::run(&arguments, console),
            Self::Simulate(arguments) => simulate::run(&arguments, console),
            Self::Compare(arguments) => compare::run(&arguments, console),
            Self::Bound(arguments) => bound::run(&arguments, console),
            Self::Completions(arguments) => {
                completions::run(&arguments, Arguments::command(), console)
            }
        }
    }
}

/// Runs the command and returns its exit status. The first argument is the program's name.
///
/// It takes over the process's interrupt signal: Ctrl-C removes unfinished files and exits.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> u8 {
    match Arguments::try_parse_from(arguments) {
        Ok(arguments) => execute(arguments).map_or_else(Failure::report, |outcome| outcome as u8),
        Err(error) => {
            // Nobody is left to tell if the stream is closed.
            let _ = error.print();
            error.exit_code() as u8
        }
    }
}

fn execute(arguments: Arguments) -> Result<Ending, Failure> {
    let threads = arguments.threads.map_or(0, NonZeroUsize::get);
    Error::check_limit("threads", threads as u128, MAX_THREADS).map_err(Failure::usage)?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
    interrupt::discard_on_interrupt();
    pool.install(|| arguments.command.run(&Console::new(arguments.json)))
}
