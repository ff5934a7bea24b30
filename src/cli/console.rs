//! Standard output and standard error. Unlike `println!`, nothing here panics on a closed pipe.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::Failure;

pub(super) struct Console {
    json: bool,
}

impl Console {
    pub(super) fn new(json: bool) -> Self {
        Self { json }
    }

    pub(super) fn wants_json(&self) -> bool {
        self.json
    }

    /// Prints a command's result: the summary, or with `--json` the object.
    pub(super) fn report(
        &self,
        summary: impl Display,
        json: &serde_json::Value,
    ) -> Result<(), Failure> {
        if self.json { self.print(format_args!("{json:#}")) } else { self.print(summary) }
    }

    /// Prints text that ends in one newline. A reader that has left is no failure.
    pub(super) fn print(&self, text: impl Display) -> Result<(), Failure> {
        let mut out = io::stdout().lock();
        match writeln!(out, "{}", text.to_string().trim_end()).and_then(|()| out.flush()) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(Failure::refused(format_args!("cannot write to standard output: {error}")))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn warn(&self, warning: impl Display) {
        let _ = writeln!(io::stderr(), "warning: {warning}");
    }

    /// A bar of `steps`, or a spinner if their number is unknown. It shows only on a terminal,
    /// and clears itself when dropped.
    pub(super) fn progress(&self, steps: Option<u64>) -> ProgressBar {
        let (bar, template) = match steps {
            Some(steps) => (ProgressBar::new(steps), "{wide_bar} {pos}/{len}, {eta} left {msg}"),
            None => (ProgressBar::new_spinner(), "{spinner} {elapsed} {wide_msg}"),
        };
        let style = ProgressStyle::with_template(template).expect("both templates are valid");
        bar.with_style(style).with_finish(ProgressFinish::AndClear)
    }
}
