//! The `groupsynch` command.

fn main() -> std::process::ExitCode {
    groupsynch::cli::run(std::env::args_os()).into()
}
