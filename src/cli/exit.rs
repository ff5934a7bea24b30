//! How a command ends.

use std::fmt::Display;
use std::io::{self, Write};

/// The end of a command that gave results. The value is the exit status.
#[derive(Clone, Copy)]
pub(super) enum Outcome {
    Done = 0,
    /// The solver did not converge, or does not trust its results.
    Untrusted = 3,
}

/// The end of a command that gave none. With `?`, any error becomes refused input.
pub struct Failure {
    status: u8,
    message: String,
}

impl Failure {
    pub(super) fn refused(message: impl Display) -> Self {
        Self { status: 1, message: message.to_string() }
    }

    pub(super) fn usage(message: impl Display) -> Self {
        Self { status: 2, message: message.to_string() }
    }

    /// What went wrong, in plain words.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Whether the arguments are at fault, and not a file.
    pub fn is_usage(&self) -> bool {
        self.status == 2
    }

    /// Prints the message and returns the exit status.
    pub(super) fn report(self) -> u8 {
        let _ = writeln!(io::stderr(), "error: {}", self.message);
        self.status
    }
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::refused(error)
    }
}
