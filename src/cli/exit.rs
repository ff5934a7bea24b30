//! How a command ends.

use std::fmt::Display;
use std::io::{self, Write};

use synch_io::WriteError;

/// The end of a command that gave results. The value is the exit status.
#[derive(Clone, Copy)]
pub(super) enum Ending {
    Done = 0,
    /// The solver did not converge, or does not trust its results.
    Untrusted = 3,
}

/// The end of a command that gave none. With `?`, any error but a wrong name for an output
/// becomes refused input.
pub(super) struct Failure {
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

    /// Prints the message and returns the exit status.
    pub(super) fn report(self) -> u8 {
        let _ = writeln!(io::stderr(), "error: {}", self.message);
        self.status
    }
}

impl<E: std::error::Error + 'static> From<E> for Failure {
    fn from(error: E) -> Self {
        let unwritten = (&error as &dyn std::error::Error).downcast_ref::<WriteError>();
        if unwritten.is_some_and(WriteError::is_usage) {
            Self::usage(error)
        } else {
            Self::refused(error)
        }
    }
}
