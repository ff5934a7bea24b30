//! `groupsynch completions`.

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::{Console, Failure, Outcome};

const EXAMPLES: &str = "\
Examples:
  groupsynch completions bash > ~/.local/share/bash-completion/completions/groupsynch
  groupsynch completions fish > ~/.config/fish/completions/groupsynch.fish";

/// Print a completion script for a shell
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Arguments {
    /// The shell
    shell: Shell,
}

pub(super) fn run(arguments: &Arguments, console: &Console) -> Result<Outcome, Failure> {
    let (mut command, mut script) = (super::Arguments::command(), Vec::new());
    clap_complete::generate(arguments.shell, &mut command, "groupsynch", &mut script);
    console.print(String::from_utf8_lossy(&script))?;
    Ok(Outcome::Done)
}
