//! `groupsynch completions`.

use clap::{Args, Command};
use clap_complete::Shell;

use super::{Console, Ending, Failure};

const EXAMPLES: &str = "\
Examples:
  groupsynch completions bash > ~/.local/share/bash-completion/completions/groupsynch
  groupsynch completions fish > ~/.config/fish/completions/groupsynch.fish";

/// Print a completion script for a shell
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct CompletionsArguments {
    /// The shell
    shell: Shell,
}

pub(super) fn run(
    arguments: &CompletionsArguments,
    mut command: Command,
    console: &Console,
) -> Result<Ending, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "groupsynch", &mut script);
    console.print(String::from_utf8_lossy(&script))?;
    Ok(Ending::Done)
}
